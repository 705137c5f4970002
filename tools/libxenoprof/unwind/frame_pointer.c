// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the chain of saved frame pointers. */
#include "unwind/frame_pointer.h"

/* The two words that a frame pointer points at. */
struct link {
	uint64_t fp, return_address;
};

static bool read_link(const struct xp_abi *abi, const struct xp_windows *windows, uint64_t fp, struct link *link)
{
	if (!xp_read_number(windows, fp, abi->word_size, &link->fp))
		return false;
	if (!xp_read_number(windows, fp + abi->word_size, abi->word_size, &link->return_address))
		return false;
	link->return_address = xp_strip_signature(abi, link->return_address);
	return true;
}

static void leave_frame(const struct xp_abi *abi, const struct link *link, struct xp_registers *registers)
{
	registers->is_sp_lost = registers->is_fp_lost || abi->has_link_register;
	if (!registers->is_fp_lost)
		registers->sp = registers->fp + 2 * (uint64_t)abi->word_size;
	registers->pc = link->return_address;
	registers->fp = link->fp;
	xp_enter_caller(registers);
}

uint64_t xp_unsaved_link_register(const struct xp_abi *abi, const struct xp_windows *windows,
				  const struct xp_registers *registers)
{
	const uint64_t address = registers->has_lr ? xp_strip_signature(abi, registers->lr) : 0;
	struct link link;

	if (!address || (read_link(abi, windows, registers->fp, &link) && link.return_address == address))
		return 0;
	return address;
}

bool xp_follow_link(const struct xp_abi *abi, const struct xp_windows *windows, struct xp_registers *registers)
{
	struct link link;

	if (registers->is_fp_lost || !read_link(abi, windows, registers->fp, &link))
		return false;
	leave_frame(abi, &link, registers);
	return true;
}

enum xp_step xp_frame_pointer_step(const struct xp_arch *arch, const struct xp_windows *windows,
				   struct xp_registers *registers)
{
	const struct xp_abi *abi = xp_abi_of(arch, registers);
	const uint64_t fp = registers->fp;

	if (registers->is_fp_lost)
		return XP_STEP_STUCK;
	/* The chain ends in a saved 0. In code that was interrupted, the register may hold anything. */
	if (!fp && !registers->interrupted)
		return XP_STEP_OUTERMOST;
	if (fp < registers->sp || fp & (abi->word_size - 1))
		return XP_STEP_STUCK;
	return xp_follow_link(abi, windows, registers) ? XP_STEP_CALLER : XP_STEP_STUCK;
}

/* Which link of the chain lies at that address. All those before it must be in the windows, and agree with them. */
static bool find_link(const struct xp_abi *abi, const struct xp_windows *windows, uint64_t address, size_t *index)
{
	const struct xp_chain *chain = &windows->chain;
	struct link link = {.fp = chain->fp};

	for (*index = 0; *index < chain->count; ++*index) {
		if (link.fp == address)
			return true;
		if (!read_link(abi, windows, link.fp, &link) || link.return_address != chain->returns[*index])
			return false;
	}
	return false;
}

bool xp_follow_chain(const struct xp_abi *abi, const struct xp_windows *windows, size_t *next_link,
		     struct xp_registers *registers)
{
	size_t index = *next_link;

	if (!index && (registers->is_fp_lost || !find_link(abi, windows, registers->fp, &index)))
		return false;
	if (index >= windows->chain.count)
		return false;
	leave_frame(abi, &(struct link){.return_address = windows->chain.returns[index]}, registers);
	registers->is_fp_lost = true;
	*next_link = index + 1;
	return true;
}
