// SPDX-License-Identifier: GPL-2.0-or-later
/* From a source's times to the wall clock's, and back. */
#include "recording/wall_clock.h"

void xp_wall_clock_add(struct xp_wall_clock *clock, struct xp_clock_reading reading)
{
	if (clock->readings.count && reading.time < clock->readings.items[clock->readings.count - 1].time)
		return;

	struct xp_clock_reading *slot = xp_push(&clock->readings);

	if (slot)
		*slot = reading;
}

uint64_t xp_unix_time_at(const struct xp_wall_clock *clock, uint64_t time)
{
	if (!clock->readings.count)
		return 0;

	const size_t count = xp_count_up_to(&clock->readings, time, time);
	const struct xp_clock_reading *last = &clock->readings.items[MAX(count, 1) - 1];

	return xp_rebase(time, last->time, last->unix_ns);
}

uint64_t xp_source_time_at(const struct xp_wall_clock *clock, uint64_t unix_ns)
{
	uint64_t earliest = 0;

	for (size_t i = 0;; i++) {
		const struct xp_clock_reading *reading = &clock->readings.items[i];
		const uint64_t time = MAX(xp_rebase(unix_ns, reading->unix_ns, reading->time), earliest);

		if (i + 1 == clock->readings.count || time < reading[1].time)
			return time;
		earliest = reading[1].time;
	}
}
