// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinds x86-64 Linux with its ORC tables: see its asm/orc_types.h. A table's format is told by its content. */
#include "arch/x86/pt_regs.h"

/* What an offset counts from. PREVIOUS_SP is the caller's stack pointer, which DWARF calls the CFA. */
enum orc_base {
	BASE_OTHER, /* nothing, or a register that a sample does not have */
	BASE_PREVIOUS_SP,
	BASE_FP,
	BASE_SP,
	BASE_FP_INDIRECT,
	BASE_SP_INDIRECT,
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
enum { WORD = 8, BASE_BITS = 4, BASE_MASK = 0xf, TYPE_MASK = 7, OLD_TYPE_MASK = 3 };
/* The bit for the end: in 6.3 alone it is the second. */
enum { OLD_END_BITS = 4 | 8 };

static const enum orc_base old_bases[BASE_MASK + 1] = {
	[1] = BASE_PREVIOUS_SP, [4] = BASE_FP, [5] = BASE_SP, [8] = BASE_FP_INDIRECT, [9] = BASE_SP_INDIRECT,
};
static const enum orc_base bases_since_7_1[BASE_MASK + 1] = {
	[3] = BASE_SP, [4] = BASE_FP, [8] = BASE_PREVIOUS_SP, [9] = BASE_SP_INDIRECT, [10] = BASE_FP_INDIRECT,
};

/* An entry of any format: how to find the caller's stack pointer and frame pointer. */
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

static enum orc_type type_of(const uint8_t *bytes, enum xp_orc_format format)
{
	if (format != XP_ORC_BEFORE_6_4)
		return bytes[TYPE_AT] & TYPE_MASK;
	if (bytes[BASES_AT] & BASE_MASK)
		return TYPE_CALL + (bytes[TYPE_AT] & OLD_TYPE_MASK);
	return bytes[TYPE_AT] & OLD_END_BITS ? TYPE_END_OF_STACK : TYPE_UNDEFINED;
}

static struct orc_entry decode(const uint8_t *bytes, enum xp_orc_format format)
{
	const enum orc_base *bases = format == XP_ORC_SINCE_7_1 ? bases_since_7_1 : old_bases;

	return (struct orc_entry){
		.sp_offset = (int16_t)xp_load(bytes + SP_OFFSET_AT, sizeof(int16_t)),
		.fp_offset = (int16_t)xp_load(bytes + FP_OFFSET_AT, sizeof(int16_t)),
		.sp_base = bases[bytes[BASES_AT] & BASE_MASK],
		.fp_base = bases[bytes[BASES_AT] >> BASE_BITS],
		.type = type_of(bytes, format),
	};
}

static uint8_t *bytes_at(const struct xp_orc *orc, size_t index)
{
	return orc->entries.data + index * XP_ORC_ENTRY_SIZE;
}

static size_t count_whole(const struct xp_orc *orc)
{
	return MIN(orc->ips.size / XP_ORC_IP_SIZE, orc->entries.size / XP_ORC_ENTRY_SIZE);
}

/* A module's tables are read without their size being known. What follows the sorted part is something else. */
static size_t count_sorted(const struct xp_orc *orc)
{
	const size_t count = count_whole(orc);

	for (size_t i = 1; i < count; i++)
		if (address_at(orc, i) < address_at(orc, i - 1))
			return i;
	return count;
}

/* An entry with its address, while they are sorted. */
struct row {
	uint64_t address;
	uint8_t bytes[XP_ORC_ENTRY_SIZE];
};

/* An empty entry ends each object file's code. It gives way to one that begins the next at the same address. */
static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;

	if (a->address != b->address)
		return XP_ORDER(a->address, b->address);
	return memcmp(a->bytes + BASES_AT, b->bytes + BASES_AT, XP_ORC_ENTRY_SIZE - BASES_AT);
}

static bool sort(struct xp_orc *orc)
{
	const size_t count = count_whole(orc);
	struct row *rows = xp_alloc_array(count, sizeof(*rows));

	if (!rows)
		return false;
	for (size_t i = 0; i < count; i++) {
		rows[i].address = address_at(orc, i);
		memcpy(rows[i].bytes, bytes_at(orc, i), XP_ORC_ENTRY_SIZE);
	}
	qsort(rows, count, sizeof(*rows), compare_rows);
	for (size_t i = 0; i < count; i++) {
		const uint32_t relative = htole32((uint32_t)(rows[i].address - orc->ips_address - i * XP_ORC_IP_SIZE));

		memcpy(orc->ips.data + i * XP_ORC_IP_SIZE, &relative, XP_ORC_IP_SIZE);
		memcpy(bytes_at(orc, i), rows[i].bytes, XP_ORC_ENTRY_SIZE);
	}
	free(rows);
	orc->count = count;
	return true;
}

/* Each function begins with only a return address on the stack. In the right format, most such entries say so. */
static bool has_format(const struct xp_orc *orc, enum xp_orc_format format)
{
	size_t nr_beginnings = 0;
	size_t nr_right = 0;

	for (size_t i = 0; i < orc->count; i++) {
		if (xp_load(bytes_at(orc, i) + SP_OFFSET_AT, sizeof(int16_t)) != WORD)
			continue;

		const struct orc_entry entry = decode(bytes_at(orc, i), format);

		nr_beginnings++;
		if (entry.sp_base == BASE_SP && entry.type == TYPE_CALL)
			nr_right++;
	}
	return 2 * nr_right > nr_beginnings;
}

static enum xp_orc_format find_format(const struct xp_orc *orc)
{
	for (enum xp_orc_format format = XP_ORC_BEFORE_6_4; format < XP_NR_ORC_FORMATS; format++)
		if (has_format(orc, format))
			return format;
	return XP_ORC_UNKNOWN;
}

bool xp_orc_prepare(struct xp_orc *orc)
{
	orc->count = count_sorted(orc);
	if (orc->may_be_unsorted && orc->count < count_whole(orc) && !sort(orc))
		return false;
	orc->format = find_format(orc);
	return orc->count > 1 && orc->format != XP_ORC_UNKNOWN;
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
	*entry = decode(bytes_at(orc, low), orc->format);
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

static bool read_caller(enum orc_type type, const struct xp_windows *windows, uint64_t previous_sp,
			struct xp_registers *caller)
{
	switch (type) {
	case TYPE_CALL:
		caller->sp = previous_sp;
		return xp_read_word(windows, previous_sp - WORD, &caller->pc);
	case TYPE_REGS:
		return xp_x86_read_pt_regs(windows, previous_sp, caller);
	case TYPE_REGS_PARTIAL:
		return xp_x86_read_interrupt_frame(windows, previous_sp, caller);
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
