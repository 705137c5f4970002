// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport's header, its summary by image, and its list of symbols. */
#include <inttypes.h>

#include "opreport/opreport.h"

enum { SAMPLES_WIDTH = 9, PERCENT_WIDTH = 9, IMAGE_WIDTH = 25, TITLE_WIDTH = 17 };

struct line_key {
	uint32_t app, image, symbol;
};

/* Cells added up by key: a count for each column of each line. */
struct lines {
	const struct xp_sheet *sheet;
	struct xp_interner keys;
	XP_VECTOR(uint64_t) counts;
	XP_VECTOR(uint32_t) order;
};

static const struct line_key *key_of(const struct lines *lines, uint32_t line)
{
	return xp_interned_key(&lines->keys, line);
}

static uint64_t *counts_of(const struct lines *lines, uint32_t line)
{
	return &lines->counts.items[line * lines->sheet->columns.count];
}

static bool add_cell(struct lines *lines, const struct xp_cell *cell, struct line_key key)
{
	const uint32_t line = xp_intern(&lines->keys, &key, sizeof(key));

	if (line == lines->order.count) {
		uint32_t *slot = xp_push(&lines->order);

		if (!slot)
			return false;
		*slot = line;
		for (size_t i = 0; i < lines->sheet->columns.count; i++)
			if (!xp_push(&lines->counts))
				return false;
	}
	if (line != XP_NONE)
		counts_of(lines, line)[cell->column] += cell->samples;
	return line != XP_NONE;
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct lines *lines = context;
	const struct xp_profile *profile = &lines->sheet->profile;
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = 0;

	for (size_t i = 0; !order && i < lines->sheet->columns.count; i++)
		order = XP_ORDER(counts_of(lines, b)[i], counts_of(lines, a)[i]);
	if (!order)
		order = strcmp(xp_profile_string(profile, key_of(lines, a)->image), xp_profile_string(profile, key_of(lines, b)->image));
	if (!order)
		order = strcmp(xp_profile_string(profile, key_of(lines, a)->app), xp_profile_string(profile, key_of(lines, b)->app));
	return order ? order : strcmp(xp_profile_string(profile, key_of(lines, a)->symbol), xp_profile_string(profile, key_of(lines, b)->symbol));
}

static void sort_lines(struct lines *lines)
{
	if (lines->order.count)
		qsort_r(lines->order.items, lines->order.count, sizeof(uint32_t), compare_lines, lines);
}

static void free_lines(struct lines *lines)
{
	xp_interner_free(&lines->keys);
	free(lines->counts.items);
	free(lines->order.items);
}

static bool passes_threshold(const struct lines *lines, uint32_t line)
{
	for (size_t i = 0; i < lines->sheet->columns.count; i++)
		if (xp_percent(counts_of(lines, line)[i], lines->sheet->columns.items[i].total) >= lines->sheet->options->threshold)
			return true;
	return false;
}

static const char *format_percent(char text[16], uint64_t samples, uint64_t total)
{
	const double percent = xp_percent(samples, total);

	if (!samples)
		snprintf(text, 16, "%7d", 0);
	else if (percent <= 0.001)
		snprintf(text, 16, "%7.1e", percent);
	else
		snprintf(text, 16, "%7.*f", percent >= 99.99995 ? 3 : 4, percent);
	return text;
}

static const char *image_text(const struct xp_sheet *sheet, uint32_t image)
{
	const char *path = xp_profile_string(&sheet->profile, image);

	return sheet->options->long_filenames ? path : xp_basename(path);
}

static void write_field(FILE *out, const char *text, size_t width)
{
	xp_write_padded(out, text, width - 1);
	fputc(' ', out);
}

void xp_write_op_figures(const struct xp_sheet *sheet, uint64_t samples, uint64_t total)
{
	char text[16];

	fprintf(sheet->out, "%-*" PRIu64 " ", SAMPLES_WIDTH - 1, samples);
	write_field(sheet->out, format_percent(text, samples, total), PERCENT_WIDTH);
}

void xp_write_op_image(const struct xp_sheet *sheet, uint32_t image)
{
	write_field(sheet->out, image_text(sheet, image), IMAGE_WIDTH);
}

const char *xp_op_symbol(const struct xp_sheet *sheet, uint32_t symbol)
{
	return symbol ? xp_profile_string(&sheet->profile, symbol) : "(no symbols)";
}

void xp_write_op_titles(const struct xp_sheet *sheet, bool images, bool apps)
{
	if (sheet->options->no_header)
		return;
	for (size_t i = 0; i < sheet->columns.count; i++) {
		write_field(sheet->out, "samples", SAMPLES_WIDTH);
		write_field(sheet->out, "%", PERCENT_WIDTH);
	}
	if (images)
		write_field(sheet->out, "image name", IMAGE_WIDTH);
	if (apps)
		write_field(sheet->out, "app name", IMAGE_WIDTH);
	fputs("symbol name\n", sheet->out);
}

static void write_event(const struct xp_sheet *sheet, uint32_t index)
{
	const struct xp_host_event *event = &sheet->profile.events.items[index].event;

	if (event->source == XENOPROF_SOURCE_PMU)
		fprintf(sheet->out, "Counted %s events (event 0x%02x) with a unit mask of 0x%02x (as given) count %" PRIu64 "\n",
			event->name, (unsigned int)((event->code & 0xff) | (event->code >> 24 & 0xf00)),
			(unsigned int)(event->code >> 8 & 0xff), event->period);
	else
		fputs("Profiling through timer interrupt\n", sheet->out);
}

void xp_write_op_header(const struct xp_sheet *sheet)
{
	const struct xp_profile *profile = &sheet->profile;
	const uint32_t first_event = profile->rows.items[0].key.of[XP_KEY_EVENT];

	fprintf(sheet->out, "CPU: %s, speed %" PRIu64 " MHz (estimated)\n",
		profile->cpu_model ? xp_profile_string(profile, profile->cpu_model) : "unknown", profile->cpu_khz / 1000);
	if (sheet->axis != XP_KEY_EVENT)
		write_event(sheet, first_event);
	xp_each (column, &sheet->columns) {
		const struct xp_profile_domain *domain = xp_profile_domain(profile, column->value);

		if (sheet->axis == XP_KEY_EVENT)
			write_event(sheet, column->value);
		else if (sheet->axis == XP_KEY_CPU)
			fprintf(sheet->out, "Samples on CPU %u\n", column->value);
		else if (sheet->axis == XP_KEY_TID)
			fprintf(sheet->out, "Processes with a thread ID of %u\n", column->value);
		else if (domain)
			fprintf(sheet->out, "Samples in domain %u%s%s\n", column->value, domain->name ? ", " : "",
				xp_profile_string(profile, domain->name));
	}
	if (profile->events.items[first_event].idle)
		fprintf(sheet->out, "Idle: %" PRIu64 " samples, not part of the percentages\n", profile->events.items[first_event].idle);
}

static void write_summary_titles(const struct xp_sheet *sheet, const char *indent)
{
	if (sheet->options->no_header)
		return;

	fputs(indent, sheet->out);
	xp_each (column, &sheet->columns) {
		char title[128];

		if (sheet->axis != XP_KEY_EVENT) {
			snprintf(title, sizeof(title), "%s:%u", sheet->axis == XP_KEY_TID ? "tid" : xp_key_names[sheet->axis], column->value);
		} else {
			const struct xp_host_event *event = &sheet->profile.events.items[column->value].event;

			snprintf(title, sizeof(title), "%s:%" PRIu64, event->source == XENOPROF_SOURCE_PMU ? event->name : "TIMER",
				 event->source == XENOPROF_SOURCE_PMU ? event->period : 0);
		}
		if (strlen(title) > TITLE_WIDTH)
			memcpy(title + TITLE_WIDTH - 3, "...", 4);
		fprintf(sheet->out, "%*s|", TITLE_WIDTH, title);
	}
	for (int rule = 0; rule < 2; rule++) {
		fprintf(sheet->out, "\n%s", indent);
		for (size_t i = 0; i < sheet->columns.count; i++)
			fputs(rule ? "------------------" : "  samples|      %|", sheet->out);
	}
	fputc('\n', sheet->out);
}

/* totals is NULL for the sheet's own. */
static void write_summary_line(const struct lines *lines, uint32_t line, const uint64_t *totals, const char *indent)
{
	const struct xp_sheet *sheet = lines->sheet;
	char text[16];

	fputs(indent, sheet->out);
	for (size_t i = 0; i < sheet->columns.count; i++)
		fprintf(sheet->out, "%9" PRIu64 " %s ", counts_of(lines, line)[i],
			format_percent(text, counts_of(lines, line)[i], totals ? totals[i] : sheet->columns.items[i].total));
	fprintf(sheet->out, "%s\n", image_text(sheet, key_of(lines, line)->image));
}

static void write_dependents(const struct lines *parts, uint32_t app, const uint64_t *totals)
{
	bool any = false;

	xp_each (line, &parts->order)
		any |= key_of(parts, *line)->app == app && key_of(parts, *line)->image != app;
	if (!any)
		return;
	write_summary_titles(parts->sheet, "\t");
	xp_each (line, &parts->order)
		if (key_of(parts, *line)->app == app)
			write_summary_line(parts, *line, totals, "\t");
}

bool xp_write_op_summary(const struct xp_sheet *sheet)
{
	struct lines apps = {.sheet = sheet}, parts = {.sheet = sheet};
	bool ok = true;

	xp_each (cell, &sheet->cells)
		ok = ok && add_cell(&apps, cell, (struct line_key){cell->app, cell->app, 0}) &&
		     add_cell(&parts, cell, (struct line_key){cell->app, cell->image, 0});
	if (ok) {
		sort_lines(&apps);
		sort_lines(&parts);
		write_summary_titles(sheet, "");
		xp_each (line, &apps.order) {
			if (!passes_threshold(&apps, *line))
				continue;
			write_summary_line(&apps, *line, NULL, "");
			write_dependents(&parts, key_of(&apps, *line)->app, counts_of(&apps, *line));
		}
	}
	free_lines(&apps);
	free_lines(&parts);
	return ok;
}

static void write_symbol_line(const struct lines *lines, uint32_t line)
{
	const struct xp_sheet *sheet = lines->sheet;
	const struct line_key *key = key_of(lines, line);

	for (size_t i = 0; i < sheet->columns.count; i++)
		xp_write_op_figures(sheet, counts_of(lines, line)[i], sheet->columns.items[i].total);
	if (sheet->has_dependents)
		xp_write_op_image(sheet, key->image);
	if (sheet->several_apps)
		xp_write_op_image(sheet, key->app);

	/* With no column for the image, a nameless row would say nothing at all. */
	if (!key->symbol && !sheet->has_dependents && !sheet->several_apps)
		fprintf(sheet->out, "%s ", image_text(sheet, key->image));
	fprintf(sheet->out, "%s\n", xp_op_symbol(sheet, key->symbol));
}

bool xp_write_op_symbols(const struct xp_sheet *sheet)
{
	struct lines lines = {.sheet = sheet};
	bool ok = true;

	xp_each (cell, &sheet->cells)
		ok = ok && add_cell(&lines, cell, (struct line_key){cell->app, cell->image, cell->symbol});
	if (ok) {
		sort_lines(&lines);
		xp_write_op_titles(sheet, sheet->has_dependents, sheet->several_apps);
		xp_each (line, &lines.order)
			if (passes_threshold(&lines, *line))
				write_symbol_line(&lines, *line);
	}
	free_lines(&lines);
	return ok;
}
