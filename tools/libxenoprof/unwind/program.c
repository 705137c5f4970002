// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks a program's stack: by tables where there are any, and else by its instructions or by frame pointers. */
#include "unwind/frame_pointer.h"
#include "unwind/frames.h"
#include "unwind/plain_frames.h"
#include "unwind/program.h"

/* Linux maps nothing below this, and by default lets a stack grow to that. */
#define LOWEST_CODE UINT64_C(0x10000)
#define MAX_STACK_SIZE (UINT64_C(8) << 20)

enum { LEAST_ADDRESS_BITS = 39 };

/* How far a walk has come. */
struct place {
	const struct xp_program_walk *walk;
	const struct xp_abi *abi;
	struct xp_site *site;
	bool keeps_all; /* it follows every register, and not only pc, sp and fp */

	struct xp_registers registers;
	bool is_linked;	  /* the frame pointer came from the callee's link */
	size_t next_link; /* for xp_follow_chain() */
	bool has_code;
	struct xp_code code; /* the last that was found, since most callers lie in the same */

	/* What it would mean if this step were stuck, or else if it led to no code. */
	enum xp_cut why;
};

static bool find_code(struct place *place)
{
	const struct xp_program_walk *walk = place->walk;
	const uint64_t address = xp_call_site(walk->arch, &place->registers);

	if (place->has_code && address >= place->code.from && address <= place->code.last)
		return true;
	place->has_code = walk->find_code && walk->find_code(walk->context, address, &place->code);
	/* The vDSO has one name for both word sizes. */
	if (!place->has_code || (place->code.tables && !xp_cfi_file_fits(place->code.tables, place->abi)))
		place->code.tables = NULL;
	return place->has_code;
}

/* A kernel may give its programs fewer bits of address than is usual, and a signature then has more. */
static bool find_code_in_fewer_bits(struct place *place)
{
	const uint64_t pc = place->registers.pc;

	for (unsigned int bits = place->abi->unsigned_bits; bits > LEAST_ADDRESS_BITS;) {
		place->registers.pc = pc & ~(UINT64_MAX << --bits);
		if (find_code(place))
			return true;
	}
	place->registers.pc = pc;
	return false;
}

/* A return address must be in mapped code or, where the mappings are not known, at least not in the stack. */
static bool is_in_code(struct place *place)
{
	const uint64_t pc = place->registers.pc;
	const uint64_t sp = place->registers.sp;

	if (place->walk->find_code)
		return find_code(place) || find_code_in_fewer_bits(place);
	if (pc < LOWEST_CODE || pc >= place->walk->arch->user_end)
		return false;
	return MIN(pc - sp, sp - pc) > MAX_STACK_SIZE;
}

static union xp_rule rule_at(const struct place *place, uint64_t address)
{
	if (!place->code.tables)
		return (union xp_rule){.kind = XP_RULE_NONE};
	return xp_cfi_rule(place->walk->cfi, place->code.tables, address - place->code.bias);
}

/* The last frame's address was put on the stack by no call, so it is that byte which names it, and not the one before.
 */
static void name_exactly(const struct place *place)
{
	if (place->site->nr_frames > 1)
		place->site->frames[place->site->nr_frames - 1] += place->walk->arch->call_site_offset;
}

static enum xp_step stuck(struct place *place, enum xp_cut why)
{
	place->why = why;
	return XP_STEP_STUCK;
}

/* For a frame that a table says has a link. */
static enum xp_step step_by_link(struct place *place)
{
	const struct xp_windows *windows = place->walk->windows;

	place->is_linked = true;
	if (xp_follow_link(place->abi, windows, &place->registers))
		return XP_STEP_CALLER;
	if (xp_follow_chain(place->abi, windows, &place->next_link, &place->registers))
		return XP_STEP_CALLER;
	return stuck(place, XP_CUT_UNREADABLE);
}

static enum xp_step step_by_rule(struct place *place, union xp_rule rule)
{
	const struct xp_program_walk *walk = place->walk;
	struct xp_registers *registers = &place->registers;
	const uint64_t offset = xp_call_site(walk->arch, registers) - place->code.bias;
	enum xp_evaluation finding;

	if (rule.is_signal_frame && !registers->interrupted)
		name_exactly(place);
	if (rule.kind == XP_RULE_OTHER || place->keeps_all)
		finding = xp_cfi_full_step(walk->cfi, place->code.tables, offset, walk->windows, registers);
	else
		finding = xp_cfi_short_step(place->abi, rule, walk->windows, registers);
	if (finding == XP_FOUND) {
		place->is_linked = rule.has_link;
		place->next_link = 0;
		/* Some threads and coroutines begin with a return address of 0. */
		return registers->pc || registers->interrupted ? XP_STEP_CALLER : XP_STEP_OUTERMOST;
	}
	if (!rule.has_link || (registers->is_fp_lost && !place->next_link))
		return stuck(place, finding == XP_NEEDS_MEMORY ? XP_CUT_UNREADABLE : XP_CUT_BAD_RULE);

	const enum xp_step step = step_by_link(place);

	/* A function that has realigned its stack has a gap above its link. */
	registers->is_sp_lost |= rule.kind == XP_RULE_OTHER;
	return step;
}

/* Whether a return address is in truth the first byte of a function, before which there is only padding. */
static bool is_function_start(const struct place *place)
{
	const struct xp_registers *registers = &place->registers;

	if (registers->interrupted || registers->pc > place->code.last)
		return false;
	if (rule_at(place, xp_call_site(place->walk->arch, registers)).kind != XP_RULE_NONE)
		return false;
	return rule_at(place, registers->pc).kind == XP_RULE_FROM_SP;
}

/* In code that keeps no frame pointer the register may point anywhere, and the chain has followed it there. */
static bool may_follow_chain(const struct place *place)
{
	const struct xp_registers *registers = &place->registers;

	if (place->next_link)
		return true;
	return registers->fp - registers->sp <= MAX_STACK_SIZE && !(registers->fp & (place->abi->word_size - 1));
}

static enum xp_step follow_frame_pointer(struct place *place)
{
	const struct xp_program_walk *walk = place->walk;
	const enum xp_step step = xp_frame_pointer_step(walk->arch, walk->windows, &place->registers);

	/* A 0 ends a chain, but it is also what such code often has in the register. */
	if (step == XP_STEP_OUTERMOST && !place->is_linked)
		return XP_STEP_STUCK;
	if (step != XP_STEP_STUCK || !may_follow_chain(place))
		return step;
	if (xp_follow_chain(place->abi, walk->windows, &place->next_link, &place->registers))
		return XP_STEP_CALLER;
	/* Links may go on beyond the windows, unless a chain shows that they do not. */
	if (place->is_linked && !walk->windows->chain.count)
		place->why = XP_CUT_UNREADABLE;
	return XP_STEP_STUCK;
}

static enum xp_step step_by_guess(struct place *place)
{
	place->why = place->has_code ? XP_CUT_NO_TABLES : XP_CUT_UNKNOWN_CODE;
	place->site->flags |= XP_STACK_GUESSED;

	const enum xp_step step = follow_frame_pointer(place);

	place->is_linked = true;
	/* The register has pointed at data that holds a pointer to a function. */
	if (step == XP_STEP_CALLER && find_code(place) && is_function_start(place))
		return XP_STEP_STUCK;
	return step;
}

/* If that leads to no code, the place is left as it was. */
static bool step_by_frame_size(struct place *place)
{
	const struct xp_program_walk *walk = place->walk;

	if (!walk->find_frame_size || !place->has_code || place->registers.is_32bit)
		return false;

	const struct xp_frame_size *size =
		walk->find_frame_size(walk->context, xp_call_site(walk->arch, &place->registers));
	struct place caller = *place;

	if (!size || size->fp_offset < INT16_MIN)
		return false;

	const union xp_rule rule = {
		.kind = XP_RULE_FROM_SP,
		.cfa_offset = size->cfa_offset,
		.return_offset = (int16_t)-place->abi->word_size,
		.fp_offset = (int16_t)size->fp_offset,
	};

	if (xp_cfi_short_step(place->abi, rule, walk->windows, &caller.registers) != XP_FOUND || !find_code(&caller))
		return false;
	*place = caller;
	place->is_linked = false;
	place->site->flags |= XP_STACK_GUESSED;
	return true;
}

/*
 * With no rule, nothing shows whether the link register is stale. Then the function seems to call itself, which is
 * better than a leaf with the wrong caller. In a file that has tables, code without a rule is a stub, and has no frame.
 */
static bool step_by_link_register(struct place *place)
{
	struct place caller = *place;

	caller.registers.pc = xp_unsaved_link_register(place->abi, place->walk->windows, &place->registers);
	caller.registers.is_sp_lost = !place->code.tables;
	xp_enter_caller(&caller.registers);
	if (!caller.registers.pc || !is_in_code(&caller))
		return false;
	*place = caller;
	place->site->flags |= XP_STACK_GUESSED;
	return true;
}

static enum xp_step step_without_rule(struct place *place)
{
	const struct xp_program_walk *walk = place->walk;

	if (walk->arch->user_frame_step(walk->windows, &place->registers) == XP_STEP_CALLER) {
		if (place->registers.interrupted)
			name_exactly(place);
		place->is_linked = false;
		place->next_link = 0;
		return XP_STEP_CALLER;
	}
	if ((place->registers.has_lr && step_by_link_register(place)) || step_by_frame_size(place))
		return XP_STEP_CALLER;
	/* makecontext() has a coroutine return there. */
	if (is_function_start(place)) {
		name_exactly(place);
		return XP_STEP_OUTERMOST;
	}
	return step_by_guess(place);
}

/*
 * In Go for x86-64 every function that has a frame has a link, which also leads from one stack to another. One that has
 * no frame and yet makes a call is assembly that has changed stacks, which its rule does not tell.
 */
static enum xp_step step_in_go(struct place *place, union xp_rule rule)
{
	const struct xp_registers *registers = &place->registers;
	const uint64_t link = registers->sp + rule.cfa_offset - 2 * (uint64_t)place->abi->word_size;

	/* A goroutine returns to the second byte of goexit(), where no call can end. */
	if (rule.kind == XP_RULE_GO_START && !registers->interrupted)
		return XP_STEP_OUTERMOST;
	if (registers->is_32bit || place->abi->has_link_register)
		return step_by_rule(place, rule);
	if (registers->interrupted && registers->fp != link)
		return step_by_rule(place, rule);
	if (registers->interrupted || rule.cfa_offset > place->abi->word_size)
		return step_by_link(place);
	return step_by_guess(place);
}

/* It may take many at once. */
static bool take_plain_steps(struct place *place)
{
	if (place->keeps_all)
		return false;
	if (!xp_walk_plain_frames(place->walk, &place->code, &place->registers, place->site, &place->is_linked))
		return false;
	place->next_link = 0;
	return true;
}

static enum xp_step step_out(struct place *place)
{
	const union xp_rule rule = rule_at(place, xp_call_site(place->walk->arch, &place->registers));

	place->why = XP_CUT_UNKNOWN_CODE;
	switch (rule.kind) {
	case XP_RULE_NONE:
		return step_without_rule(place);
	case XP_RULE_OUTERMOST:
		return XP_STEP_OUTERMOST;
	case XP_RULE_GO:
	case XP_RULE_GO_START:
		return step_in_go(place, rule);
	case XP_RULE_FROM_SP:
	case XP_RULE_FROM_FP:
		return take_plain_steps(place) ? XP_STEP_CALLER : step_by_rule(place, rule);
	default:
		return step_by_rule(place, rule);
	}
}

/* Where a _start() in C would have its return address, Linux has put argc. Then comes argv, which ends in NULL. */
static bool has_reached_arguments(const struct place *place)
{
	const struct xp_registers *registers = &place->registers;
	const unsigned int word = place->abi->word_size;
	uint64_t first, end;

	if (registers->pc >= LOWEST_CODE)
		return false;
	/* Beyond the windows, it must do that the tables have led here and the chain ends here. */
	if (place->next_link)
		return place->next_link == place->walk->windows->chain.count &&
		       !(place->site->flags & XP_STACK_GUESSED);
	if (!xp_read_number(place->walk->windows, registers->sp, word, &first) ||
	    first - registers->sp > MAX_STACK_SIZE)
		return false;
	return xp_read_number(place->walk->windows, registers->sp + registers->pc * word, word, &end) && !end;
}

static void walk_up(const struct xp_program_walk *walk, bool keeps_all, struct xp_site *site)
{
	struct place place = {
		.walk = walk,
		.abi = xp_abi_of(walk->arch, &walk->registers),
		.site = site,
		.keeps_all = keeps_all,
		.registers = walk->registers,
	};

	find_code(&place);
	for (;;) {
		const enum xp_step step = step_out(&place);

		if (step == XP_STEP_OUTERMOST)
			return;
		if (step != XP_STEP_CALLER) {
			xp_site_cut(site, place.why);
			return;
		}
		if (!is_in_code(&place)) {
			if (!has_reached_arguments(&place))
				xp_site_cut(site, place.why);
			return;
		}
		if (!xp_add_frame(walk->arch, walk->depth, XENOPROF_MODE_USER, &place.registers, site))
			return;
	}
}

/* Few stacks have a rule that needs any other register than pc, sp and fp. Those are walked a second time. */
void xp_unwind_program(const struct xp_program_walk *walk, struct xp_site *site)
{
	uint8_t head[XP_SITE_HEAD];

	if (!xp_abi_of(walk->arch, &walk->registers)->word_size) {
		xp_site_cut(site, XP_CUT_32BIT);
		return;
	}
	memcpy(head, site, sizeof(head));
	walk_up(walk, false, site);
	if (site->cut != XP_CUT_BAD_RULE)
		return;
	memcpy(site, head, sizeof(head));
	walk_up(walk, true, site);
}
