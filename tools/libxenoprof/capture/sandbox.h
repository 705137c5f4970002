/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sandbox of a child that parses what others have written. */
#ifndef XP_CAPTURE_SANDBOX_H
#define XP_CAPTURE_SANDBOX_H

#include "arch/arch.h"

/* What a child may do besides using its own memory and the descriptors that it has. */
enum xp_sandbox_rights { XP_MAY_DO_NOTHING_ELSE, XP_MAY_READ_FILES };

/* Become nobody, who can allocate a quarter of the machine's memory and no more. arch is this machine's. */
bool xp_enter_sandbox(const struct xp_arch *arch, enum xp_sandbox_rights rights);

#endif
