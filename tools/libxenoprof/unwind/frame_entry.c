// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads an entry's instructions before libdw runs them. It makes room for every register up to the highest that they
 * name, and again for each state that they remember. So a few bytes of any user's program could ask for gigabytes.
 */
#include <dwarf.h>

#include "unwind/frame_entry.h"

/* The ABIs of x86 and arm64 number fewer than 150 registers. A CIE is read again for each of its FDEs. */
enum { NR_REGISTERS = 256, MAX_STATES = 64, MAX_CIE_SIZE = 1024 };

/* An opcode with one of these bits has its first operand in the others. */
enum { PRIMARY_BITS = 0xc0 };
/* Of a pointer's encoding: its size, and what it is counted from. */
enum { SIZE_BITS = 0x07, BASE_BITS = 0x70 };

/* r: a register that gets a rule; n: another LEB128; b: a block; a: an address; a digit: so many bytes. */
static const char operands_of[UINT8_MAX + 1][3] = {
	[DW_CFA_offset] = "n",
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_register] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_expression] = "rb",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_GNU_args_size] = "n",
};

static void skip(struct xp_cursor *cursor, uint64_t size)
{
	if (size > (uint64_t)(cursor->end - cursor->at))
		cursor->failed = true;
	else
		cursor->at += size;
}

static uint8_t get_byte(struct xp_cursor *cursor)
{
	const uint8_t *byte = cursor->at;

	skip(cursor, 1);
	return cursor->failed ? 0 : *byte;
}

static void pass_operand(struct xp_cursor *program, char kind, size_t address_size)
{
	switch (kind) {
	case 'r':
		xp_get_bounded(program, NR_REGISTERS - 1);
		break;
	case 'n':
		xp_get_varint(program);
		break;
	case 'b':
		skip(program, xp_get_varint(program));
		break;
	case 'a':
		skip(program, address_size);
		break;
	default:
		skip(program, (uint64_t)(kind - '0'));
	}
}

static bool is_modest(struct xp_cursor program, size_t address_size)
{
	unsigned int nr_states = 0;

	while (!program.failed && program.at < program.end) {
		const uint8_t byte = get_byte(&program);
		const uint8_t opcode = byte & PRIMARY_BITS ? byte & PRIMARY_BITS : byte;

		if (opcode == DW_CFA_remember_state && ++nr_states > MAX_STATES)
			return false;
		if (opcode == DW_CFA_restore_state && nr_states)
			nr_states--;
		for (const char *kind = operands_of[opcode]; *kind; kind++)
			pass_operand(&program, *kind, address_size);
	}
	return !program.failed;
}

/* Reads an encoding, and gives the size of its pointers. Fails for one whose size varies. */
static size_t get_pointer_size(struct xp_cursor *cursor, size_t word_size)
{
	const uint8_t encoding = get_byte(cursor);
	const size_t sizes[SIZE_BITS + 1] = {
		[DW_EH_PE_absptr] = word_size, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
	const size_t size = sizes[encoding & SIZE_BITS];

	cursor->failed |= !size || (encoding & BASE_BITS) == DW_EH_PE_aligned;
	return size;
}

/* That of the addresses in the CIE's FDEs, or 0 if it is not certain. */
static size_t address_size_of(const Dwarf_CIE *cie, size_t word_size)
{
	if (cie->augmentation[0] != 'z')
		return !cie->augmentation[0] || !strcmp(cie->augmentation, "S") ? word_size : 0;

	struct xp_cursor data = {.at = cie->augmentation_data,
				 .end = cie->augmentation_data + cie->augmentation_data_size};
	size_t size = word_size;

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			size = get_pointer_size(&data, word_size);
		else if (*letter == 'P')
			skip(&data, get_pointer_size(&data, word_size));
		else if (*letter == 'L')
			skip(&data, 1);
	}
	return data.failed ? 0 : size;
}

int xp_frame_entry_read(const struct xp_frame_entries *entries, Dwarf_Off at, Dwarf_Off *next, Dwarf_CFI_Entry *entry)
{
	Elf_Data data = entries->data;

	return at < data.d_size ? dwarf_next_cfi(entries->ident, &data, true, at, next, entry) : 1;
}

bool xp_frame_entry_is_modest(const struct xp_frame_entries *entries, const Dwarf_FDE *fde)
{
	Dwarf_CFI_Entry common;
	Dwarf_Off after;

	if (xp_frame_entry_read(entries, fde->CIE_pointer, &after, &common) || !dwarf_cfi_cie_p(&common))
		return false;
	if (after - fde->CIE_pointer > MAX_CIE_SIZE)
		return false;

	const Dwarf_CIE *cie = &common.cie;
	const size_t address_size = address_size_of(cie, entries->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	const struct xp_cursor initial = {.at = cie->initial_instructions, .end = cie->initial_instructions_end};
	struct xp_cursor program = {.at = fde->start, .end = fde->end};

	/* The start of its code, and the size. */
	skip(&program, 2 * address_size);
	if (cie->augmentation[0] == 'z')
		skip(&program, xp_get_varint(&program));
	return address_size && is_modest(initial, address_size) && is_modest(program, address_size);
}
