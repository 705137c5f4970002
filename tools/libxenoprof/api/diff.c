// SPDX-License-Identifier: GPL-2.0-or-later
/* What has grown and shrunk between two profiles, in points of each one's busy samples. */
#include <inttypes.h>
#include <math.h>

#include "api/options.h"
#include "output/formats.h"

/* Standard errors. With three, about one row in 370 stands out by chance. */
#define NOISE 3.0

struct change {
	const struct xp_profile *profile; /* that has the row */
	const struct xp_row *row;
	uint64_t samples[2], busy[2];
};

struct diff {
	struct xp_report *sides[2];
	struct xp_interner keys;
	XP_VECTOR(struct change) changes;
};

static double points(const struct change *change)
{
	return xp_percent(change->samples[1], change->busy[1]) - xp_percent(change->samples[0], change->busy[0]);
}

/* The test of two proportions. */
static bool is_noise(const struct change *change)
{
	const double before = (double)change->busy[0], after = (double)change->busy[1];
	const double pooled = (double)(change->samples[0] + change->samples[1]) / (before + after);

	return !change->busy[0] || !change->busy[1] ||
	       fabs(points(change)) / 100 <= NOISE * sqrt(pooled * (1 - pooled) * (1 / before + 1 / after));
}

static uint64_t busy_of(const struct xp_profile *profile, const char *event)
{
	xp_each (item, &profile->events)
		if (profile->events.count == 1 || !strcmp(item->event.name, event))
			return item->busy;
	return 0;
}

/* A domain is known by its name, since a reboot changes its id. */
static void put_identity(struct xp_buffer *text, const struct diff *diff, const struct xp_profile *profile,
			 const struct xp_row *row)
{
	const struct xp_report *keyed = diff->sides[diff->sides[1]->nr_keys >= diff->sides[0]->nr_keys];

	text->size = 0;
	for (const enum xp_key *key = keyed->keys; key < keyed->keys + keyed->nr_keys; key++) {
		const struct xp_profile_domain *domain =
			*key == XP_KEY_DOMAIN ? xp_profile_domain(profile, row->key.of[*key]) : NULL;

		if (domain && domain->name)
			xp_put_format(text, " %s", xp_profile_string(profile, domain->name));
		else
			xp_put_key(text, profile, row, *key);
		xp_put(text, "\n", 1);
	}
}

static bool add_side(struct diff *diff, unsigned int side)
{
	const struct xp_profile *profile = &diff->sides[side]->profile;
	struct xp_buffer text = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < profile->rows.count; i++) {
		const struct xp_row *row = &profile->rows.items[i];
		const char *event = profile->events.items[row->key.of[XP_KEY_EVENT]].event.name;

		put_identity(&text, diff, profile, row);

		const uint32_t index = text.failed ? XP_NONE : xp_intern(&diff->keys, text.data, text.size);

		ok = index != XP_NONE && (index < diff->changes.count || xp_push(&diff->changes));
		if (!ok)
			break;

		struct change *change = &diff->changes.items[index];

		*change = (struct change){
			profile,
			row,
			{change->samples[0], change->samples[1]},
			{busy_of(&diff->sides[0]->profile, event), busy_of(&diff->sides[1]->profile, event)}};
		change->samples[side] += row->samples;
	}
	xp_buffer_free(&text);
	return ok;
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	const int order = XP_ORDER(fabs(points(b)), fabs(points(a)));

	return order			  ? order
	       : a->profile != b->profile ? XP_ORDER(a->samples[1], b->samples[1])
					  : XP_ORDER(a->row, b->row);
}

static void fill(struct xp_grid *grid, const struct diff *diff, bool for_people)
{
	const struct xp_report *keyed = diff->sides[diff->sides[1]->nr_keys >= diff->sides[0]->nr_keys];
	struct xp_buffer text = {0};

	xp_grid_column(grid, "change", "Change", XP_CHANGE);
	xp_grid_column(grid, for_people ? "verdict" : "noise", "Verdict", for_people ? XP_TEXT : XP_FLAG);
	xp_grid_column(grid, "percent_before", "Before", XP_PERCENT);
	xp_grid_column(grid, "percent_after", "After", XP_PERCENT);
	xp_grid_column(grid, "samples_before", NULL, XP_NUMBER);
	xp_grid_column(grid, "samples_after", NULL, XP_NUMBER);
	for (unsigned int i = 0; i < keyed->nr_keys; i++) {
		xp_grid_key_column(grid, keyed->keys[i]);
		if (for_people)
			grid->columns[grid->nr_columns - 1].type = XP_TEXT;
	}

	xp_each (change, &diff->changes) {
		xp_grid_real(grid, points(change));
		if (for_people)
			xp_grid_text(grid, is_noise(change)	 ? "noise"
					   : !change->samples[0] ? "new"
					   : !change->samples[1] ? "gone"
					   : points(change) > 0	 ? "grew"
								 : "shrank");
		else
			xp_grid_number(grid, is_noise(change));
		xp_grid_real(grid, xp_percent(change->samples[0], change->busy[0]));
		xp_grid_real(grid, xp_percent(change->samples[1], change->busy[1]));
		xp_grid_number(grid, change->samples[0]);
		xp_grid_number(grid, change->samples[1]);
		for (unsigned int i = 0; i < keyed->nr_keys; i++) {
			text.size = 0;
			xp_put_key(&text, change->profile, change->row, keyed->keys[i]);
			if (for_people)
				xp_grid_text(grid, xp_buffer_text(&text));
			else
				xp_grid_key(grid, change->profile, change->row, keyed->keys[i]);
		}
	}
	xp_buffer_free(&text);
}

static void write_diff(struct diff *diff, struct xp_profile *words, FILE *out)
{
	const struct xp_report_options *options = &diff->sides[0]->options;
	struct xp_grid grid = {.profile = words};
	uint64_t busy[2] = {0};
	const char *events[2] = {"", ""};

	for (unsigned int side = 0; side < 2; side++) {
		const struct xp_profile *profile = &diff->sides[side]->profile;

		for (uint32_t i = 0; i < profile->notices.entries.count; i++)
			xp_profile_notice(words, "%s", (const char *)xp_interned_key(&profile->notices, i));
		xp_each (item, &profile->events)
			busy[side] += item->busy;
		if (profile->events.items)
			events[side] = profile->events.items[0].event.name;
	}
	if (strcmp(events[0], events[1]) != 0)
		xp_profile_notice(
			words,
			"The two count different events, %s and %s, so their shares may differ for that reason alone.",
			events[0], events[1]);
	xp_sort(&diff->changes, compare_changes);
	fill(&grid, diff, options->format == XP_FORMAT_TABLE);

	if (options->format == XP_FORMAT_JSON) {
		json_object *top = json_object_new_object();

		xp_json_number(words, top, "busy_before", busy[0]);
		xp_json_number(words, top, "busy_after", busy[1]);
		xp_json_notices(words, top);
		xp_json_grid(&grid, top, "rows");
		xp_json_write(words, top, out);
	} else if (options->format == XP_FORMAT_CSV) {
		xp_grid_write_csv(&grid, out);
		xp_profile_tell(words, &options->listener);
	} else {
		fprintf(out,
			"Before: %" PRIu64 " busy samples. After: %" PRIu64
			".\nA change is in points of the share; noise is one within %.0f standard errors.\n\n",
			busy[0], busy[1], NOISE);
		xp_grid_write_table(&grid, options->max_rows, out);
		xp_write_notices(words, out);
	}
	free(grid.values.items);
}

bool xp_write_diff_sized(const struct xp_report_options *given, const char *later, FILE *out, struct xp_error *error,
			 size_t size)
{
	struct xp_report_options own;
	const struct xp_report_options *options = &own;

	if (!xp_take_report_options(&own, given, size, error))
		return false;

	struct xp_report_options second = *options;
	struct diff diff = {0};
	struct xp_profile words;

	second.input = later;
	xp_profile_init(&words);

	bool ok = xp_is_grid_format(options->format, error) && (diff.sides[0] = xp_report_open(options, error)) &&
		  (diff.sides[1] = xp_report_open(&second, error)) &&
		  ((add_side(&diff, 0) && add_side(&diff, 1)) || xp_no_memory(error));

	if (ok) {
		write_diff(&diff, &words, out);
		ok = xp_finish_output(&words, out, error);
	}
	xp_report_close(diff.sides[0]);
	xp_report_close(diff.sides[1]);
	xp_interner_free(&diff.keys);
	free(diff.changes.items);
	xp_profile_free(&words);
	return ok;
}
