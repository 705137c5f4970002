// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the state of each vCPU's thread, since the kernel tells only of what it changes to. */
#include "source/kvm/translator.h"

/* sched_switch has a bit for each way to sleep or end, and none of those for a thread that could have gone on. */
enum { ASLEEP_OR_ENDED = 0xff, ENDED = 0x30 };
/* kvm_exit's isa for Intel, whose reasons have flags above the low 16 bits; and kvm_mmio's type for a write. */
enum { ISA_VMX = 1, MMIO_WRITE = 2 };

/* A vCPU, as the trace has it. */
struct actor {
	struct xp_vcpu_id id;
	struct xp_traced_thread *thread; /* NULL if there is none */
	bool was_watched;		 /* from the start, so until its first event it was in one state */
};

static struct actor host_on(const struct xp_translator *translator, uint32_t cpu)
{
	return (struct actor){.id.vcpu = (uint16_t)cpu, .thread = &translator->host.items[cpu], .was_watched = true};
}

static struct actor actor_at(const struct xp_translator *translator, struct xp_vcpu_place place)
{
	if (!place.vcpu)
		return (struct actor){0};
	return (struct actor){
		.id = {.domain = place.machine->domain, .vcpu = xp_vcpu_number(place)},
		.thread = &place.vcpu->traced,
		.was_watched = place.vcpu->tid_found_at <= translator->started_at,
	};
}

static bool is_in(struct actor actor, enum xp_runstate state)
{
	return actor.thread->is_seen && actor.thread->state == state;
}

static void put_change(struct xp_translator *translator, struct xp_vcpu_id id, uint64_t time, uint32_t cpu,
		       enum xp_runstate from, enum xp_runstate to)
{
	const struct xp_vcpu_event event = {
		.kind = XP_VCPU_RUNSTATE, .time = time, .cpu = cpu, .runstate = {.from = from, .to = to}};

	xp_vcpu_trace_put(&translator->out, id, &event);
}

/* usual is the state that such an event shows it to have been in. */
static void change(struct xp_translator *translator, struct actor actor, const struct xp_kernel_event *event,
		   enum xp_runstate usual, enum xp_runstate to)
{
	struct xp_traced_thread *thread = actor.thread;
	enum xp_runstate from = thread->state;

	if (!thread->is_seen)
		from = actor.was_watched ? usual : XP_STATE_UNKNOWN;
	put_change(translator, actor.id, event->time, event->cpu, from, to);
	thread->is_seen = true;
	thread->state = to;
	if (to == XP_RUNNING)
		thread->cpu = event->cpu;
}

/* Once a guest has booted again, its threads do nothing more for the old domain. */
static void retire_earlier(struct xp_translator *translator, struct xp_vcpu_place place,
			   const struct xp_kernel_event *event)
{
	struct xp_machine *old = xp_machine_of_domain(translator->machines, place.machine->earlier);
	const uint16_t number = xp_vcpu_number(place);

	if (!old || !place.machine->is_restart || number >= old->vcpus.count)
		return;

	const struct actor actor =
		actor_at(translator, (struct xp_vcpu_place){.machine = old, .vcpu = &old->vcpus.items[number]});

	if (actor.thread && actor.thread->is_seen) {
		struct xp_kernel_event there = *event;

		there.cpu = (uint16_t)actor.thread->cpu;
		change(translator, actor, &there, XP_STATE_UNKNOWN, XP_STATE_UNKNOWN);
	}
}

static struct actor actor_of(struct xp_translator *translator, uint64_t tid, const struct xp_kernel_event *event)
{
	const struct xp_vcpu_place place = xp_vcpu_of_thread(translator->machines, (uint32_t)tid, event->time);

	if (place.vcpu && !place.vcpu->traced.is_seen)
		retire_earlier(translator, place, event);
	return actor_at(translator, place);
}

static enum xp_runstate state_after_switch(uint64_t bits)
{
	if (bits & ENDED)
		return XP_STATE_UNKNOWN;
	return bits & ASLEEP_OR_ENDED ? XP_BLOCKED : XP_RUNNABLE;
}

/* The idle task has the id 0. */
static void take_switch(struct xp_translator *translator, const struct xp_kernel_event *event)
{
	const struct actor previous = actor_of(translator, event->fields[0], event);
	const struct actor next = actor_of(translator, event->fields[2], event);
	const struct actor host = host_on(translator, event->cpu);
	const enum xp_runstate host_was = event->fields[0] && !previous.thread ? XP_RUNNING : XP_BLOCKED;
	const enum xp_runstate host_is = event->fields[2] && !next.thread ? XP_RUNNING : XP_BLOCKED;

	if (!translator->machines->last_domain) {
		*host.thread = (struct xp_traced_thread){.is_seen = true, .state = XP_STATE_UNKNOWN};
		return;
	}
	if (previous.thread)
		change(translator, previous, event, XP_RUNNING, state_after_switch(event->fields[1]));
	if (!is_in(host, host_is))
		change(translator, host, event, host_was, host_is);
	if (next.thread)
		change(translator, next, event, XP_RUNNABLE, XP_RUNNING);
}

/* A thread that was about to sleep is woken too, without ever having left its CPU. */
static void take_wakeup(struct xp_translator *translator, const struct xp_kernel_event *event)
{
	const struct actor actor = actor_of(translator, event->fields[0], event);

	if (actor.thread && !is_in(actor, XP_RUNNING) && !is_in(actor, XP_RUNNABLE))
		change(translator, actor, event, XP_BLOCKED, XP_RUNNABLE);
}

/* The vCPU whose thread has caused an event of KVM's. An entry shows that even for a thread that is not yet known. */
static struct actor running_actor(struct xp_translator *translator, const struct xp_kernel_event *event)
{
	struct xp_machines *machines = translator->machines;
	const struct actor host = host_on(translator, event->cpu);

	if (event->tracepoint == XP_ON_ENTRY) {
		struct xp_machine *machine = xp_machines_add(machines, event->pid, event->time);

		if (machine)
			xp_machine_add_vcpu(machines, machine, (uint32_t)event->fields[0], event->tid, event->time);
	}

	const struct actor actor = actor_of(translator, event->tid, event);

	if (!actor.thread || is_in(actor, XP_RUNNING))
		return actor;
	if (is_in(host, XP_RUNNING))
		change(translator, host, event, XP_RUNNING, XP_BLOCKED);
	change(translator, actor, event, XP_RUNNING, XP_RUNNING);
	return actor;
}

static void take_exit(struct xp_translator *translator, struct actor actor, const struct xp_kernel_event *event)
{
	const uint32_t code = (uint32_t)event->fields[0];
	const struct xp_vcpu_event exit = {
		.kind = XP_VCPU_EXIT,
		.time = event->time,
		.cpu = event->cpu,
		.exit = {.pc = event->fields[1], .reason = event->fields[2] == ISA_VMX ? code & UINT16_MAX : code},
	};
	struct xp_traced_thread *thread = actor.thread;

	xp_vcpu_trace_put(&translator->out, actor.id, &exit);
	if (thread->has_early_detail) {
		thread->early_detail.time = event->time;
		thread->early_detail.cpu = event->cpu;
		xp_vcpu_trace_put(&translator->out, actor.id, &thread->early_detail);
	}
	thread->has_early_detail = false;
	thread->in_exit = true;
}

static void take_entry(struct xp_translator *translator, struct actor actor, const struct xp_kernel_event *event)
{
	const struct xp_vcpu_event entry = {.kind = XP_VCPU_ENTRY, .time = event->time, .cpu = event->cpu};

	xp_vcpu_trace_put(&translator->out, actor.id, &entry);
	actor.thread->has_early_detail = false;
	actor.thread->in_exit = false;
}

/* On AMD, some kernels handle the commonest writes of an MSR before they trace the exit. */
static void take_detail(struct xp_translator *translator, struct actor actor, const struct xp_kernel_event *event,
			enum xp_detail kind, bool is_write)
{
	const struct xp_vcpu_event detail = {
		.kind = XP_VCPU_DETAIL,
		.time = event->time,
		.cpu = event->cpu,
		.detail = {.value = event->fields[0], .kind = kind, .is_write = is_write},
	};

	if (actor.thread->in_exit) {
		xp_vcpu_trace_put(&translator->out, actor.id, &detail);
		return;
	}
	actor.thread->has_early_detail = true;
	actor.thread->early_detail = detail;
}

static void take_kvm_event(struct xp_translator *translator, const struct xp_kernel_event *event)
{
	const struct actor actor = running_actor(translator, event);

	if (!actor.thread)
		return;
	switch (event->tracepoint) {
	case XP_ON_ENTRY:
		take_entry(translator, actor, event);
		break;
	case XP_ON_EXIT:
		take_exit(translator, actor, event);
		break;
	case XP_ON_PORT:
		take_detail(translator, actor, event, XP_DETAIL_PORT, event->fields[1]);
		break;
	case XP_ON_MMIO:
		take_detail(translator, actor, event, XP_DETAIL_MMIO, event->fields[1] == MMIO_WRITE);
		break;
	case XP_ON_FAST_MMIO:
		take_detail(translator, actor, event, XP_DETAIL_MMIO, true);
		break;
	case XP_ON_MSR:
		take_detail(translator, actor, event, XP_DETAIL_MSR, event->fields[1]);
		break;
	default:
		take_detail(translator, actor, event, XP_DETAIL_HYPERCALL, false);
		break;
	}
}

typedef void actor_visitor(struct xp_translator *translator, struct actor actor, const struct xp_kernel_event *event);

static void visit_actors(struct xp_translator *translator, actor_visitor *visit, const struct xp_kernel_event *event)
{
	for (uint32_t cpu = 0; cpu < translator->host.count; cpu++)
		visit(translator, host_on(translator, cpu), event);
	xp_each (slot, &translator->machines->by_domain) {
		if (!*slot)
			continue;
		xp_each (vcpu, &(*slot)->vcpus)
			visit(translator, actor_at(translator, (struct xp_vcpu_place){.machine = *slot, .vcpu = vcpu}),
			      event);
	}
}

/* The reader of the trace distrusts the others' states by itself. */
static void lose_track(struct xp_translator *translator, struct actor actor, const struct xp_kernel_event *gap)
{
	(void)translator;
	if (!actor.thread->is_seen || (is_in(actor, XP_RUNNING) && actor.thread->cpu == gap->cpu))
		*actor.thread = (struct xp_traced_thread){.is_seen = true, .state = XP_STATE_UNKNOWN};
}

static void take_gap(struct xp_translator *translator, const struct xp_kernel_event *event)
{
	const struct xp_vcpu_event gap = {
		.kind = XP_VCPU_GAP,
		.time = event->fields[0],
		.cpu = event->cpu,
		.gap = {.nr_lost = event->fields[1], .is_repeated = event->fields[2]},
	};

	xp_vcpu_trace_put(&translator->out, (struct xp_vcpu_id){0}, &gap);
	visit_actors(translator, lose_track, event);
}

void xp_translate(struct xp_translator *translator, const struct xp_kernel_event *event)
{
	/* CPUs are switched on one by one, and the trace begins when all are. */
	if (event->time < translator->started_at)
		return;
	if (event->tracepoint == XP_ON_SWITCH)
		take_switch(translator, event);
	else if (event->tracepoint == XP_ON_WAKEUP)
		take_wakeup(translator, event);
	else if (event->tracepoint == XP_ON_GAP)
		take_gap(translator, event);
	else
		take_kvm_event(translator, event);
}

void xp_translator_mark_time(struct xp_translator *translator, uint64_t time)
{
	for (uint32_t cpu = 0; cpu < translator->host.count; cpu++)
		xp_vcpu_trace_put(&translator->out, (struct xp_vcpu_id){0},
				  &(struct xp_vcpu_event){.kind = XP_VCPU_OTHER, .time = time, .cpu = cpu});
}

static void repeat_state(struct xp_translator *translator, struct actor actor, const struct xp_kernel_event *now)
{
	const struct xp_traced_thread *thread = actor.thread;

	if (thread->is_seen && thread->state != XP_STATE_UNKNOWN)
		put_change(translator, actor.id, now->time, thread->cpu, XP_STATE_UNKNOWN, thread->state);
}

void xp_translator_begin_file(struct xp_translator *translator, uint64_t time)
{
	xp_translator_mark_time(translator, time);
	visit_actors(translator, repeat_state, &(struct xp_kernel_event){.time = time});
}

static void forget_state(struct xp_translator *translator, struct actor actor, const struct xp_kernel_event *event)
{
	(void)translator, (void)event;
	*actor.thread = (struct xp_traced_thread){0};
}

bool xp_translator_start(struct xp_translator *translator, size_t nr_cpus, uint64_t time)
{
	if (!xp_resize(&translator->host, nr_cpus))
		return false;
	translator->started_at = time;
	visit_actors(translator, forget_state, NULL);
	xp_translator_mark_time(translator, time);
	return true;
}

void xp_translator_free(struct xp_translator *translator)
{
	xp_buffer_free(&translator->out.bytes);
	free(translator->host.items);
}
