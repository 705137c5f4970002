// SPDX-License-Identifier: GPL-2.0-or-later
/* All of a session's rings keep to one budget, on any host. */
#include "source/xen/ring_plan.h"
#include "unit.h"

#define MIB (UINT64_C(1) << 20)

/* Returns the bytes of all rings, once guests have taken all that they may; 0 if they do not fit. */
static uint64_t pinned(const struct xp_capture_config *config, uint64_t memory, const struct xp_ring_demand *demand,
		       struct xp_ring_plan *plan)
{
	const struct xp_ring_budget budget = xp_share_ring_budget(config, memory, demand->nr_own_vcpus);
	struct xp_error error;
	size_t nr_guests = 0;

	if (!xp_plan_rings(config, budget.for_samples, demand, plan, &error)) {
		assert_int_equal(xp_error_option(&error), XP_OPTION_RING_MEMORY);
		return 0;
	}
	while (nr_guests < 2000 && xp_take_guest_ring(plan))
		nr_guests++;
	return XP_PAGE_SIZE *
	       (xp_rings_cost(demand->nr_online, plan->online_pages) +
		xp_rings_cost(demand->nr_offline, plan->offline_pages) +
		xp_rings_cost(demand->nr_own_vcpus, plan->own_pages) +
		xp_rings_cost(demand->nr_own_vcpus, budget.task_pages) + xp_rings_cost(nr_guests, plan->guest_pages));
}

TEST(no_host_pins_more_than_64_mib_or_2_percent)
{
	const struct xp_capture_config config = {0};
	unsigned short seed[3] = {14};
	int nr_fitted = 0;

	for (int trial = 0; trial < 2000; trial++) {
		const uint64_t memory = (256 * MIB) << nrand48(seed) % 10;
		const struct xp_ring_demand demand = {
			.nr_online = 1 + nrand48(seed) % (2 << nrand48(seed) % 9),
			.nr_offline = nrand48(seed) % (1 << nrand48(seed) % 10),
			.nr_own_vcpus = 1 + nrand48(seed) % (1 << nrand48(seed) % 9),
			.has_stacks = trial % 2,
		};
		struct xp_ring_plan plan;
		const uint64_t bytes = pinned(&config, memory, &demand, &plan);

		assert_in_range(bytes, memory >= 2048 * MIB, MIN(64 * MIB, memory / 50));
		nr_fitted += bytes > 0;
	}
	assert_in_range(nr_fitted, 1500, 1999);
}

TEST(a_small_host_gets_the_usual_sizes_and_a_user_can_ask_for_more)
{
	const struct xp_ring_demand small = {.nr_online = 4, .nr_own_vcpus = 4, .has_stacks = true};
	const struct xp_ring_demand big = {.nr_online = 256, .nr_own_vcpus = 16, .has_stacks = true};
	struct xp_ring_plan plan;

	assert_true(pinned(&(struct xp_capture_config){0}, 4096 * MIB, &small, &plan));
	assert_true(plan.online_pages == 1024 && plan.own_pages == 512);
	assert_in_range(pinned(&(struct xp_capture_config){.ring_mib = 300}, 4096 * MIB, &big, &plan), 257 * MIB,
			300 * MIB);
	assert_int_equal(plan.online_pages, 256);
	assert_true(pinned(&(struct xp_capture_config){.cpu_ring_samples = 40000}, 4096 * MIB, &big, &plan));
	assert_int_equal(plan.online_pages, 512);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_host_pins_more_than_64_mib_or_2_percent),
		cmocka_unit_test(a_small_host_gets_the_usual_sizes_and_a_user_can_ask_for_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
