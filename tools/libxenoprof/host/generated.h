/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of code that is in no file, because a program or the kernel generated it. */
#ifndef XP_HOST_GENERATED_H
#define XP_HOST_GENERATED_H

#include "recording/facts.h"

/* The numbers of one fact, of either kind, and where its texts are. */
struct xp_generated_symbol {
	uint64_t start, end;
	uint32_t name, image; /* indexes in the names */
	bool is_kernels;
	union {
		struct {
			uint64_t time, pid, order, written_after, written_by;
		} jit;
		struct {
			uint64_t from, until;
		} kernel;
	};
};

/* Those of one recording, as they came. One that is all zero is empty. */
struct xp_generated_symbols {
	XP_VECTOR(struct xp_generated_symbol) all;
	struct xp_interner names;
};

/* Take in a fact about a JIT symbol or the kernel's code. False if memory has run out. */
bool xp_generated_symbols_apply(struct xp_generated_symbols *symbols, const struct xp_fact *fact);
void xp_generated_symbols_free(struct xp_generated_symbols *symbols);

#endif
