/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the accounts share. */
#ifndef XP_CAPTURE_ACCOUNTS_PRIVATE_H
#define XP_CAPTURE_ACCOUNTS_PRIVATE_H

#include "capture/accounts/accounts.h"
#include "capture/xenctrl.h"

/* The account of a vCPU. */
struct xp_vcpu_account {
	struct xp_vcpu_counters counters; /* at the last update */
	struct xp_vcpu_times quiet;	  /* spans in which it did next to nothing, joined and not yet emitted */
	struct xp_vcpu_times latest;	  /* of the update in hand; its span is 0 if there is none */
	char *cpus;			  /* its affinity, as it was emitted; or NULL */
	bool is_pinned;
};

/* A process that works for a domain. */
struct xp_backend_process {
	uint64_t time; /* when it was found */
	uint32_t pid;
	enum xp_backend kind;
};

/* What is said of a domain in an XP_FACT_SETTINGS. */
struct xp_domain_settings {
	uint32_t pool, scheduler;
	uint16_t weight, cap, stub_domain;
	bool is_known;
};

/* The account of a domain. */
struct xp_domain_account {
	uint16_t id;
	XP_VECTOR(struct xp_vcpu_account) vcpus;
	uint32_t flags, flags_before; /* XEN_DOMINF_*, at this update and the last */
	uint32_t pool;
	uint64_t running;  /* in the latest spans */
	bool is_quiet;	   /* in those */
	bool was_kept_off; /* in those, a vCPU wanted a CPU and had none for long enough to matter */
	struct xp_domain_settings settings;
	uint64_t settings_read_at;
	uint16_t stub_domain; /* as xenstore last had it */
	XP_VECTOR(struct xp_backend_process) backends;
	uint64_t found_at, searched_at; /* the second is for back ends, and 0 before the first search */
};

/* The accounts of all domains. */
struct xp_accounts {
	const struct xp_domain_list *list;
	struct xp_sink *sink;
	struct xp_xenctrl xc;			     /* its handle is NULL if libxenctrl cannot be used */
	XP_VECTOR(struct xp_domain_account) domains; /* by rising id */
	uint64_t time;				     /* of the last update */
};

/* times.c: read the counters, which gives each vCPU its latest span; and emit those, but for the quiet ones. */
void xp_read_times(const struct xp_accounts *accounts, struct xp_domain_account *domain, uint64_t time);
void xp_emit_times(const struct xp_accounts *accounts, struct xp_domain_account *domain);
void xp_emit_quiet_times(const struct xp_accounts *accounts, struct xp_domain_account *domain);

/* settings.c. These need libxenctrl. */
void xp_emit_xen(const struct xp_accounts *accounts);
/* Emit what has changed. */
void xp_update_settings(const struct xp_accounts *accounts, struct xp_domain_account *domain, uint64_t time);
/* Emit all that is known. */
void xp_emit_settings(const struct xp_accounts *accounts, const struct xp_domain_account *domain, uint64_t time);

/* backends.c: ask xenstore, and emit the processes that are new. */
void xp_find_backends(const struct xp_accounts *accounts, struct xp_domain_account *domain, uint64_t time);
void xp_emit_backends(const struct xp_accounts *accounts, const struct xp_domain_account *domain);

#endif
