// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes one hypercall through privcmd. */
#include "source/xen/form.h"
#include "capture/introspection/space.h"
#include "capture/platform.h"
#include "capture/xenctrl.h"
#include "xenoprof_abi.h"

#include <xencall.h>

static enum xp_form ask(xencall_handle *xen, struct xenoprof_op *op)
{
	*op = (struct xenoprof_op){.version = XENOPROF_ABI_VERSION};
	/* Only the extension gives a cause. */
	if (xencall2(xen, __HYPERVISOR_xenoprof_op, XENOPROF_OP_get_info, (uintptr_t)op))
		return op->error ? XP_FORM_UNKNOWN : XP_FORM_ABSENT;
	return op->u.info.flags & XENOPROF_INFO_LIVE_PATCH ? XP_FORM_LIVE_PATCH : XP_FORM_BUILT_IN;
}

enum xp_form xp_extension_form(void)
{
	xencall_handle *xen = xp_runs_in_dom0() ? xencall_open(xp_silent_xen_log(), 0) : NULL;

	if (!xen)
		return XP_FORM_UNKNOWN;

	struct xenoprof_op *op = xencall_alloc_buffer(xen, sizeof(*op));
	const enum xp_form form = op ? ask(xen, op) : XP_FORM_UNKNOWN;

	xencall_free_buffer(xen, op);
	xencall_close(xen);
	return form;
}
