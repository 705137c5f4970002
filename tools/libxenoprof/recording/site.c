// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of a site's modes. */
#include "recording/site.h"

const char *const xp_mode_names[] = {
	[XENOPROF_MODE_USER] = "user",
	[XENOPROF_MODE_KERNEL] = "kernel",
	[XENOPROF_MODE_XEN] = "xen",
	[XENOPROF_MODE_IDLE] = "idle",
};
