/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon's settings: those that opcontrol remembers, and those that hold for one run. */
#ifndef XP_OPROFILE_DAEMON_SETTINGS_H
#define XP_OPROFILE_DAEMON_SETTINGS_H

#include "base/base.h"
#include "oprofile/control.h"
#include "xenoprof_ioctl.h"

/* The settings before XP_SET_EVENTS are kept as text: first the remembered ones, and then those of one run. */
enum {
	XP_FIRST_RUN_SETTING = XP_SET_RATE,
	XP_END_OF_SENT_SETTINGS = XP_SET_LIVE_PATCH,
	XP_NR_TEXT_SETTINGS = XP_SET_EVENTS
};

/* A value for each setting. One that is all zero is empty. */
struct xp_settings {
	char *values[XP_NR_TEXT_SETTINGS];     /* NULL if not set */
	char *events[XENOPROF_MAX_EVENTS + 1]; /* ending with NULL */
	bool has_new_events;		       /* the remembered ones have been replaced */
	unsigned int separate;		       /* enum xp_separation */
	bool has_given_session_dir;	       /* on the command line */
	bool has_turn;			       /* over daemonrc, from its reading until these are closed */
	int turn;
};

/* xp_settings_set() for the library's own use: it leaves the mark of a failed allocation. */
bool xp_settings_assign(struct xp_settings *settings, enum xp_setting which, const char *value, struct xp_error *error);
/* "default" adds none. */
bool xp_settings_add_event(struct xp_settings *settings, const char *event, struct xp_error *error);
/* Free what it holds, and leave it empty. */
void xp_settings_free(struct xp_settings *settings);

const char *xp_settings_session_dir(const struct xp_settings *settings);
/* The file of XP_SET_VMLINUX or XP_SET_XEN, or NULL if there is none. */
const char *xp_settings_image(const struct xp_settings *settings, enum xp_setting which);
/* The value of a numeric setting, or 0 if it is not set. */
unsigned int xp_settings_number(const struct xp_settings *settings, enum xp_setting which);
/* Of an item of XP_SET_PASSIVE_IMAGES: the length of its "DOMAIN=", or 0 if it is a plain FILE. */
size_t xp_image_prefix_length(const char *image);
bool xp_settings_has_run_values(const struct xp_settings *settings);

/* Whether one setting, which is kept as text, has the same value in both. */
bool xp_settings_same_value(const struct xp_settings *a, const struct xp_settings *b, enum xp_setting which);
/* Whether the remembered settings are the same, leaving the session directory aside. */
bool xp_settings_same_sampling(const struct xp_settings *a, const struct xp_settings *b);

#endif
