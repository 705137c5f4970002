// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples cycles for a moment, and checks each CPU's counts. */
#include <inttypes.h>
#include <unistd.h>

#include "capture/events.h"
#include "source/xen/device.h"
#include "source/xen/self_test.h"

/* So short a period that even a CPU with nothing else to do overflows, from Xen's own timers. */
#define TRIAL_EVENT "cycles:period=20000"

enum { STEP_US = 100000, MAX_STEPS = 50 };
/* A second sample shows that the counter was armed again after the first. */
enum { SAMPLES_NEEDED = 2 };

static bool every_cpu_has_sampled(int device)
{
	struct xenoprof_cpu_counts counts;

	for (unsigned int cpu = 0; xp_device_cpu_counts(device, cpu, &counts); cpu++)
		if (counts.sampling_ns && counts.taken < SAMPLES_NEEDED)
			return false;
	return true;
}

static bool run_trial(int device, struct xp_error *error)
{
	const struct xp_cpu cpu = xp_this_cpu();
	struct xenoprof_ioc_call call = {.op.u.config = {.source = XENOPROF_SOURCE_PMU, .nr_events = 1}};
	enum xp_event_kind kind;

	if (!xp_parse_event(TRIAL_EVENT, &cpu, &call.events[0], &kind, error))
		return false;
	if (!xp_device_call(device, XENOPROF_OP_configure, &call, error))
		return false;
	if (!xp_device_call(device, XENOPROF_OP_start, &call, error))
		return false;
	for (int step = 0; step < MAX_STEPS && !every_cpu_has_sampled(device); step++)
		usleep(STEP_US);
	return xp_device_call(device, XENOPROF_OP_stop, &call, error);
}

bool xp_test_counters(int device, FILE *out, struct xp_error *error)
{
	struct xenoprof_cpu_counts counts;
	unsigned int nr_failed = 0;

	if (!run_trial(device, error))
		return false;
	for (unsigned int cpu = 0; xp_device_cpu_counts(device, cpu, &counts); cpu++) {
		const bool passed = counts.taken >= SAMPLES_NEEDED && counts.taken == counts.stored + counts.lost;

		if (!counts.sampling_ns)
			continue;
		fprintf(out, "CPU %-6u %s: %" PRIu64 " cycles counted, %" PRIu64 " overflows taken\n", cpu,
			passed ? "ok" : "FAILED", counts.counted[0], counts.taken);
		if (!passed)
			nr_failed++;
	}
	if (nr_failed)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "%u CPUs count, but their overflows do not reach Xen. Sample with the timer: -e timer",
			       nr_failed);
	return true;
}
