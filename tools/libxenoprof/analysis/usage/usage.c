// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the vCPUs, domains and displacements of a usage, and sums them up. */
#include "analysis/usage/usage.h"

const char *const xp_state_names[XP_NR_STATES] = {
	[XP_STATE_RUNNING] = "running", [XP_STATE_RUNNABLE] = "waiting", [XP_STATE_CAPPED] = "capped",
	[XP_STATE_PAUSED] = "paused",	[XP_STATE_BLOCKED] = "blocked",
};

/* NULL if out of memory. */
static struct xp_domain_usage *add_domain(struct xp_usage *usage, uint16_t id)
{
	const uint32_t index = xp_intern(&usage->domain_ids, &id, sizeof(id));

	if (index == XP_NONE || (index >= usage->domains.count && !xp_resize(&usage->domains, index + 1)))
		return NULL;
	usage->domains.items[index].id = id;
	return &usage->domains.items[index];
}

uint32_t xp_usage_vcpu(struct xp_usage *usage, uint16_t domain, uint16_t id)
{
	const uint16_t key[] = {domain, id};
	const uint32_t index = xp_intern(&usage->vcpu_ids, key, sizeof(key));

	if (index < usage->vcpus.count)
		return index;
	if (index == XP_NONE || !add_domain(usage, domain) || !xp_resize(&usage->vcpus, index + 1))
		return XP_NONE;
	usage->vcpus.items[index].domain = domain;
	usage->vcpus.items[index].id = id;
	return index;
}

void xp_usage_displace(struct xp_usage *usage, uint16_t domain, uint16_t by, uint64_t ns)
{
	const uint16_t key[] = {domain, by};
	const uint32_t index = ns ? xp_intern(&usage->pairs, key, sizeof(key)) : XP_NONE;

	if (index == XP_NONE || (index >= usage->displacements.count && !xp_resize(&usage->displacements, index + 1)))
		return;

	struct xp_displacement *displacement = &usage->displacements.items[index];

	displacement->domain = domain;
	displacement->by = by;
	displacement->ns = xp_saturating_sum(displacement->ns, ns);
}

void xp_usage_note_limits(struct xp_usage *usage, struct xp_vcpu_usage *vcpu, const struct xp_host_accounts *accounts,
			  uint64_t time)
{
	const struct xp_host_settings *settings = xp_settings_at(accounts, vcpu->domain, time);
	const struct xp_host_affinity *affinity = xp_affinity_at(accounts, vcpu->domain, vcpu->id, time);

	if (settings && settings->cap)
		vcpu->cap = settings->cap;
	if (affinity && affinity->is_pinned)
		vcpu->cpus = xp_strings_add(&usage->strings, xp_accounts_text(accounts, affinity->cpus));
}

/* One set if all its vCPUs have the same, and else that of each in turn: "0 1 2-3". 0 if none is pinned. */
static uint32_t pinning_of(struct xp_usage *usage, const struct xp_host_accounts *accounts, uint16_t domain,
			   uint64_t time)
{
	const struct xp_host_affinity *first = xp_affinity_at(accounts, domain, 0, time);
	const struct xp_host_affinity *affinity = first;
	struct xp_buffer each = {0};
	bool is_pinned = false;
	bool are_same = true;

	for (uint16_t vcpu = 1; affinity && vcpu; affinity = xp_affinity_at(accounts, domain, vcpu++, time)) {
		xp_put_format(&each, "%s%s", each.size ? " " : "", xp_accounts_text(accounts, affinity->cpus));
		is_pinned |= affinity->is_pinned;
		are_same &= affinity->cpus == first->cpus;
	}

	uint32_t text = 0;

	if (is_pinned)
		text = xp_strings_add(&usage->strings,
				      are_same ? xp_accounts_text(accounts, first->cpus) : xp_buffer_text(&each));
	xp_buffer_free(&each);
	return text;
}

static void settle_domain(struct xp_usage *usage, struct xp_domain_usage *domain, const struct xp_host *host,
			  const struct xp_domain_filter *filter, uint64_t time)
{
	const struct xp_host_accounts *accounts = &host->accounts;
	const struct xp_host_settings *settings = xp_settings_at(accounts, domain->id, time);

	domain->is_chosen |= xp_domain_filter_accepts_on(filter, host, domain->id);
	domain->target = xp_stub_target(accounts, domain->id);
	if (!settings)
		return;
	domain->has_settings = true;
	domain->weight = settings->weight;
	domain->cap = settings->cap;
	domain->pool = settings->pool;
	domain->scheduler = xp_strings_add(&usage->strings, xp_accounts_text(accounts, settings->scheduler));
	domain->pinning = pinning_of(usage, accounts, domain->id, time);
}

void xp_usage_add_settings(struct xp_usage *usage, const struct xp_host *host, const struct xp_domain_filter *filter,
			   uint64_t time)
{
	const struct xp_host_accounts *accounts = &host->accounts;

	usage->is_kvm |= (host->flags & XP_HOST_KVM) != 0;
	if (accounts->xen_version)
		usage->xen = (struct xp_xen_settings){
			.version = xp_strings_add(&usage->strings, accounts->xen_version),
			.scheduler = xp_strings_add(&usage->strings, accounts->scheduler),
			.command_line = xp_strings_add(&usage->strings, accounts->command_line),
			.nr_cpus = accounts->nr_cpus,
		};
	/* Not those that only earlier recordings had, of which a long series may have thousands. */
	for (size_t i = usage->nr_settled_domains; i < usage->domains.count; i++)
		if (!xp_host_domain(host, usage->domains.items[i].id))
			settle_domain(usage, &usage->domains.items[i], host, filter, time);

	xp_each (known, &host->domains) {
		struct xp_domain_usage *domain = add_domain(usage, known->id);

		if (domain)
			settle_domain(usage, domain, host, filter, time);
	}
	usage->nr_settled_domains = usage->domains.count;
}

void xp_usage_leave_out(struct xp_usage *usage, uint16_t id)
{
	const uint32_t index = xp_intern_find(&usage->domain_ids, &id, sizeof(id));

	if (index < usage->domains.count)
		usage->domains.items[index].is_chosen = false;
}

static int compare_vcpus(const void *left, const void *right)
{
	const struct xp_vcpu_usage *a = left;
	const struct xp_vcpu_usage *b = right;

	return a->domain != b->domain ? XP_ORDER(a->domain, b->domain) : XP_ORDER(a->id, b->id);
}

static int compare_domains(const void *left, const void *right)
{
	return XP_ORDER(((const struct xp_domain_usage *)left)->id, ((const struct xp_domain_usage *)right)->id);
}

static int compare_displacements(const void *left, const void *right)
{
	const struct xp_displacement *a = left;
	const struct xp_displacement *b = right;

	if (a->domain != b->domain)
		return XP_ORDER(a->domain, b->domain);
	return a->ns != b->ns ? XP_ORDER(b->ns, a->ns) : XP_ORDER(a->by, b->by);
}

static void add_vcpu(struct xp_domain_usage *domain, const struct xp_vcpu_usage *vcpu)
{
	if (!domain->nr_vcpus++) {
		domain->vcpus = vcpu;
		domain->has_waits = true;
	}
	for (size_t state = 0; state < XP_NR_STATES; state++)
		domain->times[state] = xp_saturating_sum(domain->times[state], vcpu->times[state]);
	if (!(vcpu->flags & XP_TIMES_HAS_WAITS) || vcpu->lacks_waits)
		domain->has_waits = false;
	if (vcpu->flags & XP_TIMES_ESTIMATED)
		domain->is_estimated = true;
}

void xp_usage_finish(struct xp_usage *usage, const struct xp_domain_names *names)
{
	xp_sort(&usage->vcpus, compare_vcpus);
	xp_sort(&usage->domains, compare_domains);
	xp_sort(&usage->displacements, compare_displacements);

	const struct xp_displacement *displacement = usage->displacements.items;
	const struct xp_displacement *end = displacement ? displacement + usage->displacements.count : NULL;
	size_t next_vcpu = 0;

	xp_each (domain, &usage->domains) {
		domain->name = xp_strings_add(&usage->strings, xp_domain_name(names, domain->id));
		while (next_vcpu < usage->vcpus.count && usage->vcpus.items[next_vcpu].domain == domain->id)
			add_vcpu(domain, &usage->vcpus.items[next_vcpu++]);
		for (; displacement < end && displacement->domain == domain->id; displacement++)
			if (!domain->longest)
				domain->longest = displacement;
	}
}

const struct xp_domain_usage *xp_usage_domain(const struct xp_usage *usage, uint32_t id)
{
	const struct xp_domain_usage key = {.id = (uint16_t)id};

	if (!usage->domains.count)
		return NULL;
	return bsearch(&key, usage->domains.items, usage->domains.count, sizeof(key), compare_domains);
}

void xp_usage_free(struct xp_usage *usage)
{
	xp_strings_free(&usage->strings);
	free(usage->vcpus.items);
	free(usage->domains.items);
	free(usage->displacements.items);
	xp_interner_free(&usage->vcpu_ids);
	xp_interner_free(&usage->domain_ids);
	xp_interner_free(&usage->pairs);
}
