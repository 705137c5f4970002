// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel unwinds its own stack, and we unwind a copy of the program's. The kernel also follows the program's frame
 * pointers, which serves beyond the end of that copy.
 */
#include "source/perf/stacks.h"
#include "source/perf/registers.h"
#include "unwind/frames.h"

/* A sample takes the copy's whole size in the ring, however small the stack is. */
enum { LEAST_COPY_SIZE = 8192, MOST_COPY_SIZE = 32768 };
/* A larger copy must leave a ring enough for a busy CPU for this long. No event is much faster than the clock. */
enum { RING_MS = 250, MOST_EVENTS_PER_NS = 4 };

/* One context's part of a call chain. */
struct chain {
	uint64_t pc;
	const uint64_t *callers;
	size_t nr_callers;
};

/* The rest of a sample that has PERF_SAMPLE_CALLCHAIN, _REGS_USER and _STACK_USER. It points into the record. */
struct stacks {
	struct chain kernel, user;
	bool has_program; /* a kernel thread has no registers and no stack of one */
	struct xp_registers registers;
	struct xp_stack_copy stack;
};

/* Each part begins with a mark of its context, and then has the PC. */
static struct chain find_chain(const uint64_t *ips, size_t count, uint64_t context)
{
	size_t mark = 0;

	while (mark < count && ips[mark] != context)
		mark++;
	if (mark + 1 >= count)
		return (struct chain){0};

	const size_t first = mark + 2;
	size_t end = first;

	while (end < count && ips[end] < (uint64_t)PERF_CONTEXT_MAX)
		end++;
	return (struct chain){.pc = ips[mark + 1], .callers = ips + first, .nr_callers = end - first};
}

static void parse_stacks(const struct xp_perf_sample *sample, struct stacks *stacks)
{
	const uint64_t *next = sample->rest;
	const size_t nr_ips = *next++;

	stacks->kernel = find_chain(next, nr_ips, (uint64_t)PERF_CONTEXT_KERNEL);
	stacks->user = find_chain(next, nr_ips, (uint64_t)PERF_CONTEXT_USER);
	next += nr_ips;

	const uint64_t abi = *next++;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	stacks->has_program = true;
	stacks->registers.interrupted = true;
	stacks->registers.is_32bit = abi == PERF_SAMPLE_REGS_ABI_32;
	next = xp_perf_take_registers(next, &stacks->registers);

	const uint64_t size = *next++;
	const uint64_t filled_size = size ? next[size / sizeof(*next)] : 0;

	if (filled_size >= sizeof(*next))
		stacks->stack = (struct xp_stack_copy){
			.address = stacks->registers.sp, .bytes = (const uint8_t *)next, .size = filled_size};
}

void xp_perf_add_callers(struct xp_unwinder *unwinder, unsigned int depth, const struct xp_perf_sample *record,
			 struct xp_site *site)
{
	struct stacks stacks = {0};

	parse_stacks(record, &stacks);
	for (size_t i = 0; i < stacks.kernel.nr_callers; i++)
		if (!xp_add_caller(depth, XENOPROF_MODE_KERNEL, stacks.kernel.callers[i], site))
			return;
	if (!stacks.has_program)
		return;
	if (site->mode != XENOPROF_MODE_USER &&
	    !xp_add_frame(xp_unwinder_arch(unwinder), depth, XENOPROF_MODE_USER, &stacks.registers, site))
		return;

	struct xp_windows memory = {.single = stacks.stack};

	if (stacks.user.pc == stacks.registers.pc)
		memory.chain = (struct xp_chain){
			.fp = stacks.registers.fp, .returns = stacks.user.callers, .count = stacks.user.nr_callers};
	xp_unwind_from(unwinder, &stacks.registers, &memory, record->time, site);
}

void xp_perf_ask_for_stacks(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	/* Some kernels refuse to give their own chain to whoever may not sample them. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->sample_regs_user = xp_perf_register_mask();
	attr->sample_stack_user = LEAST_COPY_SIZE;
}

void xp_perf_fit_stacks(struct perf_event_attr *attr, size_t ring_size)
{
	const bool is_timer = attr->type == PERF_TYPE_SOFTWARE;
	const uint64_t period_ns = is_timer ? attr->sample_period : attr->sample_period / MOST_EVENTS_PER_NS;
	const uint64_t nr_samples = RING_MS * XP_NS_PER_MS / MAX(period_ns, 1);

	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return;
	while (attr->sample_stack_user < MOST_COPY_SIZE && 2 * nr_samples * attr->sample_stack_user <= ring_size)
		attr->sample_stack_user *= 2;
}
