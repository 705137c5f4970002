/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The payload of a chunk of samples, in both directions. */
#ifndef XP_SAMPLES_H
#define XP_SAMPLES_H

#include "recording/format.h"

enum xp_column { XP_COLUMN_SITES, XP_COLUMN_INDEXES, XP_COLUMN_RUNS, XP_COLUMN_TIMES, XP_NR_COLUMNS };

#define XP_FLAT_SITE_WORDS (XP_SITE_HEAD / sizeof(uint64_t) + 1)
#define XP_RECENT_BITS 13

/* All zero at first. */
struct xp_sample_encoder {
	struct xp_chunk_header header;
	struct xp_buffer columns[XP_NR_COLUMNS];
	uint32_t nr_sites, run_length;
	struct xp_sample last;
	uint64_t last_site[XP_FLAT_SITE_WORDS];
	struct xp_interner stacks, callers; /* of sites that have callers; the value is the first one's index + 1 */

	/* Sites without callers. One that has been pushed out is simply written again. */
	struct xp_interner heads;
	uint32_t head; /* that of the last such site */
	struct xp_recent_site {
		uint64_t pc;
		uint32_t head, number; /* its index + 1 */
	} recent[1 << XP_RECENT_BITS];
};

/* Returns whether the chunk is now full. */
bool xp_encode_sample(struct xp_sample_encoder *encoder, const struct xp_sample *sample, const struct xp_site *site);
/* Append the payload, and begin the next chunk. */
struct xp_chunk_header xp_end_samples(struct xp_sample_encoder *encoder, struct xp_buffer *payload);
void xp_sample_encoder_free(struct xp_sample_encoder *encoder);

/* False if the payload makes no sense, or with batch->sites.failed if memory has run out. */
bool xp_decode_samples(struct xp_cursor payload, uint32_t nr_samples, struct xp_batch *batch);

#endif
