// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "cli.h"

enum { HELP = CLI_FIRST_CODE, VERSION };

struct poptOption cli_information[] = {
	{"help", '?', POPT_ARG_NONE, NULL, HELP, "show this help", NULL},
	{"version", 'v', POPT_ARG_NONE, NULL, VERSION, "show the version", NULL},
	POPT_TABLEEND,
};

void cli_status(const char *text)
{
	static bool is_shown;

	if ((text || is_shown) && isatty(STDERR_FILENO))
		fprintf(stderr, "\r%s\033[K", text ? text : "");
	is_shown = text;
}

void cli_progress(unsigned int percent)
{
	static uint64_t next;
	const uint64_t now = xp_monotonic_ns();
	char text[32];

	if (next && now < next)
		return;
	snprintf(text, sizeof(text), "Reading: %u%%", percent);
	if (next)
		cli_status(text);
	next = now + (next ? XP_NS_PER_SECOND / 5 : XP_NS_PER_SECOND);
}

bool cli_wants_colour(FILE *out)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fileno(out)) && (!refusal || !*refusal) && terminal && strcmp(terminal, "dumb") != 0;
}

static void print_notice(void *unused, const char *text)
{
	(void)unused;
	fflush(stdout);
	cli_status(NULL);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}

const struct xp_listener cli_listener = {.notice = print_notice};

static void print_raw_notice(void *unused, const struct xp_raw_notice *notice)
{
	print_notice(unused, notice->text);
}

const struct xp_notifier cli_notifier = {.take = print_raw_notice};

void cli_say(const char *format, ...)
{
	struct xp_error line;
	va_list arguments;

	va_start(arguments, format);
	xp_error_vset(&line, XP_ERROR_NONE, format, arguments);
	va_end(arguments);
	print_notice(NULL, line.message);
}

void cli_die(const char *format, ...)
{
	struct xp_error error;
	va_list arguments;

	va_start(arguments, format);
	xp_error_vset(&error, XP_ERROR_INVALID, format, arguments);
	va_end(arguments);
	cli_check(false, &error);
	abort();
}

void cli_check(bool ok, const struct xp_error *error)
{
	static const char *const flags[] = {
		[XP_OPTION_KEYS] = "--by",
		[XP_OPTION_TIME] = "--time",
		[XP_OPTION_KERNELS] = "--image",
		[XP_OPTION_GUEST_ROOTS] = "--guest-root",
		[XP_OPTION_INTROSPECT] = "--introspect",
		[XP_OPTION_EXITS] = "--exits",
		[XP_OPTION_KEEP] = "--keep",
	};

	if (ok)
		return;

	const char *name = xp_option_name(xp_error_option(error));
	const char *at = name ? strstr(error->message, name) : NULL;

	if (at)
		cli_say("%.*s%s%s", (int)(at - error->message), error->message, flags[xp_error_option(error)],
			at + strlen(name));
	else
		cli_say("%s", error->message);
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
	/* A reader that has seen enough is no error. */
	signal(SIGPIPE, SIG_DFL);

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
	if (code == HELP && syntax->examples)
		printf("\nExamples:\n%s", syntax->examples);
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

uint64_t cli_seconds(const char *text, const char *what)
{
	uint64_t ns = 0;

	if (text && (!xp_parse_seconds(text, &ns) || !ns))
		cli_die("'%s' cannot be the %s; give seconds, such as 10 or 0.5", text, what);
	return ns;
}

unsigned int cli_choice(const char *word, const char *what, const char *const *names, size_t count)
{
	const size_t index = word ? xp_find_name(names, count, word) : 0;
	struct xp_buffer list = {0};

	if (index < count)
		return (unsigned int)index;
	for (size_t i = 0; i < count; i++)
		xp_put_format(&list, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", names[i]);

	struct xp_error error;

	xp_set_error(&error, XP_ERROR_TODO, "there is no %s '%s'; choose %s", what, word, xp_buffer_text(&list));
	xp_buffer_free(&list);
	cli_die("%s", error.message);
}

FILE *cli_open_output(const char *path)
{
	cli_status(NULL);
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
	cli_status(NULL);
	if (fflush(out) || ferror(out) || fclose(out))
		cli_die("cannot write the output: %s", strerror(errno));
	return 0;
}
