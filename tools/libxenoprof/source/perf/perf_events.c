// SPDX-License-Identifier: GPL-2.0-or-later
/* Events for perf_event: what this kernel has and allows, and their periods. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "source/perf/sampler.h"

enum { TRIAL_MS = 10, RARE_EVENT_PERIOD = 100000 };

#define MODE(name) (1U << XENOPROF_MODE_##name)

static int open_trial(uint32_t type, uint64_t config, bool children_only, bool with_kernel)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = type, .config = config, .exclude_kernel = !with_kernel, .exclude_hv = 1};

	return (int)syscall(SYS_perf_event_open, &attr, children_only ? 0 : -1, children_only ? -1 : 0, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

int xp_try_perf_event(uint32_t type, uint64_t config, bool children_only, bool with_kernel)
{
	const int fd = open_trial(type, config, children_only, with_kernel);

	return fd < 0 ? errno : close(fd);
}

void xp_explain_perf_refusal(int cause, bool children_only, struct xp_error *error)
{
	if (cause != EACCES && cause != EPERM)
		xp_set_error(error, XP_ERROR_TODO,
			     "this kernel refuses perf_event: %s. It needs CONFIG_PERF_EVENTS, and a container must "
			     "allow perf_event_open.",
			     strerror(cause));
	else if (!geteuid())
		xp_set_error(error, XP_ERROR_TODO,
			     "perf_event is forbidden here, even to root. In a container, grant CAP_PERFMON and "
			     "allow perf_event_open.");
	else if (children_only || xp_try_perf_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, true, false))
		xp_set_error(error, XP_ERROR_TODO,
			     "kernel.perf_event_paranoid forbids profiling. Run as root, or as root run: sysctl "
			     "kernel.perf_event_paranoid=%d",
			     children_only ? 2 : 0);
	else
		xp_set_error(error, XP_ERROR_TODO,
			     "kernel.perf_event_paranoid forbids profiling the whole machine. Run as root, or "
			     "profile one command: xenoprof record -- COMMAND");
}

/* Cycles a second on a busy CPU; 0 if they are not counted. */
static double measure_cycles(void)
{
	const int fd = open_trial(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true, false);
	const uint64_t began = xp_monotonic_ns();
	uint64_t cycles = 0, ns = 0;

	if (fd < 0)
		return 0;
	while (ns < TRIAL_MS * XP_NS_PER_MS)
		ns = xp_monotonic_ns() - began;
	if (read(fd, &cycles, sizeof(cycles)) != sizeof(cycles))
		cycles = 0;
	close(fd);
	return (double)cycles * 1e9 / (double)ns;
}

struct choice {
	const struct xp_capture_config *options;
	struct xp_sink *output;
	struct xp_cpu cpu;
	double cycles_per_second;
	bool with_kernel;
};

/* A fixed period, so that every sample weighs the same. */
static uint64_t usual_period(const struct choice *choice, const struct xenoprof_event *event, enum xp_event_kind kind)
{
	const unsigned int hz = choice->options->hz ? choice->options->hz : XP_DEFAULT_HZ;

	if (kind == XP_EVENT_TIMER)
		return XP_NS_PER_SECOND / hz;
	if (kind == XP_EVENT_CYCLES)
		return (uint64_t)MAX(choice->cycles_per_second / hz, XENOPROF_MIN_PERIOD);
	xp_emit_notice(choice->output, XP_NOTICE(OTHER), "%s has a period of %d; set another with :period=N.",
		       event->name, RARE_EVENT_PERIOD);
	return RARE_EVENT_PERIOD;
}

static bool add_event(const struct choice *choice, const char *text, struct xp_perf_events *events,
		      struct xp_error *error)
{
	struct xenoprof_event event;
	enum xp_event_kind kind;

	if (events->count == XENOPROF_MAX_EVENTS)
		return xp_fail(error, XP_ERROR_TODO, "there are more than %d events; ask for fewer",
			       XENOPROF_MAX_EVENTS);
	if (!xp_parse_event(text, &choice->cpu, &event, &kind, error))
		return false;
	if (kind != XP_EVENT_TIMER && choice->cycles_per_second == 0)
		return xp_fail(error, XP_ERROR_TODO,
			       "cannot count %s: this machine has no working performance counters. Leave the event out "
			       "to sample with the timer.",
			       event.name);
	if (!choice->with_kernel)
		event.modes &= MODE(USER);
	if (!(event.modes & ~MODE(XEN)))
		return xp_fail(error, XP_ERROR_TODO,
			       "'%s' leaves out every mode that can be sampled here; change its filter, or run as root",
			       text);
	if (!event.period)
		event.period = usual_period(choice, &event, kind);
	if (event.period < (kind == XP_EVENT_TIMER ? XENOPROF_MIN_TIMER_NS : XENOPROF_MIN_PERIOD))
		return xp_fail(error, XP_ERROR_TODO, "the period of '%s' is too short; choose at least %d", text,
			       kind == XP_EVENT_TIMER ? XENOPROF_MIN_TIMER_NS : XENOPROF_MIN_PERIOD);

	const struct perf_event_attr attr = {
		.type = kind == XP_EVENT_TIMER	  ? PERF_TYPE_SOFTWARE
			: kind == XP_EVENT_CYCLES ? PERF_TYPE_HARDWARE
						  : PERF_TYPE_RAW,
		.config = kind == XP_EVENT_OTHER ? event.code : 0,
		.sample_period = event.period,
		.exclude_user = !(event.modes & MODE(USER)),
		.exclude_kernel = !(event.modes & MODE(KERNEL)),
		.exclude_hv = 1,
	};
	const int cause =
		xp_try_perf_event(attr.type, attr.config, choice->options->children_only, !attr.exclude_kernel);
	struct xp_host_event told = {kind == XP_EVENT_TIMER ? XENOPROF_SOURCE_TIMER : XENOPROF_SOURCE_PMU, event.modes,
				     event.code, event.period, ""};

	if (cause)
		return xp_fail(error, XP_ERROR_TODO, "cannot count %s: %s. See 'xenoprof list'.", event.name,
			       strerror(cause));
	memcpy(told.name, event.name, sizeof(told.name));
	xp_emit_event(choice->output, events->count, &told);
	events->attrs[events->count++] = attr;
	return true;
}

bool xp_choose_perf_events(const struct xp_capture_config *options, struct xp_sink *output,
			   struct xp_perf_events *events, struct xp_error *error)
{
	const char *const *names = options->events;
	const int refusal =
		xp_try_perf_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, options->children_only, false);

	if (refusal) {
		xp_explain_perf_refusal(refusal, options->children_only, error);
		return false;
	}

	const bool by_default = xp_wants_default_event(options);
	const struct choice choice = {
		options,
		output,
		xp_this_cpu(),
		!by_default && !strcmp(names[0], "timer") && !names[1] ? 0 : measure_cycles(),
		!xp_try_perf_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, options->children_only, true),
	};

	if (!choice.with_kernel)
		xp_emit_notice(output, XP_NOTICE(OTHER),
			       "Only user mode is sampled, as kernel.perf_event_paranoid demands. To see the "
			       "kernel too, run as root.");
	if (by_default && choice.cycles_per_second == 0)
		xp_emit_notice(output, XP_NOTICE(OTHER),
			       "Sampling with the timer, because this machine has no working performance counters.");
	if (by_default)
		return add_event(&choice, choice.cycles_per_second == 0 ? "timer" : "cycles", events, error);
	for (; *names; names++)
		if (!add_event(&choice, *names, events, error))
			return false;
	return true;
}
