/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports in OProfile's layouts. */
#ifndef XP_OPREPORT_H
#define XP_OPREPORT_H

#include "report/profile.h"

/* spec.c: profile specifications. Each list is empty, or one of its values must match. */
enum xp_spec_tag {
	XP_SPEC_SESSION,
	XP_SPEC_DOMAIN,
	XP_SPEC_IMAGE,
	XP_SPEC_LIB_IMAGE,
	XP_SPEC_IMAGE_EXCLUDE,
	XP_SPEC_EVENT,
	XP_SPEC_COUNT,
	XP_SPEC_CPU,
	XP_SPEC_TID,
	XP_SPEC_TGID,
	XP_SPEC_BINARY, /* a word with no tag */
	XP_NR_SPECS,
};

struct xp_specs {
	struct xp_buffer text[XP_NR_SPECS];
	struct xp_list values[XP_NR_SPECS];
};

bool xp_specs_parse(struct xp_specs *specs, const char *const *words, struct xp_error *error);
bool xp_specs_match_event(const struct xp_specs *specs, const struct xp_host_event *event);
bool xp_specs_match(const struct xp_specs *specs, const struct xp_profile *profile, const struct xp_row *row,
		    uint32_t app);
void xp_specs_free(struct xp_specs *specs);

/* opreport.c: the rows that were chosen, in columns. */
struct xp_cell {
	uint32_t app, image, symbol, stack, place, column;
	uint64_t samples;
};

struct xp_column {
	uint32_t value; /* of the sheet's axis */
	uint64_t total;
};

struct xp_sheet {
	const struct xp_opreport_options *options;
	struct xp_profile profile;
	enum xp_key axis;
	XP_VECTOR(struct xp_column) columns;
	XP_VECTOR(struct xp_cell) cells;
	bool several_apps, has_dependents;
	FILE *out;
};

/* lines.c */
struct xp_line_key {
	uint32_t app, image, symbol, place;
};

/* Cells added up by key: a count for each column of each line. */
struct xp_lines {
	const struct xp_sheet *sheet;
	struct xp_interner keys;
	XP_VECTOR(uint64_t) counts;
	XP_VECTOR(uint32_t) order;
};

static inline const struct xp_line_key *xp_line_key(const struct xp_lines *lines, uint32_t line)
{
	return xp_interned_key(&lines->keys, line);
}

static inline uint64_t *xp_line_counts(const struct xp_lines *lines, uint32_t line)
{
	return &lines->counts.items[line * lines->sheet->columns.count];
}

bool xp_lines_add(struct xp_lines *lines, const struct xp_cell *cell, struct xp_line_key key);
void xp_lines_sort(struct xp_lines *lines);
/* Whether it reaches the threshold. */
bool xp_line_passes(const struct xp_lines *lines, uint32_t line);
void xp_lines_free(struct xp_lines *lines);

/* layout.c, symbols.c and callgraph.c. They fail only for lack of memory. */
void xp_write_op_header(const struct xp_sheet *sheet);
bool xp_write_op_summary(const struct xp_sheet *sheet);
bool xp_write_op_symbols(const struct xp_sheet *sheet);
bool xp_write_op_callgraph(const struct xp_sheet *sheet);

/* Pieces of a symbol line. */
#define XP_OP_SAMPLES_WIDTH 9
const char *xp_op_percent(char text[16], uint64_t samples, uint64_t total);
const char *xp_op_image(const struct xp_sheet *sheet, uint32_t image);
void xp_write_op_titles(const struct xp_sheet *sheet, bool images, bool apps);
void xp_write_op_figures(const struct xp_sheet *sheet, uint64_t samples, uint64_t total);
void xp_write_op_image(const struct xp_sheet *sheet, uint32_t image);
const char *xp_op_symbol(const struct xp_sheet *sheet, uint32_t symbol);

#endif
