/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reader: a child process that reads one guest. It has no privileges, and can do nothing but ask its parent for
 * that guest's pages and for the files of its root, and hand back what it has found.
 * Each message is answered before the next is sent.
 */
#ifndef XP_CAPTURE_INTROSPECTION_READER_H
#define XP_CAPTURE_INTROSPECTION_READER_H

#include "capture/introspection/hot_kernel.h"
#include "capture/introspection/space.h"

#define XP_PAYLOAD_SIZE ((size_t)32 << 20)
/* Of one round. Their answers may be several times as large. */
#define XP_JOBS_SIZE (XP_PAYLOAD_SIZE / 8)

/* What a reader has to say. The payload is in the shared memory. */
enum xp_message_kind {
	XP_WANT_FRAMES,	    /* the frames that it has listed, of which there are "size" */
	XP_WANT_FILE,	    /* by its path: as many bytes as the first of the frames says, from "address" on */
	XP_FOUND_READS,	    /* a struct xp_read_list; that of the glance is answered when the guest's turn has come */
	XP_FOUND_CPUS,	    /* a struct xp_guest_cpu for each */
	XP_FOUND_TABLE,	    /* encoded: the kernel's symbols, or all its modules' */
	XP_FOUND_ORC,	    /* for "address": the addresses, and then the entries */
	XP_FOUND_NO_LAYOUT, /* why, as text; it ends the last round */
	XP_FOUND_GAP,	    /* what will be left unread, and why, as text */
	XP_FOUND_FACTS,	    /* these three are a struct xp_job_results */
	XP_FOUND_PIECES,
	XP_FOUND_ANSWERS,
	XP_FOUND_ITEMS,	  /* of a snapshot, if it made one; it ends a round, and is answered when the next is due */
	XP_FOUND_NOTHING, /* why, as text; it ends a round too */
};

/* What a round is to do, beside its jobs. */
enum xp_order_flag {
	XP_CHECK_MODULES = 1 << 0,
	XP_LIST_PROCESSES = 1 << 1, /* in a snapshot, where samples do not come with their tasks */
	XP_BEGIN_FILE = 1 << 2,	    /* tell everything again */
};

/* What a reader sends through the socket. */
struct xp_message {
	uint64_t kind, size, address;
};

/* And what it gets back. */
struct xp_reply {
	uint64_t page_table; /* one of the guest's */
	uint64_t flags;	     /* enum xp_order_flag */
	uint64_t size;	     /* of a round's jobs, or of a file's bytes in the payload */
	uint64_t file_size;
	uint64_t nr_hot, time; /* of a round: the hot functions to copy, and when it began */
};

/* The memory that the two share. */
struct xp_exchange {
	uint64_t frames[XP_MAX_BATCH];
	uint8_t readable[XP_MAX_BATCH];
	struct xp_code_span hot[XP_MAX_HOT_FUNCTIONS];
	_Alignas(XP_PAGE_SIZE) uint8_t jobs[XP_JOBS_SIZE]; /* copies, which the parent never reads back */
	uint8_t payload[XP_PAYLOAD_SIZE];
};

/* What a reader is told of its guest at the start. */
struct xp_reader_config {
	const struct xp_arch *arch;
	uint64_t syscall_entry;
	bool is_pv;
	bool has_root, is_frugal;
	bool wants_reads, is_polled;
	bool wants_cpus;       /* no read can be made without them */
	unsigned int depth;    /* 0 for no stacks, and so no ORC tables */
	uint64_t first_number; /* of its processes */
};

/* In the child, with its socket as descriptor 0. It begins by waiting for a reply. */
_Noreturn void xp_read_guest(struct xp_exchange *exchange, const struct xp_reader_config *config);

#endif
