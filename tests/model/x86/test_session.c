// SPDX-License-Identifier: GPL-2.0-only
/* Sessions, roles, rings and the timer. */
#include "fixture.h"

static void assert_adds_up(uint64_t taken, uint64_t lost)
{
	const struct xenoprof_cpu_counts counts = counts_of(1);

	assert_int_equal(counts.taken, taken);
	assert_int_equal(counts.lost, lost);
	assert_int_equal(counts.stored, taken - lost);
}

static void each_failure_has_its_own_cause(void **state)
{
	struct xenoprof_event event = {.period = PERIOD, .modes = ALL_MODES};
	struct xenoprof_op op = {.version = 2};

	boot(NO_PMU);
	assert_int_equal(model_hypercall(dom0, XENOPROF_OP_get_info, &op, sizeof(op)), -EINVAL);
	assert_true(op.error == XENOPROF_ERR_VERSION && op.detail == XENOPROF_ABI_VERSION);
	assert_int_equal(model_hypercall(dom0, XENOPROF_OP_get_info, &op, sizeof(op) - 1), -EFAULT);
	for (int legacy = 0; legacy <= 17; legacy++)
		assert_int_equal(model_hypercall(dom0, legacy, &op, sizeof(op)), -EOPNOTSUPP);
	assert_int_equal(command(dom0, XENOPROF_OP_open), XENOPROF_ERR_SESSION_HELD);
	assert_int_equal(command(dom0, XENOPROF_OP_start), XENOPROF_ERR_UNCONFIGURED);
	assert_int_equal(command(dom0, XENOPROF_OP_probe_pmu), XENOPROF_ERR_NO_PMU);
	assert_int_equal(set_role(dom0, 7, XENOPROF_ROLE_PASSIVE, 0), XENOPROF_ERR_NO_DOMAIN);
	assert_int_equal(set_role(dom0, XENOPROF_DOMID_DEFAULT, XENOPROF_ROLE_ACTIVE, 0), XENOPROF_ERR_INVALID);
	assert_int_equal(attach(dom0, (struct xenoprof_ring_id){.domid = 1, .vcpu = 2, .nr_pages = 1}, 100),
			 XENOPROF_ERR_NO_INDEX);
	assert_int_equal(attach(dom0, (struct xenoprof_ring_id){.domid = DOMID_IDLE, .vcpu = 1, .nr_pages = 1}, 100),
			 XENOPROF_ERR_RING_EXISTS);
	assert_int_equal(configure(dom0, (struct xenoprof_config){XENOPROF_SOURCE_TIMER, 1, 129, 0}, &event),
			 XENOPROF_ERR_DEPTH);
	event.period = XENOPROF_MIN_TIMER_NS - 1;
	assert_int_equal(configure(dom0, (struct xenoprof_config){XENOPROF_SOURCE_TIMER, 1, 0, 0}, &event),
			 XENOPROF_ERR_PERIOD);
	start_timer(0);
	assert_int_equal(configure(dom0, (struct xenoprof_config){XENOPROF_SOURCE_TIMER, 1, 0, 0}, &event),
			 XENOPROF_ERR_RUNNING);
	dom0->denied_by_xsm = true;
	assert_int_equal(command(dom0, XENOPROF_OP_stop), XENOPROF_ERR_XSM);
	dom0->denied_by_xsm = false;
	assert_ok(command(dom0, XENOPROF_OP_close));
	assert_int_equal(command(dom0, XENOPROF_OP_stop), XENOPROF_ERR_NO_SESSION);
}

static void only_plain_own_memory_can_be_lent(void **state)
{
	const struct xenoprof_ring_id id = {.domid = 1, .nr_pages = 1};

	boot(NO_PMU);
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, 0));
	for (p2m_type_t type = p2m_ram_logdirty; type <= p2m_map_foreign; type++) {
		frame_table[pv->first_frame + 1].type = type;
		assert_int_equal(attach(pv, id, 0), XENOPROF_ERR_BAD_FRAME);
		assert_int_equal(answer.detail, 1);
	}
	frame_table[pv->first_frame + 3].is_page_table = true;
	assert_int_equal(attach(pv, id, 2), XENOPROF_ERR_BAD_FRAME);
	assert_int_equal(attach_frames(pv, id, (uint64_t[]){pv->first_frame, dom0->first_frame}, 2),
			 XENOPROF_ERR_BAD_FRAME);
	assert_int_equal(attach_frames(pv, id, &pv->first_frame, 1), XENOPROF_ERR_FAULT);
	assert_false(model_holds_pages_of(pv));
}

static void a_failed_allocation_leaves_nothing(void **state)
{
	unsigned int refusals = 0;

	boot(NO_PMU);
	for (unsigned int nth = 1; nth < 10; nth++) {
		command(dom0, XENOPROF_OP_close);
		assert_int_equal(model.allocations, 0);
		assert_false(model_holds_pages_of(dom0));
		model.fail_allocation = nth;
		if (!command(dom0, XENOPROF_OP_open))
			attach(dom0, (struct xenoprof_ring_id){.domid = 1, .nr_pages = 2}, 0);
		refusals += answer.error == XENOPROF_ERR_NO_MEMORY;
	}
	assert_int_equal(refusals, 5);
}

static void samples_go_to_the_vcpu_ring_then_the_idle_ring_then_are_lost(void **state)
{
	const unsigned int capacity = RING_PAGES * PAGE_SIZE / sizeof(struct xenoprof_sample);

	boot(NO_PMU);

	struct xenoprof_ring_header *ring = lend(dom0, 1, 1);

	start_timer(0);
	for (unsigned int i = 0; i < 2 * capacity + 5; i++)
		tick(run_guest(pv->vcpu[1], USER_PC));
	assert_int_equal(ring->stored, capacity);
	assert_int_equal(count_host_samples(), capacity);
	assert_adds_up(2UL * capacity + 5, 5);
	assert_int_equal(dom0->nr_virqs, 2);

	const struct xenoprof_sample *sample = next_sample(ring, RING_PAGES);

	assert_true(sample->record.domid == 1 && sample->record.vcpu == 1 && sample->cpu == 1 && sample->pc == USER_PC);
}

static void a_vcpu_that_has_moved_leaves_its_sample_to_the_idle_ring(void **state)
{
	boot(NO_PMU);

	const struct xenoprof_ring_header *ring = lend(dom0, 1, 0);

	start_timer(0);
	interrupt(run_guest(pv->vcpu[0], USER_PC));
	model_schedule(0, pv->vcpu[0]);
	model_softirqs(1, false);
	assert_int_equal(ring->stored, 0);
	assert_int_equal(host_sample()->record.domid, 1);
}

static void every_tick_is_taken_or_missed(void **state)
{
	boot(NO_PMU);
	start_timer(0);

	const s_time_t began = model.now;

	for (int i = 0; i < 1000; i++) {
		model.now += i % 100 ? 0 : MILLISECS(7);
		tick(run_guest(pv->vcpu[0], USER_PC));
	}
	assert_ok(command(dom0, XENOPROF_OP_stop));
	assert_in_range(counts_of(1).missed, 50, 80);
	for (unsigned int cpu = 0; cpu < 2; cpu++)
		assert_in_range(counts_of(cpu).taken + counts_of(cpu).missed, (model.now - began) / PERIOD,
				(model.now - began) / PERIOD + 1);
}

static void ticks_fall_evenly_within_a_period(void **state)
{
	unsigned int tenths[10] = {0};

	boot(NO_PMU);
	start_timer(0);
	for (int i = 0; i < 20000; i++) {
		tick(run_guest(pv->vcpu[0], USER_PC));
		tenths[host_sample()->time % PERIOD * 10 / PERIOD]++;
	}
	for (size_t i = 0; i < ARRAY_SIZE(tenths); i++)
		assert_in_range(tenths[i], 1800, 2200);
}

static void dawdle_in_interrupts(void)
{
	model.now += model.cpus[model.cpu].context == IN_IRQ ? PERIOD / 2 : 0;
}

static void a_slow_timer_handler_is_throttled(void **state)
{
	boot(NO_PMU);
	start_timer(0);
	model.interleave = dawdle_in_interrupts;
	for (int i = 0; i < 200; i++)
		tick(run_guest(pv->vcpu[0], USER_PC));
	assert_ok(command(dom0, XENOPROF_OP_stop));
	assert_true(counts_of(1).throttled_ns > counts_of(1).sampling_ns / 4);
}

/* The delay of a tick that comes so long after it was due, with the hardware set for so long after. */
static unsigned int delay_of_tick(s_time_t late, s_time_t programmed)
{
	const s_time_t due = model.cpus[1].timer->expires;

	per_cpu_timer_deadline[1] = due + programmed;
	model.now = due + late;
	tick(run_guest(pv->vcpu[0], USER_PC));
	return host_sample()->delay * XENOPROF_DELAY_UNIT_NS;
}

static void a_tick_has_its_delay_from_when_the_hardware_was_set_for(void **state)
{
	boot(NO_PMU);
	start_timer(0);
	assert_in_range(delay_of_tick(0, 0), 0, 1000);
	assert_in_range(delay_of_tick(40000, 0), 40000, 41000);
	assert_in_range(delay_of_tick(40000, 30000), 10000, 11000);
	assert_in_range(delay_of_tick(40000, 90000), 40000, 41000);
	assert_int_equal(delay_of_tick(5L * PERIOD, 0), UINT16_MAX * XENOPROF_DELAY_UNIT_NS);
	per_cpu_timer_deadline[1] = 0;
}

static void only_the_owner_reads_the_times_of_vcpus(void **state)
{
	const struct xenoprof_op second = {.u.vcpu = {.domid = 1, .vcpu = 1}};

	boot(NO_PMU);
	pv->vcpu[1]->runstate = (struct vcpu_runstate_info){{1, 2, 3, 4}};
	pv->vcpu[1]->pause_flags = VPF_down;
	assert_ok(call(dom0, XENOPROF_OP_get_vcpu, second));
	assert_true(answer.u.vcpu.running_ns == 1 && answer.u.vcpu.runnable_ns == 2 && answer.u.vcpu.blocked_ns == 3 &&
		    answer.u.vcpu.offline_ns == 4 && answer.u.vcpu.flags == XENOPROF_VCPU_DOWN);
	assert_int_equal(call(dom0, XENOPROF_OP_get_vcpu, (struct xenoprof_op){.u.vcpu = {.domid = 1, .vcpu = 2}}),
			 XENOPROF_ERR_NO_INDEX);
	assert_int_equal(call(dom0, XENOPROF_OP_get_vcpu, (struct xenoprof_op){.u.vcpu.domid = DOMID_IDLE}),
			 XENOPROF_ERR_NO_DOMAIN);
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, 0));
	assert_int_equal(call(pv, XENOPROF_OP_get_vcpu, second), XENOPROF_ERR_NOT_CONTROL);
}

static void trace_return(void *unused)
{
	xenoprof_trace_return();
}

static bool traces_return(void)
{
	model_last_traced = 0;
	run_guest(pv->vcpu[0], USER_PC);
	model_interrupt(1, IN_HYPERCALL, trace_return, NULL);
	return model_last_traced == XENOPROF_TRC_RETURN;
}

static void returns_are_traced_only_on_request_and_not_past_the_session(void **state)
{
	boot(NO_PMU);
	assert_false(traces_return());
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_PASSIVE, XENOPROF_DOMAIN_TRACE_RETURNS));
	assert_true(traces_return());
	assert_ok(command(dom0, XENOPROF_OP_close));
	assert_false(traces_return());
}

static void an_active_guest_gets_only_its_own(void **state)
{
	const struct cpu_user_regs in_xen = {.rip = XEN_TEXT};

	boot(NO_PMU);
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, XENOPROF_DOMAIN_HIDE_XEN));

	struct xenoprof_ring_header *own = lend(pv, 1, 0);

	own->tag = 42;
	start_timer(0);
	tick(run_guest(hvm->vcpu[0], USER_PC));
	tick(run_guest(pv->vcpu[0], USER_PC));
	tick(&in_xen);
	assert_int_equal(own->stored, 2);
	assert_int_equal(next_sample(own, RING_PAGES)->tag, 42);

	const struct xenoprof_sample *hidden = next_sample(own, RING_PAGES);

	assert_true(hidden->record.mode == XENOPROF_MODE_XEN && !hidden->pc && !hidden->cpu);
	assert_ok(command(pv, XENOPROF_OP_get_info));
	assert_int_equal(answer.u.info.build_id_size, 0);

	host_sample();
	assert_int_equal(host_sample()->tag, 0);
	assert_int_equal(host_sample()->pc, XEN_TEXT);
}

static void pages_that_come_back_are_marked_for_a_migration(void **state)
{
	boot(NO_PMU);
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, 0));
	assert_ok(attach(pv, (struct xenoprof_ring_id){.domid = 1, .nr_pages = 4}, 0));
	assert_ok(call(pv, XENOPROF_OP_detach, (struct xenoprof_op){.u.ring.domid = 1}));
	for (unsigned int i = 0; i < 8; i++)
		assert_int_equal(frame_table[pv->first_frame + i].is_dirty, i <= 4);
}

/* The driver frees a ring's pages once a detach succeeds, or is refused for want of a role. */
static void cling_to_rings(void)
{
	const struct xenoprof_ring_id id = {.domid = 1, .nr_pages = 1};

	if (command(pv, XENOPROF_OP_get_domain) == XENOPROF_ERR_NOT_ACTIVE)
		assert_false(model_holds_pages_of(pv));
	assert_int_equal(attach(pv, id, 200), XENOPROF_ERR_NOT_ACTIVE);
}

static void a_guest_keeps_its_role_until_its_rings_are_back_and_cannot_put_that_off(void **state)
{
	boot(NO_PMU);
	model.costs.page = MICROSECS(10);
	for (int closing = 0; closing <= 1; closing++) {
		assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, 0));
		lend(pv, 1, 0);
		lend(pv, 1, 1);
		model.between_slices = cling_to_rings;
		model.tally.nr_slices = 0;
		assert_ok(closing ? command(dom0, XENOPROF_OP_close) : set_role(dom0, 1, XENOPROF_ROLE_PASSIVE, 0));
		assert_true(model.tally.nr_slices > 2 && !model_holds_pages_of(pv));
		model.between_slices = NULL;
	}
}

static void a_role_dies_with_its_domain(void **state)
{
	boot(NO_PMU);
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, 0));
	model_destroy_domain(pv);
	pv = model_create_domain(1, 4, false);
	assert_int_equal(command(pv, XENOPROF_OP_get_domain), XENOPROF_ERR_NOT_ACTIVE);
}

static unsigned int look_up(struct domain *d, uint64_t address)
{
	return call(d, XENOPROF_OP_get_symbol, (struct xenoprof_op){.u.symbol.address = address});
}

static void only_the_owner_gets_names_and_only_in_a_live_patch(void **state)
{
	const uint64_t start = XEN_TEXT + 0x1000000;
	char long_name[KSYM_NAME_LEN + 1] = "";

	boot(NO_PMU);
	model.patch = (struct model_patch){"xsa", "file.c#fixed", start, 32};
	assert_ok(look_up(dom0, start + 31));
	assert_true(answer.u.symbol.address == start && answer.u.symbol.size == 32);
	assert_string_equal(answer.u.symbol.name, "file.c#fixed");
	assert_string_equal(answer.u.symbol.patch, "xsa");
	assert_int_equal(look_up(dom0, start + 32), XENOPROF_ERR_NO_INDEX);
	assert_int_equal(look_up(dom0, XEN_TEXT), XENOPROF_ERR_NO_INDEX);

	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, 0));
	assert_int_equal(look_up(pv, start), XENOPROF_ERR_NOT_CONTROL);

	model.patch.name = memset(long_name, 'x', KSYM_NAME_LEN);
	assert_ok(look_up(dom0, start));
	assert_int_equal(strlen(answer.u.symbol.patch), sizeof(answer.u.symbol.patch) - 1);
}

static void the_extension_cannot_leave_during_a_session(void **state)
{
	boot(NO_PMU);
	assert_false(xenoprof_can_exit());
	assert_ok(command(dom0, XENOPROF_OP_close));
	assert_true(xenoprof_can_exit());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_failure_has_its_own_cause),
		TEST(only_plain_own_memory_can_be_lent),
		TEST(a_failed_allocation_leaves_nothing),
		TEST(samples_go_to_the_vcpu_ring_then_the_idle_ring_then_are_lost),
		TEST(a_vcpu_that_has_moved_leaves_its_sample_to_the_idle_ring),
		TEST(every_tick_is_taken_or_missed),
		TEST(ticks_fall_evenly_within_a_period),
		TEST(a_slow_timer_handler_is_throttled),
		TEST(a_tick_has_its_delay_from_when_the_hardware_was_set_for),
		TEST(only_the_owner_reads_the_times_of_vcpus),
		TEST(returns_are_traced_only_on_request_and_not_past_the_session),
		TEST(an_active_guest_gets_only_its_own),
		TEST(pages_that_come_back_are_marked_for_a_migration),
		TEST(a_guest_keeps_its_role_until_its_rings_are_back_and_cannot_put_that_off),
		TEST(a_role_dies_with_its_domain),
		TEST(only_the_owner_gets_names_and_only_in_a_live_patch),
		TEST(the_extension_cannot_leave_during_a_session),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
