// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls into Xen through the driver, and words for each way in which they fail. */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/cpu.h"
#include "source/xen/device.h"
#include "source/xen/driver.h"
#include "source/xen/form.h"

void xp_explain_unlisted(unsigned int domid, struct xp_error *error)
{
	xp_set_error(error, XP_ERROR_PERMISSION,
		     "this is domain %u, and dom0 has not made it an active domain. Do without Xen's samples by "
		     "'xenoprof record --source linux', or in dom0 run: "
		     "opcontrol --start-daemon --active-domains=0,%u",
		     domid, domid);
}

/* The words for a cause that has no detail. */
struct refusal {
	enum xp_error_code code;
	const char *text;
};

static const struct refusal refusals[] = {
	[XENOPROF_ERR_NOT_CONTROL] = {XP_ERROR_PERMISSION, "only dom0 may control the session; run this there"},
	[XENOPROF_ERR_NOT_ACTIVE] = {XP_ERROR_PERMISSION,
				     "this domain is not an active one; list it in dom0's opcontrol --active-domains"},
	[XENOPROF_ERR_XSM] = {XP_ERROR_PERMISSION,
			      "Xen's security policy forbids profiling; docs/security.md lists the permissions"},
	[XENOPROF_ERR_NO_SESSION] = {XP_ERROR_NOT_FOUND,
				     "there is no session; start one in dom0 with opcontrol --start-daemon"},
	[XENOPROF_ERR_RUNNING] = {XP_ERROR_BUSY, "sampling is on; stop it first"},
	[XENOPROF_ERR_NO_MEMORY] = {XP_ERROR_SYSTEM, "Xen is out of memory; free some, for example with xl mem-set"},
	[XENOPROF_ERR_NO_DOMAIN] = {XP_ERROR_NOT_FOUND, "there is no such domain; see xl list"},
	[XENOPROF_ERR_CONTEXT_HELD] =
		{XP_ERROR_BUSY,
		 "a perfmon context is in use; end the program that holds it, or run opcontrol --shutdown"},
	[XENOPROF_ERR_PMU_WATCHDOG] =
		{XP_ERROR_BUSY,
		 "Xen's NMI watchdog holds the counters (use a newer extension, or boot Xen without 'watchdog')"},
	[XENOPROF_ERR_NMI_HELD] = {XP_ERROR_BUSY,
				   "Xen is applying a live patch, or another profiler has its NMIs; try again"},
	[XENOPROF_ERR_PMU_VPMU] =
		{XP_ERROR_BUSY,
		 XP_THIS_MACHINE == XP_ARM64
			 ? "a guest with vpmu has the cycle counter and the first event counter; ask for fewer events"
			 : "Xen's vPMU holds the counters (boot Xen without 'vpmu' to free them)"},
};

/* result is the negative errno that came with the cause. */
static void explain(unsigned int cause, unsigned int detail, int result, struct xp_error *error)
{
	if (cause < XP_COUNT(refusals) && refusals[cause].text)
		xp_set_error(error, refusals[cause].code, "%s", refusals[cause].text);
	else if (cause == XENOPROF_ERR_VERSION)
		xp_set_error(error, XP_ERROR_UNSUPPORTED,
			     "Xen has version %u of the xenoprof ABI, and these tools have version %u; install a "
			     "matching pair",
			     detail, XENOPROF_ABI_VERSION);
	else if (cause == XENOPROF_ERR_SESSION_HELD)
		xp_set_error(error, XP_ERROR_BUSY, "domain %u holds the profiling session; end it there first", detail);
	else if (cause == XENOPROF_ERR_NO_PMU)
		xp_set_error(error, XP_ERROR_UNSUPPORTED, "CPU %u has no performance counters that Xen can use",
			     detail);
	else if (cause == XENOPROF_ERR_PMU_IRQ)
		xp_set_error(error, XP_ERROR_UNSUPPORTED,
			     "Xen's device tree has no interrupt for the counters of CPU %u (see docs/arm.md)", detail);
	else if (cause == XENOPROF_ERR_PMU_DEAD)
		xp_set_error(error, XP_ERROR_UNSUPPORTED,
			     "CPU %u has no working performance counters (they do not count, as is usual in a virtual "
			     "machine)",
			     detail);
	else if (cause == XENOPROF_ERR_PMU_FIRMWARE)
		xp_set_error(error, XP_ERROR_BUSY,
			     "the firmware holds the counters of CPU %u (see its power and monitoring settings)",
			     detail);
	else
		xp_set_error(error, XP_ERROR_SYSTEM, "Xen refused the request: %s (cause %u, detail %u)",
			     strerror(-result), cause, detail);
}

bool xp_device_call(int device, unsigned int cmd, struct xenoprof_ioc_call *call, struct xp_error *error)
{
	call->cmd = cmd;
	call->op.version = XENOPROF_ABI_VERSION;
	call->op.error = XENOPROF_OK;
	if (ioctl(device, XENOPROF_IOC_CALL, call))
		call->result = -errno;
	if (call->result && error)
		explain(call->op.error, call->op.detail, call->result, error);
	return !call->result;
}

bool xp_device_info(int device, struct xenoprof_info *info)
{
	struct xenoprof_ioc_call call = {0};
	const bool ok = xp_device_call(device, XENOPROF_OP_get_info, &call, NULL);

	*info = call.op.u.info;
	return ok;
}

bool xp_device_cpu_counts(int device, unsigned int cpu, struct xenoprof_cpu_counts *counts)
{
	struct xenoprof_ioc_call call = {.op.u.cpu.cpu = cpu};

	if (!xp_device_call(device, XENOPROF_OP_get_cpu, &call, NULL))
		return false;
	*counts = call.op.u.cpu;
	return true;
}

static void explain_no_extension(struct xp_error *error)
{
	const char *live_patch =
		" To add it for one recording, with no reboot, run in dom0: " XP_LIVE_PATCH_COMMAND ".";

	xp_set_error(error, XP_ERROR_UNSUPPORTED,
		     "this Xen does not have the xenoprof extension.%s To build it in, see 'make xen-patch' in "
		     "docs/install.md.",
		     XP_THIS_MACHINE == XP_X86 ? live_patch : "");
}

/* The driver is loaded unasked only where it may be of use. */
static int open_driver(struct xp_error *error)
{
	if (!xp_driver_is_loaded() && xp_extension_form() == XP_FORM_ABSENT) {
		explain_no_extension(error);
		return -1;
	}
	xp_driver_try_to_load();
	return xp_driver_open(error);
}

int xp_device_open(struct xenoprof_info *info, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	if (!xp_runs_on_xen()) {
		xp_set_error(error, XP_ERROR_UNSUPPORTED,
			     "this machine is not running under Xen. Leave out the options that need it, or "
			     "record in dom0 of a Xen host; 'make demo' shows one under QEMU.");
		return -1;
	}

	if (!xp_check_page_size(error))
		return -1;

	const int device = open_driver(error);

	if (device < 0)
		return -1;
	if (xp_device_call(device, XENOPROF_OP_get_info, &call, error)) {
		*info = call.op.u.info;
		return device;
	}
	if (!call.op.error)
		explain_no_extension(error);
	close(device);
	return -1;
}

bool xp_device_claim(int device, struct xp_error *error)
{
	struct xenoprof_ioc_claim claim = {0};

	if (!ioctl(device, XENOPROF_IOC_CLAIM, &claim)) {
		if (claim.result)
			explain(claim.error, claim.detail, claim.result, error);
		return !claim.result;
	}
	if (errno != EBUSY)
		return xp_fail_errno(error, "the driver could not open a session: %s", strerror(errno));
	return xp_fail(error, XP_ERROR_BUSY, "process %d (%.15s) holds the profiling session. End it first: %s",
		       claim.holder_pid, claim.holder_name,
		       strcmp(claim.holder_name, "oprofiled") != 0 ? "wait for it, or interrupt it"
								   : "opcontrol --shutdown");
}
