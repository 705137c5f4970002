/* SPDX-License-Identifier: GPL-2.0-only */
/* What libxenoprof needs of a domain's Linux, put in place by the linker's --wrap. */
#ifndef MODEL_IA64_LINUX_H
#define MODEL_IA64_LINUX_H

#include "hardware.h"

enum { PROGRAM_PID = 100 };
#define PROGRAM_BASE 0x4000000000000000UL

/* The domain in which the next /dev/xenoprof is opened. */
extern struct domain *linux_domain;
/* Its one process runs this file, mapped whole at PROGRAM_BASE. */
extern const char *linux_program;
extern unsigned int linux_nr_contexts_created;

#endif
