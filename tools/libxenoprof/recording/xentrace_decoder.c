// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns Xen's trace records into vCPU events.
 *
 * Only the scheduler's records name a vCPU. Every other is about whichever one was running on its CPU, so the
 * decoder keeps track of that.
 */
#include "recording/xentrace_decoder.h"
#include "recording/xentrace_merge.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Most records are a 64-bit guest's entries and exits. An exit's three words are its reason and the PC. */
#define USUAL_ENTRY (XP_TRC_ENTRY | XP_TRACE_HAS_TIME)
#define USUAL_EXIT (XP_TRC_EXIT | XP_TRC_WIDE | 3U << XP_TRACE_WORDS_SHIFT | XP_TRACE_HAS_TIME)
#define USUAL_SVM_EXIT (XP_TRC_SVM_EXIT | XP_TRC_WIDE | 3U << XP_TRACE_WORDS_SHIFT | XP_TRACE_HAS_TIME)

enum {
	/* The bits above these say which of its arguments follow. */
	HYPERCALL_NUMBER_MASK = 0xfffff,
	/* AMD has a few negative exit codes. In any other code, the bits above the low 16 are Intel's flags. */
	LOWEST_AMD_CODE = -16,
};

/* A stream, and the state behind it. */
struct decoder {
	struct xp_event_stream stream; /* first, so that a pointer to it is one to the decoder */
	struct xp_merge merge;
	uint32_t *running; /* for each CPU: the index of its vCPU, or XP_NONE */
};

/* XP_NONE if memory has run out. */
static uint32_t vcpu_index(struct decoder *decoder, uint16_t domain, uint16_t vcpu)
{
	const struct xp_vcpu_id id = {.domain = domain, .vcpu = vcpu};

	return xp_intern(&decoder->stream.vcpus, &id, sizeof(id));
}

/* The scheduler names a vCPU in one word, with the domain in the upper half. */
static uint32_t scheduled_vcpu_index(struct decoder *decoder, uint32_t word)
{
	return vcpu_index(decoder, (uint16_t)(word >> 16), (uint16_t)word);
}

/* Tracing may begin, or resume after a gap, while a vCPU runs. Its leaving the CPU later shows which it was. */
static __attribute__((noinline)) bool identify_running_vcpu(struct decoder *decoder, struct xp_vcpu_event *event)
{
	uint32_t word;

	if (xp_merge_peek_vcpu(&decoder->merge, &word))
		event->vcpu = scheduled_vcpu_index(decoder, word);
	else
		event->vcpu = vcpu_index(decoder, XP_UNKNOWN_DOMAIN, (uint16_t)event->cpu);
	decoder->running[event->cpu] = event->vcpu;
	return event->vcpu != XP_NONE;
}

static inline uint64_t address_at(const struct xp_trace_record *record, unsigned int index)
{
	const uint64_t low = xp_trace_word(record, index);

	if (!(record->header & XP_TRC_WIDE))
		return low;
	return low | (uint64_t)xp_trace_word(record, index + 1) << 32;
}

static inline void decode_exit(const struct xp_trace_record *record, struct xp_vcpu_event *event)
{
	const uint32_t code = xp_trace_word(record, 0);

	event->kind = XP_VCPU_EXIT;
	event->exit.reason = code >= (uint32_t)LOWEST_AMD_CODE ? code : code & UINT16_MAX;
	event->exit.pc = address_at(record, 1);
}

static inline void decode_detail(const struct xp_trace_record *record, enum xp_detail kind, bool is_write,
				 struct xp_vcpu_event *event)
{
	event->kind = XP_VCPU_DETAIL;
	event->detail.kind = kind;
	event->detail.is_write = is_write;
	event->detail.value = address_at(record, 0);
}

static inline void decode_hypercall(const struct xp_trace_record *record, bool in_multicall,
				    struct xp_vcpu_event *event)
{
	event->kind = XP_VCPU_HYPERCALL;
	event->hypercall.number = xp_trace_word(record, 0) & HYPERCALL_NUMBER_MASK;
	event->hypercall.in_multicall = in_multicall;
}

static enum xp_runstate runstate_of(unsigned int xen_state)
{
	static const enum xp_runstate states[] = {XP_RUNNING, XP_RUNNABLE, XP_BLOCKED};

	return xen_state < XP_COUNT(states) ? states[xen_state] : XP_OFFLINE;
}

static bool decode_runstate(struct decoder *decoder, uint32_t header, uint32_t word, struct xp_vcpu_event *event)
{
	uint32_t *running = &decoder->running[event->cpu];

	event->kind = XP_VCPU_RUNSTATE;
	event->vcpu = scheduled_vcpu_index(decoder, word);
	event->runstate.from = runstate_of(xp_trace_old_state(header));
	event->runstate.to = runstate_of(xp_trace_new_state(header));
	event->runstate.displaced = XP_NONE;

	if (event->runstate.to == XP_RUNNING) {
		if (*running != event->vcpu)
			event->runstate.displaced = *running;
		*running = event->vcpu;
	} else if (*running == event->vcpu) {
		*running = XP_NONE;
	}
	return event->vcpu != XP_NONE;
}

static inline bool decode_gap(struct decoder *decoder, const struct xp_trace_record *record,
			      struct xp_vcpu_event *event)
{
	uint32_t *running = &decoder->running[event->cpu];
	/* Unlike the scheduler's word, this has the domain in its lower half. */
	const uint32_t word = xp_trace_word(record, 1);

	event->kind = XP_VCPU_GAP;
	event->vcpu = *running;
	event->gap.nr_lost = xp_trace_word(record, 0);
	event->gap.next_vcpu = XP_NONE;
	event->gap.is_repeated = false;
	if (xp_trace_words(record->header) > 1)
		event->gap.next_vcpu = vcpu_index(decoder, (uint16_t)word, (uint16_t)(word >> 16));
	*running = event->gap.next_vcpu;
	return !xp_out_of_memory();
}

/* False if memory has run out. */
static ALWAYS_INLINE bool decode(struct decoder *decoder, const struct xp_trace_record *record,
				 struct xp_vcpu_event *event)
{
	const enum xp_trace_event kind = xp_trace_kind(record->header);

	event->time = record->time;
	event->cpu = record->cpu;
	switch (kind) {
	case XP_TRC_ENTRY:
		event->kind = XP_VCPU_ENTRY;
		break;
	case XP_TRC_SVM_EXIT:
		decoder->stream.is_surely_amd = true;
		decode_exit(record, event);
		break;
	case XP_TRC_EXIT:
		decode_exit(record, event);
		break;
	case XP_TRC_MSR_READ:
	case XP_TRC_MSR_WRITE:
		decode_detail(record, XP_DETAIL_MSR, kind == XP_TRC_MSR_WRITE, event);
		break;
	case XP_TRC_PORT_READ:
	case XP_TRC_PORT_WRITE:
		decode_detail(record, XP_DETAIL_PORT, kind == XP_TRC_PORT_WRITE, event);
		break;
	case XP_TRC_MMIO_READ:
	case XP_TRC_MMIO_WRITE:
		decode_detail(record, XP_DETAIL_MMIO, kind == XP_TRC_MMIO_WRITE, event);
		break;
	case XP_TRC_HVM_HYPERCALL:
		decode_detail(record, XP_DETAIL_HYPERCALL, false, event);
		break;
	case XP_TRC_PV_HYPERCALL:
	case XP_TRC_PV_SUBCALL:
		decode_hypercall(record, kind == XP_TRC_PV_SUBCALL, event);
		break;
	case XP_TRC_PV_RETURN:
		event->kind = XP_VCPU_RETURN;
		break;
	case XP_TRC_RUNSTATE:
	case XP_TRC_STILL_RUNNING:
		return decode_runstate(decoder, record->header, xp_trace_word(record, 0), event);
	case XP_TRC_LOST:
		return decode_gap(decoder, record, event);
	default:
		event->kind = XP_VCPU_OTHER;
		return true;
	}

	event->vcpu = decoder->running[record->cpu];
	if (event->vcpu == XP_NONE)
		return identify_running_vcpu(decoder, event);
	return true;
}

static void finish_stream(struct decoder *decoder)
{
	for (size_t cpu = 0; cpu < decoder->merge.cpus.count; cpu++)
		decoder->stream.cpu_end_times.items[cpu] = decoder->merge.cpus.items[cpu].last_time;
	decoder->stream.skipped_bytes = decoder->merge.skipped_bytes;
}

/* The general case, which serves for any record. */
static __attribute__((noinline)) bool decode_any(struct decoder *decoder, uint32_t header, struct xp_vcpu_event *event)
{
	struct xp_trace_record record;

	if (!xp_trace_turn_take(&decoder->merge.turn, header, &record)) {
		/* A variable of its own, so that record can stay in registers. */
		struct xp_trace_record first;

		if (!xp_merge_next_turn(&decoder->merge, &first)) {
			finish_stream(decoder);
			return false;
		}
		record = first;
	}
	return decode(decoder, &record, event);
}

/* Given a constant header, the compiler drops every test of its fields. */
static ALWAYS_INLINE bool decode_usual(struct decoder *decoder, uint32_t header, struct xp_vcpu_event *event)
{
	struct xp_trace_record record;

	if (!xp_trace_turn_take(&decoder->merge.turn, header, &record))
		return decode_any(decoder, header, event);
	return decode(decoder, &record, event);
}

static bool next_event(struct xp_event_stream *stream, struct xp_vcpu_event *restrict event)
{
	struct decoder *decoder = (struct decoder *)stream;
	const uint32_t header = xp_trace_turn_peek(&decoder->merge.turn);

	if (header == USUAL_ENTRY)
		return decode_usual(decoder, USUAL_ENTRY, event);
	if (header == USUAL_EXIT)
		return decode_usual(decoder, USUAL_EXIT, event);
	if (header == USUAL_SVM_EXIT)
		return decode_usual(decoder, USUAL_SVM_EXIT, event);
	return decode_any(decoder, header, event);
}

static void close_decoder(struct xp_event_stream *stream)
{
	struct decoder *decoder = (struct decoder *)stream;

	xp_event_stream_free(stream);
	xp_merge_close(&decoder->merge);
	free(decoder->running);
	free(decoder);
}

static bool init_decoder(struct decoder *decoder, const uint8_t *bytes, size_t size)
{
	decoder->stream.next = next_event;
	decoder->stream.close = close_decoder;
	if (!xp_merge_open(&decoder->merge, bytes, size))
		return false;

	const size_t nr_cpus = decoder->merge.cpus.count;

	decoder->running = xp_alloc_array(nr_cpus, sizeof(*decoder->running));
	if (!decoder->running || !xp_resize(&decoder->stream.cpu_numbers, nr_cpus))
		return false;
	for (uint32_t cpu = 0; cpu < nr_cpus; cpu++) {
		decoder->running[cpu] = XP_NONE;
		decoder->stream.cpu_numbers.items[cpu] =
			*(const uint32_t *)xp_interned_key(&decoder->merge.cpu_ids, cpu);
	}
	return xp_resize(&decoder->stream.cpu_end_times, nr_cpus);
}

struct xp_event_stream *xp_xentrace_decode(const uint8_t *bytes, size_t size)
{
	struct decoder *decoder = xp_alloc(sizeof(*decoder));

	if (!decoder)
		return NULL;
	if (!init_decoder(decoder, bytes, size)) {
		close_decoder(&decoder->stream);
		return NULL;
	}
	return &decoder->stream;
}
