/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a query's inputs to recordings that are open for reading. */
#ifndef XP_ANALYSIS_INPUT_H
#define XP_ANALYSIS_INPUT_H

#include "analysis/query.h"

/* In an archive's directory: the file that marks it as one, its single recording, and its session directory. */
#define XP_ARCHIVE_MARK "xenoprof-archive"
#define XP_ARCHIVE_RECORDING "xenoprof.data"
#define XP_ARCHIVE_SESSION_DIR "var/lib/oprofile"

/* If the directory is an archive, fill in where its samples are. */
bool xp_find_in_archive(const char *directory, char input[PATH_MAX]);
/* If its input is an archive, point the query at the samples and the images in it. inside must outlive the query. */
void xp_query_enter_archive(struct xp_query *query, char inside[PATH_MAX]);

/* What a query reads, with one recording open at a time. */
struct xp_input {
	struct xp_paths paths; /* of the recordings, oldest first */
	struct xp_domain_filter domains;
	struct xp_overrides overrides;
	size_t nr_skipped;
	uint64_t origin; /* the time at which the first recording starts */

	/* Of the recording that is open. */
	struct xp_reader *reader;
	struct xp_host host;
	struct xp_resolver *resolver;
	struct xp_chunk_filter filter; /* the query's range of time, by this recording's clock; every domain */
};

/* The input must be all zero. Close it after a failure too. */
bool xp_input_open(struct xp_input *input, const struct xp_query *query, struct xp_error *error);
/* Close the recording that is open, and open the one of that index. */
bool xp_input_open_recording(struct xp_input *input, const struct xp_query *query, size_t index,
			     struct xp_error *error);
/*
 * For a recording that failed with that cause. One bad file must not hide the others of a session, so this gives a
 * notice and returns true, unless all have failed or the query cannot do without any. Then the cause is the error.
 */
bool xp_input_skip_recording(struct xp_input *input, const struct xp_query *query, size_t index,
			     const struct xp_error *cause, struct xp_error *error);
void xp_input_close_recording(struct xp_input *input);
void xp_input_close(struct xp_input *input);

static inline bool xp_is_in_time(struct xp_chunk_filter filter, uint64_t time)
{
	return time >= filter.from && (time < filter.until || filter.until == XP_FOREVER);
}

#endif
