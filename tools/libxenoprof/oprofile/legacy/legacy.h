/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sample directories of OProfile 0.9.x. */
#ifndef XP_LEGACY_H
#define XP_LEGACY_H

#include "oprofile/input.h"

/* sample_file.c */
struct xp_legacy_name {
	char app[PATH_MAX], image[PATH_MAX], callee[PATH_MAX]; /* callee is "" but in a file of arcs */
	char event[64];
	uint64_t count, unit_mask;
	uint64_t tgid, tid, cpu; /* XP_LEGACY_ALL where they are not separated */
	uint64_t anon_start;
};

#define XP_LEGACY_ALL UINT64_MAX

struct xp_legacy_count {
	uint64_t key, samples;
};

struct xp_legacy_file {
	uint32_t event_code;
	bool is_kernel, callee_is_kernel;
	uint64_t khz, mtime;
	XP_VECTOR(struct xp_legacy_count) counts; /* by key */
};

/* The path is from the top of the profile. */
bool xp_parse_legacy_name(const char *path, struct xp_legacy_name *name);
/* On failure, error says what is wrong with it. */
bool xp_parse_legacy_file(const uint8_t *bytes, size_t size, struct xp_legacy_file *file, struct xp_error *error);

/* directory.c */
/* Whether the input is such a profile, or a session directory whose current one is. */
bool xp_is_legacy_profile(const char *input);
/* Its sample files, by their events. Each path begins with top, which is filled in. */
bool xp_list_legacy_files(const char *input, char top[PATH_MAX], struct xp_paths *paths, struct xp_error *error);

/* images.c */
struct xp_legacy_image {
	uint32_t name;
	struct xp_symtab *table; /* or NULL */
	struct xp_source_lines *lines;
	bool looked_up, lines_looked_up;
};

struct xp_legacy_images {
	struct xp_profile *profile;
	const struct xp_query *query;
	const struct xp_legacy_options *options;
	struct xp_sysroot *root;
	struct xp_interner paths;
	XP_VECTOR(struct xp_legacy_image) items;
};

/* Good until the next call; NULL if out of memory. */
struct xp_legacy_image *xp_legacy_image(struct xp_legacy_images *images, const char *path, uint64_t mtime);
/* The function at a key of the image's. */
struct xp_frame xp_legacy_frame(struct xp_legacy_images *images, const struct xp_legacy_image *image, bool is_kernel,
				uint64_t key, struct xp_place *place);
uint32_t xp_legacy_line(struct xp_legacy_images *images, struct xp_legacy_image *image, uint64_t linked);
void xp_legacy_images_free(struct xp_legacy_images *images);

/* load.c. Like xp_profile_load(). */
bool xp_legacy_load(struct xp_profile *profile, const struct xp_query *query, const struct xp_legacy_options *options,
		    struct xp_error *error);
/* archive.c: add the sample files of the query's input, and the binaries that were found for them. */
bool xp_legacy_archive(const struct xp_legacy_images *images, struct xp_error *error);

#endif
