/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The syntax of an event, in either of its forms:
 *
 *   NAME[:UNIT_MASK]...[:u|k|x]...[:period=N]     where NAME is a portable one, libpfm4's, or rHEX
 *   NAME:COUNT[:UM[:KERNEL[:USER]]]               OProfile's
 */
#ifndef XP_CAPTURE_EVENT_SPEC_H
#define XP_CAPTURE_EVENT_SPEC_H

#include "base/base.h"
#include "xenoprof_abi.h"

/* The modes that an event counts in, as Xen's ABI has them. */
#define XP_COUNT_USER (1U << XENOPROF_MODE_USER)
#define XP_COUNT_KERNEL (1U << XENOPROF_MODE_KERNEL)
#define XP_COUNT_XEN (1U << XENOPROF_MODE_XEN)
#define XP_COUNT_ALL (XP_COUNT_USER | XP_COUNT_KERNEL | XP_COUNT_XEN)

/* The parts of an event's text. A number is 0 where the text gives none. */
struct xp_event_spec {
	struct xp_buffer name;	/* with the parts that are for libpfm4 */
	struct xp_buffer label; /* what reports call it */
	uint64_t period;
	uint64_t unit_mask;
	unsigned int modes;
};

/* Free the spec even after a failure. */
bool xp_event_spec_parse(struct xp_event_spec *spec, const char *text, struct xp_error *error);
void xp_event_spec_free(struct xp_event_spec *spec);

#endif
