/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which parts of the inputs a range of time needs, and where that range lies by each one's own clock. */
#ifndef XP_ANALYSIS_SELECTION_H
#define XP_ANALYSIS_SELECTION_H

#include "analysis/provenance.h"
#include "analysis/time_range.h"
#include "recording/inputs.h"

/* The parts that are to be read, one after another. */
struct xp_selection {
	const struct xp_inputs *inputs;
	struct xp_notifier notifier;
	struct xp_time_range range;		 /* with no time of day left in it */
	XP_VECTOR(const struct xp_part *) parts; /* at least one */
	size_t nr_passed;			 /* of those */
	size_t nr_taken, nr_failed;		 /* and of these */
	struct xp_recording_head origin;	 /* of the part that starts first, if that matters */
	bool has_origin;
	struct xp_provenance provenance; /* of the parts that have been taken */
};

/* How one recording lies in the run. */
struct xp_placing {
	struct xp_chunk_filter filter; /* the range, by its clock; every domain */
	uint64_t start, start_in_run;  /* one moment by its clock, and by that of the part that starts first */
};

/* The selection must be all zero. Free it after a failure too. */
bool xp_select_parts(struct xp_selection *selection, const struct xp_inputs *inputs, const struct xp_time_range *range,
		     const struct xp_notifier *notifier, struct xp_error *error);
/* Before any part is placed: have them all by one clock, even if the range is in dates and does not need that. */
void xp_selection_find_origin(struct xp_selection *selection);
/* NULL after the last. Each part is then either taken, left or skipped. */
const struct xp_part *xp_selection_next(struct xp_selection *selection);
/* For any part. It fails if the range is by the wall clock, and the part has none. */
bool xp_selection_place(const struct xp_selection *selection, const struct xp_part *part,
			const struct xp_reader_summary *summary, struct xp_placing *placing, struct xp_error *error);
/* Whether the part in hand is to be read. One that lies outside the range is not, unless no other has been. */
bool xp_selection_take(struct xp_selection *selection, const struct xp_reader_summary *summary,
		       const struct xp_placing *placing);
/*
 * For a part that failed with that cause. One bad file must not hide the others, so this gives a notice and returns
 * true, unless none is left to read. Then the cause is the error.
 */
bool xp_selection_skip(struct xp_selection *selection, const struct xp_part *part, const struct xp_error *cause,
		       struct xp_error *error);
void xp_selection_free(struct xp_selection *selection);

static inline uint64_t xp_time_in_run(const struct xp_placing *placing, uint64_t time)
{
	return xp_rebase(time, placing->start, placing->start_in_run);
}

static inline bool xp_is_in_time(struct xp_chunk_filter filter, uint64_t time)
{
	return time >= filter.from && (time < filter.until || filter.until == XP_FOREVER);
}

#endif
