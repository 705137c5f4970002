// SPDX-License-Identifier: GPL-2.0-or-later
/* Has libelf write a copy of the file with other content in those sections. */
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "symbols/enomem.h"
#include "symbols/libelf.h"
#include "symbols/unpack.h"
#include "symbols/zstd_sections.h"

/* ELFCOMPRESS_ZSTD, which not every elf.h has. */
enum { COMPRESSED_BY_ZSTD = 2 };
#define MAX_EXPANDED_SIZE ((size_t)4 << 30)

/* The new contents, which must outlive libelf's use of them. */
struct contents {
	XP_VECTOR(struct xp_buffer) sections;
	size_t size;
};

static bool is_zstd(Elf_Scn *section, const GElf_Shdr *header, GElf_Chdr *compression)
{
	if (!(header->sh_flags & SHF_COMPRESSED) || !XP_MARK_ENOMEM(gelf_getchdr(section, compression)))
		return false;
	return compression->ch_type == COMPRESSED_BY_ZSTD;
}

static bool has_zstd_section(int fd)
{
	Elf *elf = xp_elf_open(fd);
	GElf_Chdr compression;
	GElf_Shdr header;
	Elf_Scn *section = xp_elf_next_section(elf, NULL, &header);

	while (section && !is_zstd(section, &header, &compression))
		section = xp_elf_next_section(elf, section, &header);
	elf_end(elf);
	return section;
}

static bool expand(Elf *elf, Elf_Scn *section, GElf_Shdr *header, struct contents *contents)
{
	const size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = XP_MARK_ENOMEM(elf_getdata(section, NULL));
	GElf_Chdr compression;

	if (!is_zstd(section, header, &compression))
		return true;

	struct xp_buffer *content = xp_push(&contents->sections);

	if (!data || !content)
		return false;
	if (!xp_unpack((const uint8_t *)data->d_buf + skip, data->d_size - skip, MAX_EXPANDED_SIZE - contents->size,
		       content))
		return false;
	contents->size += content->size;
	data->d_buf = content->data;
	data->d_size = content->size;
	data->d_type = ELF_T_BYTE;
	header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	return content->size == compression.ch_size && gelf_update_shdr(section, header);
}

static bool expand_in_place(int fd)
{
	Elf *elf = XP_MARK_ENOMEM(elf_begin(fd, ELF_C_RDWR, NULL));
	struct contents contents = {0};
	GElf_Shdr header;
	bool ok = elf;

	for (Elf_Scn *section = xp_elf_next_section(elf, NULL, &header); section && ok;
	     section = xp_elf_next_section(elf, section, &header))
		ok = expand(elf, section, &header, &contents);
	if (ok) {
		elf_flagelf(elf, ELF_C_SET, ELF_F_DIRTY | ELF_F_PERMISSIVE);
		ok = XP_MARK_ENOMEM(elf_update(elf, ELF_C_WRITE)) >= 0;
	}
	elf_end(elf);
	xp_each (content, &contents.sections)
		xp_buffer_free(content);
	free(contents.sections.items);
	return ok;
}

static bool copy_file(int from, int to)
{
	off_t offset = 0;
	ssize_t copied;

	do
		copied = sendfile(to, from, &offset, INT32_MAX);
	while (copied > 0);
	return !copied;
}

int xp_expand_zstd_sections(int fd)
{
	if (fd < 0 || !has_zstd_section(fd))
		return fd;

	const int copy = memfd_create("dwarf", MFD_CLOEXEC);
	const bool ok = copy >= 0 && copy_file(fd, copy) && expand_in_place(copy);

	close(fd);
	if (ok)
		return copy;
	if (copy >= 0)
		close(copy);
	return -1;
}
