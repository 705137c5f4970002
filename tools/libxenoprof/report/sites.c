// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/sites.h"

/* Many sites share their callers, so those are hashed once for each batch. */
struct site_key {
	uint8_t head[XP_SITE_HEAD];
	uint64_t pc, callers;
};

bool xp_number_sites(struct xp_site_numbers *numbers, const struct xp_batch *batch)
{
	if (!xp_resize(&numbers->of_batch, batch->entries.count) ||
	    !xp_resize(&numbers->callers_of_batch, batch->entries.count))
		return false;

	uint32_t *callers = numbers->callers_of_batch.items;

	for (uint32_t i = 0; i < batch->entries.count; i++) {
		const struct xp_site *site = xp_batch_site(batch, i);
		const uint32_t first = batch->entries.items[i].callers;

		callers[i] = site->nr_frames == 1 ? 0
			     : first != i	  ? callers[first]
					  : xp_intern(&numbers->callers, site->frames + 1, xp_callers_size(site));

		struct site_key key = {.pc = site->frames[0], .callers = callers[i]};

		memcpy(key.head, site, sizeof(key.head));
		numbers->of_batch.items[i] = xp_intern(&numbers->keys, &key, sizeof(key));
		if (callers[i] == XP_NONE || numbers->of_batch.items[i] == XP_NONE)
			return false;
	}
	return true;
}

size_t xp_site_numbers_size(const struct xp_site_numbers *numbers)
{
	return numbers->keys.keys.size + numbers->callers.keys.size;
}

void xp_site_numbers_clear(struct xp_site_numbers *numbers)
{
	xp_interner_clear(&numbers->keys);
	xp_interner_clear(&numbers->callers);
}

void xp_site_numbers_free(struct xp_site_numbers *numbers)
{
	xp_interner_free(&numbers->keys);
	xp_interner_free(&numbers->callers);
	free(numbers->of_batch.items);
	free(numbers->callers_of_batch.items);
}
