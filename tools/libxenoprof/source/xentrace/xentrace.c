// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies the records that reports read from Xen's trace buffers into the recording. */
#include "recording/xentrace.h"
#include "source/xentrace/buffers.h"
#include "source/xentrace/xentrace.h"

#define EVENT_MASK (TRC_SCHED_MIN | TRC_HVM_ENTRYEXIT | TRC_HVM_HANDLER | TRC_PV_ENTRY | TRC_PV_SUBCALL)

/* In a record's header: the number of its words of data. */
#define WORDS_SHIFT 28
#define WORDS_MASK (UINT32_C(7) << WORDS_SHIFT)

/* No descriptor tells when a buffer fills, so they are read often. */
enum { COLLECT_INTERVAL_MS = 20, CHUNK_SIZE = 4 << 20 };

/* The xentrace source. */
struct tracer {
	struct xp_sink *sink;
	struct xp_trace_buffers buffers;
	struct xp_buffer records; /* not yet emitted */
	uint64_t emitted_at;
};

/* TRC_TRACE_CPU_CHANGE, which goes before each run of one CPU's records. */
struct cpu_change {
	uint32_t header;
	uint32_t cpu, size;
};

/* A handler's record keeps only which MSR, port, address or hypercall it was. The rest is a guest's data. */
static unsigned int words_to_keep(uint32_t header)
{
	const enum xp_trace_event kind = xp_trace_kind(header);
	const bool is_wide = (header & XP_TRC_WIDE) && kind < XP_TRC_PV_HYPERCALL;
	const unsigned int subject_words = is_wide ? 2 : 1;

	if (kind < XP_TRC_MSR_READ)
		return xp_trace_words(header);
	return MIN(xp_trace_words(header), subject_words);
}

static void copy_record(struct xp_buffer *out, const uint8_t *data, uint32_t header)
{
	uint32_t record[XP_TRACE_MAX_SIZE / sizeof(uint32_t)];

	memcpy(record, data, xp_trace_size(header));
	record[0] = (header & ~WORDS_MASK) | words_to_keep(header) << WORDS_SHIFT;
	xp_put(out, record, xp_trace_size(record[0]));
}

/* Xen counts cons and prod modulo twice the buffer's size, to tell full from empty. No record wraps around its end. */
static void consume(struct tracer *tracer, struct xp_trace_buffer *buffer)
{
	const uint32_t size = (uint32_t)(tracer->buffers.mapped_size - sizeof(struct t_buf));
	const uint32_t produced = buffer->mark;
	const uint8_t *data = (const uint8_t *)(buffer->shared + 1);
	const uint32_t consumed = buffer->consumed % (2 * size);
	uint32_t left = (produced + 2 * size - consumed) % (2 * size);
	uint32_t offset = consumed % size;

	while (left) {
		const uint32_t header = (uint32_t)xp_load(data + offset, sizeof(header));
		const uint32_t length = (uint32_t)xp_trace_size(header);

		if (length > left || offset + length > size)
			break;
		if (xp_trace_is_useful(xp_trace_kind(header)))
			copy_record(&tracer->records, data + offset, header);
		offset = (offset + length) % size;
		left -= length;
	}
	buffer->consumed = produced;
	__atomic_store_n(&buffer->shared->cons, produced, __ATOMIC_RELEASE);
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
	struct cpu_change change = {.header = XP_TRC_CPU_CHANGE | 2U << WORDS_SHIFT, .cpu = cpu};
	const size_t start = out->size;

	if (!buffer->shared || buffer->mark == buffer->consumed)
		return;
	if (buffer->shared->cons != buffer->consumed)
		xp_emit_notice(tracer->sink, XP_NOTICE(TRACE_SHARED, .count = 1),
			       "Another program read Xen's trace buffers meanwhile, so exits may be "
			       "missing or wrongly timed.");
	xp_put(out, &change, sizeof(change));
	consume(tracer, buffer);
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
	xp_emit_trace(tracer->sink, &tracer->records);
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

static bool xentrace_open(void *state, const struct xp_capture_config *config, struct xp_sink *sink,
			  struct xp_error *error)
{
	struct tracer *tracer = state;

	(void)config;
	tracer->sink = sink;
	if (!xp_trace_buffers_open(&tracer->buffers, error))
		return false;
	xp_notifyf(&sink->notifier, XP_NOTICE(TRACE_BUFFERS_KEPT, .count = tracer->buffers.mapped_size),
		   "Xen keeps its trace buffers, of %zu KiB for each CPU, until it reboots.",
		   tracer->buffers.mapped_size / 1024);
	return true;
}

static bool xentrace_start(void *state, struct xp_error *error)
{
	struct tracer *tracer = state;

	return xp_trace_buffers_enable(&tracer->buffers, EVENT_MASK, error);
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

	xp_emit_trace(tracer->sink, &(struct xp_buffer){0});
}

static void xentrace_cut(void *state)
{
	struct tracer *tracer = state;

	drain_all(tracer);
	emit_records(tracer);
}

static bool xentrace_stop(void *state, struct xp_error *error)
{
	struct tracer *tracer = state;

	(void)error;
	xp_trace_buffers_disable(&tracer->buffers);
	xentrace_collect(tracer);
	emit_records(tracer);
	return true;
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
};
