/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on ia64: the accessors of registers.h.  They are leaves, so their
 * arguments are r32 and r33 with no frame of their own.
 */

        .explicit
        .text

        .macro begin name
        .align 32
        .global xenoprof_\name
        .proc xenoprof_\name
xenoprof_\name:
        .prologue
        .body
        .endm

        .macro reader name, register
        begin \name
        mov r8 = \register
        br.ret.sptk.many rp
        ;;
        .endp xenoprof_\name
        .endm

/* Data serialization makes the write take effect before the next access. */
        .macro serialize_and_return name
        ;;
        srlz.d
        br.ret.sptk.many rp
        ;;
        .endp xenoprof_\name
        .endm

        .macro writer name, register, value
        begin \name
        mov \register = \value
        serialize_and_return \name
        .endm

        reader read_pmc, "pmc[r32]"
        reader read_pmd, "pmd[r32]"
        reader read_cpuid, "cpuid[r32]"
        reader read_dcr, cr.dcr
        reader read_pmv, cr.pmv
        reader read_psr, psr

        writer write_pmc, "pmc[r32]", r33
        writer write_pmd, "pmd[r32]", r33
        writer write_dcr, cr.dcr, r32
        writer write_pmv, cr.pmv, r32

        begin set_psr_pp
        ssm psr.pp
        serialize_and_return set_psr_pp

        begin clear_psr_pp
        rsm psr.pp
        serialize_and_return clear_psr_pp
