// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes a rule from libdw, and steps by it with whatever registers are known. */
#include <dwarf.h>

#include "symbols/enomem.h"
#include "unwind/full_rule.h"

static struct xp_place in_register(Dwarf_Word number, Dwarf_Word offset)
{
	return (struct xp_place){
		.kind = XP_PLACE_REGISTER, .number = (uint32_t)MIN(number, UINT32_MAX), .offset = (int64_t)offset};
}

static struct xp_place by_expression(const Dwarf_Op *ops, size_t count, bool is_address)
{
	return (struct xp_place){
		.kind = XP_PLACE_EXPRESSION,
		.is_address = is_address,
		.number = (uint32_t)MIN(count, UINT32_MAX),
		.ops = ops,
	};
}

static struct xp_place read_cfa(Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (XP_MARK_ENOMEM(dwarf_frame_cfa(frame, &ops, &count)) || !count)
		return (struct xp_place){.kind = XP_PLACE_BAD};
	if (count == 1 && ops->atom == DW_OP_bregx)
		return in_register(ops->number, ops->number2);
	return by_expression(ops, count, false);
}

/* libdw words every rule as an expression. Those that were none in the file, it puts into the storage. */
static struct xp_place read_register(Dwarf_Frame *frame, unsigned int number)
{
	Dwarf_Op storage[3];
	Dwarf_Op *ops;
	size_t count;

	if (XP_MARK_ENOMEM(dwarf_frame_register(frame, (int)number, storage, &ops, &count)))
		return (struct xp_place){.kind = XP_PLACE_BAD};
	if (!count)
		return (struct xp_place){.kind = ops ? XP_PLACE_UNDEFINED : XP_PLACE_UNCHANGED};

	const bool is_address = ops[count - 1].atom != DW_OP_stack_value;

	if (ops != storage)
		return by_expression(ops, count, is_address);
	if (ops->atom == DW_OP_regx)
		return in_register(ops->number, 0);
	return (struct xp_place){
		.kind = XP_PLACE_CFA,
		.is_address = is_address,
		.offset = count > 1 && ops[1].atom == DW_OP_plus_uconst ? (int64_t)ops[1].number : 0,
	};
}

/* libdw calls undefined a register that the table does not mention, even rbx. */
static void read_general_register(Dwarf_Frame *frame, unsigned int number, struct xp_full_rule *rule)
{
	rule->registers[number] = read_register(frame, number);
	if (rule->registers[number].kind == XP_PLACE_UNDEFINED)
		rule->registers[number].kind = XP_PLACE_UNCHANGED;
}

void xp_full_rule_read_frame(const struct xp_abi *abi, Dwarf_Frame *frame, struct xp_full_rule *rule)
{
	const int return_column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);

	rule->cfa = read_cfa(frame);
	read_general_register(frame, abi->sp, rule);
	read_general_register(frame, abi->fp, rule);
	rule->registers[abi->return_address] = read_register(frame, (unsigned int)return_column);
	/* Code in assembly may keep it in another register, which a walk does not follow. */
	if (abi->has_link_register && (unsigned int)return_column != abi->return_address)
		rule->registers[abi->return_address].kind = XP_PLACE_BAD;
}

void xp_full_rule_read(const struct xp_abi *abi, Dwarf_Frame *frame, struct xp_full_rule *rule)
{
	for (unsigned int number = 0; number < abi->nr_others; number++)
		if (number != abi->sp && number != abi->fp)
			read_general_register(frame, number, rule);
	xp_full_rule_read_frame(abi, frame, rule);
}

/* GCC says so of a function that realigns its stack. libdw has put the CFA before the expression. */
static bool is_at_fp(const struct xp_abi *abi, const struct xp_place *place)
{
	if (place->kind != XP_PLACE_EXPRESSION || !place->is_address || place->number != 2)
		return false;
	return place->ops[1].atom == DW_OP_breg0 + abi->fp && !place->ops[1].number;
}

bool xp_full_rule_is_realigned(const struct xp_abi *abi, const struct xp_full_rule *rule)
{
	return rule->cfa.kind == XP_PLACE_EXPRESSION && is_at_fp(abi, &rule->registers[abi->fp]);
}

/* The value, or its address. */
static enum xp_evaluation locate(const struct xp_frame_state *frame, const struct xp_place *place, uint64_t *result)
{
	enum xp_evaluation finding = XP_FOUND;
	uint64_t base = frame->cfa;

	if (place->kind == XP_PLACE_EXPRESSION)
		return xp_evaluate(frame, place->ops, place->number, result);
	if (place->kind == XP_PLACE_REGISTER)
		finding = xp_frame_register(frame, place->number, &base);
	else if (place->kind != XP_PLACE_CFA)
		return XP_SENSELESS;
	*result = xp_to_word(frame->abi, base + (uint64_t)place->offset);
	return finding;
}

/* Compilers do not say that an epilogue has popped a register. Its place is then no longer within the frame. */
static bool is_popped(const struct xp_frame_state *frame, const struct xp_place *place, uint64_t address)
{
	const uint64_t sp = frame->registers->sp;

	if (!frame->registers->interrupted || frame->cfa < sp)
		return false;
	return address < sp || (address >= frame->cfa && is_at_fp(frame->abi, place));
}

static enum xp_evaluation restore(const struct xp_frame_state *frame, const struct xp_full_rule *rule,
				  unsigned int number, uint64_t *value)
{
	const struct xp_place *place = &rule->registers[number];
	const bool is_pc = number == frame->abi->return_address;

	if (place->kind == XP_PLACE_UNCHANGED && (!is_pc || frame->abi->has_link_register))
		return xp_frame_register(frame, number, value);

	const enum xp_evaluation finding = locate(frame, place, value);

	if (finding != XP_FOUND || !place->is_address)
		return finding;
	if (!is_pc && is_popped(frame, place, *value))
		return xp_frame_register(frame, number, value);
	return xp_read_number(frame->windows, *value, frame->abi->word_size, value) ? XP_FOUND : XP_NEEDS_MEMORY;
}

static enum xp_evaluation restore_sp(const struct xp_frame_state *frame, const struct xp_full_rule *rule, uint64_t *sp)
{
	*sp = frame->cfa;
	if (rule->registers[frame->abi->sp].kind == XP_PLACE_UNCHANGED)
		return XP_FOUND;
	return restore(frame, rule, frame->abi->sp, sp);
}

/* One that cannot be found matters only if a later rule needs it. */
static void restore_the_rest(const struct xp_frame_state *frame, const struct xp_full_rule *rule,
			     struct xp_registers *caller)
{
	const struct xp_abi *abi = frame->abi;

	caller->is_fp_lost = restore(frame, rule, abi->fp, &caller->fp) != XP_FOUND;
	for (unsigned int number = 0; number < abi->nr_others; number++) {
		uint64_t value;

		if (number != abi->sp && number != abi->fp && restore(frame, rule, number, &value) == XP_FOUND)
			xp_set_other_register(caller, abi->others[number], value);
	}
}

enum xp_evaluation xp_full_rule_step(const struct xp_abi *abi, const struct xp_full_rule *rule,
				     const struct xp_windows *windows, struct xp_registers *registers)
{
	struct xp_frame_state frame = {.abi = abi, .windows = windows, .registers = registers};
	struct xp_registers caller = {.interrupted = rule->is_signal_frame, .is_32bit = registers->is_32bit};
	uint64_t cfa;
	enum xp_evaluation finding = locate(&frame, &rule->cfa, &cfa);

	if (finding != XP_FOUND)
		return finding;
	frame.cfa = cfa;
	finding = restore(&frame, rule, abi->return_address, &caller.pc);
	if (finding != XP_FOUND)
		return finding;
	caller.pc = xp_strip_signature(abi, caller.pc);
	finding = restore_sp(&frame, rule, &caller.sp);
	if (finding != XP_FOUND)
		return finding;

	/* It may lead to another stack, and vfork() holds its return address in a register. But it must lead on. */
	if (caller.sp == registers->sp && (!registers->interrupted || caller.pc == registers->pc))
		return XP_SENSELESS;
	restore_the_rest(&frame, rule, &caller);
	*registers = caller;
	return XP_FOUND;
}
