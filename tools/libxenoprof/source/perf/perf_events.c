// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses perf events, by trying what this kernel allows. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system.h"
#include "source/perf/perf_events.h"

/* Linux has this PMU only on a hybrid part. */
#define SMALL_CORES_PMU "/sys/bus/event_source/devices/cpu_atom"

enum { TRIAL_MS = 10, RARE_EVENT_PERIOD = 100000 };
/* It makes 997 Hz of 1,000. */
enum { DRIFT_DIVISOR = 332 };

static int open_trial(uint32_t type, uint64_t config, bool children_only, bool with_kernel)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = type, .config = config, .exclude_kernel = !with_kernel, .exclude_hv = 1};
	const int pid = children_only ? 0 : -1;
	const int cpu = children_only ? -1 : 0;

	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int xp_try_perf_event(uint32_t type, uint64_t config, bool children_only, bool with_kernel)
{
	const int fd = open_trial(type, config, children_only, with_kernel);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

int xp_try_perf_timer(bool children_only, bool with_kernel)
{
	return xp_try_perf_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, children_only, with_kernel);
}

void xp_explain_perf_refusal(int cause, bool children_only, struct xp_error *error)
{
	if (cause != EACCES && cause != EPERM)
		xp_set_error(error, XP_ERROR_UNSUPPORTED,
			     "this kernel refuses perf_event: %s. It needs CONFIG_PERF_EVENTS, and a container must "
			     "allow perf_event_open.",
			     strerror(cause));
	else if (!geteuid())
		xp_set_error(error, XP_ERROR_PERMISSION,
			     "perf_event is forbidden here, even to root. In a container, grant CAP_PERFMON and "
			     "allow perf_event_open.");
	else if (children_only || xp_try_perf_timer(true, false))
		xp_set_error(error, XP_ERROR_PERMISSION,
			     "kernel.perf_event_paranoid forbids profiling. Run as root, or as root run: sysctl "
			     "kernel.perf_event_paranoid=%d",
			     children_only ? 2 : 0);
	else
		xp_set_error(error, XP_ERROR_PERMISSION,
			     "kernel.perf_event_paranoid forbids profiling the whole machine. Run as root, or "
			     "profile one command: xenoprof record -- COMMAND");
}

/* Cycles a second on a busy CPU; 0 if they are not counted. */
static double measure_cycles(void)
{
	const int fd = open_trial(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true, false);
	const uint64_t began = xp_monotonic_ns();
	uint64_t cycles = 0;
	uint64_t ns = 0;

	if (fd < 0)
		return 0;
	while (ns < TRIAL_MS * XP_NS_PER_MS)
		ns = xp_monotonic_ns() - began;
	if (read(fd, &cycles, sizeof(cycles)) != sizeof(cycles))
		cycles = 0;
	close(fd);
	return (double)cycles * 1e9 / (double)ns;
}

/* What the choice of each event depends on. */
struct choice {
	const struct xp_capture_config *config;
	struct xp_sink *sink;
	struct xp_cpu cpu;
	double cycles_per_second; /* 0 without counters */
	bool with_kernel;
};

/* A fixed period, so that every sample weighs the same. */
static uint64_t default_period(const struct choice *choice, const struct xenoprof_event *event, enum xp_event_kind kind)
{
	const unsigned int hz = xp_config_hz(choice->config);

	/* Linux's timer is regular, and at a round rate could meet a guest's tick each time, or never. */
	if (kind == XP_EVENT_TIMER && choice->config->avoids_ticks)
		return XP_NS_PER_SECOND / hz + XP_NS_PER_SECOND / hz / DRIFT_DIVISOR;
	if (kind == XP_EVENT_TIMER)
		return XP_NS_PER_SECOND / hz;
	if (kind == XP_EVENT_CYCLES)
		return (uint64_t)MAX(choice->cycles_per_second / hz, XENOPROF_MIN_PERIOD);
	xp_emit_notice(choice->sink, XP_NOTICE(PERIOD_GUESSED, .subject = event->name),
		       "%s has a period of %d; set another with :period=N.", event->name, RARE_EVENT_PERIOD);
	return RARE_EVENT_PERIOD;
}

/* Keep an event to what can be sampled here, and give it a period. text is for messages. */
static bool fit_event(const struct choice *choice, const char *text, struct xenoprof_event *event,
		      enum xp_event_kind kind, struct xp_error *error)
{
	const unsigned int min_period = kind == XP_EVENT_TIMER ? XENOPROF_MIN_TIMER_NS : XENOPROF_MIN_PERIOD;

	if (kind != XP_EVENT_TIMER && choice->cycles_per_second == 0)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "cannot count %s: this machine has no working performance counters. Leave the event out "
			       "to sample with the timer.",
			       event->name);
	if (!choice->with_kernel)
		event->modes &= XP_COUNT_USER;
	if (!(event->modes & (XP_COUNT_USER | XP_COUNT_KERNEL)))
		return xp_fail(error, XP_ERROR_INVALID,
			       "'%s' leaves out every mode that can be sampled here; change its filter, or run as root",
			       text);
	if (!event->period)
		event->period = default_period(choice, event, kind);
	if (event->period < min_period)
		return xp_fail(error, XP_ERROR_INVALID, "the period of '%s' is too short; choose at least %u", text,
			       min_period);
	return true;
}

bool xp_make_perf_attr(const struct xenoprof_event *event, enum xp_event_kind kind, const struct xp_cpu *cpu,
		       bool is_hybrid, struct perf_event_attr *attr, struct xp_error *error)
{
	uint64_t generic;

	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_RAW,
		.config = event->code,
		.sample_period = event->period,
		.exclude_user = !(event->modes & XP_COUNT_USER),
		.exclude_kernel = !(event->modes & XP_COUNT_KERNEL),
		.exclude_hv = 1,
	};
	if (kind == XP_EVENT_TIMER) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
	} else if (xp_find_generic_event(cpu, event->code, &generic)) {
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = generic;
	} else if (is_hybrid) {
		return xp_fail(
			error, XP_ERROR_UNSUPPORTED,
			"this CPU has two kinds of core, and the code of '%s' is for only one; choose a portable "
			"event from 'xenoprof list'",
			event->name);
	}
	return true;
}

static bool add_event(const struct choice *choice, const char *text, struct xp_perf_events *events,
		      struct xp_error *error)
{
	struct xenoprof_event event;
	struct perf_event_attr attr;
	enum xp_event_kind kind;

	if (events->count == XENOPROF_MAX_EVENTS)
		return xp_fail(error, XP_ERROR_LIMIT, "there are more than %d events; ask for fewer",
			       XENOPROF_MAX_EVENTS);
	if (!xp_parse_event(text, &choice->cpu, &event, &kind, error))
		return false;
	if (!fit_event(choice, text, &event, kind, error))
		return false;
	if (!xp_make_perf_attr(&event, kind, &choice->cpu, access(SMALL_CORES_PMU, F_OK) == 0, &attr, error))
		return false;

	const int cause =
		xp_try_perf_event(attr.type, attr.config, choice->config->children_only, !attr.exclude_kernel);

	if (cause)
		return xp_fail(error, xp_errno_code(cause), "cannot count %s: %s. See 'xenoprof list'.", event.name,
			       strerror(cause));

	struct xp_host_event recorded = {
		.source = kind == XP_EVENT_TIMER ? XENOPROF_SOURCE_TIMER : XENOPROF_SOURCE_PMU,
		.modes = event.modes,
		.code = event.code,
		.period = event.period,
	};

	memcpy(recorded.name, event.name, sizeof(recorded.name));
	xp_emit_event(choice->sink, events->count, &recorded);
	events->attrs[events->count++] = attr;
	return true;
}

static bool add_default_event(const struct choice *choice, struct xp_perf_events *events, struct xp_error *error)
{
	if (choice->cycles_per_second > 0)
		return add_event(choice, "cycles", events, error);
	xp_emit_notice(choice->sink, XP_NOTICE(TIMER_FALLBACK),
		       "Sampling with the timer, because this machine has no working performance counters.");
	return add_event(choice, "timer", events, error);
}

bool xp_choose_perf_events(const struct xp_capture_config *config, struct xp_sink *sink, struct xp_perf_events *events,
			   struct xp_error *error)
{
	const int refusal = xp_try_perf_timer(config->children_only, false);

	if (refusal) {
		xp_explain_perf_refusal(refusal, config->children_only, error);
		return false;
	}

	const bool by_default = xp_wants_default_event(config);
	const bool timer_only = !by_default && !strcmp(config->events[0], "timer") && !config->events[1];
	const struct choice choice = {
		.config = config,
		.sink = sink,
		.cpu = xp_this_cpu(),
		.cycles_per_second = timer_only ? 0 : measure_cycles(),
		.with_kernel = xp_try_perf_timer(config->children_only, true) == 0,
	};

	if (!choice.with_kernel)
		xp_emit_notice(sink, XP_NOTICE(USER_MODE_ONLY),
			       "Only user mode is sampled, as kernel.perf_event_paranoid demands. To see the "
			       "kernel too, run as root%s.",
			       xp_is_in_user_namespace() ? " outside this user namespace" : "");
	if (by_default)
		return add_default_event(&choice, events, error);
	for (const char *const *name = config->events; *name; name++)
		if (!add_event(&choice, *name, events, error))
			return false;
	return true;
}
