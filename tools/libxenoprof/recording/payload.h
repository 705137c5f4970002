/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The payload of a chunk, checked and decompressed. */
#ifndef XP_RECORDING_PAYLOAD_H
#define XP_RECORDING_PAYLOAD_H

#include <zstd.h>

#include "recording/chunk_file.h"

/* Room for one at a time. All zero is empty. */
struct xp_payload {
	ZSTD_DCtx *decompressor;
	struct xp_buffer packed, raw;
};

/* It is valid until the next is read into that room. The cursor has failed if it cannot be had. */
struct xp_cursor xp_read_payload(const struct xp_chunk_file *file, const struct xp_chunk *chunk,
				 struct xp_payload *room);
void xp_payload_free(struct xp_payload *room);

#endif
