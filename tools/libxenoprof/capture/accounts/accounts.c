// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps an account for each domain that there is, and decides when each part of it is read again. */
#include "capture/accounts/private.h"

enum { INFOS_AT_ONCE = 64 };
/* Each search takes a few calls to xenstore, which every tool on the host waits for. */
enum { MAX_SEARCHES = 32 };
#define SEARCH_INTERVAL_NS (10 * XP_NS_PER_SECOND)
#define SETTINGS_INTERVAL_NS (10 * XP_NS_PER_SECOND)

struct xp_accounts *xp_accounts_open(const struct xp_domain_list *list)
{
	struct xp_accounts *accounts = xp_alloc(sizeof(*accounts));
	struct xp_error why;

	if (!accounts)
		return NULL;
	accounts->list = list;
	accounts->sink = list->sink;
	if (!xp_xenctrl_open(&accounts->xc, &why) && xp_runs_in_dom0())
		xp_emit_notice(list->sink, XP_NOTICE(SETTINGS_UNREAD),
			       "Domains' weights, caps and pinning are not recorded: %s", why.message);
	return accounts;
}

static void free_domain(struct xp_domain_account *domain)
{
	xp_each (vcpu, &domain->vcpus)
		free(vcpu->cpus);
	free(domain->vcpus.items);
	free(domain->backends.items);
}

static int compare_domains(const void *left, const void *right)
{
	const struct xp_domain_account *a = left;
	const struct xp_domain_account *b = right;

	return XP_ORDER(a->id, b->id);
}

/* Among the first count. */
static struct xp_domain_account *find_domain(const struct xp_accounts *accounts, size_t count, uint16_t id)
{
	const struct xp_domain_account key = {.id = id};

	return count ? bsearch(&key, accounts->domains.items, count, sizeof(key), compare_domains) : NULL;
}

static void drop_gone(struct xp_accounts *accounts)
{
	size_t nr_kept = 0;

	xp_each (domain, &accounts->domains) {
		const struct xp_listed_domain *listed = xp_domain_list_find(accounts->list, domain->id);

		if (listed && listed->present) {
			xp_resize(&domain->vcpus, MAX(domain->vcpus.count, listed->state.nr_vcpus));
			accounts->domains.items[nr_kept++] = *domain;
			continue;
		}
		xp_emit_quiet_times(accounts, domain);
		free_domain(domain);
	}
	accounts->domains.count = nr_kept;
}

static void add_new(struct xp_accounts *accounts, uint64_t time)
{
	const size_t nr_known = accounts->domains.count;

	xp_each (listed, &accounts->list->domains) {
		if (!listed->present || find_domain(accounts, nr_known, listed->state.domid))
			continue;

		struct xp_domain_account *domain = xp_push(&accounts->domains);

		if (!domain)
			break;
		domain->id = listed->state.domid;
		domain->found_at = time;
		xp_resize(&domain->vcpus, listed->state.nr_vcpus);
	}
	if (accounts->domains.count > nr_known)
		xp_sort(&accounts->domains, compare_domains);
}

static void read_flags(const struct xp_accounts *accounts)
{
	const struct xp_xenctrl *xc = &accounts->xc;
	xc_domaininfo_t infos[INFOS_AT_ONCE];
	uint32_t first = 0;
	int count;

	do {
		count = xc->domain_getinfolist(xc->handle, first, INFOS_AT_ONCE, infos);
		for (int i = 0; i < count; i++) {
			struct xp_domain_account *domain =
				find_domain(accounts, accounts->domains.count, infos[i].domain);

			first = infos[i].domain + 1U;
			if (!domain)
				continue;
			domain->flags_before = domain->flags;
			domain->flags = infos[i].flags;
			domain->pool = infos[i].cpupool;
		}
	} while (count == INFOS_AT_ONCE);
}

/* A new guest's back ends come one by one. A quiet one's are searched for once, as it has little use for more. */
static bool is_search_due(const struct xp_domain_account *domain, uint64_t time)
{
	if (!domain->searched_at)
		return true;
	if (domain->is_quiet)
		return false;
	return time - domain->found_at < SEARCH_INTERVAL_NS || time - domain->searched_at >= SEARCH_INTERVAL_NS;
}

/* At the end there is no later chance for those that have never been searched. */
static void find_backends(const struct xp_accounts *accounts, enum xp_account_step step, uint64_t time)
{
	size_t nr_searches = 0;

	xp_each (domain, &accounts->domains) {
		const bool is_last_chance = step == XP_ACCOUNT_END && !domain->searched_at;

		if (domain->id == accounts->list->self || !is_search_due(domain, time))
			continue;
		if (nr_searches++ >= MAX_SEARCHES && !is_last_chance)
			continue;
		domain->searched_at = time;
		xp_find_backends(accounts, domain, time);
	}
}

/* Settings matter when they keep a vCPU from running. Otherwise a change may be seen late. */
static bool are_settings_due(const struct xp_domain_account *domain, enum xp_account_step step, uint64_t time)
{
	if (step != XP_ACCOUNT_GO_ON || !domain->settings_read_at || domain->was_kept_off)
		return true;
	if (domain->settings.stub_domain != domain->stub_domain)
		return true;
	return !domain->is_quiet && time - domain->settings_read_at >= SETTINGS_INTERVAL_NS;
}

void xp_accounts_update(struct xp_accounts *accounts, enum xp_account_step step, uint64_t time)
{
	if (!accounts)
		return;
	drop_gone(accounts);
	add_new(accounts, step == XP_ACCOUNT_BEGIN ? 0 : time);
	if (accounts->xc.handle)
		read_flags(accounts);

	/* The times go first, so that they are read as near to that time as can be. */
	xp_each (domain, &accounts->domains)
		xp_read_times(accounts, domain, time);
	accounts->time = time;
	if (step != XP_ACCOUNT_BEGIN)
		find_backends(accounts, step, time);
	xp_each (domain, &accounts->domains) {
		if (accounts->xc.handle && are_settings_due(domain, step, time))
			xp_update_settings(accounts, domain, time);
		if (step != XP_ACCOUNT_BEGIN)
			xp_emit_times(accounts, domain);
		if (step == XP_ACCOUNT_END)
			xp_emit_quiet_times(accounts, domain);
	}
}

void xp_accounts_describe(struct xp_accounts *accounts)
{
	if (!accounts)
		return;
	if (accounts->xc.handle)
		xp_emit_xen(accounts);
	xp_each (domain, &accounts->domains) {
		xp_emit_settings(accounts, domain, accounts->time);
		xp_emit_backends(accounts, domain);
	}
}

void xp_accounts_close(struct xp_accounts *accounts)
{
	if (!accounts)
		return;
	xp_each (domain, &accounts->domains)
		free_domain(domain);
	free(accounts->domains.items);
	xp_xenctrl_close(&accounts->xc);
	free(accounts);
}
