// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for a screen, as "xenoprof top" shows it: a line of totals, and the rows of the first event. */
#include <inttypes.h>

#include "output/call_tree.h"
#include "output/labels.h"
#include "output/provenance.h"
#include "output/shares.h"

static void write_totals(const struct xp_profile *profile, FILE *out)
{
	const struct xp_profile_event none = {0};
	const struct xp_profile_event *event = profile->events.count ? &profile->events.items[0] : &none;

	fprintf(out, "Source %s, event %s: %" PRIu64 " busy samples, %" PRIu64 " idle; %" PRIu64 " lost",
		xp_profile_string(profile, profile->source_name), event->event.name, event->busy, event->idle,
		profile->total.lost);
	xp_write_provenance("; ", &profile->provenance, "", out);
	fputc('\n', out);
}

static void add_domain_figures(struct xp_grid *grid, const struct xp_profile *profile, const struct xp_row *row,
			       bool has_load)
{
	const struct xp_profile_domain *domain = xp_profile_domain(profile, row->key.of[XP_KEY_DOMAIN]);

	for (size_t mode = 0; mode < XP_COUNT(domain->samples); mode++)
		xp_grid_add_real(grid, xp_percent(domain->samples[mode], row->samples));
	if (!has_load)
		return;
	xp_grid_add_real(grid, domain->load.use);
	xp_grid_add_real(grid, domain->load.steal);
}

void xp_write_brief(const struct xp_report_view *view, FILE *out)
{
	const struct xp_profile *profile = view->profile;
	const bool is_by_domain = view->keys.bits == XP_KEY_BIT(XP_KEY_DOMAIN);
	const bool has_load = is_by_domain && xp_profile_has_load(profile);
	const size_t count = xp_profile_first_event_rows(profile);
	const size_t nr_shown = view->layout.max_rows ? MIN(count, view->layout.max_rows) : count;
	const bool has_late = !is_by_domain && xp_have_late_ticks(&profile->rows, 0, nr_shown);
	struct xp_grid grid = {0};

	xp_grid_add_share_columns(&grid, view, has_late, false);
	if (is_by_domain) {
		xp_grid_add_column(&grid, NULL, "User", XP_COLUMN_PERCENT);
		xp_grid_add_column(&grid, NULL, "Kernel", XP_COLUMN_PERCENT);
		xp_grid_add_column(&grid, NULL, "Xen", XP_COLUMN_PERCENT);
	}
	if (has_load) {
		xp_grid_add_column(&grid, NULL, "Use", XP_COLUMN_CPUS);
		xp_grid_add_column(&grid, NULL, "Steal", XP_COLUMN_CPUS);
	}
	xp_grid_add_key_columns(&grid, &view->keys);

	xp_each_row_in (row, &profile->rows, 0, nr_shown) {
		xp_grid_add_shares(&grid, view, row, has_late);
		if (is_by_domain)
			add_domain_figures(&grid, profile, row, has_load);
		xp_grid_add_key_labels(&grid, profile, row, NULL, &view->keys);
	}
	if (xp_graph_has_tree(view->graph))
		xp_write_function_totals(view, 0, out);
	else
		write_totals(profile, out);
	xp_grid_write_table(&grid, (struct xp_table_style){.columns = view->layout.columns}, out);
	xp_grid_free(&grid);
}
