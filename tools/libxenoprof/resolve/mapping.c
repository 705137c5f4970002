// SPDX-License-Identifier: GPL-2.0-or-later
/* The mapping that held an address of a program: in the recorder's own domain, or in a guest. */
#include "resolve/private.h"

static void explain_unknown_process(struct xp_resolver *resolver, uint16_t id)
{
	pthread_mutex_lock(&resolver->lock);

	struct xp_resolver_domain *domain = xp_resolver_domain(resolver, id);

	if (domain && !domain->told_no_programs) {
		domain->told_no_programs = true;
		if (xp_was_introspected(&resolver->host->snapshots, id))
			xp_notify(&resolver->notifier, XP_NOTICE(GUEST_PROCESS_UNSEEN, XP_OF_DOMAIN(id)));
		else
			xp_notify(&resolver->notifier, XP_NOTICE(GUEST_PROGRAMS_UNNAMED, XP_OF_DOMAIN(id)));
	}
	pthread_mutex_unlock(&resolver->lock);
}

const struct xp_mapping *xp_resolve_mapping(struct xp_resolver *resolver, const struct xp_resolve_request *request,
					    uint64_t address, struct xp_span *span)
{
	const struct xp_host *host = resolver->host;
	const struct xp_site *site = request->site;
	const struct xp_snapshot_entry *entry = NULL;

	if (site->flags & XP_HAS_TASK)
		return xp_process_mapping(&host->processes, site->pid, request->time, address, span, NULL);
	if (site->flags & XP_HAS_GUEST_TASK)
		return xp_guest_process_mapping(&host->guest_processes, site, address);

	/* An address of 0 would ask for the process. */
	if (address)
		entry = xp_snapshots_find(&host->snapshots, &host->processes, site, address, request->time, span);
	if (entry)
		return &entry->mapping;
	if (site->domain != host->domain)
		explain_unknown_process(resolver, site->domain);
	return NULL;
}
