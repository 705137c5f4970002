// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a chunk's payload, which may be hostile. */
#include <zstd_errors.h>

#include "recording/payload.h"

struct xp_cursor xp_read_payload(const struct xp_chunk_file *file, const struct xp_chunk *chunk,
				 struct xp_payload *room)
{
	const struct xp_chunk_header *header = &chunk->header;
	const struct xp_cursor failure = {.failed = true};

	if (!xp_buffer_reserve(&room->packed, header->stored_size))
		return failure;
	if (!xp_read_at(file, chunk->offset + sizeof(*header), room->packed.data, header->stored_size))
		return failure;
	if (xp_crc(room->packed.data, header->stored_size) != header->payload_crc)
		return failure;
	if (ZSTD_getFrameContentSize(room->packed.data, header->stored_size) != header->raw_size)
		return failure;
	if (!xp_buffer_reserve(&room->raw, header->raw_size))
		return failure;
	if (!room->decompressor)
		room->decompressor = ZSTD_createDCtx();
	if (!room->decompressor) {
		xp_mark_out_of_memory();
		return failure;
	}

	const size_t size = ZSTD_decompressDCtx(room->decompressor, room->raw.data, header->raw_size, room->packed.data,
						header->stored_size);

	if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
		xp_mark_out_of_memory();
	if (size != header->raw_size)
		return failure;
	return (struct xp_cursor){.at = room->raw.data, .end = room->raw.data + size};
}

void xp_payload_free(struct xp_payload *room)
{
	ZSTD_freeDCtx(room->decompressor);
	xp_buffer_free(&room->packed);
	xp_buffer_free(&room->raw);
}
