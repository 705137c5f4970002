// SPDX-License-Identifier: GPL-2.0-only
/* perfmon's commands and the back end, on each of the three models. Arguments are laid out by offset, as perfmon
 * documents them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../client.h"
#include "hardware.h"

#define assert_ok(cause) assert_int_equal(cause, XENOPROF_OK)

enum { WRITE_PMCS = 1, WRITE_PMDS, READ_PMDS, STOP, START, CREATE = 8, DESTROY, GET_FEATURES = 12, LOAD = 16, UNLOAD };
/* As OProfile's daemon set them: interrupt, privileged, power, and the levels 0 and 3. */
enum { MONITOR = 1 << 5 | 1 << 6 | 1 << 23, KERNEL = 1, USER = 8, REG_WORDS = 20, RING_PAGES = 64, PC = 0x4000 };

static enum itanium kind;
static struct domain *dom0, *pv, *vti;
static struct {
	struct xenoprof_op op;
	uint64_t words[XENOPROF_PFM_MAX_REGS * REG_WORDS];
} request;

static long send_from(struct domain *d, uint32_t command, uint32_t count)
{
	const struct itanium_cpu before[] = {itaniums[0], itaniums[1]};
	const struct xenoprof_session session = xenoprof_session;

	request.op = (struct xenoprof_op){.version = XENOPROF_ABI_VERSION, .u.perfmon = {command, count}};

	const long result = model_hypercall(d, XENOPROF_OP_arch, &request, sizeof(request));

	for (unsigned int cpu = 0; result && cpu < 2; cpu++) {
		assert_memory_equal(&before[cpu].registers, &itaniums[cpu].registers, sizeof(before[cpu].registers));
		assert_int_equal(before[cpu].psr, itaniums[cpu].psr);
		assert_memory_equal(&session, &xenoprof_session, sizeof(session));
	}
	return result;
}

/* Every refusal, in every test, is checked to have changed nothing. */
static long send(uint32_t command, uint32_t count)
{
	return send_from(dom0, command, count);
}

static void prepare_context(uint64_t flags)
{
	memset(request.words, 0, sizeof(request.words));
	memcpy(request.words, "\x77\x7a\x6e\x61\x20\x65\x73\x69\x74\x6e\x72\x20\x61\x65\x0a\x6c", 16);
	request.words[2] = flags;
}

static long create(uint64_t flags)
{
	prepare_context(flags);
	return send(CREATE, 1);
}

static void prepare_register(size_t index, uint64_t number, uint64_t value, uint64_t event)
{
	uint64_t *reg = memset(request.words + index * REG_WORDS, 0, REG_WORDS * sizeof(*reg));

	reg[0] = number;
	reg[8 / 8] = reg[32 / 8] = value;
	reg[128 / 8] = event;
}

static long write_one(uint32_t command, uint64_t number, uint64_t value, uint64_t event)
{
	prepare_register(0, number, value, event);
	return send(command, 1);
}

static void program(unsigned int counter, uint64_t code, uint64_t levels, uint64_t period, uint64_t event)
{
	assert_ok(write_one(WRITE_PMCS, counter, code << 8 | MONITOR | levels, event));
	assert_ok(write_one(WRITE_PMDS, counter, -period, 0));
}

static void start_cycles(uint64_t levels, uint64_t period)
{
	assert_ok(create(2));
	program(5, CPU_CYCLES, levels, period, 0);
	assert_ok(send(LOAD, 1));
	assert_ok(send(START, 0));
}

static void run(struct domain *d, unsigned int mode, uint64_t cycles)
{
	hardware_run(1, (struct place){d ? d->vcpu[0] : NULL, mode, PC + 16 * mode, 2}, cycles);
}

static const struct xenoprof_sample *sample(void)
{
	return next_sample(model_page(dom0, 0), RING_PAGES);
}

static int boot(void **state)
{
	hardware_choose(kind);
	dom0 = model_boot(2);
	pv = model_create_domain(1, 1, false);
	vti = model_create_domain(2, 1, true);
	return command(dom0, XENOPROF_OP_open) || set_role(dom0, XENOPROF_DOMID_DEFAULT, XENOPROF_ROLE_PASSIVE, 0) ||
	       attach(dom0, (struct xenoprof_ring_id){.domid = DOMID_IDLE, .vcpu = 1, .nr_pages = RING_PAGES}, 0);
}

/* However a test ends, its owner's death puts every register back. */
static int halt(void **state)
{
	model_halt();

	const struct itanium_cpu left[] = {itaniums[0], itaniums[1]};

	hardware_choose(kind);
	for (unsigned int cpu = 0; cpu < 2; cpu++) {
		assert_memory_equal(&left[cpu].registers, &itaniums[cpu].registers, sizeof(left[cpu].registers));
		assert_int_equal(left[cpu].psr, 0);
	}
	return 0;
}

static void commands_must_come_in_order(void **state)
{
	assert_ok(send(GET_FEATURES, 1));
	assert_int_equal(request.words[0], 2 << 16);
	assert_int_equal(write_one(WRITE_PMCS, 4, MONITOR | USER, 0), -EINVAL);
	assert_int_equal(request.op.error, XENOPROF_ERR_NO_CONTEXT);
	assert_int_equal(send(DESTROY, 0), -EINVAL);
	assert_ok(create(2));
	assert_int_equal(send(LOAD, 1), -EINVAL);
	assert_ok(write_one(WRITE_PMCS, 4, MONITOR | USER, 0));
	assert_int_equal(send(LOAD, 1), -ERANGE);
	assert_ok(write_one(WRITE_PMDS, 4, -1000UL, 0));
	assert_int_equal(send(START, 0), -EINVAL);
	assert_int_equal(send(STOP, 0), -EINVAL);
	assert_ok(send(LOAD, 1));
	assert_int_equal(send(LOAD, 1), -EBUSY);
	assert_int_equal(write_one(WRITE_PMCS, 5, MONITOR | USER, 1), -EBUSY);
	assert_ok(write_one(WRITE_PMDS, 4, -2000UL, 0));
	assert_int_equal(xenoprof_session.events[0].period, 2000);
	assert_ok(send(START, 0));
	assert_int_equal(write_one(WRITE_PMDS, 4, -3000UL, 0), -EBUSY);
	assert_ok(send(UNLOAD, 0));
	assert_false(xenoprof_cpus_running());
	assert_int_equal(send(START, 0), -EINVAL);
	assert_ok(send(LOAD, 1));
	assert_ok(send(START, 0));
	assert_ok(send(DESTROY, 0));
	assert_false(xenoprof_cpus_running());
	assert_ok(create(2));
}

static void bad_arguments_are_refused(void **state)
{
	const uint64_t good = MONITOR | USER, reserved = kind == ITANIUM    ? 1 << 15
							 : kind == ITANIUM2 ? 1 << 28
									    : 1 << 24;
	const uint64_t bad_flags[] = {0, 2 | 1, 2 | 0x80},
		       bad_numbers[] = {0, 3, kind == MONTECITO ? 16 : 8, UINT32_MAX};
	const uint64_t bad_values[] = {good | 1 << 7, good | reserved, good | 1UL << 40, good & ~(1UL << 6), MONITOR};

	for (size_t i = 0; i < ARRAY_SIZE(bad_flags); i++)
		assert_int_equal(create(bad_flags[i]), -EINVAL);
	prepare_context(2);
	request.words[0]++;
	assert_int_equal(send(CREATE, 1), -EINVAL);
	assert_ok(create(2));
	for (size_t i = 0; i < ARRAY_SIZE(bad_numbers); i++)
		assert_int_equal(write_one(WRITE_PMCS, bad_numbers[i], good, 0), -EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(bad_values); i++)
		assert_int_equal(write_one(WRITE_PMCS, 4, bad_values[i], 0), -EINVAL);
	assert_int_equal(write_one(WRITE_PMDS, 4, -1UL, 0), -EINVAL);
	assert_int_equal(send(WRITE_PMCS, 17), -EINVAL);
	assert_int_equal(send(READ_PMDS, 1), -ENOSYS);
	assert_int_equal(send(6, 0), -EINVAL);

	/* The good register before a bad one is not kept. */
	program(4, CPU_CYCLES, USER, 1000, 0);
	prepare_register(0, 4, good | INST_RETIRED << 8, 0);
	prepare_register(1, 2, good, 1);
	assert_int_equal(send(WRITE_PMCS, 2), -EINVAL);
	assert_int_equal(request.op.detail, 1);
	assert_ok(send(LOAD, 1));
	assert_int_equal(xenoprof_session.events[0].code & 0xff, CPU_CYCLES);
}

static void a_second_context_and_a_guest_leave_the_first_unharmed(void **state)
{
	start_cycles(USER, 100000);
	assert_int_equal(create(2), -EBUSY);
	assert_ok(set_role(dom0, 1, XENOPROF_ROLE_ACTIVE, 0));
	for (uint32_t number = 0; number <= UNLOAD; number++)
		assert_int_equal(send_from(pv, number, 0), -EPERM);
	run(pv, XENOPROF_MODE_USER, 10000000);
	assert_in_range(counts_of(1).stored, 98, 102);
}

static void a_context_dies_with_its_session(void **state)
{
	start_cycles(USER, 100000);
	assert_ok(command(dom0, XENOPROF_OP_close));
	assert_ok(command(dom0, XENOPROF_OP_open));
	assert_ok(create(2));
}

static void the_pc_has_the_slot_and_the_mode_follows_the_level_and_vm(void **state)
{
	start_cycles(USER | KERNEL, 100000);
	for (struct domain *d = pv; d; d = d->next)
		for (unsigned int mode = 0; mode < XENOPROF_MODE_IDLE; mode++) {
			unsigned int count = 0;

			run(d, mode, 1000000);
			for (const struct xenoprof_sample *taken; (taken = sample()); count++)
				assert_true(taken->record.domid == d->domain_id && taken->record.mode == mode &&
					    taken->pc == PC + 16 * mode + 8);
			assert_in_range(count, 9, 11);
		}
}

/* That CPU was started by an IPI, and has not been through an interruption since. */
static void an_idle_cpu_counts_after_the_ipi_has_returned(void **state)
{
	start_cycles(KERNEL, 100000);
	run(NULL, XENOPROF_MODE_XEN, 150000);
	assert_int_equal(sample()->record.mode, XENOPROF_MODE_IDLE);
}

static void a_vti_kernel_is_told_from_xen_in_software(void **state)
{
	start_cycles(6, 100000);
	run(vti, XENOPROF_MODE_KERNEL, 1000000);
	run(vti, XENOPROF_MODE_XEN, 1000000);
	run(vti, XENOPROF_MODE_USER, 1000000);
	assert_in_range(counts_of(1).taken, 9, 11);
	assert_in_range(counts_of(1).filtered, 9, 11);
}

static void two_events_count_together(void **state)
{
	unsigned int samples[2] = {0};

	assert_ok(create(2));
	program(kind == MONTECITO ? 15 : 7, CPU_CYCLES, USER, 100000, 0);
	program(6, INST_RETIRED, USER, 200000, 1);
	assert_ok(send(LOAD, 1));
	assert_ok(send(START, 0));
	run(pv, XENOPROF_MODE_USER, 100000000);
	assert_ok(send(STOP, 0));
	for (const struct xenoprof_sample *taken; (taken = sample());)
		samples[taken->event]++;
	assert_in_range(samples[0], 990, 1010);
	assert_in_range(samples[1], 247, 253);
	assert_int_equal(counts_of(1).counted[0], 100000000);
}

static void a_period_wider_than_32_bits_works(void **state)
{
	const uint64_t period = (5UL << 32) + 12345;

	start_cycles(USER, period);
	run(pv, XENOPROF_MODE_USER, period * 9 / 10);
	assert_null(sample());
	run(pv, XENOPROF_MODE_USER, period * 96 / 10);
	assert_ok(send(STOP, 0));
	assert_int_equal(counts_of(1).stored, 10);
	assert_int_equal(counts_of(1).counted[0], period * 9 / 10 + period * 96 / 10);
}

static void the_least_period_is_throttled(void **state)
{
	start_cycles(USER, XENOPROF_MIN_PERIOD);
	run(pv, XENOPROF_MODE_USER, 500000000);
	assert_ok(send(STOP, 0));
	assert_in_range(counts_of(1).taken, 5000, 30000);
	assert_true(counts_of(1).throttled_ns > 400000000);
}

static void a_dead_cpu_fails_the_start_on_all(void **state)
{
	start_cycles(USER, 100000);
	assert_ok(send(STOP, 0));
	itaniums[1].dead = true;
	assert_int_equal(send(START, 0), -EIO);
}

static void random_commands_change_nothing_when_refused(void **state)
{
	static const uint32_t commands[] = {WRITE_PMCS, WRITE_PMCS, WRITE_PMDS, WRITE_PMDS, STOP,  START,
					    CREATE,	DESTROY,    LOAD,	LOAD,	    UNLOAD};
	unsigned int seed = 5, refused = 0, started = 0;

	for (int i = 0; i < 20000; i++) {
		const uint32_t number = commands[(size_t)rand_r(&seed) % ARRAY_SIZE(commands)];

		if (number == CREATE)
			prepare_context(2);
		else
			prepare_register(0, 4 + rand_r(&seed) % 2,
					 number == WRITE_PMCS ? CPU_CYCLES << 8 | MONITOR | USER : -5000UL,
					 rand_r(&seed) % 8 == 0);
		if (rand_r(&seed) % 4 == 0)
			request.words[rand_r(&seed) % 5] ^= 1UL << rand_r(&seed) % 64;
		refused += send(number, number <= WRITE_PMDS || number == CREATE || number == LOAD) != 0;
		started += xenoprof_cpus_running();
		run(pv, XENOPROF_MODE_USER, 3000);
	}
	assert_true(refused > 5000 && started > 100);
}

int main(void)
{
	static const char *const names[] = {"Itanium", "Itanium 2", "Montecito"};
	struct CMUnitTest tests[] = {
		cmocka_unit_test(commands_must_come_in_order),
		cmocka_unit_test(bad_arguments_are_refused),
		cmocka_unit_test(a_second_context_and_a_guest_leave_the_first_unharmed),
		cmocka_unit_test(a_context_dies_with_its_session),
		cmocka_unit_test(the_pc_has_the_slot_and_the_mode_follows_the_level_and_vm),
		cmocka_unit_test(an_idle_cpu_counts_after_the_ipi_has_returned),
		cmocka_unit_test(a_vti_kernel_is_told_from_xen_in_software),
		cmocka_unit_test(two_events_count_together),
		cmocka_unit_test(a_period_wider_than_32_bits_works),
		cmocka_unit_test(the_least_period_is_throttled),
		cmocka_unit_test(a_dead_cpu_fails_the_start_on_all),
		cmocka_unit_test(random_commands_change_nothing_when_refused),
	};
	int failures = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		tests[i].setup_func = boot;
		tests[i].teardown_func = halt;
	}
	for (kind = 0; kind < NR_ITANIUMS; kind++)
		failures += cmocka_run_group_tests_name(names[kind], tests, NULL, NULL);
	return failures;
}
