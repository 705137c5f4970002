/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An Arm guest that times a loop with the cycle counter and counter 0, over and over.
 * It switches itself off as soon as the first has not counted, or either holds what it did not count.
 * Counter 0 need not count: Xen leaves a guest no event counter unless the extension splits them.
 */

#define PMCR_ON		0x41		/* enabled, with 64 bits of cycles */
#define BOTH		0x80000001
#define CYCLES		0x11
#define PSCI_OFF	0x84000008

	/* The header of a Linux image, which xl knows. */
start:	b	set_up
	.long	0
	.quad	0x80000, end - start, 0, 0, 0, 0
	.ascii	"ARM\x64"
	.long	0

set_up:	adr	x0, start
	msr	vbar_el1, x0
	isb
	mov	x0, CYCLES
	msr	pmevtyper0_el0, x0
	msr	pmccfiltr_el0, xzr
	mov	x0, PMCR_ON
	msr	pmcr_el0, x0
	mov	w1, BOTH

again:	msr	pmccntr_el0, xzr
	msr	pmevcntr0_el0, xzr
	msr	pmcntenset_el0, x1
	mov	x0, 0x40000
1:	subs	x0, x0, 1
	b.ne	1b
	msr	pmcntenclr_el0, x1
	isb

	/* A sampler loads a counter with a negative number. */
	mrs	x0, pmccntr_el0
	cmp	w0, 0
	b.le	off
	mrs	x0, pmevcntr0_el0
	cmp	w0, 0
	b.ge	again
	b	off

	/* Where an instruction that is undefined leads. */
	.org	0x200
off:	ldr	x0, =PSCI_OFF
	hvc	0
	.ltorg
end:
