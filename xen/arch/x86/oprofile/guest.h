/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: looking at the current vCPU. */
#ifndef __X86_OPROFILE_GUEST_H__
#define __X86_OPROFILE_GUEST_H__

#include <xen/xenoprof_guest.h>

#ifdef XENOPROF_TREE_PRIVATE_VMCB
#include "../hvm/svm/vmcb.h"
#else
#include <asm/hvm/svm/vmcb.h>
#endif

/* A constant in a Xen that is built without SVM, and so without its labels. */
#ifdef XENOPROF_TREE_OPTIONAL_SVM
#define uses_svm() using_svm()
#else
#define uses_svm() cpu_has_svm
#endif

/* Any context: the page-table root that samples carry. */
uint64_t xenoprof_guest_root(const struct vcpu *curr);

/* The rest runs in the stack softirq, with no lock of Xen's held. */

/* Whether the vCPU's memory is as it was at the sample. */
bool xenoprof_has_stood_still(const struct vcpu *curr,
                              const struct xenoprof_capture *cap);
/* Whether it has 64-bit page tables of four levels. */
bool xenoprof_can_walk(const struct vcpu *curr);
bool xenoprof_in_kernel(struct vcpu *curr);

#endif /* __X86_OPROFILE_GUEST_H__ */
