// SPDX-License-Identifier: GPL-2.0-only
/* The PC and mode for each kind of frame, and the walks of Xen's and guests' stacks. */
#include "fixture.h"
#include "tables.h"

extern const char svm_stgi_label[];

static void assert_sample(const struct cpu_user_regs *regs, unsigned int mode, uint64_t pc)
{
	tick(regs);

	const struct xenoprof_sample *sample = host_sample();

	assert_int_equal(sample->record.mode, mode);
	assert_int_equal(sample->pc, pc);
}

static void svm_takes_the_guest_from_the_vmcb_only_if_the_interrupt_made_it_exit(void **state)
{
	const struct cpu_user_regs at_stgi = {.rip = (uintptr_t)svm_stgi_label};

	boot(AMD_CORE);
	start_timer(0);

	struct vmcb_struct *vmcb = hvm->vcpu[0]->arch.hvm.svm.vmcb;

	run_guest(hvm->vcpu[0], KERNEL_PC); /* as at the last VM entry */
	*vmcb = (struct vmcb_struct){.exitcode = VMEXIT_INTR, .rip = USER_PC, .cpl = 3};
	assert_sample(&at_stgi, XENOPROF_MODE_USER, USER_PC);
	*vmcb = (struct vmcb_struct){.exitcode = VMEXIT_NMI, .rip = KERNEL_PC + 8};
	assert_sample(&at_stgi, XENOPROF_MODE_KERNEL, KERNEL_PC + 8);
	vmcb->exitcode = VMEXIT_CPUID;
	assert_sample(&at_stgi, XENOPROF_MODE_XEN, at_stgi.rip);
}

static void vmx_takes_the_guest_frame_and_a_later_interrupt_is_xen(void **state)
{
	boot(INTEL);
	start_timer(0);
	assert_sample(run_guest(hvm->vcpu[0], USER_PC), XENOPROF_MODE_USER, USER_PC);
	assert_sample(run_guest(hvm->vcpu[0], KERNEL_PC), XENOPROF_MODE_KERNEL, KERNEL_PC);
	assert_sample(&(struct cpu_user_regs){.rip = XEN_TEXT}, XENOPROF_MODE_XEN, XEN_TEXT);
	hvm->vcpu[0]->arch.is_nested = true;
	assert_sample(run_guest(hvm->vcpu[0], KERNEL_PC), XENOPROF_MODE_KERNEL, 0);
}

/* Three frames on CPU 1's stack, the outermost ending as Xen's entry code leaves it. */
static struct cpu_user_regs in_xen(uint64_t **frames)
{
	uint64_t *at = *frames = (uint64_t *)hardware_guest_frame(1) - 16;

	for (size_t i = 0; i < 6; i += 2) {
		at[i] = (uintptr_t)&at[i + 2];
		at[i + 1] = XEN_TEXT + 0x100 + i;
	}
	at[4] = ~(uintptr_t)&hardware_guest_frame(1)->rbp;
	return (struct cpu_user_regs){.rip = XEN_TEXT, .rsp = (uintptr_t)at, .rbp = (uintptr_t)at};
}

static const struct xenoprof_sample *sample_of(const struct cpu_user_regs *regs)
{
	tick(regs);
	return host_sample();
}

static void xen_frames_are_followed_only_within_its_stack(void **state)
{
	uint64_t *frames;

	boot(NO_PMU);
	start_timer(16);

	struct cpu_user_regs regs = in_xen(&frames);
	const struct xenoprof_sample *sample = sample_of(&regs);

	assert_true(sample->nr_frames == 3 && !(sample->flags & XENOPROF_SAMPLE_XEN_CUT));
	assert_int_equal(((const uint64_t *)(sample + 1))[2], XEN_TEXT + 0x104);
	frames[2] = (uintptr_t)frames;
	assert_int_equal(sample_of(&regs)->nr_frames, 2);
	frames[3] = USER_PC;
	assert_true(sample_of(&regs)->flags & XENOPROF_SAMPLE_XEN_CUT);
	regs.rbp = 8;
	assert_int_equal(sample_of(&regs)->nr_frames, 0);
	regs.rsp = USER_STACK;
	sample = sample_of(&regs);
	assert_true(!sample->nr_frames && !(sample->flags & XENOPROF_SAMPLE_XEN_CUT));

	regs = in_xen(&frames);
	model_CONFIG_FRAME_POINTER = false;
	sample = sample_of(&regs);
	assert_true(!sample->nr_frames && (sample->flags & XENOPROF_SAMPLE_XEN_CUT));
}

static struct cpu_user_regs *on_stack(struct domain *d, uint64_t pc, uint64_t sp)
{
	struct cpu_user_regs *regs = run_guest(d->vcpu[0], pc);

	regs->rsp = regs->rbp = sp;
	return regs;
}

static unsigned int first_window_size(const struct xenoprof_sample *sample)
{
	const struct xenoprof_guest_state *guest = (const void *)(sample + 1);

	assert_true(sample->flags & XENOPROF_SAMPLE_GUEST);
	return guest->nr_windows ? ((const struct xenoprof_window *)(guest + 1))->size : 0;
}

static unsigned int bytes_copied(const struct cpu_user_regs *regs)
{
	const struct xenoprof_sample *sample = sample_of(regs);

	assert_int_equal(sample->pc, regs->rip);
	return first_window_size(sample);
}

static void a_guest_stack_is_copied_across_pages_up_to_the_guard(void **state)
{
	static uint8_t before[6 * PAGE_SIZE];

	boot(INTEL);
	start_timer(16);
	map_stacks(hvm)[2 * 512 - 1] = 0x1234;
	memcpy(before, model_page(hvm, FIRST_TABLE), sizeof(before));
	assert_int_equal(bytes_copied(on_stack(hvm, KERNEL_PC, KERNEL_STACK + PAGE_SIZE - 64)), PAGE_SIZE + 64);
	assert_int_equal(bytes_copied(on_stack(hvm, USER_PC, USER_STACK + 2 * PAGE_SIZE - 8)), 8);
	assert_memory_equal(before, model_page(hvm, FIRST_TABLE), sizeof(before));
	assert_false(model_holds_pages_of(hvm));
}

static void only_cached_ram_of_its_own_is_read(void **state)
{
	boot(INTEL);
	start_timer(16);
	map_stacks(pv);

	uint64_t *entry = model_page(pv, FIRST_TABLE + 3);
	const uint64_t plain = *entry;
	const uint64_t others[] = {0,
				   plain & ~4UL,
				   plain | 0x10,
				   plain | 0x80,
				   hvm->first_frame << PAGE_SHIFT | PTE_FLAGS,
				   1UL << 45 | PTE_FLAGS};

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		*entry = others[i];
		assert_int_equal(bytes_copied(on_stack(pv, USER_PC, USER_STACK)), 0);
	}
	*entry = plain;
	for (p2m_type_t type = p2m_ram_rw; type <= p2m_map_foreign; type++) {
		frame_table[pv->first_frame + FIRST_STACK_FRAME].type = type;
		assert_int_equal(bytes_copied(on_stack(pv, USER_PC, USER_STACK)) != 0, type <= p2m_ram_logdirty);
	}
}

static void the_slots_of_xen_in_a_pv_table_are_not_followed(void **state)
{
	boot(INTEL);
	start_timer(16);
	map_stacks(pv);

	uint64_t *top = model_page(pv, FIRST_TABLE);

	top[256] = top[USER_STACK >> 39];
	assert_int_equal(bytes_copied(on_stack(pv, KERNEL_PC, HYPERVISOR_VIRT_START)), 0);
}

static void a_circle_of_frames_ends(void **state)
{
	boot(INTEL);
	start_timer(XENOPROF_MAX_DEPTH);
	map_stacks(pv)[512] = USER_STACK + PAGE_SIZE;

	struct cpu_user_regs *regs = on_stack(pv, USER_PC, USER_STACK);

	regs->rbp = USER_STACK + PAGE_SIZE;
	assert_int_equal(((const struct xenoprof_guest_state *)(sample_of(regs) + 1))->nr_windows, 2);
}

static void a_deep_copy_has_all_of_a_stack_and_that_of_a_32_bit_program(void **state)
{
	boot(INTEL);
	start_timer(16);
	map_stacks(hvm);
	assert_int_equal(bytes_copied(on_stack(hvm, USER_PC, USER_STACK)), 2048);
	hvm->vcpu[0]->arch.runs_32bit_program = true;
	assert_int_equal(bytes_copied(on_stack(hvm, USER_PC, USER_STACK + 4)), 0);

	assert_ok(set_role(dom0, hvm->domain_id, XENOPROF_ROLE_PASSIVE,
			   XENOPROF_DOMAIN_STACKS | XENOPROF_DOMAIN_DEEP_STACKS));
	assert_int_equal(bytes_copied(on_stack(hvm, USER_PC, USER_STACK + 4)), STACK_PAGES * PAGE_SIZE);
	hvm->vcpu[0]->arch.is_32bit = true;
	assert_int_equal(bytes_copied(on_stack(hvm, USER_PC, USER_STACK)), 0);
}

/* Take samples that nobody reads. Returns how many in the CPU's ring are deep; shallow ones must follow those. */
static unsigned int count_deep_copies_of_a_burst(void)
{
	enum { BURST = 40 };
	unsigned int nr_deep = 0;
	unsigned int size;

	for (int i = 0; i < BURST; i++)
		tick(on_stack(hvm, USER_PC, USER_STACK));
	while ((size = first_window_size(host_sample())) == STACK_PAGES * PAGE_SIZE)
		nr_deep++;
	assert_int_equal(size, 2048);
	count_host_samples();
	return nr_deep;
}

static void copies_are_shallow_while_the_reader_is_behind(void **state)
{
	boot(INTEL);
	start_timer(16);
	map_stacks(hvm);
	assert_ok(set_role(dom0, hvm->domain_id, XENOPROF_ROLE_PASSIVE,
			   XENOPROF_DOMAIN_STACKS | XENOPROF_DOMAIN_DEEP_STACKS));
	assert_int_equal(count_deep_copies_of_a_burst(), RING_PAGES * 3 / 4 / STACK_PAGES);
	assert_int_equal(bytes_copied(on_stack(hvm, USER_PC, USER_STACK)), STACK_PAGES * PAGE_SIZE);

	struct xenoprof_ring_header *own = lend(dom0, hvm->domain_id, 0);

	assert_in_range(count_deep_copies_of_a_burst(), 1, RING_PAGES * 3 / 4 / STACK_PAGES);
	assert_int_equal(first_window_size(next_sample(own, RING_PAGES)), STACK_PAGES * PAGE_SIZE);
}

/* A sample in Xen, with rsp so far from the guest's frame. */
static void interrupt_xen(int distance)
{
	interrupt(&(struct cpu_user_regs){.rip = XEN_TEXT, .rsp = (uintptr_t)hardware_guest_frame(1) + distance});
	model_softirqs(1, true);
	assert_int_equal(count_host_samples(), 0);
}

static void interrupt_hypercall(struct domain *d)
{
	on_stack(d, KERNEL_PC, KERNEL_STACK);
	interrupt_xen(-8);
}

/* NULL if the sample was not joined. */
static const struct xenoprof_guest_state *leave_xen(void)
{
	model_softirqs(1, false);

	const struct xenoprof_sample *sample = host_sample();

	assert_true(sample->flags & (XENOPROF_SAMPLE_GUEST | XENOPROF_SAMPLE_UNJOINED));
	return sample->flags & XENOPROF_SAMPLE_GUEST ? (const void *)(sample + 1) : NULL;
}

static void move_guest(uint64_t pc, uint64_t sp)
{
	hardware_guest_frame(1)->rip = pc;
	hardware_guest_frame(1)->rsp = sp;
	pv->vcpu[0]->arch.in_pv_kernel = pc != USER_PC;
}

static void xen_is_joined_to_a_guest_that_it_has_moved(void **state)
{
	boot(INTEL);
	start_timer(16);
	map_stacks(pv);

	interrupt_hypercall(pv);
	assert_int_equal(leave_xen()->pc, KERNEL_PC);

	/* An iret. */
	interrupt_hypercall(pv);
	move_guest(USER_PC, USER_STACK);
	assert_int_equal(leave_xen()->pc, USER_PC);

	/* An event. */
	interrupt_hypercall(pv);
	move_guest(KERNEL_PC + 64, KERNEL_STACK - 64);
	assert_int_equal(leave_xen()->pc, KERNEL_PC);

	/* A switch of process. */
	interrupt_hypercall(pv);
	pv->vcpu[0]->arch.guest_table += PAGE_SIZE;
	assert_int_equal(leave_xen()->nr_windows, 1);

	/* A system call. */
	on_stack(pv, USER_PC, USER_STACK);
	interrupt_xen(-8);
	move_guest(KERNEL_PC, KERNEL_STACK);

	const struct xenoprof_guest_state *caller = leave_xen();

	assert_true(caller->pc == USER_PC && caller->sp == USER_STACK && caller->mode == XENOPROF_MODE_USER);
	assert_int_equal(caller->nr_windows, 1);
}

static void a_frame_that_is_being_filled_is_not_believed(void **state)
{
	boot(INTEL);
	start_timer(16);
	map_stacks(pv);

	/* It is still another vCPU's. */
	on_stack(pv, USER_PC, USER_STACK);
	per_cpu(curr_vcpu, 1) = dom0->vcpu[1];
	interrupt_xen(-8);
	move_guest(KERNEL_PC, KERNEL_STACK);
	assert_int_equal(leave_xen()->pc, KERNEL_PC);

	/* Entry code has not pushed all of it. */
	on_stack(pv, USER_PC, USER_STACK);
	interrupt_xen(8);
	move_guest(KERNEL_PC, KERNEL_STACK);
	assert_int_equal(leave_xen()->pc, KERNEL_PC);
}

static void xen_is_not_joined_to_a_guest_that_has_gone_on(void **state)
{
	boot(INTEL);
	start_timer(16);
	map_stacks(pv);

	interrupt_hypercall(pv);
	model_schedule(1, pv->vcpu[1]);
	assert_null(leave_xen());
}

static void a_long_hypercall_loses_no_sample_that_waits_for_a_stack(void **state)
{
	boot(INTEL);
	start_timer(16);
	on_stack(pv, KERNEL_PC, KERNEL_STACK);
	for (int i = 0; i < 500; i++) {
		interrupt(&(struct cpu_user_regs){.rip = XEN_TEXT});
		model_softirqs(1, true);
	}
	assert_ok(command(dom0, XENOPROF_OP_stop));
	assert_int_equal(count_host_samples(), 500);
}

static void an_nmi_early_in_a_vm_exit_gets_the_root_and_stack_of_that_exit(void **state)
{
	const struct xenoprof_event event = {.code = INSTRUCTIONS, .period = PERIOD, .modes = ALL_MODES};

	for (enum pmu_kind kind = AMD_V2; kind <= INTEL; kind++) {
		boot(kind);
		map_stacks(hvm);
		assert_ok(configure(dom0, (struct xenoprof_config){XENOPROF_SOURCE_PMU, 1, 16, 8192}, &event));
		assert_ok(command(dom0, XENOPROF_OP_start));

		struct cpu_user_regs *guest = run_guest(hvm->vcpu[0], KERNEL_PC);
		uint64_t *xens_copy = &hvm->vcpu[0]->arch.hvm.guest_cr[3];
		const uint64_t root = *xens_copy;

		/* Xen still has what the exit before this one left. */
		*xens_copy = root + PAGE_SIZE;
		guest->rsp = USER_STACK;
		hardware_count(1, INSTRUCTIONS, 2UL * PERIOD, 0);
		assert_true(hardware_nmi(1, &(struct cpu_user_regs){.rip = XEN_TEXT}));
		*xens_copy = root;
		guest->rsp = KERNEL_STACK;
		model_softirqs(1, false);

		const struct xenoprof_sample *sample = host_sample();

		assert_int_equal(sample->root, root);
		assert_true(sample->flags & XENOPROF_SAMPLE_GUEST);
		model_halt();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(svm_takes_the_guest_from_the_vmcb_only_if_the_interrupt_made_it_exit),
		TEST(vmx_takes_the_guest_frame_and_a_later_interrupt_is_xen),
		TEST(xen_frames_are_followed_only_within_its_stack),
		TEST(a_guest_stack_is_copied_across_pages_up_to_the_guard),
		TEST(only_cached_ram_of_its_own_is_read),
		TEST(the_slots_of_xen_in_a_pv_table_are_not_followed),
		TEST(a_circle_of_frames_ends),
		TEST(a_deep_copy_has_all_of_a_stack_and_that_of_a_32_bit_program),
		TEST(copies_are_shallow_while_the_reader_is_behind),
		TEST(xen_is_joined_to_a_guest_that_it_has_moved),
		TEST(a_frame_that_is_being_filled_is_not_believed),
		TEST(xen_is_not_joined_to_a_guest_that_has_gone_on),
		cmocka_unit_test(an_nmi_early_in_a_vm_exit_gets_the_root_and_stack_of_that_exit),
		TEST(a_long_hypercall_loses_no_sample_that_waits_for_a_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
