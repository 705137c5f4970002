/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What opcontrol and oprofiled need beyond xenoprof.h, whose conventions hold here too.
 *
 * It is private. It is not installed, and it may change with each release, so the shared library exports it under
 * the version XENOPROF_PRIVATE_ and that release's number. It includes nothing of the library's insides.
 */
#ifndef XP_OPROFILE_CONTROL_H
#define XP_OPROFILE_CONTROL_H

#include <xenoprof.h>

#define XP_DEFAULT_SESSION_DIR "/var/lib/oprofile"

/* A setting of the daemon. Its value is text, as on opcontrol's command line. */
enum xp_setting {
	/* Remembered in ~/.oprofile/daemonrc. */
	XP_SET_SESSION_DIR,
	XP_SET_VMLINUX,
	XP_SET_XEN,
	XP_SET_CALLGRAPH,
	XP_SET_BUFFER_SIZE,
	XP_SET_CPU_BUFFER_SIZE,
	XP_SET_IMAGE_FILTER,
	/* For one run of the daemon. They are sent to it in this order, which therefore cannot change. */
	XP_SET_RATE,
	XP_SET_ACTIVE,
	XP_SET_PASSIVE,
	XP_SET_PASSIVE_IMAGES,
	XP_SET_HIDE_XEN,
	XP_SET_GUEST_STACKS,
	XP_SET_INTROSPECT,
	/* Likewise, but only for its start, and so never sent. */
	XP_SET_LIVE_PATCH,
	XP_SET_LIVE_PATCH_FILE,
	/* Remembered too. The first list of events replaces the remembered ones, and later lists add to it. */
	XP_SET_EVENTS,
	XP_SET_SEPARATE,
	/* One part of XP_SET_SEPARATE, as 0 or 1. */
	XP_SET_SEPARATE_LIB,
	XP_SET_SEPARATE_KERNEL,
	XP_SET_SEPARATE_THREAD,
	XP_SET_SEPARATE_CPU,
};

/* A value for each setting. */
struct xp_settings;

/* They start as those of daemonrc if use_daemonrc is true, and then other callers wait until they are closed. */
struct xp_settings *xp_settings_open(bool use_daemonrc, struct xp_error *error);
/* Checks the value, and makes paths absolute. Any value turns a switch on. */
bool xp_settings_set(struct xp_settings *settings, enum xp_setting which, const char *value, struct xp_error *error);
void xp_settings_close(struct xp_settings *settings);

/* What opcontrol can do, by the names of its options. */
enum xp_action {
	XP_ACTION_NONE, /* only check that no setting goes unused */
	XP_ACTION_SETUP,
	XP_ACTION_INIT,
	XP_ACTION_START_DAEMON,
	XP_ACTION_START,
	XP_ACTION_DUMP,
	XP_ACTION_STOP,
	XP_ACTION_SHUTDOWN,
	XP_ACTION_RESET,
	XP_ACTION_SAVE,
	XP_ACTION_DEINIT,
	XP_ACTION_STATUS,
};

/* One call of opcontrol. */
struct xp_opcontrol_options {
	enum xp_action action;
	const char *save_name;		    /* for XP_ACTION_SAVE */
	const struct xp_settings *settings; /* those of daemonrc, changed by the command line */
	struct xp_listener listener;
};

/*
 * Carry out the action. To start a daemon it runs the oprofiled that lies beside this program. If that fails, the
 * cause has been told already, by oprofiled or in a notice, and the error's message is empty.
 */
bool xp_opcontrol(const struct xp_opcontrol_options *options, FILE *out, struct xp_error *error);

/* The daemon: a recording session in a session directory, steered by a socket and by signals. */
struct xp_daemon;

/* Sampling is still off. This blocks the signals that the daemon takes. The listener may be NULL. */
struct xp_daemon *xp_daemon_open(const struct xp_settings *settings, const struct xp_listener *listener,
				 struct xp_error *error);
/* Where its messages belong once it has left the terminal. */
const char *xp_daemon_log_path(const struct xp_daemon *daemon);
/*
 * Until it is told to quit. SIGUSR1 starts, SIGUSR2 stops, SIGHUP opens a new file and SIGTERM quits.
 * It makes its files again if they are removed, and calls reopen_log if its log has gone too.
 */
bool xp_daemon_serve(struct xp_daemon *daemon, void (*reopen_log)(const char *path), struct xp_error *error);
void xp_daemon_close(struct xp_daemon *daemon);

#endif
