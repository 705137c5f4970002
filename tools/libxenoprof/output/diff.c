// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a diff. */
#include <inttypes.h>

#include "output/diff.h"
#include "output/json.h"
#include "output/labels.h"
#include "output/notices.h"
#include "output/provenance.h"

typedef void key_cell_adder(struct xp_grid *grid, const struct xp_profile *profile, const struct xp_row *row,
			    const struct xp_key_list *keys);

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

static void fill_grid(struct xp_grid *grid, const struct xp_diff *diff, key_cell_adder *add_keys)
{
	xp_grid_add_column(grid, "change", "Change", XP_COLUMN_POINTS);
	xp_grid_add_column(grid, "noise", "Verdict", XP_COLUMN_FLAG);
	xp_grid_add_column(grid, "percent_before", "Before", XP_COLUMN_PERCENT);
	xp_grid_add_column(grid, "percent_after", "After", XP_COLUMN_PERCENT);
	xp_grid_add_column(grid, "samples_before", NULL, XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "samples_after", NULL, XP_COLUMN_NUMBER);
	xp_grid_add_key_columns(grid, &diff->keys);

	xp_each (change, &diff->changes) {
		xp_grid_add_real(grid, xp_change_points(change));
		xp_grid_add_number(grid, xp_change_is_noise(change));
		xp_grid_set_label(grid, verdict(change));
		xp_grid_add_real(grid, xp_change_percent(change, XP_BEFORE));
		xp_grid_add_real(grid, xp_change_percent(change, XP_AFTER));
		xp_grid_add_number(grid, change->samples[XP_BEFORE]);
		xp_grid_add_number(grid, change->samples[XP_AFTER]);
		add_keys(grid, change->profile, change->row, &diff->keys);
	}
}

void xp_diff_write_table(const struct xp_diff *diff, const struct xp_strings *notes, size_t max_rows, FILE *out)
{
	struct xp_grid grid = {0};

	fill_grid(&grid, diff, xp_grid_add_key_labels);
	fprintf(out, "Before: %" PRIu64 " busy samples. After: %" PRIu64 ".\n", diff->busy[XP_BEFORE],
		diff->busy[XP_AFTER]);
	xp_write_provenance("Before is of ", diff->provenance[XP_BEFORE], ".\n", out);
	xp_write_provenance("After is of ", diff->provenance[XP_AFTER], ".\n", out);
	fprintf(out, "A change is in points of the share; noise is one within %.0f standard errors.\n\n",
		XP_NOISE_LIMIT);
	xp_grid_write_table(&grid, (struct xp_table_style){.max_rows = max_rows}, out);
	xp_write_notes(notes, out);
	xp_grid_free(&grid);
}

void xp_diff_write_json(const struct xp_diff *diff, const struct xp_strings *notes, FILE *out)
{
	json_object *top = json_object_new_object();
	struct xp_grid grid = {0};

	fill_grid(&grid, diff, xp_grid_add_key_values);
	xp_json_add_number(top, "busy_before", diff->busy[XP_BEFORE]);
	xp_json_add_number(top, "busy_after", diff->busy[XP_AFTER]);
	xp_json_add_provenance(xp_json_add_object(top, "before"), diff->provenance[XP_BEFORE]);
	xp_json_add_provenance(xp_json_add_object(top, "after"), diff->provenance[XP_AFTER]);
	xp_json_add_notices(top, notes);
	xp_json_add_grid(top, "rows", &grid);
	xp_grid_free(&grid);
	xp_json_write(top, out);
}

void xp_diff_write_csv(const struct xp_diff *diff, FILE *out)
{
	struct xp_grid grid = {0};

	fill_grid(&grid, diff, xp_grid_add_key_values);
	xp_grid_write_csv(&grid, out);
	xp_grid_free(&grid);
}
