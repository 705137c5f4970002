// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinds a kernel's stack where it lies, and copies a program's as the extension would. */
#include "source/poll/stack.h"

enum { STACK_PAGES = 64 }; /* the most that are read for one stack */
/* So much of the top of a program's stack is copied, and beyond it the links of its frames. */
enum { WINDOW_SIZE = XENOPROF_MAX_STACK_BYTES, WORD = sizeof(uint64_t), LINK_SIZE = 2 * WORD };

/* A vCPU's stack, as the unwinder reads it. */
struct stack {
	struct xp_space *space;
	const struct xp_vcpu_state *state;
};

static bool read_stack(const struct stack *stack, uint64_t address, void *out, size_t size)
{
	const struct xp_vcpu_state *state = stack->state;
	const bool is_users = address < stack->space->arch->user_end && state->user_page_table;

	return xp_space_read(stack->space, is_users ? state->user_page_table : state->page_table, address, out, size);
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
	return read_stack(context, address, word, sizeof(*word));
}

/* Up to the first page that is not mapped. Returns where the copy ends. */
static uint64_t copy_window(const struct stack *stack, uint64_t address, size_t most, struct xp_buffer *out)
{
	struct xenoprof_window window = {.address = address};

	if (!xp_buffer_reserve(out, sizeof(window) + most))
		return address;

	uint8_t *start = out->data + out->size;

	while (window.size < most) {
		const uint64_t at = address + window.size;
		const uint32_t part = (uint32_t)MIN(most - window.size, XP_PAGE_SIZE - at % XP_PAGE_SIZE);

		if (!read_stack(stack, at, start + sizeof(window) + window.size, part))
			break;
		window.size += part;
	}
	memcpy(start, &window, sizeof(window));
	if (window.size)
		out->size += sizeof(window) + window.size;
	return address + window.size;
}

static void copy_program_stack(const struct stack *stack, const struct xp_registers *registers, unsigned int depth,
			       struct xp_buffer *out)
{
	const uint64_t aligned = registers->sp / WORD * WORD;
	/* Code that realigns its stack may keep the old pointer in the word below. */
	const uint64_t end = copy_window(stack, aligned % XP_PAGE_SIZE ? aligned - WORD : aligned, WINDOW_SIZE, out);
	uint64_t least = registers->sp;

	/* Each frame lies above the last, so a circle ends the walk. */
	for (uint64_t fp = registers->fp; depth && fp >= least && fp % WORD == 0; depth--) {
		if (fp + LINK_SIZE > end)
			copy_window(stack, fp, LINK_SIZE, out);
		least = fp + LINK_SIZE;
		if (!read_stack(stack, fp, &fp, sizeof(fp)))
			break;
	}
}

struct xp_stack_rest xp_poll_stack(struct xp_poller *poller, const struct xp_vcpu_state *state, struct xp_site *site)
{
	struct xp_domain_frames frames = {.memory = poller->memory, .domain = site->domain};
	struct stack stack = {.space = &poller->space, .state = state};
	const struct xp_windows memory = {.read = read_word, .context = &stack};
	const struct xp_arch *arch = xp_arch_for_paging(xp_host_arch(&poller->list.sink->host), state->paging_control);
	const struct xp_registers registers = {
		.pc = state->pc,
		.sp = state->sp,
		.fp = state->fp,
		.lr = state->lr,
		.has_lr = state->lr != 0,
		.interrupted = true,
		.is_32bit = !state->is_64bit,
	};

	if (!poller->unwinder || !state->has_64bit_kernel || (state->in_kernel && !state->is_64bit)) {
		xp_site_cut(site, poller->unwinder ? XP_CUT_32BIT : XP_CUT_NOT_READ);
		return (struct xp_stack_rest){0};
	}
	if (!arch) {
		xp_site_cut(site, XP_CUT_UNREADABLE);
		return (struct xp_stack_rest){0};
	}
	poller->space.arch = arch;
	poller->space.source = (struct xp_frame_source){.read = xp_read_mapped_frames, .context = &frames};
	xp_space_forget(&poller->space, STACK_PAGES);
	site->flags |= XP_STACK_APPROXIMATE;

	struct xp_stack_rest rest = xp_unwind_kernel_from(poller->unwinder, &registers, &memory, site);
	struct xp_buffer *window = &poller->window;

	window->size = 0;
	if (rest.has_program)
		copy_program_stack(&stack, &rest.registers, poller->list.sink->host.depth, window);
	rest.windows = (struct xp_windows){.first = window->data,
					   .end = window->size ? window->data + window->size : window->data};
	return rest;
}
