// SPDX-License-Identifier: GPL-2.0-only
/* The reads that Xen makes from a guest's kernel at each sample, and the pages of code that it finds. */
#include "fixture.h"
#include "tables.h"

/* The two pages that map_stacks() has serve as the per-CPU data and as a task. */
#define PER_CPU KERNEL_STACK
#define TASK (KERNEL_STACK + PAGE_SIZE)
#define NO_EXECUTE (1UL << 63)
enum { CURRENT_AT = 16, PID_AT = 40, PID = 77, WORDS_PER_PAGE = PAGE_SIZE / 8 };

static const struct xenoprof_read task_reads[] = {
	{.base = XENOPROF_BASE_CPU, .offset = CURRENT_AT, .size = 8},
	{.base = 0, .offset = PID_AT, .size = 4},
	{.base = 0, .offset = PID_AT, .size = 8, .flags = XENOPROF_READ_ADDRESS},
};

static uint64_t *make_task(struct domain *d)
{
	uint64_t *words = map_stacks(d);

	words[CURRENT_AT / 8] = TASK;
	words[WORDS_PER_PAGE + PID_AT / 8] = 0xaaaaaaaa00000000 | PID;
	d->vcpu[0]->arch.gs_base = PER_CPU;
	assert_ok(set_reads(dom0, d->domain_id, task_reads, ARRAY_SIZE(task_reads)));
	return words;
}

/* NULL if the sample has none. */
static const struct xenoprof_findings *findings_at(struct domain *d, uint64_t pc)
{
	tick(run_guest(d->vcpu[0], pc));

	const struct xenoprof_sample *sample = host_sample();

	assert_false(model_holds_pages_of(d));
	return sample->flags & XENOPROF_SAMPLE_FINDINGS ? (const void *)(sample + 1) : NULL;
}

static uint64_t word_of(const struct xenoprof_findings *findings, unsigned int index)
{
	assert_true(index < findings->nr_words);
	return ((const uint64_t *)(findings + 1))[index];
}

static void the_task_is_found_by_whichever_base_is_the_kernels(void **state)
{
	for (enum pmu_kind kind = AMD_V2; kind <= INTEL; kind++) {
		boot(kind);
		start_timer(0);
		for (int i = 0; i < 2; i++) {
			struct domain *d = i ? hvm : pv;
			struct arch_vcpu *arch = &d->vcpu[0]->arch;

			make_task(d);

			const struct xenoprof_findings *findings = findings_at(d, KERNEL_PC);

			assert_true(findings->id == ARRAY_SIZE(task_reads) && !findings->failed);
			assert_int_equal(word_of(findings, 1), PID);
			assert_int_equal(word_of(findings, 2),
					 (d->first_frame + FIRST_STACK_FRAME + 1) * PAGE_SIZE + PID_AT);

			/* A program may give its own base any value. */
			arch->hvm.svm.vmcb->kerngsbase = PER_CPU;
			arch->gs_base = TASK;
			assert_int_equal(word_of(findings_at(d, USER_PC), 1), PID);
			/* The kernel's first instructions. */
			arch->gs_base = 0;
			assert_int_equal(word_of(findings_at(d, KERNEL_PC), 1), PID);
		}
		model_halt();
	}
}

static void a_pointer_that_leads_out_of_the_kernels_ram_fails_its_reads(void **state)
{
	const uint64_t pointers[] = {0, USER_STACK, HYPERVISOR_VIRT_START, TASK + PAGE_SIZE, 1UL << 50, -8UL};

	boot(INTEL);
	start_timer(0);

	uint64_t *words = make_task(pv);

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		words[CURRENT_AT / 8] = pointers[i];

		const struct xenoprof_findings *findings = findings_at(pv, KERNEL_PC);

		assert_true(findings->failed == 6 && findings->nr_words == 1);
	}
}

static void under_kpti_the_kernels_own_table_is_used(void **state)
{
	boot(INTEL);
	start_timer(0);
	make_task(hvm);

	/* The copy is the kernel's, and the empty page behind it the program's. */
	const unsigned int copy = FIRST_TABLE - 2;

	memcpy(model_page(hvm, copy), model_page(hvm, FIRST_TABLE), PAGE_SIZE);
	hvm->vcpu[0]->arch.hvm.guest_cr[3] = (hvm->first_frame + copy + 1) << PAGE_SHIFT;
	assert_int_equal(word_of(findings_at(hvm, KERNEL_PC), 1), PID);
}

static void a_page_of_code_is_told_by_the_guests_own_number(void **state)
{
	boot(INTEL);
	start_timer(16);

	uint64_t *words = make_task(pv);
	uint64_t *entries = model_page(pv, FIRST_TABLE + 3);

	/* The first page is the stack, and the second is code that it returns to. It is seen at 1 GiB from the first
	 * too. */
	const uint64_t code = USER_STACK + (1UL << 30) + PAGE_SIZE;
	uint64_t *level_3 = model_page(pv, FIRST_TABLE + 1);

	level_3[1] = level_3[0];
	entries[0] |= NO_EXECUTE;
	words[8] = words[9] = code + 5;
	words[10] = code - PAGE_SIZE;
	words[WORDS_PER_PAGE + XENOPROF_CODE_WORD_AT / 8] = 0x1234;
	hardware_guest_frame(1)->rsp = USER_STACK;
	pv->vcpu[0]->arch.hvm.svm.vmcb->kerngsbase = PER_CPU;

	const struct xenoprof_findings *findings = findings_at(pv, USER_PC);
	const struct xenoprof_code_page *page = (const void *)((const uint64_t *)(findings + 1) + findings->nr_words);

	assert_int_equal(findings->nr_pages, 1);
	assert_true(page->address == code && page->frame == FIRST_STACK_FRAME + 1 && page->word == 0x1234);

	/* It is told once while the task runs on. */
	assert_int_equal(findings_at(pv, USER_PC)->nr_pages, 0);

	/* After a run of zeros of any length. */
	words[9] = words[10] = 0;
	for (unsigned int i = 2; i < 40; i++) {
		entries[i] = entries[1];
		words[8 + i] = code + (i - 1) * PAGE_SIZE;
		assert_int_equal(findings_at(pv, USER_PC)->nr_pages, 1);
		words[8 + i] = 0;
	}

	/* However many there are. */
	for (unsigned int i = 2; i < 200; i++) {
		entries[i] = entries[1];
		words[16 + i] = code + i * PAGE_SIZE;
	}
	assert_int_equal(findings_at(pv, USER_PC)->nr_pages, XENOPROF_MAX_CODE_PAGES);
}

static void a_list_that_could_overrun_is_refused_and_the_old_one_stays(void **state)
{
	const struct xenoprof_read bad[] = {
		{.base = XENOPROF_BASE_CPU, .size = 0},
		{.base = XENOPROF_BASE_CPU, .size = XENOPROF_MAX_READ_BYTES - 7},
		{.base = XENOPROF_BASE_CPU, .size = 4, .flags = XENOPROF_READ_ADDRESS},
		{.base = XENOPROF_BASE_CPU, .size = 8, .flags = 2},
		{.base = XENOPROF_BASE_CPU, .size = 8, .pad = 1},
		{.base = 1, .size = 8},
	};
	struct xenoprof_read reads[XENOPROF_MAX_READS] = {task_reads[0]};

	boot(INTEL);
	start_timer(0);
	make_task(pv);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		reads[1] = bad[i];
		assert_int_equal(set_reads(dom0, pv->domain_id, reads, 2), XENOPROF_ERR_INVALID);
		assert_int_equal(answer.detail, 1);
	}
	assert_int_equal(set_reads(dom0, pv->domain_id, reads, XENOPROF_MAX_READS + 1), XENOPROF_ERR_INVALID);
	assert_int_equal(set_reads(dom0, DOMID_IDLE, reads, 1), XENOPROF_ERR_NO_DOMAIN);
	assert_int_equal(word_of(findings_at(pv, KERNEL_PC), 1), PID);
	assert_ok(set_reads(dom0, pv->domain_id, NULL, 0));
	assert_null(findings_at(pv, KERNEL_PC));
}

static void findings_are_the_owners_alone(void **state)
{
	boot(INTEL);
	start_timer(0);
	make_task(pv);
	assert_ok(set_role(dom0, pv->domain_id, XENOPROF_ROLE_UNLISTED, 0));
	assert_null(findings_at(pv, KERNEL_PC));
	assert_ok(set_role(dom0, pv->domain_id, XENOPROF_ROLE_ACTIVE, 0));
	assert_int_equal(set_reads(pv, pv->domain_id, task_reads, 1), XENOPROF_ERR_NOT_CONTROL);

	struct xenoprof_ring_header *own = lend(pv, pv->domain_id, 0);

	tick(run_guest(pv->vcpu[0], KERNEL_PC));
	assert_true(host_sample()->flags & XENOPROF_SAMPLE_FINDINGS);

	const struct xenoprof_sample *sample = next_sample(own, RING_PAGES);

	assert_true(sample->record.size == sizeof(*sample) && !(sample->flags & XENOPROF_SAMPLE_FINDINGS));
}

static void findings_and_deep_stacks_give_way_before_a_sample_is_lost(void **state)
{
	const struct xenoprof_read large = {.base = XENOPROF_BASE_CPU, .size = XENOPROF_MAX_READ_BYTES};

	boot(INTEL);
	start_timer(16);
	make_task(pv);
	assert_ok(set_role(dom0, pv->domain_id, XENOPROF_ROLE_PASSIVE,
			   XENOPROF_DOMAIN_STACKS | XENOPROF_DOMAIN_DEEP_STACKS));
	assert_ok(set_reads(dom0, pv->domain_id, &large, 1));
	hardware_guest_frame(1)->rsp = KERNEL_STACK;
	for (int i = 0; i < 100; i++)
		tick(run_guest(pv->vcpu[0], KERNEL_PC));
	assert_int_equal(count_host_samples(), 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_task_is_found_by_whichever_base_is_the_kernels),
		TEST(a_pointer_that_leads_out_of_the_kernels_ram_fails_its_reads),
		TEST(under_kpti_the_kernels_own_table_is_used),
		TEST(a_page_of_code_is_told_by_the_guests_own_number),
		TEST(a_list_that_could_overrun_is_refused_and_the_old_one_stays),
		TEST(findings_are_the_owners_alone),
		TEST(findings_and_deep_stacks_give_way_before_a_sample_is_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
