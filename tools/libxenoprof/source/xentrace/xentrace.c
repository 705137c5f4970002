// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies the records that reports read from Xen's trace buffers into the recording. */
#include "recording/xentrace_merge.h"
#include "source/xentrace/buffers.h"
#include "source/xentrace/xentrace.h"

#define EXITS_MASK (TRC_SCHED_MIN | TRC_HVM_ENTRYEXIT | TRC_HVM_HANDLER | TRC_PV_ENTRY | TRC_PV_SUBCALL)

/* In a record's header: the number of its words of data. */
#define WORDS_MASK (XP_TRACE_MAX_WORDS << XP_TRACE_WORDS_SHIFT)

/* No descriptor tells when a buffer fills, so they are read often. */
enum { COLLECT_INTERVAL_MS = 20, CHUNK_SIZE = 4 << 20 };
/* For timing a record. The quickest batch is the one that nothing has disturbed. */
enum { NR_BATCHES = 8, CALLS_IN_BATCH = 16 };
/* With this much room Xen loses no record: it may need to put padding and a count of lost ones before it. */
#define ROOM_FOR_ANY_RECORD (3 * XP_TRACE_MAX_SIZE)

/* The xentrace source. */
struct tracer {
	struct xp_sink *sink;
	struct xp_trace_buffers buffers;
	struct xp_buffer records; /* not yet emitted */
	uint64_t emitted_at;
	uint32_t event_mask;
	uint64_t nr_records; /* that Xen has written, of any kind */
	double record_ns;    /* what one costs it; 0 if that could not be measured */
};

/* TRC_TRACE_CPU_CHANGE, which goes before each run of one CPU's records. */
struct cpu_change {
	uint32_t header;
	uint32_t cpu, size;
};

/* A window whose one record is padding, and so tells only the time. */
struct last_window {
	struct cpu_change change;
	uint32_t header;
	uint64_t time;
} __attribute__((packed));

/* A handler's record keeps only which MSR, port, address or hypercall it was. The rest is a guest's data. */
static unsigned int words_to_keep(uint32_t header)
{
	const enum xp_trace_event kind = xp_trace_kind(header);
	const bool is_wide = (header & XP_TRC_WIDE) && kind < XP_TRC_PV_HYPERCALL;
	const unsigned int subject_words = is_wide ? 2 : 1;

	if (kind == XP_TRC_PV_RETURN)
		return 0;
	if (kind < XP_TRC_MSR_READ)
		return xp_trace_words(header);
	return MIN(xp_trace_words(header), subject_words);
}

static void copy_record(struct xp_buffer *out, const uint8_t *data, uint32_t header)
{
	uint32_t record[XP_TRACE_MAX_SIZE / sizeof(uint32_t)];

	memcpy(record, data, xp_trace_size(header));
	record[0] = (header & ~WORDS_MASK) | words_to_keep(header) << XP_TRACE_WORDS_SHIFT;
	xp_put(out, record, xp_trace_size(record[0]));
}

/* Xen counts cons and prod modulo twice the buffer's size, to tell full from empty. */
static uint32_t bytes_between(uint32_t consumed, uint32_t produced, uint32_t size)
{
	return (produced + 2 * size - consumed) % (2 * size);
}

/* No record wraps around the buffer's end. Returns how many there were. */
static uint64_t consume(struct tracer *tracer, struct xp_trace_buffer *buffer)
{
	const uint32_t size = (uint32_t)(tracer->buffers.mapped_size - sizeof(struct t_buf));
	const uint32_t produced = buffer->mark;
	const uint8_t *data = (const uint8_t *)(buffer->shared + 1);
	const uint32_t consumed = buffer->consumed % (2 * size);
	uint32_t left = bytes_between(consumed, produced, size);
	uint32_t offset = consumed % size;
	uint64_t nr_records = 0;

	while (left) {
		const uint32_t header = (uint32_t)xp_load(data + offset, sizeof(header));
		const uint32_t length = (uint32_t)xp_trace_size(header);

		if (length > left || offset + length > size)
			break;
		if (xp_trace_is_useful(xp_trace_kind(header))) {
			copy_record(&tracer->records, data + offset, header);
			buffer->last_time = xp_trace_record_at(data + offset, header, 0, buffer->last_time).time;
		}
		offset = (offset + length) % size;
		left -= length;
		nr_records++;
	}

	const uint32_t held = bytes_between(consumed, __atomic_load_n(&buffer->shared->prod, __ATOMIC_RELAXED), size);

	if (held + ROOM_FOR_ANY_RECORD > size)
		buffer->has_filled = true;
	buffer->consumed = produced;
	__atomic_store_n(&buffer->shared->cons, produced, __ATOMIC_RELEASE);
	return nr_records;
}

static void xentrace_mark(void *state)
{
	struct tracer *tracer = state;

	xp_each (buffer, &tracer->buffers.cpus)
		if (buffer->shared)
			buffer->mark = __atomic_load_n(&buffer->shared->prod, __ATOMIC_ACQUIRE);
}

/* As far as the mark. */
static void drain(struct tracer *tracer, uint32_t cpu)
{
	struct xp_trace_buffer *buffer = &tracer->buffers.cpus.items[cpu];
	struct xp_buffer *out = &tracer->records;
	struct cpu_change change = {.header = XP_TRACE_WINDOW_HEADER, .cpu = cpu};
	const size_t start = out->size;

	if (!buffer->shared || buffer->mark == buffer->consumed)
		return;
	if (buffer->shared->cons != buffer->consumed)
		xp_emit_notice(tracer->sink, XP_NOTICE(TRACE_SHARED, .count = 1),
			       "Another program read Xen's trace buffers meanwhile, so exits may be "
			       "missing or wrongly timed.");
	xp_put(out, &change, sizeof(change));
	tracer->nr_records += consume(tracer, buffer);
	if (out->failed)
		return;

	change.size = (uint32_t)(out->size - start - sizeof(change));
	if (change.size)
		memcpy(out->data + start, &change, sizeof(change));
	else
		out->size = start;
}

static void emit_records(struct tracer *tracer)
{
	xp_emit_trace(tracer->sink, XP_CHUNK_TRACE, &tracer->records);
	tracer->records.size = 0;
	tracer->emitted_at = xp_monotonic_ns();
}

static void drain_all(struct tracer *tracer)
{
	for (uint32_t cpu = 0; cpu < tracer->buffers.cpus.count; cpu++) {
		drain(tracer, cpu);
		if (tracer->records.size >= CHUNK_SIZE)
			emit_records(tracer);
	}
}

/* The least time and the fewest records that a batch of hypercalls takes. */
struct batch {
	uint64_t ns, nr_records;
};

/* Returns the most records that any one CPU had, which is ours while we make hypercalls as fast as can be. */
static uint64_t drop_records(struct tracer *tracer)
{
	uint64_t most = 0;

	xentrace_mark(tracer);
	xp_each (buffer, &tracer->buffers.cpus) {
		const uint64_t nr_records = buffer->shared ? consume(tracer, buffer) : 0;

		most = MAX(most, nr_records);
	}
	tracer->records.size = 0;
	return most;
}

static struct batch time_hypercalls(struct tracer *tracer)
{
	const struct xp_xenctrl *xc = &tracer->buffers.xc;
	struct batch least = {.ns = UINT64_MAX, .nr_records = UINT64_MAX};

	for (int i = 0; i < NR_BATCHES; i++) {
		const uint64_t began = xp_monotonic_ns();

		for (int call = 0; call < CALLS_IN_BATCH; call++)
			xc->version(xc->handle, XENVER_version, NULL);

		const uint64_t ns = xp_monotonic_ns() - began;
		const uint64_t nr_records = drop_records(tracer);

		least.ns = MIN(least.ns, ns);
		least.nr_records = MIN(least.nr_records, nr_records);
	}
	return least;
}

/* Xen does not time its tracing. So the same hypercalls are made with it and without, to see what a record adds. */
static bool time_a_record(struct tracer *tracer, struct xp_error *error)
{
	if (!xp_trace_buffers_enable(&tracer->buffers, EXITS_MASK, error))
		return false;

	const struct batch traced = time_hypercalls(tracer);

	xp_trace_buffers_disable(&tracer->buffers);

	const struct batch plain = time_hypercalls(tracer);

	if (traced.ns > plain.ns && traced.nr_records)
		tracer->record_ns = (double)(traced.ns - plain.ns) / (double)traced.nr_records;
	return true;
}

static bool xentrace_open(void *state, const struct xp_capture_config *config, struct xp_sink *sink,
			  struct xp_error *error)
{
	struct tracer *tracer = state;

	tracer->sink = sink;
	tracer->event_mask = config->exits ? EXITS_MASK : TRC_SCHED_MIN;
	if (!xp_trace_buffers_open(&tracer->buffers, error))
		return false;
	if (!time_a_record(tracer, error))
		return false;
	xp_notifyf(&sink->notifier, XP_NOTICE(TRACE_BUFFERS_KEPT, .count = tracer->buffers.mapped_size),
		   "Xen keeps its trace buffers, of %zu KiB for each CPU, until it reboots.",
		   tracer->buffers.mapped_size / 1024);
	return true;
}

static bool xentrace_start(void *state, struct xp_error *error)
{
	struct tracer *tracer = state;

	return xp_trace_buffers_enable(&tracer->buffers, tracer->event_mask, error);
}

static void xentrace_collect(void *state)
{
	struct tracer *tracer = state;

	xentrace_mark(tracer);
	drain_all(tracer);
	if (tracer->records.size && xp_monotonic_ns() - tracer->emitted_at >= XP_NS_PER_SECOND)
		emit_records(tracer);
}

/* So that a file with no record still shows that there was a trace. */
static void xentrace_describe(void *state)
{
	const struct tracer *tracer = state;

	xp_emit_trace(tracer->sink, XP_CHUNK_TRACE, &(struct xp_buffer){0});
}

/*
 * A reader trusts each CPU only up to its last record, and a busy CPU can be silent for a whole time slice. So say
 * that it had no more. That is not sure of a buffer that has filled, since Xen owns up to a loss only in a later
 * record.
 */
static void end_every_cpu(struct tracer *tracer)
{
	struct last_window window = {
		.change = {.header = XP_TRACE_WINDOW_HEADER, .size = sizeof(window) - sizeof(window.change)},
		.header = TRC_TRACE_WRAP_BUFFER | XP_TRACE_HAS_TIME,
	};

	xp_each (buffer, &tracer->buffers.cpus)
		window.time = MAX(window.time, buffer->last_time);
	xp_each (buffer, &tracer->buffers.cpus) {
		if (buffer->last_time && !buffer->has_filled)
			xp_put(&tracer->records, &window, sizeof(window));
		buffer->last_time = 0;
		window.change.cpu++;
	}
}

static void xentrace_cut(void *state)
{
	struct tracer *tracer = state;

	drain_all(tracer);
	end_every_cpu(tracer);
	emit_records(tracer);
}

/* The rest waits for sync(), since sampling goes on until this returns. */
static bool xentrace_stop(void *state, struct xp_error *error)
{
	struct tracer *tracer = state;

	(void)error;
	xp_trace_buffers_disable(&tracer->buffers);
	return true;
}

static void xentrace_sync(void *state)
{
	xentrace_mark(state);
	xentrace_cut(state);
}

static void xentrace_get_cost(void *state, struct xp_cost *cost)
{
	const struct tracer *tracer = state;

	if (tracer->record_ns <= 0)
		cost->measured &= ~(1U << XP_COST_TRACING);
	cost->ns[XP_COST_TRACING] = (uint64_t)((double)tracer->nr_records * tracer->record_ns);
}

static void xentrace_close(void *state)
{
	struct tracer *tracer = state;

	xp_trace_buffers_close(&tracer->buffers);
	xp_buffer_free(&tracer->records);
}

const struct xp_source_ops xp_xentrace_source = {
	.name = "xentrace",
	.collect_interval_ms = COLLECT_INTERVAL_MS,
	.state_size = sizeof(struct tracer),
	.open = xentrace_open,
	.start = xentrace_start,
	.collect = xentrace_collect,
	.stop = xentrace_stop,
	.close = xentrace_close,
	.describe = xentrace_describe,
	.mark = xentrace_mark,
	.cut = xentrace_cut,
	.sync = xentrace_sync,
	.get_cost = xentrace_get_cost,
};
