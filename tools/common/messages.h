/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages on standard error. Each begins with the program's name, and is safe for a terminal. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include <xenoprof.h>

#define CLI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Prints the library's notices. */
extern const struct xp_listener cli_listener;

void cli_say(const char *format, ...) CLI_PRINTF(1);
/* Say it, and exit with status 1. */
_Noreturn void cli_die(const char *format, ...) CLI_PRINTF(1);
/* Unless ok, die of the error, with the flag in place of the name of the library's option. */
void cli_check(bool ok, const struct xp_error *error);
/* For a command whose flag for an option is not the one that xenoprof has. */
void cli_set_flag(enum xp_option option, const char *flag);
/* Fill in an error, for a caller that must clean up before it dies. */
void cli_set_error(struct xp_error *error, enum xp_error_code code, const char *format, ...) CLI_PRINTF(3);

/* Rewrite the status line, if standard error is a terminal. Any message clears it, and so does NULL. */
void cli_status(const char *text);
/* Show a percentage in the status line, once the work has taken a second. */
void cli_progress(unsigned int percent);

#endif
