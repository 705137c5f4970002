/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies the parts of a guest's stacks that the recorder needs to unwind them, as the windows of Xen's ABI. */
#ifndef XP_SOURCE_KVM_BPF_STACKS_H
#define XP_SOURCE_KVM_BPF_STACKS_H

#include "source/kvm/bpf/memory.h"

enum { PROGRAM_WINDOW = 8192, FRED_PADDING = 2 * WORD, USER_PRIVILEGE = 3 };

/* The end of the registers that Linux saves at the top of a task's kernel stack. */
struct saved_frame {
	uint64_t pc, cs, flags, sp, ss;
};

/* A stack ends at a guard page. Returns the size of the copy, which ends the data; or 0. */
static inline uint64_t add_window(struct work *work, const struct xp_kvm_orders *orders, uint64_t address,
				  uint64_t most)
{
	const uint64_t offset = work->size + sizeof(struct xenoprof_window);

	if (offset >= XENOPROF_MAX_STACK_BYTES || address % WORD)
		return 0;
	if (most > XENOPROF_MAX_STACK_BYTES - offset)
		most = XENOPROF_MAX_STACK_BYTES - offset;

	const uint64_t size = copy(work, orders, address, most, offset);
	struct xenoprof_window *window = data_at(work, work->size);

	if (!size)
		return 0;
	*window = (struct xenoprof_window){.address = address, .size = (uint32_t)size};
	work->size = (uint32_t)(offset + size);
	return size;
}

static inline void add_program_stack(struct work *work, const struct xp_kvm_orders *orders, uint64_t sp)
{
	/* A 32-bit stack is aligned only to its own words. Code that realigns one may keep a pointer just below it. */
	const uint64_t aligned = sp / WORD * WORD;

	work->program_sp = sp;
	work->program_stack_at = work->size + sizeof(struct xenoprof_window);
	work->program_stack_size =
		(uint32_t)add_window(work, orders, aligned % PAGE ? aligned - WORD : aligned, PROGRAM_WINDOW);
}

/* In the window that ends the data. NULL for a kernel thread. */
static inline const struct saved_frame *find_saved_frame(struct work *work, uint64_t window_size)
{
	for (uint64_t padding = 0; padding <= FRED_PADDING; padding += FRED_PADDING) {
		if (window_size < sizeof(struct saved_frame) + padding)
			break;

		const struct saved_frame *frame = data_at(work, work->size - padding - sizeof(*frame));

		if ((frame->cs & frame->ss & USER_PRIVILEGE) == USER_PRIVILEGE && !is_kernel(frame->pc | frame->sp))
			return frame;
	}
	return NULL;
}

static inline void add_kernel_stacks(struct work *work, const struct xp_kvm_orders *orders, uint64_t sp)
{
	uint64_t size = add_window(work, orders, sp, XENOPROF_MAX_STACK_BYTES);

	if (!size)
		return;

	/* The last word of Linux's stack for interrupts points into the stack that was interrupted. */
	const uint64_t link = *(const uint64_t *)data_at(work, work->size - WORD);

	if (is_kernel(link) && link - sp >= size)
		size = add_window(work, orders, link, XENOPROF_MAX_STACK_BYTES);

	const struct saved_frame *frame = find_saved_frame(work, size);

	if (!frame)
		return;
	work->program_pc = frame->pc;
	add_program_stack(work, orders, frame->sp);
}

/* They are the first of the data. The vCPU's registers must be known. */
__noinline int add_stacks(struct work *work, const struct xp_kvm_orders *orders)
{
	if (!work)
		return 0;
	if (is_kernel(work->place.pc))
		add_kernel_stacks(work, orders, work->record.state.sp);
	else if (!is_kernel(work->record.state.sp))
		add_program_stack(work, orders, work->record.state.sp);
	work->record.windows_size = (uint16_t)work->size;
	work->record.has_stacks = true;
	return 0;
}

#endif
