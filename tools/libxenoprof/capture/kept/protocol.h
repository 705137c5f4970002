/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recorder and its symbol reader say to each other. Each request gets one or more packets, in turn. */
#ifndef XP_CAPTURE_KEPT_PROTOCOL_H
#define XP_CAPTURE_KEPT_PROTOCOL_H

#include "arch/arch.h"
#include "symbols/perf_map.h"

enum { XP_MAX_PLACES = 1024, XP_MAX_REQUEST_FDS = 2, XP_MAX_REPLY_SIZE = 64 << 10 };

enum xp_request_kind {
	XP_READ_PROGRAM,   /* with the file and perhaps its root directory; the body is its path and identity */
	XP_FIND_FUNCTIONS, /* the body is offsets in that file; each reply is a piece of its table */
	XP_READ_PERF_MAP,  /* with the file */
	XP_FIND_JIT_LINES, /* the body is addresses; each reply is XP_FACT_JIT_SYMBOLs, with no time or pid */
	XP_FORGET_SUBJECT,
};

/* The start of a request. */
struct xp_request_head {
	uint64_t kind;	  /* enum xp_request_kind */
	uint64_t subject; /* the id of a program or a map */
	union {
		struct xp_perf_map_growth growth;
		/* Only lines after that order are wanted, and of those written by that time, the last. */
		struct {
			uint64_t after_order, earliest_time;
		} lines;
	};
};

/* The first byte of a reply. */
enum xp_reply_status { XP_REPLY_MORE, XP_REPLY_DONE, XP_REPLY_FAILED };

/* The reader's process, whose socket is descriptor 0. arch is this machine's. */
__attribute__((noreturn)) void xp_serve_symbols(const struct xp_arch *arch);

#endif
