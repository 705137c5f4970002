/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words for why a report is empty. */
#ifndef XP_OUTPUT_EMPTY_NOTICES_H
#define XP_OUTPUT_EMPTY_NOTICES_H

#include "base/base.h"

bool xp_says_why_empty(enum xp_notice_kind kind);
/* It appends nothing for a notice of another kind. */
void xp_put_about_emptiness(struct xp_buffer *out, const struct xp_raw_notice *notice);

#endif
