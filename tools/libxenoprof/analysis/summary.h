/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All of a profile but its rows: the events, domains and counts that its recordings have. */
#ifndef XP_ANALYSIS_SUMMARY_H
#define XP_ANALYSIS_SUMMARY_H

#include "analysis/domain_names.h"
#include "analysis/profile.h"

/* Matches the ids of each recording with the profile's own indexes. Set the first two, and leave the rest zero. */
struct xp_summary {
	struct xp_profile *profile;
	struct xp_domain_names names;
	const struct xp_host *host;	/* of the recording in hand */
	struct xp_interner domain_ids;	/* numbered as the profile's domains, until those are sorted */
	uint32_t events[XP_MAX_EVENTS]; /* by the recording's id: the profile's index, or XP_NONE */
};

void xp_summary_begin_recording(struct xp_summary *summary, const struct xp_host *host);
/* These give an index into the profile's events or domains, and add one if need be. XP_NONE if out of memory. */
uint32_t xp_summary_event(struct xp_summary *summary, uint8_t id);
uint32_t xp_summary_domain(struct xp_summary *summary, uint16_t id);
/* Add the recording's domains and counts, and its accounts of that range of time, once its samples have been read. */
void xp_summary_end_recording(struct xp_summary *summary, const struct xp_reader_summary *file,
			      struct xp_chunk_filter range);
void xp_summary_free(struct xp_summary *summary);

#endif
