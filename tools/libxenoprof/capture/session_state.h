/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the two halves of a session share: session.c drives the sources, and session_files.c sees to the files. */
#ifndef XP_CAPTURE_SESSION_STATE_H
#define XP_CAPTURE_SESSION_STATE_H

#include "capture/counts.h"
#include "capture/keeper.h"
#include "capture/session.h"
#include "capture/source.h"

/* A source that is open. */
struct xp_source {
	const struct xp_source_ops *ops;
	void *state;
	int fd; /* or -1 */
};

/* The sources, the files that they fill, and when each job is next due. */
struct xp_session {
	XP_VECTOR(struct xp_source) sources;
	struct xp_sink sink;
	struct xp_file_counts counts;
	bool sampling;
	unsigned int host_flags; /* those that the config decides */
	uint64_t accounted_at;
	struct xp_cost cost_before; /* as of the last account */

	int epoll; /* holds the timer and the sources' descriptors */
	int timer;
	uint64_t collect_interval_ns;
	uint64_t flushed_at;
	uint64_t rotate_at; /* XP_FOREVER while no rotation is planned */

	char path[PATH_MAX]; /* of the current file */
	char *output;	     /* as it was given: for a series, the name that the numbers are added to */
	uint64_t rotate_ns;
	struct xp_series_bounds bounds;
	struct xp_keeper keeper;	  /* open once there is a series */
	uint64_t number, outgoing_number; /* in the series, of the current file and the outgoing one; or 0 */
	uint64_t clock_offset;		  /* from the source's clock to the wall clock, as the current file has it */
	unsigned int separate;
	char *image_filter;
};

/* session_files.c */

bool xp_files_open_first(struct xp_session *session, struct xp_error *error);
/* Write the facts that each file begins with. */
void xp_files_describe(struct xp_session *session);
/* If the wall clock has been set, or has drifted, say so. */
void xp_files_note_clock(struct xp_session *session);
/* Write each CPU's counts so far. */
void xp_files_note_counts(struct xp_session *session);
/* Have the sources write how vCPUs have spent their time, and write what recording has cost; if that is due. */
void xp_files_account(struct xp_session *session, enum xp_account_step step);
/* Say that sampling stopped at that time, and the counts are final. */
void xp_files_note_end(struct xp_session *session, uint64_t time);
/* Now, by the clock of the samples. */
uint64_t xp_files_time(const struct xp_session *session);
/* Give the current file its name, if it has none, and keep the series within its bounds. */
bool xp_files_publish(struct xp_session *session, struct xp_error *error);
/* Whether the current file has so much of the series' bound that another should begin. */
bool xp_files_is_full(struct xp_session *session);
/* Make the current file the outgoing one, and go on in another: for NULL, the next of the series. */
bool xp_files_switch(struct xp_session *session, const char *path, struct xp_error *error);
/* Whether the outgoing file still waits for names. */
bool xp_files_is_catching_up(const struct xp_session *session);
/* Close the outgoing file, if there is one. */
bool xp_files_finish_outgoing(struct xp_session *session, struct xp_error *error);

#endif
