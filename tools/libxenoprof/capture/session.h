/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A recording session: it drives its sources, keeps the file fresh and its counts right, and rotates it.
 * source/session.h opens one. The calls are those of xp_recorder_*() in xenoprof.h, which describes them.
 *
 * None clears the mark of a failed allocation. While it is set, nothing is flushed.
 */
#ifndef XP_CAPTURE_SESSION_H
#define XP_CAPTURE_SESSION_H

#include "capture/config.h"
#include "capture/keeper.h"

/* Where a session records, and what. */
struct xp_session_config {
	const char *output;
	uint64_t rotate_ns; /* begin the next file of a series this often; 0 for one file */
	struct xp_series_bounds bounds;
	struct xp_capture_config capture;
	/* These two change nothing that is captured. They are only written into each file, for opreport. */
	unsigned int separate;
	const char *image_filter;
};

struct xp_session;
struct xp_sink;
struct xp_source_ops;

/* A session is opened in three steps. First, check the config and create the file. The notifier is copied. */
struct xp_session *xp_session_create(const struct xp_session_config *config, const struct xp_notifier *notifier,
				     struct xp_error *error);
/* Second, open each source. After a failure, the session can only be closed. */
bool xp_session_add_source(struct xp_session *session, const struct xp_source_ops *ops,
			   const struct xp_capture_config *config, struct xp_error *error);
/* Third, write all that is known so far. */
bool xp_session_write_header(struct xp_session *session, struct xp_error *error);
struct xp_sink *xp_session_sink(struct xp_session *session);

bool xp_session_start(struct xp_session *session, struct xp_error *error);
bool xp_session_stop(struct xp_session *session, struct xp_error *error);
bool xp_session_is_sampling(const struct xp_session *session);
bool xp_session_add_domains(struct xp_session *session, const struct xp_domain_config *domains, struct xp_error *error);
bool xp_session_step(struct xp_session *session, int fd, int timeout_ms, struct xp_error *error);
int xp_session_fd(const struct xp_session *session);
bool xp_session_flush(struct xp_session *session, struct xp_error *error);
/* A path of NULL is the next of the series. */
bool xp_session_rotate(struct xp_session *session, const char *path, struct xp_error *error);
/* The series' files up to this number are finished. XP_FOREVER until the session has a file in a series. */
uint64_t xp_session_finished(const struct xp_session *session);
/* The same for when the session has been closed. */
uint64_t xp_session_last_number(const struct xp_session *session);
/* Whether the current file is no longer at its path. */
bool xp_session_has_lost_file(struct xp_session *session);
const char *xp_session_path(const struct xp_session *session);
struct xp_totals xp_session_totals(const struct xp_session *session);
void xp_session_write_status(struct xp_session *session, FILE *out);
void xp_session_close(struct xp_session *session);

#endif
