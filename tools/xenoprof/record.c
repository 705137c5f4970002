// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof record: samples until the time is up, the command ends or a signal comes. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"

enum { NS_PER_MS = 1000000, KILLED_BY = 128 };

static struct xp_record_options settings;
static const char *rate, *depth, *duration, *source;
static int stacks, guest_stacks, hide_xen;

static const struct poptOption options[] = {
	CLI_TEXT("output", 'o', &settings.output, "the recording (" DEFAULT_FILE "); an earlier one becomes FILE.old",
		 "FILE"),
	CLI_TEXT("frequency", 'F', &rate, "samples a second on each busy CPU (1000)", "HZ"),
	CLI_TEXTS("event", 'e', &settings.events, "an event from 'xenoprof list' (cycles, or else timer)", "EVENT"),
	CLI_FLAG("stacks", 'g', &stacks, "record call stacks"),
	CLI_TEXT("depth", 0, &depth, "record stacks with at most this many callers (64)", "N"),
	CLI_FLAG("guest-stacks", 0, &guest_stacks, "record stacks, and read those of passive guests too"),
	CLI_TEXT("domains", 0, &settings.passive, "ids and names of the domains to sample (all)", "LIST"),
	CLI_TEXT("active-domains", 0, &settings.active, "guests that may also profile themselves", "LIST"),
	CLI_FLAG("hide-xen", 0, &hide_xen, "show those guests no address of Xen's"),
	CLI_TEXT("duration", 0, &duration, "stop after this time", "SECONDS"),
	CLI_TEXT("source", 0, &source, "where samples come from (auto)", "auto|xen"),
	CLI_TEXT("xen", 0, &settings.images.xen, "Xen's symbols: xen-syms", "FILE"),
	CLI_TEXTS("image", 0, &settings.images.kernels, "a domain's vmlinux, System.map or kallsyms", "DOMAIN=FILE"),
	CLI_END,
};

struct run {
	struct xp_recorder *recorder;
	int signals;
	pid_t child; /* 0 when there is none, or it has ended */
	int status;
};

/* Returns the duration in ns. */
static uint64_t complete_settings(void)
{
	uint64_t ns = XP_FOREVER;

	if (source && strcmp(source, "auto") != 0 && strcmp(source, "xen") != 0)
		cli_die("there is no source '%s'; choose auto or xen", source);
	if (duration && (!xp_parse_seconds(duration, &ns) || !ns))
		cli_die("'%s' cannot be the duration; give seconds, such as 10 or 0.5", duration);
	settings.output = settings.output ? settings.output : DEFAULT_FILE;
	settings.passive = settings.passive ? settings.passive : "all";
	settings.omit_self = true;
	settings.hz = cli_number(rate, "rate", 1, XP_MAX_HZ);
	settings.depth = cli_number(depth, "depth", 1, XP_MAX_DEPTH);
	if (!settings.depth && (stacks || guest_stacks))
		settings.depth = XP_DEFAULT_DEPTH;
	settings.guest_stacks = guest_stacks;
	settings.hide_xen = hide_xen;
	settings.listener = cli_listener;
	return ns;
}

/* Before the recorder opens, so that its threads inherit the mask. */
static int catch_signals(sigset_t *before)
{
	sigset_t signals;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) { /* unless under nohup */
		signal(SIGHUP, SIG_DFL);
		sigaddset(&signals, SIGHUP);
	}
	sigprocmask(SIG_BLOCK, &signals, before);

	const int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);

	if (fd < 0)
		cli_die("cannot watch for signals: %s", strerror(errno));
	return fd;
}

static bool spawn(struct run *run, const char *const *command, const sigset_t *mask, struct xp_error *error)
{
	posix_spawnattr_t attributes;
	sigset_t defaults;

	sigemptyset(&defaults);
	sigaddset(&defaults, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

	const int cause = posix_spawnp(&run->child, command[0], NULL, &attributes, (char *const *)command, environ);

	posix_spawnattr_destroy(&attributes);
	if (cause)
		run->child = 0;
	return !cause || xp_fail(error, "cannot run %s: %s. Nothing was recorded.", command[0], strerror(cause));
}

static bool should_stop(struct run *run)
{
	struct signalfd_siginfo signal;
	int status;

	if (read(run->signals, &signal, sizeof(signal)) != sizeof(signal))
		return false;
	if (signal.ssi_signo != SIGCHLD)
		return true;
	if (!run->child || waitpid(run->child, &status, WNOHANG) != run->child)
		return false;
	run->child = 0;
	run->status = WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY + WTERMSIG(status);
	return true;
}

static bool sample_for(struct run *run, uint64_t began, uint64_t ns, struct xp_error *error)
{
	for (uint64_t past; (past = xp_monotonic_ns() - began) < ns && !should_stop(run);)
		if (!xp_recorder_step(run->recorder, run->signals, (int)MIN((ns - past) / NS_PER_MS + 1, INT_MAX),
				      error))
			return false;
	return xp_recorder_stop(run->recorder, error);
}

int record_command(int argc, const char **argv)
{
	const struct cli_syntax syntax = {.options = options,
					  .usage = "[OPTION]... [-- COMMAND...]",
					  .most_words = UINT_MAX,
					  .words_end_options = true};
	const char *const *command = cli_parse(&syntax, argc, argv);
	const uint64_t ns = complete_settings();
	struct xp_error error;
	sigset_t mask;
	struct run run = {.signals = catch_signals(&mask)};

	run.recorder = xp_recorder_open(&settings, &error);
	cli_check(run.recorder, &error);
	if (!*command && !duration)
		xp_notify(&cli_listener, "Recording until Ctrl-C.");

	bool ok = xp_recorder_start(run.recorder, &error);
	const uint64_t began = xp_monotonic_ns();

	ok = ok && (!*command || spawn(&run, command, &mask, &error)) && sample_for(&run, began, ns, &error);

	const struct xp_totals totals = xp_recorder_totals(run.recorder);

	xp_recorder_close(run.recorder);
	if (run.child)
		kill(run.child, SIGTERM);
	cli_check(ok, &error);
	xp_notify(&cli_listener,
		  "%" PRIu64 " samples are in %s, and %" PRIu64 " were lost. To see them: xenoprof report -i %s",
		  totals.stored, settings.output, totals.lost, settings.output);
	return run.status;
}
