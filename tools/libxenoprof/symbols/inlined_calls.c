// SPDX-License-Identifier: GPL-2.0-or-later
/* Indexes a unit's inlined calls by address. dwarf_getscopes() would walk the whole unit for each address. */
#include <dwarf.h>

#include "symbols/enomem.h"
#include "symbols/inlined_calls.h"

/* Of DIEs within DIEs. A hostile file could otherwise use up the stack. */
enum { MAX_NESTING = 256 };

/* One inlined call. */
struct xp_inline_entry {
	Dwarf_Die die;
	uint32_t caller; /* the call that it lies in, or XP_NONE */
	uint32_t depth;	 /* from 1 */
};

/* Some of the code of a call. */
struct xp_inline_range {
	uint64_t start, end;
	uint32_t call;
	uint32_t outer; /* the nearest earlier range that holds its start, or XP_NONE */
};

/* Returns its index, or XP_NONE if out of memory. */
static uint32_t add_call(struct xp_inline_index *index, Dwarf_Die *die, uint32_t caller)
{
	const uint32_t depth = caller == XP_NONE ? 1 : index->calls.items[caller].depth + 1;
	const uint32_t number = (uint32_t)index->calls.count;
	struct xp_inline_entry *call = xp_push(&index->calls);
	Dwarf_Addr base, start, end;

	if (!call)
		return XP_NONE;
	*call = (struct xp_inline_entry){.die = *die, .caller = caller, .depth = depth};
	for (ptrdiff_t at = 0;;) {
		at = XP_MARK_ENOMEM(dwarf_ranges(die, at, &base, &start, &end));
		if (at <= 0)
			return number;

		struct xp_inline_range *range = start < end ? xp_push(&index->ranges) : NULL;

		if (range)
			*range = (struct xp_inline_range){.start = start, .end = end, .call = number};
	}
}

/* A linker leaves a function that it has dropped at address 0, from where its calls may reach into real code. */
static bool was_dropped(Dwarf_Die *function)
{
	Dwarf_Addr start;

	return !dwarf_lowpc(function, &start) && !start;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it. */
static void add_children(struct xp_inline_index *index, Dwarf_Die *parent, uint32_t caller, unsigned int nesting)
{
	Dwarf_Die die;

	if (nesting == MAX_NESTING || XP_MARK_ENOMEM(dwarf_child(parent, &die)))
		return;
	do {
		const int tag = XP_MARK_ENOMEM(dwarf_tag(&die));

		if (tag == DW_TAG_inlined_subroutine)
			add_children(index, &die, add_call(index, &die, caller), nesting + 1);
		else if (tag != DW_TAG_subprogram)
			add_children(index, &die, caller, nesting + 1);
		else if (!was_dropped(&die))
			add_children(index, &die, XP_NONE, nesting + 1);
	} while (!xp_out_of_memory() && !XP_MARK_ENOMEM(dwarf_siblingof(&die, &die)));
}

/* A call is numbered before those that lie in it. */
static int compare_ranges(const void *left, const void *right)
{
	const struct xp_inline_range *a = left;
	const struct xp_inline_range *b = right;

	return a->start != b->start ? XP_ORDER(a->start, b->start) : XP_ORDER(a->call, b->call);
}

/* From that range outwards, the first that reaches the address; or XP_NONE. */
static uint32_t range_reaching(const struct xp_inline_index *index, uint32_t range, uint64_t address)
{
	while (range != XP_NONE && index->ranges.items[range].end <= address)
		range = index->ranges.items[range].outer;
	return range;
}

void xp_index_inlined_calls(struct xp_inline_index *index, Dwarf_Die *unit)
{
	add_children(index, unit, XP_NONE, 0);
	xp_sort(&index->ranges, compare_ranges);
	for (uint32_t i = 0; i < index->ranges.count; i++) {
		struct xp_inline_range *range = &index->ranges.items[i];

		range->outer = range_reaching(index, i ? i - 1 : XP_NONE, range->start);
	}
}

/* XP_NONE if the address is in none. */
static uint32_t innermost_call(const struct xp_inline_index *index, uint64_t address)
{
	const size_t count = xp_count_up_to(&index->ranges, start, address);
	const uint32_t range = range_reaching(index, count ? (uint32_t)count - 1 : XP_NONE, address);

	return range == XP_NONE ? XP_NONE : index->ranges.items[range].call;
}

/* The mangled name has the namespace and the parameters, as a symbol does. */
static const char *name_of(Dwarf_Die *die)
{
	static const unsigned int attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
	const char *name = NULL;
	Dwarf_Attribute found;

	for (size_t i = 0; !name && i < XP_COUNT(attributes); i++)
		name = XP_MARK_ENOMEM(dwarf_formstring(dwarf_attr_integrate(die, attributes[i], &found)));
	return name;
}

static struct xp_source_line place_of_call(Dwarf_Die *unit, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file))
		return (struct xp_source_line){0};
	if (dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line) || !line)
		return (struct xp_source_line){0};
	if (XP_MARK_ENOMEM(dwarf_getsrcfiles(unit, &files, NULL)))
		return (struct xp_source_line){0};
	return (struct xp_source_line){.file = dwarf_filesrc(files, file, NULL, NULL), .line = (unsigned int)line};
}

unsigned int xp_find_inlined_calls(const struct xp_inline_index *index, Dwarf_Die *unit, uint64_t linked,
				   struct xp_inlined_call *calls, unsigned int most)
{
	unsigned int count = 0;

	for (uint32_t at = innermost_call(index, linked); at != XP_NONE; at = index->calls.items[at].caller) {
		Dwarf_Die die = index->calls.items[at].die;

		if (index->calls.items[at].depth <= most)
			calls[count++] =
				(struct xp_inlined_call){.name = name_of(&die), .from = place_of_call(unit, &die)};
	}
	return count;
}

void xp_inline_index_free(struct xp_inline_index *index)
{
	free(index->calls.items);
	free(index->ranges.items);
}
