/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The controller's view of the domains: which were asked for, and which are there. */
#ifndef XP_ROSTER_H
#define XP_ROSTER_H

#include "capture/introspection/introspector.h"

/* What the user said of one DOMAIN. A name applies to whichever domain bears it. */
struct xp_wish {
	char domain[256];
	unsigned int role; /* XENOPROF_ROLE_UNLISTED if it only has an image */
	uint64_t table;
};

struct xp_member {
	struct xenoprof_domain state;
	char name[256];
	uint64_t table;
	uint64_t samples;
	bool present, has_rings;
};

/* How a source learns of domains. */
struct xp_domain_access {
	/* Find the first domain with this id or a higher one. */
	bool (*next)(void *context, struct xenoprof_domain *domain);
	/* By the fields domid, role and flags. error may be NULL. */
	bool (*grant)(void *context, const struct xenoprof_domain *domain, struct xp_error *error);
	void *context;
};

struct xp_roster {
	struct xp_domain_access access;
	struct xp_introspector *introspector; /* or NULL */
	uint16_t self;
	struct xp_sink *output;
	struct xs_handle *store;
	bool everyone, with_self, guest_stacks, hide_xen;
	uint64_t own_table;
	XP_VECTOR(struct xp_wish) wishes;
	struct xp_interner ids;
	XP_VECTOR(struct xp_member) members; /* as numbered by ids; those that have gone stay */
};

void xp_roster_open(struct xp_roster *roster, bool with_self);
/* Checks the lists against the domains that exist, and gives the roles. A refusal changes no role. */
bool xp_roster_add(struct xp_roster *roster, const struct xp_domain_config *options, struct xp_error *error);
/* Readable when a domain has come or gone; -1 without xenstore. */
int xp_roster_descriptor(const struct xp_roster *roster);
bool xp_roster_has_news(struct xp_roster *roster);
/* Give new domains their roles, and emit what has changed. */
void xp_roster_update(struct xp_roster *roster, bool read_names);
void xp_roster_describe(const struct xp_roster *roster);
struct xp_member *xp_roster_member(const struct xp_roster *roster, uint16_t id);
void xp_roster_write_status(const struct xp_roster *roster, FILE *out);
void xp_roster_close(struct xp_roster *roster);

/* choose.c */
/* Whether a list, which may be NULL, asks for more than domain 0 or whatever there is. */
bool xp_names_guests(const char *list);
/* Where no other domain can be seen, an image can only be of one's own kernel. */
bool xp_find_own_image(const struct xp_capture_config *options, uint16_t self, const char **path,
		       struct xp_error *error);

/* roster.c */
void xp_emit_domain(struct xp_sink *output, const struct xenoprof_domain *state, const char *name, uint64_t table);

#endif
