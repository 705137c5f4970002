/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One watched guest, on the recorder's side: its reader, and what that says. It is no more trusted than the guest. */
#ifndef XP_CAPTURE_INTROSPECTION_WATCHED_H
#define XP_CAPTURE_INTROSPECTION_WATCHED_H

#include "capture/introspection/hot_kernel.h"
#include "capture/introspection/introspector.h"
#include "capture/introspection/reader.h"

/* What all guests share. */
struct xp_watch {
	struct xp_sink *sink;
	struct xp_unwinder *unwinder;	/* or NULL */
	struct xp_guest_memory *memory; /* of Xen's guests; or NULL, and then the access has it */
	struct xp_guest_access access;
	struct xp_read_setter setter; /* all zero if no reads can be made */
	int epoll;		      /* of the readers' sockets */
	uint64_t clock_offset;
	uint64_t nr_readers; /* that there have been */
};

/* How far a guest's reader has come. */
enum xp_stage {
	XP_STAGE_OVER, /* it has failed, or its guest has gone */
	XP_STAGE_UNSTARTED,
	XP_STAGE_GLANCING,
	XP_STAGE_GLANCED, /* it waits for its turn */
	XP_STAGE_FIRST_LOOK,
	XP_STAGE_READY,
};

/* Where a guest stands with a round that has been asked for. */
enum xp_debt { XP_OWES_NOTHING, XP_OWES_BEGINNING, XP_OWES_END };

/* A guest and its reader. It outlives the reader, so that a guest which has failed is not tried again. */
struct xp_watched {
	struct xp_watch *watch;
	uint16_t domain;
	enum xp_stage stage;
	struct xp_reader_config config;
	uint64_t page_table;
	bool has_gone; /* its memory is read no more */
	bool has_cpus; /* its reader has listed them */
	struct xp_sysroot *root;

	pid_t pid; /* of its reader, or 0 */
	int socket;
	struct xp_exchange *exchange;

	struct xp_snapshot_log log;
	struct xp_waiting waiting;
	struct xp_read_list reads;	/* that are made at its samples */
	const struct xp_symtab *kernel; /* the host's, once it has been read */
	struct xp_hot_kernel hot;

	uint64_t began, due;	 /* this round and the next, by xp_monotonic_ns(); began is 0 between two */
	unsigned int order;	 /* of this round: enum xp_order_flag */
	unsigned int next_order; /* what has been found wanting since */
	enum xp_debt debt;
	unsigned int nr_failed_searches, nr_gaps, nr_tables, nr_orc, nr_lists;
};

/* Start its reader. If that fails, the guest is given up. */
void xp_watched_start(struct xp_watched *guest);
/* Have the reader, which must be waiting for that, begin a round with this order and the samples that wait. */
void xp_watched_begin_round(struct xp_watched *guest, unsigned int order);
/* When its socket is readable. */
void xp_watched_receive(struct xp_watched *guest);
/* End its reader, and emit the samples that waited for it; the second also says why. */
void xp_watched_stop(struct xp_watched *guest);
void xp_watched_give_up(struct xp_watched *guest, const char *why);

#endif
