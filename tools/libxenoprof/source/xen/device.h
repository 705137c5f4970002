/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /dev/xenoprof, and the rings that it lends to Xen. */
#ifndef XP_DEVICE_H
#define XP_DEVICE_H

#include "base/base.h"
#include "xenoprof_ioctl.h"

/* device.c */
bool xp_runs_on_xen(void);
/* Returns a descriptor once Xen has answered through it, or -1. */
int xp_device_open(struct xenoprof_info *info, struct xp_error *error);
bool xp_device_claim(int device, struct xp_error *error);
/* On failure call->op.error has Xen's cause, or 0. error may be NULL. */
bool xp_device_call(int device, unsigned int cmd, struct xenoprof_ioc_call *call, struct xp_error *error);
bool xp_device_info(int device, struct xenoprof_info *info);
bool xp_device_unload(struct xp_error *error);
/* What an active domain that is not, or no longer, listed is told. */
void xp_explain_unlisted(unsigned int domid, struct xp_error *error);

/* ring.c */
struct xp_ring {
	struct xenoprof_ring_id id;
	struct xenoprof_ring_header *header;
	uint32_t tail, mark;
};

typedef void xp_sample_handler(void *context, const struct xenoprof_sample *sample);

bool xp_ring_open(struct xp_ring *ring, int device, struct xenoprof_ring_id id, struct xp_error *error);
/* Take the pages back from Xen. What is in them can still be drained. */
void xp_ring_recall(struct xp_ring *ring, int device);
void xp_ring_close(struct xp_ring *ring);
/* Note how far Xen has written; a drain goes no further. */
void xp_ring_mark(struct xp_ring *ring);
/* False if the ring held nonsense, which is then dropped. */
bool xp_ring_drain(struct xp_ring *ring, xp_sample_handler *handler, void *context);

#endif
