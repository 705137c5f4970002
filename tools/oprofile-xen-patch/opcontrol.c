// SPDX-License-Identifier: GPL-2.0-or-later
/* opcontrol: one action a call, on the daemon or its session directory. */
#include "help.h"
#include "options.h"

enum { LIST_EVENTS = FIRST_COMMAND_CODE, FIRST_ACTION };

#define CODE_OF(action) (FIRST_ACTION + (action))

static struct poptOption actions[] = {
	CLI_CODED_FLAG("start-daemon", 0, CODE_OF(XP_ACTION_START_DAEMON),
		       "start the daemon with sampling off, or add domains to its lists"),
	CLI_CODED_FLAG("start", 's', CODE_OF(XP_ACTION_START), "start sampling, and the daemon if need be"),
	CLI_CODED_FLAG("dump", 'd', CODE_OF(XP_ACTION_DUMP), "write out the samples so far"),
	CLI_CODED_FLAG("stop", 't', CODE_OF(XP_ACTION_STOP), "stop sampling"),
	CLI_CODED_FLAG("shutdown", 'h', CODE_OF(XP_ACTION_SHUTDOWN), "stop sampling and end the daemon"),
	CLI_CODED_FLAG("reset", 0, CODE_OF(XP_ACTION_RESET), "delete the current profile"),
	CLI_CODED_TEXT("save", 0, CODE_OF(XP_ACTION_SAVE), "keep the current profile under a name, and begin another",
		       "NAME"),
	CLI_CODED_FLAG("status", 0, CODE_OF(XP_ACTION_STATUS),
		       "show the settings, and each domain's role, state, samples and losses"),
	CLI_CODED_FLAG("list-events", 'l', LIST_EVENTS, "show the events that can be counted"),
	CLI_CODED_FLAG("setup", 0, CODE_OF(XP_ACTION_SETUP), "only store the settings"),
	CLI_CODED_FLAG("init", 0, CODE_OF(XP_ACTION_INIT), "load the driver"),
	CLI_CODED_FLAG("deinit", 0, CODE_OF(XP_ACTION_DEINIT), "shut down, and unload the driver"),
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	CLI_GROUP("Actions", actions),
	CLI_GROUP("Settings", setting_options),
	CLI_END,
};

static struct xp_settings *settings;
static bool has_settings;
static int chosen_code = CODE_OF(XP_ACTION_SETUP);
static char *save_name;

/* --setup gives way to any other action, and any other gives way to --status. No other two go together. */
static void choose_action(int code)
{
	if (code == CODE_OF(XP_ACTION_SETUP) || chosen_code == CODE_OF(XP_ACTION_STATUS))
		return;
	if (chosen_code != CODE_OF(XP_ACTION_SETUP) && code != CODE_OF(XP_ACTION_STATUS))
		cli_die("give one action a call");
	chosen_code = code;
}

static void handle_option(int code, const char *value)
{
	if (code < FIRST_COMMAND_CODE) {
		apply_setting_option(settings, code, value);
		has_settings = true;
		return;
	}
	choose_action(code);
	if (code == CODE_OF(XP_ACTION_SAVE)) {
		free(save_name);
		save_name = strdup(value);
		if (!save_name)
			cli_die("out of memory");
	}
}

static const struct cli_syntax syntax = {
	.usage = "[ACTION] [SETTING]...",
	.summary = "control profiling, in the manner of OProfile",
	.details = "Settings are remembered, unless they are for this run.",
	.options = options,
	.examples = {{"Start to sample every domain.", "opcontrol --start --passive-domains=all --introspect"},
		     {"Stop, and list the busiest functions.", "opcontrol --stop && opreport -l"},
		     {"End the daemon.", "opcontrol --shutdown"}},
	.handle_option = handle_option,
};

static void run_action(enum xp_action action)
{
	const struct xp_opcontrol_options call = {
		.action = action,
		.save_name = save_name,
		.settings = settings,
		.listener = cli_listener,
	};
	struct xp_error error;
	const bool ok = xp_opcontrol(&call, stdout, &error);

	/* oprofiled has printed the cause itself. */
	if (!ok && !error.message[0])
		exit(EXIT_FAILURE);
	cli_check(ok, &error);
}

int main(int argc, const char **argv)
{
	struct xp_error error;

	settings = xp_settings_open(true, &error);
	cli_check(settings != NULL, &error);
	/* As in OProfile, this is no failure. */
	if (argc == 1) {
		cli_write_help(stderr, "opcontrol", &syntax);
		return EXIT_SUCCESS;
	}
	cli_parse(&syntax, argc, argv);

	if (chosen_code == CODE_OF(XP_ACTION_SETUP) && !has_settings)
		cli_die("there is nothing to do. See: opcontrol --help");
	if (chosen_code == LIST_EVENTS) {
		run_action(XP_ACTION_NONE);
		xp_write_event_list(stdout);
	} else {
		run_action((enum xp_action)(chosen_code - FIRST_ACTION));
	}
	xp_settings_close(settings);
	return cli_close_output(stdout);
}
