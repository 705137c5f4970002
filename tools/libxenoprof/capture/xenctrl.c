// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads libxenctrl, and connects to Xen. */
#include <errno.h>
#include <unistd.h>

#include "capture/introspection/space.h"
#include "capture/platform.h"
#include "capture/xenctrl.h"

static const char *load(struct xp_xenctrl *functions)
{
	const struct xp_import imports[] = {XP_XENCTRL_FUNCTIONS(XP_IMPORT)};

	return xp_load_library(XP_XENCTRL_LIBRARY, imports, XP_COUNT(imports));
}

bool xp_xenctrl_open(struct xp_xenctrl *xc, struct xp_error *error)
{
	*xc = (struct xp_xenctrl){0};
	if (!xp_runs_in_dom0())
		return xp_fail(
			error, XP_ERROR_UNSUPPORTED,
			"this machine is not %s. Record in dom0 of a Xen host; 'make demo' shows one under QEMU.",
			xp_runs_on_xen() ? "dom0" : "running under Xen");

	const char *failure = load(xc);

	if (failure)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "%s. Install Xen's libraries, or rebuild xenoprof against the ones of this Xen.",
			       failure);
	xc->handle = xc->interface_open(xp_silent_xen_log(), xp_silent_xen_log(), 0);
	if (!xc->handle)
		return xp_fail_errno(error, "cannot open Xen's control interface: %s. %s", strerror(errno),
				     geteuid() ? "Run as root." : "Run: modprobe xen-privcmd");
	if (xc->physinfo(xc->handle, &xc->host)) {
		xp_set_error(error, XP_ERROR_UNSUPPORTED,
			     "Xen refuses " XP_XENCTRL_LIBRARY
			     ": %s. Rebuild xenoprof against the libraries of the running Xen.",
			     strerror(errno));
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
