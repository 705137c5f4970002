// SPDX-License-Identifier: GPL-2.0-or-later
/* A user's choice of domains. */
#include "host/domain_filter.h"

bool xp_domain_filter_parse(struct xp_domain_filter *filter, const char *text)
{
	const bool is_all = !text || !strcmp(text, "all");

	xp_list_split(&filter->list, is_all ? NULL : text);
	xp_each (word, &filter->list.words) {
		uint64_t id;

		if (xp_parse_number(*word, 10, UINT64_MAX, &id))
			xp_intern(&filter->ids, &id, sizeof(id));
		else
			xp_intern(&filter->names, *word, strlen(*word));
	}
	return !xp_out_of_memory();
}

bool xp_domain_filter_accepts(const struct xp_domain_filter *filter, uint16_t id, const char *name)
{
	const uint64_t number = id;

	if (xp_domain_filter_is_all(filter) || xp_intern_find(&filter->ids, &number, sizeof(number)) != XP_NONE)
		return true;
	return name && xp_intern_find(&filter->names, name, strlen(name)) != XP_NONE;
}

bool xp_domain_filter_accepts_on(const struct xp_domain_filter *filter, const struct xp_host *host, uint16_t id)
{
	const struct xp_host_domain *domain = xp_host_domain(host, id);

	return xp_domain_filter_accepts(filter, id, domain ? domain->name : NULL);
}

static bool host_has(const struct xp_host *host, const char *word)
{
	uint64_t id;

	if (!xp_parse_number(word, 10, UINT64_MAX, &id))
		return xp_host_has_domain_named(host, word);
	return id <= XP_MAX_DOMAIN && xp_host_domain(host, (uint16_t)id);
}

static bool is_id(const char *word)
{
	uint64_t id;

	return xp_parse_number(word, 10, XP_MAX_DOMAIN, &id);
}

const char *xp_domain_filter_unknown_name(const struct xp_domain_filter *filter, const struct xp_host *host)
{
	xp_each (word, &filter->list.words)
		if (!is_id(*word) && !host_has(host, *word))
			return *word;
	return NULL;
}

uint64_t xp_domain_filter_bits(const struct xp_domain_filter *filter, const struct xp_host *host)
{
	uint64_t bits = 0;

	if (xp_domain_filter_is_all(filter) || !host->domains.count)
		return UINT64_MAX;
	/* Of a domain that no fact tells of, only the samples can say whether it is there. */
	xp_each (word, &filter->list.words)
		if (is_id(*word) && !host_has(host, *word))
			return UINT64_MAX;

	xp_each (domain, &host->domains)
		if (xp_domain_filter_accepts(filter, domain->id, domain->name))
			bits |= XP_DOMAIN_BIT(domain->id);
	return bits;
}

void xp_domain_filter_free(struct xp_domain_filter *filter)
{
	xp_list_free(&filter->list);
	xp_interner_free(&filter->ids);
	xp_interner_free(&filter->names);
}
