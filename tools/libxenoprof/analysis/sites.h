/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What any thread can find out about the sites of a batch: their samples, and those names that are known already. */
#ifndef XP_ANALYSIS_SITES_H
#define XP_ANALYSIS_SITES_H

#include "analysis/cuts.h"
#include "analysis/input.h"
#include "analysis/namer.h"

/* What is known of a site. If it has no samples, nothing else is. */
struct xp_site_state {
	uint32_t samples; /* in the query's range of time */
	uint32_t head;	  /* sites of one task, mode and event have the same */
	struct xp_span sampled;
	struct xp_span holds; /* the times at which the code and the locations do */
	struct xp_name code;

	/* If the query tells them apart: of one sample, and whether another differs. */
	uint16_t cpu, vcpu;
	bool has_place, moves;

	/* If it has stacks. */
	bool has_all_locations;
	struct xp_stack_flaws flaws;
	uint32_t first_location; /* among the batch's */
	uint32_t stack_hash;	 /* if it has all */
};

/* A batch, and what is known of its sites. All zero is empty. It is for one recording. */
struct xp_sites {
	struct xp_fetch fetch;
	XP_VECTOR(struct xp_site_state) states; /* by site */
	XP_VECTOR(uint32_t) locations;		/* of each stack; XP_NONE for one that is not known */
	struct xp_interner heads;		/* the values say whether the query has chosen their domains */
	struct xp_region_cache *regions;
};

/* Fetch the chunk of that index, and fill in the states of its sites, as of their first times. Only the namer's lock
 * changes. */
void xp_look_up_sites(struct xp_sites *sites, const struct xp_input *input, struct xp_namer *namer, size_t index);
void xp_sites_free(struct xp_sites *sites);

/* One for each frame, and a gap to end a stack that is cut. */
static inline unsigned int xp_site_locations(const struct xp_site *site)
{
	const bool is_cut = site->flags & (XP_STACK_CUT | XP_STACK_UNJOINED);
	const bool ends_in_gap = site->nr_frames > 1 && !site->frames[site->nr_frames - 1];

	return site->nr_frames + (is_cut && !ends_in_gap);
}

#endif
