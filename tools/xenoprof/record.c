// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof record: samples until the time is up, the command or the process ends, or a signal comes. */
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "child.h"
#include "commands.h"
#include "sampling.h"

enum { OWN_MAPPING_SIZE = 128 << 10 };

static const char *output = XP_DEFAULT_FILE;
static const char *duration, *rotate, *keep, *keep_size;
static const char *push_url, *token_file, *tenant, *ca_file;
static const char *const *labels, *const *pids;
static int exits, waits, whole_machine;

static struct poptOption series_options[] = {
	CLI_TEXT("rotate", 0, &rotate, "begin a new recording this often: FILE.000001, FILE.000002...", "SECONDS"),
	CLI_TEXT("keep", 0, &keep, "keep only the last ones", "N"),
	CLI_TEXT("keep-size", 0, &keep_size, "keep only as many as fit in this, such as 500M", "SIZE"),
	CLI_TEXT("push", 0, &push_url, "send each finished one to the Pyroscope at this address", "URL"),
	CLI_TEXTS("label", 0, &labels, "a label for what is sent", "KEY=VALUE"),
	CLI_TEXT("push-token-file", 0, &token_file, "has the bearer token, or the password of the URL's user", "FILE"),
	CLI_TEXT("push-tenant", 0, &tenant, "the tenant in the store", "ID"),
	CLI_TEXT("push-ca-file", 0, &ca_file, "the certificates to trust (the system's)", "FILE"),
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	RECORDING_OPTION(&output),
	CLI_TEXT("duration", 0, &duration, "stop after this time", "SECONDS"),
	CLI_TEXTS("pid", 'p', &pids, "follow these running processes, with their threads and new children", "PID,..."),
	CLI_FLAG("all", 'a', &whole_machine,
		 "without Xen: sample the whole machine, KVM's guests too, and not only COMMAND"),
	CLI_FLAG("waits", 0, &waits, "trace when vCPUs run and wait too, for 'xenoprof waits'"),
	CLI_FLAG("exits", 0, &exits, "that, and VM exits and hypercalls, for 'xenoprof exits'"),
	CLI_GROUP("Sampling", sampling_options),
	CLI_GROUP("A series", series_options),
	CLI_END,
};

/* A recording in progress, and the command that it runs. */
struct run {
	struct xp_recorder *recorder;
	uint64_t duration_ns; /* 0 for no limit */
	int signal_fd;
	struct child child;
};

/* Whether a signal has asked for the end, or the command has ended, or the processes that are followed. */
static bool should_stop(struct run *run)
{
	eventfd_t nr_signals;

	if (pids && !xp_recorder_is_following(run->recorder))
		return true;
	if (eventfd_read(run->signal_fd, &nr_signals))
		return false;
	return cli_stop_signal() || child_reap(&run->child);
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

	if (*command && !child_spawn(&run->child, command, xp_recorder_path(run->recorder), error))
		return false;
	while (cli_now_ns() < end_ns && !should_stop(run)) {
		const uint64_t seconds = (cli_now_ns() - start_ns) / CLI_NS_PER_SECOND;

		/* The count would get in the way of a command's own output. */
		if (!run->child.pid && seconds != seconds_shown) {
			show_totals(run, seconds);
			seconds_shown = seconds;
		}
		if (!xp_recorder_step(run->recorder, run->signal_fd, cli_ms_until(end_ns), error))
			return false;
	}
	return xp_recorder_stop(run->recorder, error);
}

static struct xp_record_options record_settings(const char *const *command)
{
	struct xp_record_options settings = sampling_settings();

	settings.output = output;
	settings.children_only = *command && !whole_machine;
	settings.pids = pids;
	settings.exits = exits;
	settings.waits = waits != 0;
	settings.rotate_ns = cli_seconds(rotate, "time between rotations");
	settings.keep = cli_number(keep, "number of recordings to keep", 1, UINT_MAX);
	settings.keep_bytes = cli_size(keep_size, "size to keep");
	settings.push_url = push_url;
	settings.labels = labels;
	settings.push_token_file = token_file;
	settings.push_tenant = tenant;
	settings.push_ca_file = ca_file;
	if (pids && whole_machine)
		cli_die("--all samples the whole machine, and --pid only some processes; give one of them");
	if ((keep || keep_size || push_url) && !rotate)
		cli_die("%s is about the files of --rotate; give that too",
			keep ? "--keep" : (keep_size ? "--keep-size" : "--push"));
	return settings;
}

static void say_where(struct xp_totals totals, const char *last_file)
{
	if (!strcmp(last_file, "-"))
		cli_say("%" PRIu64 " samples were written, and %" PRIu64 " were lost.", totals.stored, totals.lost);
	else
		cli_say("%" PRIu64 " samples are in %s, and %" PRIu64 " were lost. To see %s: xenoprof report -i %s",
			totals.stored, last_file, totals.lost, rotate ? "the whole series" : "them", output);
}

static int run_record(const char *const *command)
{
	const struct xp_record_options settings = record_settings(command);
	struct run run = {.duration_ns = cli_seconds(duration, "duration")};
	struct xp_error error;
	static char last_file[PATH_MAX]; /* on the stack, it would cut this very process's callers short */

	/* Left alone, glibc raises this limit, and then guests' tables leave holes in the heap as they come and go. */
	if (rotate)
		mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_SIZE);
	cli_tidy_at_end();
	run.signal_fd = cli_catch_stop_signals();
	run.recorder = xp_recorder_open(&settings, &error);
	cli_check(run.recorder != NULL, &error);
	if (!*command && !duration)
		cli_say("Recording until %sCtrl-C.", pids ? "the process ends, or " : "");

	const bool ok = sample(&run, command, &error);
	const struct xp_totals totals = xp_recorder_totals(run.recorder);

	snprintf(last_file, sizeof(last_file), "%s", xp_recorder_path(run.recorder));
	xp_recorder_close(run.recorder);
	if (cli_stop_signal())
		child_interrupt(&run.child);
	else if (run.child.pid)
		kill(run.child.pid, SIGTERM);
	cli_check(ok, &error);
	say_where(totals, last_file);
	return run.child.exit_status;
}

const struct command record_command = {
	.name = "record",
	.syntax.usage = "[OPTION]... [-- COMMAND...]",
	.syntax.summary = "sample this host, or one command, into a file",
	.syntax.options = options,
	.syntax.examples = {{"Sample Xen and every domain for ten seconds, on a stock Xen.",
			     "xenoprof record --live-patch -g --duration 10"},
			    {"Record call stacks for as long as a command runs.", "xenoprof record -g -- make"},
			    {"Follow a process that is running already.", "xenoprof record -g -p 1234 --duration 10"},
			    {"Sample dom0 and a guest, with the guest's own names and stacks.",
			     "xenoprof record --introspect --guest-stacks --domains 0,web"},
			    {"Always have the last two hours, in a file for each minute.",
			     "xenoprof record -F 99 --rotate 60 --keep 120 -o /var/tmp/host"}},
	.syntax.max_operands = UINT_MAX,
	.syntax.options_end_at_operand = true,
	.syntax.handle_option = handle_sampling_option,
	.run = run_record,
};
