// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport's header, and its summary by image. */
#include <inttypes.h>

#include "output/formats.h"
#include "oprofile/opreport/opreport.h"

enum { TITLE_WIDTH = 17 };

static void write_event(const struct xp_sheet *sheet, uint32_t index)
{
	const struct xp_host_event *event = &sheet->profile->events.items[index].event;

	if (event->source == XENOPROF_SOURCE_PMU)
		fprintf(sheet->out,
			"Counted %s events (event 0x%02x) with a unit mask of 0x%02x (as given) count %" PRIu64 "\n",
			event->name, (unsigned int)((event->code & 0xff) | (event->code >> 24 & 0xf00)),
			(unsigned int)(event->code >> 8 & 0xff), event->period);
	else
		fputs("Profiling through timer interrupt\n", sheet->out);
}

void xp_write_op_header(const struct xp_sheet *sheet)
{
	const struct xp_profile *profile = sheet->profile;
	const uint32_t first_event = profile->rows.items[0].key.of[XP_KEY_EVENT];

	fprintf(sheet->out, "CPU: %s, speed %" PRIu64 " MHz (estimated)\n",
		profile->cpu_model ? xp_profile_string(profile, profile->cpu_model) : "unknown",
		profile->cpu_khz / 1000);
	if (sheet->axis != XP_KEY_EVENT)
		write_event(sheet, first_event);
	xp_each (column, &sheet->columns) {
		const struct xp_profile_domain *domain = xp_profile_domain(profile, column->value);

		if (sheet->axis == XP_KEY_EVENT)
			write_event(sheet, column->value);
		else if (sheet->axis == XP_KEY_CPU)
			fprintf(sheet->out, "Samples on CPU %u\n", column->value);
		else if (sheet->axis == XP_KEY_TID || sheet->axis == XP_KEY_PID)
			fprintf(sheet->out, "Processes with a thread %sID of %u\n",
				sheet->axis == XP_KEY_PID ? "group " : "", column->value);
		else if (domain)
			fprintf(sheet->out, "Samples in domain %u%s%s\n", column->value, domain->name ? ", " : "",
				xp_profile_string(profile, domain->name));
	}
	if (profile->events.items[first_event].idle)
		fprintf(sheet->out, "Idle: %" PRIu64 " samples, not part of the percentages\n",
			profile->events.items[first_event].idle);
}

static void write_summary_titles(const struct xp_sheet *sheet, const char *indent)
{
	if (sheet->options->no_header)
		return;

	fputs(indent, sheet->out);
	xp_each (column, &sheet->columns) {
		char title[128];

		if (sheet->axis != XP_KEY_EVENT) {
			snprintf(title, sizeof(title), "%s:%u",
				 sheet->axis == XP_KEY_TID   ? "tid"
				 : sheet->axis == XP_KEY_PID ? "tgid"
							     : xp_key_names[sheet->axis],
				 column->value);
		} else {
			const struct xp_host_event *event = &sheet->profile->events.items[column->value].event;

			snprintf(title, sizeof(title), "%s:%" PRIu64,
				 event->source == XENOPROF_SOURCE_PMU ? event->name : "TIMER",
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
static void write_summary_line(const struct xp_lines *lines, uint32_t line, const uint64_t *totals, const char *indent)
{
	const struct xp_sheet *sheet = lines->sheet;
	char text[32];

	fputs(indent, sheet->out);
	for (size_t i = 0; i < sheet->columns.count; i++)
		fprintf(sheet->out, "%9" PRIu64 " %s ", xp_line_counts(lines, line)[i],
			xp_op_percent(text, xp_line_counts(lines, line)[i],
				      totals ? totals[i] : sheet->columns.items[i].total));
	fprintf(sheet->out, "%s\n", xp_op_image(sheet, xp_line_key(lines, line)->image));
}

static void write_dependents(const struct xp_lines *parts, uint32_t app, const uint64_t *totals)
{
	bool any = false;

	xp_each (line, &parts->order)
		any |= xp_line_key(parts, *line)->app == app && xp_line_key(parts, *line)->image != app;
	if (!any)
		return;
	write_summary_titles(parts->sheet, "\t");
	xp_each (line, &parts->order)
		if (xp_line_key(parts, *line)->app == app)
			write_summary_line(parts, *line, parts->sheet->options->global_percent ? NULL : totals, "\t");
}

bool xp_write_op_summary(const struct xp_sheet *sheet)
{
	struct xp_lines apps = {.sheet = sheet}, parts = {.sheet = sheet};
	bool ok = true;

	xp_each (cell, &sheet->cells) {
		const uint32_t app = cell->function.app;

		ok = ok &&
		     xp_lines_add(&apps, (struct xp_line_key){.app = app, .image = app}, cell->column, cell->samples) !=
			     XP_NONE &&
		     xp_lines_add(&parts, (struct xp_line_key){.app = app, .image = cell->function.image}, cell->column,
				  cell->samples) != XP_NONE;
	}
	if (ok) {
		xp_lines_arrange(&apps);
		xp_lines_arrange(&parts);
		write_summary_titles(sheet, "");
		xp_each (line, &apps.order) {
			write_summary_line(&apps, *line, NULL, "");
			write_dependents(&parts, xp_line_key(&apps, *line)->app, xp_line_counts(&apps, *line));
		}
	}
	xp_lines_free(&apps);
	xp_lines_free(&parts);
	return ok;
}
