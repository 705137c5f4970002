// SPDX-License-Identifier: GPL-2.0-only
/*
 * One test for each defect of the xenoprof that Xen removed, by its advisory or fixing commit where it has one.
 * The model itself asserts the rest: no lock, allocation or guest access in the wrong context, and nothing left at the
 * end.
 */
#include "fixture.h"
#include "tables.h"

static struct xenoprof_ring_header *activate(struct domain *d, uint8_t flags)
{
	assert_ok(set_role(dom0, d->domain_id, XENOPROF_ROLE_ACTIVE, flags));
	return lend(d, d->domain_id, 0);
}

static void start_counter(unsigned int depth)
{
	const struct xenoprof_event event = {.code = INSTRUCTIONS, .period = 1000, .modes = ALL_MODES};

	assert_ok(configure(dom0, (struct xenoprof_config){XENOPROF_SOURCE_PMU, 1, depth, 64}, &event));
	assert_ok(command(dom0, XENOPROF_OP_start));
}

static void overflow(const struct cpu_user_regs *regs)
{
	hardware_count(1, INSTRUCTIONS, 2000, 0);
	assert_true(pmus[1].nmi_pending && hardware_nmi(1, regs));
}

static void try_every_operation(struct domain *d)
{
	for (int cmd = -1; cmd < 64; cmd++) {
		struct xenoprof_op op = {.version = XENOPROF_ABI_VERSION, .u.domain.domid = d->domain_id};

		assert_true(model_hypercall(d, cmd, &op, 0) < 0);
		model_hypercall(d, cmd, &op, sizeof(op));
	}
}

static void xsa151_a_dead_domain_leaves_no_memory(void **state)
{
	boot(NO_PMU);
	/* The session keeps a page of its table of domains from the first one on. */
	assert_ok(set_role(dom0, 0, XENOPROF_ROLE_PASSIVE, 0));

	const long before = model.allocations;

	activate(pv, 0);
	lend(dom0, 1, 1);
	assert_true(model.allocations > before);
	model_destroy_domain(pv);
	assert_int_equal(model.allocations, before);
}

static void xsa152_no_guest_can_make_xen_log(void **state)
{
	boot(NO_PMU);
	activate(pv, 0);
	try_every_operation(pv);
	try_every_operation(hvm);
	assert_int_equal(model.nr_logged, 0);
}

static void xsa313_a_ring_gets_no_stale_byte_of_xen(void **state)
{
	boot(INTEL);

	struct xenoprof_ring_header *own = activate(pv, XENOPROF_DOMAIN_STACKS);

	memset(map_stacks(hvm), 0xaa, STACK_PAGES * PAGE_SIZE);
	map_stacks(pv);
	start_timer(16);
	hardware_guest_frame(1)->rsp = KERNEL_STACK;
	tick(run_guest(hvm->vcpu[0], KERNEL_PC));
	hardware_guest_frame(1)->rsp = KERNEL_STACK + PAGE_SIZE;
	tick(run_guest(pv->vcpu[0], KERNEL_PC));
	assert_true(own->head > PAGE_SIZE);
	assert_null(memmem(own, (1 + RING_PAGES) * PAGE_SIZE, "\xaa\xaa\xaa", 3));
}

static struct xenoprof_ring_header *hostile;

static void rewrite_header(void)
{
	static uint32_t seed = 1;

	for (uint32_t *word = (uint32_t *)hostile; word < (uint32_t *)(hostile + 1); word++)
		*word = seed = seed * 1664525 + 1013904223;
	if (seed & 0x30000)
		hostile->tail = xenoprof_target(1)->vcpu[0].own->head - seed % (2UL * RING_PAGES * PAGE_SIZE);
}

static void xsa313_xen_trusts_nothing_in_a_ring_header(void **state)
{
	boot(NO_PMU);
	hostile = activate(pv, 0);
	start_timer(0);
	model.interleave = rewrite_header;
	for (int i = 0; i < 20000; i++) {
		tick(run_guest(pv->vcpu[0], USER_PC));
		assert_int_equal(count_host_samples(), 1);
	}
	assert_ok(command(pv, XENOPROF_OP_get_domain));
	assert_true(answer.u.domain.own_stored > 3000 &&
		    answer.u.domain.own_stored + answer.u.domain.own_lost == 20000);
}

static void commit_3d7a1b3149_a_ring_size_cannot_overflow(void **state)
{
	const uint32_t sizes[] = {0, 3, 2 * XENOPROF_MAX_GUEST_PAGES, 1U << 20, 1U << 31, UINT32_MAX};

	boot(NO_PMU);
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, 0));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		assert_int_equal(attach(pv, (struct xenoprof_ring_id){.domid = 1, .nr_pages = sizes[i]}, 0),
				 XENOPROF_ERR_RING_SIZE);
}

static void commit_085f1f2d3a_a_domain_with_no_vcpu_is_refused(void **state)
{
	boot(NO_PMU);
	model_create_domain(3, 0, false);
	assert_int_equal(set_role(dom0, 3, XENOPROF_ROLE_PASSIVE, 0), XENOPROF_ERR_NO_DOMAIN);
	assert_int_equal(attach(dom0, (struct xenoprof_ring_id){.domid = 3, .nr_pages = 1}, 100),
			 XENOPROF_ERR_NO_DOMAIN);
	assert_int_equal(call(dom0, XENOPROF_OP_get_domain, (struct xenoprof_op){.u.domain.domid = 3}),
			 XENOPROF_ERR_NO_DOMAIN);
}

static void commit_137e278117_dom0_may_call_out_of_order(void **state)
{
	boot(NO_PMU);
	assert_ok(command(dom0, XENOPROF_OP_close));
	for (int cmd = XENOPROF_OP_close; cmd <= XENOPROF_OP_detach; cmd++)
		assert_int_equal(command(dom0, cmd), XENOPROF_ERR_NO_SESSION);
}

static void commit_6c167ac0db_every_change_is_made_under_the_lock(void **state)
{
	boot(NO_PMU);
	for (int cmd = XENOPROF_OP_detach; cmd >= XENOPROF_OP_open; cmd--) {
		const unsigned int before = model.nr_locks_taken;

		command(dom0, cmd);
		assert_true(model.nr_locks_taken > before);
	}
}

static void commit_3cc29c0f26_an_active_guest_cannot_reset_the_session(void **state)
{
	boot(NO_PMU);
	activate(pv, 0);
	start_timer(0);
	tick(run_guest(hvm->vcpu[0], USER_PC));
	for (int cmd = XENOPROF_OP_open; cmd <= XENOPROF_OP_get_cpu; cmd++)
		assert_int_equal(command(pv, cmd), XENOPROF_ERR_NOT_CONTROL);
	try_every_operation(pv);
	tick(run_guest(hvm->vcpu[0], USER_PC));
	assert_int_equal(counts_of(1).stored, 2);
}

static void sample_elsewhere(void)
{
	if (model.nr_locks_held == spin_is_locked(&xenoprof_lock))
		tick(run_guest(pv->vcpu[1], USER_PC));
}

static void commit_7f6a6e8c0a_no_page_is_written_once_it_is_returned(void **state)
{
	boot(NO_PMU);
	start_timer(0);
	model.interleave = sample_elsewhere;
	for (int way = 0; way < 3; way++) {
		assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, 0));

		const struct xenoprof_ring_header *own = lend(pv, 1, 1);

		if (way == 0)
			assert_ok(
				call(pv, XENOPROF_OP_detach, (struct xenoprof_op){.u.ring = {.domid = 1, .vcpu = 1}}));
		else if (way == 1)
			xenoprof_domain_reclaim(pv);
		else
			assert_ok(set_role(dom0, 1, XENOPROF_ROLE_PASSIVE, 0));

		const uint32_t head = own->head;

		model_interleave();
		assert_true(head && own->head == head && !own->attached && !model_holds_pages_of(pv));
	}
}

static void commit_3f5125965b_a_domain_may_die_with_samples_on_their_way(void **state)
{
	boot(NO_PMU);
	activate(pv, XENOPROF_DOMAIN_STACKS);
	start_timer(16);
	interrupt(run_guest(pv->vcpu[0], USER_PC));
	model_destroy_domain(pv);
	model_softirqs(1, false);
	assert_int_equal(host_sample()->record.domid, 1);
}

static void commit_d532e54c26_nothing_is_shared_with_vpmu(void **state)
{
	hardware_choose(INTEL);
	vpmu_mode = 1;
	dom0 = model_boot(2);
	for (int round = 0; round < 2; round++) {
		assert_ok(command(dom0, XENOPROF_OP_open));
		assert_int_equal(command(dom0, XENOPROF_OP_probe_pmu), XENOPROF_ERR_PMU_VPMU);
		assert_ok(command(dom0, XENOPROF_OP_close));
	}
	assert_int_equal(pmus[0].nr_writes + pmus[1].nr_writes, 0);
}

static void commit_2743174ffb_an_nmi_takes_no_lock_sends_no_virq_and_reads_no_guest(void **state)
{
	boot(AMD_CORE);
	map_stacks(pv);
	start_counter(16);
	hardware_guest_frame(1)->rsp = USER_STACK;
	for (int i = 0; i < 400; i++) {
		const unsigned int locks = model.nr_locks_taken, virqs = dom0->nr_virqs;

		overflow(run_guest(pv->vcpu[0], USER_PC));
		assert_true(model.nr_locks_taken == locks && dom0->nr_virqs == virqs);
		model_softirqs(1, false);
	}
	assert_int_equal(dom0->nr_virqs, 1);
}

static void commit_be522c694a_an_hvm_mode_does_not_come_from_cs(void **state)
{
	boot(INTEL);
	start_timer(0);
	hardware_guest_frame(1)->cs = 0xbeef;
	tick(run_guest(hvm->vcpu[0], KERNEL_PC));
	assert_int_equal(host_sample()->record.mode, XENOPROF_MODE_KERNEL);
}

static void commit_b40e1660b6_no_address_is_an_escape_code(void **state)
{
	boot(INTEL);
	start_timer(0);
	tick(run_guest(pv->vcpu[0], UINT32_MAX));
	tick(run_guest(pv->vcpu[0], UINT64_MAX));
	assert_int_equal(host_sample()->pc, UINT32_MAX);
	assert_int_equal(host_sample()->pc, UINT64_MAX);
}

static void commit_a2bef2635b_a_32_bit_stack_is_not_read_as_64(void **state)
{
	boot(INTEL);
	map_stacks(hvm);
	hvm->vcpu[0]->arch.is_32bit = true;
	start_timer(16);
	hardware_guest_frame(1)->rsp = USER_STACK;
	tick(run_guest(hvm->vcpu[0], USER_PC));

	const struct xenoprof_guest_state *guest = (const void *)(host_sample() + 1);

	assert_true(guest->pc == USER_PC && !guest->nr_windows && (guest->flags & XENOPROF_GUEST_NOT_64BIT));
}

static void unlisted_and_passive_guests_change_nothing(void **state)
{
	boot(AMD_CORE);
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_UNLISTED, 0));

	const struct xenoprof_session session = xenoprof_session;
	const struct model before = model;

	try_every_operation(pv);
	try_every_operation(hvm);
	assert_memory_equal(&session, &xenoprof_session, sizeof(session));
	assert_true(model.allocations == before.allocations && model.nr_locks_taken == before.nr_locks_taken &&
		    !pmus[0].nr_writes);
	assert_int_equal(xenoprof_policy(2).role, XENOPROF_ROLE_PASSIVE);
}

static void a_guest_sees_neither_stacks_of_xen_nor_its_interrupt_handlers(void **state)
{
	uint64_t *frame = (uint64_t *)hardware_guest_frame(1) - 8;
	const struct cpu_user_regs regs = {.rip = XEN_TEXT, .rsp = (uintptr_t)frame, .rbp = (uintptr_t)frame};

	boot(AMD_CORE);

	struct xenoprof_ring_header *own = activate(pv, XENOPROF_DOMAIN_STACKS);

	frame[0] = 0;
	frame[1] = XEN_TEXT + 1;
	start_counter(16);
	for (int cause = 0; cause < 3; cause++) {
		run_guest(pv->vcpu[0], KERNEL_PC)->entry_vector = cause == 1 ? 0x30 : 0x100;
		hardware_in_handler = cause == 2;
		overflow(&regs);
		model_softirqs(1, false);
		assert_int_equal(host_sample()->nr_frames, 1);
	}
	assert_int_equal(own->stored, 1);
	assert_int_equal(next_sample(own, RING_PAGES)->nr_frames, 0);
}

static void an_nmi_with_no_overflow_is_not_claimed(void **state)
{
	boot(AMD_CORE);
	start_counter(0);
	overflow(hardware_guest_frame(1));
	assert_false(hardware_nmi(1, hardware_guest_frame(1)));
	assert_false(hardware_nmi(0, hardware_guest_frame(0)));
}

static void stopping_does_not_spin_on_a_changed_lvtpc(void **state)
{
	boot(INTEL);
	start_counter(0);
	pmus[1].registers.lvtpc = 0x33;

	const s_time_t before = model.now;

	assert_ok(command(dom0, XENOPROF_OP_stop));
	assert_true(model.now - before < MILLISECS(1));
}

static void zen_and_hygon_are_accepted(void **state)
{
	boot(AMD_CORE);
	for (boot_cpu_data.x86 = 0x15; boot_cpu_data.x86 <= 0x1a; boot_cpu_data.x86++) {
		boot_cpu_data.x86_vendor = boot_cpu_data.x86 == 0x18 ? X86_VENDOR_HYGON : X86_VENDOR_AMD;
		assert_ok(command(dom0, XENOPROF_OP_probe_pmu));
		assert_int_equal(answer.u.pmu.nr_general, 6);
	}
}

static void idle_and_unlisted_time_is_reported(void **state)
{
	boot(NO_PMU);
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_UNLISTED, 0));
	start_timer(0);
	tick(&(struct cpu_user_regs){.rip = XEN_TEXT});
	tick(run_guest(pv->vcpu[0], USER_PC));
	assert_int_equal(host_sample()->record.mode, XENOPROF_MODE_IDLE);

	const struct xenoprof_sample *unlisted = host_sample();

	assert_true(unlisted->record.domid == 1 && !unlisted->pc && unlisted->flags == XENOPROF_SAMPLE_NO_ADDRESS);
}

static void the_timer_leaves_the_watchdog_alone(void **state)
{
	boot(AMD_CORE);
	nmi_watchdog = 1;
	start_timer(0);
	tick(run_guest(pv->vcpu[0], USER_PC));
	assert_true(counts_of(1).stored == 1 && nmi_watchdog && !pmus[0].nr_writes && !pmus[1].nr_writes);
}

static void a_dead_owner_ends_its_session(void **state)
{
	boot(AMD_CORE);

	const struct pmu_registers found = pmus[1].registers;

	activate(pv, 0);
	start_counter(0);
	model_destroy_domain(dom0);
	assert_true(!model.allocations && !model_holds_pages_of(pv));
	assert_memory_equal(&pmus[1].registers, &found, sizeof(found));
}

static void a_cpu_that_comes_online_or_wakes_from_sleep_samples(void **state)
{
	boot(INTEL);

	const struct pmu_registers found = pmus[1].registers;

	model_set_online(1, false);
	start_counter(0);
	for (unsigned int round = 1; round < 3; round++) {
		model_set_online(1, true);
		overflow(run_guest(pv->vcpu[0], USER_PC));
		model_set_online(1, false);
		assert_int_equal(counts_of(1).stored, round);
		assert_memory_equal(&pmus[1].registers, &found, sizeof(found));
	}

	/* The boot CPU does not go offline for a sleep, but loses its registers. */
	pmus[0].registers = (struct pmu_registers){.lvtpc = APIC_LVT_MASKED};
	for (int window = 0; window < 2; window++) {
		model.now += XENOPROF_WINDOW;
		model_timer_interrupt(0, hardware_guest_frame(0));
		model_softirqs(0, false);
	}
	hardware_count(0, INSTRUCTIONS, 2000, 0);
	assert_true(pmus[0].nmi_pending);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(xsa151_a_dead_domain_leaves_no_memory),
		TEST(xsa152_no_guest_can_make_xen_log),
		TEST(xsa313_a_ring_gets_no_stale_byte_of_xen),
		TEST(xsa313_xen_trusts_nothing_in_a_ring_header),
		TEST(commit_3d7a1b3149_a_ring_size_cannot_overflow),
		TEST(commit_085f1f2d3a_a_domain_with_no_vcpu_is_refused),
		TEST(commit_137e278117_dom0_may_call_out_of_order),
		TEST(commit_6c167ac0db_every_change_is_made_under_the_lock),
		TEST(commit_3cc29c0f26_an_active_guest_cannot_reset_the_session),
		TEST(commit_7f6a6e8c0a_no_page_is_written_once_it_is_returned),
		TEST(commit_3f5125965b_a_domain_may_die_with_samples_on_their_way),
		TEST(commit_d532e54c26_nothing_is_shared_with_vpmu),
		TEST(commit_2743174ffb_an_nmi_takes_no_lock_sends_no_virq_and_reads_no_guest),
		TEST(commit_be522c694a_an_hvm_mode_does_not_come_from_cs),
		TEST(commit_b40e1660b6_no_address_is_an_escape_code),
		TEST(commit_a2bef2635b_a_32_bit_stack_is_not_read_as_64),
		TEST(unlisted_and_passive_guests_change_nothing),
		TEST(a_guest_sees_neither_stacks_of_xen_nor_its_interrupt_handlers),
		TEST(an_nmi_with_no_overflow_is_not_claimed),
		TEST(stopping_does_not_spin_on_a_changed_lvtpc),
		TEST(zen_and_hygon_are_accepted),
		TEST(idle_and_unlisted_time_is_reported),
		TEST(the_timer_leaves_the_watchdog_alone),
		TEST(a_dead_owner_ends_its_session),
		TEST(a_cpu_that_comes_online_or_wakes_from_sleep_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
