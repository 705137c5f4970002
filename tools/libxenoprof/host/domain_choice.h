/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The DOMAINS of "DOMAINS=FILE" and "DOMAINS=DIR": ids and names between commas, or "all".
 *
 * A domain may be called "all", or have a comma in its name. Where there is one of that very name, it alone is meant.
 */
#ifndef XP_HOST_DOMAIN_CHOICE_H
#define XP_HOST_DOMAIN_CHOICE_H

#include "host/host.h"

#define XP_ALL_DOMAINS "all"

/* What such a text is, unless it is a domain's very name. */
enum xp_domains_form { XP_ONE_DOMAIN, XP_DOMAIN_LIST, XP_EVERY_DOMAIN };

/* How such a text means a domain. Of two options, the one with the greater value wins. */
enum xp_choice { XP_NOT_CHOSEN, XP_CHOSEN_AMONG_ALL, XP_CHOSEN_OUTRIGHT };

enum xp_domains_form xp_form_of(const char *domains);
/* "all" leaves out the domain that the recorder ran in, whose files are its own. */
enum xp_choice xp_choice_of(const struct xp_host *host, const char *domains, uint16_t id);
/* The last of the best among the guest roots that the recording names, and how it means the domain; or NULL. */
const char *xp_guest_root_of(const struct xp_host *host, uint16_t id, enum xp_choice *best);

#endif
