// SPDX-License-Identifier: GPL-2.0-or-later
/* From an event's text to its code, period and modes. */
#include "source/perf/perf_events.h"
#include "unit.h"

enum { USER = 1, KERNEL = 2, XEN = 4, ALL = 7 };

static const struct xp_cpu intel = {.vendor = "GenuineIntel", .family = 6};
static const struct xp_cpu zen = {.vendor = "AuthenticAMD", .family = 0x19};
static const struct xp_cpu itanium = {.vendor = "GenuineIntel", .machine = XP_IA64};

TEST(each_form_gives_its_code)
{
	const struct {
		const struct xp_cpu *cpu;
		const char *text;
		uint64_t code, period;
		unsigned int modes;
	} cases[] = {
		{&intel, "cycles", 0x3c, 0, ALL},
		{&zen, "cycles:u:period=5000", 0x76, 5000, USER},
		{&intel, "cache-misses:kx", 0x412e, 0, KERNEL | XEN},
		{&zen, "branch-misses:x", 0xc3, 0, XEN},
		{&zen, "r10000078e", 0x10000078e, 0, ALL},
		{&zen, "CPU_CLK_UNHALTED:100000:0:1:0", 0x76, 100000, KERNEL | XEN},
		{&intel, "LLC_MISSES:0x2000:0x4f", 0x4f2e, 0x2000, ALL},
		{&intel, "BR_INST_RETIRED:NEAR_CALL:u", 0x02c4, 0, USER},
		{&intel, "skl::L2_RQSTS:6000:MISS:0:1", 0x3f24, 6000, USER},
		{&intel, "L2_RQSTS:MISS:k=1:u=0", 0x3f24, 0, KERNEL},
		{&intel, "L2_RQSTS.MISS.u=1", 0x3f24, 0, USER},
		/* As libpfm4 encodes INST_RETIRED:ANY, CPU_CLK_UNHALTED:THREAD and TOPDOWN:SLOTS on later models. */
		{&intel, "r100", 0xc0, 0, ALL},
		{&intel, "r200", 0x3c, 0, ALL},
		{&intel, "r400", 0x01a4, 0, ALL},
		{&zen, "r100", 0x100, 0, ALL},
		{&itanium, "CPU_CYCLES:1000000:0:1:1", 0x12, 1000000, ALL},
		{&itanium, "instructions", 0x08, 0, ALL},
	};

	for (size_t i = 0; i < XP_COUNT(cases); i++) {
		struct xenoprof_event event;
		enum xp_event_kind kind;
		struct xp_error error;

		if (!xp_parse_event(cases[i].text, cases[i].cpu, &event, &kind, &error))
			fail_msg("%s", error.message);
		assert_int_equal(event.code, cases[i].code);
		assert_int_equal(event.period, cases[i].period);
		assert_int_equal(event.modes, cases[i].modes);
	}
}

TEST(a_bad_one_names_its_fault)
{
	static const char *const cases[][2] = {
		{"nonesuch", "unknown event 'nonesuch'"},
		{"", "unknown event ''"},
		{"cycles:period=0", "not a period"},
		{"cycles:5000:0x100", "unit mask"},
		{"cycles:5000:0:0:0", "not both 0"},
		{"L2_RQSTS:MISS:u=0", "leaves out every mode"},
		{"timer:u", "takes no filter"},
		{"OFFCORE_RESPONSE_0:DMND_DATA_RD", "more than a core counter"},
	};

	for (size_t i = 0; i < XP_COUNT(cases); i++) {
		struct xenoprof_event event;
		enum xp_event_kind kind;
		struct xp_error error;

		assert_false(xp_parse_event(cases[i][0], &intel, &event, &kind, &error));
		assert_contains(error.message, cases[i][1]);
	}
}

static struct xenoprof_event parsed(const char *text, const struct xp_cpu *cpu)
{
	struct xenoprof_event event;
	enum xp_event_kind kind;

	assert_true(xp_parse_event(text, cpu, &event, &kind, NULL));
	return event;
}

TEST(what_one_counter_would_miscount_is_refused_for_xen)
{
	const struct xenoprof_event flops = parsed("rff03", &zen), fixed = parsed("r500", &intel);
	const struct xenoprof_event reference = parsed("ref-cycles", &intel);
	struct xp_error error;

	assert_false(xp_check_for_one_counter(&flops, &zen, &error));
	assert_contains(error.message, "a pair of counters");
	assert_false(xp_check_for_one_counter(&fixed, &intel, &error));
	assert_contains(error.message, "a fixed counter");
	assert_true(xp_check_for_one_counter(&flops, &intel, &error));
	assert_true(xp_check_for_one_counter(&reference, &intel, &error));
}

TEST(on_a_hybrid_part_linux_is_asked_for_its_generic_events_and_for_no_other)
{
	const struct xenoprof_event misses = parsed("branch-misses", &intel), own = parsed("L2_RQSTS:MISS", &intel);
	struct perf_event_attr attr;
	struct xp_error error;

	assert_true(xp_make_perf_attr(&misses, XP_EVENT_OTHER, &intel, true, &attr, &error));
	assert_true(attr.type == PERF_TYPE_HARDWARE && attr.config == PERF_COUNT_HW_BRANCH_MISSES);
	assert_true(xp_make_perf_attr(&own, XP_EVENT_OTHER, &intel, false, &attr, &error));
	assert_true(attr.type == PERF_TYPE_RAW && attr.config == 0x3f24);
	assert_false(xp_make_perf_attr(&own, XP_EVENT_OTHER, &intel, true, &attr, &error));
	assert_contains(error.message, "two kinds of core");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_form_gives_its_code),
		cmocka_unit_test(a_bad_one_names_its_fault),
		cmocka_unit_test(what_one_counter_would_miscount_is_refused_for_xen),
		cmocka_unit_test(on_a_hybrid_part_linux_is_asked_for_its_generic_events_and_for_no_other),
	};

	/* Skylake's tables, whatever this machine is. */
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
