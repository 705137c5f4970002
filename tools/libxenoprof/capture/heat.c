// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts the samples of code, and bounds what a file keeps of it. */
#include "capture/heat.h"

/* With fewer samples, the shares of its instructions would say nothing. */
enum { HOT_SAMPLES = 5, FRUGAL_HOT_SAMPLES = 100, GROWTH = 8 };
enum { MAX_KEPT_SIZE = 1 << 20, FRUGAL_MAX_KEPT_SIZE = 64 << 10, MAX_PLACES = 1 << 16 };

/* At each of these it is considered anew. */
static bool is_turning_point(const struct xp_heat *heat, uint64_t samples)
{
	uint64_t point = heat->is_frugal ? FRUGAL_HOT_SAMPLES : HOT_SAMPLES;

	while (point < samples)
		point *= GROWTH;
	return samples == point;
}

/* The last quarter is for what proves much hotter than the code that came first. */
static bool has_room(const struct xp_heat *heat, size_t size, bool is_very_hot)
{
	const size_t room = heat->is_frugal ? FRUGAL_MAX_KEPT_SIZE : MAX_KEPT_SIZE;

	return size <= XP_MAX_KEPT_FUNCTION && heat->kept_size + size <= (is_very_hot ? room : room - room / 4);
}

bool xp_heat_add(struct xp_heat *heat, uint64_t owner, uint64_t place, size_t size, bool may_change)
{
	const uint64_t is_kept = UINT64_C(1) << 63;
	const uint64_t key[] = {owner, place};

	if (heat->places.entries.count >= MAX_PLACES)
		xp_interner_clear(&heat->places);

	const uint32_t index = xp_intern(&heat->places, key, sizeof(key));

	if (index == XP_NONE)
		return false;

	uint64_t *value = &heat->places.entries.items[index].value;
	const uint64_t samples = ++*value & ~is_kept;

	if ((*value & is_kept) && !may_change)
		return false;
	if (!is_turning_point(heat, samples) || !has_room(heat, size, samples > FRUGAL_HOT_SAMPLES))
		return false;
	*value |= is_kept;
	heat->kept_size += size;
	return true;
}

struct xp_code_span xp_running_function(const struct xp_host *host, uint16_t domain, uint64_t address)
{
	const struct xp_symbol *symbol = xp_host_running_function(host, domain, address);

	if (!symbol)
		return (struct xp_code_span){0};
	return (struct xp_code_span){.start = symbol->start, .size = symbol->end - symbol->start};
}

/* The size tells it from most others that come to have the same place, in another module. */
bool xp_heat_add_kernel(struct xp_heat *heat, struct xp_code_span function)
{
	return function.size && xp_heat_add(heat, function.size, function.start, function.size, false);
}

void xp_heat_clear(struct xp_heat *heat)
{
	xp_interner_free(&heat->places);
	heat->kept_size = 0;
}
