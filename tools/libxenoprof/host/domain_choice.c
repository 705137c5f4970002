// SPDX-License-Identifier: GPL-2.0-or-later
/* Which domains an image or a guest root is for. */
#include "host/domain_choice.h"

static bool is_in_list(const char *text, uint16_t id, const char *name)
{
	struct xp_list list;
	bool is_found = false;

	xp_list_split(&list, text);
	xp_each (word, &list.words)
		if (xp_domain_matches(*word, id, name))
			is_found = true;
	xp_list_free(&list);
	return is_found;
}

enum xp_domains_form xp_form_of(const char *domains)
{
	if (!strcmp(domains, XP_ALL_DOMAINS))
		return XP_EVERY_DOMAIN;
	return strchr(domains, ',') ? XP_DOMAIN_LIST : XP_ONE_DOMAIN;
}

enum xp_choice xp_choice_of(const struct xp_host *host, const char *domains, uint16_t id)
{
	const struct xp_host_domain *known = xp_host_domain(host, id);
	const char *name = known ? known->name : NULL;
	const enum xp_domains_form form = xp_form_of(domains);
	/* An import had no recorder. */
	const bool is_own = id == host->domain && host->source != XP_SOURCE_AUTO;

	if (xp_domain_matches(domains, id, name))
		return XP_CHOSEN_OUTRIGHT;
	if (form == XP_ONE_DOMAIN || xp_host_has_domain_named(host, domains))
		return XP_NOT_CHOSEN;
	if (form == XP_EVERY_DOMAIN)
		return is_own ? XP_NOT_CHOSEN : XP_CHOSEN_AMONG_ALL;
	return is_in_list(domains, id, name) ? XP_CHOSEN_OUTRIGHT : XP_NOT_CHOSEN;
}

const char *xp_guest_root_of(const struct xp_host *host, uint16_t id, enum xp_choice *best)
{
	const char *found = NULL;

	*best = XP_NOT_CHOSEN;
	for (uint32_t i = 0; i < host->guest_roots.entries.count; i++) {
		const char *option = xp_interned_key(&host->guest_roots, i);
		char domains[XP_OPTION_DOMAIN_SIZE];
		const char *directory;

		if (!xp_split_image_option(XP_OPTION_GUEST_ROOTS, option, domains, &directory, NULL))
			continue;

		const enum xp_choice choice = xp_choice_of(host, domains, id);

		if (choice != XP_NOT_CHOSEN && choice >= *best) {
			*best = choice;
			found = directory;
		}
	}
	return found;
}
