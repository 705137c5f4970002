// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the parts of an ELF file into the places that they have in it, so that libelf sees an ordinary image. */
#include <sys/mman.h>

#include "capture/introspection/sparse_image.h"
#include "symbols/libelf.h"

#define MAX_IMAGE_SIZE (UINT64_C(16) << 30)
#define MAX_LOAD_SIZE (UINT64_C(64) << 20)

enum { MAX_SEGMENTS = 64, MAX_SECTIONS = 1024, MAX_NOTES_SIZE = 4096 };

static bool is_within(const struct xp_sparse_image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->size && size <= image->size - offset;
}

bool xp_sparse_image_has(const struct xp_sparse_image *image, uint64_t offset, uint64_t size)
{
	if (!is_within(image, offset, size))
		return false;

	const size_t first = offset / XP_PAGE_SIZE;

	return !memchr(image->has_page + first, false, howmany(offset + size, XP_PAGE_SIZE) - first);
}

/* Read the pages that are missing, from the first on. Returns how many that was, which is at least one. */
static size_t load_run(struct xp_sparse_image *image, size_t first, size_t end)
{
	size_t count = 1;

	while (count < XP_MAX_BATCH && first + count < end && !image->has_page[first + count])
		count++;

	/* Only what can be written counts against the reader's limit. */
	if (mprotect(image->bytes + first * XP_PAGE_SIZE, count * XP_PAGE_SIZE, PROT_READ | PROT_WRITE))
		return count;
	image->source.read(image->source.context, first, count, image->bytes + first * XP_PAGE_SIZE,
			   image->has_page + first);
	image->nr_pages += count;
	return count;
}

bool xp_sparse_image_load(struct xp_sparse_image *image, uint64_t offset, uint64_t size)
{
	if (!is_within(image, offset, size) || size > MAX_LOAD_SIZE)
		return false;

	const size_t end = howmany(offset + size, XP_PAGE_SIZE);

	for (size_t page = offset / XP_PAGE_SIZE; page < end;)
		page += image->has_page[page] ? 1 : load_run(image, page, end);
	return xp_sparse_image_has(image, offset, size);
}

static bool allocate(struct xp_sparse_image *image, uint64_t size)
{
	if (!size || size > MAX_IMAGE_SIZE)
		return false;
	image->has_page = xp_alloc_array(howmany(size, XP_PAGE_SIZE), sizeof(*image->has_page));
	if (!image->has_page)
		return false;

	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes == MAP_FAILED)
		return false;
	image->bytes = bytes;
	image->size = size;
	return true;
}

/* libelf takes its own notes of the headers, so it begins again once more of them are there. */
static bool reopen(struct xp_sparse_image *image, GElf_Ehdr *header)
{
	elf_end(image->elf);
	elf_version(EV_CURRENT);
	image->elf = elf_memory((char *)image->bytes, image->size);
	return gelf_getehdr(image->elf, header) != NULL;
}

static bool read_headers(struct xp_sparse_image *image)
{
	GElf_Ehdr header;

	if (!xp_sparse_image_load(image, 0, sizeof(Elf64_Ehdr)) || memcmp(image->bytes, ELFMAG, SELFMAG) != 0)
		return false;
	if (!reopen(image, &header) || header.e_phnum > MAX_SEGMENTS || header.e_shnum > MAX_SECTIONS)
		return false;
	if (!xp_sparse_image_load(image, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize))
		return false;

	/* These are at the end of the file, which no process maps. Those that are missing read as empty sections. */
	if (header.e_shnum)
		xp_sparse_image_load(image, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize);
	return reopen(image, &header);
}

bool xp_sparse_image_open(struct xp_sparse_image *image, uint64_t size)
{
	if (allocate(image, size) && read_headers(image))
		return true;
	elf_end(image->elf);
	image->elf = NULL;
	return false;
}

static bool has_name(struct xp_sparse_image *image, const GElf_Shdr *section, const char *name)
{
	const size_t size = strlen(name) + 1;
	GElf_Shdr names;
	size_t index;

	if (elf_getshdrstrndx(image->elf, &index) || !gelf_getshdr(elf_getscn(image->elf, index), &names))
		return false;

	const uint64_t offset = names.sh_offset + section->sh_name;

	return xp_sparse_image_load(image, offset, size) && !memcmp(image->bytes + offset, name, size);
}

bool xp_sparse_image_section(struct xp_sparse_image *image, const char *name, GElf_Shdr *header)
{
	GElf_Ehdr file;

	if (!gelf_getehdr(image->elf, &file))
		return false;
	if (!xp_sparse_image_has(image, file.e_shoff, (uint64_t)file.e_shnum * file.e_shentsize))
		return false;
	for (Elf_Scn *section = xp_elf_next_section(image->elf, NULL, header); section;
	     section = xp_elf_next_section(image->elf, section, header))
		if (header->sh_type != SHT_NOBITS && has_name(image, header, name))
			return true;
	return false;
}

bool xp_sparse_image_place(const struct xp_sparse_image *image, uint64_t address, uint64_t *offset, uint64_t *left)
{
	GElf_Phdr segment;

	for (int index = 0; xp_elf_next_segment(image->elf, PT_LOAD, &index, &segment);) {
		const uint64_t within = address - segment.p_vaddr;

		if (within < segment.p_filesz) {
			*offset = segment.p_offset + within;
			*left = segment.p_filesz - within;
			return true;
		}
	}
	return false;
}

void xp_sparse_image_build_id(struct xp_sparse_image *image, char identity[XP_IDENTITY_SIZE])
{
	GElf_Phdr segment;

	*identity = 0;
	for (int index = 0; !*identity && xp_elf_next_segment(image->elf, PT_NOTE, &index, &segment);) {
		const uint64_t size = MIN(segment.p_filesz, MAX_NOTES_SIZE);

		if (xp_sparse_image_load(image, segment.p_offset, size))
			xp_identity_in_notes(image->bytes + segment.p_offset, size, identity);
	}
}

void xp_sparse_image_close(struct xp_sparse_image *image)
{
	elf_end(image->elf);
	if (image->bytes)
		munmap(image->bytes, image->size);
	free(image->has_page);
	*image = (struct xp_sparse_image){.source = image->source};
}
