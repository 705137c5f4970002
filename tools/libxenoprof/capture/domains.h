/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The domain list: dom0's view of which domains there are, which were asked for, and the role that each has. */
#ifndef XP_CAPTURE_DOMAINS_H
#define XP_CAPTURE_DOMAINS_H

#include "capture/config.h"
#include "capture/introspection/introspector.h"
#include "capture/kernel_place.h"

/* A domain that is there, or once was. */
struct xp_listed_domain {
	struct xenoprof_domain state;
	struct xp_kernel_place place;
	char name[XP_DOMAIN_NAME_SIZE];
	uint64_t table;	  /* the id of its kernel's symbols, or 0 */
	uint64_t samples; /* in the current file */
	bool present;
	unsigned int nr_absences; /* the scans that have not found it, since one last did */
	bool has_rings;		  /* for the source to keep */
};

/* What the user said of one DOMAIN. A name applies to whichever domain bears it, now or later. */
struct xp_domain_request {
	char domain[XP_DOMAIN_NAME_SIZE];
	bool is_for_all;   /* in its place: every domain but the recorder's */
	unsigned int role; /* XENOPROF_ROLE_UNLISTED if it only has an image */
	uint64_t table;
};

/* The time that a vCPU has spent in each state so far. */
struct xp_vcpu_counters {
	uint64_t running, runnable, offline;
	unsigned int flags; /* enum xp_times_flag: what the last two are worth */
	uint32_t cpu;
	bool is_up;
};

/* How the list reaches the hypervisor, which differs by source. */
struct xp_domain_ops {
	/* Find the first domain with this id or a higher one. */
	bool (*next)(void *context, struct xenoprof_domain *domain);
	/* The name of one that has just been found; NULL if xenstore has the names. */
	const char *(*name)(void *context, uint16_t id);
	/* Tell Xen the fields role and flags of a domid; NULL if it need not know. error may be NULL. */
	bool (*set_role)(void *context, const struct xenoprof_domain *domain, struct xp_error *error);
	/* Drop what the source keeps of a domain that has gone; or NULL. */
	void (*forget)(void *context, uint16_t id);
	/* For the accounts; or NULL. False if it knows no more of that vCPU than any Xen tells. */
	bool (*read_counters)(void *context, uint16_t domain, uint32_t vcpu, struct xp_vcpu_counters *counters);
};

/* The domains and the requests. The source fills in the fields down to the introspector. */
struct xp_domain_list {
	const struct xp_domain_ops *ops;
	void *context;
	struct xp_sink *sink;
	uint16_t self;
	bool samples_self;		      /* even if no request names it */
	uint64_t own_table;		      /* the id of this domain's kernel's symbols, or 0 */
	struct xp_introspector *introspector; /* or NULL; it is closed with the list */

	struct xs_handle *store;
	struct xp_guest_memory *memory; /* for the kernels' places; or NULL */
	bool samples_all, guest_stacks, hide_xen;
	XP_VECTOR(struct xp_domain_request) requests;
	struct xp_interner ids;
	XP_VECTOR(struct xp_listed_domain) domains; /* as numbered by ids; those that have gone stay until a rotation */
};

/* Connect to xenstore, and have the epoll set readable when a domain comes or goes. */
void xp_domain_list_open(struct xp_domain_list *list, int epoll);
/* Check the config against the domains that exist, and give them their roles. A refusal changes no role. */
bool xp_domain_list_add(struct xp_domain_list *list, const struct xp_domain_config *config, struct xp_error *error);
/* Unpack the guests' images for their stacks now, since the rings would fill meanwhile. unwinder may be NULL. */
void xp_domain_list_load_images(const struct xp_domain_list *list, struct xp_unwinder *unwinder);
/* Whether a domain has come or gone since the last call. */
bool xp_domain_list_has_changed(struct xp_domain_list *list);
/* Give new domains their roles, and emit what has changed. Names that are known are read again only if asked. */
void xp_domain_list_update(struct xp_domain_list *list, bool reread_names);
/* Free all that the recorder has of domains that have gone, and of kernels that have been replaced. */
void xp_domain_list_forget(struct xp_domain_list *list, struct xp_unwinder *unwinder);
/* Emit every domain again, for a new file. */
void xp_domain_list_describe(const struct xp_domain_list *list);
/* For the source to say, in the recording, that Xen has refused a call, and why. */
void xp_domain_list_note_unlistable(const struct xp_domain_list *list, const char *why);
void xp_domain_list_note_unsampled(const struct xp_domain_list *list, uint16_t id, const char *why);
/* NULL if it has never been seen. */
struct xp_listed_domain *xp_domain_list_find(const struct xp_domain_list *list, uint16_t id);
/* A table of each domain's role, state, samples and losses. */
void xp_domain_list_write_status(const struct xp_domain_list *list, FILE *out);
void xp_domain_list_close(struct xp_domain_list *list);

#endif
