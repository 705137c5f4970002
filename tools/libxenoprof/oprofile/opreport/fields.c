// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the titles and the lines of a report by function. */
#include <inttypes.h>
#include <math.h>

#include "oprofile/opreport/fields.h"

/* With the space that follows. A longer text pushes the next field along. */
enum {
	ADDRESS_WIDTH = 9,
	SAMPLES_WIDTH = 9,
	RUNNING_SAMPLES_WIDTH = 14,
	PERCENT_WIDTH = 9,
	RUNNING_PERCENT_WIDTH = 11,
	CHANGE_WIDTH = 10,
	SOURCE_LINE_WIDTH = 28,
	IMAGE_WIDTH = 25,
	NO_WIDTH = 1,
};

/* Percentages up to this are written with an exponent. */
#define TINY_PERCENT 0.001

/* A line that is being written. A field's padding is held back until another follows, so no line ends in spaces. */
struct cursor {
	FILE *out;
	size_t padding;
};

static void put(struct cursor *cursor, const char *text, size_t width)
{
	const size_t used = xp_text_width(text);

	fprintf(cursor->out, "%*s%s", (int)cursor->padding, "", text);
	cursor->padding = used < width ? width - used : 1;
}

static void put_count(struct cursor *cursor, uint64_t count, size_t width)
{
	char text[XP_OP_NUMBER_SIZE];

	snprintf(text, sizeof(text), "%" PRIu64, count);
	put(cursor, text, width);
}

static const char *format_percent(char text[XP_OP_NUMBER_SIZE], double percent, bool with_sign)
{
	if (percent == 0)
		snprintf(text, XP_OP_NUMBER_SIZE, "%7d", 0);
	else if (fabs(percent) <= TINY_PERCENT)
		snprintf(text, XP_OP_NUMBER_SIZE, with_sign ? "%+7.1e" : "%7.1e", percent);
	else
		snprintf(text, XP_OP_NUMBER_SIZE, with_sign ? "%+7.4f" : "%7.4f", percent);

	/* 100 gives up a decimal, to be as wide as the others. */
	if (!strncmp(text, "100.", strlen("100.")))
		text[strlen(text) - 1] = '\0';
	return text;
}

const char *xp_op_format_share(char text[XP_OP_NUMBER_SIZE], uint64_t samples, uint64_t total)
{
	return format_percent(text, xp_percent(samples, total), false);
}

/* How much a function's share has grown, in percent of what it was. */
static const char *format_change(char text[XP_OP_NUMBER_SIZE], double share_before, double share)
{
	if (share_before == 0)
		return "+++";
	return format_percent(text, 100 * (share - share_before) / share_before, true);
}

struct xp_op_fields xp_op_choose_fields(const struct xp_op_lines *functions)
{
	struct xp_op_fields fields = {.sheet = functions->sheet};

	xp_each (line, &functions->order) {
		const struct xp_op_key *first = xp_op_line_key(functions, functions->order.items[0]);
		const struct xp_op_key *key = xp_op_line_key(functions, *line);

		if (key->image != key->app)
			fields.has_images = true;
		if (key->app != first->app)
			fields.has_apps = true;
		if (key->address > UINT32_MAX)
			fields.has_wide_addresses = true;
	}
	return fields;
}

static bool shows_addresses(const struct xp_opreport_options *options)
{
	return options->details || options->addresses;
}

static void put_column_titles(struct cursor *cursor, const struct xp_op_sheet *sheet)
{
	put(cursor, "samples", SAMPLES_WIDTH);
	if (sheet->options->accumulated)
		put(cursor, "cum. samples", RUNNING_SAMPLES_WIDTH);
	put(cursor, "%", PERCENT_WIDTH);
	if (sheet->options->accumulated)
		put(cursor, "cum. %", RUNNING_PERCENT_WIDTH);
	if (sheet->is_differential)
		put(cursor, "diff %", CHANGE_WIDTH);
}

void xp_op_write_titles(const struct xp_op_fields *fields)
{
	const struct xp_op_sheet *sheet = fields->sheet;
	struct cursor cursor = {.out = sheet->out};

	if (sheet->options->no_header)
		return;
	if (shows_addresses(sheet->options))
		put(&cursor, "vma", ADDRESS_WIDTH);
	for (size_t i = 0; i < sheet->columns.count; i++)
		put_column_titles(&cursor, sheet);
	if (sheet->options->debug_info)
		put(&cursor, "linenr info", SOURCE_LINE_WIDTH);
	if (fields->has_images)
		put(&cursor, "image name", IMAGE_WIDTH);
	if (fields->has_apps)
		put(&cursor, "app name", IMAGE_WIDTH);
	put(&cursor, "symbol name\n", NO_WIDTH);
}

static void put_column(struct cursor *cursor, const struct xp_op_sheet *sheet, struct xp_op_figures figures, size_t i)
{
	const struct xp_opreport_options *options = sheet->options;
	const struct xp_op_column *column = &sheet->columns.items[i];
	const uint64_t samples = figures.counts[i];
	const uint64_t total = figures.totals && !options->global_percent ? figures.totals[i] : column->total;
	const uint64_t samples_before = sheet->is_differential ? figures.counts[xp_op_column_before(sheet, i)] : 0;
	const bool is_gone = samples_before && !samples;
	char text[XP_OP_NUMBER_SIZE];

	figures.running[i] += samples;
	put_count(cursor, samples, SAMPLES_WIDTH);
	if (options->accumulated)
		put_count(cursor, figures.running[i], RUNNING_SAMPLES_WIDTH);
	put(cursor, is_gone ? "---" : xp_op_format_share(text, samples, total), PERCENT_WIDTH);
	if (options->accumulated)
		put(cursor, is_gone ? "---" : xp_op_format_share(text, figures.running[i], total),
		    RUNNING_PERCENT_WIDTH);
	if (sheet->is_differential) {
		const double share_before = xp_percent(samples_before, column->total_before);
		const double share = xp_percent(samples, total);

		put(cursor, is_gone ? "---" : format_change(text, share_before, share), CHANGE_WIDTH);
	}
}

/* The fields that a function and an address both have. */
static void put_common_fields(struct cursor *cursor, const struct xp_op_fields *fields, const struct xp_op_key *key,
			      struct xp_op_figures figures)
{
	const struct xp_op_sheet *sheet = fields->sheet;

	if (shows_addresses(sheet->options)) {
		char text[XP_OP_NUMBER_SIZE];

		snprintf(text, sizeof(text), fields->has_wide_addresses ? "%016" PRIx64 : "%08" PRIx64, key->address);
		put(cursor, text, ADDRESS_WIDTH);
	}
	for (size_t i = 0; i < sheet->columns.count; i++)
		put_column(cursor, sheet, figures, i);
	if (sheet->options->debug_info)
		put(cursor, key->source_line ? xp_op_path_text(sheet, key->source_line) : "(no location information)",
		    SOURCE_LINE_WIDTH);
}

void xp_op_write_detail(const struct xp_op_fields *fields, const struct xp_op_key *key, struct xp_op_figures figures)
{
	struct cursor cursor = {.out = fields->sheet->out};

	put_common_fields(&cursor, fields, key, figures);
}

void xp_op_write_function(const struct xp_op_fields *fields, const struct xp_op_key *key, struct xp_op_figures figures,
			  const char *suffix)
{
	const struct xp_op_sheet *sheet = fields->sheet;
	struct cursor cursor = {.out = sheet->out};

	put_common_fields(&cursor, fields, key, figures);
	if (fields->has_images)
		put(&cursor, xp_op_path_text(sheet, key->image), IMAGE_WIDTH);
	if (fields->has_apps)
		put(&cursor, xp_op_path_text(sheet, key->app), IMAGE_WIDTH);
	/* With no field for the image, "(no symbols)" would say nothing at all, so the image goes before it. */
	if (!key->symbol && !sheet->profile->is_legacy && !fields->has_images && !fields->has_apps)
		put(&cursor, xp_op_path_text(sheet, key->image), NO_WIDTH);
	put(&cursor, xp_op_symbol_text(sheet, key), NO_WIDTH);
	fprintf(sheet->out, "%s\n", suffix);
}
