/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source "xen": the hypervisor extension, through the driver. */
#ifndef XP_SOURCE_XEN_XEN_H
#define XP_SOURCE_XEN_XEN_H

#include "capture/source.h"

extern const struct xp_source_ops xp_xen_source;

#endif
