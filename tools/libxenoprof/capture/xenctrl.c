// SPDX-License-Identifier: GPL-2.0-or-later
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "capture/introspection/space.h"
#include "capture/sink.h"
#include "capture/xenctrl.h"
#include "source/xen/device.h"

static bool load(struct xp_xenctrl *xc)
{
	xc->library = dlopen(XP_XENCTRL_LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
#define FIND(name) &&(xc->name = dlsym(xc->library, "xc_" #name)) /* NOLINT(bugprone-macro-parentheses) */
	return xc->library XP_XENCTRL_CALLS(FIND);
}

bool xp_xenctrl_open(struct xp_xenctrl *xc, struct xp_error *error)
{
	*xc = (struct xp_xenctrl){0};
	if (!xp_runs_in_dom0())
		return xp_fail(
			error, XP_ERROR_TODO,
			"this machine is not %s. Record in dom0 of a Xen host; 'make demo' shows one under QEMU.",
			xp_runs_on_xen() ? "dom0" : "running under Xen");
	if (!load(xc))
		xp_set_error(error, XP_ERROR_TODO,
			     "%s. Install Xen's libraries, or rebuild xenoprof against the ones of this Xen.",
			     dlerror());
	else if (!(xc->handle = xc->interface_open(xp_silent_xen_log(), xp_silent_xen_log(), 0)))
		xp_set_error(error, XP_ERROR_TODO, "cannot open Xen's control interface: %s. %s", strerror(errno),
			     geteuid() ? "Run as root." : "Run: modprobe xen-privcmd");
	else if (xc->physinfo(xc->handle, &xc->host))
		xp_set_error(error, XP_ERROR_TODO,
			     "Xen refuses " XP_XENCTRL_LIBRARY
			     ": %s. Rebuild xenoprof against the libraries of the running Xen.",
			     strerror(errno));
	else
		return true;
	xp_xenctrl_close(xc);
	return false;
}

void xp_xenctrl_close(struct xp_xenctrl *xc)
{
	if (xc->handle)
		xc->interface_close(xc->handle);
	if (xc->library)
		dlclose(xc->library);
	*xc = (struct xp_xenctrl){0};
}
