/* SPDX-License-Identifier: GPL-2.0-only */
/* Page tables for a modelled guest. */
#ifndef MODEL_X86_TABLES_H
#define MODEL_X86_TABLES_H

#include "hardware.h"

#define USER_STACK 0x7f0000000000UL
#define KERNEL_STACK 0xffffff0000000000UL
enum { STACK_PAGES = 2, FIRST_TABLE = 400, FIRST_STACK_FRAME = FIRST_TABLE + 4, PTE_FLAGS = 7 };

/* Map both stacks to the same frames, for each of d's vCPUs. Returns the stack's words. */
static inline uint64_t *map_stacks(struct domain *d)
{
	const uint64_t root = (d->first_frame + FIRST_TABLE) << PAGE_SHIFT;
	uint64_t *tables = model_page(d, FIRST_TABLE);
	const size_t entries = PAGE_SIZE / sizeof(*tables);

	tables[USER_STACK >> 39] = tables[KERNEL_STACK >> 39 & 511] = (root + PAGE_SIZE) | PTE_FLAGS;
	tables[entries] = (root + 2 * PAGE_SIZE) | PTE_FLAGS;
	tables[2 * entries] = (root + 3 * PAGE_SIZE) | PTE_FLAGS;
	for (size_t i = 0; i < STACK_PAGES; i++)
		tables[3 * entries + i] = (root + (4 + i) * PAGE_SIZE) | PTE_FLAGS;
	for (unsigned int i = 0; i < d->max_vcpus; i++) {
		struct arch_vcpu *arch = &d->vcpu[i]->arch;

		arch->guest_table = arch->guest_table_user = arch->hvm.guest_cr[3] = arch->hvm.svm.vmcb->cr3 = root;
	}
	return model_page(d, FIRST_STACK_FRAME);
}

#endif
