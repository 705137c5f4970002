// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports for programs. Keys may be added, and none is ever taken away. */
#include "output/grid.h"

json_object *xp_json_add(struct xp_profile *profile, json_object *parent, const char *key, json_object *value)
{
	if (parent && value &&
	    !(key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value)))
		return value;
	profile->out_of_memory = true;
	json_object_put(value);
	return NULL;
}

void xp_json_number(struct xp_profile *profile, json_object *parent, const char *key, uint64_t number)
{
	xp_json_add(profile, parent, key, json_object_new_uint64(number));
}

void xp_json_text(struct xp_profile *profile, json_object *parent, const char *key, const char *text)
{
	if (*text || !key)
		xp_json_add(profile, parent, key, json_object_new_string(text));
	else
		profile->out_of_memory |= !parent || json_object_object_add(parent, key, NULL);
}

void xp_json_grid(const struct xp_grid *grid, json_object *parent, const char *key)
{
	struct xp_profile *profile = grid->profile;
	json_object *array = xp_json_add(profile, parent, key, json_object_new_array()), *row = NULL;
	char digits[32];

	for (size_t i = 0; i < xp_grid_rows(grid) * grid->nr_columns; i++) {
		const struct xp_grid_column *column = &grid->columns[i % grid->nr_columns];
		const union xp_value value = grid->values.items[i];

		if (column == grid->columns)
			row = xp_json_add(profile, array, NULL, json_object_new_object());
		if (column->type == XP_PERCENT || column->type == XP_CHANGE)
			xp_json_add(profile, row, column->key,
				    json_object_new_double_s(value.real, xp_format_real(digits, value.real)));
		else if (column->type == XP_TEXT || value.number == XP_NULL)
			xp_json_text(profile, row, column->key,
				     column->type == XP_TEXT ? xp_profile_string(profile, (uint32_t)value.number) : "");
		else if (column->type == XP_FLAG)
			xp_json_add(profile, row, column->key, json_object_new_boolean(value.number != 0));
		else
			xp_json_number(profile, row, column->key, value.number);
	}
}

void xp_json_notices(struct xp_profile *profile, json_object *parent)
{
	json_object *array = xp_json_add(profile, parent, "notices", json_object_new_array());

	for (uint32_t i = 0; i < profile->notices.entries.count; i++)
		xp_json_text(profile, array, NULL, xp_interned_key(&profile->notices, i));
}

static void add_counts(struct xp_profile *profile, json_object *object, const struct xp_counts *counts)
{
	xp_json_number(profile, object, "taken", counts->taken);
	xp_json_number(profile, object, "stored", counts->stored);
	xp_json_number(profile, object, "lost", counts->lost);
	xp_json_number(profile, object, "missed", counts->missed);
	xp_json_number(profile, object, "filtered", counts->filtered);
	xp_json_number(profile, object, "sampling_ns", counts->sampling_ns);
	xp_json_number(profile, object, "throttled_ns", counts->throttled_ns);
	xp_json_number(profile, object, "held_ns", counts->held_ns);
}

static void add_events(struct xp_profile *profile, json_object *top)
{
	uint64_t idle = 0;

	xp_each (item, &profile->events)
		idle += item->idle;
	xp_json_number(profile, top, "idle", idle);

	json_object *array = xp_json_add(profile, top, "events", json_object_new_array());

	xp_each (item, &profile->events) {
		json_object *object = xp_json_add(profile, array, NULL, json_object_new_object());

		xp_json_text(profile, object, "name", item->event.name);
		xp_json_number(profile, object, "period", item->event.period);
		xp_json_number(profile, object, "busy", item->busy);
		xp_json_number(profile, object, "idle", item->idle);
	}
}

static void add_domains(struct xp_profile *profile, json_object *top)
{
	json_object *array = xp_json_add(profile, top, "domains", json_object_new_array());

	xp_each (domain, &profile->domains) {
		json_object *object = xp_json_add(profile, array, NULL, json_object_new_object());

		xp_json_number(profile, object, "domain", domain->id);
		xp_json_text(profile, object, "name", xp_profile_string(profile, domain->name));
		for (size_t mode = 0; mode < XP_COUNT(domain->samples); mode++)
			xp_json_number(profile, object, xp_mode_names[mode], domain->samples[mode]);
		if (profile->has_symbols)
			xp_json_number(profile, object, "named",
				       domain->named[0] + domain->named[1] + domain->named[2]);
	}
}

json_object *xp_json_summary(struct xp_profile *profile)
{
	json_object *top = json_object_new_object();

	xp_json_text(profile, top, "source", xp_profile_string(profile, profile->source));
	add_counts(profile, top, &profile->total);
	xp_json_number(profile, top, "duration_ns", profile->duration_ns);
	xp_json_add(profile, top, "complete", json_object_new_boolean(profile->is_complete));
	add_events(profile, top);
	add_domains(profile, top);

	json_object *array = xp_json_add(profile, top, "cpus", json_object_new_array());

	xp_each (cpu, &profile->cpus) {
		json_object *object = xp_json_add(profile, array, NULL, json_object_new_object());

		xp_json_number(profile, object, "cpu", cpu->cpu);
		add_counts(profile, object, cpu);
	}
	xp_json_notices(profile, top);
	return top;
}

void xp_json_write(struct xp_profile *profile, json_object *top, FILE *out)
{
	const char *text = profile->out_of_memory ? NULL : json_object_to_json_string_ext(top, JSON_C_TO_STRING_SPACED);

	if (text)
		fprintf(out, "%s\n", text);
	profile->out_of_memory |= !text;
	json_object_put(top);
}
