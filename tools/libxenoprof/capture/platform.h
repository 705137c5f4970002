/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where this program runs: on Xen or not, and in which kind of domain. */
#ifndef XP_CAPTURE_PLATFORM_H
#define XP_CAPTURE_PLATFORM_H

#include "base/base.h"

bool xp_runs_on_xen(void);
bool xp_runs_in_dom0(void);
/* Whether this kernel's pages are of the size of Xen's frames. */
bool xp_check_page_size(struct xp_error *error);

/* A release of Xen, such as 4.17. */
struct xp_xen_release {
	unsigned int major, minor;
};

/* Of the Xen that this runs on; 0.0 if there is none. */
struct xp_xen_release xp_running_xen_release(void);

#endif
