/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the frames of one recording: an image and a function; or nothing, with a notice that says why. */
#ifndef XP_RESOLVER_H
#define XP_RESOLVER_H

#include "analysis/profile.h"

/* overrides.c: the files that the user has given. */
struct xp_override {
	char domain[256];
	struct xp_symtab *table; /* a kernel or a module */
	const char *directory;	 /* or a root file system */
};

struct xp_overrides {
	struct xp_sysroot *root;
	struct xp_symtab *xen;
	XP_VECTOR(struct xp_override) kernels, guest_roots;
};

bool xp_overrides_load(struct xp_overrides *overrides, const struct xp_images *images, struct xp_error *error);
bool xp_override_applies(const struct xp_override *override, const struct xp_host *host, uint16_t domain);
void xp_overrides_free(struct xp_overrides *overrides);

/* resolve.c */
struct xp_resolver *xp_resolver_new(struct xp_profile *profile, const struct xp_query *query,
				    const struct xp_host *host, const struct xp_overrides *overrides);
struct xp_frame xp_resolve(struct xp_resolver *resolver, const struct xp_site *site, unsigned int frame, uint64_t time,
			   struct xp_span *span);
/* These are of the last frame that was resolved. */
struct xp_place xp_resolved_place(const struct xp_resolver *resolver);
bool xp_resolved_to_wrong_build(const struct xp_resolver *resolver);
/* resolve_line.c: "FILE:LINE", of the address or of the start of its function. */
uint32_t xp_resolved_line(struct xp_resolver *resolver, bool of_function);
void xp_resolver_free(struct xp_resolver *resolver);

/* The rest is for the resolver's own files, and for the archive. */

/* A table, with the profile's names for it as they are first needed. */
struct xp_image {
	const struct xp_symtab *table;
	struct xp_symtab *owned;
	const struct xp_symtab *given; /* the user's file of the same image */
	struct xp_sysroot *root;
	uint32_t name;
	uint32_t *symbol_names;
	uint64_t slide;
	uint16_t domain;
	bool looked_up, is_wrong_build, told_stripped;

	struct xp_source_lines *lines;
	char *lines_path;
	uint64_t lines_slide;
	bool lines_looked_up;
};

struct xp_resolved_domain {
	struct xp_image kernel;
	XP_VECTOR(const struct xp_symtab *) modules; /* by time */
	struct xp_sysroot *root;
	const char *root_path;
	bool root_looked_up, told_unlisted, told_programs;
};

struct xp_module_lines {
	struct xp_source_lines *lines;
	bool looked_up;
};

struct xp_resolver {
	struct xp_profile *profile;
	const struct xp_query *query;
	const struct xp_host *host;
	const struct xp_overrides *overrides;
	struct xp_image xen;
	XP_VECTOR(struct xp_resolved_domain *) domains; /* by id */
	struct xp_image *programs;			/* by the host's file number */
	struct xp_module_lines *module_lines;		/* by the override's number */

	struct {
		struct xp_place place;
		struct xp_image *image;
		const char *module, *function; /* instead, in a module */
		uint16_t domain;
	} last;
};

/* resolve.c */
struct xp_resolved_domain *xp_resolved_domain(struct xp_resolver *resolver, uint16_t id);
uint32_t xp_image_name(const struct xp_resolver *resolver, const char *path);
void xp_use_table(struct xp_resolver *resolver, struct xp_image *image, const struct xp_symtab *table);
uint32_t xp_symbol_name(struct xp_resolver *resolver, struct xp_image *image, uint64_t linked);
uint32_t xp_readable_name(struct xp_profile *profile, const struct xp_query *query, const char *raw);

/* resolve_kernel.c. The second returns whether the address is, or may be, in the kernel proper. */
void xp_resolve_xen(struct xp_resolver *resolver, uint64_t address, struct xp_frame *frame);
bool xp_resolve_kernel(struct xp_resolver *resolver, uint16_t domain, uint64_t address, uint64_t time,
		       struct xp_span *span, struct xp_frame *frame);

/* resolve_program.c */
void xp_resolve_user(struct xp_resolver *resolver, const struct xp_site *site, uint64_t address, uint64_t time,
		     struct xp_span *span, struct xp_frame *frame);

/* resolve_line.c: fills in lines and lines_path, if a file with them is found. */
void xp_look_up_lines(struct xp_image *image);
/* lines may be NULL. */
uint32_t xp_line_name(struct xp_profile *profile, const struct xp_query *query, struct xp_source_lines *lines,
		      uint64_t linked);

#endif
