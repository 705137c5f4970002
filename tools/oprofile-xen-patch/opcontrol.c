// SPDX-License-Identifier: GPL-2.0-or-later
/* opcontrol: one action a call, on the daemon or its session directory. */
#include <unistd.h>

#include "options.h"
#include "source/xen/device.h"

enum action {
	SETUP = FIRST_ACTION,
	INIT,
	START_DAEMON,
	START,
	DUMP,
	STOP,
	SHUTDOWN,
	RESET,
	SAVE,
	DEINIT,
	STATUS,
	LIST_EVENTS
};

#define ACTION(name, letter, code, help) \
	{ \
		name, letter, POPT_ARG_NONE, NULL, code, help, NULL \
	}

static const struct poptOption options[] = {
	ACTION("start-daemon", 0, START_DAEMON, "start the daemon with sampling off, or add domains to its lists"),
	ACTION("start", 's', START, "start sampling, and the daemon if need be"),
	ACTION("dump", 'd', DUMP, "write out the samples so far"),
	ACTION("stop", 't', STOP, "stop sampling"),
	ACTION("shutdown", 'h', SHUTDOWN, "stop sampling and end the daemon"),
	ACTION("reset", 0, RESET, "delete the current profile"),
	{"save", 0, POPT_ARG_STRING, NULL, SAVE, "keep the current profile under a name, and begin another", "NAME"},
	ACTION("status", 0, STATUS, "show the settings, and each domain's role, state, samples and losses"),
	ACTION("list-events", 'l', LIST_EVENTS, "show the events that can be counted"),
	ACTION("setup", 0, SETUP, "only store the settings"),
	ACTION("init", 0, INIT, "load the driver"),
	ACTION("deinit", 0, DEINIT, "shut down, and unload the driver"),
	{NULL, 0, POPT_ARG_INCLUDE_TABLE, setting_options, 0,
	 "Settings, remembered unless they are for this run:", NULL},
	CLI_END,
};

static struct xp_settings settings;
static enum action action;
static bool has_settings;
static char *save_name;
static struct xp_error error;

static void take(int code, const char *value)
{
	if (code < FIRST_ACTION) {
		take_setting(&settings, code, value);
		has_settings = true;
		return;
	}
	if (code == SETUP && action)
		return;
	if (action && action != SETUP && action != STATUS && code != STATUS)
		cli_die("give one action a call");
	if (action != STATUS)
		action = (enum action)code;
	if (code == SAVE && !(save_name = strdup(value)))
		cli_die("out of memory");
}

static const char *session_dir(void)
{
	return xp_settings_session_dir(&settings);
}

static bool daemon_runs(void)
{
	return xp_daemon_pid(session_dir());
}

static void ask(enum xp_request request, struct xp_buffer *text)
{
	cli_check(xp_daemon_ask(session_dir(), request, text, &cli_notifier, &error), &error);
}

/* Returns whether it runs, having said so if not. */
static bool expect_daemon(void)
{
	if (daemon_runs())
		return true;
	puts("Daemon not running");
	cli_check(xp_daemon_ended_well(session_dir(), &error), &error);
	return false;
}

static void store_settings(const struct xp_settings *before)
{
	cli_check(xp_settings_agree(&settings, before, XP_SET_SESSION_DIR) || xp_settings_save(&settings, &error),
		  &error);
}

/* For settings that no daemon is about to try. */
static void vet_settings(const struct xp_settings *before)
{
	cli_check(xp_settings_check_images(&settings, before, &error), &error);
	if (daemon_runs() && !xp_settings_agree(&settings, before, XP_SET_VMLINUX))
		cli_say("The running daemon keeps its settings. The new ones hold after: opcontrol --shutdown");
}

static void start_daemon(const struct xp_settings *before)
{
	if (daemon_runs()) {
		vet_settings(before);
		if (xp_settings_has_run_values(&settings))
			cli_check(xp_daemon_add_domains(session_dir(), &settings, &cli_notifier, &error), &error);
		return;
	}
	if (launch_daemon(&settings)) {
		puts("Daemon started.");
		return;
	}
	if (settings.events[0] && before->events[0] && !strcmp(settings.events[0], before->events[0]))
		cli_say("The event %s is remembered from before; --event=default forgets it.", settings.events[0]);
	exit(1);
}

static void write_status(void)
{
	struct xp_buffer state = {0}, domains = {0};

	if (expect_daemon()) {
		ask(XP_REQUEST_STATE, &state);
		ask(XP_REQUEST_STATUS, &domains);
		printf("Daemon %s: pid %d\n", xp_buffer_text(&state), xp_daemon_pid(session_dir()));
	}
	xp_settings_write(&settings, stdout);
	fputs(xp_buffer_text(&domains), stdout);
	xp_buffer_free(&state);
	xp_buffer_free(&domains);
}

static void load_driver(void)
{
	struct xenoprof_info info;
	const int device = xp_runs_on_xen() ? xp_device_open(&info, &error) : -1;

	if (device >= 0)
		close(device);
	else if (xp_runs_on_xen())
		cli_say("Profiling will do without the driver, because %s", error.message);
}

static void act(const struct xp_settings *before)
{
	switch (action) {
	case SETUP:
		if (!has_settings)
			cli_die("there is nothing to do. See: opcontrol --help");
		vet_settings(before);
		store_settings(before);
		break;
	case START_DAEMON:
	case START:
		start_daemon(before);
		store_settings(before);
		if (action == START) {
			ask(XP_REQUEST_START, NULL);
			puts("Profiler running.");
		}
		break;
	case DUMP:
		if (!expect_daemon())
			cli_die("there is nothing to dump; start profiling with opcontrol --start");
		ask(XP_REQUEST_DUMP, NULL);
		break;
	case STOP:
		if (expect_daemon()) {
			ask(XP_REQUEST_STOP, NULL);
			puts("Stopping profiling.");
		}
		break;
	case SHUTDOWN:
	case DEINIT:
		if (expect_daemon()) {
			cli_check(xp_daemon_shut_down(session_dir(), &cli_notifier, &error), &error);
			puts("Daemon stopped.");
		}
		cli_check(action == SHUTDOWN || xp_device_unload(&error), &error);
		break;
	case RESET:
	case SAVE:
		cli_check(action == SAVE ? xp_session_save(session_dir(), save_name, &error)
					 : xp_session_reset(session_dir(), &error),
			  &error);
		if (daemon_runs())
			ask(XP_REQUEST_NEW_FILE, NULL);
		break;
	case INIT:
		load_driver();
		break;
	case STATUS:
		write_status();
		break;
	case LIST_EVENTS:
		xp_write_event_list(stdout);
		break;
	}
}

int main(int argc, const char **argv)
{
	static struct xp_settings before;
	const char *help[] = {argv[0], "--help", NULL};

	cli_check(xp_settings_load(&before, &error) && xp_settings_load(&settings, &error), &error);
	if (argc == 1)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	cli_parse(&(struct cli_syntax){.options = options,
				       .usage = "[ACTION] [SETTING]...",
				       .examples = "  opcontrol --start --passive-domains=all --introspect\n  "
						   "opcontrol --stop && opreport -l\n  opcontrol --shutdown\n",
				       .take = take},
		  MAX(argc, 2), argc == 1 ? help : argv);

	action = action ? action : SETUP;
	if (action != START && action != START_DAEMON && action != STATUS) {
		if (xp_settings_has_run_values(&settings))
			cli_die("domain lists and the other settings for one run are not remembered; give them with "
				"--start-daemon or --start");
		if (action != SETUP && !xp_settings_agree(&settings, &before, XP_SET_VMLINUX))
			cli_die("settings go alone, or with --start-daemon or --start");
	}
	act(&before);
	return cli_close_output(stdout);
}
