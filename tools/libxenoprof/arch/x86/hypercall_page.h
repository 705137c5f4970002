/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page of stubs through which Linux called Xen until the end of 2024. Xen writes their code. */
#ifndef XP_ARCH_X86_HYPERCALL_PAGE_H
#define XP_ARCH_X86_HYPERCALL_PAGE_H

#include "arch/stack.h"

/* The hypercall_page_step() of its architecture. */
enum xp_step xp_x86_hypercall_page_step(unsigned int domain_type, const struct xp_windows *windows,
					struct xp_registers *registers);

#endif
