/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clock that commands time themselves by. */
#ifndef CLI_CLOCK_H
#define CLI_CLOCK_H

#include <stdint.h>

#define CLI_NS_PER_SECOND UINT64_C(1000000000)
#define CLI_NS_PER_MS UINT64_C(1000000)

/* CLOCK_MONOTONIC_RAW, which the recorder uses too. */
uint64_t cli_now_ns(void);
/* A timeout for poll() that ends no sooner than the deadline; 0 once that has passed. */
int cli_ms_until(uint64_t deadline_ns);

#endif
