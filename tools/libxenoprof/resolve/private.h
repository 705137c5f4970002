/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the resolver's own files share. */
#ifndef XP_RESOLVE_PRIVATE_H
#define XP_RESOLVE_PRIVATE_H

#include <pthread.h>

#include "resolve/generated.h"
#include "resolve/resolver.h"

/* The source lines of one image, which are looked for when they are first needed. */
struct xp_image_lines {
	bool looked_up, asked_servers, told_missing;
	struct xp_source_lines *table; /* or NULL */
	char *path;
	uint64_t slide; /* from the addresses in the table to those of the image's symbols */
};

/* The file that has an image's code, which is likewise looked for. */
struct xp_image_code {
	bool looked_up;
	char *path; /* or NULL */
	int fd;
	uint64_t slide;		  /* as for lines */
	struct xp_symtab *symtab; /* its own, where the image's will not do; or NULL */
};

/* Xen, a kernel or a program. Once it is looked up, only lines, code, file and told_cause change. */
struct xp_image {
	bool looked_up, is_wrong_build, told_cause;
	uint16_t domain;
	const char *name;			  /* its path, or NULL */
	const struct xp_symtab *symtab;		  /* NULL if none can be used */
	const struct xp_symtab *given;		  /* the user's file of the same image */
	struct xp_symtab *loaded;		  /* the file that the resolver read for it */
	const struct xp_symtab *other_build;	  /* what was found in a program's place, or NULL */
	XP_VECTOR(const struct xp_symtab *) kept; /* the symbols that the recorder kept of a program */
	bool lacks_guest_root;
	enum xp_unnamed no_symtab; /* for Xen and a kernel: why there is none */
	struct xp_image *original; /* for a kernel: the first that has the same tables, and keeps the files of all */
	struct xp_sysroot *sysroot;
	uint64_t slide; /* from the addresses in the symtab to those that were sampled */
	struct xp_image_lines lines;
	struct xp_image_code code;
	bool has_file;
	struct xp_resolved_file file;
};

/* A kernel's modules, as they were at one time. */
struct xp_module_list {
	uint64_t time;
	const struct xp_symtab *symtab;
};

/* What has been looked up for one domain. */
struct xp_resolver_domain {
	struct xp_image kernel;
	XP_VECTOR(struct xp_module_list) modules; /* the oldest is first */
	bool sysroot_looked_up;
	struct xp_sysroot *sysroot;
	const char *guest_root; /* its directory, or NULL */
	bool told_no_address, told_no_programs;
};

/* One recording's host, and the images that have been read for it. */
struct xp_resolver {
	const struct xp_host *host;
	const struct xp_arch *arch;
	bool introspects; /* as the host says */
	const struct xp_overrides *overrides;
	struct xp_notifier notifier;
	struct xp_generated_index generated;

	/* Held to change all below, to read source lines and to call the notifier. Not held to search a symtab. */
	pthread_mutex_t lock;
	struct xp_image xen;
	XP_VECTOR(struct xp_resolver_domain *) domains; /* by id */
	struct xp_image *programs;			/* by the host's file number */
	struct xp_image_lines *module_lines;		/* by the number of the override */
	struct xp_interner kernels; /* what makes them alike; the values are the domains of the originals */

	/* These have a lock of their own, since the other is held while files are read. */
	pthread_mutex_t contents_lock;
	struct xp_interner contents; /* of regions */
};

/* resolver.c. With the lock held; NULL if out of memory. */
struct xp_resolver_domain *xp_resolver_domain(struct xp_resolver *resolver, uint16_t id);
/* The function that has the symbol, with no lines. Returns its image as the three below do. It takes the lock. */
struct xp_image *xp_resolve_symbol(struct xp_resolver *resolver, const struct xp_resolve_request *request,
				   struct xp_resolved_frame *frame, struct xp_span *span);
/* Fill in the function at a link address of the symtab. */
void xp_find_function(const struct xp_symtab *symtab, uint64_t linked, struct xp_resolved_frame *frame);

/* Each names frame->address, and returns the image, or NULL for a module, a patch or none. They take the lock. */
struct xp_image *xp_resolve_in_xen(struct xp_resolver *resolver, struct xp_resolved_frame *frame);
struct xp_image *xp_resolve_in_kernel(struct xp_resolver *resolver, const struct xp_resolve_request *request,
				      struct xp_resolved_frame *frame, struct xp_span *span);
struct xp_image *xp_resolve_in_program(struct xp_resolver *resolver, const struct xp_resolve_request *request,
				       struct xp_resolved_frame *frame, struct xp_span *span);

/* program_files.c. With the lock held. */
void xp_look_up_program(struct xp_resolver *resolver, uint32_t file, uint16_t domain, struct xp_image *program);

/* mapping.c. NULL if it is not known. But for a snapshot, around is narrowed as by xp_process_mapping(). */
const struct xp_mapping *xp_resolve_mapping(const struct xp_host *host, const struct xp_resolve_request *request,
					    uint64_t address, struct xp_span *span, struct xp_span *around);
/* Why not, for a site that has none. It takes the lock. */
enum xp_unnamed xp_explain_no_mapping(struct xp_resolver *resolver, const struct xp_site *site);

/* lines.c. With the lock held. */
void xp_look_up_lines(struct xp_image *image, bool may_download);

/* The DWARF that has a function, and where the function starts there. */
struct xp_function_lines {
	struct xp_source_lines *table; /* or NULL */
	uint64_t start;
};

/* In these two, image is NULL for a frame in a module. With needs_lines, a notice says if there are none. */
struct xp_function_lines xp_find_function_lines(struct xp_resolver *resolver, struct xp_image *image, uint16_t domain,
						const struct xp_resolved_frame *frame, bool needs_lines);
/* Give the one frame its lines, and put those that are inlined before it, as far as the request asks for them. */
void xp_resolve_source(struct xp_resolver *resolver, struct xp_image *image, const struct xp_resolve_request *request,
		       struct xp_resolved_frames *frames);
void xp_image_lines_free(struct xp_image_lines *lines);

/* code_files.c. With the lock held; NULL if there is none. */
const struct xp_image_code *xp_look_up_code(const struct xp_resolver *resolver, struct xp_image *image);
/* Give a frame of that image its file. It takes the lock. */
void xp_resolve_file(struct xp_resolver *resolver, struct xp_image *image, struct xp_resolved_frame *frame);
void xp_image_code_free(struct xp_image_code *code);

/* kept_code.c. Fill in the bytes of the frame's function, which the request has given. False if there are none. */
bool xp_find_kept_code(const struct xp_resolver *resolver, const struct xp_resolve_request *request,
		       const struct xp_resolved_frame *frame, struct xp_code_bytes *code);

#endif
