/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of Xen's hypercalls, and of KVM's. */
#ifndef XP_ANALYSIS_HYPERCALLS_H
#define XP_ANALYSIS_HYPERCALLS_H

#include "arch/arch.h"

/* These two fill in text, and return it. A hypercall that is not known keeps its number. */
const char *xp_hypercall_name(uint32_t number, char text[XP_EXIT_NAME_SIZE]);
const char *xp_kvm_hypercall_name(uint32_t number, char text[XP_EXIT_NAME_SIZE]);
/* The name, which lasts, if a hypercall has it; or NULL. */
const char *xp_hypercall_named(const char *name);

#endif
