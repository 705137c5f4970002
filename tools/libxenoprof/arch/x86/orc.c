// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinds x86-64 Linux with its ORC tables, in the formats before and since 6.4: see its asm/orc_types.h. */
#include "arch/arch.h"

/* What an offset counts from. PREVIOUS_SP is the caller's stack pointer, which DWARF calls the CFA. */
enum orc_base {
	BASE_UNDEFINED = 0,
	BASE_PREVIOUS_SP = 1,
	BASE_FP = 4,
	BASE_SP = 5,
	BASE_FP_INDIRECT = 8,
	BASE_SP_INDIRECT = 9,
};

/* As numbered since 6.4. The older format has only the last three, from 0, and a bit for the end of the stack. */
enum orc_type {
	TYPE_UNDEFINED,
	TYPE_END_OF_STACK,
	TYPE_CALL,	   /* a return address is on the stack */
	TYPE_REGS,	   /* a struct pt_regs is */
	TYPE_REGS_PARTIAL, /* only its last part is: the frame that the CPU pushes for an interrupt */
};

/* The bytes of an entry. */
enum { SP_OFFSET_AT = 0, FP_OFFSET_AT = 2, BASES_AT = 4, TYPE_AT = 5 };
enum { BASE_BITS = 4, BASE_MASK = 0xf, TYPE_MASK = 7, OLD_TYPE_MASK = 3, OLD_END_BIT = 4, OLD_TYPE_CALL = 0 };

/* Offsets in struct pt_regs, and in its interrupt frame. */
enum { WORD = 8, REGS_FP = 4 * WORD, REGS_INTERRUPT_FRAME = 16 * WORD, INTERRUPT_PC = 0, INTERRUPT_SP = 3 * WORD };

/* An entry of either format: how to find the caller's stack pointer and frame pointer. */
struct orc_entry {
	int64_t sp_offset, fp_offset;
	enum orc_base sp_base, fp_base;
	enum orc_type type;
};

static uint64_t address_at(const struct xp_orc *orc, size_t index)
{
	const size_t place = index * XP_ORC_IP_SIZE;
	const int32_t relative = (int32_t)xp_load(orc->ips.data + place, XP_ORC_IP_SIZE);

	return orc->ips_address + place + (uint64_t)(int64_t)relative;
}

static enum orc_type type_of(const uint8_t *bytes, bool since_6_4)
{
	if (since_6_4)
		return bytes[TYPE_AT] & TYPE_MASK;
	if ((bytes[BASES_AT] & BASE_MASK) != BASE_UNDEFINED)
		return TYPE_CALL + (bytes[TYPE_AT] & OLD_TYPE_MASK);
	return bytes[TYPE_AT] & OLD_END_BIT ? TYPE_END_OF_STACK : TYPE_UNDEFINED;
}

static struct orc_entry entry_at(const struct xp_orc *orc, size_t index)
{
	const uint8_t *bytes = orc->entries.data + index * XP_ORC_ENTRY_SIZE;

	return (struct orc_entry){
		.sp_offset = (int16_t)xp_load(bytes + SP_OFFSET_AT, sizeof(int16_t)),
		.fp_offset = (int16_t)xp_load(bytes + FP_OFFSET_AT, sizeof(int16_t)),
		.sp_base = bytes[BASES_AT] & BASE_MASK,
		.fp_base = bytes[BASES_AT] >> BASE_BITS,
		.type = type_of(bytes, orc->since_6_4),
	};
}

/* A module's tables are read without their size being known. What follows the sorted part is something else. */
static size_t count_sorted(const struct xp_orc *orc)
{
	const size_t count = MIN(orc->ips.size / XP_ORC_IP_SIZE, orc->entries.size / XP_ORC_ENTRY_SIZE);

	for (size_t i = 1; i < count; i++)
		if (address_at(orc, i) < address_at(orc, i - 1))
			return i;
	return count;
}

/* Nearly all entries are ordinary calls, so the commonest type tells the format. */
static bool has_new_format(const struct xp_orc *orc)
{
	size_t nr_old_calls = 0;
	size_t nr_new_calls = 0;

	for (size_t i = 0; i < orc->count; i++) {
		const uint8_t *bytes = orc->entries.data + i * XP_ORC_ENTRY_SIZE;
		const unsigned int type = bytes[TYPE_AT] & TYPE_MASK;

		if ((bytes[BASES_AT] & BASE_MASK) == BASE_UNDEFINED)
			continue;
		if (type == OLD_TYPE_CALL)
			nr_old_calls++;
		else if (type == TYPE_CALL)
			nr_new_calls++;
	}
	return nr_new_calls > nr_old_calls;
}

bool xp_orc_prepare(struct xp_orc *orc)
{
	orc->count = count_sorted(orc);
	orc->since_6_4 = has_new_format(orc);
	return orc->count > 1;
}

static bool find_entry(const struct xp_orc *orc, uint64_t address, struct orc_entry *entry)
{
	size_t low = 0;
	size_t high = orc->count - 1;

	/* The last entry only ends the one before it. */
	if (address < address_at(orc, low) || address >= address_at(orc, high))
		return false;
	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		if (address_at(orc, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	*entry = entry_at(orc, low);
	return true;
}

static bool find_previous_sp(const struct orc_entry *entry, const struct xp_windows *windows,
			     const struct xp_registers *registers, uint64_t *previous_sp)
{
	const uint64_t offset = (uint64_t)entry->sp_offset;

	switch (entry->sp_base) {
	case BASE_SP:
		*previous_sp = registers->sp + offset;
		return true;
	case BASE_FP:
		*previous_sp = registers->fp + offset;
		return true;
	case BASE_SP_INDIRECT: /* the top of the IRQ stack points to the stack that was left */
		if (!xp_read_word(windows, registers->sp, previous_sp))
			return false;
		*previous_sp += offset;
		return true;
	case BASE_FP_INDIRECT:
		return xp_read_word(windows, registers->fp + offset, previous_sp);
	default:
		return false;
	}
}

static bool read_interrupt_frame(const struct xp_windows *windows, uint64_t frame, struct xp_registers *caller)
{
	caller->interrupted = true;
	if (!xp_read_word(windows, frame + INTERRUPT_PC, &caller->pc))
		return false;
	return xp_read_word(windows, frame + INTERRUPT_SP, &caller->sp);
}

static bool read_caller(enum orc_type type, const struct xp_windows *windows, uint64_t previous_sp,
			struct xp_registers *caller)
{
	switch (type) {
	case TYPE_CALL:
		caller->sp = previous_sp;
		return xp_read_word(windows, previous_sp - WORD, &caller->pc);
	case TYPE_REGS:
		if (!read_interrupt_frame(windows, previous_sp + REGS_INTERRUPT_FRAME, caller))
			return false;
		return xp_read_word(windows, previous_sp + REGS_FP, &caller->fp);
	case TYPE_REGS_PARTIAL:
		return read_interrupt_frame(windows, previous_sp, caller);
	default:
		return false;
	}
}

enum xp_step xp_orc_step(const struct xp_orc *orc, uint64_t slide, const struct xp_windows *windows,
			 struct xp_registers *registers)
{
	struct xp_registers caller = {.fp = registers->fp};
	struct orc_entry entry;
	uint64_t previous_sp;

	if (!find_entry(orc, xp_call_site(&xp_arch_x86_64, registers) - slide, &entry))
		return XP_STEP_NO_RULE;
	if (entry.type == TYPE_END_OF_STACK)
		return XP_STEP_OUTERMOST;
	if (!find_previous_sp(&entry, windows, registers, &previous_sp))
		return XP_STEP_STUCK;
	if (!read_caller(entry.type, windows, previous_sp, &caller))
		return XP_STEP_STUCK;

	/* This read may fail: in an epilogue the saved copy is below the stack pointer, and back in the register. */
	if (entry.fp_base == BASE_PREVIOUS_SP)
		xp_read_word(windows, previous_sp + (uint64_t)entry.fp_offset, &caller.fp);
	else if (entry.fp_base == BASE_FP)
		xp_read_word(windows, registers->fp + (uint64_t)entry.fp_offset, &caller.fp);

	if (caller.sp == registers->sp && caller.pc == registers->pc)
		return XP_STEP_STUCK;
	*registers = caller;
	return caller.pc ? XP_STEP_CALLER : XP_STEP_OUTERMOST;
}
