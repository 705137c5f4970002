// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls into Xen through the driver, and words for each way in which they fail. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/xen/device.h"

#define DEVICE "/dev/xenoprof"

bool xp_runs_on_xen(void)
{
	struct xp_buffer type = {0};
	const bool xen = xp_put_path(&type, "/sys/hypervisor/type", 64) && !strcmp(xp_buffer_text(&type), "xen\n");

	xp_buffer_free(&type);
	return xen;
}

void xp_explain_unlisted(unsigned int domid, struct xp_error *error)
{
	xp_set_error(error, XP_ERROR_TODO,
		     "this is domain %u, and dom0 has not made it an active domain. Do without Xen's samples by "
		     "'xenoprof record --source linux', or in dom0 run: "
		     "opcontrol --start-daemon --active-domains=0,%u",
		     domid, domid);
}

static void explain(unsigned int cause, unsigned int detail, int result, struct xp_error *error)
{
	static const char *const fixed[] = {
		[XENOPROF_ERR_NOT_CONTROL] = "only dom0 may control the session; run this there",
		[XENOPROF_ERR_NOT_ACTIVE] =
			"this domain is not an active one; list it in dom0's opcontrol --active-domains",
		[XENOPROF_ERR_XSM] = "Xen's security policy forbids profiling; docs/security.md lists the permissions",
		[XENOPROF_ERR_NO_SESSION] = "there is no session; start one in dom0 with opcontrol --start-daemon",
		[XENOPROF_ERR_RUNNING] = "sampling is on; stop it first",
		[XENOPROF_ERR_NO_MEMORY] = "Xen is out of memory; free some, for example with xl mem-set",
		[XENOPROF_ERR_NO_DOMAIN] = "there is no such domain; see xl list",
		[XENOPROF_ERR_CONTEXT_HELD] =
			"a perfmon context is in use; end the program that holds it, or run opcontrol --shutdown",
		[XENOPROF_ERR_PMU_WATCHDOG] =
			"Xen's NMI watchdog holds the counters (boot Xen without 'watchdog' to free them)",
		[XENOPROF_ERR_PMU_VPMU] = "Xen's vPMU holds the counters (boot Xen without 'vpmu' to free them)",
	};

	if (cause < XP_COUNT(fixed) && fixed[cause])
		xp_set_error(error, XP_ERROR_TODO, "%s", fixed[cause]);
	else if (cause == XENOPROF_ERR_VERSION)
		xp_set_error(error, XP_ERROR_TODO,
			     "Xen has version %u of the xenoprof ABI, and these tools have version %u; install a "
			     "matching pair",
			     detail, XENOPROF_ABI_VERSION);
	else if (cause == XENOPROF_ERR_SESSION_HELD)
		xp_set_error(error, XP_ERROR_TODO, "domain %u holds the profiling session; end it there first", detail);
	else if (cause == XENOPROF_ERR_NO_PMU)
		xp_set_error(error, XP_ERROR_TODO, "CPU %u has no performance counters that Xen can use", detail);
	else if (cause == XENOPROF_ERR_PMU_DEAD)
		xp_set_error(error, XP_ERROR_TODO,
			     "CPU %u has no working performance counters (they do not count, as is usual in a virtual "
			     "machine)",
			     detail);
	else if (cause == XENOPROF_ERR_PMU_FIRMWARE)
		xp_set_error(error, XP_ERROR_TODO,
			     "the firmware holds the counters of CPU %u (see its power and monitoring settings)",
			     detail);
	else
		xp_set_error(error, XP_ERROR_TODO, "Xen refused the request: %s (cause %u, detail %u)",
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

static void try_to_load_driver(void)
{
	char name[] = "modprobe", quiet[] = "-q", module[] = "xenoprof";
	char *const argv[] = {name, quiet, module, NULL};
	pid_t pid;

	if (!posix_spawn(&pid, "/sbin/modprobe", NULL, NULL, argv, environ))
		waitpid(pid, NULL, 0);
}

int xp_device_open(struct xenoprof_info *info, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	if (!xp_runs_on_xen()) {
		xp_set_error(error, XP_ERROR_TODO,
			     "this machine is not running under Xen. Leave out the options that need it, or "
			     "record in dom0 of a Xen host; 'make demo' "
			     "shows one under QEMU.");
		return -1;
	}
	if (access(DEVICE, F_OK) && !geteuid())
		try_to_load_driver();

	const int device = open(DEVICE, O_RDWR | O_CLOEXEC);

	if (device < 0) {
		if (errno == ENOENT)
			xp_set_error(error, XP_ERROR_TODO,
				     "the xenoprof driver is not loaded: there is no " DEVICE
				     ". Build it (docs/install.md), and run as root: modprobe xenoprof");
		else
			xp_set_error(error, XP_ERROR_TODO, "cannot open " DEVICE ": %s. Run as root.", strerror(errno));
		return -1;
	}
	if (xp_device_call(device, XENOPROF_OP_get_info, &call, error)) {
		*info = call.op.u.info;
		return device;
	}
	if (!call.op.error)
		xp_set_error(error, XP_ERROR_TODO,
			     "this Xen does not have the xenoprof extension. Rebuild it after 'make xen-patch "
			     "XEN_SRC=DIR' (docs/install.md), and reboot.");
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
		return xp_fail(error, XP_ERROR_TODO, "the driver could not open a session: %s", strerror(errno));
	return xp_fail(error, XP_ERROR_TODO, "process %d (%.15s) holds the profiling session. End it first: %s",
		       claim.holder_pid, claim.holder_name,
		       strcmp(claim.holder_name, "oprofiled") != 0 ? "wait for it, or interrupt it"
								   : "opcontrol --shutdown");
}

bool xp_device_unload(struct xp_error *error)
{
	return access(DEVICE, F_OK) || !syscall(SYS_delete_module, "xenoprof", O_NONBLOCK) ||
	       xp_fail(error, XP_ERROR_TODO, "cannot unload the driver: %s",
		       errno == EWOULDBLOCK ? "another program is using it" : strerror(errno));
}
