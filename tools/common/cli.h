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

struct cli_syntax {
	const struct poptOption *options;
	const char *usage; /* what follows the command's name */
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
/* Standard output for NULL or "-". It never overwrites a recording. */
FILE *cli_open_output(const char *path);
/* Returns the exit status. */
int cli_close_output(FILE *out);

#endif
