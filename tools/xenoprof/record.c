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
#include "recording/recording.h"

enum { KILLED_BY = 128 };

static const char *output, *duration, *rotation, *kept;
static int exits, everything;

static const struct poptOption options[] = {
	CLI_TEXT("output", 'o', &output, "the recording (" DEFAULT_FILE "); an earlier one becomes FILE.old", "FILE"),
	CLI_TEXT("duration", 0, &duration, "stop after this time", "SECONDS"),
	CLI_FLAG("all", 'a', &everything, "without Xen: sample the whole machine, and not only COMMAND"),
	CLI_FLAG("exits", 0, &exits, "trace VM exits and hypercalls too, for 'xenoprof exits'"),
	CLI_TEXT("rotate", 0, &rotation, "begin a new recording this often: FILE.000001, FILE.000002...", "SECONDS"),
	CLI_TEXT("keep", 0, &kept, "and keep only the last ones", "N"),
	{NULL, 0, POPT_ARG_INCLUDE_TABLE, sampling_options, 0, "Sampling:", NULL},
	CLI_END,
};

struct run {
	struct xp_recorder *recorder;
	int signals;
	pid_t child; /* 0 when there is none, or it has ended */
	int status;
	uint64_t duration, rotation;
	unsigned int keep;
	char path[PATH_MAX];
};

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
	return !cause ||
	       xp_fail(error, XP_ERROR_TODO, "cannot run %s: %s. Nothing was recorded.", command[0], strerror(cause));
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

static bool rotate(struct run *run, struct xp_error *error)
{
	char unused[PATH_MAX];

	return xp_series_advance(output, 0, run->path, error) && xp_recorder_rotate(run->recorder, run->path, error) &&
	       xp_series_advance(output, run->keep, unused, error);
}

/* The count would get in the way of a command's own output. */
static bool sample(struct run *run, uint64_t began, struct xp_error *error)
{
	const uint64_t end = run->duration ? run->duration : XP_FOREVER;
	uint64_t turn = run->rotation ? run->rotation : XP_FOREVER, shown = 0;

	for (uint64_t past; (past = xp_monotonic_ns() - began) < end && !should_stop(run);) {
		const struct xp_totals totals = xp_recorder_totals(run->recorder);
		char text[80];

		if (!run->child && past / XP_NS_PER_SECOND != shown) {
			shown = past / XP_NS_PER_SECOND;
			snprintf(text, sizeof(text), "%" PRIu64 " s: %" PRIu64 " samples, %" PRIu64 " lost", shown,
				 totals.stored, totals.lost);
			cli_status(text);
		}
		if (past < turn
			    ? !xp_recorder_step(run->recorder, run->signals,
						(int)MIN((MIN(end, turn) - past) / XP_NS_PER_MS + 1, INT_MAX), error)
			    : !rotate(run, error))
			return false;
		if (past >= turn)
			turn = ((xp_monotonic_ns() - began) / run->rotation + 1) * run->rotation;
	}
	return xp_recorder_stop(run->recorder, error);
}

int record_command(int argc, const char **argv)
{
	const struct cli_syntax syntax = {
		.options = options,
		.usage = "[OPTION]... [-- COMMAND...]",
		.examples = "  xenoprof record --duration 10\n  xenoprof record -g -- make\n"
			    "  xenoprof record --introspect --guest-stacks --domains 0,web --duration 30\n"
			    "  xenoprof record -F 99 --rotate 60 --keep 120 -o /var/lib/xenoprof/host\n",
		.most_words = UINT_MAX,
		.words_end_options = true,
	};
	const char *const *command = cli_parse(&syntax, argc, argv);
	struct xp_record_options *settings = sampling_settings();
	struct xp_error error;
	sigset_t mask;
	struct run run = {.duration = cli_seconds(duration, "duration"),
			  .rotation = cli_seconds(rotation, "time between rotations"),
			  .keep = cli_number(kept, "number of recordings to keep", 1, UINT_MAX),
			  .signals = catch_signals(&mask)};

	if (kept && !rotation)
		cli_die("--keep is about the files of --rotate; give that too");
	output = output ? output : DEFAULT_FILE;
	cli_check(!rotation || xp_series_advance(output, 0, run.path, &error), &error);
	settings->output = rotation ? run.path : output;
	settings->children_only = *command && !everything;
	settings->exits = exits;
	run.recorder = xp_recorder_open(settings, &error);
	cli_check(run.recorder, &error);
	if (!*command && !duration)
		cli_say("Recording until Ctrl-C.");

	bool ok = xp_recorder_start(run.recorder, &error);
	const uint64_t began = xp_monotonic_ns();

	ok = ok && (!*command || spawn(&run, command, &mask, &error)) && sample(&run, began, &error);

	const struct xp_totals totals = xp_recorder_totals(run.recorder);

	xp_recorder_close(run.recorder);
	if (run.child)
		kill(run.child, SIGTERM);
	cli_check(ok, &error);
	cli_say("%" PRIu64 " samples are in %s, and %" PRIu64 " were lost. To see them: xenoprof report -i %s",
		totals.stored, settings->output, totals.lost, settings->output);
	return run.status;
}
