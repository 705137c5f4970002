// SPDX-License-Identifier: GPL-2.0-or-later
/* Messages and the status line, on standard error. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "cli.h"

#define PROGRESS_DELAY_NS CLI_NS_PER_SECOND
#define PROGRESS_INTERVAL_NS (CLI_NS_PER_SECOND / 5)
#define ERASE_TO_END_OF_LINE "\033[K"

enum { ROOM_CHECK_MS = 200 };

/* A write would be restarted after a signal to stop, and so go on waiting for a reader that is stuck. */
static bool wait_for_room(void)
{
	struct pollfd room = {.fd = STDERR_FILENO, .events = POLLOUT};

	while (poll(&room, 1, ROOM_CHECK_MS) <= 0)
		if (cli_stop_signal())
			return false;
	return true;
}

void cli_status(const char *text)
{
	static bool is_shown;

	if ((text || is_shown) && isatty(STDERR_FILENO) && wait_for_room())
		fprintf(stderr, "\r%s" ERASE_TO_END_OF_LINE, text ? text : "");
	is_shown = text != NULL;
}

void cli_progress(unsigned int percent)
{
	static uint64_t next_update_ns;
	const uint64_t now = cli_now_ns();
	char text[32];

	if (!next_update_ns)
		next_update_ns = now + PROGRESS_DELAY_NS;
	if (now < next_update_ns)
		return;
	snprintf(text, sizeof(text), "Reading: %u%%", percent);
	cli_status(text);
	next_update_ns = now + PROGRESS_INTERVAL_NS;
}

static void print_line(void *context, const char *text)
{
	(void)context;
	fflush(stdout);
	cli_status(NULL);
	if (wait_for_room())
		fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}

const struct xp_listener cli_listener = {.notice = print_line};

__attribute__((format(printf, 1, 0))) static void print_safely(const char *format, va_list arguments)
{
	struct xp_error line;

	xp_error_vset(&line, XP_ERROR_NONE, format, arguments);
	print_line(NULL, line.message);
}

void cli_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_safely(format, arguments);
	va_end(arguments);
}

void cli_die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_safely(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void cli_set_error(struct xp_error *error, enum xp_error_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	xp_error_vset(error, code, format, arguments);
	va_end(arguments);
}

/* The flag for each of the library's options. */
static const char *flags[] = {
	[XP_OPTION_KEYS] = "--by",
	[XP_OPTION_TIME] = "--time",
	[XP_OPTION_KERNELS] = "--image",
	[XP_OPTION_GUEST_ROOTS] = "--guest-root",
	[XP_OPTION_INTROSPECT] = "--introspect",
	[XP_OPTION_EXITS] = "--exits",
	[XP_OPTION_KEEP] = "--keep",
	[XP_OPTION_ACTIVE] = "--active-domains",
	[XP_OPTION_PASSIVE] = "--domains",
	[XP_OPTION_LIVE_PATCH] = "--live-patch",
	[XP_OPTION_RING_MEMORY] = "--ring-memory",
	[XP_OPTION_KEEP_SIZE] = "--keep-size",
	[XP_OPTION_PUSH] = "--push",
	[XP_OPTION_LABELS] = "--label",
	[XP_OPTION_WAITS] = "--waits",
	[XP_OPTION_SYMBOLS] = "--symbol",
	[XP_OPTION_PROCESSES] = "--process",
	[XP_OPTION_PIDS] = "--pid",
	[XP_OPTION_MODES] = "--mode",
	[XP_OPTION_CALLERS] = "--callers",
	[XP_OPTION_CALLEES] = "--callees",
};

void cli_set_flag(enum xp_option option, const char *flag)
{
	flags[option] = flag;
}

/* NULL for an option that has no flag here, such as one of a later library. */
static const char *flag_of(enum xp_option option)
{
	return option < CLI_COUNT(flags) ? flags[option] : NULL;
}

void cli_check(bool ok, const struct xp_error *error)
{
	if (ok)
		return;

	const enum xp_option option = xp_error_option(error);
	const char *flag = flag_of(option);
	const char *name = xp_option_name(option);
	const char *found = flag ? strstr(error->message, name) : NULL;

	if (!found)
		cli_die("%s", error->message);
	cli_die("%.*s%s%s", (int)(found - error->message), error->message, flag, found + strlen(name));
}
