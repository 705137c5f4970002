// SPDX-License-Identifier: GPL-2.0-or-later
/* Linux's header numbers only the registers of the machine that we are built for. */
#include <asm/perf_regs.h>

#include "source/perf/registers.h"

#ifdef __aarch64__
uint64_t xp_perf_register_mask(void)
{
	return UINT64_C(1) << PERF_REG_ARM64_X29 | UINT64_C(1) << PERF_REG_ARM64_LR | UINT64_C(1) << PERF_REG_ARM64_SP |
	       UINT64_C(1) << PERF_REG_ARM64_PC;
}

const uint64_t *xp_perf_take_registers(const uint64_t *values, struct xp_registers *registers)
{
	registers->fp = *values++;
	registers->lr = *values++;
	registers->has_lr = true;
	registers->sp = *values++;
	registers->pc = *values++;
	return values;
}
#else
#include "arch/x86/registers.h"

/* The registers that are asked for, in the order in which a sample has them. */
static const struct {
	uint8_t perf, ours;
} user_registers[] = {
	{PERF_REG_X86_AX, XP_X86_AX},	{PERF_REG_X86_BX, XP_X86_BX},	{PERF_REG_X86_CX, XP_X86_CX},
	{PERF_REG_X86_DX, XP_X86_DX},	{PERF_REG_X86_SI, XP_X86_SI},	{PERF_REG_X86_DI, XP_X86_DI},
	{PERF_REG_X86_BP, XP_X86_BP},	{PERF_REG_X86_SP, XP_X86_SP},	{PERF_REG_X86_IP, XP_X86_IP},
	{PERF_REG_X86_R8, XP_X86_R8},	{PERF_REG_X86_R9, XP_X86_R9},	{PERF_REG_X86_R10, XP_X86_R10},
	{PERF_REG_X86_R11, XP_X86_R11}, {PERF_REG_X86_R12, XP_X86_R12}, {PERF_REG_X86_R13, XP_X86_R13},
	{PERF_REG_X86_R14, XP_X86_R14}, {PERF_REG_X86_R15, XP_X86_R15},
};

uint64_t xp_perf_register_mask(void)
{
	uint64_t mask = 0;

	for (size_t i = 0; i < XP_COUNT(user_registers); i++)
		mask |= UINT64_C(1) << user_registers[i].perf;
	return mask;
}

const uint64_t *xp_perf_take_registers(const uint64_t *values, struct xp_registers *registers)
{
#pragma GCC unroll 17
	for (size_t i = 0; i < XP_COUNT(user_registers); i++)
		xp_x86_set_register(registers, user_registers[i].ours, *values++);
	return values;
}
#endif
