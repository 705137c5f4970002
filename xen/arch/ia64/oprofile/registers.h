/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on ia64: the registers, and their accessors in registers.S. */
#ifndef __IA64_OPROFILE_REGISTERS_H__
#define __IA64_OPROFILE_REGISTERS_H__

#include <xen/types.h>

#define PSR_UP        (1ul << 2)
#define PSR_SP        (1ul << 20) /* secure: programs cannot read or toggle */
#define PSR_PP        (1ul << 21) /* privileged monitors count */
#define PSR_CPL_SHIFT 32
#define PSR_IS        (1ul << 34) /* IA-32 instructions */
#define PSR_RI_SHIFT  41
#define PSR_VM        (1ul << 46)

#define DCR_PP (1ul << 0) /* what an interruption loads into psr.pp */

#define PMV_VECTOR 0xee

/* In PMC0; each other bit says that the counter of its number overflowed. */
#define PMC0_FREEZE (1ul << 0)

/* In a counter's PMC. */
#define PMC_PLM_XEN    (1ul << 0)
#define PMC_PLM_KERNEL (3ul << 1)
#define PMC_PLM_USER   (1ul << 3)
#define PMC_PLM        0xful
#define PMC_EXTERNAL   (1ul << 4)
#define PMC_INTERRUPT  (1ul << 5)
#define PMC_PRIVILEGED (1ul << 6)
#define PMC_CODE_SHIFT 8
#define PMC_POWER      (1ul << 23)

#define FIRST_COUNTER 4

/* Each write has taken effect when it returns. */
uint64_t xenoprof_read_pmc(unsigned long index);
void xenoprof_write_pmc(unsigned long index, uint64_t value);
uint64_t xenoprof_read_pmd(unsigned long index);
void xenoprof_write_pmd(unsigned long index, uint64_t value);
uint64_t xenoprof_read_cpuid(unsigned long index);
uint64_t xenoprof_read_dcr(void);
void xenoprof_write_dcr(uint64_t value);
uint64_t xenoprof_read_pmv(void);
void xenoprof_write_pmv(uint64_t value);
uint64_t xenoprof_read_psr(void);
void xenoprof_set_psr_pp(void);
void xenoprof_clear_psr_pp(void);

#endif /* __IA64_OPROFILE_REGISTERS_H__ */
