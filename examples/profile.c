// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Profiles a command, and prints its ten hottest functions.
 *
 *   cc profile.c $(pkg-config --cflags --libs xenoprof) -o profile && ./profile gzip -k FILE
 */
#define _GNU_SOURCE 1
#include <poll.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xenoprof.h>

#define RECORDING "example.data"
#define NR_ROWS 10

/* An event loop of our own: the recorder is one descriptor among others. */
static bool sample_until_readable(struct xp_recorder *recorder, int fd, struct xp_error *error)
{
	struct pollfd events[] = {{.fd = fd, .events = POLLIN}, {.fd = xp_recorder_fd(recorder), .events = POLLIN}};

	while (!events[0].revents) {
		poll(events, 2, -1);
		if (!xp_recorder_step(recorder, -1, 0, error))
			return false;
	}
	return xp_recorder_stop(recorder, error);
}

static bool sample_command(struct xp_recorder *recorder, char **command, struct xp_error *error)
{
	pid_t child;

	if (!xp_recorder_start(recorder, error))
		return false;

	const int cause = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
	const int child_fd = cause ? -1 : pidfd_open(child, 0);

	if (child_fd < 0) {
		snprintf(error->message, sizeof(error->message), "cannot run %s", command[0]);
		return false;
	}

	const bool ok = sample_until_readable(recorder, child_fd, error);

	close(child_fd);
	waitpid(child, NULL, 0);
	return ok;
}

static bool record(char **command, struct xp_error *error)
{
	const struct xp_record_options options = {.output = RECORDING, .passive = "all", .children_only = true};
	struct xp_recorder *recorder = xp_recorder_open(&options, error);

	if (!recorder)
		return false;

	const bool ok = sample_command(recorder, command, error);

	xp_recorder_close(recorder);
	return ok;
}

static bool print_hottest(struct xp_error *error)
{
	const struct xp_report_options options = {.input = RECORDING, .keys = "image,symbol"};
	struct xp_report *report = xp_report_open(&options, error);

	if (!report)
		return false;
	for (int i = 0; i < NR_ROWS; i++) {
		const struct xp_row_info *row = xp_report_next_row(report);

		if (!row)
			break;
		printf("%6.2f%%  %-20s %s\n", row->percent, row->image ? row->image : "?",
		       row->symbol ? row->symbol : "?");
	}
	xp_report_close(report);
	return true;
}

int main(int argc, char **argv)
{
	struct xp_error error;

	if (argc < 2) {
		fputs("usage: profile COMMAND...\n", stderr);
		return 2;
	}
	if (!record(argv + 1, &error) || !print_hottest(&error)) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	return 0;
}
