/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command that record runs. */
#ifndef CHILD_H
#define CHILD_H

#include <sys/types.h>

#include "cli.h"

/* One that is all zero has not been run. */
struct child {
	pid_t pid; /* 0 once it has ended */
	int exit_status;
};

/* output is the recording. If that goes to standard output, the command's own goes to standard error. */
bool child_spawn(struct child *child, const char *const *command, const char *output, struct xp_error *error);
/* Whether it has just ended. */
bool child_reap(struct child *child);
/* If it still runs, pass on the signal that has stopped us, and wait a little for its status. */
void child_interrupt(struct child *child);

#endif
