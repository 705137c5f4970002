// SPDX-License-Identifier: GPL-2.0-or-later
/* Steps out of a hypercall's stub: see Xen's pv_ring3_init_hypercall_page() and hvm_init_hypercall_page(). */
#include "arch/x86/hypercall_page.h"
#include "xenoprof_abi.h"

enum { WORD = 8, STUB_SIZE = 32, NR_STUBS = 128, IRET_STUB = 23 };

/* Each instruction's place in its stub, and the words that the stub has pushed before it. */
static const struct instruction {
	bool is_pv;
	uint8_t offset, pushed;
} instructions[] = {
	{.is_pv = true, .offset = 0, .pushed = 0},  /* push %rcx */
	{.is_pv = true, .offset = 1, .pushed = 1},  /* push %r11 */
	{.is_pv = true, .offset = 3, .pushed = 2},  /* mov */
	{.is_pv = true, .offset = 8, .pushed = 2},  /* syscall */
	{.is_pv = true, .offset = 10, .pushed = 2}, /* pop %r11 */
	{.is_pv = true, .offset = 12, .pushed = 1}, /* pop %rcx */
	{.is_pv = true, .offset = 13, .pushed = 0}, /* ret */
	{.offset = 0},				    /* mov */
	{.offset = 5},				    /* vmcall */
	{.offset = 8},				    /* ret */
};

/* If the domain's type is not known, those of both types must agree. */
static bool count_pushed(unsigned int domain_type, uint64_t offset, uint64_t *pushed)
{
	bool found = false;

	for (size_t i = 0; i < XP_COUNT(instructions); i++) {
		const struct instruction *each = &instructions[i];

		if (each->offset != offset || (domain_type && each->is_pv != (domain_type == XENOPROF_TYPE_PV)))
			continue;
		if (found && *pushed != each->pushed)
			return false;
		*pushed = each->pushed;
		found = true;
	}
	return found;
}

enum xp_step xp_x86_hypercall_page_step(unsigned int domain_type, const struct xp_windows *windows,
					struct xp_registers *registers)
{
	struct xp_registers caller = {.fp = registers->fp};
	uint64_t pushed = 0;

	/* That one is jumped to, and has no caller on the stack. */
	if (registers->pc / STUB_SIZE % NR_STUBS == IRET_STUB)
		return XP_STEP_STUCK;
	if (!count_pushed(domain_type, registers->pc % STUB_SIZE, &pushed))
		return XP_STEP_STUCK;
	if (!xp_read_word(windows, registers->sp + pushed * WORD, &caller.pc))
		return XP_STEP_STUCK;
	caller.sp = registers->sp + (pushed + 1) * WORD;
	*registers = caller;
	return XP_STEP_CALLER;
}
