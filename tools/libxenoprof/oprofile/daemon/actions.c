// SPDX-License-Identifier: GPL-2.0-or-later
/* opcontrol's actions, on the daemon or its session directory. */
#include <unistd.h>

#include "oprofile/daemon/client.h"
#include "oprofile/daemon/daemonrc.h"
#include "oprofile/daemon/finder.h"
#include "oprofile/daemon/separation.h"
#include "oprofile/daemon/spawn.h"
#include "recording/session_dir.h"
#include "source/xen/device.h"
#include "source/xen/driver.h"
#include "source/xen/form.h"
#include "symbols/image.h"

/* What the steps of one action share. */
struct call {
	const struct xp_settings *settings;
	struct xp_settings remembered; /* daemonrc, as this call found it */
	struct xp_found_daemon daemon;
	struct xp_client client; /* of that daemon; or else of the settings' session directory */
	int turn;		 /* in the session directory, or -1 */
	FILE *out;
	struct xp_error *error;
};

static bool daemon_is_running(const struct call *call)
{
	return call->client.pid != 0;
}

/* Say that no daemon runs, and fail if the last one died of an error. */
static bool report_no_daemon(const struct call *call)
{
	fputs("Daemon not running\n", call->out);
	return xp_daemon_check_last_exit(call->client.session_dir, call->error);
}

static bool request(const struct call *call, enum xp_request what)
{
	return xp_client_request(&call->client, what, NULL, call->error);
}

static bool remember_settings(const struct call *call)
{
	if (xp_settings_same_value(call->settings, &call->remembered, XP_SET_SESSION_DIR) &&
	    xp_settings_same_sampling(call->settings, &call->remembered))
		return true;
	return xp_settings_save(call->settings, call->error);
}

static bool check_image_if_changed(const struct call *call, enum xp_setting which)
{
	const char *path = xp_settings_image(call->settings, which);

	if (!path || xp_settings_same_value(call->settings, &call->remembered, which))
		return true;

	struct xp_symtab *table = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, NULL, path, call->error);

	if (!table)
		return false;
	xp_symtab_free(table);
	return true;
}

/* A new daemon checks its settings itself. Where none is about to start, this keeps a bad one out of daemonrc. */
static bool check_settings_for_later(const struct call *call)
{
	if (!check_image_if_changed(call, XP_SET_VMLINUX))
		return false;
	if (!check_image_if_changed(call, XP_SET_XEN))
		return false;
	if (daemon_is_running(call) && !xp_settings_same_sampling(call->settings, &call->remembered))
		xp_notifyf(&call->client.notifier, XP_NOTICE(OPTION_UNUSED),
			   "The running daemon keeps its settings. The new ones hold after: opcontrol --shutdown");
	return true;
}

static bool set_up(const struct call *call)
{
	if (!check_settings_for_later(call))
		return false;
	return remember_settings(call);
}

static bool update_running_daemon(const struct call *call)
{
	if (!check_settings_for_later(call))
		return false;
	if (call->settings->values[XP_SET_LIVE_PATCH] && xp_extension_form() == XP_FORM_ABSENT)
		return xp_fail(
			call->error, XP_ERROR_BUSY,
			"a daemon is running, and --live-patch is for a new one. First run: opcontrol --shutdown");
	if (!xp_settings_has_run_values(call->settings))
		return true;
	return xp_client_add_domains(&call->client, call->settings, call->error);
}

static bool spawn_daemon(struct call *call)
{
	const char *event = call->settings->events[0];
	const char *remembered_event = call->remembered.events[0];

	if (xp_daemon_spawn(call->settings, &call->client.notifier)) {
		call->client.pid = xp_daemon_pid(call->client.session_dir);
		fputs("Daemon started.\n", call->out);
		return true;
	}
	if (event && remembered_event && !strcmp(event, remembered_event))
		xp_notifyf(&call->client.notifier, XP_NOTICE(DAEMON, .subject = event),
			   "The event %s is remembered from before; --event=default forgets it.", event);
	/* The cause has been told already. */
	return xp_fail(call->error, XP_ERROR_SYSTEM, "%s", "");
}

static bool start_daemon(struct call *call)
{
	const bool ok = daemon_is_running(call) ? update_running_daemon(call) : spawn_daemon(call);

	if (!ok)
		return false;
	return remember_settings(call);
}

static bool start(struct call *call)
{
	if (!start_daemon(call))
		return false;
	if (!request(call, XP_REQUEST_START))
		return false;
	fputs("Profiler running.\n", call->out);
	return true;
}

static bool dump(const struct call *call)
{
	if (daemon_is_running(call))
		return request(call, XP_REQUEST_DUMP);
	if (!report_no_daemon(call))
		return false;
	return xp_fail(call->error, XP_ERROR_NOT_FOUND,
		       "there is nothing to dump; start profiling with opcontrol --start");
}

static bool stop(const struct call *call)
{
	if (!daemon_is_running(call))
		return report_no_daemon(call);
	if (!request(call, XP_REQUEST_STOP))
		return false;
	fputs("Stopping profiling.\n", call->out);
	return true;
}

static bool shut_down(const struct call *call)
{
	if (!daemon_is_running(call))
		return report_no_daemon(call);
	if (!xp_client_shut_down(&call->client, call->error))
		return false;
	fputs("Daemon stopped.\n", call->out);
	return true;
}

/* After a reset or a save, the file that the daemon is writing is no longer in the current profile. */
static bool begin_new_file(const struct call *call)
{
	if (call->daemon.match != XP_OF_SAME_DIRECTORY)
		return true;
	return request(call, XP_REQUEST_NEW_FILE);
}

static bool reset(const struct call *call)
{
	if (!xp_session_reset(xp_settings_session_dir(call->settings), call->error))
		return false;
	return begin_new_file(call);
}

static bool save(const struct call *call, const char *name)
{
	if (!xp_session_save(xp_settings_session_dir(call->settings), name, call->error))
		return false;
	return begin_new_file(call);
}

/* Other sources do without the driver, so a failure is only a notice. */
static void load_driver(const struct call *call)
{
	struct xenoprof_info info;
	struct xp_error cause;

	if (!xp_runs_on_xen())
		return;
	xp_driver_try_to_load();

	const int device = xp_device_open(&info, &cause);

	if (device >= 0)
		close(device);
	else
		xp_notifyf(&call->client.notifier, XP_NOTICE(SOURCE_FALLBACK),
			   "Profiling will do without the driver, because %s", cause.message);
}

static bool unload_driver(const struct call *call)
{
	if (!shut_down(call))
		return false;
	return xp_driver_unload(call->error);
}

/* Without a value, the fallback is written; without that either, nothing is. */
static void write_setting(FILE *out, const char *label, const char *value, const char *fallback)
{
	if (value || fallback)
		fprintf(out, "%s: %s\n", label, value ? value : fallback);
}

static void write_settings(const struct xp_settings *settings, FILE *out)
{
	char separation[XP_SEPARATION_SIZE];

	fprintf(out, "Session-dir: %s\n", xp_settings_session_dir(settings));
	for (size_t i = 0; settings->events[i]; i++)
		fprintf(out, "Event %zu: %s\n", i, settings->events[i]);
	xp_format_separation(separation, settings->separate, ' ');
	fprintf(out, "Separate options: %s\n", separation);
	write_setting(out, "vmlinux file", settings->values[XP_SET_VMLINUX], "none");
	write_setting(out, "Image filter", settings->values[XP_SET_IMAGE_FILTER], "none");
	write_setting(out, "Call-graph depth", settings->values[XP_SET_CALLGRAPH], "0");
	write_setting(out, "Buffer size", settings->values[XP_SET_BUFFER_SIZE], NULL);
	write_setting(out, "CPU buffer size", settings->values[XP_SET_CPU_BUFFER_SIZE], NULL);
}

static bool write_status(const struct call *call)
{
	struct xp_buffer state = {0};
	struct xp_buffer domains = {0};
	bool ok = false;

	if (daemon_is_running(call)) {
		if (!xp_client_request(&call->client, XP_REQUEST_STATE, &state, call->error))
			goto out;
		if (!xp_client_request(&call->client, XP_REQUEST_STATUS, &domains, call->error))
			goto out;
		fprintf(call->out, "Daemon %s: pid %d\n", xp_buffer_text(&state), call->client.pid);
	} else if (!report_no_daemon(call)) {
		goto out;
	}
	write_settings(call->settings, call->out);
	fputs(xp_buffer_text(&domains), call->out);
	ok = true;
out:
	xp_buffer_free(&state);
	xp_buffer_free(&domains);
	return ok;
}

/* Refuse settings that the action would silently drop. The session directory goes with any action. */
static bool check_settings_are_used(const struct call *call, enum xp_action action)
{
	if (action == XP_ACTION_START || action == XP_ACTION_START_DAEMON || action == XP_ACTION_STATUS)
		return true;
	if (xp_settings_has_run_values(call->settings))
		return xp_fail(call->error, XP_ERROR_INVALID,
			       "domain lists and the other settings for one run are not remembered; give them with "
			       "--start-daemon or --start");
	if (action != XP_ACTION_SETUP && !xp_settings_same_sampling(call->settings, &call->remembered))
		return xp_fail(call->error, XP_ERROR_INVALID, "settings go alone, or with --start-daemon or --start");
	return true;
}

/* One that was started from this home is ours, although its settings have changed; and with no settings, any is. */
static bool is_our_daemon(const struct call *call)
{
	const enum xp_daemon_match match = call->daemon.match;

	if (match == XP_OF_SAME_DIRECTORY || match == XP_NO_DAEMON)
		return match == XP_OF_SAME_DIRECTORY;
	if (call->settings->has_given_session_dir)
		return false;
	return match == XP_OF_SAME_HOME || !call->settings->values[XP_SET_SESSION_DIR];
}

static bool is_start(enum xp_action action)
{
	return action == XP_ACTION_START || action == XP_ACTION_START_DAEMON;
}

static bool is_end(enum xp_action action)
{
	return action == XP_ACTION_SHUTDOWN || action == XP_ACTION_DEINIT;
}

static void take_turn_and_find_daemon(struct call *call, enum xp_action action)
{
	const struct xp_found_daemon *daemon = &call->daemon;

	if (is_start(action))
		xp_make_directories(call->client.session_dir, NULL);
	call->turn = xp_take_turn(call->client.session_dir);
	xp_find_daemon(call->client.session_dir, &call->daemon);

	const bool is_ours = is_our_daemon(call);

	if (daemon->match != XP_OF_SAME_DIRECTORY && (is_ours || daemon->match == XP_OF_SAME_HOME))
		xp_notifyf(&call->client.notifier, XP_NOTICE(DAEMON, .subject = daemon->session_dir),
			   "%s daemon (pid %d) has another session directory: %s", is_ours ? "The running" : "Another",
			   daemon->pid, daemon->session_dir);
	if (!is_ours)
		return;
	call->client.pid = daemon->pid;
	call->client.session_dir = daemon->session_dir;
	if (!is_end(action) && action != XP_ACTION_SETUP)
		xp_client_await_daemon(&call->client);
}

/* A daemon can be stopped and asked whatever is in daemonrc. */
static bool load_remembered(struct call *call, enum xp_action action)
{
	const bool needs_only_daemon =
		is_end(action) || action == XP_ACTION_STOP || action == XP_ACTION_DUMP || action == XP_ACTION_STATUS;
	struct xp_error cause;

	if (xp_settings_load(&call->remembered, &cause))
		return true;
	if (needs_only_daemon && daemon_is_running(call)) {
		xp_notifyf(&call->client.notifier, XP_NOTICE(DAEMON), "%s", cause.message);
		return true;
	}
	if (call->error)
		*call->error = cause;
	return false;
}

static bool run_action(struct call *call, const struct xp_opcontrol_options *options)
{
	if (options->action != XP_ACTION_NONE)
		take_turn_and_find_daemon(call, options->action);
	if (!load_remembered(call, options->action))
		return false;
	if (!check_settings_are_used(call, options->action))
		return false;

	switch (options->action) {
	case XP_ACTION_SETUP:
		return set_up(call);
	case XP_ACTION_INIT:
		load_driver(call);
		return true;
	case XP_ACTION_START_DAEMON:
		return start_daemon(call);
	case XP_ACTION_START:
		return start(call);
	case XP_ACTION_DUMP:
		return dump(call);
	case XP_ACTION_STOP:
		return stop(call);
	case XP_ACTION_SHUTDOWN:
		return shut_down(call);
	case XP_ACTION_RESET:
		return reset(call);
	case XP_ACTION_SAVE:
		return save(call, options->save_name);
	case XP_ACTION_DEINIT:
		return unload_driver(call);
	case XP_ACTION_STATUS:
		return write_status(call);
	case XP_ACTION_NONE:
		return true;
	}
	return xp_fail(call->error, XP_ERROR_INVALID, "there is no action %d", options->action);
}

bool xp_opcontrol(const struct xp_opcontrol_options *options, FILE *out, struct xp_error *error)
{
	const struct xp_listeners listeners = {.text = options->listener};
	struct call call = {
		.settings = options->settings,
		.client = {.session_dir = xp_settings_session_dir(options->settings),
			   .notifier = xp_user_notifier(&listeners)},
		.turn = -1,
		.out = out,
		.error = error,
	};
	const bool ok = run_action(&call, options);

	if (call.turn >= 0)
		close(call.turn);
	xp_settings_free(&call.remembered);
	return xp_check_memory(ok, error);
}
