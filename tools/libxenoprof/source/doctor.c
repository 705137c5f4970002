// SPDX-License-Identifier: GPL-2.0-or-later
/* What this host offers, and a trial of its counters from overflow to sample. */
#include <inttypes.h>
#include <unistd.h>

#include "source/events.h"

/* So short that even a CPU with nothing else to do overflows, from Xen's own timers. */
#define TRIAL_EVENT "cycles:period=20000"
enum { TRIAL_STEP_US = 100000, TRIAL_STEPS = 50 };

static bool every_cpu_has_sampled(int device)
{
	struct xenoprof_ioc_call call = {0};

	for (; xp_device_call(device, XENOPROF_OP_get_cpu, &call, NULL); call.op.u.cpu.cpu++)
		if (call.op.u.cpu.sampling_ns && call.op.u.cpu.taken < 2)
			return false;
	return true;
}

static bool self_test(int device, FILE *out, struct xp_error *error)
{
	const struct xp_cpu cpu = xp_this_cpu();
	struct xenoprof_ioc_call call = {.op.u.config = {.source = XENOPROF_SOURCE_PMU, .nr_events = 1}};
	const struct xenoprof_cpu_counts *counts = &call.op.u.cpu;
	enum xp_event_kind kind;
	unsigned int failed = 0;

	if (!xp_parse_event(TRIAL_EVENT, &cpu, &call.events[0], &kind, error) ||
	    !xp_device_call(device, XENOPROF_OP_configure, &call, error) ||
	    !xp_device_call(device, XENOPROF_OP_start, &call, error))
		return false;
	for (int step = 0; step < TRIAL_STEPS && !every_cpu_has_sampled(device); step++)
		usleep(TRIAL_STEP_US);
	if (!xp_device_call(device, XENOPROF_OP_stop, &call, error))
		return false;

	/* A second sample shows that the counter was armed again after the first. */
	for (call.op.u.cpu.cpu = 0; xp_device_call(device, XENOPROF_OP_get_cpu, &call, NULL); call.op.u.cpu.cpu++) {
		const bool passed = counts->taken >= 2 && counts->taken == counts->stored + counts->lost;

		if (!counts->sampling_ns)
			continue;
		fprintf(out, "CPU %-6u %s: %" PRIu64 " cycles counted, %" PRIu64 " overflows taken\n", counts->cpu,
			passed ? "ok" : "FAILED", counts->counted[0], counts->taken);
		failed += !passed;
	}
	return !failed ||
	       xp_fail(error, "%u CPUs count, but their overflows do not reach Xen. Sample with the timer: -e timer",
		       failed);
}

static bool diagnose_counters(int device, bool test, FILE *out, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};
	const struct xenoprof_pmu *pmu = &call.op.u.pmu;

	if (!xp_device_claim(device, error) || !xp_device_call(device, XENOPROF_OP_probe_pmu, &call, error)) {
		fprintf(out, "Counters:  not available: %s\n", error->message);
		return !test;
	}
	fprintf(out, "Counters:  %s version %u, %u general and %u fixed, counting at %u MHz\n",
		pmu->vendor == XENOPROF_PMU_AMD	    ? "AMD"
		: pmu->vendor == XENOPROF_PMU_INTEL ? "Intel"
						    : "Itanium",
		pmu->version, pmu->nr_general, pmu->nr_fixed, (pmu->cycles_khz + 500) / 1000);
	return !test || self_test(device, out, error);
}

bool xp_write_diagnosis(FILE *out, bool test, struct xp_error *error)
{
	struct xenoprof_info info;

	fprintf(out, "CPU:       %s\n", xp_this_cpu().model);

	const int device = xp_device_open(&info, error);
	bool ok = false;

	if (device < 0)
		return false;
	fprintf(out, "Xen:       has the xenoprof extension, and the driver is loaded\n");

	if (info.role == XENOPROF_ROLE_CONTROL) {
		fprintf(out, "Domain:    %u, which may control sessions\nTimer:     available\nStacks:    %s\n",
			info.domid,
			info.flags & XENOPROF_INFO_FRAME_POINTERS
				? "Xen has frame pointers"
				: "none within Xen; build it with CONFIG_FRAME_POINTER=y");
		ok = diagnose_counters(device, test, out, error);
	} else if (info.role == XENOPROF_ROLE_ACTIVE) {
		fprintf(out, "Domain:    %u, an active domain\n", info.domid);
		ok = !test || xp_fail(error, "the counters are dom0's; run the self-test there");
	} else {
		xp_explain_unlisted(info.domid, error);
	}
	close(device);
	return ok;
}
