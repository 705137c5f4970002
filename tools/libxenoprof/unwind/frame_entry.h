/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an entry of .eh_frame would make libdw allocate. */
#ifndef XP_UNWIND_FRAME_ENTRY_H
#define XP_UNWIND_FRAME_ENTRY_H

#include <elfutils/libdw.h>

#include "base/base.h"

/* The entries of one file, as dwarf_next_cfi() takes them. */
struct xp_frame_entries {
	const unsigned char *ident; /* of the ELF header */
	Elf_Data data;
};

/* As dwarf_next_cfi(), for any offset. */
int xp_frame_entry_read(const struct xp_frame_entries *entries, Dwarf_Off at, Dwarf_Off *next, Dwarf_CFI_Entry *entry);
/* Whether this FDE and its CIE can be read, and keep to the limits. */
bool xp_frame_entry_is_modest(const struct xp_frame_entries *entries, const Dwarf_FDE *fde);

#endif
