/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording says of the scheduler: its settings, each vCPU's times, and who works for which guest. */
#ifndef XP_HOST_ACCOUNTS_H
#define XP_HOST_ACCOUNTS_H

#include "recording/facts.h"

/* What the scheduler has been told of a domain. Its fields are those of an XP_FACT_SETTINGS. */
struct xp_host_settings {
	uint32_t pool, weight, cap;
	uint32_t scheduler; /* for xp_accounts_text() */
};

/* The CPUs that a vCPU may use. */
struct xp_host_affinity {
	uint32_t cpus; /* for xp_accounts_text(); equal sets have one number */
	bool is_pinned;
};

/* A process of the recorder's domain that works for a guest. */
struct xp_host_backend {
	uint16_t domain;
	enum xp_backend kind;
};

/* One statement about a domain, a vCPU or a pid. */
struct xp_account_entry {
	uint64_t time;
	uint64_t since; /* the same, but no sooner than the one before it */
	union {
		struct xp_host_settings settings;
		struct xp_host_affinity affinity;
		struct xp_host_backend backend;
		uint16_t target; /* of a stub domain */
	};
};

/* Those about one subject, as they came. */
struct xp_account_entries {
	struct xp_account_entry *items;
	size_t count, capacity;
};

/* One that is all zero is empty. */
struct xp_host_accounts {
	char *xen_version, *scheduler, *command_line; /* or NULL */
	uint64_t nr_cpus;
	struct xp_cost cost;
	XP_VECTOR(struct xp_vcpu_times) times;
	struct xp_interner subjects;
	XP_VECTOR(struct xp_account_entries) entries; /* as numbered by the subjects */
	struct xp_interner texts;
};

/* Take in a fact of those kinds, and ignore any other. False if memory has run out. */
bool xp_accounts_apply(struct xp_host_accounts *accounts, const struct xp_fact *fact);
void xp_host_accounts_free(struct xp_host_accounts *accounts);

/* As of that time, or else as first recorded. NULL if they never were. */
const struct xp_host_settings *xp_settings_at(const struct xp_host_accounts *accounts, uint16_t domain, uint64_t time);
const struct xp_host_affinity *xp_affinity_at(const struct xp_host_accounts *accounts, uint16_t domain, uint16_t vcpu,
					      uint64_t time);
/* The guest whose device model runs in that domain; 0 if it is no stub domain. */
uint16_t xp_stub_target(const struct xp_host_accounts *accounts, uint16_t domain);
/* Those that say of this pid that it is a back end; there may be none. A tid of 0 asks for the whole process. */
const struct xp_account_entries *xp_backend_entries(const struct xp_host_accounts *accounts, uint32_t pid,
						    uint32_t tid);

static inline const char *xp_accounts_text(const struct xp_host_accounts *accounts, uint32_t number)
{
	return xp_interned_key(&accounts->texts, number);
}

#endif
