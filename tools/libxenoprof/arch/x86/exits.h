/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of VM exits on AMD's SVM and Intel's VMX. */
#ifndef XP_ARCH_X86_EXITS_H
#define XP_ARCH_X86_EXITS_H

#include "arch/arch.h"

/* Fills in text, and returns it. A reason that is not known keeps its number. */
const char *xp_x86_exit_reason_name(bool is_amd, uint32_t reason, char text[XP_EXIT_NAME_SIZE]);

#endif
