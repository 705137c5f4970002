// SPDX-License-Identifier: GPL-2.0-or-later
/* x86-64. */
#include "arch/x86/exits.h"

/* The end of the gigabyte that holds Xen's image has a page of generated entry code for each CPU. */
#define XEN_AREA (UINT64_C(1) << 30)
#define STUBS_START (XEN_AREA - (UINT64_C(64) << 20))

static bool is_xen_stub(uint64_t address, uint64_t xen_start)
{
	return address / XEN_AREA == xen_start / XEN_AREA && address % XEN_AREA >= STUBS_START;
}

const struct xp_arch xp_arch_x86_64 = {
	.name = "x86-64",
	.has_stacks = true,
	.call_site_offset = 1,
	.is_xen_stub = is_xen_stub,
	.exit_reason_name = xp_x86_exit_reason_name,
};
