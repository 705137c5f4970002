/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols and sections of ELF files. */
#ifndef XP_SYMBOLS_ELF_H
#define XP_SYMBOLS_ELF_H

#include "symbols/symtab.h"
#include "symbols/sysroot.h"

/* Fill in a new table from the open file, and from its debug file if the sysroot has that. */
bool xp_symtab_read_elf(struct xp_symtab *table, struct xp_sysroot *sysroot, int fd, struct xp_error *error);
/* Append a section's bytes. False if there is none of that name. */
bool xp_read_elf_section(int fd, const char *name, struct xp_buffer *content, uint64_t *address);

#endif
