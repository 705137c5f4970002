/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xen's own symbols from the extension, for Arm, where dom0 has no /proc/xen/xensyms. */
#ifndef XP_SOURCE_XEN_XEN_SYMBOLS_H
#define XP_SOURCE_XEN_XEN_SYMBOLS_H

#include "base/base.h"

/* Append the lines that file would have. The device must hold the session. */
void xp_list_xen_symbols(int device, struct xp_buffer *list);

#endif
