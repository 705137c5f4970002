/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The child that reads one guest. It has no privileges, and can do nothing but ask its parent for that
 * guest's pages and hand back what it has found. Each message is answered before the next is sent.
 */
#ifndef XP_GUEST_READER_H
#define XP_GUEST_READER_H

#include "capture/introspection/linux.h"

#define XP_PAYLOAD_SIZE ((size_t)32 << 20)

enum xp_message_kind {
	XP_WANT_FRAMES,	    /* size frames */
	XP_FOUND_TABLE,	    /* encoded: the kernel's symbols, or all its modules' */
	XP_FOUND_ORC,	    /* for address: the addresses, and then the entries */
	XP_FOUND_NO_LAYOUT, /* why, as text; it ends the last look */
	XP_FOUND_ITEMS,	    /* the end of a look, answered when the next is due */
	XP_FOUND_NOTHING,   /* why, as text; it ends a look too */
};

/* An answer has only the address: a root of the guest's. */
struct xp_message {
	uint64_t kind, size, address;
};

/* The memory that the two share. */
struct xp_exchange {
	uint64_t frames[XP_MAX_BATCH];
	uint8_t readable[XP_MAX_BATCH];
	_Alignas(XP_PAGE_SIZE) uint8_t payload[XP_PAYLOAD_SIZE];
};

/* In the child, with its socket as descriptor 0. It begins by waiting for an answer. */
_Noreturn void xp_read_guest(struct xp_exchange *exchange, bool is_pv, uint64_t syscall_entry, bool with_orc);
/* Become nobody, who may use only descriptor 0 and its own memory. */
bool xp_drop_privileges(void);

#endif
