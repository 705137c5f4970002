// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes and decodes the items of a snapshot. */
#include "capture/introspection/item.h"

void xp_snapshot_item_encode(const struct xp_snapshot_item *item, struct xp_buffer *scratch, struct xp_buffer *out)
{
	scratch->size = 0;
	xp_put_varint(scratch, item->page_table);
	xp_put_varint(scratch, item->pid);
	xp_put_varint(scratch, item->start);
	xp_put_varint(scratch, item->end);
	xp_put_varint(scratch, item->offset);
	xp_put_varint(scratch, item->start_time);
	xp_put_varint(scratch, item->exec_id);
	xp_put_string(scratch, item->name);
	xp_put_string(scratch, item->identity);
	xp_put_varint(out, scratch->size);
	xp_put(out, scratch->data, scratch->size);
}

bool xp_snapshot_item_decode(const uint8_t *bytes, size_t size, struct xp_snapshot_item *item)
{
	struct xp_cursor in = {.at = bytes, .end = bytes + size};

	item->page_table = xp_get_varint(&in);
	item->pid = xp_get_varint(&in);
	item->start = xp_get_varint(&in);
	item->end = xp_get_varint(&in);
	item->offset = xp_get_varint(&in);
	item->start_time = xp_get_varint(&in);
	item->exec_id = xp_get_varint(&in);
	item->name = xp_get_string(&in);
	item->identity = xp_get_string(&in);
	return !in.failed;
}
