// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <math.h>

#include "output/grid.h"

enum { MAX_COLUMN_WIDTH = 48 };

void xp_grid_column(struct xp_grid *grid, const char *key, const char *title, enum xp_value_type type)
{
	grid->columns[grid->nr_columns++] = (struct xp_grid_column){key, title, type};
}

static void add(struct xp_grid *grid, union xp_value value)
{
	union xp_value *slot = xp_push(&grid->values);

	if (slot)
		*slot = value;
	grid->profile->out_of_memory |= !slot;
}

void xp_grid_number(struct xp_grid *grid, uint64_t number)
{
	add(grid, (union xp_value){.number = number});
}

void xp_grid_real(struct xp_grid *grid, double real)
{
	add(grid, (union xp_value){.real = real});
}

void xp_grid_text(struct xp_grid *grid, const char *text)
{
	xp_grid_number(grid, xp_profile_intern(grid->profile, text));
}

void xp_put_domain(struct xp_buffer *out, const struct xp_profile *profile, uint32_t id)
{
	const struct xp_profile_domain *domain = xp_profile_domain(profile, id);

	xp_put_format(out, "%u", id);
	if (domain && domain->name)
		xp_put_format(out, " %s", xp_profile_string(profile, domain->name));
}

static void put_duration(struct xp_buffer *out, uint64_t ns)
{
	const double unit = ns < XP_NS_PER_MS * 10 ? 1e3 : ns < XP_NS_PER_SECOND * 10 ? 1e6 : 1e9;

	xp_put_format(out, "%.2f %s", (double)ns / unit, unit == 1e3 ? "us" : unit == 1e6 ? "ms" : "s ");
}

static const char *for_people(const struct xp_grid *grid, size_t row, unsigned int column, struct xp_buffer *text)
{
	const union xp_value value = grid->values.items[row * grid->nr_columns + column];
	const enum xp_value_type type = grid->columns[column].type;

	text->size = 0;
	if (type == XP_TEXT)
		return value.number ? xp_profile_string(grid->profile, (uint32_t)value.number) : "[unknown]";
	if (type == XP_PERCENT || type == XP_CHANGE)
		xp_put_format(text, type == XP_PERCENT ? "%.2f%%" : "%+.2f", value.real);
	else if (value.number == XP_NULL)
		return "[unknown]";
	else if (type == XP_FLAG)
		return value.number ? "yes" : "no";
	else if (type == XP_DOMAIN)
		xp_put_domain(text, grid->profile, (uint32_t)value.number);
	else if (type == XP_DURATION)
		put_duration(text, value.number);
	else
		xp_put_format(text, "%" PRIu64, value.number);
	grid->profile->out_of_memory |= text->failed;
	return xp_buffer_text(text);
}

void xp_grid_write_table(const struct xp_grid *grid, size_t max_rows, FILE *out)
{
	const size_t rows = xp_grid_rows(grid), shown = MIN(rows, max_rows);
	size_t widths[XP_MAX_COLUMNS] = {0};
	struct xp_buffer text = {0};
	unsigned int last = 0;

	for (unsigned int column = 0; column < grid->nr_columns; column++) {
		if (!grid->columns[column].title)
			continue;
		last = column;
		widths[column] = strlen(grid->columns[column].title);
		for (size_t row = 0; row < shown; row++)
			widths[column] = MAX(widths[column], MIN(xp_text_width(for_people(grid, row, column, &text)),
								 MAX_COLUMN_WIDTH));
	}
	for (size_t line = 0; line <= shown; line++)
		for (unsigned int column = 0; column <= last; column++) {
			const struct xp_grid_column *of = &grid->columns[column];
			const char *cell = !of->title || !line ? of->title : for_people(grid, line - 1, column, &text);

			if (!cell)
				continue;
			if (of->type == XP_TEXT || of->type == XP_DOMAIN || of->type == XP_FLAG)
				xp_write_padded(out, cell, column == last ? 0 : widths[column]);
			else
				fprintf(out, "%*s", (int)widths[column], cell);
			fputs(column == last ? "\n" : "  ", out);
		}
	if (shown < rows)
		fprintf(out, "and %zu more rows\n", rows - shown);
	xp_buffer_free(&text);
}

/* A spreadsheet would run what begins like a formula, unless an apostrophe comes first. */
static void write_csv_text(const char *text, FILE *out)
{
	const char first = text[strspn(text, " ")];
	const bool formula = first && strchr("=+-@", first), quoted = formula || strpbrk(text, "\",;");

	fputs(formula ? "\"'" : quoted ? "\"" : "", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputs(quoted ? "\"" : "", out);
}

const char *xp_format_real(char text[32], double real)
{
	if (fabs(real) >= 1e15) {
		snprintf(text, 32, "%.0f", real);
		return text;
	}

	const uint64_t fixed = (uint64_t)(fabs(real) * 1e4 + 0.5);

	snprintf(text, 32, "%s%" PRIu64 ".%04u", real < 0 && fixed ? "-" : "", fixed / 10000,
		 (unsigned int)(fixed % 10000));
	return text;
}

void xp_grid_write_csv(const struct xp_grid *grid, FILE *out)
{
	char digits[32];

	for (unsigned int column = 0; column < grid->nr_columns; column++)
		fprintf(out, "%s%c", grid->columns[column].key, column + 1 < grid->nr_columns ? ',' : '\n');
	for (size_t i = 0; i < xp_grid_rows(grid) * grid->nr_columns; i++) {
		const union xp_value value = grid->values.items[i];
		const enum xp_value_type type = grid->columns[i % grid->nr_columns].type;

		if (type == XP_TEXT)
			write_csv_text(xp_profile_string(grid->profile, (uint32_t)value.number), out);
		else if (type == XP_PERCENT || type == XP_CHANGE)
			fputs(xp_format_real(digits, value.real), out);
		else if (value.number != XP_NULL)
			fprintf(out, "%" PRIu64, value.number);
		fputc((i + 1) % grid->nr_columns ? ',' : '\n', out);
	}
}

void xp_write_notices(const struct xp_profile *profile, FILE *out)
{
	for (uint32_t i = 0; i < profile->notices.entries.count; i++)
		fprintf(out, "%sNote: %s\n", i ? "" : "\n", (const char *)xp_interned_key(&profile->notices, i));
}
