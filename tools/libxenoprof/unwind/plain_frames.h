/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The quick way up most of a program's stack. */
#ifndef XP_UNWIND_PLAIN_FRAMES_H
#define XP_UNWIND_PLAIN_FRAMES_H

#include "unwind/program.h"

/*
 * Take steps as xp_cfi_short_step() would, for as long as each is plain: it begins in that code, which must have
 * tables, its rule is known already, and its words are in the same copy of the stack. Returns whether it took any.
 *
 * The site gets the frames on the way, but not the last, which may be in no code. *has_link is of the last rule.
 */
bool xp_walk_plain_frames(const struct xp_program_walk *walk, const struct xp_code *code,
			  struct xp_registers *registers, struct xp_site *site, bool *has_link);

#endif
