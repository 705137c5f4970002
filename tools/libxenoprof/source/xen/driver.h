/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The driver as a module of the kernel. */
#ifndef XP_SOURCE_XEN_DRIVER_H
#define XP_SOURCE_XEN_DRIVER_H

#include "base/base.h"

bool xp_driver_is_loaded(void);
/* Only root can. A failure shows when the device is opened. */
void xp_driver_try_to_load(void);
/* Returns a descriptor of /dev/xenoprof, whether or not Xen has the extension; or -1. */
int xp_driver_open(struct xp_error *error);
/* Remove it from the kernel, if it is there. */
bool xp_driver_unload(struct xp_error *error);

#endif
