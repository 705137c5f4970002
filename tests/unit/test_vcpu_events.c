// SPDX-License-Identifier: GPL-2.0-or-later
/* Both sides of the stream of vCPU events: Xen's records become events, and events from anywhere become exits. */
#include "analysis/trace/follow.h"
#include "recording/xentrace.h"
#include "recording/xentrace_decoder.h"
#include "unit.h"

#define PC UINT64_C(0xffffffff81000110)

enum { CPUID = 10, APIC_BASE_MSR = 0x1b };

/* A time of 0 gives a record with no time stamp. */
static void put_record(struct xp_buffer *trace, uint32_t event, uint64_t time, const uint32_t *words, uint32_t count)
{
	const uint32_t header = event | count << XP_TRACE_WORDS_SHIFT | (time ? XP_TRACE_HAS_TIME : 0);

	xp_put(trace, &header, sizeof(header));
	if (time)
		xp_put(trace, &time, sizeof(time));
	xp_put(trace, words, count * sizeof(*words));
}

static void assert_vcpu(const struct xp_event_stream *stream, uint32_t index, uint16_t domain, uint16_t vcpu)
{
	assert_int_equal(xp_event_stream_vcpu(stream, index).domain, domain);
	assert_int_equal(xp_event_stream_vcpu(stream, index).vcpu, vcpu);
}

TEST(xens_records_become_events_that_name_their_vcpu)
{
	enum { RUNNING_TO_OFFLINE = 0x030, INTEL_FLAG = 1 << 27 };
	struct xp_buffer trace = {0};
	struct xp_vcpu_event events[6];

	put_record(&trace, XP_TRC_CPU_CHANGE, 0, (uint32_t[]){5, 0}, 2);
	put_record(&trace, XP_TRC_EXIT | XP_TRC_WIDE, 100, (uint32_t[]){CPUID | INTEL_FLAG, (uint32_t)PC, PC >> 32}, 3);
	put_record(&trace, XP_TRC_MSR_WRITE, 0, (uint32_t[]){APIC_BASE_MSR}, 1);
	put_record(&trace, XP_TRC_ENTRY, 110, NULL, 0);
	put_record(&trace, XP_TRC_RUNSTATE | RUNNING_TO_OFFLINE, 120, (uint32_t[]){3 << 16 | 2}, 1);
	put_record(&trace, XP_TRC_LOST, 130, (uint32_t[]){40, 1 << 16 | 7}, 2);
	put_record(&trace, XP_TRC_PV_SUBCALL, 140, (uint32_t[]){13}, 1);

	struct xp_event_stream *stream = xp_xentrace_decode(trace.data, trace.size);

	assert_non_null(stream);
	for (size_t i = 0; i < XP_COUNT(events); i++)
		assert_true(stream->next(stream, &events[i]));

	/* Only the change of run state, three records later, names the vCPU. */
	assert_vcpu(stream, events[0].vcpu, 3, 2);
	assert_true(events[0].kind == XP_VCPU_EXIT && events[0].exit.reason == CPUID && events[0].exit.pc == PC);
	assert_true(events[1].kind == XP_VCPU_DETAIL && events[1].time == 100 && events[1].detail.is_write);
	assert_true(events[1].detail.kind == XP_DETAIL_MSR && events[1].detail.value == APIC_BASE_MSR);
	assert_true(events[2].kind == XP_VCPU_ENTRY && events[2].time == 110 && events[2].vcpu == events[0].vcpu);
	assert_true(events[3].kind == XP_VCPU_RUNSTATE && events[3].vcpu == events[0].vcpu);
	assert_true(events[3].runstate.from == XP_RUNNING && events[3].runstate.to == XP_OFFLINE);
	assert_true(events[4].kind == XP_VCPU_GAP && events[4].gap.nr_lost == 40 && events[4].vcpu == XP_NONE);
	assert_vcpu(stream, events[4].gap.next_vcpu, 7, 1);
	assert_true(events[5].kind == XP_VCPU_HYPERCALL && events[5].vcpu == events[4].gap.next_vcpu);
	assert_true(events[5].hypercall.number == 13 && events[5].hypercall.in_multicall);

	assert_false(stream->next(stream, &events[0]));
	assert_int_equal(stream->cpu_end_times.count, 1);
	assert_int_equal(stream->cpu_end_times.items[0], 140);
	stream->close(stream);
	xp_buffer_free(&trace);
}

/* A decoder for a hypervisor whose trace is an array of events. */
struct array_decoder {
	struct xp_event_stream stream;
	const struct xp_vcpu_event *next, *end;
};

static bool next_in_array(struct xp_event_stream *stream, struct xp_vcpu_event *event)
{
	struct array_decoder *decoder = (struct array_decoder *)stream;

	if (decoder->next == decoder->end)
		return false;
	*event = *decoder->next++;
	return true;
}

static bool keep_exit(void *context, __attribute__((unused)) const struct xp_traced_vcpu *vcpu,
		      const struct xp_exit *exit)
{
	struct xp_exit *kept = context;

	assert_int_equal(kept->handling, 0);
	*kept = *exit;
	return true;
}

#define CHANGE(old, new) .kind = XP_VCPU_RUNSTATE, .runstate = {.from = (old), .to = (new), .displaced = XP_NONE}

TEST(events_from_another_decoder_give_exits_and_run_states)
{
	static const struct xp_vcpu_event events[] = {
		{.time = 100, .kind = XP_VCPU_EXIT, .exit = {.reason = CPUID, .pc = PC}},
		{.time = 101, .kind = XP_VCPU_DETAIL, .detail = {.kind = XP_DETAIL_PORT, .value = 0x3f8}},
		{.time = 110, CHANGE(XP_RUNNING, XP_BLOCKED)},
		{.time = 150, CHANGE(XP_BLOCKED, XP_RUNNABLE)},
		{.time = 170, CHANGE(XP_RUNNABLE, XP_RUNNING)},
		{.time = 175, .kind = XP_VCPU_ENTRY},
		{.time = 200, .kind = XP_VCPU_EXIT},
		{.time = 300, .kind = XP_VCPU_GAP, .gap = {.nr_lost = 9}},
		{.time = 310, .kind = XP_VCPU_ENTRY},
	};
	const struct xp_vcpu_id id = {.domain = 4, .vcpu = 1};
	struct array_decoder decoder = {.stream.next = next_in_array, .next = events, .end = events + XP_COUNT(events)};
	struct xp_exit exit = {0};
	struct xp_trace_totals totals;

	assert_int_equal(xp_intern(&decoder.stream.vcpus, &id, sizeof(id)), 0);
	assert_true(xp_resize(&decoder.stream.cpu_end_times, 1));
	decoder.stream.cpu_end_times.items[0] = 310;
	assert_true(xp_follow_trace(&decoder.stream, (struct xp_trace_window){.until = XP_FOREVER},
				    &(struct xp_trace_visitor){.exit = keep_exit, .context = &exit}, &totals));

	assert_true(exit.reason == CPUID && exit.pc == PC && exit.handling == 15 && exit.descheduled == 60);
	assert_true(exit.has_detail == 1U << XP_DETAIL_PORT && exit.details[XP_DETAIL_PORT] == 0x3f8);
	assert_true(totals.unmatched == 1 && totals.gaps == 1 && totals.lost_records == 9);
	assert_int_equal(totals.vcpus.count, 1);

	const struct xp_traced_vcpu *vcpu = totals.vcpus.items;

	assert_true(vcpu->domain == 4 && vcpu->id == 1);
	assert_true(vcpu->times[XP_RUNNING] == 10 && vcpu->times[XP_BLOCKED] == 40 && vcpu->times[XP_RUNNABLE] == 20);
	free(totals.vcpus.items);
	free(decoder.stream.cpu_end_times.items);
	xp_interner_free(&decoder.stream.vcpus);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(xens_records_become_events_that_name_their_vcpu),
		cmocka_unit_test(events_from_another_decoder_give_exits_and_run_states),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
