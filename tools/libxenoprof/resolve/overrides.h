/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbol files and directories that a report is given, beside those that a recording names. */
#ifndef XP_RESOLVE_OVERRIDES_H
#define XP_RESOLVE_OVERRIDES_H

#include "host/host.h"

/* One DOMAINS=FILE or DOMAINS=DIRECTORY. Of several that apply to a domain, the last wins. */
struct xp_override {
	char domain[XP_OPTION_DOMAIN_SIZE]; /* as host/domain_choice.h describes it */
	struct xp_symtab *symtab;	    /* a kernel or a module */
	const char *directory;		    /* or a root file system */
};

/* A struct xp_images, with its files read. */
struct xp_overrides {
	struct xp_sysroot *sysroot;
	struct xp_symtab *xen;
	XP_VECTOR(struct xp_override) kernels, guest_roots;
};

/* A bad file is an error, and not a notice. Free the overrides after a failure too. */
bool xp_overrides_load(struct xp_overrides *overrides, const struct xp_images *images, struct xp_error *error);
bool xp_override_applies(const struct xp_override *override, const struct xp_host *host, uint16_t domain);
/* The first file that was given for that module of the domain's, or NULL. */
const struct xp_override *xp_given_module(const struct xp_overrides *overrides, const struct xp_host *host,
					  uint16_t domain, const char *module);
void xp_overrides_free(struct xp_overrides *overrides);

#endif
