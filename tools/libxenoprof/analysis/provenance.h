/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where and when a report's samples were taken. */
#ifndef XP_ANALYSIS_PROVENANCE_H
#define XP_ANALYSIS_PROVENANCE_H

#include "analysis/strings.h"

#define XP_SPAN_SIZE 96

/* One that is all zero knows nothing. */
struct xp_provenance {
	struct xp_strings hosts; /* their names, from number 1 on */
	uint64_t from, until;	 /* in ns since 1970; 0 if they are not known */
};

/* "" is no name. */
void xp_provenance_add_host(struct xp_provenance *provenance, const char *name);
void xp_provenance_add_span(struct xp_provenance *provenance, uint64_t from, uint64_t until);
/* Take all of it out of the other. */
struct xp_provenance xp_provenance_move(struct xp_provenance *other);
void xp_provenance_free(struct xp_provenance *provenance);

/* In this machine's zone: "2026-03-01 10:02:00 to 10:05:00 +0100". */
void xp_format_span(char text[XP_SPAN_SIZE], uint64_t from, uint64_t until);

#endif
