/* SPDX-License-Identifier: GPL-2.0-or-later */
/* opcontrol's side of the daemon's socket. */
#ifndef XP_OPROFILE_DAEMON_CLIENT_H
#define XP_OPROFILE_DAEMON_CLIENT_H

#include "oprofile/daemon/protocol.h"
#include "oprofile/daemon/settings.h"

/* Which daemon to talk to, and where its notices go. */
struct xp_client {
	pid_t pid; /* 0 if there is none */
	const char *session_dir;
	struct xp_notifier notifier;
};

/* A daemon whose lock or socket has gone makes them again. Give it the time for that. */
void xp_client_await_daemon(const struct xp_client *client);
/* The reply's text is appended to text, which may be NULL. */
bool xp_client_request(const struct xp_client *client, enum xp_request request, struct xp_buffer *text,
		       struct xp_error *error);
/* Send the settings of one run to a daemon that is running already. */
bool xp_client_add_domains(const struct xp_client *client, const struct xp_settings *settings, struct xp_error *error);
/* Returns once the daemon has gone, by force if need be. */
bool xp_client_shut_down(const struct xp_client *client, struct xp_error *error);

#endif
