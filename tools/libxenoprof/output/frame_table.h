/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers the frames of stacks by their labels, for the formats that store each once. Two profiles may share one. */
#ifndef XP_OUTPUT_FRAME_TABLE_H
#define XP_OUTPUT_FRAME_TABLE_H

#include "analysis/profile.h"

/* With a domain's frame and a process's. */
#define XP_MAX_PATH_DEPTH (XP_MAX_STACK_DEPTH + 2)

/* The layers beyond the modes. */
enum { XP_LAYER_GAP = XENOPROF_MODE_IDLE, XP_LAYER_DOMAIN, XP_LAYER_PROCESS };

/* A frame as it is shown. It has no padding. */
struct xp_labelled_frame {
	uint32_t label, image; /* among the table's strings */
	uint16_t layer;
	uint8_t is_inlined, is_unnamed;
};

/* One that is all zero is empty. It has only the names that it was asked for, and so none that was filtered out. */
struct xp_frame_table {
	struct xp_strings strings;
	struct xp_interner frames;

	const struct xp_profile *profile;     /* the last that was given */
	struct xp_interner known;	      /* its frames; the values are 1 + their numbers here */
	XP_VECTOR(uint32_t) location_numbers; /* for each location that has been met, those of its frames */
	XP_VECTOR(uint32_t) location_places;  /* by location: 1 + where they are; or 0 */
	struct xp_buffer text;
};

/* These two give a frame's number; 0 if out of memory. */
uint32_t xp_frame_table_add(struct xp_frame_table *table, const char *label, unsigned int layer);
uint32_t xp_frame_table_domain(struct xp_frame_table *table, const struct xp_profile *profile, uint32_t id);
/* The row's process, if it has one, and then its frames from the outermost. Returns how many. */
size_t xp_frame_table_path(struct xp_frame_table *table, const struct xp_profile *profile, const struct xp_row *row,
			   uint32_t *path);
void xp_frame_table_free(struct xp_frame_table *table);

static inline uint32_t xp_frame_count(const struct xp_frame_table *table)
{
	return (uint32_t)table->frames.entries.count;
}

static inline const struct xp_labelled_frame *xp_frame_at(const struct xp_frame_table *table, uint32_t number)
{
	return xp_interned_key(&table->frames, number);
}

/* A node of a tree of stacks, as the key of an interner. A parent comes before its children. */
struct xp_stack_node {
	uint32_t parent; /* XP_NONE for a root */
	uint32_t frame;
};

/* Returns the node of the path's last frame; XP_NONE if out of memory. */
uint32_t xp_add_path(struct xp_interner *nodes, const uint32_t *path, size_t depth);

#endif
