// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses between counters and the timer, and finds the period for a wanted rate. */
#include <inttypes.h>
#include <unistd.h>

#include "capture/events.h"
#include "source/xen/configure.h"
#include "source/xen/device.h"
#include "source/xen/perfmon.h"

enum { TRIAL_MICROSECONDS = 100000, FALLBACK_PERIOD = 10000 };
/* The bytes at the end of an event's name that may be needed for "#NUMBER". */
enum { NUMBER_ROOM = 8 };

#define IA64_DEFAULT_EVENT "CPU_CYCLES:1000000:0:1:1"

/* A configuration while it is worked out. */
struct plan {
	int device;
	unsigned int hz;
	struct xp_sink *sink;
	struct xp_cpu cpu;
	uint32_t nominal_khz;
	struct xenoprof_pmu pmu;
	struct xenoprof_ioc_call call;
	enum xp_event_kind kinds[XENOPROF_MAX_EVENTS];
};

/* Give a configuration to Xen, and explain a refusal by the event that caused it. */
static bool submit(const struct plan *plan, struct xenoprof_ioc_call *call, struct xp_error *error)
{
	if (xp_device_call(plan->device, XENOPROF_OP_configure, call, error))
		return true;

	const struct xenoprof_event *event = &call->events[call->op.detail % XENOPROF_MAX_EVENTS];

	if (call->op.error == XENOPROF_ERR_EVENT_COUNT)
		xp_set_error(error, XP_ERROR_LIMIT,
			     "%u events do not fit the %u free counters of this CPU; ask for fewer",
			     call->op.u.config.nr_events, call->op.detail);
	else if (call->op.error == XENOPROF_ERR_EVENT)
		xp_set_error(error, XP_ERROR_UNSUPPORTED,
			     "not every CPU here can count '%s' (code %#" PRIx64 "); see 'xenoprof list'", event->name,
			     event->code);
	else if (call->op.error == XENOPROF_ERR_PERIOD && call->op.u.config.source == XENOPROF_SOURCE_TIMER)
		xp_set_error(error, XP_ERROR_INVALID, "the timer's period must be from %d to %d ns",
			     XENOPROF_MIN_TIMER_NS, XENOPROF_MAX_TIMER_NS);
	else if (call->op.error == XENOPROF_ERR_PERIOD)
		xp_set_error(error, XP_ERROR_INVALID,
			     "a period of %" PRIu64 " for '%s' is refused; choose one from %d to %" PRIu64
			     ", or leave it out and give a rate",
			     event->period, event->name, XENOPROF_MIN_PERIOD, plan->pmu.max_period);
	return false;
}

/* Xen measures the clock of CPUs that may be idle, and so slow. Under load none runs below its nominal rate. */
static double busy_cycles_per_second(const struct plan *plan)
{
	return MAX(plan->pmu.cycles_khz, plan->nominal_khz) * 1e3;
}

/* Count the event beside cycles for a moment, to learn how often a busy CPU meets it. */
static bool measure_rate(const struct plan *plan, const struct xenoprof_event *event, double *per_second,
			 struct xp_error *error)
{
	struct xenoprof_ioc_call call = {.op.u.config = {.source = XENOPROF_SOURCE_PMU, .nr_events = 2},
					 .events = {*event}};
	enum xp_event_kind kind;
	struct xenoprof_cpu_counts counts;
	uint64_t events = 0;
	uint64_t cycles = 0;

	if (!xp_parse_event("cycles", &plan->cpu, &call.events[1], &kind, error))
		return false;
	call.events[0].period = plan->pmu.max_period;
	call.events[1].period = plan->pmu.max_period;
	call.events[1].modes = event->modes;
	if (!submit(plan, &call, error))
		return false;
	if (!xp_device_call(plan->device, XENOPROF_OP_start, &call, error))
		return false;
	usleep(TRIAL_MICROSECONDS);
	if (!xp_device_call(plan->device, XENOPROF_OP_stop, &call, error))
		return false;

	for (unsigned int cpu = 0; xp_device_cpu_counts(plan->device, cpu, &counts); cpu++) {
		events += counts.counted[0];
		cycles += counts.counted[1];
	}
	*per_second = cycles ? (double)events / (double)cycles * busy_cycles_per_second(plan) : 0;
	return true;
}

static bool find_period(struct plan *plan, unsigned int index, struct xp_error *error)
{
	struct xenoprof_event *event = &plan->call.events[index];
	double per_second = busy_cycles_per_second(plan);

	if (plan->kinds[index] == XP_EVENT_OTHER && !measure_rate(plan, event, &per_second, error))
		return false;

	const double period = per_second / plan->hz;

	if (per_second == 0) {
		event->period = FALLBACK_PERIOD;
		xp_emit_notice(
			plan->sink, XP_NOTICE(PERIOD_GUESSED, .subject = event->name),
			"%s did not happen during a short trial, so its period is %d; set another with :period=N.",
			event->name, FALLBACK_PERIOD);
	} else {
		event->period = (uint64_t)MAX(MIN(period, (double)plan->pmu.max_period), XENOPROF_MIN_PERIOD);
	}
	return true;
}

static bool probe_pmu(struct plan *plan, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};
	const bool ok = xp_device_call(plan->device, XENOPROF_OP_probe_pmu, &call, error);

	plan->pmu = call.op.u.pmu;
	return ok;
}

/* Reports know an event by its name, so a second of the same name gets its number too. */
static void make_name_unique(struct xenoprof_event *events, uint32_t index)
{
	char *name = events[index].name;
	const size_t length = MIN(strlen(name), sizeof(events->name) - NUMBER_ROOM);

	for (uint32_t i = 0; i < index; i++) {
		if (!strcmp(events[i].name, name)) {
			snprintf(name + length, NUMBER_ROOM, "#%u", (uint8_t)(index + 1));
			return;
		}
	}
}

static bool add_event(struct plan *plan, const char *text, struct xp_error *error)
{
	const uint32_t index = plan->call.op.u.config.nr_events;

	if (index == XENOPROF_MAX_EVENTS)
		return xp_fail(error, XP_ERROR_LIMIT,
			       "there are more than %d events, and no CPU has that many counters; ask for fewer",
			       XENOPROF_MAX_EVENTS);
	if (!xp_parse_event(text, &plan->cpu, &plan->call.events[index], &plan->kinds[index], error))
		return false;
	if (plan->kinds[index] != XP_EVENT_TIMER &&
	    !xp_check_for_one_counter(&plan->call.events[index], &plan->cpu, error))
		return false;
	if (index && (plan->kinds[0] == XP_EVENT_TIMER || plan->kinds[index] == XP_EVENT_TIMER))
		return xp_fail(error, XP_ERROR_INVALID,
			       "the timer cannot be combined with another event; use cycles in its place");
	make_name_unique(plan->call.events, index);
	plan->call.op.u.config.nr_events++;
	return true;
}

static bool add_default_event(struct plan *plan, const struct xp_capture_config *config, struct xp_error *error)
{
	struct xp_error why;

	if (!probe_pmu(plan, &why)) {
		xp_emit_notice(plan->sink, XP_NOTICE(TIMER_FALLBACK), "Sampling with the timer, because %s.",
			       why.message);
		return add_event(plan, "timer", error);
	}
	if (plan->cpu.machine == XP_IA64 && !config->hz)
		return add_event(plan, IA64_DEFAULT_EVENT, error);
	return add_event(plan, "cycles", error);
}

static bool choose_events(struct plan *plan, const struct xp_capture_config *config, struct xp_error *error)
{
	struct xp_error why;

	if (xp_wants_default_event(config))
		return add_default_event(plan, config, error);
	for (const char *const *name = config->events; *name; name++)
		if (!add_event(plan, *name, error))
			return false;
	if (plan->kinds[0] != XP_EVENT_TIMER && !probe_pmu(plan, &why))
		return xp_fail(error, xp_error_code(&why),
			       "cannot count %s: %s. Leave the event out to sample with the timer.",
			       plan->call.events[0].name, why.message);
	return true;
}

bool xp_configure(int device, const struct xenoprof_info *info, const struct xp_capture_config *config,
		  unsigned int depth, struct xp_sink *sink, struct xp_error *error)
{
	struct plan plan = {
		.device = device,
		.hz = xp_config_hz(config),
		.sink = sink,
		.cpu = xp_cpu_of(info),
		.nominal_khz = info->cpu_khz,
	};
	struct xenoprof_config *wanted = &plan.call.op.u.config;

	if (!choose_events(&plan, config, error))
		return false;

	wanted->source = plan.kinds[0] == XP_EVENT_TIMER ? XENOPROF_SOURCE_TIMER : XENOPROF_SOURCE_PMU;
	wanted->depth = depth;
	wanted->stack_bytes = depth ? XENOPROF_MAX_STACK_BYTES : 0;
	for (unsigned int i = 0; i < wanted->nr_events; i++) {
		if (plan.call.events[i].period)
			continue;
		if (plan.kinds[i] == XP_EVENT_TIMER)
			plan.call.events[i].period = XP_NS_PER_SECOND / plan.hz;
		else if (!find_period(&plan, i, error))
			return false;
	}
	/* With perfmon too this comes first, since its refusals name their causes more closely. */
	if (!submit(&plan, &plan.call, error))
		return false;
	if (xp_uses_perfmon(&plan.cpu, wanted))
		return xp_perfmon_load(device, plan.call.events, wanted->nr_events, error);
	return true;
}
