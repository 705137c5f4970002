// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the facts about the scheduler. Those about one subject form a list. */
#include "host/accounts.h"
#include "recording/site.h"

/* What an entry is about. */
enum subject_kind { SETTINGS, AFFINITY, STUB, BACKEND };

/* The key of a list. */
struct subject {
	uint32_t kind; /* enum subject_kind */
	uint32_t id;   /* of a domain, or a pid */
	uint32_t vcpu; /* or the tid */
};

static bool add_entry(struct xp_host_accounts *accounts, struct subject subject, struct xp_account_entry entry)
{
	const uint32_t index = xp_intern(&accounts->subjects, &subject, sizeof(subject));

	if (index == XP_NONE || !xp_resize(&accounts->entries, accounts->subjects.entries.count))
		return false;

	struct xp_account_entries *entries = &accounts->entries.items[index];
	struct xp_account_entry *slot = xp_push(entries);

	if (!slot)
		return false;
	*slot = entry;
	slot->since = entries->count > 1 ? MAX(entry.time, slot[-1].since) : entry.time;
	return true;
}

static uint32_t add_text(struct xp_host_accounts *accounts, const struct xp_fact *fact)
{
	const char *text = xp_fact_text(fact, XP_FACT_TEXT);

	return xp_intern(&accounts->texts, text, strlen(text));
}

static bool is_domain(uint64_t id)
{
	return id < XP_MAX_DOMAIN;
}

static bool apply_settings(struct xp_host_accounts *accounts, const struct xp_fact *fact)
{
	const uint32_t domain = (uint32_t)fact->settings.domain;
	const uint64_t stub = fact->settings.stub_domain;
	const struct xp_account_entry entry = {
		.time = fact->settings.time,
		.settings = {.pool = (uint32_t)fact->settings.pool,
			     .weight = (uint32_t)fact->settings.weight,
			     .cap = (uint32_t)fact->settings.cap,
			     .scheduler = add_text(accounts, fact)},
	};

	if (entry.settings.scheduler == XP_NONE)
		return false;
	if (!add_entry(accounts, (struct subject){.kind = SETTINGS, .id = domain}, entry))
		return false;
	if (!stub || !is_domain(stub) || stub == domain)
		return true;
	return add_entry(accounts, (struct subject){.kind = STUB, .id = (uint32_t)stub},
			 (struct xp_account_entry){.target = (uint16_t)domain});
}

static bool apply_affinity(struct xp_host_accounts *accounts, const struct xp_fact *fact)
{
	const struct subject subject = {
		.kind = AFFINITY,
		.id = (uint32_t)fact->affinity.domain,
		.vcpu = (uint32_t)fact->affinity.vcpu,
	};
	const struct xp_account_entry entry = {
		.time = fact->affinity.time,
		.affinity = {.cpus = add_text(accounts, fact), .is_pinned = fact->affinity.is_pinned != 0},
	};

	return entry.affinity.cpus != XP_NONE && add_entry(accounts, subject, entry);
}

static bool apply_backend(struct xp_host_accounts *accounts, const struct xp_fact *fact)
{
	const struct subject subject = {
		.kind = BACKEND,
		.id = (uint32_t)fact->backend.pid,
		.vcpu = (uint32_t)fact->backend.tid,
	};
	const struct xp_account_entry entry = {
		.time = fact->backend.time,
		.backend = {.domain = (uint16_t)fact->backend.domain, .kind = (enum xp_backend)fact->backend.kind},
	};

	if (!is_domain(fact->backend.domain) || fact->backend.kind >= XP_NR_BACKENDS)
		return true;
	return add_entry(accounts, subject, entry);
}

static bool apply_times(struct xp_host_accounts *accounts, const struct xp_vcpu_times *times)
{
	if (!is_domain(times->domain) || times->vcpu > UINT16_MAX || !times->span || times->span > times->until)
		return true;

	struct xp_vcpu_times *slot = xp_push(&accounts->times);

	if (slot)
		*slot = *times;
	return slot;
}

static bool replace_text(char **owned, const struct xp_fact *fact, enum xp_fact_text which)
{
	free(*owned);
	*owned = xp_strdup(xp_fact_text(fact, which));
	return *owned;
}

static bool apply_xen(struct xp_host_accounts *accounts, const struct xp_fact *fact)
{
	accounts->nr_cpus = fact->xen.nr_cpus;
	if (!replace_text(&accounts->xen_version, fact, XP_FACT_XEN_VERSION))
		return false;
	if (!replace_text(&accounts->scheduler, fact, XP_FACT_XEN_SCHEDULER))
		return false;
	return replace_text(&accounts->command_line, fact, XP_FACT_XEN_COMMAND_LINE);
}

bool xp_accounts_apply(struct xp_host_accounts *accounts, const struct xp_fact *fact)
{
	switch (fact->kind) {
	case XP_FACT_XEN:
		return apply_xen(accounts, fact);
	case XP_FACT_SETTINGS:
		return !is_domain(fact->settings.domain) || apply_settings(accounts, fact);
	case XP_FACT_AFFINITY:
		return apply_affinity(accounts, fact);
	case XP_FACT_VCPU_TIMES:
		return apply_times(accounts, &fact->times);
	case XP_FACT_BACKEND:
		return apply_backend(accounts, fact);
	case XP_FACT_COST:
		xp_add_cost(&accounts->cost, &fact->cost);
		return true;
	default:
		return true;
	}
}

static const struct xp_account_entries *entries_of(const struct xp_host_accounts *accounts, struct subject subject)
{
	static const struct xp_account_entries none;
	const uint32_t index = xp_intern_find(&accounts->subjects, &subject, sizeof(subject));

	return index < accounts->entries.count ? &accounts->entries.items[index] : &none;
}

static const struct xp_account_entry *entry_at(const struct xp_host_accounts *accounts, struct subject subject,
					       uint64_t time)
{
	const struct xp_account_entries *entries = entries_of(accounts, subject);
	const size_t count = xp_count_up_to(entries, since, time);

	return entries->count ? &entries->items[MAX(count, 1) - 1] : NULL;
}

const struct xp_host_settings *xp_settings_at(const struct xp_host_accounts *accounts, uint16_t domain, uint64_t time)
{
	const struct xp_account_entry *entry =
		entry_at(accounts, (struct subject){.kind = SETTINGS, .id = domain}, time);

	return entry ? &entry->settings : NULL;
}

const struct xp_host_affinity *xp_affinity_at(const struct xp_host_accounts *accounts, uint16_t domain, uint16_t vcpu,
					      uint64_t time)
{
	const struct xp_account_entry *entry =
		entry_at(accounts, (struct subject){.kind = AFFINITY, .id = domain, .vcpu = vcpu}, time);

	return entry ? &entry->affinity : NULL;
}

uint16_t xp_stub_target(const struct xp_host_accounts *accounts, uint16_t domain)
{
	const struct xp_account_entry *entry =
		entry_at(accounts, (struct subject){.kind = STUB, .id = domain}, XP_FOREVER);

	return entry ? entry->target : 0;
}

const struct xp_account_entries *xp_backend_entries(const struct xp_host_accounts *accounts, uint32_t pid, uint32_t tid)
{
	return entries_of(accounts, (struct subject){.kind = BACKEND, .id = pid, .vcpu = tid});
}

void xp_host_accounts_free(struct xp_host_accounts *accounts)
{
	free(accounts->xen_version);
	free(accounts->scheduler);
	free(accounts->command_line);
	free(accounts->times.items);
	xp_each (entries, &accounts->entries)
		free(entries->items);
	free(accounts->entries.items);
	xp_interner_free(&accounts->subjects);
	xp_interner_free(&accounts->texts);
}
