/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of domains over several recordings. On another host, or after a reboot, an id means another domain. */
#ifndef XP_ANALYSIS_DOMAIN_NAMES_H
#define XP_ANALYSIS_DOMAIN_NAMES_H

#include "analysis/strings.h"
#include "host/domain_filter.h"

/* Set the first two fields, and leave the rest zero. */
struct xp_domain_names {
	const struct xp_domain_filter *filter;
	struct xp_notifier notifier;
	struct xp_strings seen;	  /* every name */
	struct xp_interner by_id; /* each value packs what is known of that id */
	struct xp_strings shown;
};

void xp_domain_names_add(struct xp_domain_names *names, const struct xp_host *host);
/* Safe for a terminal, and valid until the next is added; "" if there is none. Two that were added up are "A+B". */
const char *xp_domain_name(const struct xp_domain_names *names, uint16_t id);
bool xp_domain_names_have(const struct xp_domain_names *names, const char *name);
void xp_domain_names_free(struct xp_domain_names *names);

#endif
