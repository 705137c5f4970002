// SPDX-License-Identifier: GPL-2.0-or-later
/* Between settings and command lines, both ways. */
#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "options.h"

#define CODE_OF(setting) ((setting) + 1)
enum {
	EVENT = CODE_OF(XP_NR_SETTINGS),
	SEPARATE,
	NO_VMLINUX,
	NEEDLESS,
	EVENT_LIST,
	SEPARATE_LIB,
	SEPARATE_KERNEL,
	SEPARATE_THREAD,
	SEPARATE_CPU
};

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
	VALUE("image", 'i', CODE_OF(XP_SET_IMAGE_FILTER), "the only binaries that opreport shows, or all", "LIST"),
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
	SWITCH("introspect", CODE_OF(XP_SET_INTROSPECT),
	       "for this run: read passive guests' symbols from their memory"),
	UNLISTED("events", EVENT_LIST),
	UNLISTED("separate-lib", SEPARATE_LIB),
	UNLISTED("separate-kernel", SEPARATE_KERNEL),
	UNLISTED("separate-thread", SEPARATE_THREAD),
	UNLISTED("separate-cpu", SEPARATE_CPU),
	UNLISTED("s390hwsampbufsize", NEEDLESS),
	{"ext-feature", 'x', POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, NULL, NEEDLESS, NULL, NULL},
	{"kernel-range", 'r', POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, NULL, NEEDLESS, NULL, NULL},
	{"verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL | POPT_ARGFLAG_DOC_HIDDEN, NULL, NEEDLESS, NULL, NULL},
	UNLISTED("xen-image", CODE_OF(XP_SET_XEN)),
	UNLISTED("domains", CODE_OF(XP_SET_PASSIVE)),
	UNLISTED("domain-images", CODE_OF(XP_SET_PASSIVE_IMAGES)),
	UNLISTED("domains-images", CODE_OF(XP_SET_PASSIVE_IMAGES)),
	UNLISTED("xen-range", NEEDLESS),
	UNLISTED("buffer-watershed", NEEDLESS),
	POPT_TABLEEND,
};

/* OProfile's daemon took NAME:CODE:COUNTER:COUNT:UM:KERNEL:USER, with commas between. */
static bool add_events(struct xp_settings *settings, const char *value, struct xp_error *error)
{
	struct xp_list list;
	bool ok = xp_list_split(&list, value) || xp_no_memory(error);

	xp_each (word, &list.words) {
		char name[64], event[128];
		int rest = 0, end = 0;

		if (sscanf(*word, "%63[^:]:%*[0-9]:%*[0-9]:%n%*[0-9]:%*[0-9]:%*[01]:%*[01]%n", name, &rest, &end) ==
			    1 &&
		    end)
			snprintf(event, sizeof(event), "%s:%s", name, *word + rest);
		ok = ok && xp_settings_add_event(settings, end ? event : *word, error);
	}
	xp_list_free(&list);
	return ok;
}

void take_setting(struct xp_settings *settings, int code, const char *value)
{
	static bool had_event;
	struct xp_error error;
	bool ok = true;

	if (code == EVENT || code == EVENT_LIST)
		ok = (had_event || xp_settings_add_event(settings, NULL, &error)) &&
		     add_events(settings, value, &error);
	else if (code >= SEPARATE_LIB)
		settings->separate = (settings->separate & ~(1U << (code - SEPARATE_LIB))) |
				     cli_number(value, "setting", 0, 1) << (code - SEPARATE_LIB);
	else if (code == SEPARATE)
		ok = xp_parse_separation(value, &settings->separate, &error);
	else if (code == NO_VMLINUX)
		ok = xp_settings_set(settings, XP_SET_VMLINUX, "none", &error);
	else if (code == NEEDLESS)
		cli_say("Address ranges, buffer tuning, tracing of the daemon and extended features have no meaning "
			"any more, so '%s' is not used.",
			value ? value : "--verbose");
	else
		ok = xp_settings_set(settings, (enum xp_setting)(code - CODE_OF(0)), value ? value : "1", &error);
	had_event |= code == EVENT || code == EVENT_LIST;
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
		cli_say("cannot run %s: %s. Install it beside opcontrol.", argv[0], strerror(cause));
	else
		waitpid(pid, &status, 0);
	while (next > argv)
		free(*--next);
	return !status;
}
