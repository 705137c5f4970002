/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sender: a child of the recorder's that sends a series' finished files to a store, oldest first.
 *
 * The files themselves are its queue. How far it has come is in .BASE.pushed beside them, so the next run goes on
 * there.
 */
#ifndef XP_PUSH_SENDER_H
#define XP_PUSH_SENDER_H

#include "push/store.h"

/* From the recorder. */
struct xp_push_order {
	uint64_t finished; /* the files up to this number may be sent */
	uint64_t is_last;  /* send what can be sent at once, and end */
};

/* To the recorder. */
struct xp_push_news {
	uint64_t done; /* the files up to this number have been dealt with */
	enum xp_notice_kind kind;
	char text[XP_MESSAGE_SIZE]; /* of a notice; or "" */
};

/* In the child, with its socket as descriptor 0. It begins by waiting for an order. */
_Noreturn void xp_run_sender(struct xp_store *store, const char *base);

#endif
