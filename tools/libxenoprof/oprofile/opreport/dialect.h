/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where opreport's names and advice differ from xenoprof's. */
#ifndef XP_OPROFILE_OPREPORT_DIALECT_H
#define XP_OPROFILE_OPREPORT_DIALECT_H

#include "analysis/query.h"
#include "output/notices.h"

/* For struct xp_naming: domainN-kernel and the like for a guest, and no-vmlinux and the like where none is known. */
const char *xp_op_image_name(const struct xp_host *host, uint16_t domain, const struct xp_resolved_frame *frame,
			     char text[XP_IMAGE_NAME_SIZE]);
/* Give the notices about that input to the options' listeners. */
void xp_op_tell_notices(const struct xp_opreport_options *options, const struct xp_notices *notices, const char *input);

#endif
