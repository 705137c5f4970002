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

#endif
