// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a job of each block. */
#include "output/blocks.h"

enum { ITEMS_PER_BLOCK = 1024, LEAST_BLOCKS_FOR_THREADS = 8 };

/* The state of one call. */
struct writer {
	xp_block_maker *make;
	const void *context;
	size_t first, count;
	FILE *out;
	struct xp_buffer slots[XP_MAX_SLOTS];
};

static void make_block(void *context, size_t block, unsigned int slot)
{
	struct writer *writer = context;
	const size_t before = block * ITEMS_PER_BLOCK;
	/* A copy, since the slots share lines of the CPU's cache. */
	struct xp_buffer text = writer->slots[slot];

	text.size = 0;
	writer->make(writer->context, writer->first + before, MIN(writer->count - before, ITEMS_PER_BLOCK), &text);
	writer->slots[slot] = text;
}

static bool write_block(void *context, size_t block, unsigned int slot)
{
	const struct writer *writer = context;
	const struct xp_buffer *text = &writer->slots[slot];

	(void)block;
	return !text->size || fwrite(text->data, text->size, 1, writer->out);
}

void xp_write_blocks(xp_block_maker *make, const void *context, size_t first, size_t count, FILE *out)
{
	struct writer writer = {.make = make, .context = context, .first = first, .count = count, .out = out};
	const struct xp_jobs jobs = {
		.count = howmany(count, ITEMS_PER_BLOCK),
		.is_small = count / ITEMS_PER_BLOCK < LEAST_BLOCKS_FOR_THREADS,
		.prepare = make_block,
		.finish = write_block,
		.context = &writer,
	};

	xp_run_jobs(&jobs);
	for (size_t slot = 0; slot < XP_MAX_SLOTS; slot++)
		xp_buffer_free(&writer.slots[slot]);
}
