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
#include "sampling.h"

/* As in the shell, a command that a signal has killed gets this status plus the signal's number. */
enum { SIGNALLED_STATUS = 128 };

static const char *output = XP_DEFAULT_FILE;
static const char *duration, *rotate, *keep;
static int exits, whole_machine;

static const struct poptOption options[] = {
	RECORDING_OPTION(&output),
	CLI_TEXT("duration", 0, &duration, "stop after this time", "SECONDS"),
	CLI_FLAG("all", 'a', &whole_machine, "without Xen: sample the whole machine, and not only COMMAND"),
	CLI_FLAG("exits", 0, &exits, "trace VM exits and hypercalls too, for 'xenoprof exits'"),
	CLI_TEXT("rotate", 0, &rotate, "begin a new recording this often: FILE.000001, FILE.000002...", "SECONDS"),
	CLI_TEXT("keep", 0, &keep, "and keep only the last ones", "N"),
	CLI_GROUP("Sampling", sampling_options),
	CLI_END,
};

/* A recording in progress, and the command that it runs. */
struct run {
	struct xp_recorder *recorder;
	uint64_t duration_ns; /* 0 for no limit */
	int signal_fd;
	sigset_t original_mask;
	pid_t child; /* 0 when there is none, or it has ended */
	int exit_status;
};

/* Call this before the recorder opens, so that its threads inherit the mask. */
static void catch_signals(struct run *run)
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
	sigprocmask(SIG_BLOCK, &signals, &run->original_mask);

	run->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (run->signal_fd < 0)
		cli_die("cannot watch for signals: %s", strerror(errno));
}

/* The command gets back the signals that this program blocks or ignores. */
static bool spawn_command(struct run *run, const char *const *command, struct xp_error *error)
{
	posix_spawnattr_t attributes;
	sigset_t defaults;

	sigemptyset(&defaults);
	sigaddset(&defaults, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &run->original_mask);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

	const int cause = posix_spawnp(&run->child, command[0], NULL, &attributes, (char *const *)command, environ);

	posix_spawnattr_destroy(&attributes);
	if (cause) {
		run->child = 0;
		cli_set_error(error, XP_ERROR_SYSTEM, "cannot run %s: %s. Nothing was recorded.", command[0],
			      strerror(cause));
		return false;
	}
	return true;
}

/* Whether a signal has asked for the end, or the command has ended. */
static bool should_stop(struct run *run)
{
	struct signalfd_siginfo info;
	int status;

	if (read(run->signal_fd, &info, sizeof(info)) != sizeof(info))
		return false;
	if (info.ssi_signo != SIGCHLD)
		return true;
	if (!run->child || waitpid(run->child, &status, WNOHANG) != run->child)
		return false;
	run->child = 0;
	run->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED_STATUS + WTERMSIG(status);
	return true;
}

static void show_totals(const struct run *run, uint64_t seconds)
{
	const struct xp_totals totals = xp_recorder_totals(run->recorder);
	char text[80];

	snprintf(text, sizeof(text), "%" PRIu64 " s: %" PRIu64 " samples, %" PRIu64 " lost", seconds, totals.stored,
		 totals.lost);
	cli_status(text);
}

static bool sample(struct run *run, const char *const *command, struct xp_error *error)
{
	if (!xp_recorder_start(run->recorder, error))
		return false;

	const uint64_t start_ns = cli_now_ns();
	const uint64_t end_ns = run->duration_ns ? start_ns + run->duration_ns : UINT64_MAX;
	uint64_t seconds_shown = 0;

	if (*command && !spawn_command(run, command, error))
		return false;
	while (cli_now_ns() < end_ns && !should_stop(run)) {
		const uint64_t seconds = (cli_now_ns() - start_ns) / CLI_NS_PER_SECOND;

		/* The count would get in the way of a command's own output. */
		if (!run->child && seconds != seconds_shown) {
			show_totals(run, seconds);
			seconds_shown = seconds;
		}
		if (!xp_recorder_step(run->recorder, run->signal_fd, cli_ms_until(end_ns), error))
			return false;
	}
	return xp_recorder_stop(run->recorder, error);
}

static int run_record(const char *const *command)
{
	struct xp_record_options settings = sampling_settings();
	struct run run = {.duration_ns = cli_seconds(duration, "duration")};
	struct xp_error error;
	char last_file[PATH_MAX];

	settings.output = output;
	settings.children_only = *command && !whole_machine;
	settings.exits = exits;
	settings.rotate_ns = cli_seconds(rotate, "time between rotations");
	settings.keep = cli_number(keep, "number of recordings to keep", 1, UINT_MAX);
	if (keep && !rotate)
		cli_die("--keep is about the files of --rotate; give that too");

	catch_signals(&run);
	run.recorder = xp_recorder_open(&settings, &error);
	cli_check(run.recorder != NULL, &error);
	if (!*command && !duration)
		cli_say("Recording until Ctrl-C.");

	const bool ok = sample(&run, command, &error);
	const struct xp_totals totals = xp_recorder_totals(run.recorder);

	snprintf(last_file, sizeof(last_file), "%s", xp_recorder_path(run.recorder));
	xp_recorder_close(run.recorder);
	if (run.child)
		kill(run.child, SIGTERM);
	cli_check(ok, &error);
	cli_say("%" PRIu64 " samples are in %s, and %" PRIu64 " were lost. To see them: xenoprof report -i %s",
		totals.stored, last_file, totals.lost, last_file);
	return run.exit_status;
}

const struct command record_command = {
	.name = "record",
	.syntax.usage = "[OPTION]... [-- COMMAND...]",
	.syntax.summary = "sample this host, or one command, into a file",
	.syntax.options = options,
	.syntax.examples = {{"Sample Xen and every domain for ten seconds, on a stock Xen.",
			     "xenoprof record --live-patch -g --duration 10"},
			    {"Record call stacks for as long as a command runs.", "xenoprof record -g -- make"},
			    {"Sample dom0 and a guest, with the guest's own names and stacks.",
			     "xenoprof record --introspect --guest-stacks --domains 0,web"},
			    {"Always have the last two hours, in a file for each minute.",
			     "xenoprof record -F 99 --rotate 60 --keep 120 -o /var/tmp/host"}},
	.syntax.max_operands = UINT_MAX,
	.syntax.options_end_at_operand = true,
	.syntax.handle_option = handle_sampling_option,
	.run = run_record,
};
