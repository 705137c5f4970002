// SPDX-License-Identifier: GPL-2.0-or-later
/* The period that a rate gives is right for a busy CPU, even if Xen measured an idle one. */
#include <errno.h>

#include "source/xen/configure.h"
#include "source/xen/device.h"
#include "unit.h"

enum { RATE = 1000, NOMINAL_KHZ = 3000000, INSTRUCTIONS_PER_CYCLE = 2 };

/* A Xen with one CPU. */
static struct xen {
	uint32_t measured_khz;
	uint64_t period; /* of the first event, as last configured */
} xen;

int __wrap_ioctl(int device, unsigned long request, struct xenoprof_ioc_call *call);

int __wrap_ioctl(int device, unsigned long request, struct xenoprof_ioc_call *call)
{
	(void)device;
	assert_int_equal(request, XENOPROF_IOC_CALL);
	if (call->cmd == XENOPROF_OP_probe_pmu) {
		call->op.u.pmu = (struct xenoprof_pmu){.max_period = INT32_MAX, .cycles_khz = xen.measured_khz};
	} else if (call->cmd == XENOPROF_OP_configure) {
		xen.period = call->events[0].period;
	} else if (call->cmd == XENOPROF_OP_get_cpu) {
		call->result = call->op.u.cpu.cpu ? -EINVAL : 0;
		call->op.u.cpu.counted[0] = (uint64_t)INSTRUCTIONS_PER_CYCLE * xen.measured_khz;
		call->op.u.cpu.counted[1] = xen.measured_khz;
	}
	return 0;
}

static uint64_t period_of(const char *event, uint32_t measured_khz)
{
	const struct xenoprof_info info = {.machine = XENOPROF_MACHINE_X86_64, .cpu_khz = NOMINAL_KHZ};
	const char *const events[] = {event, NULL};
	const struct xp_capture_config config = {.events = events, .hz = RATE};
	struct xp_error error;

	xen = (struct xen){.measured_khz = measured_khz};
	assert_true(xp_configure(0, &info, &config, 0, NULL, &error));
	return xen.period;
}

TEST(a_clock_that_idles_does_not_shorten_the_period)
{
	assert_int_equal(period_of("cycles", 800000), 3000000);
	assert_int_equal(period_of("instructions", 800000), 6000000);
}

TEST(a_clock_above_its_nominal_rate_lengthens_it)
{
	assert_int_equal(period_of("cycles", 4000000), 4000000);
	assert_int_equal(period_of("instructions", 4000000), 8000000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_clock_that_idles_does_not_shorten_the_period),
		cmocka_unit_test(a_clock_above_its_nominal_rate_lengthens_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
