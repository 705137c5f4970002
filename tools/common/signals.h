/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a command ends when it is told to. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <stdbool.h>

/* As in the shell, what a signal has ended has this status plus the signal's number. */
enum { CLI_SIGNALLED_STATUS = 128 };

/* From now on, its temporary files go before it does. */
void cli_tidy_at_end(void);

/*
 * For a command that has work to finish: SIGINT, SIGTERM and SIGHUP ask it to stop, and make this descriptor readable.
 * It is an eventfd, and SIGCHLD adds to it too. Another such signal, a second or more later, ends it at once.
 */
int cli_catch_stop_signals(void);
/* The signal that has asked for that, or 0. */
int cli_stop_signal(void);
/* Whether that came from a terminal, which sends it to the children too. */
bool cli_stop_came_from_terminal(void);

#endif
