/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rows and columns, which can be written as a table, as CSV or as JSON. */
#ifndef XP_GRID_H
#define XP_GRID_H

#include <json-c/json.h>

#include "analysis/profile.h"

enum xp_value_type {
	XP_TEXT,
	XP_NUMBER,
	XP_DOMAIN,
	XP_PERCENT,
	XP_CHANGE /* signed points */,
	XP_DURATION /* ns */,
	XP_FLAG
};

struct xp_grid_column {
	const char *key;
	const char *title; /* NULL if tables leave it out */
	enum xp_value_type type;
};

/* Text is an index into the profile's strings. A text of 0 and a number of XP_NULL are not known. */
union xp_value {
	uint64_t number;
	double real;
};

#define XP_NULL UINT64_MAX
#define XP_MAX_COLUMNS 24

/* Lack of memory is noted in the profile. */
struct xp_grid {
	struct xp_profile *profile;
	struct xp_grid_column columns[XP_MAX_COLUMNS];
	unsigned int nr_columns;
	XP_VECTOR(union xp_value) values;
};

/* grid.c. All columns come first, and then the values, row by row. */
void xp_grid_column(struct xp_grid *grid, const char *key, const char *title, enum xp_value_type type);
void xp_grid_number(struct xp_grid *grid, uint64_t number);
void xp_grid_real(struct xp_grid *grid, double real);
void xp_grid_text(struct xp_grid *grid, const char *text);
void xp_grid_write_table(const struct xp_grid *grid, size_t max_rows, FILE *out);
void xp_grid_write_csv(const struct xp_grid *grid, FILE *out);
/* With four decimals, and a point in every locale. */
const char *xp_format_real(char text[32], double real);
/* Its id and, if it has one, its name. */
void xp_put_domain(struct xp_buffer *out, const struct xp_profile *profile, uint32_t id);
void xp_write_notices(const struct xp_profile *profile, FILE *out);

static inline size_t xp_grid_rows(const struct xp_grid *grid)
{
	return grid->nr_columns ? grid->values.count / grid->nr_columns : 0;
}

static inline bool xp_is_grid_format(enum xp_format format, struct xp_error *error)
{
	return format == XP_FORMAT_TABLE || format == XP_FORMAT_JSON || format == XP_FORMAT_CSV ||
	       xp_fail(error, XP_ERROR_TODO, "that format is only for reports; choose table, json or csv");
}

/* json.c. A key of NULL appends to an array. Lack of memory is noted in the profile. */
json_object *xp_json_add(struct xp_profile *profile, json_object *parent, const char *key, json_object *value);
void xp_json_number(struct xp_profile *profile, json_object *parent, const char *key, uint64_t number);
/* An empty text with a key is null. */
void xp_json_text(struct xp_profile *profile, json_object *parent, const char *key, const char *text);
void xp_json_grid(const struct xp_grid *grid, json_object *parent, const char *key);
void xp_json_notices(struct xp_profile *profile, json_object *parent);
/* The counts, events, domains, CPUs and notices. */
json_object *xp_json_summary(struct xp_profile *profile);
/* Takes the object over. */
void xp_json_write(struct xp_profile *profile, json_object *top, FILE *out);

#endif
