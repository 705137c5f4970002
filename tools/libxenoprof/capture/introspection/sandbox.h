/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sandbox of a guest's reader. */
#ifndef XP_CAPTURE_INTROSPECTION_SANDBOX_H
#define XP_CAPTURE_INTROSPECTION_SANDBOX_H

#include "arch/arch.h"

/* Become nobody, who may use only the descriptors that it has, and its own memory. arch is this machine's. */
bool xp_drop_privileges(const struct xp_arch *arch);

#endif
