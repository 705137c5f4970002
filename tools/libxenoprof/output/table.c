// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for people: the counts, a line for each domain, the top rows, the notices, and how much has names. */
#include <inttypes.h>

#include "output/formats.h"

enum { MAX_COLUMN_WIDTH = 40 };
#define LEAST_HINTED_PERCENT 0.5

#define BOLD "\033[1m"
#define PLAIN "\033[0m"

/* Red from 5%, and green from 0.5%. */
static const char *colour_of(const struct xp_report *report, double percent)
{
	return !report->options.colour ? "" : percent >= 5 ? "\033[31m" : percent >= 0.5 ? "\033[32m" : "";
}

static void write_summary(const struct xp_profile *profile, FILE *out)
{
	const struct xp_counts *total = &profile->total;

	fprintf(out, "Source:  %s", profile->source ? xp_profile_string(profile, profile->source) : "unknown");
	if (profile->duration_ns)
		fprintf(out, ", for %.1f s", (double)profile->duration_ns / 1e9);
	fprintf(out, "\nSamples: %" PRIu64 " taken, %" PRIu64 " stored, %" PRIu64 " lost; %" PRIu64 " ticks missed\n",
		total->taken, total->stored, total->lost, total->missed);

	xp_each (item, &profile->events) {
		const struct xp_host_event *event = &item->event;

		fprintf(out, "Event:   %s", event->name);
		if (event->source == XENOPROF_SOURCE_TIMER && event->period)
			fprintf(out,
				", %.0f times a second on each CPU (it cannot see code that runs with interrupts off)",
				1e9 / (double)event->period);
		else if (event->source == XENOPROF_SOURCE_PMU)
			fprintf(out, ", one sample in %" PRIu64 " (a halted CPU takes none)", event->period);
		fputc('\n', out);
	}
}

static bool write_domains(const struct xp_profile *profile, FILE *out)
{
	const struct xp_profile_event *event = &profile->events.items[0];
	struct xp_buffer label = {0};
	size_t width = strlen("Domain");

	xp_each (domain, &profile->domains)
		width = MAX(width, (domain->id > 9 ? 6 : 2) + xp_text_width(xp_profile_string(profile, domain->name)));

	fprintf(out, "\nBusy samples by domain%s%s, and how each domain's divide:\n",
		profile->events.count > 1 ? " for " : "", profile->events.count > 1 ? event->event.name : "");
	xp_write_padded(out, "Domain", width);
	fputs("    Samples   Share     User  Kernel     Xen\n", out);
	xp_each (domain, &profile->domains) {
		const uint64_t *of = domain->samples, sum = of[0] + of[1] + of[2];

		if (!sum)
			continue;
		label.size = 0;
		xp_put_domain(&label, profile, domain->id);
		xp_write_padded(out, xp_buffer_text(&label), width);
		fprintf(out, " %10" PRIu64 " %6.1f%%  %6.1f%% %6.1f%% %6.1f%%\n", sum, xp_percent(sum, event->busy),
			xp_percent(of[XENOPROF_MODE_USER], sum), xp_percent(of[XENOPROF_MODE_KERNEL], sum),
			xp_percent(of[XENOPROF_MODE_XEN], sum));
	}
	if (profile->has_idle) {
		xp_write_padded(out, "idle", width);
		fprintf(out, " %10" PRIu64 "\n", event->idle);
	}

	const bool ok = !label.failed;

	xp_buffer_free(&label);
	return ok;
}

static const char *cell(struct xp_buffer *buffer, const struct xp_report *report, const struct xp_row *row,
			unsigned int column)
{
	buffer->size = 0;
	xp_put_key(buffer, &report->profile, row, report->keys[column]);
	return xp_buffer_text(buffer);
}

/* The rows of one event. */
static bool write_rows(const struct xp_report *report, const struct xp_row *rows, size_t count, FILE *out)
{
	const uint64_t busy = report->profile.events.items[rows->key.of[XP_KEY_EVENT]].busy;
	const size_t shown = MIN(count, report->options.max_rows);
	size_t widths[XP_NR_KEYS] = {0};
	struct xp_buffer text = {0};
	uint64_t rest = busy;

	fprintf(out, "\n%s  Share    Samples", report->options.colour ? BOLD : "");
	for (unsigned int column = 0; column < report->nr_keys; column++) {
		const char *title = xp_key_names[report->keys[column]];

		for (size_t i = 0; column + 1 < report->nr_keys && i < shown; i++)
			widths[column] =
				MAX(MAX(widths[column], strlen(title)),
				    MIN(xp_text_width(cell(&text, report, &rows[i], column)), MAX_COLUMN_WIDTH));
		fprintf(out, "  %c", title[0] - 'a' + 'A');
		xp_write_padded(out, title + 1, widths[column] ? widths[column] - 1 : 0);
	}
	fprintf(out, "%s\n", report->options.colour ? PLAIN : "");

	for (size_t i = 0; i < shown; i++) {
		const double percent = xp_percent(rows[i].samples, busy);
		const char *colour = colour_of(report, percent);

		fprintf(out, "%s%6.2f%%%s %10" PRIu64, colour, percent, *colour ? PLAIN : "", rows[i].samples);
		for (unsigned int column = 0; column < report->nr_keys; column++) {
			fputs("  ", out);
			xp_write_padded(out, cell(&text, report, &rows[i], column), widths[column]);
		}
		fputc('\n', out);
		rest -= rows[i].samples;
	}
	if (shown < count)
		fprintf(out, "%6.2f%% %10" PRIu64 "  in %zu more rows\n", xp_percent(rest, busy), rest, count - shown);

	const bool ok = !text.failed;

	xp_buffer_free(&text);
	return ok;
}

static bool write_coverage(const struct xp_profile *profile, FILE *out)
{
	struct xp_buffer line = {0};

	fputs("\nBusy samples that have a function's name:\n", out);
	xp_each (domain, &profile->domains) {
		const uint64_t *of = domain->samples, *named = domain->named, sum = of[0] + of[1] + of[2];

		if (!sum)
			continue;
		line.size = 0;
		xp_put_domain(&line, profile, domain->id);
		for (unsigned int mode = 0; mode < XP_COUNT(domain->samples); mode++)
			if (xp_percent(of[mode] - named[mode], sum) >= LEAST_HINTED_PERCENT) {
				xp_put_format(&line, "\n%9s%.1f%% more are in %s mode: ", "",
					      xp_percent(of[mode] - named[mode], sum), xp_mode_names[mode]);
				xp_put_naming_hint(&line, profile, domain, mode);
			}
		fprintf(out, "%6.1f%%  %s\n", xp_percent(named[0] + named[1] + named[2], sum), xp_buffer_text(&line));
	}

	const bool ok = !line.failed;

	xp_buffer_free(&line);
	return ok;
}

void xp_write_table(struct xp_report *report, FILE *out)
{
	struct xp_profile *profile = &report->profile;
	const struct xp_row *rows = profile->rows.items;

	write_summary(profile, out);

	bool ok = !profile->events.count || !profile->total.stored || write_domains(profile, out);

	for (size_t first = 0, next = 0; ok && first < profile->rows.count; first = next) {
		while (next < profile->rows.count &&
		       rows[next].key.of[XP_KEY_EVENT] == rows[first].key.of[XP_KEY_EVENT])
			next++;
		ok = write_rows(report, rows + first, next - first, out);
	}
	xp_write_notices(profile, out);
	profile->out_of_memory |= !ok || (profile->has_symbols && profile->rows.count && !write_coverage(profile, out));
}
