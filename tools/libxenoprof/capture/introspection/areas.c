// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks the areas of a process's address space: a list before Linux 6.1, and a maple tree from then on. */
#include "capture/introspection/linux.h"

enum { MAX_TREE_HEIGHT = 12, MAX_SLOTS = 32 };

/* The low bits of a pointer to a node of the tree say what kind that is. */
enum { NODE_BITS_MASK = 0xff, NODE_TAG_MASK = 3, NODE_TAG = 2, NODE_TYPE_SHIFT = 3, NODE_TYPE_MASK = 0xf };
enum { NODE_LEAF = 1, NODE_RANGE = 2, NODE_GAP_RANGE = 3 };

/* The last address that a slot holds. The final slot in use has no pivot, or one of 0, and ends where its node does. */
static uint64_t pivot_of(struct xp_guest *guest, uint64_t node, const struct xp_member_place *pivots, size_t index,
			 uint64_t node_last)
{
	const size_t at = index * sizeof(uint64_t);

	if (at >= pivots->size)
		return node_last;

	const uint64_t pivot = xp_guest_word(guest, node + pivots->offset + at, sizeof(pivot));

	if (!pivot && index > 0)
		return node_last;
	return pivot;
}

/* Visit the areas below a node, which holds the addresses up to last. */
static void visit_node(struct xp_area_walk *walk, uint64_t pointer, uint64_t last, unsigned int height)
{
	const struct xp_member_place *members = walk->guest->members;
	const unsigned int type = (pointer >> NODE_TYPE_SHIFT) & NODE_TYPE_MASK;
	const struct xp_member_place *pivots = &members[type == NODE_GAP_RANGE ? XP_GAP_RANGE_PIVOTS : XP_RANGE_PIVOTS];
	const struct xp_member_place *slots = &members[type == NODE_GAP_RANGE ? XP_GAP_RANGE_SLOTS : XP_RANGE_SLOTS];
	const size_t nr_slots = MIN(slots->size / sizeof(uint64_t), MAX_SLOTS);
	const uint64_t node = pointer & ~(uint64_t)NODE_BITS_MASK;

	if (type < NODE_LEAF || type > NODE_GAP_RANGE || height > MAX_TREE_HEIGHT)
		return;
	for (size_t i = 0; i < nr_slots && walk->steps < XP_MAX_STEPS; i++) {
		const uint64_t pivot = pivot_of(walk->guest, node, pivots, i, last);
		const uint64_t slot = xp_guest_word(walk->guest, node + slots->offset + i * sizeof(slot), sizeof(slot));
		const bool is_wanted = slot && pivot >= walk->from;

		walk->steps++;
		if (is_wanted && type == NODE_LEAF)
			walk->visit(walk->context, slot);
		else if (is_wanted)
			visit_node(walk, slot, pivot, height + 1);
		if (pivot >= MIN(last, walk->last))
			break;
	}
}

static void visit_list(struct xp_area_walk *walk, uint64_t area)
{
	struct xp_guest *guest = walk->guest;

	for (; area && walk->steps < XP_MAX_STEPS; area = xp_guest_member(guest, area, XP_AREA_NEXT)) {
		walk->steps++;
		if (xp_guest_member(guest, area, XP_AREA_START) > walk->last)
			break;
		if (xp_guest_member(guest, area, XP_AREA_END) > walk->from)
			walk->visit(walk->context, area);
	}
}

void xp_guest_visit_areas(struct xp_area_walk *walk, uint64_t mm)
{
	const uint64_t tree = xp_guest_member(walk->guest, mm, XP_MM_AREAS);

	if ((tree & NODE_TAG_MASK) == NODE_TAG)
		visit_node(walk, tree, UINT64_MAX, 0);
	else
		visit_list(walk, xp_guest_member(walk->guest, mm, XP_MM_AREA_LIST));
}
