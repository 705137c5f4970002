// SPDX-License-Identifier: GPL-2.0-or-later
/* What this host offers, and a trial of its counters from overflow to sample. */
#include <dlfcn.h>
#include <inttypes.h>
#include <unistd.h>

#include "capture/xenctrl.h"
#include "source/perf/sampler.h"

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
	       xp_fail(error, XP_ERROR_TODO,
		       "%u CPUs count, but their overflows do not reach Xen. Sample with the timer: -e timer", failed);
}

static bool diagnose_counters(int device, bool test, FILE *out, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};
	const struct xenoprof_pmu *pmu = &call.op.u.pmu;

	if (!xp_device_claim(device, error) || !xp_device_call(device, XENOPROF_OP_probe_pmu, &call, error)) {
		fprintf(out, "Counters:      not available: %s\n", error->message);
		return !test;
	}
	fprintf(out, "Counters:      %s version %u, %u general and %u fixed, counting at %u MHz\n",
		pmu->vendor == XENOPROF_PMU_AMD	    ? "AMD"
		: pmu->vendor == XENOPROF_PMU_INTEL ? "Intel"
						    : "Itanium",
		pmu->version, pmu->nr_general, pmu->nr_fixed, (pmu->cycles_khz + 500) / 1000);
	return !test || self_test(device, out, error);
}

static bool diagnose_extension(FILE *out, bool test, bool *works, struct xp_error *error)
{
	struct xenoprof_info info;
	const int device = xp_device_open(&info, error);
	bool ok = !test;

	if (device >= 0 && info.role == XENOPROF_ROLE_UNLISTED)
		xp_explain_unlisted(info.domid, error);
	*works = device >= 0 && info.role != XENOPROF_ROLE_UNLISTED;
	fprintf(out, "Source xen:    %s%s\n", *works ? "works" : "no: ", *works ? "" : error->message);

	if (*works && info.role == XENOPROF_ROLE_CONTROL) {
		fprintf(out, "Xen's stacks:  %s\n",
			info.flags & XENOPROF_INFO_FRAME_POINTERS ? "work"
								  : "no: build Xen with CONFIG_FRAME_POINTER=y");
		ok = diagnose_counters(device, test, out, error);
	} else if (*works && test) {
		xp_set_error(error, XP_ERROR_TODO, "the counters are dom0's; run the self-test there");
	}
	if (device >= 0)
		close(device);
	return ok;
}

static bool diagnose_control(FILE *out)
{
	struct xp_xenctrl xc;
	struct xp_error why;
	const bool works = xp_xenctrl_open(&xc, &why);

	fprintf(out, "Source poll:   %s%s\n",
		works ? "works, and so does --exits" : "no, and no --exits: ", works ? "" : why.message);
	xp_xenctrl_close(&xc);
	return works;
}

static bool diagnose_linux(FILE *out)
{
	const int whole = xp_try_perf_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, false, true);
	const int own = xp_try_perf_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, true, false);
	struct xp_error why;

	xp_explain_perf_refusal(own ? own : whole, own, &why);
	fprintf(out, "Source linux:  %s%s\n",
		own	? "no: "
		: whole ? "works for one command only: "
			: "works",
		whole ? why.message : "");
	if (!own)
		fprintf(out, "Its events:    %s\n",
			xp_try_perf_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true, false)
				? "timer only, since Linux has no counters here (on KVM, give the guest: -cpu host)"
				: "timer and counters; see: xenoprof list");
	return !own;
}

/* Whether a list of symbols shows addresses. */
static bool lists_addresses(const char *path)
{
	struct xp_buffer text = {0};

	xp_put_path(&text, path, 1);

	const bool found = strstr(xp_buffer_text(&text), "ffff");

	xp_buffer_free(&text);
	return found;
}

static void diagnose_symbols(FILE *out)
{
	char path[PATH_MAX];
	struct xp_error unused;
	Dl_info libc;
	struct xp_symtab *table = dladdr((void *)qsort, &libc) && realpath(libc.dli_fname, path)
					  ? xp_symtab_load(XP_SYMTAB_PROGRAM, NULL, path, &unused)
					  : NULL;

	if (xp_runs_in_dom0())
		fprintf(out,
			"Xen's names:   %s\nGuests' names: with xenoprof record --introspect, or --image DOMAIN=FILE\n",
			lists_addresses("/proc/xen/xensyms") ? "from the running Xen"
							     : "no: as root, run: mount -t xenfs xenfs /proc/xen");
	fprintf(out, "Kernel names:  %s\n",
		lists_addresses("/proc/kallsyms") ? "from /proc/kallsyms"
						  : "no: run as root, after: sysctl kernel.kptr_restrict=1");
	if (table)
		fprintf(out, "Program names: from each file; %s\n",
			table->flags & XP_SYMTAB_STRIPPED
				? "libc is stripped, so for its inner functions run: apt install libc6-dbg"
				: "libc has all of its own");
	xp_symtab_free(table);
}

bool xp_write_diagnosis(FILE *out, bool test, struct xp_error *error)
{
	bool has_extension;

	fprintf(out, "Host:          %s\nCPU:           %s\n",
		xp_runs_in_dom0()	   ? "dom0 of a Xen host"
		: xp_runs_on_xen()	   ? "a guest of Xen"
		: access("/dev/kvm", F_OK) ? "Linux, without Xen"
					   : "Linux with KVM, without Xen",
		xp_this_cpu().model);

	const bool passed = diagnose_extension(out, test, &has_extension, error);
	const bool can_poll = diagnose_control(out), has_perf = diagnose_linux(out);

	diagnose_symbols(out);
	if (has_extension || has_perf)
		fprintf(out, "\nThe best source here is %s. To use it: xenoprof record %s\n",
			has_extension ? "xen"
			: can_poll    ? "poll"
				      : "linux",
			geteuid() ? "-- COMMAND" : "--duration 10");
	return passed &&
	       (has_extension || has_perf ||
		xp_fail(error, XP_ERROR_TODO, "no source works here; the lines above say what each one needs"));
}
