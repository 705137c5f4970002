// SPDX-License-Identifier: GPL-2.0-only
/* Hosts with hundreds of CPUs: how long a hypercall keeps Xen, whom it interrupts, and what the rings cost and lose. */
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "../client.h"
#include "source/xen/ring_plan.h"
#include "tables.h"

#define assert_ok(cause) assert_int_equal(cause, XENOPROF_OK)
#define GIB (UINT64_C(1) << 30)

enum { GUEST_VCPUS = 16, NR_GUESTS = 125, STACK_BYTES = 12288 };

static struct domain *dom0;

static void boot(unsigned int nr_cpus)
{
	hardware_choose(INTEL);
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		pmus[cpu].nr_general = 8;
	dom0 = model_boot(nr_cpus);
	for (unsigned int domid = 1; domid <= NR_GUESTS; domid++)
		map_stacks(model_create_domain(domid, GUEST_VCPUS, false));
}

static int halt(void **state)
{
	model_halt();
	return 0;
}

/* Every sample of a guest that stands here copies as much stack as Xen ever does. */
static const struct cpu_user_regs *run_deep_in_a_kernel(unsigned int cpu, unsigned int turn)
{
	const unsigned int number = (cpu + turn * nr_cpu_ids) % (NR_GUESTS * GUEST_VCPUS);
	struct domain *d = model_domain(1 + number / GUEST_VCPUS);
	struct vcpu *v = d->vcpu[number % GUEST_VCPUS];
	struct cpu_user_regs *regs = hardware_guest_frame(cpu);
	uint64_t *pages = model_page(d, FIRST_TABLE + 3);

	pages[STACK_PAGES] = pages[0];
	model.cpus[cpu].running = per_cpu(curr_vcpu, cpu) = v;
	v->arch.in_pv_kernel = true;
	regs->rsp = KERNEL_STACK;
	return regs;
}

static void assert_brief(const char *what, unsigned int most_broadcasts)
{
	print_message("%s: %u slices, of at most %ld us; %u broadcasts\n", what, model.tally.nr_slices,
		      model.tally.longest_slice / 1000, model.tally.nr_broadcasts);
	assert_in_range(model.tally.longest_slice, 1, MILLISECS(1));
	assert_in_range(model.tally.nr_broadcasts, 0, most_broadcasts);
	model.tally = (struct model_tally){0};
}

/* Of the largest size, and all in the same pages. */
static void lend_to_every_vcpu(struct domain *lender, domid_t domid, unsigned int nr_vcpus)
{
	struct xenoprof_ring_id id = {.domid = domid};

	id.nr_pages = lender == dom0 ? XENOPROF_MAX_RING_PAGES : XENOPROF_MAX_GUEST_PAGES;
	for (id.vcpu = 0; id.vcpu < nr_vcpus; id.vcpu++)
		assert_ok(attach(lender, id, 1000));
}

static void fill_every_staging_queue(void)
{
	for (unsigned int cpu = 1; cpu < nr_cpu_ids; cpu++) {
		for (unsigned int i = 0; i < XENOPROF_STAGING; i++) {
			hardware_count(cpu, INSTRUCTIONS, 20000, 3);
			assert_true(hardware_nmi(cpu, run_deep_in_a_kernel(cpu, 0)));
		}
	}
}

static void with_512_cpus_and_2000_vcpus_no_call_keeps_xen_for_a_millisecond(void **state)
{
	const struct xenoprof_event event = {.code = INSTRUCTIONS, .period = 10000, .modes = ALL_MODES};

	boot(512);
	/* Estimates, on the slow side. */
	model.costs = (struct model_costs){
		.broadcast = 50000, .lock = 100, .copy = 1500, .page = 100, .kilobyte = 250, .timer_per_cpu = 20};

	assert_ok(command(dom0, XENOPROF_OP_open));
	assert_ok(command(dom0, XENOPROF_OP_probe_pmu));
	assert_ok(configure(dom0, (struct xenoprof_config){XENOPROF_SOURCE_PMU, 1, 64, STACK_BYTES}, &event));
	assert_brief("open, probe and configure", 2);

	lend_to_every_vcpu(dom0, DOMID_IDLE, nr_cpu_ids);
	for (unsigned int domid = 1; domid <= NR_GUESTS; domid++) {
		assert_ok(set_role(dom0, domid, XENOPROF_ROLE_ACTIVE, XENOPROF_DOMAIN_STACKS));
		lend_to_every_vcpu(dom0, domid, GUEST_VCPUS);
		lend_to_every_vcpu(model_domain(domid), domid, GUEST_VCPUS);
	}
	assert_brief("attach", 0);

	assert_ok(command(dom0, XENOPROF_OP_start));
	assert_brief("start", 1);

	assert_ok(call(model_domain(1), XENOPROF_OP_detach, (struct xenoprof_op){.u.ring.domid = 1}));
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_PASSIVE, 0));
	assert_brief("a guest's detach, and the end of its role", 0);

	fill_every_staging_queue();
	assert_ok(command(dom0, XENOPROF_OP_stop));
	assert_brief("stop", 1);
	assert_int_equal(counts_of(511).taken, counts_of(511).stored + counts_of(511).lost);

	assert_ok(command(dom0, XENOPROF_OP_start));
	model.tally = (struct model_tally){0};
	model_destroy_domain(model_domain(NR_GUESTS));
	assert_brief("a guest's death", 0);

	assert_ok(command(dom0, XENOPROF_OP_close));
	assert_brief("close, while sampling", 1);
	assert_true(!model.allocations && !model_holds_pages_of(dom0) && xenoprof_can_exit());
}

/* dom0's rings, as the library plans them. Returns how many pages they and its other rings take. */
static size_t lend_as_planned(struct xp_ring_plan *plan, uint64_t memory, bool has_stacks, size_t nr_linux_cpus,
			      struct xenoprof_ring_header **headers)
{
	const struct xp_capture_config config = {0};
	const struct xp_ring_budget budget = xp_share_ring_budget(&config, memory, nr_linux_cpus);
	const struct xp_ring_demand demand = {
		.nr_online = nr_cpu_ids, .nr_offline = 256, .nr_own_vcpus = nr_linux_cpus, .has_stacks = has_stacks};
	unsigned int next = 0;

	assert_true(xp_plan_rings(&config, budget.for_samples, &demand, plan, NULL));
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++, next += plan->online_pages + 1) {
		assert_ok(attach(dom0, (struct xenoprof_ring_id){DOMID_IDLE, 0, cpu, plan->online_pages}, next));
		*headers++ = model_page(dom0, next);
	}
	for (unsigned int i = 0; i < NR_GUESTS * GUEST_VCPUS && xp_take_guest_ring(plan);
	     i++, next += plan->guest_pages + 1) {
		assert_ok(attach(dom0,
				 (struct xenoprof_ring_id){1 + i / GUEST_VCPUS, 0, i % GUEST_VCPUS, plan->guest_pages},
				 next));
		*headers++ = model_page(dom0, next);
	}
	*headers = NULL;
	return next + xp_rings_cost(demand.nr_offline, plan->offline_pages) +
	       xp_rings_cost(nr_linux_cpus, plan->own_pages) + xp_rings_cost(nr_linux_cpus, budget.task_pages);
}

/* The reader comes 25 ms after it is woken, and otherwise four times a second. */
static void sample_for_two_seconds(struct xenoprof_ring_header *const *headers)
{
	const s_time_t end = model.now + MILLISECS(2000);
	s_time_t reads_at = model.now + MILLISECS(250);

	for (; model.now < end; model.now += MICROSECS(100)) {
		for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
			if (model.cpus[cpu].timer->expires > model.now)
				continue;
			model_timer_interrupt(cpu, run_deep_in_a_kernel(cpu, model.now / MILLISECS(30)));
			model_softirqs(cpu, false);
		}
		if (xchg(&dom0->nr_virqs, 0))
			reads_at = min(reads_at, model.now + MILLISECS(25));
		if (model.now < reads_at)
			continue;
		for (struct xenoprof_ring_header *const *header = headers; *header; header++)
			(*header)->tail = (*header)->head;
		reads_at = model.now + MILLISECS(250);
	}
}

static void assert_nothing_is_lost(unsigned int hz, bool has_stacks, size_t nr_linux_cpus)
{
	static struct xenoprof_ring_header *headers[NR_CPUS + NR_GUESTS * GUEST_VCPUS + 1];
	const struct xenoprof_event event = {.period = MILLISECS(1000) / hz, .modes = ALL_MODES};
	const struct xenoprof_config config = {XENOPROF_SOURCE_TIMER, 1, has_stacks * 64, has_stacks * STACK_BYTES};
	struct xp_ring_plan plan;
	uint64_t bytes = 0, stored = 0;

	boot(256);
	assert_ok(command(dom0, XENOPROF_OP_open));
	assert_ok(configure(dom0, config, &event));
	assert_ok(set_role(dom0, XENOPROF_DOMID_DEFAULT, XENOPROF_ROLE_PASSIVE, XENOPROF_DOMAIN_STACKS));
	assert_in_range(lend_as_planned(&plan, 8 * GIB, has_stacks, nr_linux_cpus, headers) * PAGE_SIZE, 1, 64 << 20);
	assert_ok(command(dom0, XENOPROF_OP_start));
	sample_for_two_seconds(headers);
	assert_ok(command(dom0, XENOPROF_OP_stop));
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		assert_int_equal(counts_of(cpu).lost, 0);
		stored += counts_of(cpu).stored;
	}
	for (struct xenoprof_ring_header *const *header = headers; *header; header++)
		bytes += (*header)->head;
	assert_true(stored > 256UL * 2 * hz * 9 / 10);
	assert_true(!has_stacks || bytes > stored * STACK_BYTES);
	model_halt();
}

static void with_256_cpus_the_budget_loses_nothing_at_1_khz_flat_or_100_hz_with_stacks(void **state)
{
	for (size_t nr_linux_cpus = 16; nr_linux_cpus <= 256; nr_linux_cpus *= 16) {
		assert_nothing_is_lost(1000, false, nr_linux_cpus);
		assert_nothing_is_lost(100, true, nr_linux_cpus);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(with_512_cpus_and_2000_vcpus_no_call_keeps_xen_for_a_millisecond, halt),
		cmocka_unit_test(with_256_cpus_the_budget_loses_nothing_at_1_khz_flat_or_100_hz_with_stacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
