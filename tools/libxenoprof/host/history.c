// SPDX-License-Identifier: GPL-2.0-or-later
/* A JIT compiler can make millions of changes. So each sums up those before it, and the mappings have an index. */
#include "host/by_time.h"
#include "host/history.h"

static void get_range(const void *changes, uint32_t number, uint64_t *start, uint64_t *end)
{
	const struct xp_change *change = &((const struct xp_change *)changes)[number];

	*start = change->kind == XP_MAPPED ? change->mapping.start : 0;
	*end = change->kind == XP_MAPPED ? change->mapping.end : 0;
}

static struct xp_ranges ranges_of(const struct xp_history *history, size_t first, size_t end)
{
	return (struct xp_ranges){.get = get_range, .context = history->changes.items, .first = first, .end = end};
}

static void summarize(struct xp_change *changes, uint32_t index)
{
	static const struct xp_history_summary empty = {
		.origin = XP_NONE, .birth = XP_NONE, .fork = XP_NONE, .named = XP_NONE, .program = XP_NONE};
	struct xp_change *change = &changes[index];
	struct xp_history_summary summary = index ? change[-1].summary : empty;

	if (change->kind == XP_MAPPED) {
		/* An exec maps the program before any library. */
		if (summary.program == XP_NONE && change->maps_file)
			summary.program = index;
	} else if (change->kind == XP_RENAMED) {
		summary.named = index;
	} else {
		summary.origin = index;
		summary.named = change->kind == XP_FORKED ? XP_NONE : index;
		summary.program = XP_NONE;
		if (change->kind != XP_SEEN)
			summary.birth = index;
		if (change->kind == XP_FORKED)
			summary.fork = index;
	}
	change->summary = summary;
}

bool xp_history_settle(struct xp_history *history)
{
	const size_t first = xp_sort_in(&history->changes, time, history->mappings.count);

	for (size_t i = first; i < history->changes.count; i++)
		summarize(history->changes.items, (uint32_t)i);
	return xp_range_index_update(&history->mappings, ranges_of(history, first, history->changes.count));
}

void xp_history_free(struct xp_history *history)
{
	xp_range_index_free(&history->mappings);
	free(history->changes.items);
}

struct xp_change *xp_history_at(const struct xp_history *history, uint64_t time, struct xp_span *span)
{
	const size_t count = xp_count_by_time(&history->changes, time, time, span);

	return count ? &history->changes.items[count - 1] : NULL;
}

/* The newest mapping of an address has replaced the others. */
const struct xp_mapping *xp_history_mapping(const struct xp_history *history, const struct xp_change *last,
					    uint64_t address, struct xp_span *around)
{
	const size_t first = last->summary.origin == XP_NONE ? 0 : last->summary.origin;
	const size_t end = (size_t)(last - history->changes.items) + 1;
	const uint32_t found = xp_last_range(&history->mappings, ranges_of(history, first, end), address, around);

	return found == XP_NONE ? NULL : &history->changes.items[found].mapping;
}
