/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words for the notices about samples that are missing or inexact. */
#ifndef XP_OUTPUT_SAMPLE_NOTICES_H
#define XP_OUTPUT_SAMPLE_NOTICES_H

#include "base/base.h"

/* It appends nothing for a notice of another kind. No text of the notice's may be NULL. */
void xp_put_about_samples(struct xp_buffer *out, const struct xp_raw_notice *notice);

#endif
