// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses a command line, and the values of its options. */
#include <ctype.h>
#include <errno.h>
#include <signal.h>

#include "cli.h"
#include "help.h"

/* Some 30 years, which in nanoseconds is far from overflow. */
#define MAX_SECONDS 1e9
/* A smaller size is one whose unit has been forgotten. */
#define MIN_SIZE 1024
#define MAX_SIZE 1e18

enum { HELP = CLI_FIRST_RESERVED_CODE, VERSION };
enum { POPT_NO_MORE_OPTIONS = -1 };

struct poptOption cli_information[] = {
	CLI_CODED_FLAG("help", '?', HELP, "show this help"),
	CLI_CODED_FLAG("version", 'v', VERSION, "show the version"),
	POPT_TABLEEND,
};

/* popt goes on without a value that it had no memory to copy, and only errno tells. */
static void check_popt_memory(void)
{
	if (errno == ENOMEM)
		cli_die("out of memory");
}

/* Among a table's own options: the CLI_CODED_OPTIONAL() that the word "--NAME[=VALUE]" is, or NULL. */
static const struct poptOption *find_optional(const struct poptOption *table, const char *word)
{
	const size_t length = strcspn(word, "=") - strlen("--");

	for (const struct poptOption *option = table; option->longName || option->arg; option++)
		if (option->argInfo == POPT_ARG_NONE && option->argDescrip && option->longName &&
		    strlen(option->longName) == length && !strncmp(word + strlen("--"), option->longName, length))
			return option;
	return NULL;
}

/* popt takes such an option's value for a mistake, and goes on after it. Without one, it offers an earlier option's. */
static bool handle_optional(const struct cli_syntax *syntax, int code, const char *word)
{
	const struct poptOption *option = find_optional(syntax->options, word);
	const char *equals = strchr(word, '=');

	for (const struct poptOption *group = syntax->options; !option && (group->longName || group->arg); group++)
		if (group->argInfo == POPT_ARG_INCLUDE_TABLE)
			option = find_optional(group->arg, word);
	if (!option || code != (equals ? POPT_ERROR_UNWANTEDARG : option->val))
		return false;
	syntax->handle_option(option->val, equals ? equals + 1 : NULL);
	return true;
}

static void parse_options(poptContext context, const struct cli_syntax *syntax, const char *name)
{
	for (;;) {
		errno = 0;

		const int code = poptGetNextOpt(context);

		check_popt_memory();
		if (code == POPT_NO_MORE_OPTIONS)
			return;
		if (handle_optional(syntax, code, poptBadOption(context, 0)))
			continue;
		if (code < 0)
			cli_die("%s: %s. See: %s --help", poptBadOption(context, 0), poptStrerror(code), name);
		if (code == HELP) {
			cli_write_help(stdout, name, syntax);
			exit(cli_close_output(stdout));
		}
		if (code == VERSION) {
			printf("%s: xenoprof %s\n", program_invocation_short_name, XP_VERSION);
			exit(cli_close_output(stdout));
		}

		char *value = poptGetOptArg(context);

		check_popt_memory();
		syntax->handle_option(code, value);
		free(value);
	}
}

const char *const *cli_parse(const struct cli_syntax *syntax, int argc, const char **argv)
{
	static const char *const no_operands[] = {NULL};
	/* It owns the operands until the program ends. */
	static poptContext context;
	const char *name = basename(argv[0]);
	const unsigned int flags = syntax->options_end_at_operand ? POPT_CONTEXT_POSIXMEHARDER : 0;

	/* A file-size limit must be an error like a full disk, and not a death. */
	signal(SIGXFSZ, SIG_IGN);
	/* A reader that has seen enough is no error. */
	signal(SIGPIPE, SIG_DFL);

	errno = 0;
	context = poptGetContext(NULL, argc, argv, syntax->options, flags);
	check_popt_memory();
	parse_options(context, syntax, name);

	const char *const *operands = poptGetArgs(context);

	if (!operands)
		return no_operands;
	for (unsigned int i = 0; operands[i]; i++)
		if (i == syntax->max_operands)
			cli_die("did not expect '%s'. See: %s --help", operands[i], name);
	return operands;
}

unsigned int cli_number(const char *text, const char *what, unsigned int min, unsigned int max)
{
	char *end;

	if (!text)
		return 0;

	/* A number that overflows comes back as the largest, which is out of range too. */
	const unsigned long long number = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || number < min || number > max)
		cli_die("'%s' cannot be the %s; choose a whole number from %u to %u", text, what, min, max);
	return (unsigned int)number;
}

uint64_t cli_seconds(const char *text, const char *what)
{
	char *end;

	if (!text)
		return 0;

	const double seconds = strtod(text, &end);
	const double ns = seconds * CLI_NS_PER_SECOND + 0.5;
	const bool is_in_range = ns >= 1 && seconds < MAX_SECONDS; /* false for NaN */

	if (*end || !is_in_range)
		cli_die("'%s' cannot be the %s; give seconds, such as 10 or 0.5", text, what);
	return (uint64_t)ns;
}

uint64_t cli_size(const char *text, const char *what)
{
	static const char units[] = "KMGT";
	char *end;

	if (!text)
		return 0;

	double bytes = strtod(text, &end);

	end += strspn(end, " ");

	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;

	if (unit) {
		bytes *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
		end += end[1] == 'i' ? 2 : 1;
	}

	const bool is_in_range = bytes >= MIN_SIZE && bytes < MAX_SIZE; /* false for NaN */

	if ((*end && strcasecmp(end, "B") != 0) || !is_in_range)
		cli_die("'%s' cannot be the %s; give a size of 1K or more, such as 500M or 2G", text, what);
	return (uint64_t)bytes;
}

/* "a, b or c" */
static void format_choices(char *text, size_t size, const char *const *names, unsigned int count)
{
	snprintf(text, size, "%s", names[0]);
	for (unsigned int i = 1; i < count; i++) {
		const size_t used = strlen(text);

		if (names[i])
			snprintf(text + used, size - used, "%s%s", i + 1 < count ? ", " : " or ", names[i]);
	}
}

double cli_percent(const char *text, const char *what)
{
	char *end;

	if (!text)
		return 0;

	const double percent = strtod(text, &end);
	const bool is_in_range = percent >= 0 && percent <= 100; /* false for NaN */

	if (end == text || (*end && strcmp(end, "%") != 0) || !is_in_range)
		cli_die("'%s' cannot be the %s; give a percentage from 0 to 100", text, what);
	return percent;
}

unsigned int cli_choice(const char *word, const char *what, const char *const *names, unsigned int count)
{
	char choices[256];

	if (!word)
		return 0;
	for (unsigned int i = 0; i < count; i++)
		if (names[i] && !strcmp(word, names[i]))
			return i;
	format_choices(choices, sizeof(choices), names, count);
	cli_die("there is no %s '%s'; choose %s", what, word, choices);
}
