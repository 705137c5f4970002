/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A user's choice of domains: ids and names between commas. */
#ifndef XP_HOST_DOMAIN_FILTER_H
#define XP_HOST_DOMAIN_FILTER_H

#include "host/host.h"

/* With no words, it accepts every domain. */
struct xp_domain_filter {
	struct xp_list list;
	struct xp_interner ids, names; /* its words */
};

/* NULL and "all" choose every domain. False if out of memory. */
bool xp_domain_filter_parse(struct xp_domain_filter *filter, const char *text);
/* name is NULL if it is not known. */
bool xp_domain_filter_accepts(const struct xp_domain_filter *filter, uint16_t id, const char *name);
/* The same, with the name that the domain has on that host. */
bool xp_domain_filter_accepts_on(const struct xp_domain_filter *filter, const struct xp_host *host, uint16_t id);
/* The first name that no domain of the host has, or NULL. */
const char *xp_domain_filter_unknown_name(const struct xp_domain_filter *filter, const struct xp_host *host);
/* The domains of an xp_chunk_filter that keeps every sample of the chosen ones. */
uint64_t xp_domain_filter_bits(const struct xp_domain_filter *filter, const struct xp_host *host);
void xp_domain_filter_free(struct xp_domain_filter *filter);

static inline bool xp_domain_filter_is_all(const struct xp_domain_filter *filter)
{
	return !filter->list.words.count;
}

#endif
