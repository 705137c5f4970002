// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport with no flag: a line for each application, and under it a table of the images that it depends on. */
#include <inttypes.h>

#include "oprofile/opreport/fields.h"
#include "oprofile/opreport/images.h"
#include "oprofile/opreport/layouts.h"

#define ELLIPSIS "..."

enum { TITLE_WIDTH = 17, TITLE_SIZE = 128 };

static void write_column_title(const struct xp_op_sheet *sheet, const struct xp_op_column *column)
{
	const struct xp_host_event *event = &xp_op_column_event(sheet, column)->event;
	char title[TITLE_SIZE];

	if (sheet->axis->key != XP_KEY_EVENT)
		snprintf(title, sizeof(title), "%s:%u", sheet->axis->name, column->value);
	else if (event->source == XENOPROF_SOURCE_PMU)
		snprintf(title, sizeof(title), "%s:%" PRIu64, event->name, event->period);
	else
		snprintf(title, sizeof(title), "TIMER:0");

	if (strlen(title) > TITLE_WIDTH)
		memcpy(title + TITLE_WIDTH - strlen(ELLIPSIS), ELLIPSIS, sizeof(ELLIPSIS));
	fprintf(sheet->out, "%*s|", TITLE_WIDTH, title);
}

/* A line that has the same text in every column. */
static void write_across(const struct xp_op_sheet *sheet, const char *indent, const char *text)
{
	fputs(indent, sheet->out);
	for (size_t i = 0; i < sheet->columns.count; i++)
		fputs(text, sheet->out);
	fputc('\n', sheet->out);
}

static void write_titles(const struct xp_op_sheet *sheet, const char *indent)
{
	if (sheet->options->no_header)
		return;
	fputs(indent, sheet->out);
	xp_each (column, &sheet->columns)
		write_column_title(sheet, column);
	fputc('\n', sheet->out);
	write_across(sheet, indent, "  samples|      %|");
	write_across(sheet, indent, "------------------");
}

/* totals is what the percentages are of, by column; NULL for the whole column. */
static void write_line(const struct xp_op_lines *lines, uint32_t line, const uint64_t *totals, const char *indent)
{
	const struct xp_op_sheet *sheet = lines->sheet;
	const uint64_t *counts = xp_op_line_counts(lines, line);
	char share[XP_OP_NUMBER_SIZE];

	fputs(indent, sheet->out);
	for (size_t i = 0; i < sheet->columns.count; i++) {
		const uint64_t total = totals ? totals[i] : sheet->columns.items[i].total;

		fprintf(sheet->out, "%9" PRIu64 " %s ", counts[i], xp_op_format_share(share, counts[i], total));
	}
	fprintf(sheet->out, "%s\n", xp_op_path_text(sheet, xp_op_line_key(lines, line)->image));
}

static bool has_dependents(const struct xp_op_lines *images, uint32_t app)
{
	xp_each (line, &images->order)
		if (xp_op_is_dependent(xp_op_line_key(images, *line), app))
			return true;
	return false;
}

static void write_app(const struct xp_op_images *counted, uint32_t app_line)
{
	const struct xp_op_sheet *sheet = counted->apps.sheet;
	const uint32_t app = xp_op_line_key(&counted->apps, app_line)->app;
	const uint64_t *totals = sheet->options->global_percent ? NULL : xp_op_line_counts(&counted->apps, app_line);

	write_line(&counted->apps, app_line, NULL, "");
	if (!has_dependents(&counted->images, app))
		return;
	write_titles(sheet, "\t");
	xp_each (line, &counted->images.order)
		if (xp_op_line_key(&counted->images, *line)->app == app)
			write_line(&counted->images, *line, totals, "\t");
}

void xp_op_write_summary(const struct xp_op_sheet *sheet)
{
	struct xp_op_images counted;

	if (xp_op_images_count(&counted, sheet)) {
		write_titles(sheet, "");
		xp_each (line, &counted.apps.order)
			write_app(&counted, *line);
	}
	xp_op_images_free(&counted);
}
