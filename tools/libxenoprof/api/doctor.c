// SPDX-License-Identifier: GPL-2.0-or-later
/* What this host offers: its events, its sources and its symbols. */
#include <dlfcn.h>
#include <unistd.h>

#include "capture/events.h"
#include "source/kvm/diagnosis.h"
#include "source/kvm/process.h"
#include "source/livepatch/status.h"
#include "source/perf/perf_events.h"
#include "source/poll/poller.h"
#include "source/xen/device.h"
#include "source/xen/form.h"
#include "source/xen/self_test.h"

void xp_write_event_list(FILE *out)
{
	const struct xp_cpu cpu = xp_this_cpu();

	xp_write_events(&cpu, out);
	/* It has no way to fail, and the list says why a part of it is missing. */
	xp_take_out_of_memory();
}

/* Fail for a cause that has been written out already. */
static bool pass_on(struct xp_error *error, const struct xp_error *why)
{
	if (error)
		*error = *why;
	return false;
}

static const char *pmu_vendor_name(unsigned int vendor)
{
	if (vendor == XENOPROF_PMU_AMD)
		return "AMD";
	if (vendor == XENOPROF_PMU_ARM)
		return "Arm";
	return vendor == XENOPROF_PMU_INTEL ? "Intel" : "Itanium";
}

/* This and the next fail only if a self-test is asked for, and does not pass. */
static bool diagnose_counters(int device, bool self_test, FILE *out, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};
	const struct xenoprof_pmu *pmu = &call.op.u.pmu;
	struct xp_error why;

	if (!xp_device_claim(device, &why) || !xp_device_call(device, XENOPROF_OP_probe_pmu, &call, &why)) {
		fprintf(out, "Counters:      not available: %s\n", why.message);
		return self_test ? pass_on(error, &why) : true;
	}
	fprintf(out, "Counters:      %s version %u, %u general and %u fixed, counting at %u MHz\n",
		pmu_vendor_name(pmu->vendor), pmu->version, pmu->nr_general, pmu->nr_fixed,
		(pmu->cycles_khz + 500) / 1000);
	return self_test ? xp_test_counters(device, out, error) : true;
}

static bool diagnose_xen(FILE *out, bool self_test, bool *works, struct xp_error *error)
{
	struct xenoprof_info info;
	struct xp_error why;
	const int device = xp_device_open(&info, &why);
	bool ok = true;

	*works = device >= 0 && info.role != XENOPROF_ROLE_UNLISTED;
	if (!*works) {
		if (device >= 0) {
			xp_explain_unlisted(info.domid, &why);
			close(device);
		}
		fprintf(out, "Source xen:    no: %s\n", why.message);
		return self_test ? pass_on(error, &why) : true;
	}

	fprintf(out, "Source xen:    works%s\n", info.flags & XENOPROF_INFO_LIVE_PATCH ? ", as a live patch" : "");
	if (info.role == XENOPROF_ROLE_CONTROL) {
		const bool has_stacks = info.flags & XENOPROF_INFO_FRAME_POINTERS;

		fprintf(out, "Xen's stacks:  %s\n", has_stacks ? "work" : "no: build Xen with CONFIG_FRAME_POINTER=y");
		ok = diagnose_counters(device, self_test, out, error);
	} else if (self_test) {
		ok = xp_fail(error, XP_ERROR_PERMISSION, "the counters are dom0's; run the self-test there");
	}
	close(device);
	return ok;
}

/* Returns the commands that record with the live patch; NULL if it is not needed, or not possible. */
static const char *diagnose_live_patch(FILE *out)
{
	const char *command;
	struct xp_error why;

	if (xp_extension_form() != XP_FORM_ABSENT)
		return NULL;
	if (!xp_patch_command(&command, &why)) {
		fprintf(out, "Live patch:    no: %s\n", why.message);
		return NULL;
	}
	fputs("Live patch:    this Xen takes one, which adds the source xen\n", out);
	return command;
}

/* This and the next return whether the source works. */
static bool diagnose_poll(FILE *out)
{
	struct xp_xenctrl xc;
	struct xp_error why;

	if (!xp_xenctrl_open(&xc, &why)) {
		fprintf(out, "Source poll:   no%s: %s\n", xp_has_kvm() ? "" : ", and no --exits", why.message);
		return false;
	}

	const bool works = xp_try_polling(&xc, &why);

	if (works)
		fprintf(out, "Source poll:   works, and so does %s\n",
			XP_THIS_MACHINE == XP_ARM64 ? "--waits" : "--exits");
	else
		fprintf(out, "Source poll:   no: %s\n", why.message);
	xp_xenctrl_close(&xc);
	return works;
}

static bool diagnose_linux(FILE *out)
{
	const int command_refusal = xp_try_perf_timer(true, false);
	const int machine_refusal = xp_try_perf_timer(false, true);
	struct xp_error why;

	if (command_refusal) {
		xp_explain_perf_refusal(command_refusal, true, &why);
		fprintf(out, "Source linux:  no: %s\n", why.message);
		return false;
	}
	if (machine_refusal) {
		xp_explain_perf_refusal(machine_refusal, false, &why);
		fprintf(out, "Source linux:  works for one command only: %s\n", why.message);
	} else {
		fputs("Source linux:  works\n", out);
	}

	const bool has_counters = xp_try_perf_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true, false) == 0;

	fprintf(out, "Its events:    %s\n",
		has_counters ? "timer and counters; see: xenoprof list"
			     : "timer only, since Linux has no counters here (on KVM, give the guest: -cpu host)");
	return true;
}

enum { LIST_START_SIZE = 128 << 10 };

/* Whether a list of symbols shows addresses. */
static bool lists_addresses(const char *path)
{
	struct xp_buffer text = {0};

	/* Per-CPU variables may come first, with offsets for addresses. */
	xp_put_path(&text, path, LIST_START_SIZE);

	const bool found = strstr(xp_buffer_text(&text), "ffff");

	xp_buffer_free(&text);
	return found;
}

/* The symbols of the C library that this program runs with, or NULL. */
static struct xp_symtab *load_libc(void)
{
	char path[PATH_MAX];
	Dl_info libc;

	if (!dladdr((void *)qsort, &libc))
		return NULL;
	if (!realpath(libc.dli_fname, path)) {
		xp_mark_if_enomem();
		return NULL;
	}
	return xp_symtab_load(XP_SYMTAB_PROGRAM, NULL, path, NULL);
}

static const char *describe_xen_names(bool has_extension)
{
	if (XP_THIS_MACHINE == XP_ARM64)
		return has_extension ? "from the running Xen" : "no: they come with the extension";
	return lists_addresses("/proc/xen/xensyms") ? "from the running Xen"
						    : "no: as root, run: mount -t xenfs xenfs /proc/xen";
}

static void diagnose_symbols(FILE *out, bool has_extension)
{
	struct xp_symtab *table = load_libc();

	if (xp_runs_in_dom0())
		fprintf(out,
			"Xen's names:   %s\nGuests' names: with xenoprof record --introspect, or --image DOMAIN=FILE\n",
			describe_xen_names(has_extension));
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

static const char *describe_platform(void)
{
	if (xp_runs_in_dom0())
		return "dom0 of a Xen host";
	if (xp_runs_on_xen())
		return "a guest of Xen";
	return xp_has_kvm() ? "Linux with KVM, without Xen" : "Linux, without Xen";
}

static bool diagnose(FILE *out, bool self_test, struct xp_error *error)
{
	const struct xp_cpu cpu = xp_this_cpu();
	bool xen_works;

	fprintf(out, "Host:          %s\nCPU:           %s\n", describe_platform(), cpu.model);

	const bool passed = diagnose_xen(out, self_test, &xen_works, error);
	const char *patch_command = diagnose_live_patch(out);
	const bool poll_works = diagnose_poll(out);
	const bool linux_works = diagnose_linux(out);
	const char *best = NULL;

	diagnose_symbols(out, xen_works);
	if (xp_has_kvm())
		xp_diagnose_kvm(out);
	/* Polling needs perf_event too, for dom0. */
	if (xen_works)
		best = "xen";
	else if (linux_works)
		best = poll_works ? "poll" : "linux";
	if (best)
		fprintf(out, "\nThe best source here is %s. To use it: xenoprof record %s\n", best,
			geteuid() ? "-- COMMAND" : "--duration 10");
	if (patch_command)
		fprintf(out, "To see into Xen too, with no reboot: %s\n", patch_command);
	if (!passed)
		return false;
	if (!best)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "no source works here; the lines above say what each one needs");
	return true;
}

bool xp_write_diagnosis(FILE *out, bool self_test, struct xp_error *error)
{
	return xp_check_memory(diagnose(out, self_test, error), error);
}
