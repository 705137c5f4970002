// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One tick's delay proves little. Most sections with interrupts off last well under a microsecond, while firmware, or
 * a hypervisor under Xen, may delay any tick by far more. But such noise strikes at any address, and ticks that were
 * held off all land where interrupts come back on. So a tick is late if it took longer than usual, at an address where
 * nearly all do. That is a sequential test of likelihood, with a score for each address.
 */
#include <math.h>

#include "source/xen/late_ticks.h"

/* The share of ticks that take longer than usual: at such an address, and the bounds for that of any other. */
#define SHARE_IF_LATE 0.97F
#define LEAST_SHARE 0.1F
#define MOST_SHARE 0.95F
/* An ordinary address has this score for about one tick in e^6, which is 400. */
#define PROVEN 6.0F
#define MAX_SCORE (2 * PROVEN)
/* Of a score, and of the share above the usual, what one tick leaves. */
#define SCORE_KEPT (63.0F / 64)
#define SHARE_KEPT (15.0F / 16)

/* The usual delay is found anew at each power of two of ticks, and then this often. */
enum { FIRST_UPDATE = 8, UPDATE_INTERVAL = 1024 };

static int compare_delays(const void *left, const void *right)
{
	return XP_ORDER(*(const uint16_t *)left, *(const uint16_t *)right);
}

/* The usual delay is that which a third of the ticks keep to, since more than half may be late. */
static void add_delay(struct xp_delays *delays, uint16_t delay)
{
	uint16_t sorted[XP_DELAY_WINDOW];

	delays->latest[delays->count++ % XP_DELAY_WINDOW] = delay;
	if (delays->count % UPDATE_INTERVAL && !powerof2(delays->count))
		return;

	const size_t count = MIN(delays->count, XP_DELAY_WINDOW);

	memcpy(sorted, delays->latest, sizeof(sorted));
	qsort(sorted, count, sizeof(*sorted), compare_delays);
	delays->usual = sorted[count / 3];
}

/* An address that has a score keeps its place until others have worn that down. NULL meanwhile. */
static struct xp_late_address *claim_address(struct xp_late_ticks *ticks, uint64_t key)
{
	struct xp_late_address *address = &ticks->addresses[(key * XP_HASH_FACTOR >> 32) % XP_COUNT(ticks->addresses)];

	if (address->key == key)
		return address;
	address->score -= 1;
	if (address->score > 0)
		return NULL;
	*address = (struct xp_late_address){.key = key};
	return address;
}

bool xp_tick_is_late(struct xp_late_ticks *ticks, const struct xp_site *site, uint16_t delay)
{
	/* From a guest the way to the handler is longer, by how much depends on its type. */
	const bool is_xen = site->mode == XENOPROF_MODE_XEN;
	struct xp_delays *delays = is_xen ? &ticks->xen : &ticks->guests[site->domain % XP_COUNT(ticks->guests)];
	const bool is_above = delay > delays->usual;
	const float share = MIN(MAX(delays->share_above, LEAST_SHARE), MOST_SHARE);

	add_delay(delays, delay);
	delays->share_above = SHARE_KEPT * delays->share_above + (1 - SHARE_KEPT) * (float)is_above;
	if (delays->count <= FIRST_UPDATE)
		return false;

	struct xp_late_address *address = claim_address(ticks, site->frames[0] ^ (is_xen ? 0 : site->domain + 1U));

	if (!address || (!is_above && address->score <= 0))
		return false;

	const float evidence = is_above ? logf(SHARE_IF_LATE / share) : logf((1 - SHARE_IF_LATE) / (1 - share));

	address->score = MIN(MAX(SCORE_KEPT * address->score + evidence, 0), MAX_SCORE);
	return is_above && address->score >= PROVEN;
}
