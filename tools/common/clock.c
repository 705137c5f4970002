// SPDX-License-Identifier: GPL-2.0-or-later
/* The clock that commands time themselves by. */
#include <time.h>

#include "cli.h"

uint64_t cli_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return (uint64_t)now.tv_sec * CLI_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

int cli_ms_until(uint64_t deadline_ns)
{
	const uint64_t now = cli_now_ns();

	if (now >= deadline_ns)
		return 0;
	return (int)MIN((deadline_ns - now) / CLI_NS_PER_MS + 1, INT_MAX);
}
