/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names in generated code, where one address may hold several functions in turn. */
#ifndef XP_RESOLVE_GENERATED_H
#define XP_RESOLVE_GENERATED_H

#include "host/range_index.h"
#include "resolve/resolver.h"

/* The host's generated symbols, by their owners, and then in the order in which they were made. */
struct xp_generated_index {
	const struct xp_host *host;
	XP_VECTOR(struct xp_generated_entry) entries;
	struct xp_range_index ranges;
};

/* False if out of memory. */
bool xp_index_generated(struct xp_generated_index *index, const struct xp_host *host);
void xp_generated_index_free(struct xp_generated_index *index);

/* Each names frame->address, returns whether it could, and narrows the span to the times with the same answer. */
bool xp_find_jit_symbol(const struct xp_generated_index *index, uint32_t pid, uint64_t time,
			struct xp_resolved_frame *frame, struct xp_span *span);
bool xp_find_kernel_code(const struct xp_generated_index *index, uint64_t time, struct xp_resolved_frame *frame,
			 struct xp_span *span);

#endif
