/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Named stacks, each kept once. A stack is a list of locations, and a location has the frames of one address. */
#ifndef XP_ANALYSIS_STACKS_H
#define XP_ANALYSIS_STACKS_H

#include "recording/site.h"

/* One frame of a named stack. A gap stands for unknown callers. It has no padding, so that it can be a key. */
struct xp_frame {
	uint32_t image, symbol;
	uint32_t place; /* for xp_profile_place(), with the address or line that the query asks of frames; or 0 */
	uint16_t layer;
	uint8_t is_gap, is_inlined;
};

/* Of a stack, with the gap that ends one that is cut. */
#define XP_MAX_STACK_LOCATIONS (XP_MAX_FRAMES + 1)
/* The same with its inlined functions. */
#define XP_MAX_STACK_DEPTH 1024

/* All zero is empty. Both kinds of list have the innermost first. */
struct xp_stacks {
	struct xp_interner locations; /* lists of frames, of which all but the last are inlined */
	struct xp_interner lists;     /* lists of locations */
	size_t most_frames;	      /* of any location */
};

/* The frames of a stack, innermost first. */
struct xp_stack {
	size_t depth;
	struct xp_frame frames[XP_MAX_STACK_DEPTH];
};

/* These two give its number, or XP_NONE if out of memory. In the second, each frame is a location. */
uint32_t xp_add_location(struct xp_stacks *stacks, const struct xp_frame *frames, size_t count);
uint32_t xp_add_plain_stack(struct xp_stacks *stacks, const struct xp_frame *frames, size_t depth);
/* Where these would make too deep a stack, outer ones lose their inlined frames. Returns whether any has. */
bool xp_fit_locations(struct xp_stacks *stacks, uint32_t *locations, size_t count);
void xp_get_stack(const struct xp_stacks *stacks, uint32_t number, struct xp_stack *stack);
void xp_stacks_free(struct xp_stacks *stacks);

static inline const uint32_t *xp_stack_locations(const struct xp_stacks *stacks, uint32_t number, size_t *count)
{
	*count = stacks->lists.entries.items[number].size / sizeof(uint32_t);
	return xp_interned_key(&stacks->lists, number);
}

static inline const struct xp_frame *xp_location_frames(const struct xp_stacks *stacks, uint32_t location,
							size_t *count)
{
	*count = stacks->locations.entries.items[location].size / sizeof(struct xp_frame);
	return xp_interned_key(&stacks->locations, location);
}

static inline uint32_t xp_location_count(const struct xp_stacks *stacks)
{
	return (uint32_t)stacks->locations.entries.count;
}

#endif
