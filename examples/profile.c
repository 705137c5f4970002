// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Profiles a command, and prints its ten hottest functions.
 *
 *   cc profile.c $(pkg-config --cflags --libs xenoprof) -o profile && ./profile gzip -k FILE
 */
#include <spawn.h>
#include <sys/wait.h>
#include <xenoprof.h>

static bool record(char **command, char **environment, struct xp_error *error)
{
	const struct xp_record_options options = {.output = "example.data", .passive = "all", .children_only = true};
	struct xp_recorder *recorder = xp_recorder_open(&options, error);
	bool ok = recorder && xp_recorder_start(recorder, error);
	pid_t child;

	if (ok && posix_spawnp(&child, command[0], NULL, NULL, command, environment)) {
		snprintf(error->message, sizeof(error->message), "cannot run %s", command[0]);
		ok = false;
	}
	while (ok && !waitpid(child, NULL, WNOHANG))
		ok = xp_recorder_step(recorder, -1, 100, error);
	ok = ok && xp_recorder_stop(recorder, error);
	xp_recorder_close(recorder);
	return ok;
}

int main(int argc, char **argv, char **environment)
{
	const struct xp_report_options options = {.input = "example.data", .max_rows = 10};
	struct xp_error error = {"usage: profile COMMAND..."};
	struct xp_report *report =
		argc > 1 && record(argv + 1, environment, &error) ? xp_report_open(&options, &error) : NULL;
	const bool ok = report && xp_report_write(report, stdout, &error);

	xp_report_close(report);
	if (!ok)
		fprintf(stderr, "%s\n", error.message);
	return !ok;
}
