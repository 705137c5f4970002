// SPDX-License-Identifier: GPL-2.0-or-later
/* A stack machine for the operations that libdw has parsed: see DWARF 5, 2.5.1 and 6.4.2. */
#include <dwarf.h>

#include "unwind/expression.h"

/* Real rules have a dozen operations at most. */
enum { MAX_STEPS = 256, MAX_VALUES = 32 };
/* Of DW_OP_skip and DW_OP_bra, with their operand. */
enum { BRANCH_SIZE = 3 };

/* An evaluation. It stops at its first failure, so an operation need not check each of its steps. */
struct machine {
	const struct xp_frame_state *frame;
	const Dwarf_Op *ops;
	size_t count, next;
	enum xp_evaluation finding;
	size_t nr_values;
	uint64_t values[MAX_VALUES];
};

enum xp_evaluation xp_frame_register(const struct xp_frame_state *frame, uint64_t number, uint64_t *value)
{
	const struct xp_registers *registers = frame->registers;
	const struct xp_abi *abi = frame->abi;

	if (number == abi->return_address && abi->has_link_register) {
		*value = registers->lr;
		return registers->has_lr ? XP_FOUND : XP_NEEDS_REGISTER;
	}
	if (number == abi->return_address) {
		*value = registers->pc;
		return XP_FOUND;
	}
	if (number == abi->sp) {
		*value = registers->sp;
		return registers->is_sp_lost ? XP_NEEDS_MEMORY : XP_FOUND;
	}
	if (number == abi->fp) {
		*value = registers->fp;
		return registers->is_fp_lost ? XP_NEEDS_REGISTER : XP_FOUND;
	}
	if (number >= abi->nr_others)
		return XP_SENSELESS;
	*value = registers->others[abi->others[number]];
	return registers->known >> abi->others[number] & 1 ? XP_FOUND : XP_NEEDS_REGISTER;
}

static void fail(struct machine *machine, enum xp_evaluation why)
{
	if (machine->finding == XP_FOUND)
		machine->finding = why;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->nr_values == MAX_VALUES)
		fail(machine, XP_SENSELESS);
	else
		machine->values[machine->nr_values++] = xp_to_word(machine->frame->abi, value);
}

static uint64_t peek(struct machine *machine, uint64_t depth)
{
	if (depth < machine->nr_values)
		return machine->values[machine->nr_values - 1 - depth];
	fail(machine, XP_SENSELESS);
	return 0;
}

static uint64_t pop(struct machine *machine)
{
	const uint64_t value = peek(machine, 0);

	if (machine->nr_values)
		machine->nr_values--;
	return value;
}

static int64_t as_signed(const struct machine *machine, uint64_t value)
{
	return machine->frame->abi->word_size == sizeof(int32_t) ? (int32_t)value : (int64_t)value;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	uint64_t value = 0;

	fail(machine, xp_frame_register(machine->frame, number, &value));
	push(machine, value + offset);
}

static void dereference(struct machine *machine, uint64_t size)
{
	const uint64_t address = pop(machine);
	uint64_t value = 0;

	if (!size || size > machine->frame->abi->word_size)
		fail(machine, XP_SENSELESS);
	else if (!xp_read_number(machine->frame->windows, address, (unsigned int)size, &value))
		fail(machine, XP_NEEDS_MEMORY);
	push(machine, value);
}

/* The top value goes below the next few. */
static void sink(struct machine *machine, size_t depth)
{
	if (depth >= machine->nr_values) {
		fail(machine, XP_SENSELESS);
		return;
	}

	uint64_t *place = &machine->values[machine->nr_values - 1 - depth];
	const uint64_t top = place[depth];

	memmove(place + 1, place, depth * sizeof(*place));
	*place = top;
}

/* To the start of an operation, or beyond the last. */
static void branch(struct machine *machine, const Dwarf_Op *op)
{
	const int64_t target = (int64_t)op->offset + BRANCH_SIZE + (int16_t)op->number;

	for (machine->next = 0; machine->next < machine->count; machine->next++)
		if (target >= 0 && machine->ops[machine->next].offset == (uint64_t)target)
			return;
	if (target <= (int64_t)machine->ops[machine->count - 1].offset)
		fail(machine, XP_SENSELESS);
}

/* False if it is no operation on two values, or is not defined for these. */
static bool combine(const struct machine *machine, uint8_t atom, uint64_t a, uint64_t b, uint64_t *result)
{
	const uint64_t bits = sizeof(a) * CHAR_BIT;
	const int64_t signed_a = as_signed(machine, a);
	const int64_t signed_b = as_signed(machine, b);

	switch (atom) {
	case DW_OP_and:
		*result = a & b;
		return true;
	case DW_OP_or:
		*result = a | b;
		return true;
	case DW_OP_xor:
		*result = a ^ b;
		return true;
	case DW_OP_plus:
		*result = a + b;
		return true;
	case DW_OP_minus:
		*result = a - b;
		return true;
	case DW_OP_mul:
		*result = a * b;
		return true;
	case DW_OP_div:
		if (!b || (signed_a == INT64_MIN && signed_b == -1))
			return false;
		*result = (uint64_t)(signed_a / signed_b);
		return true;
	case DW_OP_mod:
		*result = b ? a % b : 0;
		return b;
	case DW_OP_shl:
		*result = b < bits ? a << b : 0;
		return true;
	case DW_OP_shr:
		*result = b < bits ? a >> b : 0;
		return true;
	case DW_OP_shra:
		*result = (uint64_t)(signed_a >> MIN(b, bits - 1));
		return true;
	case DW_OP_eq:
	case DW_OP_ne:
		*result = (a == b) == (atom == DW_OP_eq);
		return true;
	case DW_OP_lt:
	case DW_OP_ge:
		*result = (signed_a < signed_b) == (atom == DW_OP_lt);
		return true;
	case DW_OP_gt:
	case DW_OP_le:
		*result = (signed_a > signed_b) == (atom == DW_OP_gt);
		return true;
	default:
		return false;
	}
}

static void run_binary(struct machine *machine, uint8_t atom)
{
	const uint64_t b = pop(machine);
	const uint64_t a = pop(machine);
	uint64_t result = 0;

	if (!combine(machine, atom, a, b, &result))
		fail(machine, XP_SENSELESS);
	push(machine, result);
}

static void run(struct machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(machine, op->number, op->number2);
		break;
	case DW_OP_call_frame_cfa:
		if (!machine->frame->cfa)
			fail(machine, XP_SENSELESS);
		push(machine, machine->frame->cfa);
		break;
	case DW_OP_deref:
		dereference(machine, machine->frame->abi->word_size);
		break;
	case DW_OP_deref_size:
		dereference(machine, op->number);
		break;
	case DW_OP_dup:
		push(machine, peek(machine, 0));
		break;
	case DW_OP_over:
		push(machine, peek(machine, 1));
		break;
	case DW_OP_pick:
		push(machine, peek(machine, op->number));
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_swap:
		sink(machine, 1);
		break;
	case DW_OP_rot:
		sink(machine, 2);
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + op->number);
		break;
	case DW_OP_abs:
		if (as_signed(machine, peek(machine, 0)) < 0)
			push(machine, -pop(machine));
		break;
	case DW_OP_neg:
		push(machine, -pop(machine));
		break;
	case DW_OP_not:
		push(machine, ~pop(machine));
		break;
	case DW_OP_bra:
		if (pop(machine))
			branch(machine, op);
		break;
	case DW_OP_skip:
		branch(machine, op);
		break;
	case DW_OP_nop:
	case DW_OP_stack_value:
		break;
	default:
		run_binary(machine, op->atom);
	}
}

enum xp_evaluation xp_evaluate(const struct xp_frame_state *frame, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
	struct machine machine = {.frame = frame, .ops = ops, .count = count};

	for (unsigned int steps = 0; machine.next < count && machine.finding == XP_FOUND; steps++) {
		if (steps == MAX_STEPS || count > MAX_STEPS)
			return XP_SENSELESS;
		run(&machine, &ops[machine.next++]);
	}
	*result = pop(&machine);
	return machine.finding;
}
