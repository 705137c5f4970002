/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the records of Xen's rings to the samples of a recording. */
#ifndef XP_SOURCE_XEN_INTAKE_H
#define XP_SOURCE_XEN_INTAKE_H

#include "capture/domains.h"
#include "source/xen/device.h"
#include "source/xen/late_ticks.h"
#include "source/xen/patch_names.h"
#include "source/xen/ring.h"

/* Where a ring's samples go, and what they are completed with. */
struct xp_intake {
	struct xp_sink *sink;
	struct xp_domain_list *domains; /* NULL in an active domain, whose samples are all of self */
	uint16_t self;
	const uint8_t *event_ids;	  /* from Xen's index to the recording's id */
	struct xp_late_ticks *late_ticks; /* NULL unless the samples are ticks that have their delays */
	struct xp_patch_names *patch_names;
	struct xp_unwinder *unwinder; /* NULL without stacks */
	struct xp_buffer *backlog;    /* records that wait for their guest's unwind tables */
};

/* Emit the samples up to the ring's mark, but for those that join the backlog. */
void xp_take_records(struct xp_ring *ring, const struct xp_intake *intake);
/* Emit those of the backlog that need wait no longer; or all of them. */
void xp_take_backlog(const struct xp_intake *intake, bool all);

#endif
