// SPDX-License-Identifier: GPL-2.0-or-later
/* Between a stack's frames and its locations. */
#include "analysis/stacks.h"

uint32_t xp_add_location(struct xp_stacks *stacks, const struct xp_frame *frames, size_t count)
{
	stacks->most_frames = MAX(stacks->most_frames, count);
	return xp_intern(&stacks->locations, frames, count * sizeof(*frames));
}

uint32_t xp_add_plain_stack(struct xp_stacks *stacks, const struct xp_frame *frames, size_t depth)
{
	uint32_t locations[XP_MAX_STACK_LOCATIONS] = {0};

	for (size_t i = 0; i < depth; i++)
		locations[i] = xp_add_location(stacks, &frames[i], 1);
	return xp_out_of_memory() ? XP_NONE : xp_intern(&stacks->lists, locations, depth * sizeof(*locations));
}

bool xp_fit_locations(struct xp_stacks *stacks, uint32_t *locations, size_t count)
{
	/* Beyond this there is room only for one frame of each. */
	const size_t room = XP_MAX_STACK_DEPTH - XP_MAX_STACK_LOCATIONS;
	bool has_changed = false;
	size_t depth = 0;

	if (count * stacks->most_frames <= room)
		return false;
	for (size_t i = 0; i < count && !xp_out_of_memory(); i++) {
		size_t nr_frames;
		const struct xp_frame *frames = xp_location_frames(stacks, locations[i], &nr_frames);

		if (nr_frames > 1 && depth + nr_frames > room) {
			const struct xp_frame outermost = frames[nr_frames - 1];

			locations[i] = xp_add_location(stacks, &outermost, 1);
			nr_frames = 1;
			has_changed = true;
		}
		depth += nr_frames;
	}
	return has_changed;
}

void xp_get_stack(const struct xp_stacks *stacks, uint32_t number, struct xp_stack *stack)
{
	size_t nr_locations;
	const uint32_t *locations = xp_stack_locations(stacks, number, &nr_locations);
	size_t depth = 0;

	for (size_t i = 0; i < nr_locations; i++) {
		size_t count;
		const struct xp_frame *frames = xp_location_frames(stacks, locations[i], &count);

		for (size_t at = 0; at < count; at++)
			stack->frames[depth++] = frames[at];
	}
	stack->depth = depth;
}

void xp_stacks_free(struct xp_stacks *stacks)
{
	xp_interner_free(&stacks->locations);
	xp_interner_free(&stacks->lists);
}
