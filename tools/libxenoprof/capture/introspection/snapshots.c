// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares each snapshot of a guest with the last, and sets their pace. */
#include "capture/introspection/item.h"
#include "capture/introspection/snapshots.h"

/* So that a guest cannot fill the disk. The first is for each file. */
enum { MAX_IDS = 1 << 24, MAX_ITEM_SIZE = PATH_MAX + 256 };
enum { DELAY_FACTOR = 9, SNAPSHOTS_IN_MEAN = 16 };

static bool emit_item(const struct xp_snapshot_log *log, struct xp_sink *sink, uint32_t index)
{
	const struct xp_interned *interned = &log->items.entries.items[index];
	struct xp_snapshot_item item;

	if (!xp_snapshot_item_decode(xp_interned_key(&log->items, index), interned->size, &item))
		return false;

	const struct xp_fact fact = {
		.kind = XP_FACT_GUEST_ENTRY,
		.entry.domain = log->domain,
		.entry.id = interned->value,
		.entry.time = log->ended,
		.entry.page_table = item.page_table,
		.entry.pid = item.pid,
		.entry.start = item.start,
		.entry.end = item.end,
		.entry.offset = item.offset,
		.texts = {item.name, item.identity},
	};

	xp_emit_fact(sink, &fact);
	return true;
}

static bool intern_items(struct xp_cursor in, struct xp_interner *items)
{
	while (in.at < in.end) {
		const uint64_t size = xp_get_bounded(&in, MAX_ITEM_SIZE);

		if (in.failed || size > (uint64_t)(in.end - in.at))
			return false;
		if (xp_intern(items, in.at, size) == XP_NONE)
			return false;
		in.at += size;
	}
	return true;
}

/* An item that is still there keeps its id. One that has gone was last seen in the snapshot before. */
static void carry_over_items(const struct xp_snapshot_log *log, struct xp_sink *sink, struct xp_interner *current)
{
	for (uint32_t i = 0; i < log->items.entries.count; i++) {
		const struct xp_interned *old = &log->items.entries.items[i];
		const uint32_t index = xp_intern_find(current, xp_interned_key(&log->items, i), old->size);
		const struct xp_fact gone = {
			.kind = XP_FACT_GUEST_ENTRY_GONE,
			.entry = {.domain = log->domain, .id = old->value, .time = log->began},
		};

		if (index < current->entries.count)
			current->entries.items[index].value = old->value;
		else
			xp_emit_fact(sink, &gone);
	}
}

static bool emit_new_items(struct xp_snapshot_log *log, struct xp_sink *sink)
{
	for (uint32_t i = 0; i < log->items.entries.count; i++) {
		uint64_t *id = &log->items.entries.items[i].value;

		if (*id)
			continue;
		*id = ++log->last_id;
		if (*id - log->last_id_before_file >= MAX_IDS || !emit_item(log, sink, i))
			return false;
	}
	return true;
}

bool xp_snapshot_log_add(struct xp_snapshot_log *log, struct xp_sink *sink, struct xp_cursor items, uint64_t began,
			 uint64_t ended)
{
	const struct xp_fact snapshot = {.kind = XP_FACT_SNAPSHOT, .entry = {.domain = log->domain, .time = began}};
	struct xp_interner current = {0};
	const bool is_sound = intern_items(items, &current);

	if (is_sound)
		carry_over_items(log, sink, &current);
	xp_interner_free(&log->items);
	log->items = current;
	log->began = began;
	log->ended = ended;
	if (!is_sound || !emit_new_items(log, sink)) {
		xp_interner_clear(&log->items);
		return false;
	}
	xp_emit_fact(sink, &snapshot);
	return true;
}

/* The mean spreads the delay for one stalled snapshot over many, since a long gap leaves processes without names. */
uint64_t xp_snapshot_log_delay(struct xp_snapshot_log *log, uint64_t took_ns)
{
	log->mean_ns = (log->mean_ns * (SNAPSHOTS_IN_MEAN - 1) + took_ns) / SNAPSHOTS_IN_MEAN;
	return log->mean_ns * DELAY_FACTOR;
}

void xp_snapshot_log_describe(struct xp_snapshot_log *log, struct xp_sink *sink)
{
	log->last_id_before_file = log->last_id;
	for (uint32_t i = 0; i < log->items.entries.count; i++)
		emit_item(log, sink, i);
}
