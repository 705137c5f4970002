// SPDX-License-Identifier: GPL-2.0-or-later
/* One loop with no call in it. It stops before any step that needs a decision, and leaves that to program.c. */
#include "unwind/cfi_file.h"
#include "unwind/plain_frames.h"

/* The registers that a plain step needs. */
struct frame {
	uint64_t pc, sp, fp;
};

/* Its return addresses are whole words on the stack, with no signature. */
static bool is_plain_abi(const struct xp_abi *abi)
{
	return abi->word_size == sizeof(uint64_t) && !abi->has_link_register && !abi->unsigned_bits;
}

/* False if the step is not plain. */
static bool step(union xp_rule rule, struct xp_stack_copy stack, struct frame frame, struct frame *caller)
{
	uint64_t return_at, fp_at;

	/* With constants here, the CPU goes on to the next frame before this rule has come from memory. */
	if (rule.has_link) {
		fp_at = frame.fp;
		return_at = fp_at + sizeof(uint64_t);
		caller->sp = return_at + sizeof(uint64_t);
	} else {
		caller->sp = (rule.kind == XP_RULE_FROM_FP ? frame.fp : frame.sp) + rule.cfa_offset;
		return_at = caller->sp + (uint64_t)(int64_t)rule.return_offset;
		fp_at = caller->sp + (uint64_t)(int64_t)rule.fp_offset;
	}
	if (caller->sp <= frame.sp || !xp_copy_has_word(stack, return_at))
		return false;
	caller->pc = xp_word_in_copy(stack, return_at);
	if (!caller->pc)
		return false;
	caller->fp = frame.fp;
	if (!rule.fp_offset || fp_at < frame.sp)
		return true;
	if (!xp_copy_has_word(stack, fp_at))
		return false;
	caller->fp = xp_word_in_copy(stack, fp_at);
	return true;
}

bool xp_walk_plain_frames(const struct xp_program_walk *walk, const struct xp_code *code,
			  struct xp_registers *registers, struct xp_site *site, bool *has_link)
{
	const struct xp_rule_table rules = *xp_cfi_known_rules(walk->cfi);
	const struct xp_code here = *code;

	if (!is_plain_abi(xp_abi_of(walk->arch, registers)) || registers->is_sp_lost || registers->is_fp_lost)
		return false;
	/* Each call site must have a key. */
	if (!rules.slots || MAX(here.from - here.bias, here.last - here.bias) > UINT32_MAX)
		return false;

	const struct xp_stack_copy stack = xp_copy_at(walk->windows, registers->sp);
	const uint64_t key_bias = xp_rule_key(here.tables->serial, 0) - here.bias;
	const unsigned int call_site_offset = walk->arch->call_site_offset;
	const unsigned int depth = walk->depth;
	struct frame frame = {.sp = registers->sp, .fp = registers->fp};
	uint64_t call_site = xp_call_site(walk->arch, registers);
	unsigned int nr_frames = site->nr_frames;
	union xp_rule last = {0};

	if (!stack.size)
		return false;
	while (nr_frames <= depth && call_site >= here.from && call_site <= here.last) {
		/* That of an empty slot is XP_RULE_NONE. */
		const union xp_rule rule = {.packed = xp_rule_slot(&rules, call_site + key_bias)->rule};
		struct frame caller;

		if (rule.kind != XP_RULE_FROM_SP && rule.kind != XP_RULE_FROM_FP)
			break;
		if (!step(rule, stack, frame, &caller))
			break;
		if (frame.pc)
			site->frames[nr_frames++] = frame.pc;
		frame = caller;
		call_site = frame.pc - call_site_offset;
		last = rule;
	}
	if (!frame.pc)
		return false;
	site->nr_frames = (uint8_t)nr_frames;
	registers->pc = frame.pc;
	registers->sp = frame.sp;
	registers->fp = frame.fp;
	xp_enter_caller(registers);
	*has_link = last.has_link;
	return true;
}
