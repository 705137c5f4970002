// SPDX-License-Identifier: GPL-2.0-or-later
/* The file that a command writes its result to. */
#include <errno.h>
#include <unistd.h>

#include "cli.h"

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
