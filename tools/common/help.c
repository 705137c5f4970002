// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lays out --help for a terminal of 80 columns.
 *
 * popt's own layout starts every description after the longest option, so that one long option leaves no room for
 * any text. Here the descriptions have a fixed column, and an option that reaches it gets a line to itself.
 */
#include <ctype.h>

#include "cli.h"
#include "help.h"

enum { LINE_WIDTH = 79, DESCRIPTION_COLUMN = 28, MIN_GAP = 2 };

/* Break the text between words. The line so far is indent columns long, and later lines are indented as far. */
static void write_wrapped(FILE *out, const char *text, int indent)
{
	int column = indent;

	while (*text) {
		const int length = (int)strcspn(text, " ");

		if (column > indent && column + 1 + length > LINE_WIDTH) {
			fprintf(out, "\n%*s", indent, "");
			column = indent;
		}
		column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
		text += length;
		text += strspn(text, " ");
	}
	fputc('\n', out);
}

static void write_option(FILE *out, const struct poptOption *option)
{
	const char *value = option->argDescrip;
	int column;

	if (option->shortName)
		column = fprintf(out, "  -%c, --%s", option->shortName, option->longName);
	else
		column = fprintf(out, "      --%s", option->longName);
	/* "--image DOMAIN=FILE" is easier to read than "--image=DOMAIN=FILE", and both are accepted. */
	if (value && option->argInfo == POPT_ARG_NONE)
		column += fprintf(out, "[=%s]", value);
	else if (value)
		column += fprintf(out, "%c%s", strchr(value, '=') ? ' ' : '=', value);
	if (column + MIN_GAP > DESCRIPTION_COLUMN) {
		fputc('\n', out);
		column = 0;
	}
	fprintf(out, "%*s", DESCRIPTION_COLUMN - column, "");
	write_wrapped(out, option->descrip, DESCRIPTION_COLUMN);
}

static bool is_group(const struct poptOption *option)
{
	return option->argInfo == POPT_ARG_INCLUDE_TABLE;
}

static bool is_end(const struct poptOption *option)
{
	return !option->longName && !is_group(option);
}

/* The table's own options. Without any, there is no title either. */
static void write_table(FILE *out, const char *title, const struct poptOption *table)
{
	bool has_title = false;

	for (const struct poptOption *option = table; !is_end(option); option++) {
		if (is_group(option) || (option->argInfo & POPT_ARGFLAG_DOC_HIDDEN))
			continue;
		if (!has_title)
			fprintf(out, "\n%s:\n", title);
		has_title = true;
		write_option(out, option);
	}
}

void cli_write_usage(FILE *out, const char *name, const struct cli_syntax *syntax)
{
	fprintf(out, "Usage: %s %s\n", name, syntax->usage);
	fprintf(out, "%c%s.\n", toupper((unsigned char)syntax->summary[0]), syntax->summary + 1);
	if (syntax->details) {
		fputc('\n', out);
		write_wrapped(out, syntax->details, 0);
	}
}

void cli_write_options_and_examples(FILE *out, const struct cli_syntax *syntax)
{
	write_table(out, "Options", syntax->options);
	for (const struct poptOption *option = syntax->options; !is_end(option); option++)
		if (is_group(option))
			write_table(out, option->descrip, option->arg);

	fputs("\nExamples:", out);
	for (size_t i = 0; i < CLI_MAX_EXAMPLES && syntax->examples[i].command; i++)
		fprintf(out, "\n  # %s\n  %s\n", syntax->examples[i].purpose, syntax->examples[i].command);
}

void cli_write_help(FILE *out, const char *name, const struct cli_syntax *syntax)
{
	cli_write_usage(out, name, syntax);
	cli_write_options_and_examples(out, syntax);
}
