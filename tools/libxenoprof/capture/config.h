/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sources are asked to capture. Zero is the default of every field, and no source keeps a pointer into it. */
#ifndef XP_CAPTURE_CONFIG_H
#define XP_CAPTURE_CONFIG_H

#include "base/base.h"

/* Room for a domain's id or name, with its NUL. */
#define XP_DOMAIN_NAME_SIZE 256

/* The domains to sample, and what is known of them. A list is ids and names between commas. */
struct xp_domain_config {
	const char *active;		/* domains that may profile themselves */
	const char *passive;		/* domains to sample, or "all" */
	const char *const *kernels;	/* "DOMAINS=FILE", ending with NULL */
	const char *const *guest_roots; /* "DOMAINS=DIRECTORY", ending with NULL */
	bool omit_self;			/* sample this domain only if a list has it */
	bool guest_stacks;		/* read the stacks of passive domains too */
	bool hide_xen;			/* show active domains no address of Xen's */
};

/* What to sample, and how. */
struct xp_capture_config {
	enum xp_source_kind source;
	unsigned int hz;	   /* for events that are given no period */
	const char *const *events; /* ending with NULL */
	unsigned int depth;	   /* callers to keep; 0 for no stacks */
	unsigned int cpu_ring_samples, vcpu_ring_samples;
	uint64_t ring_mib; /* the most that all rings together may take */
	struct xp_domain_config domains;
	const char *xen_image;	     /* a file with Xen's symbols */
	const char *own_kernel;	     /* and one with this domain's kernel's, whichever id it has */
	bool children_only;	     /* for the linux source: only the programs that this process starts from now on */
	bool avoids_ticks;	     /* likewise: keep the timer out of step with those of guests */
	const char *const *pids;     /* lists of the only processes to sample, ending with NULL; or NULL */
	bool introspect;	     /* read passive guests' symbols and processes from their memory */
	bool exits;		     /* trace VM exits, hypercalls and run states too */
	bool waits;		     /* or run states alone */
	bool live_patch;	     /* put the extension into Xen for this session */
	const char *live_patch_file; /* for that, or NULL */
};

/* The rate that was asked for, or else the default. */
static inline unsigned int xp_config_hz(const struct xp_capture_config *config)
{
	return config->hz ? config->hz : XP_DEFAULT_HZ;
}

static inline bool xp_config_traces(const struct xp_capture_config *config)
{
	return config->exits || config->waits;
}

/* Whether the choice of the event is left to the source. */
bool xp_wants_default_event(const struct xp_capture_config *config);
/* Whether a list, which may be NULL, asks for more than domain 0 or whatever there is. */
bool xp_names_guests(const char *list);
/* Whether a DOMAINS=FILE is for that domain alone. */
bool xp_is_own_image(const char *option, uint16_t self);
/*
 * The file given for this domain's kernel, or NULL. Any other's is refused, unless the source sees guests.
 * One for "all" is for guests, and is passed over.
 */
bool xp_find_own_image(const struct xp_capture_config *config, uint16_t self, bool sees_guests, const char **path,
		       struct xp_error *error);

#endif
