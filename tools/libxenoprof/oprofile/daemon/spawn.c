// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns settings back into a command line, and runs oprofiled with it. */
#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "oprofile/daemon/separation.h"
#include "oprofile/daemon/spawn.h"

/* Beside the settings and the events there are the program, --separate and a NULL. */
enum { MAX_ARGUMENTS = XP_NR_TEXT_SETTINGS + XENOPROF_MAX_EVENTS + 3 };

/* oprofiled's option for each setting. A switch takes no value. */
static const struct {
	const char *name;
	bool is_switch;
} options[XP_NR_TEXT_SETTINGS] = {
	[XP_SET_SESSION_DIR] = {.name = "session-dir"},
	[XP_SET_VMLINUX] = {.name = "vmlinux"},
	[XP_SET_XEN] = {.name = "xen"},
	[XP_SET_CALLGRAPH] = {.name = "callgraph"},
	[XP_SET_BUFFER_SIZE] = {.name = "buffer-size"},
	[XP_SET_CPU_BUFFER_SIZE] = {.name = "cpu-buffer-size"},
	[XP_SET_IMAGE_FILTER] = {.name = "image"},
	[XP_SET_RATE] = {.name = "rate"},
	[XP_SET_ACTIVE] = {.name = "active-domains"},
	[XP_SET_PASSIVE] = {.name = "passive-domains"},
	[XP_SET_PASSIVE_IMAGES] = {.name = "passive-images"},
	[XP_SET_HIDE_XEN] = {.name = "hide-xen", .is_switch = true},
	[XP_SET_GUEST_STACKS] = {.name = "guest-stacks", .is_switch = true},
	[XP_SET_INTROSPECT] = {.name = "introspect", .is_switch = true},
	[XP_SET_LIVE_PATCH] = {.name = "live-patch", .is_switch = true},
	[XP_SET_LIVE_PATCH_FILE] = {.name = "live-patch"},
};

/* Returns how many it has stored. One that could not be allocated is NULL. */
static size_t format_options(const struct xp_settings *settings, char **arguments)
{
	char separation[XP_SEPARATION_SIZE];
	size_t count = 0;

	for (size_t i = 0; i < XP_NR_TEXT_SETTINGS; i++) {
		if (!settings->values[i])
			continue;
		if (options[i].is_switch)
			arguments[count++] = xp_asprintf("--%s", options[i].name);
		else
			arguments[count++] = xp_asprintf("--%s=%s", options[i].name, settings->values[i]);
	}
	for (char *const *event = settings->events; *event; event++)
		arguments[count++] = xp_asprintf("--event=%s", *event);
	xp_format_separation(separation, settings->separate, ',');
	arguments[count++] = xp_asprintf("--separate=%s", separation);
	return count;
}

/* oprofiled leaves the daemon in the background, and exits once that is ready or has failed. */
static bool run_and_wait(char *const *argv, const struct xp_notifier *notifier)
{
	int status;
	pid_t pid;
	const int cause = posix_spawn(&pid, argv[0], NULL, NULL, argv, environ);

	if (cause) {
		xp_notifyf(notifier, XP_NOTICE(DAEMON_FAILED, .subject = argv[0]),
			   "cannot run %s: %s. Install it beside opcontrol.", argv[0], strerror(cause));
		return false;
	}
	return waitpid(pid, &status, 0) == pid && status == 0;
}

bool xp_daemon_spawn(const struct xp_settings *settings, const struct xp_notifier *notifier)
{
	char *argv[MAX_ARGUMENTS] = {0};
	char self[PATH_MAX] = "";
	bool is_ready = false;

	/* The one beside this program, so that the two are of one release. */
	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0) {
		xp_notifyf(notifier, XP_NOTICE(DAEMON_FAILED), "cannot find oprofiled: %s", strerror(errno));
		return false;
	}
	argv[0] = xp_asprintf("%.*soprofiled", (int)(xp_basename(self) - self), self);

	const size_t argc = 1 + format_options(settings, argv + 1);

	if (!xp_out_of_memory())
		is_ready = run_and_wait(argv, notifier);
	for (size_t i = 0; i < argc; i++)
		free(argv[i]);
	return is_ready;
}
