// SPDX-License-Identifier: GPL-2.0-only
/* The counters: what the emulated PMU lacks, on the register model. */
#include "fixture.h"

enum { BRANCH_MISSES = 0xc5, CACHE_MISSES = 0x412e, REFERENCE_CYCLES = 0x0300, STEP = 100, EN = 1 << 22 };

static unsigned int choose(unsigned int count, const struct xenoprof_event *events)
{
	return configure(dom0, (struct xenoprof_config){.source = XENOPROF_SOURCE_PMU, .nr_events = count}, events);
}

static struct xenoprof_event event(uint64_t code, uint64_t period)
{
	return (struct xenoprof_event){.code = code, .period = period, .modes = ALL_MODES};
}

static void start_one(uint64_t code, uint64_t period)
{
	assert_ok(choose(1, (struct xenoprof_event[]){event(code, period)}));
	assert_ok(command(dom0, XENOPROF_OP_start));
}

/* On CPU 1, in a PV guest, at a microsecond a step. */
static void happen(uint64_t code, uint64_t count, uint64_t pc)
{
	for (; count; count -= STEP) {
		const struct cpu_user_regs *regs = run_guest(pv->vcpu[0], pc);

		model.now += MICROSECS(1);
		hardware_count(1, code, STEP, 3);
		if (pmus[1].nmi_pending)
			assert_true(hardware_nmi(1, regs));
		model_timer_interrupt(1, regs);
		model_softirqs(1, false);
	}
}

static void three_events_count_on_every_layout_and_the_registers_are_put_back(void **state)
{
	for (enum pmu_kind kind = AMD_LEGACY; kind < NR_PMU_KINDS; kind++) {
		const uint64_t wide = kind == INTEL ? CACHE_MISSES : 0x10000078e; /* AMD's event numbers have 12 bits */
		const struct xenoprof_event events[] = {event(INSTRUCTIONS, 10000), event(BRANCH_MISSES, 20000),
							event(wide, 50000)};
		unsigned int samples[3] = {0};

		boot(kind);

		const struct pmu_registers found = pmus[1].registers;

		assert_ok(choose(3, events));
		assert_ok(command(dom0, XENOPROF_OP_start));
		for (size_t i = 0; i < 3; i++)
			happen(events[i].code, 5000000, USER_PC + i);
		assert_ok(command(dom0, XENOPROF_OP_stop));
		for (uint64_t left = counts_of(1).stored; left; left--) {
			const struct xenoprof_sample *sample = host_sample();

			assert_int_equal(sample->pc, USER_PC + sample->event);
			samples[sample->event]++;
		}
		for (size_t i = 0; i < 3; i++) {
			assert_int_equal(counts_of(1).counted[i], 5000000);
			assert_in_range(samples[i] * events[i].period, 4900000, 5100000);
		}
		assert_memory_equal(&pmus[1].registers, &found, sizeof(found));
		model_halt();
	}
}

static void a_pv_kernel_is_filtered_as_a_kernel(void **state)
{
	struct xenoprof_event events[] = {event(INSTRUCTIONS, 1000), event(INSTRUCTIONS, 1000)};

	boot(AMD_CORE);
	events[0].modes = 1U << XENOPROF_MODE_USER;
	events[1].modes = 1U << XENOPROF_MODE_KERNEL;
	assert_ok(choose(2, events));
	assert_ok(command(dom0, XENOPROF_OP_start));
	happen(INSTRUCTIONS, 1500, KERNEL_PC);
	assert_int_equal(host_sample()->event, 1);
	assert_true(counts_of(1).taken == 1 && counts_of(1).filtered == 1);
}

static void intel_fills_its_fixed_counters_first(void **state)
{
	struct xenoprof_event events[8];

	boot(INTEL);
	for (size_t i = 0; i < 8; i++)
		events[i] = event(BRANCH_MISSES, PERIOD);
	events[0].code = INSTRUCTIONS;
	events[3].code = INTEL_CYCLES;
	events[6].code = REFERENCE_CYCLES;
	assert_int_equal(choose(8, events), XENOPROF_ERR_EVENT_COUNT);
	assert_ok(choose(7, events));
	assert_ok(command(dom0, XENOPROF_OP_start));
	assert_int_equal(pmus[1].registers.fixed_control, 0xbbb);
}

static void a_hybrid_part_offers_what_its_least_core_has(void **state)
{
	struct xenoprof_event events[5];

	boot(INTEL);
	pmus[0].nr_general = 8;
	pmus[1].missing_events = 1 << 4;
	assert_ok(command(dom0, XENOPROF_OP_probe_pmu));
	assert_true(answer.u.pmu.nr_general == 4 && answer.u.pmu.cycles_khz == 2000000);
	for (size_t i = 0; i < 5; i++)
		events[i] = event(BRANCH_MISSES, PERIOD);
	assert_int_equal(choose(5, events), XENOPROF_ERR_EVENT_COUNT);
	events[1].code = CACHE_MISSES;
	assert_int_equal(choose(2, events), XENOPROF_ERR_EVENT);
	assert_int_equal(answer.detail, 1);
}

static void a_models_own_event_is_refused_where_the_cores_differ(void **state)
{
	const struct xenoprof_event own = event(0x01d1, PERIOD);

	boot(INTEL);
	pmus[0].core_kind = pmus[1].core_kind = 0x40000001;
	assert_ok(choose(1, &own));
	pmus[1].core_kind = 0x20000001;
	assert_int_equal(command(dom0, XENOPROF_OP_start), XENOPROF_ERR_EVENT);
	assert_int_equal(choose(1, &own), XENOPROF_ERR_EVENT);
	start_one(CACHE_MISSES, PERIOD);
}

static void an_event_that_one_general_counter_would_miscount_is_refused(void **state)
{
	static const uint64_t fixed_only[] = {0x0100, 0x0200, 0x0400, 0x0500, 0x1000000 | REFERENCE_CYCLES};

	boot(INTEL);
	for (size_t i = 0; i < ARRAY_SIZE(fixed_only); i++)
		assert_int_equal(choose(1, (struct xenoprof_event[]){event(fixed_only[i], PERIOD)}),
				 XENOPROF_ERR_EVENT);
	model_halt();
	boot(AMD_CORE);
	assert_int_equal(choose(1, (struct xenoprof_event[]){event(0xff03, PERIOD)}), XENOPROF_ERR_EVENT);
	assert_ok(choose(1, (struct xenoprof_event[]){event(0x100000003, PERIOD)}));
	boot_cpu_data.x86 = 0x16;
	assert_ok(choose(1, (struct xenoprof_event[]){event(0xff03, PERIOD)}));
}

static void counters_that_cannot_be_used_say_why(void **state)
{
	boot(INTEL);
	pmus[1].dead = true;
	assert_true(command(dom0, XENOPROF_OP_probe_pmu) == XENOPROF_ERR_PMU_DEAD && answer.detail == 1);
	pmus[1].faults = true;
	assert_int_equal(command(dom0, XENOPROF_OP_probe_pmu), XENOPROF_ERR_NO_PMU);
	hardware_choose(INTEL);
	pmus[0].version = 1;
	assert_int_equal(command(dom0, XENOPROF_OP_probe_pmu), XENOPROF_ERR_NO_PMU);
	hardware_choose(AMD_LEGACY);
	for (size_t i = 0; i < 4; i++)
		pmus[1].registers.select[i] |= EN;
	assert_int_equal(command(dom0, XENOPROF_OP_probe_pmu), XENOPROF_ERR_PMU_FIRMWARE);
}

static void a_counter_of_the_firmware_is_left_alone(void **state)
{
	boot(INTEL);
	pmus[1].registers.select[0] = BRANCH_MISSES | EN | 3 << 16;
	pmus[1].registers.counter[0] = 0;
	pmus[1].registers.global_control = 1;
	start_one(BRANCH_MISSES, 1000);
	happen(BRANCH_MISSES, 10000, USER_PC);
	assert_in_range(counts_of(1).taken, 9, 10);
	assert_int_equal(pmus[1].registers.counter[0], 10000);
}

static void a_start_that_fails_on_one_cpu_is_undone_on_all(void **state)
{
	boot(AMD_V2);

	const struct pmu_registers found = pmus[0].registers;

	assert_ok(choose(1, (struct xenoprof_event[]){event(AMD_CYCLES, PERIOD)}));
	pmus[1].dead = true;
	assert_int_equal(command(dom0, XENOPROF_OP_start), XENOPROF_ERR_PMU_DEAD);
	assert_memory_equal(&pmus[0].registers, &found, sizeof(found));
	assert_null(model.cpus[0].timer);
	pmus[1].dead = false;
	assert_ok(command(dom0, XENOPROF_OP_start));
}

static void no_period_can_hang_a_cpu(void **state)
{
	unsigned int nmis = 0;

	boot(AMD_CORE);
	assert_int_equal(choose(1, (struct xenoprof_event[]){event(AMD_CYCLES, 1)}), XENOPROF_ERR_PERIOD);
	assert_int_equal(choose(1, (struct xenoprof_event[]){event(AMD_CYCLES, 1UL << 31)}), XENOPROF_ERR_PERIOD);
	start_one(AMD_CYCLES, XENOPROF_MIN_PERIOD);

	/* One NMI follows another, and nothing else gets to run. */
	for (; hardware_count(1, AMD_CYCLES, 1000, 0), pmus[1].nmi_pending && nmis < 100000; nmis++)
		hardware_nmi(1, run_guest(pv->vcpu[0], USER_PC));
	assert_in_range(nmis, 1000, 3000);

	happen(AMD_CYCLES, 60000UL * STEP, USER_PC);
	assert_ok(command(dom0, XENOPROF_OP_stop));
	assert_true(counts_of(1).throttled_ns >= XENOPROF_WINDOW && counts_of(1).taken > nmis);
	assert_int_equal(counts_of(1).taken, counts_of(1).stored + counts_of(1).lost);
}

static bool late_nmi_was_claimed;

static void deliver_late_nmi(void)
{
	if (pmus[1].nmi_pending && !(pmus[1].registers.select[0] & EN))
		late_nmi_was_claimed = hardware_nmi(1, hardware_guest_frame(1));
}

static void an_nmi_that_arrives_after_the_stop_is_claimed_and_takes_no_sample(void **state)
{
	boot(AMD_CORE);
	start_one(AMD_CYCLES, 1000);
	hardware_count(1, AMD_CYCLES, 2000, 0);
	model.interleave = deliver_late_nmi;
	assert_ok(command(dom0, XENOPROF_OP_stop));
	assert_true(late_nmi_was_claimed);
	assert_int_equal(counts_of(1).taken, 0);
}

static unsigned int calm_steps;

/* The counters that are on overflow, again and again, until none is left to. */
static void storm(void)
{
	if (model.cpu != 1 || model.cpus[1].context == IN_NMI || (calm_steps && calm_steps--))
		return;
	for (int quiet = 0; quiet < 3; quiet = pmus[1].nmi_pending ? 0 : quiet + 1) {
		if (pmus[1].nmi_pending)
			assert_true(hardware_nmi(1, hardware_guest_frame(1)));
		hardware_count(1, AMD_CYCLES, 1000, 0);
	}
}

static void a_storm_at_any_step_of_a_start_or_stop_leaves_no_nmi_unclaimed(void **state)
{
	const struct xenoprof_event events[] = {event(AMD_CYCLES, 500), event(AMD_CYCLES, 1500),
						event(AMD_CYCLES, 2500)};

	boot(AMD_CORE);
	assert_ok(choose(3, events));
	model.clock_cost = MICROSECS(100);
	for (unsigned int step = 0; step < 120; step++) {
		calm_steps = step;
		model.interleave = storm;
		assert_ok(command(dom0, XENOPROF_OP_start));
		assert_ok(command(dom0, XENOPROF_OP_stop));
	}
	assert_true(counts_of(1).throttled_ns);
}

static void a_swallowed_nmi_does_not_end_sampling(void **state)
{
	boot(INTEL);
	start_one(BRANCH_MISSES, 100000);
	hardware_count(1, BRANCH_MISSES, 200000, 0);
	pmus[1].nmi_pending = false;
	happen(BRANCH_MISSES, 200000UL * STEP, USER_PC);
	assert_true(counts_of(1).taken > 90);
}

static void no_counter_runs_while_microcode_is_loaded(void **state)
{
	boot(AMD_CORE);
	start_one(AMD_CYCLES, 1000);
	xenoprof_pause_counters();
	assert_ok(command(dom0, XENOPROF_OP_stop));
	assert_ok(command(dom0, XENOPROF_OP_start));
	happen(AMD_CYCLES, 100000UL * STEP, USER_PC);
	assert_int_equal(counts_of(1).taken, 0);
	xenoprof_resume_counters();
	happen(AMD_CYCLES, 10000, USER_PC);
	assert_in_range(counts_of(1).taken, 9, 10);
	xenoprof_pause_counters();
	hardware_count(1, AMD_CYCLES, 2000, 0);
	assert_false(pmus[1].nmi_pending);
	xenoprof_resume_counters();
}

static int patchers_callback(const struct cpu_user_regs *regs, int cpu)
{
	return 1;
}

static void a_start_is_refused_while_the_patcher_has_the_nmi_callback(void **state)
{
	boot(AMD_CORE);
	assert_ok(choose(1, (struct xenoprof_event[]){event(AMD_CYCLES, PERIOD)}));

	nmi_callback_t *saved = set_nmi_callback(patchers_callback);

	assert_int_equal(command(dom0, XENOPROF_OP_start), XENOPROF_ERR_NMI_HELD);
	assert_ptr_equal(set_nmi_callback(saved), patchers_callback);
	assert_ok(command(dom0, XENOPROF_OP_start));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(three_events_count_on_every_layout_and_the_registers_are_put_back),
		TEST(a_pv_kernel_is_filtered_as_a_kernel),
		TEST(intel_fills_its_fixed_counters_first),
		TEST(a_hybrid_part_offers_what_its_least_core_has),
		TEST(a_models_own_event_is_refused_where_the_cores_differ),
		TEST(an_event_that_one_general_counter_would_miscount_is_refused),
		TEST(counters_that_cannot_be_used_say_why),
		TEST(a_counter_of_the_firmware_is_left_alone),
		TEST(a_start_that_fails_on_one_cpu_is_undone_on_all),
		TEST(no_period_can_hang_a_cpu),
		TEST(an_nmi_that_arrives_after_the_stop_is_claimed_and_takes_no_sample),
		TEST(a_storm_at_any_step_of_a_start_or_stop_leaves_no_nmi_unclaimed),
		TEST(a_swallowed_nmi_does_not_end_sampling),
		TEST(no_counter_runs_while_microcode_is_loaded),
		TEST(a_start_is_refused_while_the_patcher_has_the_nmi_callback),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
