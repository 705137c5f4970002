// SPDX-License-Identifier: GPL-2.0-or-later
/* Packs rows, finds them by their keys, and unpacks them. */
#include "analysis/rows.h"

uint32_t xp_add_context(struct xp_rows *rows, struct xp_row_key key)
{
	xp_keep_keys(&key, ~(XP_CODE_KEYS | XP_KEY_BIT(XP_KEY_STACK)));
	return xp_intern(&rows->contexts, &key, sizeof(key));
}

uint32_t xp_add_code(struct xp_rows *rows, struct xp_row_key key)
{
	xp_keep_keys(&key, XP_CODE_KEYS);
	return xp_intern(&rows->codes, &key, sizeof(key));
}

static uint32_t hash_of(struct xp_row_parts parts)
{
	const uint64_t hash = ((uint64_t)parts.context << 32 | parts.code) * XP_HASH_FACTOR;

	return (uint32_t)((hash ^ hash >> 32 ^ parts.stack) * XP_HASH_FACTOR >> 32);
}

static uint32_t hash_at(const void *items, size_t index)
{
	const struct xp_packed_row *rows = items;

	return hash_of(rows[index].parts);
}

static bool grow(struct xp_rows *rows)
{
	return xp_grow_slots(&rows->slots, rows->by_id.items, rows->by_id.count, hash_at);
}

static bool are_same(struct xp_row_parts a, struct xp_row_parts b)
{
	return a.context == b.context && a.code == b.code && a.stack == b.stack;
}

uint32_t xp_add_to_row(struct xp_rows *rows, struct xp_row_parts parts, uint64_t samples)
{
	const uint32_t hash = hash_of(parts);

	if (xp_slots_are_full(&rows->slots, rows->by_id.count) && !grow(rows))
		return XP_NONE;
	for (size_t at = hash;; at++) {
		uint32_t *slot = xp_next_slot(&rows->slots, hash, &at);

		if (!*slot) {
			struct xp_packed_row *added = xp_push(&rows->by_id);

			if (!added)
				return XP_NONE;
			added->parts = parts;
			xp_fill_slot(&rows->slots, slot, hash, (uint32_t)rows->by_id.count - 1);
		}

		const uint32_t id = xp_index_in(&rows->slots, slot);

		if (are_same(rows->by_id.items[id].parts, parts)) {
			rows->by_id.items[id].samples += samples;
			return id;
		}
	}
}

uint32_t xp_add_to_row_of(struct xp_rows *rows, const struct xp_row_key *key, uint64_t samples)
{
	const struct xp_row_parts parts = {
		.context = xp_add_context(rows, *key),
		.code = xp_add_code(rows, *key),
		.stack = key->of[XP_KEY_STACK],
	};

	return xp_out_of_memory() ? XP_NONE : xp_add_to_row(rows, parts, samples);
}

void xp_prefetch_rows(const struct xp_rows *rows, const struct xp_row_parts *soon, const struct xp_row_parts *later)
{
	const uint32_t id = xp_likely_index(&rows->slots, hash_of(*soon));

	if (id != XP_NONE)
		xp_prefetch(&rows->by_id.items[id]);
	xp_prefetch_slot(&rows->slots, hash_of(*later));
}

void xp_add_late(struct xp_rows *rows, uint32_t id, uint64_t samples)
{
	if (samples && (id < rows->late.count || xp_resize(&rows->late, id + 1)))
		rows->late.items[id] += samples;
}

void xp_add_total(struct xp_rows *rows, uint32_t id, uint64_t samples)
{
	if (id < rows->totals.count || xp_resize(&rows->totals, id + 1))
		rows->totals.items[id] += samples;
}

struct xp_row xp_row_by_id(const struct xp_rows *rows, uint32_t id)
{
	const struct xp_packed_row *packed = &rows->by_id.items[id];
	const struct xp_row_key *context = xp_context_of(rows, id);
	const struct xp_row_key *code = xp_interned_key(&rows->codes, packed->parts.code);
	struct xp_row row;

	for (size_t key = 0; key < XP_NR_KEYS; key++)
		row.key.of[key] = context->of[key] | code->of[key];
	row.key.of[XP_KEY_STACK] = packed->parts.stack;
	row.samples = packed->samples;
	row.late = id < rows->late.count ? rows->late.items[id] : 0;
	row.total = id < rows->totals.count ? rows->totals.items[id] : 0;
	row.id = id;
	return row;
}

struct xp_row xp_row_at(const struct xp_rows *rows, size_t index)
{
	return xp_row_by_id(rows, (uint32_t)(xp_packed_row_at(rows, index) - rows->by_id.items));
}

void xp_rows_free(struct xp_rows *rows)
{
	xp_interner_free(&rows->contexts);
	xp_interner_free(&rows->codes);
	free(rows->by_id.items);
	free(rows->late.items);
	free(rows->totals.items);
	free(rows->slots.items);
	free(rows->ids);
	*rows = (struct xp_rows){0};
}
