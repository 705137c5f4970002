/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What opcontrol and oprofiled agree on: the daemon's files, and the messages on its socket.
 * A daemon outlives an upgrade of the tools, so none of it may change.
 *
 * A client connects, sends one request, and shuts down its sending side. The daemon sends the reply, and closes.
 * A request is one byte. A reply is its status, then a line for each notice, and then its text or its error.
 */
#ifndef XP_OPROFILE_DAEMON_PROTOCOL_H
#define XP_OPROFILE_DAEMON_PROTOCOL_H

#include <sys/types.h>

#include "base/base.h"

/* The daemon's files, in its session directory. */
#define XP_LOCK_FILE "lock"
#define XP_SOCKET_FILE "control"
#define XP_LOG_FILE "samples/oprofiled.log"
/* Locked by each opcontrol while it works, here and beside daemonrc. */
#define XP_TURN_FILE "turn"
/* A symbolic link whose target is the error that the daemon died of. A short one can be made even on a full disk. */
#define XP_FAILURE_FILE "failure"

/* The first byte of a request. */
enum xp_request {
	XP_REQUEST_ADD_DOMAINS = 'a', /* a line follows for each setting of one run; an empty one is not set */
	XP_REQUEST_START = 's',
	XP_REQUEST_STOP = 't',
	XP_REQUEST_DUMP = 'd',
	XP_REQUEST_NEW_FILE = 'n',
	XP_REQUEST_STATE = 'r',	 /* the text is "running" or "paused" */
	XP_REQUEST_STATUS = 'S', /* the text is the table of domains */
	XP_REQUEST_QUIT = 'q',
};

/* The two values of a reply's first byte, and the first byte of each line that is a notice. */
enum { XP_REPLY_OK = '+', XP_REPLY_ERROR = '-', XP_REPLY_NOTICE = '!' };

/* 0 if no daemon holds this session directory. */
pid_t xp_daemon_pid(const char *session_dir);

/* Wait for the turn in a directory. It lasts until this descriptor is closed. -1 if none can be taken there. */
int xp_take_turn(const char *directory);

/* These give the daemon's socket and a client's, or -1 with errno. */
int xp_daemon_listen(const char *session_dir);
int xp_daemon_connect(const char *session_dir);
/* Make each read and write of a socket give up after this time. */
bool xp_daemon_set_timeout(int socket, int seconds);

/* Leave the error that the daemon dies of for the next command to find. Sets errno if it cannot. */
bool xp_daemon_record_failure(const char *session_dir, const struct xp_error *failure);
/* Fails, once, with the error that the last daemon died of. */
bool xp_daemon_check_last_exit(const char *session_dir, struct xp_error *error);

#endif
