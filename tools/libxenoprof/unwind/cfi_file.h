/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inside of a struct xp_cfi_file, for the cache of rules. */
#ifndef XP_UNWIND_CFI_FILE_H
#define XP_UNWIND_CFI_FILE_H

#include "unwind/cfi.h"
#include "unwind/debug_frame.h"

/* A program or library. It has at least one of the two tables. */
struct xp_cfi_file {
	uint32_t serial; /* from 1; no other file has had it, so the cache may outlive the file */
	uint16_t machine;
	bool is_go;
	uint64_t entry;
	Elf *elf;
	struct xp_frame_table eh_frame;
	struct xp_debug_frame debug_frame;
};

/* The row of a table for the code at an offset of the file. */
struct xp_cfi_row {
	Dwarf_Frame *frame; /* for free() */
	bool is_go;	    /* Go's linker has written it */
	bool starts_here;
};

bool xp_cfi_file_row(const struct xp_cfi_file *file, uint64_t offset, struct xp_cfi_row *row);
/* For code that has no row: whether it is the stub at which a process starts, as ld.so's is. */
bool xp_cfi_file_is_entry_code(const struct xp_cfi_file *file, uint64_t offset);

#endif
