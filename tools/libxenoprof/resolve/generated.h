/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names in generated code, where one address may hold several functions in turn. */
#ifndef XP_RESOLVE_GENERATED_H
#define XP_RESOLVE_GENERATED_H

#include "resolve/resolver.h"

/* The host's generated symbols, in the order of their owners and addresses. Free the entries. */
struct xp_generated_index {
	const struct xp_host *host;
	XP_VECTOR(struct xp_generated_entry) entries;
};

/* False if out of memory. */
bool xp_index_generated(struct xp_generated_index *index, const struct xp_host *host);

/* Each names frame->address, returns whether it could, and narrows the span to the times with the same answer. */
bool xp_find_jit_symbol(const struct xp_generated_index *index, uint32_t pid, uint64_t time,
			struct xp_resolved_frame *frame, struct xp_span *span);
bool xp_find_kernel_code(const struct xp_generated_index *index, uint64_t time, struct xp_resolved_frame *frame,
			 struct xp_span *span);

#endif
