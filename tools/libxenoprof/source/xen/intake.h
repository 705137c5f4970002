/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the records of Xen's rings to the samples of a recording. */
#ifndef XP_INTAKE_H
#define XP_INTAKE_H

#include "source/xen/device.h"
#include "capture/domains.h"

struct xp_intake {
	struct xp_sink *output;
	struct xp_roster *roster; /* NULL in an active domain, whose samples are all of self */
	uint16_t self;
	const uint8_t *events;	      /* from Xen's index to the recording's id */
	struct xp_unwinder *unwinder; /* NULL without stacks */
};

/* Up to the ring's mark. */
void xp_take_records(struct xp_ring *ring, const struct xp_intake *intake);

#endif
