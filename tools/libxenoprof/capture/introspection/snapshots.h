/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A snapshot lists all of a guest's processes and mappings. The recording gets only what has changed since the last. */
#ifndef XP_CAPTURE_INTROSPECTION_SNAPSHOTS_H
#define XP_CAPTURE_INTROSPECTION_SNAPSHOTS_H

#include "capture/sink.h"

/* The snapshots of one guest. Set the domain, and leave the rest zero. */
struct xp_snapshot_log {
	uint16_t domain;
	struct xp_interner items; /* of the last snapshot; the values are their ids in the recording */
	uint64_t last_id, last_id_before_file;
	uint64_t began, ended; /* the last snapshot, on the recording's clock */
	uint64_t mean_ns;      /* of how long one takes */
};

/* Emit the facts of a new snapshot. False if its items make no sense. */
bool xp_snapshot_log_add(struct xp_snapshot_log *log, struct xp_sink *sink, struct xp_cursor items, uint64_t began,
			 uint64_t ended);
/* Emit the items of the last one again, for a new file. */
void xp_snapshot_log_describe(struct xp_snapshot_log *log, struct xp_sink *sink);
/* How long to wait after a snapshot that took so long, for snapshots to fill no more than a tenth of the time. */
uint64_t xp_snapshot_log_delay(struct xp_snapshot_log *log, uint64_t took_ns);

#endif
