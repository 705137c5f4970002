// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks a program's stack: by tables where there are any, and else by frame pointers. */
#include "unwind/frame_pointer.h"
#include "unwind/frames.h"
#include "unwind/program.h"

/* Linux maps nothing below this, and by default lets a stack grow to that. */
#define LOWEST_CODE UINT64_C(0x10000)
#define MAX_STACK_SIZE (UINT64_C(8) << 20)

/* How far a walk has come. */
struct place {
	struct xp_registers registers;
	bool has_code;
	struct xp_code code; /* the last that was found, since most callers lie in the same */
};

static bool find_code(const struct xp_program_walk *walk, struct place *place)
{
	const uint64_t address = xp_call_site(walk->arch, &place->registers);

	if (!place->has_code || address < place->code.from || address > place->code.last)
		place->has_code = walk->find_code && walk->find_code(walk->context, address, &place->code);
	return place->has_code;
}

/* A return address must be in mapped code or, where the mappings are not known, at least not in the stack. */
static bool is_in_code(const struct xp_program_walk *walk, struct place *place)
{
	const uint64_t pc = place->registers.pc;
	const uint64_t sp = place->registers.sp;

	if (walk->find_code)
		return find_code(walk, place);
	if (pc < LOWEST_CODE || pc >= walk->arch->user_end)
		return false;
	return MIN(pc - sp, sp - pc) > MAX_STACK_SIZE;
}

/* Sets *why to what a step that is stuck would mean. */
static enum xp_step step_out(const struct xp_program_walk *walk, struct place *place, struct xp_site *site,
			     enum xp_cut *why)
{
	struct xp_registers *registers = &place->registers;
	const bool has_code = find_code(walk, place);
	enum xp_step step = XP_STEP_NO_RULE;

	*why = XP_CUT_UNREADABLE;
	if (has_code && place->code.tables)
		step = xp_cfi_step(walk->cfi, place->code.tables,
				   xp_call_site(walk->arch, registers) - place->code.bias, walk->windows, registers);
	if (step != XP_STEP_NO_RULE)
		return step;
	*why = has_code ? XP_CUT_NO_TABLES : XP_CUT_UNKNOWN_CODE;
	site->flags |= XP_STACK_GUESSED;
	return xp_frame_pointer_step(walk->arch, walk->windows, registers);
}

void xp_unwind_program(const struct xp_program_walk *walk, struct xp_site *site)
{
	struct place place = {.registers = walk->registers};

	if (place.registers.is_32bit) {
		xp_site_cut(site, XP_CUT_32BIT);
		return;
	}
	for (;;) {
		enum xp_cut why;
		const enum xp_step step = step_out(walk, &place, site, &why);

		if (step == XP_STEP_OUTERMOST)
			return;
		if (step != XP_STEP_CALLER) {
			xp_site_cut(site, why);
			return;
		}
		if (!is_in_code(walk, &place)) {
			xp_site_cut(site, why == XP_CUT_UNREADABLE ? XP_CUT_UNKNOWN_CODE : why);
			return;
		}
		if (!xp_add_frame(walk->arch, walk->depth, XENOPROF_MODE_USER, &place.registers, site))
			return;
	}
}
