// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Hands .debug_frame to libdw as the .eh_frame of a small image. libdw's own way to it, dwarf_begin_elf(), would read
 * and expand all the other DWARF too, which may be gigabytes, and would look at the file system.
 */
#include <dwarf.h>

#include "symbols/enomem.h"
#include "symbols/libelf.h"
#include "symbols/unpack.h"
#include "unwind/debug_frame.h"

/* ELFCOMPRESS_ZSTD, which not every elf.h has. */
enum { COMPRESSED_BY_ZSTD = 2 };
/* A .zdebug section begins with "ZLIB" and its size. */
enum { GNU_SIZE_AT = 4, GNU_HEADER_SIZE = 12 };
/* An entry of 64-bit DWARF begins with an escape, and then has its length. */
enum { LONG_LENGTH_SIZE = 12 };

/* What comes before the tables in the image. Addresses in it are the same as offsets. */
struct head {
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} file;
	union {
		Elf32_Phdr narrow;
		Elf64_Phdr wide;
	} segment;
	struct xp_frame_index eh_frame_hdr;
};

static void put_head(const GElf_Ehdr *original, struct xp_buffer *image)
{
	struct head head = {
		.eh_frame_hdr =
			{
				.version = 1,
				.frames_encoding = XP_INDEX_FRAMES_ENCODING,
				.count_encoding = DW_EH_PE_omit,
				.table_encoding = DW_EH_PE_omit,
				.frames = sizeof(head) - offsetof(struct head, eh_frame_hdr.frames),
			},
	};

#define FILE_HEADER(type) \
	{.e_machine = original->e_machine, \
	 .e_phoff = offsetof(struct head, segment), \
	 .e_phentsize = sizeof(type), \
	 .e_phnum = 1}
#define SEGMENT \
	{.p_type = PT_GNU_EH_FRAME, \
	 .p_offset = offsetof(struct head, eh_frame_hdr), \
	 .p_vaddr = offsetof(struct head, eh_frame_hdr), \
	 .p_filesz = sizeof(head.eh_frame_hdr)}

	if (original->e_ident[EI_CLASS] == ELFCLASS32) {
		head.file.narrow = (Elf32_Ehdr)FILE_HEADER(Elf32_Phdr);
		head.segment.narrow = (Elf32_Phdr)SEGMENT;
	} else {
		head.file.wide = (Elf64_Ehdr)FILE_HEADER(Elf64_Phdr);
		head.segment.wide = (Elf64_Phdr)SEGMENT;
	}
	memcpy(&head.file, original->e_ident, EI_NIDENT);
	xp_put(image, &head, sizeof(head));
}

static bool put_plain(Elf_Scn *section, struct xp_buffer *image)
{
	const Elf_Data *data = XP_MARK_ENOMEM(elf_getdata(section, NULL));

	if (!data || !data->d_buf)
		return false;
	xp_put(image, data->d_buf, data->d_size);
	return true;
}

static bool put_zstd(Elf *elf, Elf_Scn *section, struct xp_buffer *image)
{
	const size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	const Elf_Data *data = XP_MARK_ENOMEM(elf_getdata(section, NULL));
	struct xp_buffer content = {0};

	if (!data)
		return false;

	const bool ok = xp_unpack((const uint8_t *)data->d_buf + skip, data->d_size - skip, XP_MAX_MAP_SIZE, &content);

	if (ok && content.size)
		xp_put(image, content.data, content.size);
	xp_buffer_free(&content);
	return ok;
}

static bool put_compressed(Elf *elf, Elf_Scn *section, struct xp_buffer *image)
{
	GElf_Chdr compression;

	if (!XP_MARK_ENOMEM(gelf_getchdr(section, &compression)) || compression.ch_size > XP_MAX_MAP_SIZE)
		return false;
	if (compression.ch_type == COMPRESSED_BY_ZSTD)
		return put_zstd(elf, section, image);
	if (XP_MARK_ENOMEM(elf_compress(section, 0, 0)) < 0)
		return false;
	return put_plain(section, image);
}

static bool put_gnu_compressed(Elf_Scn *section, struct xp_buffer *image)
{
	const Elf_Data *data = XP_MARK_ENOMEM(elf_getdata(section, NULL));

	if (!data || !data->d_buf || data->d_size < GNU_HEADER_SIZE)
		return false;
	if (__builtin_bswap64(xp_load((const uint8_t *)data->d_buf + GNU_SIZE_AT, sizeof(uint64_t))) > XP_MAX_MAP_SIZE)
		return false;
	if (XP_MARK_ENOMEM(elf_compress_gnu(section, 0, 0)) < 0)
		return false;
	return put_plain(section, image);
}

static bool put_section(Elf *elf, struct xp_buffer *image)
{
	GElf_Shdr header;
	Elf_Scn *plain = xp_elf_find_section(elf, ".debug_frame", &header);
	Elf_Scn *section = plain ? plain : xp_elf_find_section(elf, ".zdebug_frame", &header);

	if (!section || header.sh_size > XP_MAX_MAP_SIZE)
		return false;
	if (!plain)
		return put_gnu_compressed(section, image);
	if (header.sh_flags & SHF_COMPRESSED)
		return put_compressed(elf, section, image);
	return put_plain(section, image);
}

/* The linker leaves the entry of a function that it has dropped, at address 0. There it may overlap real code. */
static void void_if_dropped(const Dwarf_FDE *entry, size_t address_size)
{
	if ((size_t)(entry->end - entry->start) >= 2 * address_size && !xp_load(entry->start, address_size))
		memset((uint8_t *)entry->start + address_size, 0, address_size);
}

/* The two formats differ in an entry's second field: .eh_frame has 0 for a CIE, and else the way back to the CIE. */
static void convert(const GElf_Ehdr *file, uint8_t *bytes, size_t size)
{
	Elf_Data data = {.d_buf = bytes, .d_size = size};
	Dwarf_CFI_Entry entry;
	Dwarf_Off at = 0;

	for (Dwarf_Off next; !dwarf_next_cfi(file->e_ident, &data, false, at, &next, &entry); at = next) {
		const bool is_long = xp_load(bytes + at, sizeof(uint32_t)) == DWARF3_LENGTH_64_BIT;
		const size_t field = at + (is_long ? LONG_LENGTH_SIZE : sizeof(uint32_t));
		const uint64_t value = htole64(dwarf_cfi_cie_p(&entry) ? 0 : field - entry.fde.CIE_pointer);

		memcpy(bytes + field, &value, is_long ? sizeof(uint64_t) : sizeof(uint32_t));
		if (!dwarf_cfi_cie_p(&entry))
			void_if_dropped(&entry.fde, file->e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	}
	/* What could not be converted must not be read. */
	memset(bytes + at, 0, size - at);
}

static bool open_image(Elf *elf, struct xp_debug_frame *tables)
{
	/* libdw reads a few bytes beyond a broken entry. */
	static const uint8_t margin[64];
	struct xp_buffer *image = &tables->image;
	GElf_Ehdr file;

	if (!gelf_getehdr(elf, &file))
		return false;
	put_head(&file, image);
	if (!put_section(elf, image))
		return false;

	const size_t size = image->size - sizeof(struct head);

	xp_put(image, margin, sizeof(margin));
	if (image->failed)
		return false;
	convert(&file, image->data + sizeof(struct head), size);
	tables->elf = XP_MARK_ENOMEM(elf_memory((char *)image->data, image->size));
	return tables->elf && xp_frame_table_open(tables->elf, &tables->frames);
}

bool xp_debug_frame_read(Elf *elf, struct xp_debug_frame *tables)
{
	if (open_image(elf, tables))
		return true;
	xp_debug_frame_free(tables);
	return false;
}

void xp_debug_frame_free(struct xp_debug_frame *tables)
{
	xp_frame_table_close(&tables->frames);
	elf_end(tables->elf);
	xp_buffer_free(&tables->image);
	*tables = (struct xp_debug_frame){0};
}
