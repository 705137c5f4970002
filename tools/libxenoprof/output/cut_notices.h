/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words for stacks that are cut short. */
#ifndef XP_OUTPUT_CUT_NOTICES_H
#define XP_OUTPUT_CUT_NOTICES_H

#include "base/base.h"

/* For a notice of the kind STACKS_CUT. The advice has the flags of "xenoprof record", or else of opcontrol. */
void xp_put_about_cuts(struct xp_buffer *out, const struct xp_raw_notice *notice, bool for_opcontrol);

#endif
