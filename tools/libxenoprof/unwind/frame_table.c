// SPDX-License-Identifier: GPL-2.0-or-later
/* libdw does not tell which entry it would run for an address. So this finds the same one, by the same headers. */
#include "symbols/enomem.h"
#include "symbols/libelf.h"
#include "unwind/frame_table.h"

/* Where an image has its two parts. Either may be missing. */
struct parts {
	struct xp_elf_bytes index, entries;
};

static uint64_t address_of_entries(const struct xp_elf_bytes *index)
{
	const size_t field = offsetof(struct xp_frame_index, frames);

	return index->address + field + (uint64_t)(int64_t)(int32_t)xp_load(index->data + field, sizeof(int32_t));
}

static bool points_at_entries(const struct xp_elf_bytes *index)
{
	return index->size >= offsetof(struct xp_frame_index, count) &&
	       index->data[offsetof(struct xp_frame_index, frames_encoding)] == XP_INDEX_FRAMES_ENCODING;
}

/* The first .eh_frame, and the last index before it. */
static bool find_sections(Elf *elf, struct parts *parts)
{
	GElf_Shdr header;
	size_t names;

	if (XP_MARK_ENOMEM(elf_getshdrstrndx(elf, &names)) || !names)
		return false;
	for (Elf_Scn *section = NULL; (section = xp_elf_next_section(elf, section, &header));) {
		const char *name = XP_MARK_ENOMEM(elf_strptr(elf, names, header.sh_name));

		if (name && !strcmp(name, ".eh_frame_hdr"))
			parts->index = xp_elf_bytes_of(section, &header);
		if (name && !strcmp(name, ".eh_frame")) {
			parts->entries = xp_elf_bytes_of(section, &header);
			return true;
		}
	}
	return false;
}

/* Without sections, the entries are taken to reach to the end of the file. */
static struct parts find_by_segment(Elf *elf)
{
	GElf_Phdr segment;
	int first = 0;
	size_t size;

	if (!xp_elf_next_segment(elf, PT_GNU_EH_FRAME, &first, &segment))
		return (struct parts){0};

	uint8_t *file = (uint8_t *)XP_MARK_ENOMEM(elf_rawfile(elf, &size));

	if (!file || segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
		return (struct parts){0};

	const struct xp_elf_bytes index = {
		.data = file + segment.p_offset, .size = segment.p_filesz, .address = segment.p_vaddr};

	if (!points_at_entries(&index))
		return (struct parts){0};

	const uint64_t address = address_of_entries(&index);
	const uint64_t offset = address - segment.p_vaddr + segment.p_offset;

	if (offset >= size)
		return (struct parts){0};
	return (struct parts){.index = index,
			      .entries = {.data = file + offset, .size = size - offset, .address = address}};
}

static uint64_t address_in_row(const struct xp_frame_table *table, uint32_t row, size_t field)
{
	const uint8_t *bytes = table->rows + (size_t)row * sizeof(struct xp_index_row) + field;

	return table->index_address + (uint64_t)(int64_t)(int32_t)xp_load(bytes, sizeof(int32_t));
}

static uint64_t function_of(const struct xp_frame_table *table, uint32_t row)
{
	return address_in_row(table, row, offsetof(struct xp_index_row, function));
}

/* False for rows in an unusual form, or out of order: libdw might then find another than ours. */
static bool take_rows(const struct xp_elf_bytes *index, struct xp_frame_table *table)
{
	struct xp_frame_index head = {0};

	if (!index->data)
		return true;
	if (!points_at_entries(index))
		return false;
	memcpy(&head, index->data, MIN(sizeof(head), index->size));
	if (head.count_encoding == DW_EH_PE_omit || address_of_entries(index) != table->entries_address)
		return true;
	if (head.count_encoding != XP_INDEX_COUNT_ENCODING || head.table_encoding != XP_INDEX_TABLE_ENCODING)
		return false;
	if (index->size < sizeof(head) + (uint64_t)head.count * sizeof(struct xp_index_row))
		return false;
	table->index_address = index->address;
	table->rows = index->data + sizeof(head);
	table->nr_rows = head.count;
	for (uint32_t row = 1; row < head.count; row++)
		if (function_of(table, row) < function_of(table, row - 1))
			return false;
	return true;
}

/* As libdw does, it goes on after a broken entry whose length is known. */
static bool all_are_modest(const struct xp_frame_entries *entries)
{
	for (Dwarf_Off at = 0, next = 0;; at = next) {
		Dwarf_CFI_Entry entry;
		const int status = xp_frame_entry_read(entries, at, &next, &entry);

		if (status > 0 || next == at)
			return true;
		if (next < at)
			return false;
		if (!status && !dwarf_cfi_cie_p(&entry) && !xp_frame_entry_is_modest(entries, &entry.fde))
			return false;
	}
}

/* That of the last row which begins at or before the address. */
static bool has_modest_entry(const struct xp_frame_table *table, uint64_t address)
{
	uint32_t low = 0, high = table->nr_rows;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;

		if (function_of(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;

	const uint64_t at = address_in_row(table, low - 1, offsetof(struct xp_index_row, entry));

	if (xp_frame_entry_read(&table->entries, at - table->entries_address, &next, &entry) || dwarf_cfi_cie_p(&entry))
		return false;
	return xp_frame_entry_is_modest(&table->entries, &entry.fde);
}

bool xp_frame_table_open(Elf *elf, struct xp_frame_table *table)
{
	struct parts parts = {0};

	if (!find_sections(elf, &parts))
		parts = find_by_segment(elf);
	*table = (struct xp_frame_table){
		.entries.ident = (const unsigned char *)elf_getident(elf, NULL),
		.entries.data = {.d_buf = parts.entries.data, .d_size = parts.entries.size},
		.entries_address = parts.entries.address,
	};
	/* libdw comes last, and so gets the bytes that libelf has read for us, even if the file has changed. */
	if (parts.entries.data && take_rows(&parts.index, table) && (table->nr_rows || all_are_modest(&table->entries)))
		table->cfi = XP_MARK_ENOMEM(dwarf_getcfi_elf(elf));
	if (!table->cfi)
		xp_frame_table_close(table);
	return table->cfi;
}

bool xp_frame_table_find(const struct xp_frame_table *table, uint64_t address, Dwarf_Frame **frame)
{
	if (!table->cfi || (table->nr_rows && !has_modest_entry(table, address)))
		return false;
	return !XP_MARK_ENOMEM(dwarf_cfi_addrframe(table->cfi, address, frame));
}

void xp_frame_table_close(struct xp_frame_table *table)
{
	dwarf_cfi_end(table->cfi);
	*table = (struct xp_frame_table){0};
}
