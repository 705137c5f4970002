// SPDX-License-Identifier: GPL-2.0-or-later
/* Searches a file for the headers of chunks, and of recordings. */
#include <errno.h>
#include <unistd.h>

#include "recording/chunk_file.h"

enum { SEARCH_BLOCK_SIZE = 16384 };

bool xp_read_at(const struct xp_chunk_file *file, uint64_t offset, void *data, size_t size)
{
	return TEMP_FAILURE_RETRY(pread(file->fd, data, size, (off_t)offset)) == (ssize_t)size;
}

/* Returns whether the bytes are a sound header. */
static bool parse_header(const uint8_t *bytes, struct xp_chunk_header *header)
{
	if (memcmp(bytes, XP_CHUNK_MAGIC, sizeof(header->magic)) != 0)
		return false;
	memcpy(header, bytes, sizeof(*header));
	if (header->header_crc != xp_header_crc(header))
		return false;
	*header = xp_chunk_byte_order(*header);
	return header->stored_size <= XP_MAX_CHUNK_SIZE && header->raw_size <= XP_MAX_CHUNK_SIZE &&
	       header->nr_samples <= XP_MAX_CHUNK_SAMPLES;
}

bool xp_find_chunk(const struct xp_chunk_file *file, uint64_t offset, struct xp_chunk *chunk)
{
	const size_t header_size = sizeof(chunk->header);
	uint8_t block[SEARCH_BLOCK_SIZE];
	/* In a sound file it is right here, so the first read takes no more. */
	size_t block_size = header_size;

	while (offset + header_size <= file->end) {
		const size_t size = MIN(block_size, file->end - offset);
		const size_t nr_places = size - header_size + 1;

		if (!xp_read_at(file, offset, block, size))
			return false;
		for (size_t at = 0; at < nr_places; at++) {
			if (parse_header(block + at, &chunk->header)) {
				chunk->offset = offset + at;
				return true;
			}
		}
		offset += nr_places;
		block_size = sizeof(block);
	}
	return false;
}

/* The first recording's header that lies between the two; or else the file's end. */
static uint64_t find_file_header(const struct xp_chunk_file *file, uint64_t from, uint64_t until)
{
	const struct xp_file_header header = xp_own_file_header();
	uint8_t block[SEARCH_BLOCK_SIZE];

	while (from + sizeof(header) <= until) {
		const size_t size = MIN(sizeof(block), until - from);

		if (!xp_read_at(file, from, block, size))
			break;

		const uint8_t *found = memmem(block, size, &header, sizeof(header));

		if (found)
			return from + (size_t)(found - block);
		from += size - sizeof(header) + 1;
	}
	return file->end;
}

/* A recording that was cut inside a chunk seems to go on into the next. So a search begins in the last chunk. */
uint64_t xp_find_end_of_recording(const struct xp_chunk_file *file, uint64_t start)
{
	uint64_t offset = start + sizeof(struct xp_file_header);
	uint64_t last_chunk = offset;

	while (offset != file->end) {
		struct xp_chunk chunk;

		if (offset > file->end || !xp_find_chunk(file, offset, &chunk))
			return find_file_header(file, last_chunk, file->end);

		const uint64_t next =
			chunk.offset == offset ? file->end : find_file_header(file, last_chunk, chunk.offset);

		if (next != file->end)
			return next;
		last_chunk = chunk.offset;
		offset = xp_chunk_end(&chunk);
	}
	return file->end;
}
