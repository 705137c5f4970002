// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps a ring for each CPU, which all tracepoints write, and puts their events into the order of their times. */
#include <errno.h>
#include <sys/ioctl.h>

#include "capture/cpu.h"
#include "capture/perf_ring.h"
#include "capture/ring_budget.h"
#include "source/kvm/tracer.h"
#include "source/kvm/translator.h"
#include "source/perf/perf_events.h"
#include "source/perf/records.h"

enum { LEAST_RING_PAGES = 16, RING_PAGES = 2048 };
/* More than the longest record of ours. */
enum { RECORD_ROOM = 256 };
enum { CHUNK_SIZE = 1 << 20 };
#define CHUNK_INTERVAL_NS (XP_NS_PER_SECOND / 2)

/* PERF_RECORD_SAMPLE, with PERF_SAMPLE_TID, _TIME and _RAW. */
struct traced {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t size;
	uint8_t raw[];
};

/* One CPU's ring. */
struct traced_cpu {
	struct xp_perf_ring ring;
	uint64_t last_time; /* of its events */
	bool has_told_gap;  /* for the loss that the kernel will tell of next */
};

/* The rings, and the events that have left them. */
struct xp_tracer {
	struct xp_sink *sink;
	struct xp_tracepoints tracepoints;
	struct xp_translator translator;
	int epoll;
	size_t ring_size;
	bool is_tracing;
	XP_VECTOR(struct traced_cpu) cpus;
	XP_VECTOR(struct xp_kernel_event) events;
	uint32_t nr_taken;
	uint64_t cut_at, written_at;
};

/* The drain of one ring. */
struct drain {
	struct xp_tracer *tracer;
	uint16_t cpu;
};

static void keep(struct xp_tracer *tracer, struct xp_kernel_event event)
{
	struct xp_kernel_event *kept = xp_push(&tracer->events);

	event.order = tracer->nr_taken++;
	if (kept)
		*kept = event;
}

/* It is put where it begins. */
static void add_gap(struct xp_tracer *tracer, uint16_t number, uint64_t end, uint64_t nr_lost)
{
	const struct traced_cpu *cpu = &tracer->cpus.items[number];

	keep(tracer, (struct xp_kernel_event){.tracepoint = XP_ON_GAP,
					      .time = cpu->last_time,
					      .cpu = number,
					      .fields = {end, nr_lost, cpu->has_told_gap}});
}

static void take_record(void *context, const struct perf_event_header *header)
{
	const struct drain *drain = context;
	struct xp_tracer *tracer = drain->tracer;
	struct traced_cpu *cpu = &tracer->cpus.items[drain->cpu];
	const struct traced *traced = (const void *)header;

	if (header->type == PERF_RECORD_LOST) {
		/* It ends in its time. */
		const uint64_t end = xp_load((const uint8_t *)header + header->size - sizeof(end), sizeof(end));

		add_gap(tracer, drain->cpu, end, ((const struct xp_perf_lost *)header)->lost);
		cpu->has_told_gap = false;
	}
	if (header->type != PERF_RECORD_SAMPLE)
		return;

	struct xp_kernel_event event = {
		.time = traced->time, .pid = traced->pid, .tid = traced->tid, .cpu = drain->cpu};

	cpu->last_time = MAX(cpu->last_time, traced->time);
	if (xp_tracepoints_decode(&tracer->tracepoints, traced->raw, traced->size, &event))
		keep(tracer, event);
}

/* The kernel tells of a loss only with its next record, and by then other CPUs' events would have been trusted. */
static void drain_cpu(struct xp_tracer *tracer, uint16_t number)
{
	struct traced_cpu *cpu = &tracer->cpus.items[number];
	struct drain drain = {.tracer = tracer, .cpu = number};
	const bool is_full = xp_perf_mark(&cpu->ring) + RECORD_ROOM > cpu->ring.size;

	xp_perf_drain(&cpu->ring, take_record, &drain);
	if (!cpu->ring.page || !is_full)
		return;
	add_gap(tracer, number, xp_monotonic_ns(), 0);
	cpu->has_told_gap = true;
}

static int compare_events(const void *left, const void *right)
{
	const struct xp_kernel_event *a = left;
	const struct xp_kernel_event *b = right;

	return a->time != b->time ? XP_ORDER(a->time, b->time) : XP_ORDER((int32_t)(a->order - b->order), 0);
}

static void write_chunk(struct xp_tracer *tracer)
{
	struct xp_vcpu_trace *out = &tracer->translator.out;

	if (out->bytes.size)
		xp_emit_trace(tracer->sink, XP_CHUNK_VCPU_EVENTS, &out->bytes);
	xp_vcpu_trace_clear(out);
	tracer->written_at = xp_monotonic_ns();
}

/* That time must have passed. Later events wait, since another CPU may yet have an earlier one. */
static void collect_until(struct xp_tracer *tracer, uint64_t time)
{
	size_t nr_done = 0;

	for (size_t cpu = 0; cpu < tracer->cpus.count; cpu++)
		drain_cpu(tracer, (uint16_t)cpu);
	xp_sort(&tracer->events, compare_events);
	for (; nr_done < tracer->events.count && tracer->events.items[nr_done].time <= time; nr_done++) {
		xp_translate(&tracer->translator, &tracer->events.items[nr_done]);
		if (tracer->translator.out.bytes.size >= CHUNK_SIZE)
			write_chunk(tracer);
	}
	tracer->events.count -= nr_done;
	if (nr_done)
		memmove(tracer->events.items, tracer->events.items + nr_done,
			tracer->events.count * sizeof(*tracer->events.items));
}

static void write_until(struct xp_tracer *tracer, uint64_t time)
{
	collect_until(tracer, time);
	xp_translator_mark_time(&tracer->translator, time);
	write_chunk(tracer);
}

void xp_tracer_collect(struct xp_tracer *tracer)
{
	const uint64_t now = xp_monotonic_ns();

	if (!tracer || !tracer->is_tracing)
		return;
	if (now - tracer->written_at >= CHUNK_INTERVAL_NS)
		write_until(tracer, now);
	else
		collect_until(tracer, now);
}

void xp_tracer_mark(struct xp_tracer *tracer)
{
	if (tracer)
		tracer->cut_at = xp_monotonic_ns();
}

void xp_tracer_cut(struct xp_tracer *tracer)
{
	if (!tracer || !tracer->is_tracing)
		return;
	write_until(tracer, tracer->cut_at);
	xp_translator_begin_file(&tracer->translator, tracer->cut_at);
}

static struct perf_event_attr attr_of(const struct xp_tracer *tracer, unsigned int tracepoint)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.config = tracer->tracepoints.layouts[tracepoint].id,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.sample_id_all = 1,
		.disabled = 1,
	};
}

/* A CPU that is offline gets no ring, and that is no failure. Sets errno. */
static bool open_cpu(struct xp_tracer *tracer, unsigned int cpu)
{
	struct xp_perf_ring *ring = &tracer->cpus.items[cpu].ring;

	if (!xp_perf_open(ring, attr_of(tracer, 0), false, cpu, tracer->ring_size, tracer->epoll))
		return errno == ENODEV;
	for (unsigned int tracepoint = 1; tracepoint < tracer->tracepoints.count; tracepoint++)
		if (!xp_perf_join(ring, attr_of(tracer, tracepoint), cpu))
			return false;
	return true;
}

static bool explain_refusal(int cause, struct xp_error *error)
{
	const char *advice = "";

	if (cause == EACCES || cause == EPERM)
		advice = " Run as root, or with CAP_PERFMON.";
	else if (cause == EMFILE)
		advice = " Each CPU needs several descriptors: raise ulimit -n.";
	return xp_fail(error, cause == ENOMEM ? XP_ERROR_LIMIT : xp_errno_code(cause), "cannot trace vCPUs: %s.%s",
		       strerror(cause), advice);
}

bool xp_tracer_start(struct xp_tracer *tracer, struct xp_error *error)
{
	if (!tracer)
		return true;
	tracer->events.count = 0;
	xp_each (cpu, &tracer->cpus) {
		xp_perf_discard(&cpu->ring);
		xp_perf_switch(&cpu->ring, PERF_EVENT_IOC_ENABLE);
	}

	/* Only from here on has every CPU been traced. */
	const uint64_t now = xp_monotonic_ns();

	xp_each (cpu, &tracer->cpus)
		cpu->last_time = now;
	if (!xp_translator_start(&tracer->translator, tracer->cpus.count, now))
		return xp_no_memory(error);
	tracer->is_tracing = true;
	write_chunk(tracer);
	return true;
}

void xp_tracer_add_cpu(struct xp_tracer *tracer, unsigned int cpu)
{
	if (!tracer || !tracer->is_tracing)
		return;
	drain_cpu(tracer, (uint16_t)cpu);
	xp_perf_close(&tracer->cpus.items[cpu].ring);
	if (open_cpu(tracer, cpu))
		xp_perf_switch(&tracer->cpus.items[cpu].ring, PERF_EVENT_IOC_ENABLE);
	else
		xp_emit_notice(tracer->sink, XP_NOTICE(CPU_UNSAMPLED), "A CPU that came online was not traced: %s.",
			       strerror(errno));
	add_gap(tracer, (uint16_t)cpu, xp_monotonic_ns(), 0);
}

void xp_tracer_stop(struct xp_tracer *tracer)
{
	const uint64_t now = xp_monotonic_ns();

	if (!tracer || !tracer->is_tracing)
		return;
	xp_each (cpu, &tracer->cpus)
		xp_perf_switch(&cpu->ring, PERF_EVENT_IOC_DISABLE);
	write_until(tracer, now);
	tracer->is_tracing = false;
}

static bool read_tracepoints(struct xp_tracepoints *tracepoints, bool with_exits, struct xp_error *error)
{
	if (!xp_has_first_pids())
		return xp_fail(
			error, XP_ERROR_UNSUPPORTED,
			"the scheduler's events do not have the ids of this PID namespace; trace from outside it");
	return xp_tracepoints_read(tracepoints, XP_TRACEFS, with_exits, error);
}

bool xp_try_tracing(struct xp_error *error)
{
	struct xp_tracepoints tracepoints;

	if (!read_tracepoints(&tracepoints, true, error))
		return false;

	const int cause = xp_try_perf_timer(false, true);

	return !cause || explain_refusal(cause, error);
}

static bool set_up(struct xp_tracer *tracer, bool with_exits, size_t pages, struct xp_error *error)
{
	if (!read_tracepoints(&tracer->tracepoints, with_exits, error))
		return false;
	if (!xp_resize(&tracer->cpus, xp_nr_cpus()))
		return xp_no_memory(error);
	tracer->ring_size = xp_fit_rings(pages, tracer->cpus.count, LEAST_RING_PAGES, RING_PAGES) * XP_PAGE_SIZE;
	for (unsigned int cpu = 0; cpu < tracer->cpus.count; cpu++)
		if (!open_cpu(tracer, cpu))
			return explain_refusal(errno, error);
	return true;
}

struct xp_tracer *xp_tracer_open(struct xp_machines *machines, bool with_exits, int epoll, size_t pages,
				 struct xp_error *error)
{
	struct xp_tracer *tracer = xp_alloc(sizeof(*tracer));

	if (!tracer) {
		(void)xp_no_memory(error);
		return NULL;
	}
	*tracer = (struct xp_tracer){.sink = machines->sink, .translator.machines = machines, .epoll = epoll};
	if (!set_up(tracer, with_exits, pages, error)) {
		xp_tracer_close(tracer);
		return NULL;
	}
	return tracer;
}

void xp_tracer_close(struct xp_tracer *tracer)
{
	if (!tracer)
		return;
	xp_each (cpu, &tracer->cpus)
		xp_perf_close(&cpu->ring);
	free(tracer->cpus.items);
	free(tracer->events.items);
	xp_translator_free(&tracer->translator);
	free(tracer);
}
