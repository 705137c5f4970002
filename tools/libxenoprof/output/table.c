// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for people: the findings, the counts, the domains, the top rows, the notes, and how much has names. */
#include <inttypes.h>

#include "output/call_tree.h"
#include "output/coverage.h"
#include "output/formats.h"
#include "output/provenance.h"
#include "output/row_table.h"
#include "output/shares.h"
#include "output/usage.h"

/* However few rows are asked for, so many domains are listed. On a terminal, they get this part of its lines. */
enum { MIN_DOMAINS = 10, MIN_DOMAINS_ON_SCREEN = 4, SCREEN_PER_DOMAIN = 5 };
/* Beside a line for each domain: an empty one, the heading, the titles, and idle. */
enum { DOMAIN_TABLE_LINES = 4, SHORT_COVERAGE_LINES = 2 };
/* On a terminal, a function's direct callers get so many rows, and its tree what is left beside these lines. */
enum { DIRECT_ROWS_ON_SCREEN = 5, TREE_OTHER_LINES = DIRECT_ROWS_ON_SCREEN + 5 };

static void put_event(struct xp_buffer *out, const struct xp_host_event *event)
{
	xp_put_format(out, "Event:   %s", event->name);
	if (event->source == XENOPROF_SOURCE_TIMER && event->period)
		xp_put_format(out,
			      ", %.0f times a second on each CPU (it cannot see code that runs with interrupts off)",
			      XP_NS_PER_SECOND / (double)event->period);
	else if (event->source == XENOPROF_SOURCE_PMU)
		xp_put_format(out, ", one sample in %" PRIu64 " (a halted CPU takes none)", event->period);
	xp_put_text(out, "\n");
}

static void put_cost(struct xp_buffer *out, const struct xp_profile *profile)
{
	static const char *const names[XP_NR_COSTS] = {
		[XP_COST_RECORDER] = "recorder",
		[XP_COST_SAMPLING] = "sampling",
		[XP_COST_TRACING] = "tracing",
	};
	const struct xp_cost *cost = &profile->cost;

	if (!profile->costed_ns)
		return;
	xp_put_text(out, "Cost:    ");
	for (size_t part = 0; part < XP_NR_COSTS; part++) {
		const bool is_bound = part == XP_COST_SAMPLING && profile->source == XP_SOURCE_POLL;

		if (part)
			xp_put_text(out, ", ");
		if (!(cost->measured & 1U << part))
			xp_put_format(out, "%s unknown", names[part]);
		else if (!cost->ns[part])
			xp_put_format(out, "%s none", names[part]);
		else
			xp_put_format(out, "%s %s%.2f%%", names[part], is_bound ? "at most " : "",
				      xp_percent(cost->ns[part], profile->costed_ns));
	}
	xp_put_text(out, " (of one CPU)\n");
}

static void put_head(struct xp_buffer *out, const struct xp_profile *profile)
{
	const struct xp_counts *total = &profile->total;
	struct xp_buffer host = {0};

	xp_put_findings(out, &profile->findings, &profile->usage, false);
	xp_put_format(out, "Source:  %s",
		      profile->source_name ? xp_profile_string(profile, profile->source_name) : "unknown");
	if (profile->arch && profile->arch != &xp_arch_x86_64)
		xp_put_format(out, " on %s", profile->arch->name);
	if (profile->duration_ns)
		xp_put_format(out, ", for %.1f s", (double)profile->duration_ns / XP_NS_PER_SECOND);
	xp_put_format(out,
		      "\nSamples: %" PRIu64 " taken, %" PRIu64 " stored, %" PRIu64 " lost; %" PRIu64 " ticks missed\n",
		      total->taken, total->stored, total->lost, total->missed);
	xp_each (item, &profile->events)
		put_event(out, &item->event);
	put_cost(out, profile);
	xp_put_provenance(&host, &profile->provenance);
	if (host.size)
		xp_put_format(out, "Host:    %s\n", xp_buffer_text(&host));
	xp_buffer_free(&host);
}

static size_t max_domains(const struct xp_layout *layout)
{
	if (layout->lines)
		return MAX(layout->lines / SCREEN_PER_DOMAIN, MIN_DOMAINS_ON_SCREEN);
	return layout->max_rows ? MAX(layout->max_rows, MIN_DOMAINS) : 0;
}

static size_t max_rows(const struct xp_report_view *view, const char *head, const struct xp_shown_domains *domains)
{
	const struct xp_profile *profile = view->profile;
	const struct xp_layout *layout = &view->layout;
	size_t lines = xp_layout_lines(layout, head) + xp_layout_note_lines(layout, view->notes);

	lines += DOMAIN_TABLE_LINES + domains->count + (domains->nr_left_out != 0);
	if (profile->has_symbols)
		lines += SHORT_COVERAGE_LINES;
	if (xp_have_late_ticks(&profile->rows, 0, profile->rows.count))
		lines += xp_layout_lines(layout, xp_late_legend);
	return xp_layout_rows(layout, profile->events.count, lines);
}

static void write_profile(const struct xp_report_view *view, const char *head, FILE *out)
{
	const struct xp_profile *profile = view->profile;
	const struct xp_shown_domains domains = xp_choose_domains(profile, max_domains(&view->layout));

	if (profile->events.count && profile->total.stored)
		xp_write_domain_table(profile, &domains, out);
	for (size_t first = 0; first < profile->rows.count;) {
		const size_t count = xp_profile_event_rows(profile, first);

		xp_write_row_table(view, first, count, max_rows(view, head, &domains), out);
		first += count;
	}
	xp_write_notes(view->notes, out);
	if (profile->has_symbols && profile->rows.count && view->layout.lines)
		xp_write_short_coverage(profile, out);
	else if (profile->has_symbols && profile->rows.count)
		xp_write_coverage(profile, &domains, out);
	free((void *)domains.items);
}

/* For each event: the function's figures, its direct callers or callees, and the tree. */
static void write_function(const struct xp_report_view *view, const char *head, FILE *out)
{
	const struct xp_profile *profile = view->profile;
	const struct xp_layout *layout = &view->layout;
	const size_t other_lines = xp_layout_lines(layout, head) + xp_layout_note_lines(layout, view->notes) +
				   profile->events.count * TREE_OTHER_LINES;
	const size_t tree_lines = layout->lines ? xp_layout_rows(layout, profile->events.count, other_lines) : 0;
	size_t first = 0;

	for (uint32_t event = 0; event < profile->events.count; event++) {
		const bool has_rows = first < profile->rows.count && xp_event_at(profile, first) == event;
		const size_t count = has_rows ? xp_profile_event_rows(profile, first) : 0;

		fputc('\n', out);
		xp_write_function_totals(view, event, out);
		if (!count)
			continue;
		xp_write_row_table(view, first, count, layout->lines ? DIRECT_ROWS_ON_SCREEN : layout->max_rows, out);
		xp_write_call_tree(view, event, tree_lines, out);
		first += count;
	}
	xp_write_notes(view->notes, out);
}

void xp_write_table(const struct xp_report_view *view, FILE *out)
{
	struct xp_buffer head = {0};

	put_head(&head, view->profile);
	fputs(xp_buffer_text(&head), out);
	if (xp_graph_has_tree(view->graph))
		write_function(view, xp_buffer_text(&head), out);
	else
		write_profile(view, xp_buffer_text(&head), out);
	xp_buffer_free(&head);
}
