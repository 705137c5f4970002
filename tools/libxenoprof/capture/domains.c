// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the domain list in step with Xen, and gives each domain the role that was requested for it. */
#include "capture/domain_requests.h"
#include "capture/poll_set.h"
#include "capture/xenstore.h"

void xp_domain_list_open(struct xp_domain_list *list, int epoll)
{
	if (!xp_xenstore_open(&list->store))
		xp_emit_notice(list->sink, XP_NOTICE(XENSTORE_SILENT),
			       "xenstore does not answer, so domains are known only by their ids.");

	const int fd = xp_xenstore_fd(list->store);

	if (fd >= 0)
		xp_epoll_add(epoll, fd);
}

struct xp_listed_domain *xp_domain_list_find(const struct xp_domain_list *list, uint16_t id)
{
	const uint32_t index = xp_intern_find(&list->ids, &id, sizeof(id));

	return index < list->domains.count ? &list->domains.items[index] : NULL;
}

static struct xp_listed_domain *find_or_add(struct xp_domain_list *list, uint16_t id)
{
	struct xp_listed_domain *domain = xp_domain_list_find(list, id);

	if (domain)
		return domain;
	domain = xp_push(&list->domains);
	if (!domain)
		return NULL;
	if (xp_intern(&list->ids, &id, sizeof(id)) == XP_NONE) {
		list->domains.count--;
		return NULL;
	}
	return domain;
}

void xp_domain_list_note_unlistable(const struct xp_domain_list *list, const char *why)
{
	xp_emit_notice(list->sink, XP_NOTICE(DOMAIN_UNSAMPLED),
		       "Xen would not list its domains, so guests' samples may be missing: %s.", why);
}

void xp_domain_list_note_unsampled(const struct xp_domain_list *list, uint16_t id, const char *why)
{
	xp_emit_notice(list->sink, XP_NOTICE(DOMAIN_UNSAMPLED, XP_OF_DOMAIN(id)),
		       "Xen refused a call for domain %u, so its samples are missing or have no addresses: %s.", id,
		       why);
}

static void emit_domain(const struct xp_domain_list *list, const struct xp_listed_domain *domain)
{
	xp_emit_domain(list->sink, &domain->state, domain->name, domain->table);
}

static bool set_role(const struct xp_domain_list *list, uint16_t id, unsigned int role, struct xp_error *error)
{
	const bool is_self = id == list->self;
	struct xenoprof_domain wanted = {.domid = id, .role = (uint8_t)role};

	if (!list->ops->set_role)
		return true;
	if (is_self || role == XENOPROF_ROLE_ACTIVE || list->guest_stacks)
		wanted.flags |= XENOPROF_DOMAIN_STACKS;
	if (!is_self && list->hide_xen)
		wanted.flags |= XENOPROF_DOMAIN_HIDE_XEN;
	return list->ops->set_role(list->context, &wanted, error);
}

/* A role is only ever raised, so a domain that is renamed keeps it. */
static void apply_requests(struct xp_domain_list *list, struct xp_listed_domain *domain)
{
	const bool is_self = domain->state.domid == list->self;
	unsigned int role = domain->state.role;
	enum xp_choice best = XP_NOT_CHOSEN;
	struct xp_error why;

	if (list->samples_all || (is_self && list->samples_self))
		role = MAX(role, XENOPROF_ROLE_PASSIVE);
	xp_each (request, &list->requests) {
		const enum xp_choice choice = xp_request_choice(list, request, domain);

		if (choice == XP_NOT_CHOSEN)
			continue;
		role = MAX(role, request->role);
		if (request->table && choice >= best) {
			best = choice;
			domain->table = request->table;
		}
	}
	if (is_self && list->own_table)
		domain->table = list->own_table;
	if (role == XENOPROF_ROLE_UNLISTED)
		return;
	if (is_self)
		role = XENOPROF_ROLE_ACTIVE;
	if (set_role(list, domain->state.domid, role, &why))
		domain->state.role = (uint8_t)role;
	else if (xp_error_code(&why) != XP_ERROR_NOT_FOUND)
		xp_domain_list_note_unsampled(list, domain->state.domid, why.message);
}

/* Returns whether it has changed. */
static bool update_name(const struct xp_domain_list *list, struct xp_listed_domain *domain)
{
	if (!list->ops->name)
		return xp_xenstore_update_name(list->store, domain->state.domid, domain->name);

	const char *name = list->ops->name(list->context, domain->state.domid);
	const bool has_changed = strcmp(name, domain->name) != 0;

	snprintf(domain->name, sizeof(domain->name), "%s", name);
	return has_changed;
}

/* Ask for every domain. With apply, those that have changed get their roles, and are emitted. */
static void scan(struct xp_domain_list *list, bool reread_names, bool apply)
{
	xp_each (domain, &list->domains) {
		domain->present = false;
		domain->nr_absences++;
	}

	for (struct xenoprof_domain found = {0}; list->ops->next(list->context, &found); found.domid++) {
		struct xp_listed_domain *domain = find_or_add(list, found.domid);

		if (!domain)
			return;
		if (found.domid != list->self && found.role != XENOPROF_ROLE_UNLISTED)
			xp_place_kernel(list->sink, &list->memory, &domain->place, &found);

		const bool is_new = !xp_host_domain(&list->sink->host, found.domid) || found.role != domain->state.role;
		const bool has_booted = found.syscall_entry != domain->state.syscall_entry;
		const bool has_grown = found.nr_vcpus != domain->state.nr_vcpus || found.type != domain->state.type;
		bool is_renamed = false;

		domain->state = found;
		domain->present = true;
		domain->nr_absences = 0;
		if (reread_names || is_new || !*domain->name)
			is_renamed = update_name(list, domain);
		if (!apply)
			continue;
		if (is_new || is_renamed)
			apply_requests(list, domain);
		if (is_new || is_renamed || has_booted || has_grown)
			emit_domain(list, domain);
	}
}

bool xp_domain_list_add(struct xp_domain_list *list, const struct xp_domain_config *config, struct xp_error *error)
{
	/* The first time, there are no earlier requests to apply. */
	scan(list, true, list->domains.count > 0);
	if (!xp_add_domain_requests(list, config, error))
		return false;

	if (config->guest_stacks)
		list->guest_stacks = true;
	if (config->hide_xen)
		list->hide_xen = true;
	xp_each (domain, &list->domains) {
		if (!domain->present)
			continue;
		apply_requests(list, domain);
		emit_domain(list, domain);
	}
	if (!list->samples_all)
		return true;
	/* As Xen's default, the role holds from a new domain's first instruction. */
	return set_role(list, XENOPROF_DOMID_DEFAULT, XENOPROF_ROLE_PASSIVE, error);
}

void xp_domain_list_load_images(const struct xp_domain_list *list, struct xp_unwinder *unwinder)
{
	/* Introspection has the same tables from the guests' memory. */
	if (!unwinder || list->introspector)
		return;
	xp_each (request, &list->requests)
		if (request->table && list->guest_stacks)
			xp_unwinder_load_kernel_file(unwinder, request->table);
	xp_each (domain, &list->domains)
		if (domain->table && domain->state.role == XENOPROF_ROLE_ACTIVE && domain->state.domid != list->self)
			xp_unwinder_load_kernel_file(unwinder, domain->table);
}

bool xp_domain_list_has_changed(struct xp_domain_list *list)
{
	return xp_xenstore_take_events(list->store);
}

void xp_domain_list_update(struct xp_domain_list *list, bool reread_names)
{
	scan(list, reread_names, true);
	if (!list->introspector)
		return;
	xp_each (domain, &list->domains) {
		if (domain->state.domid == list->self)
			continue;
		if (!domain->present)
			xp_introspector_stop(list->introspector, domain->state.domid);
		else if (domain->state.role != XENOPROF_ROLE_UNLISTED)
			xp_introspector_watch(list->introspector, &domain->state);
	}
}

static void forget_domain(const struct xp_domain_list *list, struct xp_unwinder *unwinder, uint16_t id)
{
	if (list->introspector)
		xp_introspector_forget(list->introspector, id);
	xp_unwinder_forget_guest(unwinder, id);
	xp_host_forget_domain(&list->sink->host, id);
}

/* By the second scan that misses a domain, its last samples have left the rings. */
void xp_domain_list_forget(struct xp_domain_list *list, struct xp_unwinder *unwinder)
{
	size_t nr_kept = 0;

	xp_interner_clear(&list->ids);
	xp_each (domain, &list->domains) {
		const uint16_t id = domain->state.domid;
		const struct xp_host_domain *known = xp_host_domain(&list->sink->host, id);
		const bool is_gone = domain->nr_absences > 1 && !domain->has_rings;

		if (id != list->self && (is_gone || (known && known->kernel_changed)))
			forget_domain(list, unwinder, id);
		if (is_gone && list->ops->forget)
			list->ops->forget(list->context, id);
		if (!is_gone && xp_intern(&list->ids, &id, sizeof(id)) != XP_NONE)
			list->domains.items[nr_kept++] = *domain;
	}
	list->domains.count = nr_kept;
}

void xp_domain_list_describe(const struct xp_domain_list *list)
{
	xp_each (domain, &list->domains) {
		domain->samples = 0;
		if (domain->present)
			emit_domain(list, domain);
	}
	xp_introspector_describe(list->introspector);
}

void xp_domain_list_close(struct xp_domain_list *list)
{
	xp_introspector_close(list->introspector);
	xp_xenstore_close(list->store);
	xp_guest_memory_close(list->memory);
	xp_interner_free(&list->ids);
	free(list->requests.items);
	free(list->domains.items);
}
