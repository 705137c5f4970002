// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs each exit with its entry, and adds up each vCPU's time in each run state. Nothing is timed across a gap. */
#include "analysis/trace/follow.h"

/* Half a day or more, in cycles. Only a damaged time stamp makes the handling of an exit so long. */
#define IMPOSSIBLE_HANDLING (UINT64_C(1) << 48)

/* The state of one pass through a stream. */
struct follower {
	const struct xp_event_stream *stream;
	struct xp_trace_visitor visitor;
	struct xp_trace_totals totals; /* its vCPUs have the stream's indexes */
	uint64_t first_time, last_time;
	uint64_t last_gap_end;
	struct xp_trace_window window;
	uint64_t from, until; /* the same as times, once the first is known */
};

static bool is_in_window(const struct follower *follower, uint64_t time)
{
	return time >= follower->from && (time < follower->until || follower->until == XP_FOREVER);
}

/* How much of the time between the two is in the window. */
static uint64_t time_in_window(const struct follower *follower, uint64_t since, uint64_t time)
{
	since = MAX(since, follower->from);
	time = MIN(time, follower->until);
	return time > since ? time - since : 0;
}

/* Add the stream's vCPUs as far as that index. */
static bool add_vcpus(struct follower *follower, uint32_t index)
{
	struct xp_trace_totals *totals = &follower->totals;

	while (totals->vcpus.count <= index) {
		const struct xp_vcpu_id id = xp_event_stream_vcpu(follower->stream, (uint32_t)totals->vcpus.count);
		struct xp_traced_vcpu *vcpu = xp_push(&totals->vcpus);

		if (!vcpu)
			return false;
		vcpu->domain = id.domain;
		vcpu->id = id.vcpu;
		vcpu->state = XP_STATE_UNKNOWN;
		vcpu->state_since = follower->first_time;
	}
	return true;
}

/* Give up on the exit that the vCPU is in, if any. */
static void drop_exit(struct follower *follower, struct xp_traced_vcpu *vcpu)
{
	if (!vcpu->in_exit)
		return;
	if (is_in_window(follower, vcpu->exit_time))
		follower->totals.unmatched++;
	vcpu->in_exit = false;
}

/* Whether the state that it is now said to leave is the one that it was last seen to enter. */
static bool could_be_in(const struct xp_traced_vcpu *vcpu, enum xp_runstate state)
{
	return vcpu->state == state || vcpu->state == XP_STATE_UNKNOWN;
}

static bool visit_stretch(const struct follower *follower, const struct xp_traced_vcpu *vcpu, struct xp_stretch stretch)
{
	const uint64_t since = MAX(stretch.since, follower->from);
	const uint64_t until = MIN(stretch.until, follower->until);
	const bool is_instant = stretch.since == stretch.until && !stretch.is_first && !stretch.is_last;

	if (!follower->visitor.stretch || until < since || (until == since && !is_instant))
		return true;
	stretch.length = stretch.until - stretch.since;
	stretch.since = since - follower->first_time;
	stretch.until = until - follower->first_time;
	return follower->visitor.stretch(follower->visitor.context, vcpu, &stretch);
}

/* Add the time for which the vCPU has been in a state, if that is sure. The caller gives all but its beginning. */
static bool end_state(const struct follower *follower, struct xp_traced_vcpu *vcpu, struct xp_stretch stretch)
{
	/* A trace can begin with events that have no time. */
	stretch.since = MAX(vcpu->state_since, follower->first_time);
	stretch.is_first = vcpu->state == XP_STATE_UNKNOWN;

	if (stretch.state >= XP_COUNT(vcpu->times) || !could_be_in(vcpu, stretch.state))
		return true;
	/* A gap on any CPU may hide a waking. The end of a run can be hidden only on its own, which follow_gap() sees.
	 */
	if (vcpu->state_since < follower->last_gap_end && vcpu->state != XP_RUNNING)
		return true;
	vcpu->times[stretch.state] += time_in_window(follower, stretch.since, stretch.until);
	return visit_stretch(follower, vcpu, stretch);
}

/* How a PV hypercall is seen to end. */
enum call_end { CALL_LOST, CALL_OVER, CALL_ENDS };

static bool end_call(const struct follower *follower, struct xp_traced_vcpu *vcpu, enum call_end end, uint64_t time)
{
	struct xp_pv_call *call = &vcpu->call;

	if (!vcpu->in_call)
		return true;
	vcpu->in_call = false;
	call->elapsed = time - vcpu->call_time;
	call->is_bounded = end != CALL_LOST && vcpu->call_time && call->elapsed < IMPOSSIBLE_HANDLING;
	call->is_timed = call->is_bounded && end == CALL_ENDS && vcpu->has_returns;
	return follower->visitor.pv_hypercall(follower->visitor.context, vcpu, call);
}

static bool follow_hypercall(const struct follower *follower, struct xp_traced_vcpu *vcpu,
			     const struct xp_vcpu_event *event)
{
	if (!end_call(follower, vcpu, event->hypercall.in_multicall ? CALL_ENDS : CALL_OVER, event->time))
		return false;
	/* It may have no time of its own. */
	vcpu->in_call = follower->visitor.pv_hypercall && is_in_window(follower, follower->last_time);
	vcpu->call_time = event->time;
	vcpu->call.number = event->hypercall.number;
	vcpu->call.in_multicall = event->hypercall.in_multicall;
	return true;
}

static bool follow_runstate(struct follower *follower, struct xp_traced_vcpu *vcpu, const struct xp_vcpu_event *event)
{
	const enum xp_runstate from = event->runstate.from;
	const enum xp_runstate to = event->runstate.to;
	const struct xp_stretch stretch = {
		.state = from,
		.until = event->time,
		.cpu = from == XP_RUNNING || to == XP_RUNNING ? event->cpu : XP_NONE,
	};

	if (!could_be_in(vcpu, from))
		drop_exit(follower, vcpu);
	if (vcpu->in_exit && from != XP_RUNNING && event->time > vcpu->state_since)
		vcpu->exit.descheduled += event->time - vcpu->state_since;
	if (!end_call(follower, vcpu, from == XP_RUNNING ? CALL_OVER : CALL_LOST, event->time))
		return false;
	if (!end_state(follower, vcpu, stretch))
		return false;
	vcpu->state = to;
	vcpu->state_since = event->time;

	if (from == XP_RUNNING || to == XP_RUNNING)
		vcpu->has_run = true;
	if (to == XP_RUNNING)
		vcpu->cpu = event->cpu;
	else
		vcpu->has_left_cpu = true;
	if (event->runstate.displaced != XP_NONE)
		drop_exit(follower, &follower->totals.vcpus.items[event->runstate.displaced]);
	return true;
}

static bool follow_gap(struct follower *follower, const struct xp_vcpu_event *event)
{
	/* An earlier event has added any vCPU that ran here. */
	if (event->vcpu < follower->totals.vcpus.count) {
		struct xp_traced_vcpu *vcpu = &follower->totals.vcpus.items[event->vcpu];

		drop_exit(follower, vcpu);
		vcpu->state = XP_STATE_UNKNOWN;
		if (!end_call(follower, vcpu, CALL_LOST, 0))
			return false;
	}
	if (event->time >= follower->from && follower->last_time <= follower->until) {
		follower->totals.gaps += !event->gap.is_repeated;
		follower->totals.lost_records += event->gap.nr_lost;
	}
	follower->last_gap_end = MAX(follower->last_gap_end, event->time);

	if (event->gap.next_vcpu == XP_NONE)
		return true;
	return add_vcpus(follower, event->gap.next_vcpu);
}

static void follow_exit(struct follower *follower, struct xp_traced_vcpu *vcpu, const struct xp_vcpu_event *event)
{
	drop_exit(follower, vcpu);
	vcpu->in_exit = true;
	vcpu->has_left_cpu = false;
	vcpu->exit_time = event->time;
	vcpu->cpu = event->cpu;
	vcpu->exit.reason = event->exit.reason;
	vcpu->exit.pc = event->exit.pc;
	vcpu->exit.has_detail = 0;
	vcpu->exit.is_write = 0;
	vcpu->exit.descheduled = 0;

	follower->totals.has_exits = true;
	follower->totals.highest_reason = MAX(follower->totals.highest_reason, event->exit.reason);
}

static void follow_detail(struct xp_exit *exit, const struct xp_vcpu_event *event)
{
	const unsigned int bit = 1U << event->detail.kind;

	exit->details[event->detail.kind] = event->detail.value;
	exit->has_detail |= bit;
	if (event->detail.is_write)
		exit->is_write |= bit;
	else
		exit->is_write &= ~bit;
}

/* Whether this entry is sure to be the end of the vCPU's exit, and their times make sense. */
static bool can_time_exit(const struct follower *follower, const struct xp_traced_vcpu *vcpu,
			  const struct xp_vcpu_event *entry)
{
	const uint64_t elapsed = entry->time - vcpu->exit_time;

	if (!vcpu->exit_time || entry->time < vcpu->exit_time)
		return false;
	if (vcpu->exit.descheduled > elapsed || elapsed - vcpu->exit.descheduled >= IMPOSSIBLE_HANDLING)
		return false;
	/* It has moved to this CPU unseen. */
	if (vcpu->cpu != entry->cpu)
		return false;
	/* While it was off its CPU, it may have run unseen in another CPU's gap. */
	return !vcpu->has_left_cpu || vcpu->exit_time >= follower->last_gap_end;
}

static bool follow_entry(struct follower *follower, struct xp_traced_vcpu *vcpu, const struct xp_vcpu_event *event)
{
	if (!vcpu->in_exit)
		return true;
	if (!can_time_exit(follower, vcpu, event)) {
		drop_exit(follower, vcpu);
		return true;
	}
	vcpu->in_exit = false;
	if (!follower->visitor.exit || !is_in_window(follower, vcpu->exit_time))
		return true;
	vcpu->exit.handling = event->time - vcpu->exit_time - vcpu->exit.descheduled;
	return follower->visitor.exit(follower->visitor.context, vcpu, &vcpu->exit);
}

static void set_first_time(struct follower *follower, uint64_t time)
{
	follower->first_time = time;
	follower->from = follower->window.from ? xp_saturating_sum(time, follower->window.from) : 0;
	follower->until = xp_saturating_sum(time, follower->window.until);
}

static bool follow_event(struct follower *follower, const struct xp_vcpu_event *event)
{
	struct xp_trace_totals *totals = &follower->totals;

	if (event->kind == XP_VCPU_GAP)
		return follow_gap(follower, event);
	if (!follower->first_time)
		set_first_time(follower, event->time);
	follower->last_time = MAX(follower->last_time, event->time);
	if (event->kind == XP_VCPU_OTHER)
		return true;

	if (event->vcpu >= totals->vcpus.count && !add_vcpus(follower, event->vcpu))
		return false;

	struct xp_traced_vcpu *vcpu = &totals->vcpus.items[event->vcpu];

	if (event->kind == XP_VCPU_RUNSTATE)
		return follow_runstate(follower, vcpu, event);

	/* Only a running vCPU can do any of the rest. */
	vcpu->has_run = true;
	switch (event->kind) {
	case XP_VCPU_EXIT:
		follow_exit(follower, vcpu, event);
		return true;
	case XP_VCPU_ENTRY:
		return follow_entry(follower, vcpu, event);
	case XP_VCPU_DETAIL:
		follow_detail(&vcpu->exit, event);
		return true;
	case XP_VCPU_RETURN:
		vcpu->has_returns = true;
		return end_call(follower, vcpu, CALL_ENDS, event->time);
	default:
		return follow_hypercall(follower, vcpu, event);
	}
}

static bool follow_stream(struct follower *follower, struct xp_event_stream *stream)
{
	struct xp_vcpu_event event;

	while (stream->next(stream, &event))
		if (!follow_event(follower, &event))
			return false;
	return !xp_out_of_memory();
}

/* A vCPU that is running at the end is known to run only as long as its own CPU's trace goes on. */
static bool end_all_states(struct follower *follower)
{
	xp_each (vcpu, &follower->totals.vcpus) {
		struct xp_stretch stretch = {
			.state = vcpu->state,
			.until = follower->last_time,
			.is_last = true,
			.cpu = XP_NONE,
		};

		if (vcpu->state == XP_RUNNING) {
			stretch.until = follower->stream->cpu_end_times.items[vcpu->cpu];
			stretch.cpu = vcpu->cpu;
		}
		drop_exit(follower, vcpu);
		if (!end_call(follower, vcpu, CALL_LOST, 0) || !end_state(follower, vcpu, stretch))
			return false;
	}
	return true;
}

bool xp_follow_trace(struct xp_event_stream *stream, struct xp_trace_window window,
		     const struct xp_trace_visitor *visitor, struct xp_trace_totals *totals)
{
	struct follower follower = {.stream = stream, .visitor = *visitor, .window = window, .until = XP_FOREVER};
	bool ok = follow_stream(&follower, stream);

	if (ok)
		ok = end_all_states(&follower);
	follower.totals.start = window.from;
	follower.totals.duration = time_in_window(&follower, follower.first_time, follower.last_time);
	*totals = follower.totals;
	return ok;
}
