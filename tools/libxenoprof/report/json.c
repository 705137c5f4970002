// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for programs. Keys may be added, and none is ever taken away. */
#include <json-c/json.h>

#include "report/profile.h"

/* Remembers whether any part could not be allocated. */
struct builder {
	const struct xp_profile *profile;
	bool failed;
};

static json_object *add(struct builder *builder, json_object *parent, const char *key, json_object *value)
{
	if (!parent || !value ||
	    (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))) {
		builder->failed = true;
		json_object_put(value);
		return NULL;
	}
	return value;
}

static void add_number(struct builder *builder, json_object *parent, const char *key, uint64_t number)
{
	add(builder, parent, key, json_object_new_uint64(number));
}

static void add_text(struct builder *builder, json_object *parent, const char *key, const char *text)
{
	if (*text || !key)
		add(builder, parent, key, json_object_new_string(text));
	else
		builder->failed |= !parent || json_object_object_add(parent, key, NULL);
}

static void add_counts(struct builder *builder, json_object *object, const struct xp_counts *counts)
{
	add_number(builder, object, "taken", counts->taken);
	add_number(builder, object, "stored", counts->stored);
	add_number(builder, object, "lost", counts->lost);
	add_number(builder, object, "missed", counts->missed);
	add_number(builder, object, "filtered", counts->filtered);
	add_number(builder, object, "sampling_ns", counts->sampling_ns);
	add_number(builder, object, "throttled_ns", counts->throttled_ns);
}

static void add_row(struct builder *builder, json_object *object, const struct xp_report *report,
		    const struct xp_row *row)
{
	const struct xp_profile *profile = builder->profile;
	const struct xp_profile_event *event = &profile->events.items[row->key.of[XP_KEY_EVENT]];
	const double percent = xp_percent(row->samples, event->busy);
	char digits[32];

	for (unsigned int i = 0; i < report->nr_keys; i++) {
		const enum xp_key key = report->keys[i];
		const uint32_t value = row->key.of[key];

		if (key == XP_KEY_DOMAIN || key == XP_KEY_VCPU || key == XP_KEY_CPU)
			add_number(builder, object, xp_key_names[key], value);
		else
			add_text(builder, object, xp_key_names[key],
				 key == XP_KEY_MODE    ? xp_mode_names[value]
				 : key == XP_KEY_EVENT ? event->event.name
						       : xp_profile_string(profile, value));
	}
	add_number(builder, object, "samples", row->samples);

	/* Whole numbers only, so that no locale can put a comma here. */
	const unsigned int millionths = (unsigned int)(percent * 1e4 + 0.5);

	snprintf(digits, sizeof(digits), "%u.%04u", millionths / 10000, millionths % 10000);
	add(builder, object, "percent", json_object_new_double_s(percent, digits));
}

static void add_events(struct builder *builder, json_object *top)
{
	uint64_t idle = 0;

	xp_each (item, &builder->profile->events)
		idle += item->idle;
	add_number(builder, top, "idle", idle);

	json_object *array = add(builder, top, "events", json_object_new_array());

	xp_each (item, &builder->profile->events) {
		json_object *object = add(builder, array, NULL, json_object_new_object());

		add_text(builder, object, "name", item->event.name);
		add_number(builder, object, "period", item->event.period);
		add_number(builder, object, "busy", item->busy);
		add_number(builder, object, "idle", item->idle);
	}
}

static void add_domains(struct builder *builder, json_object *top)
{
	json_object *array = add(builder, top, "domains", json_object_new_array());

	xp_each (domain, &builder->profile->domains) {
		json_object *object = add(builder, array, NULL, json_object_new_object());

		add_number(builder, object, "domain", domain->id);
		add_text(builder, object, "name", xp_profile_string(builder->profile, domain->name));
		for (size_t mode = 0; mode < XP_COUNT(domain->samples); mode++)
			add_number(builder, object, xp_mode_names[mode], domain->samples[mode]);
	}
}

bool xp_write_json(const struct xp_report *report, FILE *out)
{
	const struct xp_profile *profile = &report->profile;
	struct builder builder = {.profile = profile};
	json_object *top = json_object_new_object(), *array;

	add_text(&builder, top, "source", xp_profile_string(profile, profile->source));
	add_counts(&builder, top, &profile->total);
	add_number(&builder, top, "duration_ns", profile->duration_ns);
	add(&builder, top, "complete", json_object_new_boolean(profile->settled));
	add_events(&builder, top);
	add_domains(&builder, top);

	array = add(&builder, top, "cpus", json_object_new_array());
	xp_each (cpu, &profile->cpus) {
		json_object *object = add(&builder, array, NULL, json_object_new_object());

		add_number(&builder, object, "cpu", cpu->cpu);
		add_counts(&builder, object, cpu);
	}
	array = add(&builder, top, "notices", json_object_new_array());
	for (uint32_t i = 0; i < profile->notices.entries.count; i++)
		add_text(&builder, array, NULL, xp_interned_key(&profile->notices, i));
	array = add(&builder, top, "rows", json_object_new_array());
	xp_each (row, &profile->rows)
		add_row(&builder, add(&builder, array, NULL, json_object_new_object()), report, row);

	const char *text = builder.failed ? NULL : json_object_to_json_string_ext(top, JSON_C_TO_STRING_SPACED);

	if (text)
		fprintf(out, "%s\n", text);
	json_object_put(top);
	return text;
}
