// SPDX-License-Identifier: GPL-2.0-or-later
/* The calls to libelf that several files make. */
#include "symbols/enomem.h"
#include "symbols/libelf.h"

Elf *xp_elf_open(int fd)
{
	if (elf_version(EV_CURRENT) == EV_NONE)
		return NULL;
	return XP_MARK_ENOMEM(elf_begin(fd, ELF_C_READ, NULL));
}

bool xp_elf_next_segment(Elf *elf, uint32_t type, int *index, GElf_Phdr *segment)
{
	while (XP_MARK_ENOMEM(gelf_getphdr(elf, *index, segment))) {
		++*index;
		if (segment->p_type == type)
			return true;
	}
	return false;
}

Elf_Scn *xp_elf_next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	do
		section = elf_nextscn(elf, section);
	while (section && !XP_MARK_ENOMEM(gelf_getshdr(section, header)));
	return section;
}
