/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the chunks in a file, and the places where recordings have been joined, as by cat. */
#ifndef XP_RECORDING_CHUNK_FILE_H
#define XP_RECORDING_CHUNK_FILE_H

#include "recording/format.h"

/* An open file, as far as it is to be read. */
struct xp_chunk_file {
	int fd;
	uint64_t end;
};

/* A chunk whose header is sound. Its payload may not be. */
struct xp_chunk {
	uint64_t offset;
	struct xp_chunk_header header; /* in the CPU's byte order */
};

bool xp_read_at(const struct xp_chunk_file *file, uint64_t offset, void *data, size_t size);
/* Find the first sound header at or after the offset. */
bool xp_find_chunk(const struct xp_chunk_file *file, uint64_t offset, struct xp_chunk *chunk);
/* Where the recording that begins at start ends: at the next one's header, or with the file. */
uint64_t xp_find_end_of_recording(const struct xp_chunk_file *file, uint64_t start);

static inline uint64_t xp_chunk_end(const struct xp_chunk *chunk)
{
	return chunk->offset + sizeof(chunk->header) + chunk->header.stored_size;
}

#endif
