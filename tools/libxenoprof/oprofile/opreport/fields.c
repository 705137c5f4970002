// SPDX-License-Identifier: GPL-2.0-or-later
/* One line of a report by symbol. A field's padding is written only once another field follows. */
#include <inttypes.h>
#include <math.h>

#include "oprofile/opreport/opreport.h"

enum { NARROW = 9, CUMULATIVE_SAMPLES = 14, CUMULATIVE_PERCENT = 11, DIFFERENCE = 10, SOURCE_LINE = 28, IMAGE = 25 };

struct cursor {
	FILE *out;
	size_t padding;
};

static void put(struct cursor *cursor, bool is_shown, const char *text, size_t width)
{
	if (!is_shown)
		return;
	fprintf(cursor->out, "%*s%s", (int)cursor->padding, "", text);
	cursor->padding = width - MIN(width - 1, xp_text_width(text));
}

static const char *format_percent(char text[32], double percent, bool with_sign)
{
	if (percent == 0)
		snprintf(text, 32, "%7d", 0);
	else if (fabs(percent) <= 0.001)
		snprintf(text, 32, with_sign ? "%+7.1e" : "%7.1e", percent);
	else
		snprintf(text, 32, with_sign ? "%+7.4f" : "%7.4f", percent);
	if (!strncmp(text, "100.", 4))
		text[strlen(text) - 1] = 0;
	return text;
}

const char *xp_op_percent(char text[32], uint64_t samples, uint64_t total)
{
	return format_percent(text, xp_percent(samples, total), false);
}

const char *xp_op_image(const struct xp_sheet *sheet, uint32_t image)
{
	const char *path = xp_profile_string(sheet->profile, image);

	return sheet->options->long_filenames ? path : xp_basename(path);
}

/* OProfile 0.9.9 calls what has no symbol by its image's path. */
const char *xp_op_symbol(const struct xp_sheet *sheet, const struct xp_line_key *key)
{
	return key->symbol || sheet->profile->is_legacy
		       ? xp_profile_string(sheet->profile, key->symbol ? key->symbol : key->image)
		       : "(no symbols)";
}

struct xp_layout xp_op_layout(const struct xp_lines *functions)
{
	struct xp_layout layout = {.sheet = functions->sheet, .digits = 8};

	xp_each (line, &functions->order) {
		const struct xp_line_key *key = xp_line_key(functions, *line);

		layout.has_images |= key->image != key->app;
		layout.has_apps |= key->app != xp_line_key(functions, functions->order.items[0])->app;
		layout.digits = key->address > UINT32_MAX ? 16 : layout.digits;
	}
	return layout;
}

void xp_write_op_titles(const struct xp_layout *layout)
{
	const struct xp_sheet *sheet = layout->sheet;
	const struct xp_opreport_options *options = sheet->options;
	struct cursor cursor = {.out = sheet->out};

	if (options->no_header)
		return;
	put(&cursor, options->details || options->addresses, "vma", NARROW);
	for (size_t i = 0; i < sheet->columns.count; i++) {
		put(&cursor, true, "samples", NARROW);
		put(&cursor, options->accumulated, "cum. samples", CUMULATIVE_SAMPLES);
		put(&cursor, true, "%", NARROW);
		put(&cursor, options->accumulated, "cum. %", CUMULATIVE_PERCENT);
		put(&cursor, sheet->is_differential, "diff %", DIFFERENCE);
	}
	put(&cursor, options->debug_info, "linenr info", SOURCE_LINE);
	put(&cursor, layout->has_images, "image name", IMAGE);
	put(&cursor, layout->has_apps, "app name", IMAGE);
	put(&cursor, true, "symbol name\n", 1);
}

static const char *number(char text[32], uint64_t value)
{
	snprintf(text, 32, "%" PRIu64, value);
	return text;
}

static void put_figures(struct cursor *cursor, const struct xp_sheet *sheet, struct xp_figures figures, size_t i)
{
	const struct xp_column *column = &sheet->columns.items[i];
	const uint64_t samples = figures.counts[i],
		       total = figures.totals && !sheet->options->global_percent ? figures.totals[i] : column->total;
	const uint64_t running = figures.running ? figures.running[i] += samples : samples;
	const double before =
		sheet->is_differential ? xp_percent(figures.counts[sheet->columns.count + i], column->total_before) : 0;
	const bool is_gone = before > 0 && !samples, accumulated = sheet->options->accumulated;
	char text[32];

	put(cursor, true, number(text, samples), NARROW);
	put(cursor, accumulated, number(text, running), CUMULATIVE_SAMPLES);
	put(cursor, true, is_gone ? "---" : xp_op_percent(text, samples, total), NARROW);
	put(cursor, accumulated, is_gone ? "---" : xp_op_percent(text, running, total), CUMULATIVE_PERCENT);
	put(cursor, sheet->is_differential,
	    is_gone	 ? "---"
	    : before > 0 ? format_percent(text, 100 * (xp_percent(samples, total) - before) / before, true)
			 : "+++",
	    DIFFERENCE);
}

void xp_write_op_line(const struct xp_layout *layout, const struct xp_line_key *key, struct xp_figures figures,
		      const char *suffix)
{
	const struct xp_sheet *sheet = layout->sheet;
	struct cursor cursor = {.out = sheet->out};
	char text[32];

	snprintf(text, sizeof(text), "%0*" PRIx64, layout->digits, key->address);
	put(&cursor, sheet->options->details || sheet->options->addresses, text, NARROW);
	for (size_t i = 0; i < sheet->columns.count; i++)
		put_figures(&cursor, sheet, figures, i);
	put(&cursor, sheet->options->debug_info,
	    key->source_line ? xp_op_image(sheet, key->source_line) : "(no location information)", SOURCE_LINE);
	if (!suffix)
		return;
	put(&cursor, layout->has_images, xp_op_image(sheet, key->image), IMAGE);
	put(&cursor, layout->has_apps, xp_op_image(sheet, key->app), IMAGE);
	/* With no column for the image, a nameless row would say nothing at all. */
	put(&cursor, !key->symbol && !sheet->profile->is_legacy && !layout->has_images && !layout->has_apps,
	    xp_op_image(sheet, key->image), 1);
	put(&cursor, true, xp_op_symbol(sheet, key), 1);
	fprintf(sheet->out, "%s\n", suffix);
}
