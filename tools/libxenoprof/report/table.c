// SPDX-License-Identifier: GPL-2.0-or-later
/* The report for people: the counts, a line for each domain, the top rows, and the notices. */
#include <inttypes.h>

#include "report/profile.h"

enum { MAX_COLUMN_WIDTH = 40 };

static void put_domain(struct xp_buffer *out, const struct xp_profile *profile, uint32_t id)
{
	const struct xp_profile_domain *domain = xp_profile_domain(profile, id);

	xp_put_format(out, "%u", id);
	if (domain && domain->name)
		xp_put_format(out, " %s", xp_profile_string(profile, domain->name));
}

void xp_put_key(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key)
{
	const uint32_t value = row->key.of[key];

	if (key == XP_KEY_DOMAIN)
		put_domain(out, profile, value);
	else if (key == XP_KEY_CPU || key == XP_KEY_VCPU)
		xp_put_format(out, "%u", value);
	else if (key == XP_KEY_MODE)
		xp_put_format(out, "%s", xp_mode_names[value]);
	else if (key == XP_KEY_EVENT)
		xp_put_format(out, "%s", profile->events.items[value].event.name);
	else if (key == XP_KEY_IMAGE && !value)
		xp_put_format(out, "[%s]", xp_mode_names[row->key.of[XP_KEY_MODE]]);
	else
		xp_put_format(out, "%s", value ? xp_profile_string(profile, value) : "[unknown]");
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
		put_domain(&label, profile, domain->id);
		xp_write_padded(out, xp_buffer_text(&label), width);
		fprintf(out, " %10" PRIu64 " %6.1f%%  %6.1f%% %6.1f%% %6.1f%%\n", sum, xp_percent(sum, event->busy),
			xp_percent(of[XENOPROF_MODE_USER], sum), xp_percent(of[XENOPROF_MODE_KERNEL], sum),
			xp_percent(of[XENOPROF_MODE_XEN], sum));
	}
	xp_write_padded(out, "idle", width);
	fprintf(out, " %10" PRIu64 "\n", event->idle);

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
	const size_t shown = MIN(count, report->max_rows);
	size_t widths[XP_NR_KEYS] = {0};
	struct xp_buffer text = {0};
	uint64_t rest = busy;

	fputs("\n  Share    Samples", out);
	for (unsigned int column = 0; column < report->nr_keys; column++) {
		const char *title = xp_key_names[report->keys[column]];

		for (size_t i = 0; column + 1 < report->nr_keys && i < shown; i++)
			widths[column] =
				MAX(MAX(widths[column], strlen(title)),
				    MIN(xp_text_width(cell(&text, report, &rows[i], column)), MAX_COLUMN_WIDTH));
		fprintf(out, "  %c", title[0] - 'a' + 'A');
		xp_write_padded(out, title + 1, widths[column] ? widths[column] - 1 : 0);
	}
	fputc('\n', out);

	for (size_t i = 0; i < shown; i++) {
		fprintf(out, "%6.2f%% %10" PRIu64, xp_percent(rows[i].samples, busy), rows[i].samples);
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

bool xp_write_table(const struct xp_report *report, FILE *out)
{
	const struct xp_profile *profile = &report->profile;
	const struct xp_row *rows = profile->rows.items;

	write_summary(profile, out);

	bool ok = !profile->events.count || !profile->total.stored || write_domains(profile, out);

	for (size_t first = 0, next = 0; ok && first < profile->rows.count; first = next) {
		while (next < profile->rows.count &&
		       rows[next].key.of[XP_KEY_EVENT] == rows[first].key.of[XP_KEY_EVENT])
			next++;
		ok = write_rows(report, rows + first, next - first, out);
	}
	for (uint32_t i = 0; i < profile->notices.entries.count; i++)
		fprintf(out, "%sNote: %s\n", i ? "" : "\n", (const char *)xp_interned_key(&profile->notices, i));
	return ok;
}
