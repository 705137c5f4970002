// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <signal.h>

#include "cli.h"

enum { HELP = CLI_FIRST_CODE, VERSION };

struct poptOption cli_information[] = {
	{"help", '?', POPT_ARG_NONE, NULL, HELP, "show this help", NULL},
	{"version", 'v', POPT_ARG_NONE, NULL, VERSION, "show the version", NULL},
	POPT_TABLEEND,
};

static void print_notice(void *unused, const char *text)
{
	(void)unused;
	fflush(stdout);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}

const struct xp_listener cli_listener = {.notice = print_notice};

void cli_die(const char *format, ...)
{
	struct xp_error error;
	va_list arguments;

	va_start(arguments, format);
	xp_set_error_v(&error, format, arguments);
	va_end(arguments);
	cli_check(false, &error);
	abort();
}

void cli_check(bool ok, const struct xp_error *error)
{
	if (ok)
		return;
	print_notice(NULL, error->message);
	exit(1);
}

const char *const *cli_parse(const struct cli_syntax *syntax, int argc, const char **argv)
{
	static const char *const none[] = {NULL};
	/* It owns the words until the program ends. */
	static poptContext context;
	int code;

	/* A file-size limit must be an error like a full disk, and not a death. */
	signal(SIGXFSZ, SIG_IGN);

	context = poptGetContext(NULL, argc, argv, syntax->options,
				 syntax->words_end_options ? POPT_CONTEXT_POSIXMEHARDER : 0);
	if (!context)
		cli_die("out of memory");
	poptSetOtherOptionHelp(context, syntax->usage);
	while ((code = poptGetNextOpt(context)) > 0 && code < CLI_FIRST_CODE) {
		char *value = poptGetOptArg(context);

		syntax->take(code, value);
		free(value);
	}
	if (code < -1)
		cli_die("%s: %s. See: %s --help", poptBadOption(context, 0), poptStrerror(code), xp_basename(argv[0]));
	if (code == HELP)
		poptPrintHelp(context, stdout, 0);
	if (code == VERSION)
		printf("%s: xenoprof %s\n", program_invocation_short_name, XP_VERSION);
	if (code > 0)
		exit(cli_close_output(stdout));

	const char *const *words = poptGetArgs(context);

	for (unsigned int i = 0; words && words[i]; i++)
		if (i == syntax->most_words)
			cli_die("did not expect '%s'. See: %s --help", words[i], xp_basename(argv[0]));
	return words ? words : none;
}

unsigned int cli_number(const char *text, const char *what, unsigned int least, unsigned int most)
{
	uint64_t number = 0;

	if (text && (!xp_parse_number(text, 10, most, &number) || number < least))
		cli_die("'%s' cannot be the %s; choose a whole number from %u to %u", text, what, least, most);
	return (unsigned int)number;
}

FILE *cli_open_output(const char *path)
{
	if (!path || !strcmp(path, "-"))
		return stdout;
	if (xp_is_recording(path))
		cli_die("%s is a recording, and the output would destroy it. Name another file; -i names the input.",
			path);

	FILE *out = fopen(path, "we");

	if (!out)
		cli_die("cannot create %s: %s", path, strerror(errno));
	return out;
}

int cli_close_output(FILE *out)
{
	if (fflush(out) || ferror(out) || fclose(out))
		cli_die("cannot write the output: %s", strerror(errno));
	return 0;
}
