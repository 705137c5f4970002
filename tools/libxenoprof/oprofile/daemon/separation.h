/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The value of --separate, as text and as bits of enum xp_separation. */
#ifndef XP_OPROFILE_DAEMON_SEPARATION_H
#define XP_OPROFILE_DAEMON_SEPARATION_H

#include "base/base.h"

enum { XP_NR_SEPARATIONS = 5, XP_SEPARATION_SIZE = sizeof("library,kernel,thread,cpu,domain") };

/* One bit, with its name on a command line and its key in daemonrc. */
struct xp_separation_info {
	enum xp_separation bit;
	const char *name, *key;
};

extern const struct xp_separation_info xp_separations[XP_NR_SEPARATIONS];

bool xp_parse_separation(const char *text, unsigned int *separate, struct xp_error *error);
/* The names of the bits, with the delimiter between them; or "none". */
void xp_format_separation(char text[XP_SEPARATION_SIZE], unsigned int separate, char delimiter);

#endif
