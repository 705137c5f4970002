// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof: chooses the command. */
#include "commands.h"

static const struct command {
	const char *name, *purpose;
	int (*run)(int argc, const char **argv);
} commands[] = {
	{"record", "sample this host, or one command, into a file", record_command},
	{"report", "show where the time went", report_command},
	{"top", "show it live", top_command},
	{"exits", "show VM exits, hypercalls and steal time", exits_command},
	{"diff", "show what grew and shrank between two recordings", diff_command},
	{"archive", "pack a recording with all that its reports need", archive_command},
	{"script", "print a recording's samples as text", script_command},
	{"import", "make a recording from such text", import_command},
	{"list", "show the events that can be counted", list_command},
	{"doctor", "show what this host offers, and test its counters", doctor_command},
};

static int write_help(FILE *out)
{
	fputs("Usage: xenoprof COMMAND [OPTION]...\n\n", out);
	for (size_t i = 0; i < XP_COUNT(commands); i++)
		fprintf(out, "  %-9s%s\n", commands[i].name, commands[i].purpose);
	fputs("\nEach command has --help.\n\nExamples:\n  xenoprof record --duration 10 && xenoprof report\n  xenoprof "
	      "doctor\n",
	      out);
	return out == stdout ? cli_close_output(out) : 1;
}

int main(int argc, const char **argv)
{
	static const struct poptOption options[] = {CLI_END};
	static char title[32];

	if (argc < 2)
		return write_help(stderr);
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "-?"))
		return write_help(stdout);
	if (argv[1][0] == '-')
		cli_parse(&(struct cli_syntax){.options = options, .usage = "COMMAND"}, 2, argv);

	for (size_t i = 0; i < XP_COUNT(commands); i++)
		if (!strcmp(argv[1], commands[i].name)) {
			snprintf(title, sizeof(title), "xenoprof %s", commands[i].name);
			argv[1] = title;
			return commands[i].run(argc - 1, argv + 1);
		}
	cli_die("there is no command '%s'. See: xenoprof --help", argv[1]);
}
