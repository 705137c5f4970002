/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The resolver names the addresses of one recording. Where it cannot give the right name it gives none, and a notice.
 *
 * It reads each image when it is first needed, under a lock, and remembers nothing of a call. So threads may share it.
 */
#ifndef XP_RESOLVE_RESOLVER_H
#define XP_RESOLVE_RESOLVER_H

#include "resolve/overrides.h"
#include "resolve/unnamed.h"

/* The most frames that one address can have: a function, and those that are inlined into it there. */
#define XP_MAX_INLINE_FRAMES 32

/* The file that has an image's code, for a tool that is to open it. */
struct xp_resolved_file {
	char *path;	      /* as this machine has it; NULL if no file of that build is here */
	const char *build_id; /* or NULL */
	uint64_t slide;	      /* from the addresses in the file to those of frames */
};

/* One function at an address. Names are as the images have them, NULL if unknown, and last as long as the resolver. */
struct xp_resolved_frame {
	unsigned int layer;	   /* XENOPROF_MODE_USER, _KERNEL or _XEN */
	unsigned int inline_depth; /* 0 for the function that has the symbol */
	bool is_gap;		   /* it stands for unknown callers, and has nothing else */
	bool is_wrong_build;	   /* the image that was found is not the one that ran */
	bool is_in_module;	   /* it lies outside a kernel that is known; image is the module's name */
	bool is_generated;	   /* it is named by a perf map, or is a BPF program: no file has its lines */
	enum xp_unnamed unnamed;
	uint64_t address;		 /* as linked where the image is known, and else as sampled */
	uint64_t function, function_end; /* where its symbol starts and ends; 0 if it has none */
	const char *image, *symbol;
	struct xp_source_line source, function_source; /* if lines were asked for; a caller's source is its call */

	/* If files were asked for. Each may be NULL. */
	const struct xp_resolved_file *file;
	const char *source_directory; /* what a relative path of source starts from */
};

/* The functions at one address, innermost first. There is always at least one. */
struct xp_resolved_frames {
	unsigned int count;
	struct xp_resolved_frame items[XP_MAX_INLINE_FRAMES];
};

/* What to name: one address of a site, at the time of a sample. */
struct xp_resolve_request {
	const struct xp_site *site;
	unsigned int index; /* 0 for the PC, and then each return address */
	uint64_t time;
	bool with_lines;
	bool with_inlines; /* without lines too, they come only from files that are at hand */
	bool with_files;
};

/* The process that a sample fell in. It is all zero if that is not known. */
struct xp_resolved_task {
	uint32_t pid, tid;
	const char *name, *program; /* either may be NULL */
};

/* Addresses of one process, or of one kernel, that are in one image for a time. */
struct xp_region {
	struct xp_span addresses, times;
	uint64_t base;
	uint32_t content; /* where this and the offset from base are the same, so are the frames; but not in a module */
	bool is_nameless; /* its frames differ in nothing but their addresses */
};

/* A caller is named by its call, and not by where that returns to. */
static inline uint64_t xp_requested_address(const struct xp_arch *arch, const struct xp_resolve_request *request)
{
	return request->site->frames[request->index] - (request->index ? arch->call_site_offset : 0);
}

struct xp_resolver;

/* The host and the overrides must outlive it, and not change. It calls the notifier with its lock held. */
struct xp_resolver *xp_resolver_new(const struct xp_host *host, const struct xp_overrides *overrides,
				    struct xp_notifier notifier);
/* These two narrow the span to the times at which the answer is the same. */
void xp_resolve(struct xp_resolver *resolver, const struct xp_resolve_request *request,
		struct xp_resolved_frames *frames, struct xp_span *span);
struct xp_resolved_task xp_resolve_task(const struct xp_host *host, const struct xp_site *site, uint64_t time,
					struct xp_span *span);
/*
 * The region of the requested address. It gives no notice. False if there is none: where code is generated, or
 * until an address of that kernel has been resolved. With is_by_domain, no two domains have the same content.
 */
bool xp_find_region(struct xp_resolver *resolver, const struct xp_resolve_request *request, bool is_by_domain,
		    struct xp_region *region);
/* What the thread of that task was called, or NULL. It narrows the span too. */
const char *xp_resolve_thread(const struct xp_host *host, const struct xp_site *site,
			      const struct xp_resolved_task *task, uint64_t time, struct xp_span *span);
/* Whether the user has said where the files are. An archive is a sysroot too, but answers as its host did. */
bool xp_resolver_was_given_sysroot(const struct xp_resolver *resolver);
void xp_resolver_free(struct xp_resolver *resolver);

/* An image that addresses have fallen in, with the files that its names came from. */
struct xp_used_image {
	bool is_program; /* or else Xen or a kernel */
	bool is_usable;	 /* it is the build that ran, as far as can be told */
	bool is_given;	 /* by an override */
	uint16_t domain;
	const struct xp_symtab *symtab;
	const char *path;	/* as the domain knows it */
	const char *lines_path; /* the file that has its source lines, or NULL */
	const char *code_path;	/* for Xen: the file that has its code, or NULL */
	const char *guest_root; /* the directory that stands for the domain's root, or "" */
	const struct xp_sysroot *sysroot;
};

typedef bool xp_used_image_visitor(void *context, const struct xp_used_image *image);

/* Visit Xen, the kernels and the programs that were read from files, until the visitor refuses. Not beside other calls.
 */
bool xp_resolver_visit_images(struct xp_resolver *resolver, xp_used_image_visitor *visit, void *context);

#endif
