// SPDX-License-Identifier: GPL-2.0-only
/* Counters beside Xen's NMI watchdog, which has counter 0 and takes every NMI that nobody claims for a tick. */
#include "fixture.h"

enum { TICK = 100000, STEP = 500, WATCHDOG_SELECT = 0x530000 };

static unsigned int nr_ticks, nr_false_ticks;

static uint64_t cycles(void)
{
	return pmus[0].kind == INTEL ? INTEL_CYCLES : AMD_CYCLES;
}

static void arm_watchdog(struct pmu_registers *registers)
{
	registers->counter[0] = (1UL << 48) - TICK;
	registers->lvtpc = APIC_DM_NMI;
}

static void boot_with_watchdog(enum pmu_kind kind)
{
	boot(kind);
	nmi_watchdog = 1;
	nr_ticks = nr_false_ticks = 0;
	for (struct pmu *pmu = pmus; pmu < pmus + nr_cpu_ids; pmu++) {
		pmu->registers.select[0] = WATCHDOG_SELECT | cycles();
		pmu->registers.global_control = (1U << pmu->nr_general) - 1;
		arm_watchdog(&pmu->registers);
	}
}

/* As do_nmi() on CPU 1. */
static void take_nmi(void)
{
	if (hardware_nmi(1, run_guest(pv->vcpu[0], USER_PC)))
		return;
	if (pmus[1].registers.counter[0] >> 47)
		nr_false_ticks++;
	nr_ticks++;
	arm_watchdog(&pmus[1].registers);
}

/* A CPU that is stuck takes nothing but NMIs. */
static void run_for_ticks(unsigned int ticks, bool is_stuck)
{
	for (unsigned int step = 0; step < ticks * (TICK / STEP); step++) {
		model.now += STEP;
		hardware_count(1, cycles(), STEP, 0);
		if (pmus[1].nmi_pending)
			take_nmi();
		if (!is_stuck && model_timer_interrupt(1, hardware_guest_frame(1)))
			model_softirqs(1, false);
	}
}

static void start(uint64_t period)
{
	const struct xenoprof_event event = {.code = cycles(), .period = period, .modes = ALL_MODES};

	assert_ok(configure(dom0, (struct xenoprof_config){.source = XENOPROF_SOURCE_PMU, .nr_events = 1}, &event));
	assert_ok(command(dom0, XENOPROF_OP_start));
}

/* Starting takes the time of a few ticks, in which the model delivers no NMI. */
static void forget_ticks(void)
{
	while (pmus[1].nmi_pending)
		take_nmi();
	arm_watchdog(&pmus[1].registers);
	nr_ticks = 0;
}

static void it_ticks_at_its_own_rate_through_a_session_a_storm_and_a_stop(void **state)
{
	for (enum pmu_kind kind = AMD_LEGACY; kind < NR_PMU_KINDS; kind++) {
		boot_with_watchdog(kind);
		assert_ok(command(dom0, XENOPROF_OP_probe_pmu));
		assert_int_equal(answer.u.pmu.nr_general, pmus[0].nr_general - 1);

		start(TICK / 4);
		forget_ticks();
		run_for_ticks(500, false);
		assert_int_equal(nr_ticks, 500);
		assert_in_range(counts_of(1).taken, 1950, 2050);
		assert_ok(command(dom0, XENOPROF_OP_stop));

		start(XENOPROF_MIN_PERIOD);
		forget_ticks();
		run_for_ticks(500, true);
		assert_ok(command(dom0, XENOPROF_OP_stop));
		assert_true(counts_of(1).throttled_ns);
		run_for_ticks(100, false);
		assert_int_equal(nr_ticks, 600);
		assert_int_equal(nr_false_ticks, 0);
		model_halt();
	}
}

static void two_nmis_for_two_overflows_make_one_tick_and_one_sample(void **state)
{
	boot_with_watchdog(AMD_CORE);
	start(TICK / 2);
	forget_ticks();
	hardware_count(1, cycles(), TICK, 0);
	take_nmi();
	take_nmi();
	assert_true(nr_ticks == 1 && !nr_false_ticks && counts_of(1).taken == 1);
}

static void a_watchdog_that_is_not_on_counter_0_is_not_risked(void **state)
{
	boot(AMD_CORE);
	nmi_watchdog = 1;
	assert_int_equal(command(dom0, XENOPROF_OP_probe_pmu), XENOPROF_ERR_PMU_WATCHDOG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_ticks_at_its_own_rate_through_a_session_a_storm_and_a_stop),
		TEST(two_nmis_for_two_overflows_make_one_tick_and_one_sample),
		TEST(a_watchdog_that_is_not_on_counter_0_is_not_risked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
