// SPDX-License-Identifier: GPL-2.0-or-later
/* Targets for what users type, and for the texts of the recorder's own kernel. */
#include <fnmatch.h>
#include <unistd.h>

#include "analysis/filter.h"
#include "analysis/time_range.h"
#include "capture/events.h"
#include "host/cpu_list.h"
#include "host/domain_filter.h"
#include "oprofile/daemon/daemonrc.h"
#include "oprofile/opreport/braces.h"
#include "oprofile/opreport/spec.h"
#include "source/kvm/process.h"
#include "source/kvm/tracepoints.h"
#include "targets.h"

enum { MAX_WORDS = 8 };

static void parse_time(const char *text)
{
	const uint64_t first = UINT64_C(1700000000) * XP_NS_PER_SECOND;
	struct xp_time_range range = {0};

	if (xp_time_range_parse(&range, text, &error) && xp_time_range_has(&range, XP_BOUND_TIME_OF_DAY))
		xp_time_range_settle(&range, first, first + strlen(text) * 10000 * XP_NS_PER_SECOND);
}

/* The set must agree with a plain match. */
static void match_pattern(const char *pattern, const char *name)
{
	struct xp_patterns patterns = {0};

	xp_patterns_add(&patterns, pattern);
	if (xp_patterns_match(&patterns, name) != (!fnmatch(pattern, name, 0) || !strcmp(pattern, name)))
		abort();
	xp_patterns_free(&patterns);
}

static void parse_filter(const struct xp_report_options *options)
{
	struct xp_filter filter = {0};

	xp_filter_parse(&filter, options, &error);
	xp_filter_free(&filter);
}

static void parse_lists(const char *text)
{
	struct xp_domain_filter domains = {0};
	struct xp_cpu_list cpus = {0};
	char domain[XP_OPTION_DOMAIN_SIZE];
	const char *path;

	xp_domain_filter_parse(&domains, text);
	xp_domain_filter_free(&domains);
	xp_parse_cpu_list(&cpus, text);
	free(cpus.items);
	xp_split_image_option(XP_OPTION_KERNELS, text, domain, &path, &error);
}

static void parse_specifications(const char *const *words)
{
	struct xp_op_braces braces = {0};
	struct xp_op_specs specs = {0};

	xp_op_braces_parse(&braces, words, &error);
	xp_op_braces_free(&braces);
	if (xp_op_specs_parse(&specs, words, &error))
		xp_op_specs_name(&specs, XP_SPEC_IMAGE, "/usr/bin/app");
	xp_op_specs_free(&specs);
}

/* Words that each end in a NUL: as the values of a report's options, and as QEMU's command line. */
void fuzz_options(const uint8_t *data, size_t size)
{
	struct xp_buffer text = as_text(data, size);
	const char *first = xp_buffer_text(&text);
	const char *words[MAX_WORDS + 1] = {first};
	char name[XP_DOMAIN_NAME_SIZE];
	size_t count = 1;

	for (const char *end = strchr(first, 0); end < first + size && count < MAX_WORDS; end = strchr(end + 1, 0))
		words[count++] = end + 1;
	parse_time(first);
	match_pattern(first, words[count - 1]);
	parse_filter(&(struct xp_report_options){.symbols = words});
	parse_filter(&(struct xp_report_options){.processes = words});
	parse_filter(&(struct xp_report_options){.pids = words});
	parse_filter(&(struct xp_report_options){.modes = words});
	parse_lists(first);
	parse_specifications(words);
	xp_parse_qemu_name(first, size, name);
	xp_vcpu_of_thread_name(first);
	xp_buffer_free(&text);
}

/* As daemonrc, and as an event. */
void fuzz_settings(const uint8_t *data, size_t size)
{
	static const struct xp_cpu cpus[] = {
		{.machine = XP_IA64},
		{.machine = XP_ARM64},
		{.machine = XP_X86, .vendor = "AuthenticAMD", .family = 0x19},
		{.machine = XP_X86, .vendor = "GenuineIntel", .family = 6},
	};
	struct xp_buffer text = as_text(data, size);
	struct xp_settings loaded = {0};
	struct xenoprof_event event;
	enum xp_event_kind kind;

	for (size_t i = 0; i < XP_COUNT(cpus); i++)
		xp_parse_event(xp_buffer_text(&text), &cpus[i], &event, &kind, &error);
	xp_settings_parse(&loaded, &text, "input", &error);
	xp_settings_free(&loaded);
	xp_buffer_free(&text);
}

/* As the description of both the scheduler's tracepoints, and then as a record of one. */
void fuzz_tracepoint(const uint8_t *data, size_t size)
{
	static const char *const names[] = {"events/sched/sched_switch/format", "events/sched/sched_wakeup/format"};
	const char *input = as_file(data, size);
	struct xp_tracepoints tracepoints;
	struct xp_kernel_event event;

	/* libtraceevent 1.7 crashes on an array whose size does not end, which no kernel writes. We read no array. */
	if (memchr(data, '[', size))
		return;
	for (size_t i = 0; i < XP_COUNT(names); i++) {
		char path[PATH_MAX];

		if (!xp_make_place("tracefs", names[i], path, &error))
			abort();
		unlink(path);
		if (symlink(input, path))
			abort();
	}
	if (!xp_tracepoints_read(&tracepoints, "tracefs", false, &error))
		return;
	for (size_t at = 0; at < size; at++)
		xp_tracepoints_decode(&tracepoints, data + at, size - at, &event);
}
