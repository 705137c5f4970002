/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says when some code has had so many samples that a file is to keep its bytes, for an annotation. */
#ifndef XP_CAPTURE_HEAT_H
#define XP_CAPTURE_HEAT_H

#include "host/host.h"

/* A longer function is not kept. */
#define XP_MAX_KEPT_FUNCTION ((size_t)64 << 10)

/* Of one file, and one kind of code in one domain. One that is all zero is cold. */
struct xp_heat {
	struct xp_interner places; /* the values are their samples */
	size_t kept_size;
	bool is_frugal; /* the file is one of a series, and is to be small */
};

/* Some bytes of a kernel. */
struct xp_code_span {
	uint64_t start, size;
};

/*
 * Count a sample in the code that two numbers stand for. Returns whether it has become hot just now, and the file has
 * room for so many bytes. Code that may change becomes hot again, each time after more samples.
 */
bool xp_heat_add(struct xp_heat *heat, uint64_t owner, uint64_t place, size_t size, bool may_change);
/* The function of a domain's running kernel, or of a module, that has an address. Its size is 0 if none is known. */
struct xp_code_span xp_running_function(const struct xp_host *host, uint16_t domain, uint64_t address);
/* As xp_heat_add(), for such a function. */
bool xp_heat_add_kernel(struct xp_heat *heat, struct xp_code_span function);
/* For a new file. It frees all. */
void xp_heat_clear(struct xp_heat *heat);

#endif
