/* SPDX-License-Identifier: GPL-2.0-or-later */
/* oprofiled, and opcontrol's way of talking to it. */
#ifndef XP_DAEMON_H
#define XP_DAEMON_H

#include <sys/types.h>

#include "recording/recording.h"

#define XP_DEFAULT_SESSION_DIR "/var/lib/oprofile"
#define XP_LOCK_FILE "lock"
#define XP_SOCKET_FILE "control"
/* A symbolic link whose target is the message: a short one can be made even on a full disk. */
#define XP_FAILURE_FILE "failure"

/* settings.c: what opcontrol remembers in daemonrc, and what holds for one run of the daemon. */
enum xp_setting {
	XP_SET_SESSION_DIR,
	XP_SET_VMLINUX,
	XP_SET_XEN,
	XP_SET_CALLGRAPH,
	XP_SET_BUFFER_SIZE,
	XP_SET_CPU_BUFFER_SIZE,
	XP_SET_IMAGE_FILTER,
	XP_NR_STORED,
	XP_SET_RATE = XP_NR_STORED,
	XP_SET_ACTIVE,
	XP_SET_PASSIVE,
	XP_SET_PASSIVE_IMAGES,
	XP_SET_HIDE_XEN,
	XP_SET_GUEST_STACKS,
	XP_SET_INTROSPECT,
	XP_NR_SETTINGS,
};

struct xp_settings {
	char *values[XP_NR_SETTINGS]; /* NULL if not set */
	char *events[XENOPROF_MAX_EVENTS + 1];
	unsigned int separate;
};

bool xp_settings_load(struct xp_settings *settings, struct xp_error *error);
/* The text of a daemonrc, which is used up. */
bool xp_settings_parse(struct xp_settings *settings, struct xp_buffer *text, const char *path, struct xp_error *error);
bool xp_settings_save(const struct xp_settings *settings, struct xp_error *error);
/* Checks the value, and makes paths absolute. */
bool xp_settings_set(struct xp_settings *settings, enum xp_setting which, const char *value, struct xp_error *error);
/* Of those that have changed, so that a bad one is never remembered. */
bool xp_settings_check_images(const struct xp_settings *settings, const struct xp_settings *before,
			      struct xp_error *error);
/* NULL forgets the events so far. */
bool xp_settings_add_event(struct xp_settings *settings, const char *event, struct xp_error *error);
/* Whether the stored settings are the same, from first on. */
bool xp_settings_agree(const struct xp_settings *a, const struct xp_settings *b, enum xp_setting first);
bool xp_settings_has_run_values(const struct xp_settings *settings);
const char *xp_settings_session_dir(const struct xp_settings *settings);
void xp_settings_write(const struct xp_settings *settings, FILE *out);
void xp_settings_free(struct xp_settings *settings);
bool xp_parse_separation(const char *text, unsigned int *separate, struct xp_error *error);
#define XP_SEPARATION_SIZE 48
void xp_format_separation(char text[XP_SEPARATION_SIZE], unsigned int separate, char between);

/* server.c */
struct xp_daemon;

struct xp_daemon *xp_daemon_open(const struct xp_settings *settings, const struct xp_notifier *notifier,
				 struct xp_error *error);
/* Where its messages belong once it has left the terminal. */
const char *xp_daemon_log_path(const struct xp_daemon *daemon);
/* Until it is told to quit. SIGUSR1 starts, SIGUSR2 stops, SIGHUP opens a new file and SIGTERM quits. */
bool xp_daemon_serve(struct xp_daemon *daemon, struct xp_error *error);
void xp_daemon_close(struct xp_daemon *daemon);

/* client.c. A request is one byte; the reply is "+" or "-", lines of notices that start with "!", and text. */
enum xp_request {
	XP_REQUEST_ADD_DOMAINS = 'a', /* a line follows for each setting that is not stored */
	XP_REQUEST_START = 's',
	XP_REQUEST_STOP = 't',
	XP_REQUEST_DUMP = 'd',
	XP_REQUEST_NEW_FILE = 'n',
	XP_REQUEST_STATE = 'r',
	XP_REQUEST_STATUS = 'S',
	XP_REQUEST_QUIT = 'q',
};

/* 0 if no daemon holds this session directory. */
pid_t xp_daemon_pid(const char *session_dir);
bool xp_daemon_ask(const char *session_dir, enum xp_request request, struct xp_buffer *text,
		   const struct xp_notifier *notifier, struct xp_error *error);
bool xp_daemon_add_domains(const char *session_dir, const struct xp_settings *settings,
			   const struct xp_notifier *notifier, struct xp_error *error);
/* Fails, once, with the error that the last daemon died of. */
bool xp_daemon_ended_well(const char *session_dir, struct xp_error *error);
/* Returns once it has gone, by force if need be. */
bool xp_daemon_shut_down(const char *session_dir, const struct xp_notifier *notifier, struct xp_error *error);
/* Connect, or bind and listen. The path may be longer than a socket address. Returns -1 with errno. */
int xp_daemon_socket(const char *session_dir, bool serve);

#endif
