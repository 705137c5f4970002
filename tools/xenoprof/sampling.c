// SPDX-License-Identifier: GPL-2.0-or-later
/* The options that say what to sample, for record and top. */
#include "commands.h"
#include "sampling.h"

enum { LIVE_PATCH = 1, MAX_RING_MIB = 1 << 20 };

static struct xp_record_options settings;
static const char *rate, *depth, *source, *ring_memory;
static int stacks, guest_stacks, hide_xen, introspect;

struct poptOption sampling_options[] = {
	CLI_CODED_OPTIONAL("live-patch", LIVE_PATCH, "add the extension to the running Xen meanwhile", "FILE"),
	CLI_TEXT("frequency", 'F', &rate, "samples a second on each busy CPU (1000)", "HZ"),
	CLI_TEXTS("event", 'e', &settings.events, "an event from 'xenoprof list' (cycles, or else timer)", "EVENT"),
	CLI_FLAG("stacks", 'g', &stacks, "record call stacks"),
	CLI_TEXT("depth", 0, &depth, "record stacks with at most this many callers (64)", "N"),
	CLI_FLAG("guest-stacks", 0, &guest_stacks, "record stacks, and read those of passive guests too"),
	CLI_FLAG("introspect", 0, &introspect, "read guests' symbols and processes from their memory"),
	CLI_TEXT("domains", 0, &settings.passive, "ids and names of the domains to sample (all)", "LIST"),
	CLI_TEXT("active-domains", 0, &settings.active, "guests that may also profile themselves", "LIST"),
	CLI_FLAG("hide-xen", 0, &hide_xen, "show those guests no address of Xen's"),
	CLI_TEXT("source", 0, &source, "where samples come from (auto)", "auto|xen|poll|linux"),
	CLI_TEXT("ring-memory", 0, &ring_memory, "memory for all rings (64, or 2% of RAM if less)", "MIB"),
	IMAGE_OPTIONS(settings.images),
	POPT_TABLEEND,
};

void handle_sampling_option(int code, const char *value)
{
	static char file[PATH_MAX];

	(void)code;
	if (value && (!*value || strlen(value) >= sizeof(file)))
		cli_die("--live-patch= needs the name of a file");
	snprintf(file, sizeof(file), "%s", value ? value : "");
	settings.live_patch = true;
	settings.live_patch_file = value ? file : NULL;
}

struct xp_record_options sampling_settings(void)
{
	static const char *const sources[] = {
		[XP_SOURCE_AUTO] = "auto",
		[XP_SOURCE_XEN] = "xen",
		[XP_SOURCE_POLL] = "poll",
		[XP_SOURCE_LINUX] = "linux",
	};

	settings.source = cli_choice(source, "source", sources, CLI_COUNT(sources));
	settings.hz = cli_number(rate, "rate", 1, XP_MAX_HZ);
	settings.depth = cli_number(depth, "depth", 1, XP_MAX_DEPTH);
	settings.ring_mib = cli_number(ring_memory, "amount of memory", 1, MAX_RING_MIB);
	if (!settings.depth && (stacks || guest_stacks))
		settings.depth = XP_DEFAULT_DEPTH;
	if (!settings.passive)
		settings.passive = "all";
	settings.omit_self = true;
	settings.guest_stacks = guest_stacks;
	settings.hide_xen = hide_xen;
	settings.introspect = introspect;
	settings.listener = cli_listener;
	return settings;
}
