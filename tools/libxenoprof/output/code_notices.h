/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words for the notices of an annotation. */
#ifndef XP_OUTPUT_CODE_NOTICES_H
#define XP_OUTPUT_CODE_NOTICES_H

#include "base/base.h"

/* It adds nothing for a notice of another kind. */
void xp_put_about_code(struct xp_buffer *out, const struct xp_raw_notice *notice);
/* False for one about the names of other functions, or about how the recording was made. */
bool xp_is_about_annotation(enum xp_notice_kind kind);

#endif
