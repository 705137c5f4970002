/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The recorder's end of its symbol reader. Files are parsed in that process, which has no privileges, since a large one
 * takes seconds and a container's may be hostile. No call waits for it unless it says so.
 */
#ifndef XP_CAPTURE_KEPT_READER_H
#define XP_CAPTURE_KEPT_READER_H

#include "capture/kept/protocol.h"

/* How a request ended. */
enum xp_outcome {
	XP_ANSWERED,
	XP_REFUSED, /* the file is of no use */
	XP_FATAL,   /* the reader died of it, or took too long */
	XP_LOST,    /* the reader ended before it came to it, and has forgotten every file */
};

/* Who is told of the replies to a request. Either function may be NULL. */
struct xp_asker {
	void (*take)(void *subject, uint64_t file, struct xp_cursor *reply);
	void (*end)(void *subject, enum xp_outcome outcome);
	void *subject;
	uint64_t file; /* the serial number of the recording's file that it is for; 0 for none */
};

/* A request before it is sent. */
struct xp_request {
	struct xp_request_head head;
	const void *body;
	size_t body_size;
	size_t nr_fds;
	int fds[XP_MAX_REQUEST_FDS];
};

/* Set the arch, and leave the rest zero. The process starts with the first request. */
struct xp_symbol_reader {
	const struct xp_arch *arch;
	pid_t pid; /* or 0 */
	int socket;
	uint64_t life; /* it grows each time that the process ends */
	XP_VECTOR(struct xp_pending_request) pending;
	size_t nr_sent, nr_unsent_fds;
	uint64_t progress_at;
};

/* It takes over the descriptors. False if too many wait already, and then the asker hears nothing. */
bool xp_symbol_reader_ask(struct xp_symbol_reader *reader, const struct xp_request *request, struct xp_asker asker);
/* Send what waits, and pass on the replies that have come. */
void xp_symbol_reader_serve(struct xp_symbol_reader *reader);
/* Whether a request for that file has yet to end. */
bool xp_symbol_reader_owes(const struct xp_symbol_reader *reader, uint64_t file);
/* Wait until every request has ended, or xp_monotonic_ns() reaches the deadline. */
void xp_symbol_reader_wait(struct xp_symbol_reader *reader, uint64_t deadline);
/* End the process, and free all. It may be asked again. */
void xp_symbol_reader_stop(struct xp_symbol_reader *reader);

#endif
