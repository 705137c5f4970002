/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: looking at the current vCPU. */
#ifndef __X86_OPROFILE_GUEST_H__
#define __X86_OPROFILE_GUEST_H__

#include <xen/xenoprof_core.h>

/* Any context: the page-table root that samples carry. */
uint64_t xenoprof_guest_root(const struct vcpu *curr);

/*
 * Softirq, with no lock held.  Copy from a 64-bit address space of d, and
 * return how many bytes came before the first page that may not be read.
 */
unsigned int xenoprof_read_guest(struct domain *d, uint64_t root, bool user,
                                 uint64_t address, void *buffer,
                                 unsigned int size);

#endif /* __X86_OPROFILE_GUEST_H__ */
