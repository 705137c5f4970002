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

Elf_Scn *xp_elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (XP_MARK_ENOMEM(elf_getshdrstrndx(elf, &names)))
		return NULL;
	for (Elf_Scn *section = xp_elf_next_section(elf, NULL, header); section;
	     section = xp_elf_next_section(elf, section, header)) {
		const char *found = XP_MARK_ENOMEM(elf_strptr(elf, names, header->sh_name));

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

struct xp_elf_bytes xp_elf_bytes_of(Elf_Scn *section, const GElf_Shdr *header)
{
	const Elf_Data *data = XP_MARK_ENOMEM(elf_rawdata(section, NULL));

	if (!data || !data->d_buf)
		return (struct xp_elf_bytes){0};
	return (struct xp_elf_bytes){.data = data->d_buf, .size = data->d_size, .address = header->sh_addr};
}

struct xp_elf_bytes xp_elf_section_bytes(Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = xp_elf_find_section(elf, name, &header);

	if (!section || header.sh_type != SHT_PROGBITS)
		return (struct xp_elf_bytes){0};
	return xp_elf_bytes_of(section, &header);
}

static bool get_relocation(Elf_Data *data, uint32_t section_type, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (section_type == SHT_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
	return true;
}

void xp_elf_visit_relocations(Elf *elf, xp_relocation_visitor *visit, void *context)
{
	/* Linkers make up to three. A hostile file could have the same bytes read thousands of times. */
	enum { MAX_SECTIONS = 16 };
	unsigned int nr_sections = 0;
	GElf_Rela relocation;
	GElf_Shdr header;

	for (Elf_Scn *section = xp_elf_next_section(elf, NULL, &header); section && nr_sections < MAX_SECTIONS;
	     section = xp_elf_next_section(elf, section, &header)) {
		if ((header.sh_type != SHT_RELA && header.sh_type != SHT_REL) || !(header.sh_flags & SHF_ALLOC))
			continue;
		nr_sections++;

		Elf_Data *data = XP_MARK_ENOMEM(elf_getdata(section, NULL));

		for (int i = 0; data && get_relocation(data, header.sh_type, i, &relocation); i++)
			visit(context, &header, &relocation);
	}
}
