/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of the xen source, and its two roles: dom0 controls the session, and an active guest reads its own rings.
 */
#ifndef XP_SOURCE_XEN_PRIVATE_H
#define XP_SOURCE_XEN_PRIVATE_H

#include "capture/accounts/accounts.h"
#include "capture/local_symbols.h"
#include "capture/tasks.h"
#include "source/xen/intake.h"
#include "source/xen/ring_plan.h"

/* The xen source. */
struct xp_xen {
	const struct xp_xen_role *role;
	struct xp_sink *sink;
	int device, epoll;
	struct xenoprof_info info;
	struct xp_cpu cpu;
	uint16_t self; /* as first seen: a restored domain keeps it in its recording */
	unsigned int depth;
	char build_id[XP_IDENTITY_SIZE];
	uint64_t clock_offset; /* from CLOCK_MONOTONIC_RAW to Xen's clock */
	bool sampling;
	uint64_t rescanned_at;

	uint32_t generation;			/* of the configuration that event_ids is for */
	uint8_t event_ids[XENOPROF_MAX_EVENTS]; /* from Xen's index to the recording's id */
	struct xp_ring_budget budget;
	XP_VECTOR(struct xp_ring) rings;
	struct xp_local_symbols symbols;
	struct xp_tasks *tasks;
	struct xp_unwinder *unwinder;

	/* In dom0. A guest's list stays empty. */
	struct xp_domain_list domains;
	struct xp_accounts *accounts;
	bool traces_returns; /* of PV hypercalls */
	struct xp_ring_plan plan;
	struct xp_late_ticks late_ticks;
	struct xp_patch_names patch_names;
	struct xp_buffer backlog; /* see struct xp_intake */

	/* In a guest, which Xen does not tell how long it has sampled. */
	uint64_t started_at, sampling_ns;
};

/* What differs between dom0 and an active guest. The last three are those of struct xp_source_ops. */
struct xp_xen_role {
	/* Take the session, and set up the first rings. */
	bool (*claim)(struct xp_xen *xen, const struct xp_capture_config *config, struct xp_error *error);
	/* Finish opening, once the symbols are in the recording. It may be NULL. */
	bool (*finish_open)(struct xp_xen *xen, const struct xp_capture_config *config, struct xp_error *error);
	/* Follow the domains that have come and gone. It may be NULL. */
	void (*update_domains)(struct xp_xen *xen, bool reread_names);
	void (*emit_domains)(struct xp_xen *xen);
	bool (*set_sampling)(struct xp_xen *xen, bool on, struct xp_error *error);
	bool (*add_domains)(struct xp_xen *xen, const struct xp_domain_config *domains, struct xp_error *error);
	bool (*read_counts)(struct xp_xen *xen, unsigned int cpu, struct xp_counts *counts);
	void (*write_status)(struct xp_xen *xen, FILE *out);
};

extern const struct xp_xen_role xp_xen_control, xp_xen_guest;

bool xp_xen_add_ring(struct xp_xen *xen, struct xenoprof_ring_id id, struct xp_error *error);
/* Take a domain's rings back from Xen, with the samples that are still in them. Returns how many. */
size_t xp_xen_remove_rings(struct xp_xen *xen, uint16_t domid);

#endif
