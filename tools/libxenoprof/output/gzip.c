// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * zlib deflates each block by itself. A block that is flushed ends on a byte, so the next can simply follow it.
 * RFC 1952 has the header and the trailer.
 */
#define ZLIB_CONST
#include <zlib.h>

#include "output/gzip.h"

enum { BLOCK_SIZE = 256 << 10, MEMORY_LEVEL = 8 };
/* Beyond this, the time that the usual level takes would be felt. */
enum { MOST_TO_PACK_WELL = 2 << 20 };
/* What a flush may add to deflateBound(). */
enum { FLUSH_SIZE = 16 };

/* The state of one call. */
struct packer {
	const struct xp_buffer *content;
	struct xp_buffer *out;
	struct xp_buffer slots[XP_MAX_SLOTS];
};

/* zlib fails only for want of memory. */
static void deflate_block(void *context, size_t block, unsigned int slot)
{
	struct packer *packer = context;
	struct xp_buffer *packed = &packer->slots[slot];
	const size_t left = packer->content->size - block * BLOCK_SIZE;
	const int level = packer->content->size > MOST_TO_PACK_WELL ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
	z_stream stream = {
		.next_in = (const uint8_t *)xp_buffer_text(packer->content) + block * BLOCK_SIZE,
		.avail_in = (uInt)MIN(left, BLOCK_SIZE),
	};

	if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
		xp_mark_out_of_memory();
		return;
	}
	packed->size = 0;
	stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_SIZE;
	if (xp_buffer_reserve(packed, stream.avail_out)) {
		stream.next_out = packed->data;
		deflate(&stream, left > BLOCK_SIZE ? Z_SYNC_FLUSH : Z_FINISH);
		packed->size = stream.total_out;
	}
	deflateEnd(&stream);
}

static bool append_block(void *context, size_t block, unsigned int slot)
{
	const struct packer *packer = context;

	(void)block;
	xp_put(packer->out, packer->slots[slot].data, packer->slots[slot].size);
	return true;
}

void xp_put_gzipped(struct xp_buffer *out, const struct xp_buffer *content)
{
	/* The magic, the method, no flags, no time, and Unix. */
	static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
	const uint32_t trailer[] = {
		htole32((uint32_t)crc32_z(0, content->data, content->size)),
		htole32((uint32_t)content->size),
	};
	struct packer packer = {.content = content, .out = out};
	const struct xp_jobs jobs = {
		.count = MAX(howmany(content->size, BLOCK_SIZE), 1),
		.prepare = deflate_block,
		.finish = append_block,
		.context = &packer,
	};

	xp_put(out, header, sizeof(header));
	xp_run_jobs(&jobs);
	xp_put(out, trailer, sizeof(trailer));
	for (size_t slot = 0; slot < XP_MAX_SLOTS; slot++)
		xp_buffer_free(&packer.slots[slot]);
}
