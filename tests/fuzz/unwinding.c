// SPDX-License-Identifier: GPL-2.0-or-later
/* Targets for unwind tables. */
#include "targets.h"
#include "unwind/cfi.h"
#include "unwind/expression.h"

/* The seeds have their code from here on. */
enum { FIRST_OFFSET = 0x100, NR_OFFSETS = 0x100, OFFSET_STEP = 4 };

static void follow_rules(const struct xp_arch *arch, const struct xp_cfi_file *file, const struct fuzzed_stack *stack)
{
	const bool is_32bit = !xp_cfi_file_fits(file, &arch->abi);
	const struct xp_abi *abi = is_32bit ? &arch->abi_32bit : &arch->abi;
	struct xp_cfi *cfi = abi->word_size && xp_cfi_file_fits(file, abi) ? xp_cfi_new(arch) : NULL;

	for (uint64_t offset = FIRST_OFFSET; cfi && offset < FIRST_OFFSET + NR_OFFSETS; offset += OFFSET_STEP) {
		const union xp_rule rule = xp_cfi_rule(cfi, file, offset);
		struct xp_registers registers = stack->registers;

		registers.is_32bit = is_32bit;
		if (rule.kind == XP_RULE_FROM_SP || rule.kind == XP_RULE_FROM_FP)
			xp_cfi_short_step(abi, rule, &stack->windows, &registers);
		if (rule.kind != XP_RULE_NONE)
			xp_cfi_full_step(cfi, file, offset, &stack->windows, &registers);
	}
	xp_cfi_free(cfi);
}

/* A program's .eh_frame or .debug_frame, which may be compressed. */
void fuzz_cfi(const uint8_t *data, size_t size)
{
	struct xp_buffer image = as_text(data, size);
	struct xp_cfi_file *file = xp_cfi_file_in_memory(image.data, image.size);
	struct fuzzed_stack stack;

	make_stack(&stack, data, size);
	if (file) {
		follow_rules(&xp_arch_x86_64, file, &stack);
		follow_rules(&xp_arch_arm64, file, &stack);
	}
	xp_cfi_file_close(file);
	xp_buffer_free(&image);
}

/* Each operation is its code, and two operands of a signed byte each. The first lies as far up as the second says. */
void fuzz_expression(const uint8_t *data, size_t size)
{
	enum { OP_SIZE = 3, MAX_OPS = 64 };
	const struct xp_abi *abis[] = {&xp_arch_x86_64.abi, &xp_arch_x86_64.abi_32bit, &xp_arch_arm64.abi};
	const size_t count = MIN(size / OP_SIZE, MAX_OPS);
	Dwarf_Op *ops = xp_alloc_array(count, sizeof(*ops));
	struct fuzzed_stack stack;

	make_stack(&stack, data, size);
	for (size_t i = 0; ops && i < count; i++) {
		const uint8_t *op = data + i * OP_SIZE;

		ops[i] = (Dwarf_Op){
			.atom = op[0],
			.number = (uint64_t)(int8_t)op[1] << op[2] % 64,
			.number2 = (uint64_t)(int8_t)op[2],
			.offset = i * OP_SIZE,
		};
	}
	for (size_t i = 0; ops && i < XP_COUNT(abis); i++) {
		const struct xp_frame_state frame = {.abi = abis[i],
						     .windows = &stack.windows,
						     .registers = &stack.registers,
						     .cfa = stack.registers.fp};
		uint64_t result;

		xp_evaluate(&frame, ops, count, &result);
	}
	free(ops);
}

/* A third each: the addresses, the entries and the stack. */
void fuzz_orc(const uint8_t *data, size_t size)
{
	const size_t third = size / 3 & ~(size_t)7;
	struct xp_orc tables = {.ips = as_text(data, third), .entries = as_text(data + third, third)};
	struct xp_buffer stack = as_text(data + 2 * third, third);
	const struct xp_windows windows = {.first = stack.data, .end = stack.data + stack.size};
	struct xp_registers registers = {.pc = 64, .fp = 16, .interrupted = true};

	if (xp_orc_prepare(&tables))
		for (int depth = 0; depth < XP_MAX_DEPTH; depth++)
			if (xp_orc_step(&tables, 0, &windows, &registers) != XP_STEP_CALLER)
				break;
	xp_orc_free(&tables);
	xp_buffer_free(&stack);
}
