// SPDX-License-Identifier: GPL-2.0-or-later
/* Names a site's head, and counts samples by domain. */
#include "analysis/heads.h"
#include "resolve/served.h"

/* Returns the domain that the site's work is for. */
static uint16_t note_served(struct xp_named_head *head, const struct xp_counting *counting, const struct xp_site *site,
			    uint64_t time)
{
	const struct xp_host *host = &counting->input->host;
	const struct xp_served served = xp_resolve_served(host, site, time, &head->span);

	if (site->domain != host->domain || !xp_may_have_backends(host))
		return served.domain;
	head->own = xp_summary_domain(counting->summary, site->domain);
	if (served.domain != site->domain)
		head->served = xp_summary_domain(counting->summary, served.domain);
	head->backend = served.kind;
	return served.domain;
}

/* In a report by served, choosing a guest also chooses the work that is done for it. */
static bool is_chosen(const struct xp_counting *counting, uint16_t domain, uint16_t served)
{
	const struct xp_input *input = counting->input;

	if (xp_domain_filter_accepts_on(&input->domains, &input->host, domain))
		return true;
	return xp_query_has(counting->namer->query, XP_KEY_SERVED) &&
	       xp_domain_filter_accepts_on(&input->domains, &input->host, served);
}

void xp_name_head(struct xp_named_head *head, const struct xp_counting *counting, const struct xp_site *site,
		  uint64_t time)
{
	struct xp_namer *namer = counting->namer;

	*head = (struct xp_named_head){
		.is_named = true,
		.span = XP_ALWAYS,
		.event = xp_summary_event(counting->summary, site->event),
		.domain = XP_NONE,
		.own = XP_NONE,
		.served = XP_NONE,
		.context = XP_NONE,
	};
	if (site->mode == XENOPROF_MODE_IDLE)
		return;

	/* A domain that is filtered out is listed all the same. */
	const uint32_t domain = xp_summary_domain(counting->summary, site->domain);
	const uint16_t served = note_served(head, counting, site, time);

	if (!is_chosen(counting, site->domain, served))
		return;
	head->domain = domain;
	head->key.of[XP_KEY_EVENT] = head->event;
	head->key.of[XP_KEY_DOMAIN] = site->domain;
	head->key.of[XP_KEY_SERVED] = served;
	head->key.of[XP_KEY_MODE] = site->mode;
	xp_name_task(namer, site, time, &head->key, &head->span);
	head->is_accepted = xp_filter_accepts_context(namer->query->filter, namer->profile, &head->key);
	xp_keep_keys(&head->key, namer->query->keys | XP_KEY_BIT(XP_KEY_EVENT));
	if (!namer->needs_leaves)
		head->code = xp_add_code(&namer->profile->rows, head->key);
}

uint32_t xp_head_context(struct xp_named_head *head, struct xp_rows *rows, uint32_t cpu, uint32_t vcpu,
			 uint32_t hypercall)
{
	uint32_t *of = head->key.of;

	if (head->context != XP_NONE && of[XP_KEY_CPU] == cpu && of[XP_KEY_VCPU] == vcpu &&
	    of[XP_KEY_HYPERCALL] == hypercall)
		return head->context;
	of[XP_KEY_CPU] = cpu;
	of[XP_KEY_VCPU] = vcpu;
	of[XP_KEY_HYPERCALL] = hypercall;
	head->context = xp_add_context(rows, head->key);
	return head->context;
}

static void count_served(const struct xp_named_head *head, struct xp_profile *profile, unsigned int mode,
			 uint64_t samples)
{
	struct xp_profile_domain *own = &profile->domains.items[head->own];

	own->in_own[mode] += samples;
	if (head->served == XP_NONE)
		return;
	own->lent[mode] += samples;
	profile->domains.items[head->served].served[head->backend] += samples;
}

void xp_count_in_head(const struct xp_named_head *head, const struct xp_counting *counting, unsigned int mode,
		      struct xp_leaf_status leaf, uint64_t samples)
{
	struct xp_profile *profile = counting->namer->profile;
	struct xp_profile_event *event = &profile->events.items[head->event];

	counting->tally->in_time += samples;
	if (mode == XENOPROF_MODE_IDLE)
		event->idle += samples;
	if (head->own != XP_NONE && head->event == 0)
		count_served(head, profile, mode, samples);
	if (head->domain == XP_NONE)
		return;
	event->busy += samples;
	if (head->event != 0)
		return;

	struct xp_profile_domain *domain = &profile->domains.items[head->domain];

	domain->samples[mode] += samples;
	if (leaf.has_symbol)
		domain->named[mode] += samples;
	else
		domain->unnamed[mode][leaf.unnamed] += samples;
}
