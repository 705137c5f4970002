// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel unwinds its own stack, and we unwind a copy of the program's. */
#include <asm/perf_regs.h>

#include "source/perf/stacks.h"

enum { USER_STACK_BYTES = 8192 };

/* A call chain begins with a mark of its context, and then has the PC again. */
enum { FIRST_CALLER = 2 };

/* The rest of a sample that has PERF_SAMPLE_CALLCHAIN, _REGS_USER and _STACK_USER. It points into the record. */
struct stacks {
	struct {
		uint64_t nr;
		const uint64_t *ips;
	} callchain;
	struct {
		uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE for a kernel thread, which has no registers and no stack */
		uint64_t bp, sp, ip;
	} regs;
	struct {
		const uint8_t *data;
		uint64_t dyn_size; /* how much of the data was filled in */
	} stack;
};

static struct stacks parse_stacks(const struct xp_perf_sample *sample)
{
	const uint64_t *next = sample->rest;
	struct stacks stacks = {0};

	stacks.callchain.nr = *next++;
	stacks.callchain.ips = next;
	next += stacks.callchain.nr;

	stacks.regs.abi = *next++;
	if (stacks.regs.abi == PERF_SAMPLE_REGS_ABI_NONE)
		return stacks;
	stacks.regs.bp = *next++;
	stacks.regs.sp = *next++;
	stacks.regs.ip = *next++;

	const uint64_t size = *next++;

	stacks.stack.data = (const uint8_t *)next;
	if (size)
		stacks.stack.dyn_size = next[size / sizeof(*next)];
	return stacks;
}

static bool read_user_word(void *context, uint64_t address, uint64_t *word)
{
	const struct stacks *stacks = context;
	const uint64_t offset = address - stacks->regs.sp;

	if (stacks->stack.dyn_size < sizeof(*word) || offset > stacks->stack.dyn_size - sizeof(*word))
		return false;
	*word = xp_load(stacks->stack.data + offset, sizeof(*word));
	return true;
}

void xp_perf_add_callers(struct xp_unwinder *unwinder, const struct perf_event_attr *attr, unsigned int depth,
			 const struct xp_perf_sample *record, struct xp_site *site)
{
	struct stacks stacks = parse_stacks(record);

	(void)attr;
	for (uint64_t i = FIRST_CALLER; i < stacks.callchain.nr && site->nr_frames <= depth; i++)
		xp_site_add(site, XENOPROF_MODE_KERNEL, stacks.callchain.ips[i]);
	if (site->nr_frames > depth) {
		site->flags |= XP_STACK_CUT;
		return;
	}
	if (stacks.regs.abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;

	/* A caller is named by the byte before its address, and this is where the program stood. */
	if (site->mode != XENOPROF_MODE_USER)
		xp_site_add(site, XENOPROF_MODE_USER, stacks.regs.ip + 1);
	if (stacks.regs.abi != PERF_SAMPLE_REGS_ABI_64) {
		site->flags |= XP_STACK_CUT;
		return;
	}

	const struct xp_registers registers = {
		.pc = stacks.regs.ip, .sp = stacks.regs.sp, .fp = stacks.regs.bp, .interrupted = true};
	const struct xp_windows memory = {.read = read_user_word, .context = &stacks};

	xp_unwind_from(unwinder, &registers, &memory, record->time, site);
}

void xp_perf_ask_for_stacks(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = 1;
	attr->sample_regs_user = 1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;
	attr->sample_stack_user = USER_STACK_BYTES;
}
