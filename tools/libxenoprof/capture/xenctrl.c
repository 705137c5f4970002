// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads libxenctrl, and connects to Xen. */
#include <errno.h>
#include <unistd.h>

#include "capture/introspection/space.h"
#include "capture/xenctrl.h"

/* In these releases the structures and functions that we use are the same. Only the library knows their versions. */
enum { MAJOR = 4, OLDEST_MINOR = 17, NEWEST_MINOR = 22 };
enum { NAME_SIZE = 48 };

static bool has_known_abi(struct xp_xen_release release)
{
	return release.major == MAJOR && release.minor >= OLDEST_MINOR && release.minor <= NEWEST_MINOR;
}

bool xp_check_xen_release(struct xp_xen_release running, struct xp_xen_release built_for, struct xp_error *error)
{
	if (running.major == built_for.major && running.minor == built_for.minor)
		return true;
	if (has_known_abi(running) && has_known_abi(built_for))
		return true;
	return xp_fail(
		error, XP_ERROR_UNSUPPORTED,
		"this is Xen %u.%u, and these tools were built for %u.%u. Build them with the headers of Xen %u.%u; "
		"only %d.%d to %d.%d can share one build.",
		running.major, running.minor, built_for.major, built_for.minor, running.major, running.minor, MAJOR,
		OLDEST_MINOR, MAJOR, NEWEST_MINOR);
}

static const char *load(const char *library, struct xp_xenctrl *functions)
{
	const struct xp_import imports[] = {XP_XENCTRL_FUNCTIONS(XP_IMPORT) XP_IMPORT(xc_, livepatch_upload)};

	return xp_load_library(library, imports, XP_COUNT(imports));
}

/* One sysctl and one domctl, since each kind has a version of its own. */
static bool try_calls(struct xp_xenctrl *xc)
{
	struct xen_sysctl call = {.cmd = XEN_SYSCTL_physinfo};
	xc_vcpuinfo_t vcpu;

	if (xc->sysctl(xc->handle, &call))
		return false;
	xc->host = call.u.physinfo;
	xc->sysctl_version = call.interface_version;
	return !xc->vcpu_getinfo(xc->handle, 0, 0, &vcpu);
}

bool xp_xenctrl_open(struct xp_xenctrl *xc, struct xp_error *error)
{
	const struct xp_xen_release built_for = {.major = XP_XEN_MAJOR, .minor = XP_XEN_MINOR};
	const struct xp_xen_release running = xp_running_xen_release();
	char library[NAME_SIZE];

	*xc = (struct xp_xenctrl){0};
	if (!xp_runs_in_dom0())
		return xp_fail(
			error, XP_ERROR_UNSUPPORTED,
			"this machine is not %s. Record in dom0 of a Xen host; 'make demo' shows one under QEMU.",
			xp_runs_on_xen() ? "dom0" : "running under Xen");
	if (!xp_check_page_size(error) || !xp_check_xen_release(running, built_for, error))
		return false;
	snprintf(library, sizeof(library), "libxenctrl.so.%u.%u", running.major, running.minor);

	const char *failure = load(library, xc);

	if (failure)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "%s. Install the libraries of Xen %u.%u, which is running (on Debian, libxenmisc%u.%u).",
			       failure, running.major, running.minor, running.major, running.minor);
	xc->handle = xc->interface_open(xp_silent_xen_log(), xp_silent_xen_log(), 0);
	if (!xc->handle)
		return xp_fail_errno(error, "cannot open Xen's control interface: %s. %s", strerror(errno),
				     geteuid() ? "Run as root." : "Run: modprobe xen-privcmd");
	if (!try_calls(xc)) {
		xp_set_error(
			error, XP_ERROR_UNSUPPORTED,
			"Xen refuses the calls of %s: %s. Install the libraries that were built with the running Xen.",
			library, strerror(errno));
		xp_xenctrl_close(xc);
		return false;
	}
	return true;
}

void xp_xenctrl_close(struct xp_xenctrl *xc)
{
	if (xc->handle)
		xc->interface_close(xc->handle);
	*xc = (struct xp_xenctrl){0};
}
