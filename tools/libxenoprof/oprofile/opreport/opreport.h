/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports in OProfile's layouts. */
#ifndef XP_OPREPORT_H
#define XP_OPREPORT_H

#include "oprofile/opreport/dialect.h"
#include "oprofile/opreport/run.h"

/* spec.c: profile specifications. Each list is empty, or one of its values must match. */
enum xp_spec_tag {
	XP_SPEC_ARCHIVE,
	XP_SPEC_SESSION,
	XP_SPEC_SESSION_EXCLUDE,
	XP_SPEC_DOMAIN,
	XP_SPEC_IMAGE,
	XP_SPEC_LIB_IMAGE,
	XP_SPEC_IMAGE_EXCLUDE,
	XP_SPEC_EVENT,
	XP_SPEC_COUNT,
	XP_SPEC_UNIT_MASK,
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
bool xp_names_path(const struct xp_list *patterns, const char *path);
bool xp_specs_match(const struct xp_specs *specs, const struct xp_profile *profile, const struct xp_row *row,
		    uint32_t app);
void xp_specs_free(struct xp_specs *specs);

/* select.c: the rows that the options choose. */
struct xp_selection {
	struct xp_specs specs;
	struct xp_profile profile;
	struct xp_notices notices;
	char input[PATH_MAX];  /* the first, for those notices */
	unsigned int separate; /* enum xp_separation, and: */
#define XP_SEPARATE_TGID (1U << 8)
};

/* The profiles that the specifications name, and the root of their binaries. */
bool xp_op_find_inputs(const struct xp_opreport_options *options, const struct xp_specs *specs, struct xp_paths *inputs,
		       char root[PATH_MAX], struct xp_error *error);
bool xp_op_select(const struct xp_opreport_options *options, const char *const *words, struct xp_selection *selection,
		  struct xp_error *error);
uint32_t xp_op_app(const struct xp_selection *selection, const struct xp_row *row);
/* In OProfile's files, a pair of caller and callee is counted apart from the samples. */
bool xp_op_is_arc(const struct xp_selection *selection, const struct xp_row *row);
void xp_selection_free(struct xp_selection *selection);

/* opreport.c: those rows in columns. */
struct xp_line_key {
	uint32_t app, image, symbol;
	uint32_t source_line;
	uint64_t address;
};

struct xp_cell {
	struct xp_line_key function, place;
	uint32_t stack, column;
	uint64_t samples;
	bool is_arc;
};

struct xp_column {
	uint32_t value; /* of the sheet's axis */
	uint64_t total, total_before;
};

enum xp_sort_key {
	XP_SORT_SAMPLE,
	XP_SORT_IMAGE,
	XP_SORT_APP,
	XP_SORT_SYMBOL,
	XP_SORT_DEBUG,
	XP_SORT_VMA,
	XP_NR_SORT_KEYS
};

struct xp_sheet {
	const struct xp_opreport_options *options;
	struct xp_selection selection;
	struct xp_profile *profile; /* the selection's */
	enum xp_key axis;
	enum xp_sort_key order[XP_NR_SORT_KEYS];
	XP_VECTOR(struct xp_column) columns;
	XP_VECTOR(struct xp_cell) cells; /* those of a differential's first profile have columns beyond the last */
	bool is_differential;
	FILE *out;
};

/* lines.c: cells added up by key, with a count for each column of each line. */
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
	return &lines->counts.items[line * lines->sheet->columns.count * 2];
}

/* Returns the line, or XP_NONE. */
uint32_t xp_lines_add(struct xp_lines *lines, struct xp_line_key key, uint32_t column, uint64_t samples);
/* Sort them, and drop those below the threshold from the order. */
void xp_lines_arrange(struct xp_lines *lines);
void xp_lines_free(struct xp_lines *lines);

/* fields.c: the lines of a report by symbol. */
struct xp_layout {
	const struct xp_sheet *sheet;
	bool has_images, has_apps;
	int digits; /* of an address */
};

struct xp_figures {
	const uint64_t *counts, *totals; /* by column; totals is NULL for the sheet's own */
	uint64_t *running;		 /* likewise, or NULL */
};

struct xp_layout xp_op_layout(const struct xp_lines *functions);
void xp_write_op_titles(const struct xp_layout *layout);
/* A suffix of NULL leaves out the names, for a line of details. */
void xp_write_op_line(const struct xp_layout *layout, const struct xp_line_key *key, struct xp_figures figures,
		      const char *suffix);
const char *xp_op_percent(char text[32], uint64_t samples, uint64_t total);
const char *xp_op_image(const struct xp_sheet *sheet, uint32_t image);
const char *xp_op_symbol(const struct xp_sheet *sheet, const struct xp_line_key *key);

/* layout.c, symbols.c, callgraph.c and xml.c. They fail only for lack of memory. */
void xp_write_op_header(const struct xp_sheet *sheet);
bool xp_write_op_summary(const struct xp_sheet *sheet);
bool xp_write_op_symbols(const struct xp_sheet *sheet);
bool xp_write_op_callgraph(const struct xp_sheet *sheet);
bool xp_write_op_xml(const struct xp_sheet *sheet);

#endif
