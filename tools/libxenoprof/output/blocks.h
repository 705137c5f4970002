/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A long text of many items, which threads make in blocks while the caller's own writes those in order. */
#ifndef XP_OUTPUT_BLOCKS_H
#define XP_OUTPUT_BLOCKS_H

#include "base/base.h"

/* Appends the text of count items. Any thread may call it. */
typedef void xp_block_maker(const void *context, size_t first, size_t count, struct xp_buffer *out);

/* It stops once the stream has failed, or memory has run out. */
void xp_write_blocks(xp_block_maker *make, const void *context, size_t first, size_t count, FILE *out);

#endif
