/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every command does alike: options, messages and output files. */
#ifndef CLI_H
#define CLI_H

#include <popt.h>

#include "base/base.h"

#define CLI_TEXT(name, letter, variable, help, value) \
	{ \
		name, letter, POPT_ARG_STRING, variable, 0, help, value \
	}
#define CLI_TEXTS(name, letter, variable, help, value) \
	{ \
		name, letter, POPT_ARG_ARGV, variable, 0, help, value \
	}
#define CLI_FLAG(name, letter, variable, help) \
	{ \
		name, letter, POPT_ARG_NONE, variable, 0, help, NULL \
	}
/* --help and --version, and the end of a table. */
#define CLI_END {NULL, 0, POPT_ARG_INCLUDE_TABLE, cli_information, 0, "Information:", NULL}, POPT_TABLEEND

extern struct poptOption cli_information[];
/* Prints notices to standard error. */
extern const struct xp_listener cli_listener;
extern const struct xp_notifier cli_notifier;
void cli_say(const char *format, ...) XP_PRINTF(1);

struct cli_syntax {
	const struct poptOption *options;
	const char *usage;    /* what follows the command's name */
	const char *examples; /* lines for the end of --help, or NULL */
	unsigned int most_words;
	bool words_end_options;
	/* For options with a val, which must be below CLI_FIRST_CODE. */
	void (*take)(int code, const char *value);
};

enum { CLI_FIRST_CODE = 1000 };

/* Returns the words that are not options, ending with NULL. Exits on bad ones, and after help. */
const char *const *cli_parse(const struct cli_syntax *syntax, int argc, const char **argv);
_Noreturn void cli_die(const char *format, ...) XP_PRINTF(1);
void cli_check(bool ok, const struct xp_error *error);
/* 0 for NULL. */
unsigned int cli_number(const char *text, const char *what, unsigned int least, unsigned int most);
/* 0 for NULL; otherwise in ns. */
uint64_t cli_seconds(const char *text, const char *what);
/* The index of the word among the names; 0 for NULL. */
unsigned int cli_choice(const char *word, const char *what, const char *const *names, size_t count);
/* Only on a terminal, and unless NO_COLOR is set. */
bool cli_wants_colour(FILE *out);
/* Rewrites a line on standard error, if that is a terminal. Any message clears it, and so does NULL. */
void cli_status(const char *text);
/* Shows only once the work has taken a second. */
void cli_progress(unsigned int percent);
/* Standard output for NULL or "-". It never overwrites a recording. */
FILE *cli_open_output(const char *path);
/* Returns the exit status. */
int cli_close_output(FILE *out);

#endif
