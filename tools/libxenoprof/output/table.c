// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for people: the counts, a line for each domain, the top rows, the notes, and how much has names. */
#include <inttypes.h>

#include "output/coverage.h"
#include "output/formats.h"
#include "output/labels.h"
#include "output/notices.h"
#include "output/provenance.h"

/* The columns of figures have the same widths in every report. */
enum { SHARE_WIDTH = 7, SAMPLES_WIDTH = 9, SHORT_PERCENT_WIDTH = 6, MAX_KEY_WIDTH = 40 };

static void write_event(const struct xp_host_event *event, FILE *out)
{
	fprintf(out, "Event:   %s", event->name);
	if (event->source == XENOPROF_SOURCE_TIMER && event->period)
		fprintf(out, ", %.0f times a second on each CPU (it cannot see code that runs with interrupts off)",
			XP_NS_PER_SECOND / (double)event->period);
	else if (event->source == XENOPROF_SOURCE_PMU)
		fprintf(out, ", one sample in %" PRIu64 " (a halted CPU takes none)", event->period);
	fputc('\n', out);
}

static void write_summary(const struct xp_profile *profile, FILE *out)
{
	const struct xp_counts *total = &profile->total;

	fprintf(out, "Source:  %s",
		profile->source_name ? xp_profile_string(profile, profile->source_name) : "unknown");
	if (profile->duration_ns)
		fprintf(out, ", for %.1f s", (double)profile->duration_ns / XP_NS_PER_SECOND);
	fprintf(out, "\nSamples: %" PRIu64 " taken, %" PRIu64 " stored, %" PRIu64 " lost; %" PRIu64 " ticks missed\n",
		total->taken, total->stored, total->lost, total->missed);
	xp_each (item, &profile->events)
		write_event(&item->event, out);
	xp_write_provenance("Host:    ", &profile->provenance, "\n", out);
}

/* With one decimal. */
static void add_short_percent(struct xp_grid *grid, uint64_t part, uint64_t whole)
{
	const double percent = xp_percent(part, whole);
	char label[XP_REAL_SIZE];

	snprintf(label, sizeof(label), "%.1f%%", percent);
	xp_grid_add_real(grid, percent);
	xp_grid_set_label(grid, label);
}

/* Of every domain, shown or not, so that a filter does not move the columns. */
static size_t domain_width(const struct xp_profile *profile)
{
	size_t width = 0;

	xp_each (domain, &profile->domains) {
		const size_t id_width = domain->id > 9 ? strlen("65535 ") : strlen("9 ");

		width = MAX(width, id_width + xp_text_width(xp_profile_string(profile, domain->name)));
	}
	return width;
}

static void add_idle_row(struct xp_grid *grid, uint64_t samples)
{
	xp_grid_add_number(grid, XENOPROF_DOMID_IDLE);
	xp_grid_set_label(grid, "idle");
	xp_grid_add_number(grid, samples);
	for (unsigned int column = 2; column < grid->nr_columns; column++) {
		xp_grid_add_real(grid, 0);
		xp_grid_set_label(grid, "");
	}
}

static void write_domains(const struct xp_profile *profile, FILE *out)
{
	const struct xp_profile_event *event = &profile->events.items[0];
	struct xp_grid grid = {0};

	xp_grid_add_column(&grid, NULL, "Domain", XP_COLUMN_ID)->min_width = domain_width(profile);
	xp_grid_add_column(&grid, NULL, "Samples", XP_COLUMN_NUMBER)->min_width = SAMPLES_WIDTH;
	xp_grid_add_column(&grid, NULL, "Share", XP_COLUMN_PERCENT)->min_width = SHORT_PERCENT_WIDTH;
	xp_grid_add_column(&grid, NULL, "User", XP_COLUMN_PERCENT)->min_width = SHORT_PERCENT_WIDTH + 1;
	xp_grid_add_column(&grid, NULL, "Kernel", XP_COLUMN_PERCENT)->min_width = SHORT_PERCENT_WIDTH;
	xp_grid_add_column(&grid, NULL, "Xen", XP_COLUMN_PERCENT)->min_width = SHORT_PERCENT_WIDTH;

	xp_each (domain, &profile->domains) {
		const uint64_t samples = xp_sum_of_modes(domain->samples);

		if (!samples)
			continue;
		xp_grid_add_domain(&grid, domain->id, xp_profile_string(profile, domain->name));
		xp_grid_add_number(&grid, samples);
		add_short_percent(&grid, samples, event->busy);
		for (size_t mode = 0; mode < XP_COUNT(domain->samples); mode++)
			add_short_percent(&grid, domain->samples[mode], samples);
	}
	if (profile->has_idle)
		add_idle_row(&grid, event->idle);

	fputs("\nBusy samples by domain", out);
	if (profile->events.count > 1)
		fprintf(out, " for %s", event->event.name);
	fputs(", and how each domain's divide:\n", out);
	xp_grid_write_table(&grid, (struct xp_table_style){0}, out);
	xp_grid_free(&grid);
}

static void add_row_columns(struct xp_grid *grid, const struct xp_key_list *keys)
{
	xp_grid_add_column(grid, NULL, "Share", XP_COLUMN_PERCENT)->min_width = SHARE_WIDTH;
	xp_grid_add_column(grid, NULL, "Samples", XP_COLUMN_NUMBER)->min_width = SAMPLES_WIDTH;

	struct xp_grid_column *key_columns = &grid->columns[grid->nr_columns];

	xp_grid_add_key_columns(grid, keys);
	/* This table has released titles of its own for these two, and scripts read them. */
	for (unsigned int i = 0; i < keys->count; i++) {
		if (keys->items[i] == XP_KEY_VCPU)
			key_columns[i].title = "Vcpu";
		if (keys->items[i] == XP_KEY_CPU)
			key_columns[i].title = "Cpu";
	}
}

/* The rows of one event. */
static void write_rows(const struct xp_report_view *view, const struct xp_row *rows, size_t count, FILE *out)
{
	const struct xp_profile *profile = view->profile;
	const uint64_t busy = xp_row_event(profile, rows)->busy;
	const size_t nr_shown = view->max_rows ? MIN(count, view->max_rows) : count;
	struct xp_grid grid = {0};
	uint64_t rest = busy;

	add_row_columns(&grid, &view->keys);
	for (const struct xp_row *row = rows; row < rows + nr_shown; row++) {
		xp_grid_add_real(&grid, xp_row_percent(profile, row));
		xp_grid_add_number(&grid, row->samples);
		xp_grid_add_key_labels(&grid, profile, row, &view->keys);
		rest -= row->samples;
	}

	fputc('\n', out);
	xp_grid_write_table(&grid, (struct xp_table_style){.max_width = MAX_KEY_WIDTH, .colour = view->colour}, out);
	if (nr_shown < count)
		fprintf(out, "%*.2f%%  %*" PRIu64 "  in %zu more rows\n", SHARE_WIDTH - 1, xp_percent(rest, busy),
			SAMPLES_WIDTH, rest, count - nr_shown);
	xp_grid_free(&grid);
}

void xp_write_table(const struct xp_report_view *view, FILE *out)
{
	const struct xp_profile *profile = view->profile;

	write_summary(profile, out);
	if (profile->events.count && profile->total.stored)
		write_domains(profile, out);
	for (size_t first = 0; first < profile->rows.count;) {
		const size_t count = xp_profile_event_rows(profile, first);

		write_rows(view, &profile->rows.items[first], count, out);
		first += count;
	}
	xp_write_notes(view->notes, out);
	if (profile->has_symbols && profile->rows.count)
		xp_write_coverage(profile, out);
}
