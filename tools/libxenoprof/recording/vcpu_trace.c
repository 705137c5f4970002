// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes and reads chunks of vCPU events. docs/recording-format.md has their layout. */
#include "recording/vcpu_trace.h"
#include "recording/site.h"

/* One payload, as it is read. */
struct payload {
	struct xp_cursor in;
	uint64_t time, pc;
};

/* A stream, and the state behind it. */
struct decoder {
	struct xp_event_stream stream; /* first, so that a pointer to it is one to the decoder */
	struct xp_cursor rest;	       /* the payloads to come, each behind its size */
	struct payload payload;
	uint64_t latest;	     /* of all times so far */
	XP_VECTOR(uint32_t) running; /* for each CPU: the index of its vCPU, or XP_NONE */
	size_t nr_gaps_due;	     /* after lost payloads: the CPUs that have yet to get their gap */
};

static bool has_vcpu(enum xp_vcpu_event_kind kind)
{
	return kind != XP_VCPU_GAP && kind != XP_VCPU_OTHER;
}

void xp_vcpu_trace_put(struct xp_vcpu_trace *trace, struct xp_vcpu_id vcpu, const struct xp_vcpu_event *event)
{
	struct xp_buffer *out = &trace->bytes;

	xp_put_varint(out, event->kind);
	xp_put_delta(out, event->time, trace->time);
	xp_put_varint(out, event->cpu);
	trace->time = event->time;
	if (has_vcpu(event->kind)) {
		xp_put_varint(out, vcpu.domain);
		xp_put_varint(out, vcpu.vcpu);
	}
	switch (event->kind) {
	case XP_VCPU_EXIT:
		xp_put_varint(out, event->exit.reason);
		xp_put_delta(out, event->exit.pc, trace->pc);
		trace->pc = event->exit.pc;
		break;
	case XP_VCPU_DETAIL:
		xp_put_varint(out, event->detail.kind);
		xp_put_varint(out, event->detail.is_write);
		xp_put_varint(out, event->detail.value);
		break;
	case XP_VCPU_RUNSTATE:
		xp_put_varint(out, event->runstate.from);
		xp_put_varint(out, event->runstate.to);
		break;
	case XP_VCPU_GAP:
		xp_put_varint(out, event->gap.nr_lost);
		xp_put_varint(out, event->gap.is_repeated);
		break;
	default:
		break;
	}
}

void xp_vcpu_trace_clear(struct xp_vcpu_trace *trace)
{
	trace->bytes.size = 0;
	trace->time = 0;
	trace->pc = 0;
}

void xp_vcpu_trace_gather(struct xp_buffer *payloads, const struct xp_cursor *payload)
{
	const size_t size = payload->failed ? 0 : (size_t)(payload->end - payload->at);

	if (!size && !payload->failed)
		return;
	xp_put_varint(payloads, size);
	if (size)
		xp_put(payloads, payload->at, size);
}

/* False if it makes no sense. */
static bool get_event(struct payload *payload, struct xp_vcpu_id *vcpu, struct xp_vcpu_event *event)
{
	struct xp_cursor *in = &payload->in;

	event->kind = (enum xp_vcpu_event_kind)xp_get_bounded(in, XP_VCPU_OTHER);
	payload->time = xp_get_delta(in, payload->time);
	event->time = payload->time;
	event->cpu = (uint32_t)xp_get_bounded(in, XP_MAX_CPUS - 1);
	if (has_vcpu(event->kind)) {
		vcpu->domain = (uint16_t)xp_get_bounded(in, XP_MAX_DOMAIN - 1);
		vcpu->vcpu = (uint16_t)xp_get_bounded(in, UINT16_MAX);
	}
	switch (event->kind) {
	case XP_VCPU_EXIT:
		event->exit.reason = (uint32_t)xp_get_bounded(in, UINT32_MAX);
		payload->pc = xp_get_delta(in, payload->pc);
		event->exit.pc = payload->pc;
		break;
	case XP_VCPU_DETAIL:
		event->detail.kind = (enum xp_detail)xp_get_bounded(in, XP_NR_DETAILS - 1);
		event->detail.is_write = xp_get_bounded(in, 1);
		event->detail.value = xp_get_varint(in);
		break;
	case XP_VCPU_RUNSTATE:
		event->runstate.from = (enum xp_runstate)xp_get_bounded(in, XP_STATE_UNKNOWN);
		event->runstate.to = (enum xp_runstate)xp_get_bounded(in, XP_STATE_UNKNOWN);
		event->runstate.displaced = XP_NONE;
		break;
	case XP_VCPU_GAP:
		event->gap.nr_lost = xp_get_varint(in);
		event->gap.is_repeated = xp_get_bounded(in, 1);
		event->gap.next_vcpu = XP_NONE;
		break;
	case XP_VCPU_HYPERCALL:
	case XP_VCPU_RETURN:
		return false;
	default:
		break;
	}
	return !in->failed;
}

/* It is empty if it was lost. */
static struct payload take_payload(struct xp_cursor *rest)
{
	const size_t size = xp_get_varint(rest);

	rest->at += size;
	return (struct payload){.in = {.at = rest->at - size, .end = rest->at}};
}

/* Events were lost on every CPU, until the next one that there is. */
static void give_gap(struct decoder *decoder, struct xp_vcpu_event *event)
{
	struct payload ahead = decoder->payload;
	struct xp_vcpu_id vcpu;
	const uint64_t end = get_event(&ahead, &vcpu, event) ? event->time : decoder->latest;

	decoder->nr_gaps_due--;
	*event = (struct xp_vcpu_event){
		.kind = XP_VCPU_GAP,
		.time = end,
		.cpu = (uint32_t)decoder->nr_gaps_due,
		.gap = {.next_vcpu = XP_NONE, .is_repeated = decoder->nr_gaps_due != 0},
	};
}

/* Go on to a payload that has something. False at the end. */
static bool find_payload(struct decoder *decoder)
{
	const struct xp_cursor *in = &decoder->payload.in;

	while (in->at == in->end) {
		if (decoder->rest.at == decoder->rest.end)
			return false;
		decoder->payload = take_payload(&decoder->rest);
		if (in->at == in->end)
			decoder->nr_gaps_due = decoder->running.count;
	}
	return true;
}

static bool read_event(struct decoder *decoder, struct xp_vcpu_id *vcpu, struct xp_vcpu_event *event)
{
	struct xp_cursor *in = &decoder->payload.in;

	for (;;) {
		const bool has_more = find_payload(decoder);
		const uint8_t *start = in->at;

		if (decoder->nr_gaps_due) {
			give_gap(decoder, event);
			return true;
		}
		if (!has_more)
			return false;
		if (get_event(&decoder->payload, vcpu, event))
			return true;
		decoder->stream.skipped_bytes += (size_t)(in->end - start);
		in->at = in->end;
		decoder->nr_gaps_due = decoder->running.count;
	}
}

static bool next_event(struct xp_event_stream *stream, struct xp_vcpu_event *event)
{
	struct decoder *decoder = (struct decoder *)stream;
	struct xp_vcpu_id vcpu = {0};

	if (!read_event(decoder, &vcpu, event))
		return false;

	uint32_t *running = &decoder->running.items[event->cpu];

	if (event->kind == XP_VCPU_GAP) {
		event->vcpu = *running;
		*running = XP_NONE;
		return true;
	}
	decoder->latest = MAX(decoder->latest, event->time);
	event->time = decoder->latest;
	stream->cpu_end_times.items[event->cpu] = event->time;
	if (event->kind == XP_VCPU_OTHER)
		return true;

	event->vcpu = xp_intern(&stream->vcpus, &vcpu, sizeof(vcpu));
	if (event->kind != XP_VCPU_RUNSTATE || event->runstate.to == XP_RUNNING)
		*running = event->vcpu;
	else if (*running == event->vcpu)
		*running = XP_NONE;
	return event->vcpu != XP_NONE;
}

static void close_decoder(struct xp_event_stream *stream)
{
	struct decoder *decoder = (struct decoder *)stream;

	xp_event_stream_free(stream);
	free(decoder->running.items);
	free(decoder);
}

static size_t count_cpus(struct xp_cursor rest)
{
	size_t count = 1;

	while (rest.at < rest.end) {
		struct payload payload = take_payload(&rest);
		struct xp_vcpu_event event;
		struct xp_vcpu_id vcpu;

		while (payload.in.at < payload.in.end && get_event(&payload, &vcpu, &event))
			count = MAX(count, event.cpu + 1U);
	}
	return count;
}

struct xp_event_stream *xp_vcpu_trace_decode(const struct xp_buffer *payloads)
{
	struct decoder *decoder = xp_alloc(sizeof(*decoder));

	if (!decoder)
		return NULL;
	decoder->stream = (struct xp_event_stream){.next = next_event, .close = close_decoder, .hz = XP_NS_PER_SECOND};
	if (payloads->size)
		decoder->rest = (struct xp_cursor){.at = payloads->data, .end = payloads->data + payloads->size};

	struct xp_event_stream *stream = &decoder->stream;
	const size_t nr_cpus = count_cpus(decoder->rest);

	if (!xp_resize(&decoder->running, nr_cpus) || !xp_resize(&stream->cpu_numbers, nr_cpus) ||
	    !xp_resize(&stream->cpu_end_times, nr_cpus)) {
		close_decoder(stream);
		return NULL;
	}
	for (uint32_t cpu = 0; cpu < nr_cpus; cpu++) {
		decoder->running.items[cpu] = XP_NONE;
		stream->cpu_numbers.items[cpu] = cpu;
	}
	return stream;
}
