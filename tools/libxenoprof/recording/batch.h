/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A batch: the samples of one chunk, decoded, with the sites that they point at. A reader hands out one batch at a
 * time, so memory does not grow with the recording. A site's index means nothing in another batch.
 */
#ifndef XP_RECORDING_BATCH_H
#define XP_RECORDING_BATCH_H

#include "recording/site.h"

/* The samples, in the order in which they were stored. A batch that is all zero is empty. */
struct xp_batch {
	bool skips_callers; /* set by its owner: then a site counts its frames as ever, but has only the first */
	uint64_t first_time, last_time;
	XP_VECTOR(struct xp_sample) samples;
	XP_VECTOR(uint32_t) offsets; /* of each site, in the sites */
	struct xp_buffer sites;	     /* end to end, each cut off after its last frame */
};

/* Only the first xp_site_size() bytes belong to the site. */
static inline const struct xp_site *xp_batch_site(const struct xp_batch *batch, uint32_t index)
{
	return (const void *)(batch->sites.data + batch->offsets.items[index]);
}

/* Replace the batch with the payload of a chunk of samples. False if that is malformed, or memory has run out. */
bool xp_batch_decode(struct xp_batch *batch, struct xp_cursor payload, uint32_t nr_samples);
void xp_batch_free(struct xp_batch *batch);

#endif
