/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notes: the notices of a report as people read them, grouped by kind and with the weightiest first. */
#ifndef XP_OUTPUT_NOTES_H
#define XP_OUTPUT_NOTES_H

#include "analysis/notices.h"
#include "analysis/strings.h"

/* Lines, from number 1 on. One that is all zero is empty. */
struct xp_note_list {
	struct xp_strings all;		      /* one for each notice, unless they read the same */
	XP_VECTOR(enum xp_notice_kind) kinds; /* of those; line 1's comes first */
	struct xp_strings shown;
	uint32_t nr_left_out; /* of all, those that no shown line stands for; 0 if none were asked for */
};

void xp_make_notes(struct xp_note_list *notes, const struct xp_notices *notices, enum xp_notes choice);
/* Below a table. */
void xp_write_notes(const struct xp_note_list *notes, FILE *out);
/* For an output that has no place for them. */
void xp_tell_notes(const struct xp_note_list *notes, const struct xp_listener *listener);
void xp_notes_free(struct xp_note_list *notes);

#endif
