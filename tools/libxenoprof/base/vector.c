// SPDX-License-Identifier: GPL-2.0-or-later
/* Arrays that grow. The pointer to the items has the caller's type, so it is reached with memcpy(). */
#include "base/memory.h"
#include "base/vector.h"

enum { LEAST_CAPACITY = 4 };

void *xp_vector_reserve(void *items_address, size_t *capacity, size_t item_size, size_t wanted)
{
	char *items;

	memcpy(&items, items_address, sizeof(items));
	if (wanted <= *capacity)
		return items;

	const size_t larger = MAX(wanted, MAX(*capacity * 2, LEAST_CAPACITY));

	items = xp_realloc_array(items, larger, item_size);
	if (!items)
		return NULL;
	memcpy(items_address, &items, sizeof(items));
	*capacity = larger;
	return items;
}

bool xp_vector_resize(void *items_address, size_t *count, size_t *capacity, size_t item_size, size_t wanted)
{
	if (wanted > *count) {
		char *items = xp_vector_reserve(items_address, capacity, item_size, wanted);

		if (!items)
			return false;
		memset(items + *count * item_size, 0, (wanted - *count) * item_size);
	}
	*count = wanted;
	return true;
}
