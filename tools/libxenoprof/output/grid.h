/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A grid: rows and columns of values, which can be written as a table for people, as CSV or as JSON. */
#ifndef XP_OUTPUT_GRID_H
#define XP_OUTPUT_GRID_H

#include "base/base.h"

#define XP_MAX_COLUMNS 24
#define XP_REAL_SIZE 32

/* What a column holds. */
enum xp_column_type {
	XP_COLUMN_TEXT,
	XP_COLUMN_NUMBER,
	XP_COLUMN_ID,	    /* a number that stands for something, and so is laid out like text */
	XP_COLUMN_DURATION, /* a number of ns */
	XP_COLUMN_FLAG,	    /* 0 or 1 */
	XP_COLUMN_PERCENT,  /* a real */
	XP_COLUMN_POINTS,   /* a real with a sign */
	XP_COLUMN_CPUS,	    /* a real; NAN if it is not known */
};

static inline bool xp_is_real(enum xp_column_type type)
{
	return type == XP_COLUMN_PERCENT || type == XP_COLUMN_POINTS || type == XP_COLUMN_CPUS;
}

/* One column. */
struct xp_grid_column {
	const char *key;   /* in CSV and JSON; NULL if they leave it out */
	const char *title; /* in a table; NULL if tables leave it out */
	enum xp_column_type type;
	size_t min_width;
	bool may_shorten; /* to fit a terminal; a grid has at most one such */
};

/* One value. */
struct xp_grid_cell {
	union {
		uint64_t number; /* XP_UNKNOWN_NUMBER if it is not known */
		double real;
		size_t text; /* a place in the grid's texts; 0 if it is not known */
	};
	size_t label; /* likewise: what a table shows in its place; 0 for the value itself */
};

#define XP_UNKNOWN_NUMBER UINT64_MAX

/* One that is all zero is empty. All its columns are added first, and then its cells, row by row. */
struct xp_grid {
	struct xp_grid_column columns[XP_MAX_COLUMNS];
	unsigned int nr_columns;
	XP_VECTOR(struct xp_grid_cell) cells;
	struct xp_buffer texts;
};

/* The key and the title must outlive the grid. */
struct xp_grid_column *xp_grid_add_column(struct xp_grid *grid, const char *key, const char *title,
					  enum xp_column_type type);
void xp_grid_add_number(struct xp_grid *grid, uint64_t number);
void xp_grid_add_real(struct xp_grid *grid, double real);
/* The text must be safe. "" is not known. */
void xp_grid_add_text(struct xp_grid *grid, const char *text);
/* What a table shows for the last cell. With "", a line ends before it. */
void xp_grid_set_label(struct xp_grid *grid, const char *label);
/* The same, for a label that is appended to the grid's texts between these two calls. */
void xp_grid_begin_label(struct xp_grid *grid);
void xp_grid_end_label(struct xp_grid *grid);
/* Add a cell that is the same as the one above it. */
void xp_grid_repeat_cell(struct xp_grid *grid);
/* A domain's id, which a table shows with its name. That must be safe, and may be "". */
void xp_grid_add_domain(struct xp_grid *grid, uint32_t id, const char *name);
/* The columns stay. */
void xp_grid_clear(struct xp_grid *grid);
void xp_grid_free(struct xp_grid *grid);
void xp_grids_free(struct xp_grid *grids, size_t count);

static inline size_t xp_grid_rows(const struct xp_grid *grid)
{
	return grid->nr_columns ? grid->cells.count / grid->nr_columns : 0;
}

static inline const struct xp_grid_cell *xp_grid_cell(const struct xp_grid *grid, size_t row, unsigned int column)
{
	return &grid->cells.items[row * grid->nr_columns + column];
}

static inline const char *xp_grid_text(const struct xp_grid *grid, size_t place)
{
	return place && !grid->texts.failed ? (const char *)grid->texts.data + place : "";
}

/* "ID NAME", or only the id if the name is "". */
void xp_put_domain(struct xp_buffer *out, uint32_t id, const char *name);
/* For programs: with four decimals, and a point in every locale. */
const char *xp_format_real(char text[XP_REAL_SIZE], double real);

/* How a table is laid out. All zero is the usual way. */
struct xp_table_style {
	size_t max_rows;  /* or 0 for all */
	size_t max_width; /* that a cell can give its column; a longer one pushes the rest of its line aside */
	size_t columns;	  /* of the terminal that lines are to fit; or 0 */
	bool colour;	  /* bold titles, and large percentages in red or green */
};

/* The room that a table's columns have. Set its style, and leave the rest zero. */
struct xp_table_layout {
	struct xp_table_style style;
	size_t widths[XP_MAX_COLUMNS];
	unsigned int last_column; /* that is shown */
	size_t short_width;	  /* of the column that may be shortened; 0 for no limit */
};

#define XP_BOLD "\033[1m"
#define XP_PLAIN "\033[0m"

/* grid_table.c: the code that colours so large a share, or NULL. */
const char *xp_colour_of_share(double percent);
/* The titles, the rows, and a line that says how many were left out. */
void xp_grid_write_table(const struct xp_grid *grid, struct xp_table_style style, FILE *out);
/* Or in steps, for a table that comes in several grids: measure each, fit the layout once, and then write. */
void xp_grid_measure(const struct xp_grid *grid, size_t nr_rows, struct xp_table_layout *layout);
void xp_grid_fit(const struct xp_grid *grid, struct xp_table_layout *layout);
void xp_grid_write_titles(const struct xp_grid *grid, const struct xp_table_layout *layout, FILE *out);
void xp_grid_put_rows(const struct xp_grid *grid, size_t nr_rows, const struct xp_table_layout *layout,
		      struct xp_buffer *out);
/* A table under a title and an empty line, unless it has no rows. */
void xp_grid_write_section(const struct xp_grid *grid, const char *title, size_t max_rows, FILE *out);
/* grid_csv.c */
void xp_grid_write_csv(const struct xp_grid *grid, FILE *out);
/* Several as one: a column for each key that any has, and then "table", with the name of the grid that a row is of. */
void xp_grids_write_csv(const struct xp_grid *grids, const char *const *names, size_t count, FILE *out);

#endif
