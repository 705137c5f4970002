// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses between counters and the timer, and finds the period for a wanted rate. */
#include <inttypes.h>
#include <unistd.h>

#include "capture/events.h"

enum { TRIAL_MICROSECONDS = 100000, STACK_BYTES = 12288, FALLBACK_PERIOD = 10000 };

#define IA64_DEFAULT_EVENT "CPU_CYCLES:1000000:0:1:1"

struct plan {
	int device;
	unsigned int hz;
	struct xp_sink *output;
	struct xp_cpu cpu;
	struct xenoprof_pmu pmu;
	struct xenoprof_ioc_call call;
	enum xp_event_kind kinds[XENOPROF_MAX_EVENTS];
};

static bool submit(const struct plan *plan, struct xenoprof_ioc_call *call, struct xp_error *error)
{
	if (xp_device_call(plan->device, XENOPROF_OP_configure, call, error))
		return true;

	const struct xenoprof_event *event = &call->events[call->op.detail % XENOPROF_MAX_EVENTS];

	if (call->op.error == XENOPROF_ERR_EVENT_COUNT)
		xp_set_error(error, XP_ERROR_TODO,
			     "%u events do not fit the %u free counters of this CPU; ask for fewer",
			     call->op.u.config.nr_events, call->op.detail);
	else if (call->op.error == XENOPROF_ERR_EVENT)
		xp_set_error(error, XP_ERROR_TODO,
			     "not every CPU here can count '%s' (code %#" PRIx64 "); see 'xenoprof list'", event->name,
			     event->code);
	else if (call->op.error == XENOPROF_ERR_PERIOD && call->op.u.config.source == XENOPROF_SOURCE_TIMER)
		xp_set_error(error, XP_ERROR_TODO, "the timer's period must be from %d to %d ns", XENOPROF_MIN_TIMER_NS,
			     XENOPROF_MAX_TIMER_NS);
	else if (call->op.error == XENOPROF_ERR_PERIOD)
		xp_set_error(error, XP_ERROR_TODO,
			     "a period of %" PRIu64 " for '%s' is refused; choose one from %d to %" PRIu64
			     ", or leave it out and give a rate",
			     event->period, event->name, XENOPROF_MIN_PERIOD, plan->pmu.max_period);
	return false;
}

/* Count the event beside cycles for a moment, to learn how often a busy CPU meets it. */
static bool measure_rate(const struct plan *plan, const struct xenoprof_event *event, double *per_second,
			 struct xp_error *error)
{
	struct xenoprof_ioc_call call = {.op.u.config = {.source = XENOPROF_SOURCE_PMU, .nr_events = 2},
					 .events = {*event}};
	enum xp_event_kind kind;
	uint64_t events = 0, cycles = 0;

	if (!xp_parse_event("cycles", &plan->cpu, &call.events[1], &kind, error))
		return false;
	call.events[0].period = call.events[1].period = plan->pmu.max_period;
	call.events[1].modes = event->modes;
	if (!submit(plan, &call, error) || !xp_device_call(plan->device, XENOPROF_OP_start, &call, error))
		return false;
	usleep(TRIAL_MICROSECONDS);
	if (!xp_device_call(plan->device, XENOPROF_OP_stop, &call, error))
		return false;

	for (call.op.u.cpu.cpu = 0; xp_device_call(plan->device, XENOPROF_OP_get_cpu, &call, NULL);
	     call.op.u.cpu.cpu++) {
		events += call.op.u.cpu.counted[0];
		cycles += call.op.u.cpu.counted[1];
	}
	*per_second = cycles ? (double)events / (double)cycles * plan->pmu.cycles_khz * 1e3 : 0;
	return true;
}

static bool find_period(struct plan *plan, unsigned int index, struct xp_error *error)
{
	struct xenoprof_event *event = &plan->call.events[index];
	double per_second = plan->pmu.cycles_khz * 1e3;

	if (plan->kinds[index] == XP_EVENT_OTHER && !measure_rate(plan, event, &per_second, error))
		return false;

	const double period = per_second / plan->hz;

	if (per_second == 0) {
		event->period = FALLBACK_PERIOD;
		xp_emit_notice(
			plan->output, XP_NOTICE(OTHER),
			"%s did not happen during a short trial, so its period is %d; set another with :period=N.",
			event->name, FALLBACK_PERIOD);
	} else {
		event->period = (uint64_t)MAX(MIN(period, (double)plan->pmu.max_period), XENOPROF_MIN_PERIOD);
	}
	return true;
}

static bool probe(struct plan *plan, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};
	const bool ok = xp_device_call(plan->device, XENOPROF_OP_probe_pmu, &call, error);

	plan->pmu = call.op.u.pmu;
	return ok;
}

static bool add_event(struct plan *plan, const char *text, struct xp_error *error)
{
	uint32_t *count = &plan->call.op.u.config.nr_events;

	if (*count == XENOPROF_MAX_EVENTS)
		return xp_fail(error, XP_ERROR_TODO,
			       "there are more than %d events, and no CPU has that many counters; ask for fewer",
			       XENOPROF_MAX_EVENTS);
	if (!xp_parse_event(text, &plan->cpu, &plan->call.events[*count], &plan->kinds[*count], error))
		return false;
	if (*count && (plan->kinds[0] == XP_EVENT_TIMER || plan->kinds[*count] == XP_EVENT_TIMER))
		return xp_fail(error, XP_ERROR_TODO,
			       "the timer cannot be combined with another event; use cycles in its place");

	/* Reports know an event by its name. */
	struct xenoprof_event *event = &plan->call.events[*count];

	for (uint32_t i = 0; i < *count; i++)
		if (!strcmp(plan->call.events[i].name, event->name))
			sprintf(event->name + MIN(strlen(event->name), sizeof(event->name) - 8), "#%u",
				(*count + 1) % 100);
	++*count;
	return true;
}

static bool choose_events(struct plan *plan, const struct xp_capture_config *options, struct xp_error *error)
{
	const char *const *names = options->events;
	struct xp_error why;

	if (xp_wants_default_event(options)) {
		if (probe(plan, &why))
			return add_event(plan, plan->cpu.is_ia64 && !options->hz ? IA64_DEFAULT_EVENT : "cycles",
					 error);
		xp_emit_notice(plan->output, XP_NOTICE(OTHER), "Sampling with the timer, because %s.", why.message);
		return add_event(plan, "timer", error);
	}

	for (; *names; names++)
		if (!add_event(plan, *names, error))
			return false;
	return plan->kinds[0] == XP_EVENT_TIMER || probe(plan, &why) ||
	       xp_fail(error, XP_ERROR_TODO, "cannot count %s: %s. Leave the event out to sample with the timer.",
		       plan->call.events[0].name, why.message);
}

bool xp_configure(int device, const struct xp_cpu *cpu, const struct xp_capture_config *options, struct xp_sink *output,
		  struct xp_error *error)
{
	struct plan plan = {
		.device = device, .hz = options->hz ? options->hz : XP_DEFAULT_HZ, .output = output, .cpu = *cpu};
	struct xenoprof_config *config = &plan.call.op.u.config;

	if (!choose_events(&plan, options, error))
		return false;

	config->source = plan.kinds[0] == XP_EVENT_TIMER ? XENOPROF_SOURCE_TIMER : XENOPROF_SOURCE_PMU;
	config->depth = cpu->is_ia64 ? 0 : options->depth;
	config->stack_bytes = config->depth ? STACK_BYTES : 0;
	for (unsigned int i = 0; i < config->nr_events; i++) {
		if (plan.call.events[i].period)
			continue;
		if (plan.kinds[i] == XP_EVENT_TIMER)
			plan.call.events[i].period = XP_NS_PER_SECOND / plan.hz;
		else if (!find_period(&plan, i, error))
			return false;
	}
	/* On ia64 too this comes first, since its refusals name their causes more closely than perfmon's. */
	return submit(&plan, &plan.call, error) &&
	       (!cpu->is_ia64 || config->source != XENOPROF_SOURCE_PMU ||
		xp_perfmon_load(device, plan.call.events, config->nr_events, error));
}
