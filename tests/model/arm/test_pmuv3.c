// SPDX-License-Identifier: GPL-2.0-only
/*
 * Arm's counters on what no emulator has: cores of two kinds, other forms of interrupt, and counters that a guest
 * truly cannot reach. Each test is a process, since Xen finds its interrupts once.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>
#include <xen/xenoprof_core.h>

#include "hardware.h"

enum { PERIOD = 1000, ALL_MODES = 7, INSTRUCTIONS = 0x08, ONLY_ON_BIG = 0x22, OF_ONE_MAKER = 0xc0, NR_LITTLE = 2 };
/* Of the device tree. */
enum { FIRST_CPU_NODE = 1, LITTLE_PMU = FIRST_CPU_NODE + NR_CPUS, BIG_PMU, LITTLE_SET, BIG_SET, OTHER_PMU };

#define each_cpu() for (running_cpu = 0; running_cpu < NR_CPUS; running_cpu++)

static const struct xenoprof_source *const source = &arch_xenoprof_pmu_source;
static struct xenoprof_cpu cpus[NR_CPUS];
static struct domain dom0, counting_guest = {.options = XEN_DOMCTL_CDF_vpmu};
static struct vcpu vcpu0 = {.domain = &dom0}, counting_vcpu = {.domain = &counting_guest};

/* What the common code would give. */
struct xenoprof_session xenoprof_session;
struct domain *domain_list = &dom0;
_Thread_local bool model_fenced;

struct vcpu *model_current(void)
{
	return &vcpu0;
}

void model_rcu(int change)
{
}

void xenoprof_take_sample(struct xenoprof_cpu *c, const struct cpu_user_regs *regs, unsigned int event, s_time_t now)
{
	c->taken++;
}

bool xenoprof_charge(struct xenoprof_cpu *c, s_time_t began)
{
	return false;
}

uint64_t xenoprof_next_period(struct xenoprof_cpu *c, unsigned int event)
{
	return PERIOD;
}

/* As after a reset, which leaves most registers unknown. */
static void power_on(unsigned int cpu)
{
	struct registers *registers = &cores[cpu].registers;
	const bool is_big = cpu >= NR_LITTLE;

	cpu_data[cpu].midr.bits = is_big ? 0x410fd080 : 0x410fd030;
	dt_host[FIRST_CPU_NODE + cpu].reg = cpu_logical_map(cpu);
	cores[cpu].nr_counters = is_big ? 6 : 3;
	registers->plain[ID_AA64DFR0_EL1] = 0x100;
	registers->plain[PMCEID0_EL0] = 1 << CYCLES | 1 << INSTRUCTIONS;
	registers->plain[PMCEID1_EL0] = is_big << (ONLY_ON_BIG - 32);
	registers->plain[PMCNTENSET_EL0] = registers->plain[PMINTENSET_EL1] = registers->plain[PMOVSSET_EL0] = 0x5;
	registers->plain[PMSELR_EL0] = 1;
	for (unsigned int i = 0; i < 32; i++) {
		registers->types[i] = CYCLES;
		registers->counts[i] = 77 + i;
	}
}

static void boot(const unsigned int irqs[static NR_CPUS])
{
	each_cpu () {
		power_on(running_cpu);
		cores[running_cpu].irq = irqs[running_cpu];
	}
	arch_xenoprof_init();
}

static void boot_with_one_ppi(void)
{
	dt_host[LITTLE_PMU] = (struct dt_device_node){.compatible = "arm,armv8-pmuv3", .irqs = {23}};
	boot((const unsigned int[]){23, 23, 23, 23});
}

static void choose(unsigned int count, uint64_t code)
{
	xenoprof_session.config.nr_events = count;
	for (unsigned int i = 0; i < count; i++)
		xenoprof_session.events[i] =
			(struct xenoprof_event){.code = code, .period = PERIOD, .modes = ALL_MODES};
	source->reserve();
}

static unsigned int start(void)
{
	struct xenoprof_cpu *c = &cpus[running_cpu];

	c->id = running_cpu;
	c->status = source->start(c);
	source->tend(c, NOW());
	return c->status.error;
}

/* The samples that ten periods of the event give, at every exception level in turn. */
static uint64_t samples_of(unsigned int event)
{
	const uint64_t before = cpus[running_cpu].taken;

	for (unsigned int i = 0; i < 20; i++)
		hardware_count(event, i % 3, PERIOD / 2);
	return cpus[running_cpu].taken - before;
}

static void every_cpu_samples_and_is_left_as_found(void)
{
	choose(2, CYCLES);
	each_cpu () {
		const struct registers found = cores[running_cpu].registers;

		assert_int_equal(start(), 0);
		assert_int_equal(samples_of(CYCLES), 20);
		source->stop(&cpus[running_cpu]);
		assert_memory_equal(&cores[running_cpu].registers, &found, sizeof(found));
		assert_int_equal(samples_of(CYCLES), 0);
		assert_int_equal(start(), 0);
		assert_int_equal(samples_of(CYCLES), 20);
	}
}

static void one_ppi_serves_all_cores(void)
{
	dt_host[OTHER_PMU] = (struct dt_device_node){.compatible = "arm,dsu-pmu", .irqs = {40}};
	boot_with_one_ppi();
	every_cpu_samples_and_is_left_as_found();
	assert_int_not_equal(dt_host[OTHER_PMU].used_by, DOMID_XEN);
}

static void each_kind_of_core_has_its_own_ppi(void)
{
	dt_host[LITTLE_SET] = (struct dt_device_node){.cpus = {FIRST_CPU_NODE, FIRST_CPU_NODE + 1}};
	dt_host[BIG_SET] = (struct dt_device_node){.cpus = {FIRST_CPU_NODE + 2, FIRST_CPU_NODE + 3}};
	dt_host[LITTLE_PMU] = (struct dt_device_node){"arm,cortex-a53-pmu", .irqs = {23}, .partition = LITTLE_SET};
	dt_host[BIG_PMU] = (struct dt_device_node){"maker,big\0arm,cortex-a72-pmu", .irqs = {22}, .partition = BIG_SET};
	boot((const unsigned int[]){23, 23, 22, 22});
	every_cpu_samples_and_is_left_as_found();
}

static void each_core_has_its_own_spi(void)
{
	dt_host[LITTLE_PMU] = (struct dt_device_node){"arm,cortex-a53-pmu", .irqs = {40, 41}};
	dt_host[BIG_PMU] = (struct dt_device_node){"arm,cortex-a72-pmu", .irqs = {50, 51},
						   .cpus = {FIRST_CPU_NODE + 3, FIRST_CPU_NODE + 2}};
	boot((const unsigned int[]){40, 41, 51, 50});
	every_cpu_samples_and_is_left_as_found();
	assert_int_equal(dt_host[BIG_PMU].used_by, DOMID_XEN);
}

static void with_no_interrupt_counters_are_refused(void)
{
	dt_host[LITTLE_PMU] = (struct dt_device_node){"arm,armv8-pmuv3", .irqs = {23}, .is_disabled = true};
	boot((const unsigned int[]){23, 23, 23, 23});
	choose(1, CYCLES);
	each_cpu ()
		assert_int_equal(start(), XENOPROF_ERR_PMU_IRQ);
}

static void each_kind_of_core_refuses_what_it_lacks(void)
{
	struct xenoprof_pmu pmu;

	boot_with_one_ppi();
	each_cpu () {
		const bool is_big = running_cpu >= NR_LITTLE;

		choose(1, ONLY_ON_BIG);
		assert_int_equal(arch_xenoprof_probe(xenoprof_session.events, 1, &pmu).error,
				 is_big ? 0 : XENOPROF_ERR_EVENT);
		choose(1, OF_ONE_MAKER);
		assert_int_equal(arch_xenoprof_probe(xenoprof_session.events, 1, &pmu).error, XENOPROF_ERR_EVENT);
		choose(4, INSTRUCTIONS);
		assert_int_equal(start(), is_big ? 0 : XENOPROF_ERR_EVENT_COUNT);
		assert_int_equal(samples_of(INSTRUCTIONS), is_big ? 40 : 0);
	}
}

static void switch_to(const struct vcpu *v)
{
	WRITE_SYSREG(0, MDCR_EL2);
	xenoprof_switch_counters(v);
}

/* It stops, clears and overflows every counter that it can reach. */
static void run_careless_guest(void)
{
	const uint32_t reached = hardware_guest_counters();

	for (unsigned int i = 0; i < 32; i++)
		if (reached >> i & 1)
			cores[running_cpu].registers.counts[i] = 0;
	WRITE_SYSREG(reached, PMCNTENCLR_EL0);
	WRITE_SYSREG(reached, PMINTENSET_EL1);
	WRITE_SYSREG(reached, PMOVSSET_EL0);
	WRITE_SYSREG(PMCR_E, PMCR_EL0);
}

static void a_guest_with_vpmu_that_arrives_cannot_disturb_us(void)
{
	boot_with_one_ppi();
	choose(2, CYCLES);
	each_cpu () {
		assert_int_equal(start(), 0);
		switch_to(&counting_vcpu);
		assert_true(hardware_guest_counters() & 1);
		run_careless_guest();
		assert_int_equal(samples_of(CYCLES), 20);
		assert_false(hardware_line_is_raised());
		assert_int_equal(cores[running_cpu].registers.counts[CYCLE_COUNTER], 0);
		switch_to(&vcpu0);
		assert_int_equal(samples_of(CYCLES), 20);

		source->stop(&cpus[running_cpu]);
		assert_int_equal(READ_SYSREG(PMCR_EL0) & PMCR_E, PMCR_E);
		assert_int_equal(READ_SYSREG(PMINTENSET_EL1) & 1, 1);
	}
}

static void where_both_do_not_fit_the_guest_comes_first(void)
{
	boot_with_one_ppi();
	choose(3, INSTRUCTIONS);
	each_cpu () {
		const bool is_big = running_cpu >= NR_LITTLE;

		assert_int_equal(start(), 0);
		switch_to(&counting_vcpu);
		assert_int_equal(cpus[running_cpu].status.error, is_big ? 0 : XENOPROF_ERR_PMU_VPMU);
		assert_int_equal(samples_of(INSTRUCTIONS), is_big ? 30 : 0);
		source->stop(&cpus[running_cpu]);
	}

	dom0.next = &counting_guest;
	choose(3, INSTRUCTIONS);
	running_cpu = 0;
	assert_int_equal(start(), XENOPROF_ERR_PMU_VPMU);
}

static void in_a_process(void **test)
{
	int status = -1;

	if (!fork()) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		((void (*)(void))*test)();
		_exit(0);
	}
	wait(&status);
	assert_int_equal(status, 0);
}

#define TEST(test) {.name = #test, .test_func = in_a_process, .initial_state = (test)}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_ppi_serves_all_cores),
		TEST(each_kind_of_core_has_its_own_ppi),
		TEST(each_core_has_its_own_spi),
		TEST(with_no_interrupt_counters_are_refused),
		TEST(each_kind_of_core_refuses_what_it_lacks),
		TEST(a_guest_with_vpmu_that_arrives_cannot_disturb_us),
		TEST(where_both_do_not_fit_the_guest_comes_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
