/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The items of a snapshot of a guest, as bytes: its reader writes them, and the recorder compares and reads them. */
#ifndef XP_CAPTURE_INTROSPECTION_ITEM_H
#define XP_CAPTURE_INTROSPECTION_ITEM_H

#include "base/base.h"

/* A process, or one of its mappings of code. */
struct xp_snapshot_item {
	uint64_t page_table, pid;
	uint64_t start, end, offset;  /* of the mapping; all 0 for the process */
	uint64_t start_time, exec_id; /* these tell it from earlier processes and programs of that pid */
	const char *name;	      /* of the process, or the mapping's path */
	const char *identity;	      /* of the mapping's file; "" for the process */
};

/* Append its size, and then its bytes. scratch is room to work in. */
void xp_snapshot_item_encode(const struct xp_snapshot_item *item, struct xp_buffer *scratch, struct xp_buffer *out);
/* From the bytes that follow the size. Its texts point into them. */
bool xp_snapshot_item_decode(const uint8_t *bytes, size_t size, struct xp_snapshot_item *item);

#endif
