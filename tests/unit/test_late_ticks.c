// SPDX-License-Identifier: GPL-2.0-or-later
/* Late ticks are told from noise, on made-up delays. */
#include "source/xen/late_ticks.h"
#include "unit.h"

enum { NR_TICKS = 20000, USUAL = 60, ENABLING_PC = 0x1000, HOT_PC = 0x2000, OTHER_PCS = 0x3000 };

/* A machine's delays, in the ABI's units. */
struct machine {
	unsigned int jitter;	    /* any tick may take this much longer */
	unsigned int noise_percent; /* and so many take far longer */
	unsigned int section;	    /* interrupts are off for this long */
	unsigned int held_percent;  /* of all time */
};

/* Of the ticks that were held off, and of the rest: the percentage that is marked. */
struct marks {
	double held, others;
};

static struct marks run(struct machine machine)
{
	static struct xp_late_ticks ticks;
	unsigned short seed[3] = {1, 2, 3};
	uint64_t taken[2] = {0}, marked[2] = {0};

	memset(&ticks, 0, sizeof(ticks));
	for (int i = 0; i < NR_TICKS; i++) {
		const bool is_held = (unsigned long)nrand48(seed) % 100 < machine.held_percent;
		struct xp_site site = {.mode = XENOPROF_MODE_XEN};
		long delay = USUAL + nrand48(seed) % (machine.jitter + 1);

		site.frames[0] = nrand48(seed) % 2 ? HOT_PC : OTHER_PCS + (uint64_t)nrand48(seed) % 5000;
		if (is_held) {
			site.frames[0] = ENABLING_PC;
			delay += 1 + nrand48(seed) % machine.section;
		}
		if (nrand48(seed) % 100 < machine.noise_percent)
			delay += 6000;
		taken[is_held]++;
		marked[is_held] += xp_tick_is_late(&ticks, &site, (uint16_t)delay);
	}
	return (struct marks){.held = xp_percent(marked[1], taken[1]), .others = xp_percent(marked[0], taken[0])};
}

static void assert_tells_apart(struct machine machine)
{
	const struct marks marks = run(machine);

	print_message("marked: %.1f%% of those held off, and %.2f%% of the rest\n", marks.held, marks.others);
	assert_true(marks.held > 85 && marks.others < 1);
}

TEST(short_sections_show_through_noise_that_is_far_longer)
{
	assert_tells_apart((struct machine){.noise_percent = 40, .section = 30, .held_percent = 20});
}

TEST(and_through_jitter)
{
	assert_tells_apart((struct machine){.jitter = 12, .noise_percent = 1, .section = 60, .held_percent = 5});
}

TEST(and_when_they_are_half_of_all_time)
{
	assert_tells_apart((struct machine){.jitter = 3, .section = 60, .held_percent = 50});
}

TEST(noise_alone_marks_next_to_nothing)
{
	assert_true(run((struct machine){.jitter = 500, .noise_percent = 30}).others < 1);
	assert_true(run((struct machine){.noise_percent = 5}).others < 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_sections_show_through_noise_that_is_far_longer),
		cmocka_unit_test(and_through_jitter),
		cmocka_unit_test(and_when_they_are_half_of_all_time),
		cmocka_unit_test(noise_alone_marks_next_to_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
