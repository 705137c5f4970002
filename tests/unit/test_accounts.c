// SPDX-License-Identifier: GPL-2.0-or-later
/* From a vCPU's counters to its spans: what is joined, and what is a cap and what a pause. */
#include <sys/mman.h>
#include <unistd.h>

#include "capture/accounts/private.h"
#include "unit.h"

#define SECOND XP_NS_PER_SECOND
#define MS XP_NS_PER_MS

static struct xp_vcpu_counters counters;
static int file;
static char path[PATH_MAX];
static struct xp_sink sink;
static struct xp_domain_list list;
static struct xp_accounts accounts;
static struct xp_domain_account domain;
static struct xp_host host;

static bool read_counters(void *context, uint16_t id, uint32_t vcpu, struct xp_vcpu_counters *out)
{
	(void)context, (void)id, (void)vcpu;
	*out = counters;
	return true;
}

static int begin(void **state)
{
	static const struct xp_domain_ops ops = {.read_counters = read_counters};

	(void)state;
	file = memfd_create("accounts", 0);
	snprintf(path, sizeof(path), XP_DESCRIPTOR_PATH "%d", file);
	sink = (struct xp_sink){.writer = xp_writer_open(path, NULL)};
	list = (struct xp_domain_list){.ops = &ops, .sink = &sink};
	accounts = (struct xp_accounts){.list = &list, .sink = &sink, .time = SECOND};
	domain = (struct xp_domain_account){.id = 1, .settings.is_known = true};
	counters = (struct xp_vcpu_counters){.running = 1, .flags = XP_TIMES_HAS_WAITS, .is_up = true};
	assert_true(sink.writer && xp_resize(&domain.vcpus, 1));
	xp_read_times(&accounts, &domain, accounts.time);
	return 0;
}

static int end(void **state)
{
	(void)state;
	xp_sink_close(&sink);
	close(file);
	xp_host_free(&host);
	free(domain.vcpus.items);
	return 0;
}

/* A second goes by, at whose end the domain is paused or not. The times are in ms. */
static void spend(uint64_t running, uint64_t runnable, uint64_t offline, bool is_paused)
{
	counters.running += running * MS;
	counters.runnable += runnable * MS;
	counters.offline += offline * MS;
	domain.flags_before = domain.flags;
	domain.flags = is_paused ? XEN_DOMINF_paused : 0;
	xp_read_times(&accounts, &domain, accounts.time + SECOND);
	accounts.time += SECOND;
	xp_emit_times(&accounts, &domain);
}

static const struct xp_vcpu_times *spans(size_t count)
{
	const struct xp_reader_visitor visitor = xp_host_visitor(&host);

	xp_emit_quiet_times(&accounts, &domain);
	assert_true(xp_writer_flush(sink.writer, NULL));
	xp_reader_close(xp_reader_open(path, &visitor, NULL, NULL));
	assert_int_equal(host.accounts.times.count, count);
	return host.accounts.times.items;
}

TEST(quiet_seconds_are_joined_but_not_across_a_busy_one)
{
	for (int second = 0; second < 60; second++)
		spend(second == 40 ? 500 : 1, 0, 0, false);

	const struct xp_vcpu_times *times = spans(3);

	assert_true(times[0].span == 40 * SECOND && times[0].running == 40 * MS);
	assert_true(times[1].span == SECOND && times[1].running == 500 * MS && times[1].until == 42 * SECOND);
	assert_true(times[2].span == 19 * SECOND && times[2].until == 61 * SECOND);
}

TEST(a_cap_holds_back_only_what_the_running_time_explains)
{
	domain.settings.cap = 10;
	spend(100, 0, 900, false);
	spend(20, 0, 980, true);
	spend(0, 0, 1000, true);

	const struct xp_vcpu_times *times = spans(3);

	assert_true(times[0].capped == 900 * MS && !times[0].paused);
	assert_true(times[1].capped == 180 * MS && times[1].paused == 800 * MS);
	assert_true(!times[2].capped && times[2].paused == SECOND);
}

TEST(a_small_cap_can_hold_a_vcpu_for_a_whole_second)
{
	domain.settings.cap = 1;
	spend(0, 0, 1000, false);
	assert_int_equal(spans(1)->capped, SECOND);
}

TEST(a_guest_that_sleeps_through_a_pause_is_paused)
{
	domain.flags = XEN_DOMINF_paused;
	spend(0, 0, 0, true);
	assert_int_equal(spans(1)->paused, SECOND);
}

TEST(a_vcpu_is_not_paused_before_it_is_up)
{
	counters.is_up = false;
	spend(0, 0, 1000, false);
	counters.is_up = true;
	spend(300, 0, 700, false);
	assert_true(spans(1)->running == 300 * MS && !host.accounts.times.items->paused);
}

TEST(to_a_poll_the_waits_of_a_domain_at_its_cap_are_the_cap)
{
	counters.flags |= XP_TIMES_ESTIMATED;
	xp_read_times(&accounts, &domain, accounts.time);
	domain.settings.cap = 50;
	spend(490, 500, 0, false);
	spend(200, 800, 0, false);

	const struct xp_vcpu_times *times = spans(2);

	assert_true(times[0].capped == 500 * MS && !times[0].runnable);
	assert_true(!times[1].capped && times[1].runnable == 800 * MS);
}

#define WITH_ACCOUNT(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_ACCOUNT(quiet_seconds_are_joined_but_not_across_a_busy_one),
		WITH_ACCOUNT(a_cap_holds_back_only_what_the_running_time_explains),
		WITH_ACCOUNT(a_small_cap_can_hold_a_vcpu_for_a_whole_second),
		WITH_ACCOUNT(a_guest_that_sleeps_through_a_pause_is_paused),
		WITH_ACCOUNT(a_vcpu_is_not_paused_before_it_is_up),
		WITH_ACCOUNT(to_a_poll_the_waits_of_a_domain_at_its_cap_are_the_cap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
