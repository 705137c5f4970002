// SPDX-License-Identifier: GPL-2.0-only
/* Stands for a vendor's patch. Its functions are slow, and a domain calls them by reading /sys/hypervisor. */
#include "patch.h"

static always_inline void stay_in_xen(s_time_t duration)
{
	const s_time_t end = NOW() + duration;

	while (NOW() < end)
		for (unsigned int i = 0; i < 1000; i++)
			barrier();
}

static const char *vendor_extra_version(void)
{
	stay_in_xen(MICROSECS(500));
	return "-vendor";
}
REPLACE(xen_extra_version, vendor_extra_version);

/* A guest keeps its CPU from the patcher's rendezvous, for longer than all our tries take. */
static const char *vendor_changeset(void)
{
	if (!is_control_domain(current->domain))
		stay_in_xen(SECONDS(6));
	return "vendor";
}
REPLACE(xen_changeset, vendor_changeset);
