// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds an overlay as a merge sort would: the later half of the ranges is laid over the earlier. */
#include "host/overlay.h"

static bool add_piece(struct xp_overlay *overlay, uint64_t start, uint32_t range)
{
	if (overlay->pieces.count && overlay->pieces.items[overlay->pieces.count - 1].range == range)
		return true;

	struct xp_overlay_piece *piece = xp_push(&overlay->pieces);

	if (piece)
		*piece = (struct xp_overlay_piece){.start = start, .range = range};
	return piece;
}

static bool add_range(struct xp_overlay *overlay, uint32_t number, uint64_t start, uint64_t end)
{
	if (start >= end)
		return add_piece(overlay, 0, XP_NONE);
	if (start && !add_piece(overlay, 0, XP_NONE))
		return false;
	return add_piece(overlay, start, number) && add_piece(overlay, end, XP_NONE);
}

static bool merge(struct xp_overlay *overlay, const struct xp_overlay *lower, const struct xp_overlay *upper)
{
	const struct xp_overlay_piece *below = lower->pieces.items;
	const struct xp_overlay_piece *above = upper->pieces.items;

	for (;;) {
		const bool has_below = below + 1 < lower->pieces.items + lower->pieces.count;
		const bool has_above = above + 1 < upper->pieces.items + upper->pieces.count;
		const uint32_t on_top = above->range != XP_NONE ? above->range : below->range;

		if (!add_piece(overlay, MAX(below->start, above->start), on_top))
			return false;
		if (!has_below && !has_above)
			return true;

		const uint64_t next =
			MIN(has_below ? below[1].start : UINT64_MAX, has_above ? above[1].start : UINT64_MAX);

		if (has_below && below[1].start == next)
			below++;
		if (has_above && above[1].start == next)
			above++;
	}
}

bool xp_overlay_build(struct xp_overlay *overlay, xp_range_getter *get, const void *context, uint32_t first,
		      uint32_t count)
{
	if (count == 1) {
		uint64_t start, end;

		get(context, first, &start, &end);
		return add_range(overlay, first, start, end);
	}

	const uint32_t half = count / 2;
	struct xp_overlay lower = {0};
	struct xp_overlay upper = {0};
	bool ok = xp_overlay_build(&lower, get, context, first, half);

	if (ok)
		ok = xp_overlay_build(&upper, get, context, first + half, count - half);
	if (ok)
		ok = merge(overlay, &lower, &upper);
	free(lower.pieces.items);
	free(upper.pieces.items);
	return ok;
}

bool xp_overlay_join(struct xp_overlay *overlay, const struct xp_overlay *parts, uint32_t count)
{
	if (count == 2)
		return merge(overlay, &parts[0], &parts[1]);

	struct xp_overlay lower = {0};
	struct xp_overlay upper = {0};
	bool ok = xp_overlay_join(&lower, parts, count / 2);

	if (ok)
		ok = xp_overlay_join(&upper, parts + count / 2, count / 2);
	if (ok)
		ok = merge(overlay, &lower, &upper);
	free(lower.pieces.items);
	free(upper.pieces.items);
	return ok;
}

uint32_t xp_overlay_find(const struct xp_overlay *overlay, uint64_t address, struct xp_span *around)
{
	const struct xp_overlay_piece *pieces = overlay->pieces.items;
	size_t low = 0;
	size_t high = overlay->pieces.count;

	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		if (pieces[middle].start <= address)
			low = middle;
		else
			high = middle;
	}
	xp_span_split(around, address, pieces[low].start);
	if (high < overlay->pieces.count)
		xp_span_split(around, address, pieces[high].start);
	return pieces[low].range;
}
