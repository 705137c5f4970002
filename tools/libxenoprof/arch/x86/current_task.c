// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linux loads no per-CPU word as often as the pointer to the current task, unless it is the stack's canary.
 * That is told by being compared too.
 */
#include "arch/x86/current_task.h"

/* An instruction is the prefix for GS, a REX with its W bit, the operation, and a ModRM that gives no register. */
enum { GS_PREFIX = 0x65, REX_W = 0x48, REX_R = 0x04, MODRM_ADDRESS_BITS = 0xc7, MODRM_SIB = 0x04, MODRM_RIP = 0x05 };
enum { LOAD = 0x8b, SUBTRACT = 0x2b, XOR = 0x33, COMPARE = 0x3b, SIB_ABSOLUTE = 0x25, LONGEST = 9 };

/* The offset from GS that the instruction uses, or 0. */
static uint64_t offset_in(const uint8_t *code, uint64_t address)
{
	const bool is_absolute = (code[3] & MODRM_ADDRESS_BITS) == MODRM_SIB && code[4] == SIB_ABSOLUTE;
	const size_t at = is_absolute ? 5 : 4;
	const uint64_t displacement = (uint64_t)(int64_t)(int32_t)xp_load(code + at, sizeof(int32_t));

	if ((code[1] & ~REX_R) != REX_W)
		return 0;
	if (is_absolute)
		return displacement;
	return (code[3] & MODRM_ADDRESS_BITS) == MODRM_RIP ? address + at + sizeof(int32_t) + displacement : 0;
}

static void count_use(struct xp_interner *loads, uint64_t offset, uint8_t operation)
{
	const bool compares = operation == SUBTRACT || operation == XOR || operation == COMPARE;
	const uint32_t index = compares || operation == LOAD ? xp_intern(loads, &offset, sizeof(offset)) : XP_NONE;

	if (index == XP_NONE)
		return;

	/* The low half counts the loads, and the high half the comparisons. */
	loads->entries.items[index].value += compares ? UINT64_C(1) << 32 : 1;
}

static void count_uses(struct xp_interner *loads, const uint8_t *page, uint64_t address)
{
	const uint8_t *end = page + XP_PAGE_SIZE - LONGEST;

	for (const uint8_t *code = memchr(page, GS_PREFIX, (size_t)(end - page)); code;
	     code = memchr(code + 1, GS_PREFIX, (size_t)(end - code - 1))) {
		const uint64_t offset = offset_in(code, address + (uint64_t)(code - page));

		if (offset)
			count_use(loads, offset, code[2]);
	}
}

uint64_t xp_x86_guess_current_task(const uint8_t *pages, const uint64_t *addresses, size_t count)
{
	struct xp_interner loads = {0};
	uint64_t best = 0;
	uint32_t most = 0;

	for (size_t i = 0; i < count; i++)
		count_uses(&loads, pages + i * XP_PAGE_SIZE, addresses[i]);
	for (uint32_t i = 0; i < loads.entries.count; i++) {
		const uint32_t nr_loads = (uint32_t)loads.entries.items[i].value;
		const uint32_t nr_comparisons = (uint32_t)(loads.entries.items[i].value >> 32);

		if (nr_loads > most && nr_comparisons < nr_loads / 2) {
			most = nr_loads;
			memcpy(&best, xp_interned_key(&loads, i), sizeof(best));
		}
	}
	xp_interner_free(&loads);
	return best;
}
