/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sheet: the chosen rows of a profile, each put in its column. Every layout is made from one. */
#ifndef XP_OPROFILE_OPREPORT_SHEET_H
#define XP_OPROFILE_OPREPORT_SHEET_H

#include "oprofile/opreport/order.h"
#include "oprofile/opreport/selection.h"

/* What a line of a report is about. Names are the profile's strings. It has no padding, so that it can be a key. */
struct xp_op_key {
	uint32_t app, image, symbol;
	uint32_t source_line;
	uint64_t address;
};

/* One row of a profile, in its column. */
struct xp_op_cell {
	struct xp_op_key function;
	uint64_t address;     /* of the sampled instruction */
	uint32_t source_line; /* likewise */
	uint32_t stack;
	uint32_t code;	 /* its XP_KEY_CODE */
	uint32_t column; /* for a differential's first profile, xp_op_column_before() of it */
	uint64_t samples;
	bool is_arc; /* see xp_op_is_arc() */
};

/* What a sheet's columns can tell apart: events, domains, CPUs, threads or processes. */
struct xp_op_axis {
	enum xp_key key;
	unsigned int separation; /* the one that asks for it; 0 if it is always asked for */
	const char *name;	 /* as a specification's tag */
	const char *xml_name;
};

/* The samples that have one value of the sheet's axis. */
struct xp_op_column {
	uint32_t value;
	uint64_t total;
	uint64_t total_before; /* in a differential's first profile */
};

/* The caller sets options, order and out, and leaves the rest zero. */
struct xp_op_sheet {
	const struct xp_opreport_options *options;
	struct xp_op_order order;
	FILE *out;

	const struct xp_op_selection *selection;
	const struct xp_profile *profile; /* the selection's */
	const struct xp_op_axis *axis;
	XP_VECTOR(struct xp_op_column) columns; /* by value */
	XP_VECTOR(struct xp_op_cell) cells;
	bool is_differential;
};

/* Choose the columns for a selection, which must outlive the sheet, and add its rows. */
bool xp_op_sheet_fill(struct xp_op_sheet *sheet, const struct xp_op_selection *selection, bool is_differential,
		      struct xp_error *error);
/* Add the rows of a differential's first profile. Their names are added to strings, which is the sheet's profile's. */
bool xp_op_sheet_add_before(struct xp_op_sheet *sheet, const struct xp_op_selection *before, struct xp_strings *strings,
			    struct xp_error *error);
/* The event that a column counts. */
const struct xp_profile_event *xp_op_column_event(const struct xp_op_sheet *sheet, const struct xp_op_column *column);
/* A path, as the report shows it. */
const char *xp_op_path_text(const struct xp_op_sheet *sheet, uint32_t path);
/* A function's name, as the report shows it. */
const char *xp_op_symbol_text(const struct xp_op_sheet *sheet, const struct xp_op_key *key);
void xp_op_sheet_free(struct xp_op_sheet *sheet);

/* A differential counts its first profile in a second set of columns, which follows the ones that are shown. */
static inline uint32_t xp_op_column_before(const struct xp_op_sheet *sheet, size_t column)
{
	return (uint32_t)(sheet->columns.count + column);
}

#endif
