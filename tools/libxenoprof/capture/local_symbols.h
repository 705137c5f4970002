/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols of the running Xen, kernel, modules and vdso, which a report could not get later. */
#ifndef XP_CAPTURE_LOCAL_SYMBOLS_H
#define XP_CAPTURE_LOCAL_SYMBOLS_H

#include "capture/sink.h"
#include "unwind/unwind.h"

/* What the recording domain knows of its own kernel. */
struct xp_local_symbols {
	uint16_t domain;
	bool wants_orc;
	uint64_t kernel; /* the table's id, or 0 */
	struct xp_orc_location orc;
	struct xp_buffer modules; /* their names and addresses, when last seen */
	uint64_t modules_seen_at;
};

/*
 * These two take over the table of a file that the user gave, if there is one. list is Xen's own list of its symbols,
 * as nm writes them: an empty one is filled from Linux's. The second needs the first two fields.
 */
void xp_emit_xen_symbols(struct xp_sink *sink, struct xp_symtab *given, const char *build_id, struct xp_buffer *list);
void xp_emit_own_symbols(struct xp_sink *sink, struct xp_symtab *given, struct xp_local_symbols *symbols);
/* Emit a new table if the modules have changed, and return whether they have. now is by the recording's clock. */
bool xp_track_modules(struct xp_sink *sink, struct xp_local_symbols *symbols, uint64_t now);
void xp_local_symbols_free(struct xp_local_symbols *symbols);

#endif
