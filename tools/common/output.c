// SPDX-License-Identifier: GPL-2.0-or-later
/* The file that a command writes its result to. */
#include <errno.h>
#include <unistd.h>

#include "cli.h"

/* Unless it is standard output. */
static struct xp_output *output;

FILE *cli_open_output(const char *path)
{
	struct xp_error error;

	cli_tidy_at_end();
	/* As it is, but for a shell's ">> RECORDING". */
	if ((!path || !strcmp(path, "-")) && !xp_is_recording("/proc/self/fd/1"))
		return stdout;
	output = xp_output_open(path, &error);
	cli_check(output != NULL, &error);
	return xp_output_stream(output);
}

int cli_close_output(FILE *out)
{
	struct xp_error error;

	cli_status(NULL);
	if (output) {
		cli_check(xp_output_finish(output, &error), &error);
		xp_output_close(output);
		output = NULL;
	} else if (fflush(out) || ferror(out) || fclose(out)) {
		cli_die("cannot write the output: %s", strerror(errno));
	}
	return EXIT_SUCCESS;
}

bool cli_wants_colour(FILE *out)
{
	const char *no_color = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	if (no_color && *no_color)
		return false;
	if (!terminal || !strcmp(terminal, "dumb"))
		return false;
	return isatty(fileno(out));
}
