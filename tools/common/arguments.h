/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Command lines: how a command describes its own, and how they are parsed. These exit on a bad argument. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <popt.h>
#include <stdbool.h>
#include <stdint.h>

/* One entry of a popt table. letter may be 0, and value is what --help calls the argument. */
#define CLI_OPTION(name, letter, type, variable, code, help, value) \
	{.longName = (name), \
	 .shortName = (letter), \
	 .argInfo = (type), \
	 .arg = (variable), \
	 .val = (code), \
	 .descrip = (help), \
	 .argDescrip = (value)}

/* Options that are stored in a variable: a string, a list of strings that ends with NULL, and an int. */
#define CLI_TEXT(name, letter, variable, help, value) \
	CLI_OPTION(name, letter, POPT_ARG_STRING, variable, 0, help, value)
#define CLI_TEXTS(name, letter, variable, help, value) CLI_OPTION(name, letter, POPT_ARG_ARGV, variable, 0, help, value)
#define CLI_FLAG(name, letter, variable, help) CLI_OPTION(name, letter, POPT_ARG_NONE, variable, 0, help, NULL)

/* Options whose code goes to the syntax's handler, in the order of the command line. */
#define CLI_CODED_TEXT(name, letter, code, help, value) \
	CLI_OPTION(name, letter, POPT_ARG_STRING, NULL, code, help, value)
#define CLI_CODED_FLAG(name, letter, code, help) CLI_OPTION(name, letter, POPT_ARG_NONE, NULL, code, help, NULL)
/* A flag that may have "=VALUE". Unlike popt's own kind, it never takes the next word. */
#define CLI_CODED_OPTIONAL(name, code, help, value) CLI_OPTION(name, 0, POPT_ARG_NONE, NULL, code, help, value)

/* An option that is accepted, and that --help leaves out. */
#define CLI_HIDDEN(name, letter, type, variable, code) \
	CLI_OPTION(name, letter, (type) | POPT_ARGFLAG_DOC_HIDDEN, variable, code, NULL, NULL)

/* Another table, which --help shows under a title. It holds no groups of its own. */
#define CLI_GROUP(title, table) CLI_OPTION(NULL, 0, POPT_ARG_INCLUDE_TABLE, table, 0, title, NULL)
/* --help and --version, and the end of a table. */
#define CLI_END CLI_GROUP("Information", cli_information), POPT_TABLEEND

extern struct poptOption cli_information[];

/* A command's own option codes are below this. */
enum { CLI_FIRST_RESERVED_CODE = 1000 };
enum { CLI_MAX_EXAMPLES = 6 };

/* A command line for --help and the manual, with a sentence that says what it does. */
struct cli_example {
	const char *purpose;
	const char *command;
};

/* All that a command takes, and all that its --help says. */
struct cli_syntax {
	const char *usage;   /* what follows the command's name */
	const char *summary; /* what it does, in lower case and with no full stop */
	const char *details; /* a paragraph about the operands, or NULL */
	const struct poptOption *options;
	struct cli_example examples[CLI_MAX_EXAMPLES];
	unsigned int max_operands;
	bool options_end_at_operand; /* the operands are a command with options of its own */
	void (*handle_option)(int code, const char *value);
};

/* Returns the operands, ending with NULL. It also exits after --help and --version. */
const char *const *cli_parse(const struct cli_syntax *syntax, int argc, const char **argv);

/* These five give 0 for NULL, which is an option that was not given. what names the value in a message. */
unsigned int cli_number(const char *text, const char *what, unsigned int min, unsigned int max);
/* Seconds, which may have a fraction, as nanoseconds. */
uint64_t cli_seconds(const char *text, const char *what);
/* Bytes, which K, M, G or T may follow. */
uint64_t cli_size(const char *text, const char *what);
/* From 0 to 100, which % may follow. */
double cli_percent(const char *text, const char *what);
/* The index of the word among the names. */
unsigned int cli_choice(const char *word, const char *what, const char *const *names, unsigned int count);

#endif
