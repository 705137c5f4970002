/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /dev/xenoprof: the driver, through which all calls into the extension go. */
#ifndef XP_SOURCE_XEN_DEVICE_H
#define XP_SOURCE_XEN_DEVICE_H

#include "capture/platform.h"
#include "xenoprof_ioctl.h"

/* Returns a descriptor once Xen has answered through it, or -1. */
int xp_device_open(struct xenoprof_info *info, struct xp_error *error);
/* Take this domain's one session, until the descriptor is closed. */
bool xp_device_claim(int device, struct xp_error *error);
/* On failure call->op.error has Xen's cause, or 0. */
bool xp_device_call(int device, unsigned int cmd, struct xenoprof_ioc_call *call, struct xp_error *error);
bool xp_device_info(int device, struct xenoprof_info *info);
/* False past the last CPU. */
bool xp_device_cpu_counts(int device, unsigned int cpu, struct xenoprof_cpu_counts *counts);
/* What an active domain that is not, or no longer, listed is told. */
void xp_explain_unlisted(unsigned int domid, struct xp_error *error);

#endif
