// SPDX-License-Identifier: GPL-2.0-or-later
/* Between settings and command lines, both ways. */
#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "options.h"

#define CODE_OF(setting) ((setting) + 1)
enum { EVENT = CODE_OF(XP_NR_SETTINGS), SEPARATE, NO_VMLINUX, NEEDLESS };

#define VALUE(name, letter, code, help, value) \
	{ \
		name, letter, POPT_ARG_STRING, NULL, code, help, value \
	}
#define SWITCH(name, code, help) \
	{ \
		name, 0, POPT_ARG_NONE, NULL, code, help, NULL \
	}
#define UNLISTED(name, code) \
	{ \
		name, 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, NULL, code, NULL, NULL \
	}

struct poptOption setting_options[] = {
	VALUE("event", 'e', EVENT, "an event from --list-events, or default", "NAME:COUNT[:UM[:KERNEL[:USER]]]"),
	VALUE("separate", 'p', SEPARATE, "of none, lib, kernel, thread, cpu, domain and all", "LIST"),
	VALUE("callgraph", 'c', CODE_OF(XP_SET_CALLGRAPH), "callers to keep; 0 for no stacks", "DEPTH"),
	VALUE("vmlinux", 'k', CODE_OF(XP_SET_VMLINUX), "this domain's kernel; its own symbol list serves without",
	      "FILE"),
	SWITCH("no-vmlinux", NO_VMLINUX, "forget that file"),
	VALUE("xen", 0, CODE_OF(XP_SET_XEN), "Xen's symbols: xen-syms, or none", "FILE"),
	VALUE("buffer-size", 0, CODE_OF(XP_SET_BUFFER_SIZE), "size of each CPU's ring", "SAMPLES"),
	VALUE("cpu-buffer-size", 0, CODE_OF(XP_SET_CPU_BUFFER_SIZE), "size of each vCPU's ring", "SAMPLES"),
	VALUE("session-dir", 0, CODE_OF(XP_SET_SESSION_DIR), "where samples go (" XP_DEFAULT_SESSION_DIR ")", "DIR"),
	VALUE("rate", 0, CODE_OF(XP_SET_RATE), "for this run: samples a second, where no COUNT is given (1000)", "HZ"),
	VALUE("active-domains", 0, CODE_OF(XP_SET_ACTIVE), "for this run: guests that may profile themselves", "LIST"),
	VALUE("passive-domains", 0, CODE_OF(XP_SET_PASSIVE), "for this run: guests that dom0 samples, or all", "LIST"),
	VALUE("passive-images", 0, CODE_OF(XP_SET_PASSIVE_IMAGES),
	      "their kernels: in the same order, or as DOMAIN=FILE", "LIST"),
	SWITCH("hide-xen", CODE_OF(XP_SET_HIDE_XEN), "for this run: show active guests no address of Xen's"),
	SWITCH("guest-stacks", CODE_OF(XP_SET_GUEST_STACKS), "for this run: read the stacks of passive guests too"),
	UNLISTED("xen-image", CODE_OF(XP_SET_XEN)),
	UNLISTED("domains", CODE_OF(XP_SET_PASSIVE)),
	UNLISTED("domain-images", CODE_OF(XP_SET_PASSIVE_IMAGES)),
	UNLISTED("domains-images", CODE_OF(XP_SET_PASSIVE_IMAGES)),
	UNLISTED("kernel-range", NEEDLESS),
	UNLISTED("xen-range", NEEDLESS),
	UNLISTED("buffer-watershed", NEEDLESS),
	POPT_TABLEEND,
};

void take_setting(struct xp_settings *settings, int code, const char *value)
{
	static bool had_event;
	struct xp_error error;
	bool ok = true;

	if (code == EVENT)
		ok = (had_event || xp_settings_add_event(settings, NULL, &error)) &&
		     xp_settings_add_event(settings, value, &error);
	else if (code == SEPARATE)
		ok = xp_parse_separation(value, &settings->separate, &error);
	else if (code == NO_VMLINUX)
		ok = xp_settings_set(settings, XP_SET_VMLINUX, "none", &error);
	else if (code == NEEDLESS)
		xp_notify(&cli_listener,
			  "Address ranges and the watershed are found automatically, so '%s' is not used.", value);
	else
		ok = xp_settings_set(settings, (enum xp_setting)(code - CODE_OF(0)), value ? value : "1", &error);
	had_event |= code == EVENT;
	cli_check(ok, &error);
}

static char *option_for(int code, const char *value)
{
	const struct poptOption *option = setting_options;
	char *text;

	while (option->val != code)
		option++;
	if ((option->argInfo == POPT_ARG_NONE ? asprintf(&text, "--%s", option->longName)
					      : asprintf(&text, "--%s=%s", option->longName, value)) < 0)
		cli_die("out of memory");
	return text;
}

/* The one beside this program, so that the two are of one version. */
static char *daemon_path(void)
{
	char self[PATH_MAX] = "", *path;

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0 ||
	    asprintf(&path, "%.*soprofiled", (int)(xp_basename(self) - self), self) < 0)
		cli_die("cannot find oprofiled: %s", strerror(errno));
	return path;
}

bool launch_daemon(const struct xp_settings *settings)
{
	char *argv[XP_NR_SETTINGS + XENOPROF_MAX_EVENTS + 3] = {daemon_path()}, **next = argv + 1;
	char separations[XP_SEPARATION_SIZE];
	int status = 1;
	pid_t pid;

	for (int i = 0; i < XP_NR_SETTINGS; i++)
		if (settings->values[i])
			*next++ = option_for(CODE_OF(i), settings->values[i]);
	for (char *const *event = settings->events; *event; event++)
		*next++ = option_for(EVENT, *event);
	xp_format_separation(separations, settings->separate, ',');
	*next++ = option_for(SEPARATE, separations);

	const int cause = posix_spawn(&pid, argv[0], NULL, NULL, argv, environ);

	if (cause)
		xp_notify(&cli_listener, "cannot run %s: %s. Install it beside opcontrol.", argv[0], strerror(cause));
	else
		waitpid(pid, &status, 0);
	while (next > argv)
		free(*--next);
	return !status;
}
