// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a diff. */
#include <inttypes.h>

#include "output/diff.h"
#include "output/json.h"
#include "output/labels.h"
#include "output/provenance.h"

/* The most that stand above the tables. */
enum { OTHER_LINES = 6, MAX_SETTINGS_ON_SCREEN = 5 };

static const char *verdict(const struct xp_change *change)
{
	if (xp_change_is_noise(change))
		return "noise";
	if (!change->samples[XP_BEFORE])
		return "new";
	if (!change->samples[XP_AFTER])
		return "gone";
	return xp_change_points(change) > 0 ? "grew" : "shrank";
}

static void add_time_columns(struct xp_grid *grid)
{
	xp_grid_add_column(grid, "cpu_ns_before", "CPU before", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "cpu_ns_after", "CPU after", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "cpu_noise", "CPU change", XP_COLUMN_FLAG);
}

static void add_times(struct xp_grid *grid, const struct xp_change *change)
{
	const bool is_known = xp_change_has_times(change);
	const uint64_t before = xp_change_ns(change, XP_BEFORE);
	const uint64_t after = xp_change_ns(change, XP_AFTER);
	char label[XP_REAL_SIZE];

	xp_grid_add_number(grid, is_known ? before : XP_UNKNOWN_NUMBER);
	xp_grid_add_number(grid, is_known ? after : XP_UNKNOWN_NUMBER);
	xp_grid_add_number(grid, is_known ? xp_change_of_time_is_noise(change) : XP_UNKNOWN_NUMBER);
	if (!is_known)
		return;
	snprintf(label, sizeof(label), "%+.0f%%", xp_percent(after, before) - 100);
	if (xp_change_of_time_is_noise(change))
		xp_grid_set_label(grid, "noise");
	else
		xp_grid_set_label(grid, before ? label : "new");
}

/* CSV has no times: scripts count on the columns that it was released with. */
static void fill_grid(struct xp_grid *grid, const struct xp_diff *diff, enum xp_format format)
{
	const bool has_times = diff->has_times && format != XP_FORMAT_CSV;

	xp_grid_add_column(grid, "change", "Change", XP_COLUMN_POINTS);
	xp_grid_add_column(grid, "noise", "Verdict", XP_COLUMN_FLAG);
	xp_grid_add_column(grid, "percent_before", "Before", XP_COLUMN_PERCENT);
	xp_grid_add_column(grid, "percent_after", "After", XP_COLUMN_PERCENT);
	xp_grid_add_column(grid, "samples_before", NULL, XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "samples_after", NULL, XP_COLUMN_NUMBER);
	if (has_times)
		add_time_columns(grid);
	xp_grid_add_key_columns(grid, &diff->keys);

	xp_each (change, &diff->changes) {
		xp_grid_add_real(grid, xp_change_points(change));
		xp_grid_add_number(grid, xp_change_is_noise(change));
		xp_grid_set_label(grid, verdict(change));
		xp_grid_add_real(grid, xp_change_percent(change, XP_BEFORE));
		xp_grid_add_real(grid, xp_change_percent(change, XP_AFTER));
		xp_grid_add_number(grid, change->samples[XP_BEFORE]);
		xp_grid_add_number(grid, change->samples[XP_AFTER]);
		if (has_times)
			add_times(grid, change);

		const struct xp_row row = xp_row_at(&change->profile->rows, change->row);

		if (format == XP_FORMAT_TABLE)
			xp_grid_add_key_labels(grid, change->profile, &row, NULL, &diff->keys);
		else
			xp_grid_add_key_values(grid, change->profile, &row, &diff->keys);
	}
}

static void fill_settings(struct xp_grid *grid, const struct xp_setting_changes *settings)
{
	xp_grid_add_column(grid, "domain", "Of", XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "setting", "Setting", XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "before", "Before", XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "after", "After", XP_COLUMN_TEXT);
	xp_each (change, &settings->items) {
		xp_grid_add_text(grid, xp_string(&settings->strings, change->domain));
		if (!change->domain)
			xp_grid_set_label(grid, "the host");
		xp_grid_add_text(grid, change->setting);
		xp_grid_add_text(grid, xp_string(&settings->strings, change->before));
		xp_grid_add_text(grid, xp_string(&settings->strings, change->after));
	}
}

/* Of the first event. */
static double cpu_ns(const struct xp_profile *profile)
{
	return profile->events.count ? (double)profile->events.items[0].busy * xp_sample_ns(profile, 0) : 0;
}

static void write_summary(const struct xp_diff *diff, FILE *out)
{
	const struct xp_profile *before = diff->profiles[XP_BEFORE];
	const struct xp_profile *after = diff->profiles[XP_AFTER];

	fprintf(out, "Before: %" PRIu64 " busy samples. After: %" PRIu64 ".\n", diff->busy[XP_BEFORE],
		diff->busy[XP_AFTER]);
	if (diff->has_times)
		fprintf(out, "CPU time: %.2f s in a run of %.2f s before, and %.2f s in %.2f s after.\n",
			cpu_ns(before) / XP_NS_PER_SECOND, (double)before->shown_ns / XP_NS_PER_SECOND,
			cpu_ns(after) / XP_NS_PER_SECOND, (double)after->shown_ns / XP_NS_PER_SECOND);
	xp_write_provenance("Before is of ", &before->provenance, ".\n", out);
	xp_write_provenance("After is of ", &after->provenance, ".\n", out);
	fprintf(out, "A change is in points of the share; noise is one within %.0f standard errors.\n", XP_NOISE_LIMIT);
}

void xp_diff_write_table(const struct xp_diff *diff, const struct xp_note_list *notes, const struct xp_layout *layout,
			 FILE *out)
{
	const size_t nr_settings = diff->settings.items.count;
	const size_t max_settings = layout->lines ? MAX_SETTINGS_ON_SCREEN : 0;
	const size_t setting_lines = nr_settings ? MIN(nr_settings, max_settings + 1) + 3 : 0;
	const size_t other_lines = OTHER_LINES + setting_lines + xp_layout_note_lines(layout, notes);
	const struct xp_table_style style = {.max_rows = xp_layout_rows(layout, 1, other_lines),
					     .columns = layout->columns};
	struct xp_grid settings = {0};
	struct xp_grid rows = {0};

	fill_settings(&settings, &diff->settings);
	fill_grid(&rows, diff, XP_FORMAT_TABLE);
	write_summary(diff, out);
	xp_grid_write_section(&settings, "Settings that differ:", max_settings, out);
	fputc('\n', out);
	xp_grid_write_table(&rows, style, out);
	xp_write_notes(notes, out);
	xp_grid_free(&settings);
	xp_grid_free(&rows);
}

static void add_side(json_object *top, const char *key, const struct xp_diff *diff, enum xp_side side)
{
	const struct xp_profile *profile = diff->profiles[side];
	json_object *object = xp_json_add_object(top, key);

	xp_json_add_provenance(object, &profile->provenance);
	xp_json_add_number(object, "duration_ns", profile->shown_ns);
	if (diff->has_times)
		xp_json_add_number(object, "cpu_ns", (uint64_t)MIN(cpu_ns(profile), (double)(INT64_MAX / 2)));
}

void xp_json_add_setting_changes(json_object *parent, const struct xp_diff *diff)
{
	struct xp_grid settings = {0};

	fill_settings(&settings, &diff->settings);
	xp_json_add_grid(parent, "settings", &settings);
	xp_grid_free(&settings);
}

void xp_diff_write_json(const struct xp_diff *diff, const struct xp_note_list *notes, FILE *out)
{
	json_object *top = json_object_new_object();
	struct xp_grid rows = {0};

	fill_grid(&rows, diff, XP_FORMAT_JSON);
	xp_json_add_number(top, "busy_before", diff->busy[XP_BEFORE]);
	xp_json_add_number(top, "busy_after", diff->busy[XP_AFTER]);
	add_side(top, "before", diff, XP_BEFORE);
	add_side(top, "after", diff, XP_AFTER);
	xp_json_add_setting_changes(top, diff);
	xp_json_add_notices(top, notes);
	xp_json_add_grid(top, "rows", &rows);
	xp_grid_free(&rows);
	xp_json_write(top, out);
}

void xp_diff_write_csv(const struct xp_diff *diff, FILE *out)
{
	struct xp_grid grid = {0};

	fill_grid(&grid, diff, XP_FORMAT_CSV);
	xp_grid_write_csv(&grid, out);
	xp_grid_free(&grid);
}
