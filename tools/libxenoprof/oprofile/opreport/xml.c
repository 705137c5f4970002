// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport -X: each application as a binary, its other images as modules, and their symbols. */
#include <inttypes.h>

#include "oprofile/opreport/opreport.h"

/* Safe text has no control characters; XML also forbids U+FFFE and U+FFFF. */
static void write_attribute(FILE *out, const char *name, const char *text)
{
	fprintf(out, " %s=\"", name);
	for (; *text; text++) {
		if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3)) {
			fputs("&#xfffd;", out);
			text += 2;
		} else if (strchr("<>&\"", *text)) {
			fprintf(out, "&#%d;", *text);
		} else {
			fputc(*text, out);
		}
	}
	fputc('"', out);
}

static void write_setup(const struct xp_sheet *sheet)
{
	const struct xp_profile *profile = sheet->profile;
	FILE *out = sheet->out;

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<profile schemaversion=\"3.1\" title=\"opreport\"", out);
	write_attribute(out, "processor", xp_profile_string(profile, profile->cpu_model));
	fprintf(out, " mhz=\"%" PRIu64 "\">\n<setup>\n", profile->cpu_khz / 1000);
	xp_each (item, &profile->events) {
		if (item->event.source != XENOPROF_SOURCE_PMU) {
			fputs("<timersetup rtcinterrupts=\"0\"/>\n", out);
			continue;
		}
		fprintf(out, "<eventsetup id=\"%td\"", item - profile->events.items);
		write_attribute(out, "eventname", item->event.name);
		fprintf(out, " unitmask=\"%u\" setupcount=\"%" PRIu64 "\"/>\n",
			(unsigned int)(item->event.code >> 8 & 0xff), item->event.period);
	}
	fputs("</setup>\n<classes>\n", out);
	xp_each (column, &sheet->columns)
		fprintf(out, "<class name=\"c%td\" %s=\"%u\"/>\n", column - sheet->columns.items,
			sheet->axis == XP_KEY_EVENT    ? "event"
			: sheet->axis == XP_KEY_CPU    ? "cpu"
			: sheet->axis == XP_KEY_DOMAIN ? "domain"
						       : "task",
			column->value);
	fputs("</classes>\n", out);
}

static void write_counts(const struct xp_lines *lines, uint32_t line)
{
	for (size_t i = 0; i < lines->sheet->columns.count; i++)
		if (xp_line_counts(lines, line)[i])
			fprintf(lines->sheet->out, "<count class=\"c%zu\">%" PRIu64 "</count>\n", i,
				xp_line_counts(lines, line)[i]);
}

static void open_image(const struct xp_lines *images, uint32_t line, const char *element)
{
	fprintf(images->sheet->out, "<%s", element);
	write_attribute(images->sheet->out, "name",
			xp_profile_string(images->sheet->profile, xp_line_key(images, line)->image));
	fputs(">\n", images->sheet->out);
	write_counts(images, line);
}

static void write_symbols(const struct xp_lines *functions, uint32_t app, uint32_t image)
{
	xp_each (line, &functions->order)
		if (xp_line_key(functions, *line)->app == app && xp_line_key(functions, *line)->image == image) {
			fprintf(functions->sheet->out, "<symbol idref=\"%u\">\n", *line);
			write_counts(functions, *line);
			fputs("</symbol>\n", functions->sheet->out);
		}
}

static void write_profile(const struct xp_lines *apps, const struct xp_lines *parts, const struct xp_lines *functions)
{
	FILE *out = apps->sheet->out;

	write_setup(apps->sheet);
	xp_each (line, &apps->order) {
		const uint32_t app = xp_line_key(apps, *line)->app;

		open_image(apps, *line, "binary");
		write_symbols(functions, app, app);
		xp_each (part, &parts->order)
			if (xp_line_key(parts, *part)->app == app && xp_line_key(parts, *part)->image != app) {
				open_image(parts, *part, "module");
				write_symbols(functions, app, xp_line_key(parts, *part)->image);
				fputs("</module>\n", out);
			}
		fputs("</binary>\n", out);
	}
	fputs("<symboltable>\n", out);
	xp_each (line, &functions->order) {
		fprintf(out, "<symboldata id=\"%u\"", *line);
		write_attribute(out, "name", xp_op_symbol(apps->sheet, xp_line_key(functions, *line)));
		fprintf(out, " startingaddr=\"%08" PRIx64 "\"/>\n", xp_line_key(functions, *line)->address);
	}
	fputs("</symboltable>\n</profile>\n", out);
}

bool xp_write_op_xml(const struct xp_sheet *sheet)
{
	struct xp_lines levels[] = {{.sheet = sheet}, {.sheet = sheet}, {.sheet = sheet}};
	bool ok = true;

	xp_each (cell, &sheet->cells) {
		const struct xp_line_key keys[] = {{.app = cell->function.app, .image = cell->function.app},
						   {.app = cell->function.app, .image = cell->function.image},
						   cell->function};

		for (size_t i = 0; ok && !cell->is_arc && i < XP_COUNT(levels); i++)
			ok = xp_lines_add(&levels[i], keys[i], cell->column, cell->samples) != XP_NONE;
	}
	for (size_t i = 0; ok && i < XP_COUNT(levels); i++)
		xp_lines_arrange(&levels[i]);
	if (ok)
		write_profile(&levels[0], &levels[1], &levels[2]);
	for (size_t i = 0; i < XP_COUNT(levels); i++)
		xp_lines_free(&levels[i]);
	return ok;
}
