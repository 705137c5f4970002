// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each domain id one name, which never claims another domain's samples. */
#include "analysis/domain_names.h"

/* What is known of an id. It fits an interner's value. */
union entry {
	uint64_t packed;
	struct {
		uint32_t shown;	   /* among those strings */
		uint32_t nr_names; /* of the domains that the filter has let in */
	};
};

enum { MAX_SHOWN_NAMES = 2 };

/* Whether the text is the name, or has it beside a plus. */
static bool is_among(const char *text, const char *name)
{
	const size_t length = strlen(name);

	for (const char *at = strstr(text, name); at; at = strstr(at + 1, name))
		if ((at == text || at[-1] == '+') && (!at[length] || at[length] == '+'))
			return true;
	return false;
}

static void add_chosen(struct xp_domain_names *names, uint16_t id, const char *name, union entry *entry)
{
	const char *known = xp_string(&names->shown, entry->shown);
	struct xp_buffer joined = {0};

	if (entry->nr_names > MAX_SHOWN_NAMES || (entry->nr_names && is_among(known, name)))
		return;
	if (entry->nr_names) {
		xp_put_format(&joined, "%s+", known);
		xp_notify(&names->notifier, XP_NOTICE(DOMAINS_MERGED, XP_OF_DOMAIN(id)));
	}
	xp_put_text(&joined, entry->nr_names < MAX_SHOWN_NAMES ? name : "...");
	entry->shown = xp_strings_add(&names->shown, xp_buffer_text(&joined));
	entry->nr_names++;
	xp_buffer_free(&joined);
}

void xp_domain_names_add(struct xp_domain_names *names, const struct xp_host *host)
{
	xp_each (domain, &host->domains) {
		const uint32_t index =
			domain->name ? xp_intern(&names->by_id, &domain->id, sizeof(domain->id)) : XP_NONE;

		if (index == XP_NONE)
			continue;

		const char *name = xp_string(&names->seen, xp_strings_add(&names->seen, domain->name));
		union entry entry = {.packed = names->by_id.entries.items[index].value};

		if (*name && xp_domain_filter_accepts_on(names->filter, host, domain->id))
			add_chosen(names, domain->id, name, &entry);
		else if (!entry.nr_names)
			entry.shown = xp_strings_add(&names->shown, name);
		names->by_id.entries.items[index].value = entry.packed;
	}
}

const char *xp_domain_name(const struct xp_domain_names *names, uint16_t id)
{
	const uint32_t index = xp_intern_find(&names->by_id, &id, sizeof(id));

	if (index == XP_NONE)
		return "";
	return xp_string(&names->shown, (union entry){.packed = names->by_id.entries.items[index].value}.shown);
}

bool xp_domain_names_have(const struct xp_domain_names *names, const char *name)
{
	return xp_intern_find(&names->seen.texts, name, strlen(name)) != XP_NONE;
}

void xp_domain_names_free(struct xp_domain_names *names)
{
	xp_strings_free(&names->seen);
	xp_interner_free(&names->by_id);
	xp_strings_free(&names->shown);
}
