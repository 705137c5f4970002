// SPDX-License-Identifier: GPL-2.0-or-later
/* The options for the daemon's settings. */
#include "options.h"

/* popt reports no option whose code is 0. */
enum { NO_VMLINUX = 1, OBSOLETE, LIVE_PATCH, FIRST_SETTING };

#define VALUE(name, letter, setting, help, value) CLI_CODED_TEXT(name, letter, FIRST_SETTING + (setting), help, value)
#define SWITCH(name, setting, help) CLI_CODED_FLAG(name, 0, FIRST_SETTING + (setting), help)
#define ALIAS(name, setting) CLI_HIDDEN(name, 0, POPT_ARG_STRING, NULL, FIRST_SETTING + (setting))
#define IGNORED(name, letter) CLI_HIDDEN(name, letter, POPT_ARG_STRING, NULL, OBSOLETE)

struct poptOption setting_options[] = {
	VALUE("event", 'e', XP_SET_EVENTS, "an event from --list-events, or default",
	      "NAME:COUNT[:UM[:KERNEL[:USER]]]"),
	VALUE("separate", 'p', XP_SET_SEPARATE,
	      "what opreport keeps apart: none, lib, kernel, thread, cpu, domain or all", "LIST"),
	VALUE("callgraph", 'c', XP_SET_CALLGRAPH, "callers to keep; 0 for no stacks", "DEPTH"),
	VALUE("vmlinux", 'k', XP_SET_VMLINUX,
	      "this domain's kernel; without it, the running kernel's own list of symbols is used", "FILE"),
	CLI_CODED_FLAG("no-vmlinux", 0, NO_VMLINUX, "forget that file"),
	VALUE("xen", 0, XP_SET_XEN, "Xen's symbols: xen-syms, or none", "FILE"),
	VALUE("image", 'i', XP_SET_IMAGE_FILTER, "the only binaries that opreport shows, or all", "LIST"),
	VALUE("buffer-size", 0, XP_SET_BUFFER_SIZE, "size of each CPU's ring", "SAMPLES"),
	VALUE("cpu-buffer-size", 0, XP_SET_CPU_BUFFER_SIZE, "size of each vCPU's ring", "SAMPLES"),
	VALUE("session-dir", 0, XP_SET_SESSION_DIR, "where samples go (" XP_DEFAULT_SESSION_DIR ")", "DIR"),
	VALUE("rate", 0, XP_SET_RATE, "for this run: samples a second, where no COUNT is given (1000)", "HZ"),
	VALUE("active-domains", 0, XP_SET_ACTIVE, "for this run: guests that may profile themselves", "LIST"),
	VALUE("passive-domains", 0, XP_SET_PASSIVE, "for this run: guests that dom0 samples, or all", "LIST"),
	VALUE("passive-images", 0, XP_SET_PASSIVE_IMAGES,
	      "for this run: their kernels, in the same order or as 1,2=FILE or all=FILE", "LIST"),
	SWITCH("hide-xen", XP_SET_HIDE_XEN, "for this run: show active guests no address of Xen's"),
	SWITCH("guest-stacks", XP_SET_GUEST_STACKS, "for this run: read the stacks of passive guests too"),
	SWITCH("introspect", XP_SET_INTROSPECT, "for this run: read passive guests' symbols from their memory"),
	CLI_CODED_OPTIONAL("live-patch", LIVE_PATCH, "for this run: put the extension into the running Xen", "FILE"),

	/* The names that OProfile's daemon and the patches for Xen used. */
	ALIAS("events", XP_SET_EVENTS),
	ALIAS("separate-lib", XP_SET_SEPARATE_LIB),
	ALIAS("separate-kernel", XP_SET_SEPARATE_KERNEL),
	ALIAS("separate-thread", XP_SET_SEPARATE_THREAD),
	ALIAS("separate-cpu", XP_SET_SEPARATE_CPU),
	ALIAS("xen-image", XP_SET_XEN),
	ALIAS("domains", XP_SET_PASSIVE),
	ALIAS("domain-images", XP_SET_PASSIVE_IMAGES),
	ALIAS("domains-images", XP_SET_PASSIVE_IMAGES),

	/* Options that old scripts pass, and that no longer mean anything. */
	IGNORED("s390hwsampbufsize", 0),
	IGNORED("ext-feature", 'x'),
	IGNORED("kernel-range", 'r'),
	IGNORED("xen-range", 0),
	IGNORED("buffer-watershed", 0),
	CLI_HIDDEN("verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, NULL, OBSOLETE),
	POPT_TABLEEND,
};

static void set(struct xp_settings *settings, enum xp_setting which, const char *value)
{
	struct xp_error error;

	cli_check(xp_settings_set(settings, which, value, &error), &error);
}

static void set_live_patch(struct xp_settings *settings, const char *file)
{
	set(settings, XP_SET_LIVE_PATCH, "1");
	if (file)
		set(settings, XP_SET_LIVE_PATCH_FILE, file);
}

void apply_setting_option(struct xp_settings *settings, int code, const char *value)
{
	if (code == OBSOLETE)
		cli_say("Address ranges, buffer tuning, tracing of the daemon and extended features have no meaning "
			"any more, so '%s' is not used.",
			value ? value : "--verbose");
	else if (code == LIVE_PATCH)
		set_live_patch(settings, value);
	else if (code == NO_VMLINUX)
		set(settings, XP_SET_VMLINUX, "none");
	else
		set(settings, (enum xp_setting)(code - FIRST_SETTING), value ? value : "1");
}
