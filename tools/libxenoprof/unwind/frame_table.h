/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An image's .eh_frame, of which libdw gets to run only the entries that keep to the limits. */
#ifndef XP_UNWIND_FRAME_TABLE_H
#define XP_UNWIND_FRAME_TABLE_H

#include <dwarf.h>

#include "unwind/frame_entry.h"

/* The start of .eh_frame_hdr, as linkers write it. For each function follow its address and that of its entry. */
struct xp_frame_index {
	uint8_t version, frames_encoding, count_encoding, table_encoding;
	int32_t frames; /* from this field */
	uint32_t count;
};

enum {
	XP_INDEX_FRAMES_ENCODING = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
	XP_INDEX_COUNT_ENCODING = DW_EH_PE_udata4,
	XP_INDEX_TABLE_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4,
};

/* Those two addresses, from the start of the index. */
struct xp_index_row {
	int32_t function, entry;
};

/* It points into its Elf. One that is all zero is empty. */
struct xp_frame_table {
	Dwarf_CFI *cfi;
	struct xp_frame_entries entries;
	uint64_t entries_address, index_address;
	const uint8_t *rows; /* of the index, at any alignment */
	uint32_t nr_rows;    /* 0 with no index: then all the entries have been checked */
};

/* False, and still empty, if the image has none that may be used. */
bool xp_frame_table_open(Elf *elf, struct xp_frame_table *table);
/* The frame is for free(). */
bool xp_frame_table_find(const struct xp_frame_table *table, uint64_t address, Dwarf_Frame **frame);
void xp_frame_table_close(struct xp_frame_table *table);

#endif
