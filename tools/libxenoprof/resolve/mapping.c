// SPDX-License-Identifier: GPL-2.0-or-later
/* The mapping that held an address of a program: in the recorder's own domain, or in a guest. */
#include "resolve/private.h"

static enum xp_unnamed why_no_mapping(const struct xp_resolver *resolver, const struct xp_site *site)
{
	const struct xp_host *host = resolver->host;

	if (site->domain == host->domain || (site->flags & XP_HAS_GUEST_TASK))
		return XP_UNNAMED_NO_MAPPING;
	if (xp_was_introspected(&host->snapshots, site->domain))
		return XP_UNNAMED_NO_MAPPING;
	return resolver->introspects ? XP_UNNAMED_INTROSPECTION_FAILED : XP_UNNAMED_NOT_INTROSPECTED;
}

enum xp_unnamed xp_explain_no_mapping(struct xp_resolver *resolver, const struct xp_site *site)
{
	const enum xp_unnamed cause = why_no_mapping(resolver, site);
	const uint16_t id = site->domain;

	/* The recorder has said why introspection failed. */
	if (id == resolver->host->domain || (site->flags & XP_HAS_GUEST_TASK) ||
	    cause == XP_UNNAMED_INTROSPECTION_FAILED)
		return cause;
	pthread_mutex_lock(&resolver->lock);

	struct xp_resolver_domain *domain = xp_resolver_domain(resolver, id);

	if (domain && !domain->told_no_programs) {
		domain->told_no_programs = true;
		if (cause == XP_UNNAMED_NO_MAPPING)
			xp_notify(&resolver->notifier, XP_NOTICE(GUEST_PROCESS_UNSEEN, XP_OF_DOMAIN(id)));
		else
			xp_notify(&resolver->notifier, XP_NOTICE(GUEST_PROGRAMS_UNNAMED, XP_OF_DOMAIN(id)));
	}
	pthread_mutex_unlock(&resolver->lock);
	return cause;
}

const struct xp_mapping *xp_resolve_mapping(const struct xp_host *host, const struct xp_resolve_request *request,
					    uint64_t address, struct xp_span *span, struct xp_span *around)
{
	const struct xp_site *site = request->site;
	const struct xp_snapshot_entry *entry = NULL;

	if (site->flags & XP_HAS_TASK)
		return xp_process_mapping(&host->processes, site->pid, request->time, address, span, around);
	if (site->flags & XP_HAS_GUEST_TASK)
		return xp_guest_process_mapping(&host->guest_processes, site, address, around);

	/* An address of 0 would ask for the process. */
	if (address)
		entry = xp_snapshots_find(&host->snapshots, &host->processes, site, address, request->time, span);
	return entry ? &entry->mapping : NULL;
}
