/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: looking at the current vCPU. */
#ifndef __X86_OPROFILE_GUEST_H__
#define __X86_OPROFILE_GUEST_H__

#include <xen/xenoprof_core.h>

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

#define XENOPROF_TABLE_LEVELS 4

/*
 * A walk of one address space.  Set the first three fields, leave the rest
 * zero, and end it before the softirq does.
 */
struct xenoprof_walk {
    struct domain *domain;
    uint64_t root;
    bool user; /* read only what the guest's programs may */

    /* The last table of each level below the root, and what it translates. */
    struct {
        uint64_t address, tag;
    } tables[XENOPROF_TABLE_LEVELS - 1];

    /* The frame that is mapped, with a reference. */
    struct page_info *page;
    const uint8_t *mapped;
    uint64_t frame;

    /* The last page that was translated. */
    uint64_t tag, address;
    bool is_code;
};

/* Where va lies, as a page table would give it. */
bool xenoprof_translate(struct xenoprof_walk *walk, uint64_t va,
                        uint64_t *address);
/* Return how many bytes came before the first page that may not be read. */
unsigned int xenoprof_read_guest(struct xenoprof_walk *walk, uint64_t va,
                                 void *buffer, unsigned int size);
void xenoprof_walk_end(struct xenoprof_walk *walk);

#endif /* __X86_OPROFILE_GUEST_H__ */
