// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinds x86-64 Linux with its ORC tables, in the formats before and since 6.4. */
#include "unwind/unwind.h"

enum { WORD = 8 };
enum base { UNDEFINED = 0, PREVIOUS_SP = 1, FP = 4, SP = 5, FP_INDIRECT = 8, SP_INDIRECT = 9 };
/* In the order of 6.4. The older format has only the last three, from 0, and a bit for the end. */
enum type { UNKNOWN, END_OF_STACK, CALL, REGS, INTERRUPT_FRAME };
/* Offsets in the kernel's saved registers, and in the CPU's part of them. */
enum { REGS_FP = 4 * WORD, REGS_INTERRUPT_FRAME = 16 * WORD, FRAME_SP = 3 * WORD };

struct entry {
	int64_t sp_offset, fp_offset;
	unsigned int sp_base, fp_base, type;
};

static uint64_t address_at(const struct xp_orc *orc, size_t index)
{
	int32_t relative;

	memcpy(&relative, orc->ips.data + index * sizeof(relative), sizeof(relative));
	return orc->ips_address + index * sizeof(relative) + (uint64_t)(int64_t)relative;
}

static struct entry entry_at(const struct xp_orc *orc, size_t index)
{
	const uint8_t *bytes = orc->entries.data + index * XP_ORC_ENTRY_SIZE;
	struct entry entry = {(int16_t)(bytes[0] | bytes[1] << 8), (int16_t)(bytes[2] | bytes[3] << 8), bytes[4] & 0xf,
			      bytes[4] >> 4, bytes[5] & 7};

	if (!orc->since_6_4 && entry.sp_base == UNDEFINED)
		entry.type = bytes[5] & 4 ? END_OF_STACK : UNKNOWN;
	else if (!orc->since_6_4)
		entry.type = CALL + (bytes[5] & 3);
	return entry;
}

/* Nearly all entries are ordinary calls, so the commonest type tells the format. */
bool xp_orc_prepare(struct xp_orc *orc)
{
	size_t old_calls = 0, new_calls = 0;

	orc->count = MIN(orc->ips.size / sizeof(int32_t), orc->entries.size / XP_ORC_ENTRY_SIZE);
	for (size_t i = 0; i < orc->count; i++) {
		const uint8_t *bytes = orc->entries.data + i * XP_ORC_ENTRY_SIZE;

		/* What follows the sorted part is not a table. */
		if (i && address_at(orc, i) < address_at(orc, i - 1)) {
			orc->count = i;
			break;
		}
		old_calls += (bytes[4] & 0xf) != UNDEFINED && (bytes[5] & 7) == 0;
		new_calls += (bytes[4] & 0xf) != UNDEFINED && (bytes[5] & 7) == CALL;
	}
	orc->since_6_4 = new_calls > old_calls;
	return orc->count > 1;
}

static bool find_entry(const struct xp_orc *orc, uint64_t address, struct entry *entry)
{
	size_t low = 0, high = orc->count - 1;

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

static bool find_frame(const struct entry *entry, const struct xp_windows *windows,
		       const struct xp_registers *registers, uint64_t *frame)
{
	const uint64_t offset = (uint64_t)entry->sp_offset;

	switch (entry->sp_base) {
	case SP:
		*frame = registers->sp + offset;
		return true;
	case FP:
		*frame = registers->fp + offset;
		return true;
	case SP_INDIRECT: /* the hop from the IRQ stack */
		if (!xp_read_word(windows, registers->sp, frame))
			return false;
		*frame += offset;
		return true;
	case FP_INDIRECT:
		return xp_read_word(windows, registers->fp + offset, frame);
	default:
		return false;
	}
}

enum xp_step xp_orc_step(const struct xp_orc *orc, uint64_t slide, const struct xp_windows *windows,
			 struct xp_registers *registers)
{
	struct xp_registers caller = {.fp = registers->fp};
	struct entry entry;
	uint64_t frame;

	if (!find_entry(orc, xp_call_site(registers) - slide, &entry))
		return XP_STEP_NO_RULE;
	if (entry.type == END_OF_STACK)
		return XP_STEP_OUTERMOST;
	if (entry.type < CALL || entry.type > INTERRUPT_FRAME || !find_frame(&entry, windows, registers, &frame))
		return XP_STEP_STUCK;

	bool ok;

	if (entry.type == CALL) {
		caller.sp = frame;
		ok = xp_read_word(windows, frame - WORD, &caller.pc);
	} else {
		const uint64_t saved = frame + (entry.type == REGS ? REGS_INTERRUPT_FRAME : 0);

		caller.interrupted = true;
		ok = xp_read_word(windows, saved, &caller.pc) && xp_read_word(windows, saved + FRAME_SP, &caller.sp) &&
		     (entry.type != REGS || xp_read_word(windows, frame + REGS_FP, &caller.fp));
	}

	/* In an epilogue the saved copy is below the stack pointer, and already back in the register. */
	if (entry.fp_base == PREVIOUS_SP || entry.fp_base == FP)
		xp_read_word(windows, (entry.fp_base == FP ? registers->fp : frame) + (uint64_t)entry.fp_offset,
			     &caller.fp);
	if (!ok || (caller.sp == registers->sp && caller.pc == registers->pc))
		return XP_STEP_STUCK;
	*registers = caller;
	return caller.pc ? XP_STEP_CALLER : XP_STEP_OUTERMOST;
}

void xp_orc_free(struct xp_orc *orc)
{
	xp_buffer_free(&orc->ips);
	xp_buffer_free(&orc->entries);
}
