/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds the payload of a chunk of samples. Like values go together, in columns, where they compress well. */
#ifndef XP_RECORDING_SAMPLE_ENCODER_H
#define XP_RECORDING_SAMPLE_ENCODER_H

#include "recording/format.h"
#include "recording/site.h"
#include "recording/written_callers.h"

#define XP_SITE_CACHE_BITS 13

/* The columns, in the payload's order. */
enum xp_column { XP_COLUMN_SITES, XP_COLUMN_INDEXES, XP_COLUMN_RUNS, XP_COLUMN_TIMES, XP_NR_COLUMNS };

/* A site that has been written. */
struct xp_cached_site {
	uint64_t pc;
	uint16_t head;	  /* an index in the encoder's heads */
	uint16_t callers; /* likewise, in its lists of callers; 0 if the head says that it has none */
	uint32_t serial;  /* its number, plus the sites of the earlier chunks */
};

/* The chunk that is being filled. Its sites are numbered from 1. An encoder that is all zero is ready for use. */
struct xp_sample_encoder {
	struct xp_chunk_header header;
	struct xp_buffer columns[XP_NR_COLUMNS];
	uint32_t nr_sites;

	/* A sample is written as its difference from the one before, and so is a site. */
	struct xp_sample last_sample;
	uint32_t run_length; /* samples in a row that have had its CPU and vCPU */
	uint8_t last_head[XP_SITE_HEAD];
	uint64_t last_pc;

	struct xp_written_callers callers;
	size_t stack_bytes; /* what a reader needs for the sites that have callers */

	/* A site without its callers is so small that a cache will do: one that it has dropped is written again. */
	struct xp_interner heads;
	uint32_t head;		   /* the index of the last that was looked up */
	uint32_t nr_earlier_sites; /* since the cache was last cleared */
	struct xp_cached_site cache[1 << XP_SITE_CACHE_BITS];
};

/* Returns whether the chunk is now full. */
bool xp_sample_encoder_add(struct xp_sample_encoder *encoder, const struct xp_sample *sample,
			   const struct xp_site *site);
/* Append the chunk's payload, and begin the next chunk. The header still lacks its magic, sizes and checksums. */
struct xp_chunk_header xp_sample_encoder_finish(struct xp_sample_encoder *encoder, struct xp_buffer *payload);
void xp_sample_encoder_free(struct xp_sample_encoder *encoder);

#endif
