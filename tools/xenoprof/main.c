// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof: finds the command that its first argument names, and runs it. */
#include "commands.h"
#include "help.h"

static const struct command *const commands[] = {
	&record_command, &report_command, &annotate_command,  &top_command,    &waits_command,
	&exits_command,	 &diff_command,	  &archive_command,   &script_command, &import_command,
	&list_command,	 &doctor_command, &livepatch_command,
};

static const struct poptOption options[] = {CLI_END};

static const struct cli_syntax syntax = {
	.usage = "COMMAND [OPTION]...",
	.summary = "profile a Xen host, a KVM host, or plain Linux",
	.details = "Each command has --help.",
	.options = options,
	.examples = {{"Sample for ten seconds, and see where the time went.",
		      "xenoprof record --duration 10 && xenoprof report"},
		     {"See what this host offers.", "xenoprof doctor"}},
};

static void write_help(FILE *out)
{
	cli_write_usage(out, "xenoprof", &syntax);
	fputs("\nCommands:\n", out);
	for (size_t i = 0; i < CLI_COUNT(commands); i++)
		fprintf(out, "  %-11s%s\n", commands[i]->name, commands[i]->syntax.summary);
	cli_write_options_and_examples(out, &syntax);
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "-?");
}

/* argv begins at the command's name. Help and messages call the command by argv[0]. */
static int run_command(const struct command *command, int argc, const char **argv)
{
	static char full_name[32];

	snprintf(full_name, sizeof(full_name), "xenoprof %s", command->name);
	argv[0] = full_name;
	return command->run(cli_parse(&command->syntax, argc, argv));
}

int main(int argc, const char **argv)
{
	if (argc < 2) {
		write_help(stderr);
		return EXIT_FAILURE;
	}
	if (asks_for_help(argv[1])) {
		write_help(stdout);
		return cli_close_output(stdout);
	}
	if (argv[1][0] == '-')
		cli_parse(&syntax, 2, argv);

	for (size_t i = 0; i < CLI_COUNT(commands); i++)
		if (!strcmp(argv[1], commands[i]->name))
			return run_command(commands[i], argc - 1, argv + 1);
	cli_die("there is no command '%s'. See: xenoprof --help", argv[1]);
}
