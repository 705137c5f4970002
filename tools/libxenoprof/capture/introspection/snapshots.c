// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/introspection/introspector.h"

/* So that a guest cannot fill the disk. */
enum { MAX_IDS = 1 << 24, MAX_ITEM_SIZE = PATH_MAX + 256 };
enum { REST_FACTOR = 9, LOOKS_IN_MEAN = 16 };

static bool emit_item(const struct xp_looks *looks, struct xp_sink *output, const struct xp_interner *items,
		      uint32_t index)
{
	const uint8_t *bytes = xp_interned_key(items, index);
	struct xp_cursor in = {bytes, bytes + items->entries.items[index].size, false};
	struct xp_fact fact = {
		.kind = XP_FACT_GUEST_ENTRY,
		.entry = {.domain = looks->domain, .id = items->entries.items[index].value, .time = looks->ended}};

	fact.entry.page_table = xp_get_varint(&in);
	fact.entry.pid = xp_get_varint(&in);
	fact.entry.start = xp_get_varint(&in);
	fact.entry.end = xp_get_varint(&in);
	fact.entry.offset = xp_get_varint(&in);
	xp_get_varint(&in);
	xp_get_varint(&in);
	fact.texts[0] = xp_get_string(&in);
	fact.texts[1] = xp_get_string(&in);
	if (!in.failed)
		xp_emit_fact(output, &fact);
	return !in.failed;
}

static bool gather(struct xp_cursor in, struct xp_interner *items)
{
	while (in.at < in.end) {
		const uint64_t size = xp_get_bounded(&in, MAX_ITEM_SIZE);

		if (in.failed || size > (uint64_t)(in.end - in.at) || xp_intern(items, in.at, size) == XP_NONE)
			return false;
		in.at += size;
	}
	return true;
}

bool xp_looks_add(struct xp_looks *looks, struct xp_sink *output, struct xp_cursor items, uint64_t began,
		  uint64_t ended)
{
	struct xp_interner now = {0};
	bool ok = gather(items, &now);

	for (uint32_t i = 0; ok && i < looks->items.entries.count; i++) {
		const struct xp_interned *old = &looks->items.entries.items[i];
		const uint32_t still = xp_intern_find(&now, xp_interned_key(&looks->items, i), old->size);

		if (still < now.entries.count)
			now.entries.items[still].value = old->value;
		else
			xp_emit_fact(output, &(struct xp_fact){.kind = XP_FACT_GUEST_ENTRY_GONE,
							       .entry = {.domain = looks->domain,
									 .id = old->value,
									 .time = looks->began}});
	}
	looks->began = began;
	looks->ended = ended;
	for (uint32_t i = 0; ok && i < now.entries.count; i++)
		if (!now.entries.items[i].value) {
			now.entries.items[i].value = ++looks->next_id;
			ok = looks->next_id < MAX_IDS && emit_item(looks, output, &now, i);
		}
	if (ok)
		xp_emit_fact(output, &(struct xp_fact){.kind = XP_FACT_SNAPSHOT,
						       .entry = {.domain = looks->domain, .time = began}});
	else
		xp_interner_clear(&now);
	xp_interner_free(&looks->items);
	looks->items = now;
	return ok;
}

/* The mean spreads the rest for one stalled look over many, since a long gap leaves processes without names. */
uint64_t xp_looks_rest(struct xp_looks *looks, uint64_t took_ns)
{
	looks->mean_ns = (looks->mean_ns * (LOOKS_IN_MEAN - 1) + took_ns) / LOOKS_IN_MEAN;
	return looks->mean_ns * REST_FACTOR;
}

/* The outgoing file has them already, with their earlier times. */
void xp_looks_describe(const struct xp_looks *looks, struct xp_sink *output)
{
	struct xp_writer *outgoing = output->outgoing;

	output->outgoing = NULL;
	for (uint32_t i = 0; i < looks->items.entries.count; i++)
		emit_item(looks, output, &looks->items, i);
	output->outgoing = outgoing;
}
