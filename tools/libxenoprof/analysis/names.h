/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The resolver's names as they are shown: shortened, demangled, made safe, and kept in a pool of strings. */
#ifndef XP_ANALYSIS_NAMES_H
#define XP_ANALYSIS_NAMES_H

#include "analysis/profile.h"
#include "resolve/resolver.h"

#define XP_IMAGE_NAME_SIZE 64

/* How frames become names. */
struct xp_naming {
	bool full_paths; /* of images and of source files */
	bool mangled;
	/* If not NULL, this names the image of each frame. It may return the text that it is given room for. */
	const char *(*image)(const struct xp_host *host, uint16_t domain, const struct xp_resolved_frame *frame,
			     char text[XP_IMAGE_NAME_SIZE]);
};

/* These add one name to the strings. A line is "FILE:LINE". */
uint32_t xp_name_image(struct xp_strings *strings, const struct xp_naming *naming, const char *path);
uint32_t xp_name_symbol(struct xp_strings *strings, const struct xp_naming *naming, const char *symbol);
uint32_t xp_name_line(struct xp_strings *strings, const struct xp_naming *naming, struct xp_source_line source);

/* A cache of the names of one resolver's frames. The first two fields must be set. */
struct xp_frame_names {
	struct xp_strings *strings;
	const struct xp_naming *naming;
	struct xp_interner images, symbols;   /* keyed by the resolver's pointers; the values are their names */
	struct xp_interner sources, mappings; /* likewise */
};

/* A frame of that domain's, with its image and symbol among the strings. */
struct xp_frame xp_name_frame(struct xp_frame_names *names, const struct xp_host *host, uint16_t domain,
			      const struct xp_resolved_frame *frame);
/* The place of a frame that has its files, and that image among the strings. */
struct xp_place xp_name_files(struct xp_frame_names *names, struct xp_profile *profile,
			      const struct xp_resolved_frame *frame, uint32_t image);
/* Empty the cache, as must be done before its resolver is freed. The strings stay. */
void xp_frame_names_reset(struct xp_frame_names *names);

#endif
