// SPDX-License-Identifier: GPL-2.0-or-later
/* Brings the unwind tables of a sparse image into memory, as far as they can be had. */
#include "capture/introspection/sparse_image.h"
#include "symbols/libelf.h"
#include "unwind/frame_table.h"

/* The most that is read in order to derive the sizes of frames. */
enum { MAX_CODE_SIZE = 4 << 20, MAX_DATA_SIZE = 4 << 20, MAX_DATA_PARTS = 4 };

/* The start of an entry of .eh_frame. */
struct entry_head {
	uint32_t length; /* of all that follows this field */
	uint32_t common; /* how far before this field its CIE lies */
};

static bool read_index(struct xp_sparse_image *image, const GElf_Phdr *segment, struct xp_frame_index *index)
{
	if (segment->p_filesz < sizeof(*index) || !xp_sparse_image_load(image, segment->p_offset, segment->p_filesz))
		return false;
	memcpy(index, image->bytes + segment->p_offset, sizeof(*index));
	if (index->count > (segment->p_filesz - sizeof(*index)) / sizeof(struct xp_index_row))
		return false;
	return index->frames_encoding == XP_INDEX_FRAMES_ENCODING && index->count_encoding == XP_INDEX_COUNT_ENCODING &&
	       index->table_encoding == XP_INDEX_TABLE_ENCODING;
}

static bool is_whole(const struct xp_sparse_image *image, uint64_t entry, struct entry_head *head)
{
	if (!xp_sparse_image_has(image, entry, sizeof(*head)))
		return false;
	memcpy(head, image->bytes + entry, sizeof(*head));
	return xp_sparse_image_has(image, entry, sizeof(head->length) + (uint64_t)head->length);
}

/* Missing bytes would read as instructions that do nothing, and so give wrong rules. A length of 0 gives none. */
static void drop_torn_entries(struct xp_sparse_image *image, const GElf_Phdr *segment, uint32_t count)
{
	const uint8_t *rows = image->bytes + segment->p_offset + sizeof(struct xp_frame_index);

	for (uint32_t i = 0; i < count; i++) {
		struct xp_index_row row;
		struct entry_head head, common;
		uint64_t entry, left;

		memcpy(&row, rows + i * sizeof(row), sizeof(row));
		if (!xp_sparse_image_place(image, segment->p_vaddr + (uint64_t)(int64_t)row.entry, &entry, &left))
			continue;
		if (!xp_sparse_image_has(image, entry, sizeof(head.length)))
			continue;
		if (!is_whole(image, entry, &head) ||
		    !is_whole(image, entry + sizeof(head.length) - head.common, &common))
			memset(image->bytes + entry, 0, sizeof(head.length));
	}
}

/* With no section headers, the entries are only known to end with their segment. */
static bool load_by_index(struct xp_sparse_image *image, const GElf_Phdr *segment)
{
	struct xp_frame_index index;
	GElf_Shdr section;
	uint64_t offset, size;

	if (!read_index(image, segment, &index))
		return false;

	const uint64_t frames =
		segment->p_vaddr + offsetof(struct xp_frame_index, frames) + (uint64_t)(int64_t)index.frames;

	if (!xp_sparse_image_place(image, frames, &offset, &size))
		return false;
	if (xp_sparse_image_section(image, ".eh_frame", &section))
		size = MIN(size, section.sh_size);
	if (!xp_sparse_image_load(image, offset, size))
		drop_torn_entries(image, segment, index.count);
	return true;
}

/* With no index it is read from its start, and so only if it is whole. A first length of 0 makes it empty. */
static void load_section(struct xp_sparse_image *image, const char *name)
{
	GElf_Shdr section;

	if (!xp_sparse_image_section(image, name, &section))
		return;
	if (xp_sparse_image_load(image, section.sh_offset, section.sh_size))
		return;
	if (xp_sparse_image_has(image, section.sh_offset, sizeof(uint32_t)))
		memset(image->bytes + section.sh_offset, 0, sizeof(uint32_t));
}

struct xp_cfi_file *xp_sparse_image_tables(struct xp_sparse_image *image)
{
	GElf_Phdr segment;
	int index = 0;

	if (!xp_elf_next_segment(image->elf, PT_GNU_EH_FRAME, &index, &segment) || !load_by_index(image, &segment))
		load_section(image, ".eh_frame");
	load_section(image, ".debug_frame");
	return xp_cfi_file_in_memory(image->bytes, image->size);
}

static struct xp_program_part part_of(const struct xp_sparse_image *image, uint64_t offset, uint64_t address,
				      uint64_t size)
{
	const bool is_within = offset <= image->size && size <= image->size - offset;

	if (!is_within)
		return (struct xp_program_part){0};
	return (struct xp_program_part){.bytes = image->bytes + offset, .address = address, .size = size};
}

/* A segment may have data beside the code, so the section is better. */
static struct xp_program_part find_code(struct xp_sparse_image *image)
{
	GElf_Shdr section;
	GElf_Phdr segment;

	if (xp_sparse_image_section(image, ".text", &section))
		return part_of(image, section.sh_offset, section.sh_addr, section.sh_size);
	for (int index = 0; xp_elf_next_segment(image->elf, PT_LOAD, &index, &segment);)
		if (segment.p_flags & PF_X)
			return part_of(image, segment.p_offset, segment.p_vaddr, segment.p_filesz);
	return (struct xp_program_part){0};
}

static bool load_part(struct xp_sparse_image *image, const struct xp_program_part *part, uint64_t most)
{
	if (!part->size || part->size > most)
		return false;
	return xp_sparse_image_load(image, (uint64_t)(part->bytes - image->bytes), part->size);
}

/* Go changes stacks, and keeps frame pointers in any case. */
uint64_t xp_sparse_image_frame_sizes(struct xp_sparse_image *image, const struct xp_arch *arch,
				     struct xp_frame_sizes *sizes)
{
	const struct xp_program_part code = find_code(image);
	struct xp_program_part data[MAX_DATA_PARTS];
	size_t nr_data = 0;
	GElf_Ehdr header;
	GElf_Shdr section;
	GElf_Phdr segment;

	if (!arch->derive_frame_sizes || !gelf_getehdr(image->elf, &header) ||
	    header.e_machine != arch->abi.elf_machine)
		return 0;
	if (xp_sparse_image_section(image, ".go.buildinfo", &section) || !load_part(image, &code, MAX_CODE_SIZE))
		return 0;
	for (int index = 0; nr_data < MAX_DATA_PARTS && xp_elf_next_segment(image->elf, PT_LOAD, &index, &segment);) {
		data[nr_data] = part_of(image, segment.p_offset, segment.p_vaddr, MIN(segment.p_filesz, MAX_DATA_SIZE));
		load_part(image, &data[nr_data], MAX_DATA_SIZE);
		nr_data += data[nr_data].size != 0;
	}
	arch->derive_frame_sizes(&code, data, nr_data, sizes);
	return (uint64_t)(code.bytes - image->bytes);
}
