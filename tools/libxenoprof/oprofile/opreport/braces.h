/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The braces of a differential report: COMMON { FIRST } { SECOND }, where {} is a group with nothing in it. */
#ifndef XP_OPROFILE_OPREPORT_BRACES_H
#define XP_OPROFILE_OPREPORT_BRACES_H

#include "base/base.h"

/* The specifications of one profile, ending with NULL. */
struct xp_op_words {
	XP_VECTOR(const char *) words;
};

/* A command line's specifications, dealt out to the two profiles. With no braces, both have them all. */
struct xp_op_braces {
	struct xp_op_words first, second;
	bool is_differential;
};

/* The words end with NULL, and must outlive braces. It must be all zero; free it after a failure too. */
bool xp_op_braces_parse(struct xp_op_braces *braces, const char *const *words, struct xp_error *error);
void xp_op_braces_free(struct xp_op_braces *braces);

#endif
