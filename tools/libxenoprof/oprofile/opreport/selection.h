/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A selection: a profile, with only the rows that opreport's options and specifications choose. */
#ifndef XP_OPROFILE_OPREPORT_SELECTION_H
#define XP_OPROFILE_OPREPORT_SELECTION_H

#include "analysis/annotation.h"
#include "analysis/notices.h"
#include "oprofile/opreport/spec.h"

/* More bits for enum xp_separation: what --merge can undo, and --separate has no name for. */
enum {
	XP_SEPARATE_TGID = 1 << 8,
	XP_SEPARATE_UNIT_MASK = 1 << 9,
};

/* One that is all zero is empty. */
struct xp_op_selection {
	struct xp_op_specs specs;
	struct xp_patterns included_symbols, excluded_symbols;
	struct xp_patterns images; /* from opcontrol --image */
	struct xp_profile profile;
	unsigned int separate;		  /* what the report keeps apart, once --separate and --merge are applied */
	struct xp_annotation *annotation; /* to be filled with the profile; or NULL */
	struct xp_notices notices;
	char input[PATH_MAX]; /* the first, which the advice in a notice may name */
};

/* words are the specifications, ending with NULL. On success there is at least one row. Free it after a failure too. */
bool xp_op_select(struct xp_op_selection *selection, const struct xp_opreport_options *options,
		  const char *const *words, struct xp_error *error);
/* For xp_op_select(): have the annotation filled, for the functions that -i names. */
void xp_op_select_code(struct xp_op_selection *selection, const struct xp_opreport_options *options,
		       struct xp_annotation *annotation);
/* Whether -i and -e let a function, which is one of the profile's strings, be listed. */
bool xp_op_includes_symbol(const struct xp_op_selection *selection, uint32_t symbol);
/* Whether samples of that XENOPROF_MODE are filed under the program that was running, and not under their own image. */
bool xp_op_separates_mode(const struct xp_op_selection *selection, unsigned int mode);
/* The application that a row is filed under, as one of the profile's strings. */
uint32_t xp_op_app(const struct xp_op_selection *selection, const struct xp_row *row);
/* Whether a row counts a pair of caller and callee, and no samples. OProfile's files count the two apart. */
bool xp_op_is_arc(const struct xp_op_selection *selection, const struct xp_row *row);
void xp_op_selection_free(struct xp_op_selection *selection);

#endif
