/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xen's live patcher: putting our payload in and taking it out, and words for each way in which that fails. */
#ifndef XP_SOURCE_LIVEPATCH_PATCHER_H
#define XP_SOURCE_LIVEPATCH_PATCHER_H

#include "capture/xenctrl.h"

/* One that is only uploaded does nothing. */
enum xp_patch_state { XP_PATCH_ABSENT, XP_PATCH_UPLOADED, XP_PATCH_APPLIED };

/* It waits for an action that is under way. It fails on a Xen that has no patcher. */
bool xp_patcher_state(const struct xp_xenctrl *xc, enum xp_patch_state *state, struct xp_error *error);
/* Append the names of the other patches that are applied, with commas between them. */
void xp_patcher_list_others(const struct xp_xenctrl *xc, struct xp_buffer *names);
/* Upload and apply, unless ours is applied. A failure leaves nothing in Xen. */
bool xp_patcher_insert(const struct xp_xenctrl *xc, const struct xp_buffer *payload, struct xp_error *error);
/* Revert and unload, as far as each is needed. No session may be open. */
bool xp_patcher_remove(const struct xp_xenctrl *xc, struct xp_error *error);

#endif
