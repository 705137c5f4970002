/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls to libelf that several files make. Each marks the thread if it runs out of memory. */
#ifndef XP_SYMBOLS_LIBELF_H
#define XP_SYMBOLS_LIBELF_H

#include <gelf.h>

#include "base/base.h"

/* NULL on failure, which the functions below take as an empty file. Release it with elf_end(). */
Elf *xp_elf_open(int fd);
/* The first segment of this type from *index on. *index moves past it. False if there is none. */
bool xp_elf_next_segment(Elf *elf, uint32_t type, int *index, GElf_Phdr *segment);
/* The section after this one, or for NULL the first, and its header. NULL after the last. */
Elf_Scn *xp_elf_next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header);
/* The first section of this name, and its header; or NULL. */
Elf_Scn *xp_elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* What a section holds, and where it is linked. The bytes are a private copy, which lasts until elf_end(). */
struct xp_elf_bytes {
	uint8_t *data;
	size_t size;
	uint64_t address;
};

/* All zero if the section has no content. */
struct xp_elf_bytes xp_elf_bytes_of(Elf_Scn *section, const GElf_Shdr *header);
/* All zero if the file has no such section, or lacks its content as a debug file does. */
struct xp_elf_bytes xp_elf_section_bytes(Elf *elf, const char *name);

/* In a section of type SHT_REL the addend is 0: the true one is at the place that is relocated. */
typedef void xp_relocation_visitor(void *context, const GElf_Shdr *section, const GElf_Rela *relocation);
/* Each relocation that is made when the file is loaded. */
void xp_elf_visit_relocations(Elf *elf, xp_relocation_visitor *visit, void *context);

#endif
