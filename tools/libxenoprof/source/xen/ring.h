/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A ring of samples: pages of ours that the driver lends to Xen. */
#ifndef XP_SOURCE_XEN_RING_H
#define XP_SOURCE_XEN_RING_H

#include "base/base.h"
#include "xenoprof_ioctl.h"

/* A mapped ring, with the consumer's own copy of its place in it. */
struct xp_ring {
	struct xenoprof_ring_id id;
	struct xenoprof_ring_header *header;
	uint32_t tail, mark;
};

/* Takes one sample, which is valid only during the call. */
typedef void xp_sample_handler(void *context, const struct xenoprof_sample *sample);

/* The data pages for so many samples, as a power of two up to most; usual if the number is 0. */
uint32_t xp_ring_pages(unsigned int samples, uint32_t usual, uint32_t most);
bool xp_ring_open(struct xp_ring *ring, int device, struct xenoprof_ring_id id, struct xp_error *error);
/* Take the pages back from Xen. What is in them can still be drained. */
void xp_ring_recall(struct xp_ring *ring, int device);
void xp_ring_close(struct xp_ring *ring);
/* Note how far Xen has written; a drain goes no further. */
void xp_ring_mark(struct xp_ring *ring);
/* False if the ring was corrupt; the rest of what it held is then dropped. */
bool xp_ring_drain(struct xp_ring *ring, xp_sample_handler *handler, void *context);

#endif
