/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reader: a child process that reads one guest. It has no privileges, and can do nothing but ask its parent for
 * that guest's pages and hand back what it has found. Each message is answered before the next is sent.
 */
#ifndef XP_CAPTURE_INTROSPECTION_READER_H
#define XP_CAPTURE_INTROSPECTION_READER_H

#include "capture/introspection/space.h"

#define XP_PAYLOAD_SIZE ((size_t)32 << 20)

/* What a reader has to say. The payload is in the shared memory. */
enum xp_message_kind {
	XP_WANT_FRAMES,	    /* the frames that it has listed, of which there are "size" */
	XP_FOUND_TABLE,	    /* encoded: the kernel's symbols, or all its modules' */
	XP_FOUND_ORC,	    /* for "address": the addresses, and then the entries */
	XP_FOUND_NO_LAYOUT, /* why, as text; it ends the last snapshot */
	XP_FOUND_GAP,	    /* what will be left unread, and why, as text */
	XP_FOUND_ITEMS,	    /* it ends a snapshot, and is answered when the next is due */
	XP_FOUND_NOTHING,   /* why, as text; it ends a snapshot too */
};

/* What goes through the socket. An answer has only the address: a page table of the guest's. */
struct xp_message {
	uint64_t kind, size, address;
};

/* The memory that the two share. */
struct xp_exchange {
	uint64_t frames[XP_MAX_BATCH];
	uint8_t readable[XP_MAX_BATCH];
	_Alignas(XP_PAGE_SIZE) uint8_t payload[XP_PAYLOAD_SIZE];
};

/* What a reader is told of its guest at the start. */
struct xp_reader_config {
	const struct xp_arch *arch;
	uint64_t syscall_entry;
	bool is_pv;
	bool wants_orc;
};

/* In the child, with its socket as descriptor 0. It begins by waiting for an answer. */
_Noreturn void xp_read_guest(struct xp_exchange *exchange, const struct xp_reader_config *config);

#endif
