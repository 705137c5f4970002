/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vDSO: the small library that a kernel maps into every program. */
#ifndef XP_UNWIND_VDSO_H
#define XP_UNWIND_VDSO_H

#include "base/base.h"

/* The ELF image that this kernel gives every 64-bit program, or NULL. */
const void *xp_own_vdso(size_t *size);

#endif
