// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport -X: each application as a <binary>, the images that it depends on as its <module>s, and their symbols. */
#include <inttypes.h>

#include "oprofile/legacy/event_code.h"
#include "oprofile/opreport/images.h"
#include "oprofile/opreport/layouts.h"

/* U+FFFE and U+FFFF in UTF-8. They are all that XML forbids and that text which is safe for a terminal can have. */
enum { NONCHARACTER_SIZE = 3 };

static bool is_noncharacter(const char *text)
{
	return !strncmp(text, "\xef\xbf\xbe", NONCHARACTER_SIZE) || !strncmp(text, "\xef\xbf\xbf", NONCHARACTER_SIZE);
}

static void write_attribute(FILE *out, const char *name, const char *text)
{
	fprintf(out, " %s=\"", name);
	while (*text) {
		if (is_noncharacter(text)) {
			fputs("&#xfffd;", out);
			text += NONCHARACTER_SIZE;
			continue;
		}
		if (strchr("<>&\"", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
		text++;
	}
	fputc('"', out);
}

static void write_event(FILE *out, size_t id, const struct xp_host_event *event)
{
	if (event->source != XENOPROF_SOURCE_PMU) {
		fputs("<timersetup rtcinterrupts=\"0\"/>\n", out);
		return;
	}
	fprintf(out, "<eventsetup id=\"%zu\"", id);
	write_attribute(out, "eventname", event->name);
	fprintf(out, " unitmask=\"%u\" setupcount=\"%" PRIu64 "\"/>\n", xp_op_unit_mask(event->code), event->period);
}

/* All that comes before the first binary. A "class" is a column. */
static void write_head(const struct xp_op_sheet *sheet)
{
	const struct xp_profile *profile = sheet->profile;
	FILE *out = sheet->out;

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fputs("<profile schemaversion=\"3.1\" title=\"opreport\"", out);
	write_attribute(out, "processor", xp_profile_string(profile, profile->cpu_model));
	fprintf(out, " mhz=\"%" PRIu64 "\">\n", profile->cpu_khz / 1000);

	fputs("<setup>\n", out);
	for (size_t i = 0; i < profile->events.count; i++)
		write_event(out, i, &profile->events.items[i].event);
	fputs("</setup>\n", out);

	fputs("<classes>\n", out);
	for (size_t i = 0; i < sheet->columns.count; i++)
		fprintf(out, "<class name=\"c%zu\" %s=\"%u\"/>\n", i, sheet->axis->xml_name,
			sheet->columns.items[i].value);
	fputs("</classes>\n", out);
}

static void write_counts(const struct xp_op_lines *lines, uint32_t line)
{
	const uint64_t *counts = xp_op_line_counts(lines, line);

	for (size_t i = 0; i < lines->sheet->columns.count; i++)
		if (counts[i])
			fprintf(lines->sheet->out, "<count class=\"c%zu\">%" PRIu64 "</count>\n", i, counts[i]);
}

/* Begin the element of an image, and write its counts and its symbols. */
static void begin_image(const char *element, const struct xp_op_lines *images, uint32_t line,
			const struct xp_op_lines *functions)
{
	const struct xp_op_key *image = xp_op_line_key(images, line);
	FILE *out = images->sheet->out;

	fprintf(out, "<%s", element);
	write_attribute(out, "name", xp_profile_string(images->sheet->profile, image->image));
	fputs(">\n", out);
	write_counts(images, line);

	xp_each (function, &functions->order) {
		const struct xp_op_key *key = xp_op_line_key(functions, *function);

		if (key->app != image->app || key->image != image->image)
			continue;
		fprintf(out, "<symbol idref=\"%u\">\n", *function);
		write_counts(functions, *function);
		fputs("</symbol>\n", out);
	}
}

static void write_binary(const struct xp_op_images *counted, uint32_t app_line, const struct xp_op_lines *functions)
{
	const uint32_t app = xp_op_line_key(&counted->apps, app_line)->app;
	FILE *out = functions->sheet->out;

	begin_image("binary", &counted->apps, app_line, functions);
	xp_each (line, &counted->images.order) {
		if (!xp_op_is_dependent(xp_op_line_key(&counted->images, *line), app))
			continue;
		begin_image("module", &counted->images, *line, functions);
		fputs("</module>\n", out);
	}
	fputs("</binary>\n", out);
}

static void write_symbol_table(const struct xp_op_lines *functions)
{
	FILE *out = functions->sheet->out;

	fputs("<symboltable>\n", out);
	xp_each (function, &functions->order) {
		const struct xp_op_key *key = xp_op_line_key(functions, *function);

		fprintf(out, "<symboldata id=\"%u\"", *function);
		write_attribute(out, "name", xp_op_symbol_text(functions->sheet, key));
		fprintf(out, " startingaddr=\"%08" PRIx64 "\"/>\n", key->address);
	}
	fputs("</symboltable>\n", out);
}

void xp_op_write_xml(const struct xp_op_sheet *sheet)
{
	struct xp_op_lines functions = {.sheet = sheet};
	struct xp_op_images counted;

	if (!xp_op_images_count(&counted, sheet))
		goto out;
	xp_each (cell, &sheet->cells) {
		if (cell->is_arc)
			continue;
		if (xp_op_lines_add(&functions, cell->function, cell->column, cell->samples) == XP_NONE)
			goto out;
	}
	xp_op_lines_sort(&functions);

	write_head(sheet);
	xp_each (line, &counted.apps.order)
		write_binary(&counted, *line, &functions);
	write_symbol_table(&functions);
	fputs("</profile>\n", sheet->out);
out:
	xp_op_images_free(&counted);
	xp_op_lines_free(&functions);
}
