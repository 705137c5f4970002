/* SPDX-License-Identifier: GPL-2.0-only */
/* An Itanium PMU in place of registers.S: counting by privilege level, overflow, freeze and reserved bits. */
#ifndef MODEL_IA64_HARDWARE_H
#define MODEL_IA64_HARDWARE_H

#include "../model.h"

enum itanium { ITANIUM, ITANIUM2, MONTECITO, NR_ITANIUMS };
enum { CPU_CYCLES = 0x12, INST_RETIRED = 0x08 };

struct itanium_registers {
	uint64_t pmc[16], pmd[16], dcr, pmv;
};

struct itanium_cpu {
	struct itanium_registers registers;
	uint64_t psr; /* Xen's own, outside interruptions */
	unsigned int nr_writes;
	bool dead;
};

extern struct itanium_cpu itaniums[NR_CPUS];

/* Where a CPU is running. */
struct place {
	struct vcpu *vcpu;
	unsigned int mode;
	uint64_t bundle;
	unsigned int slot;
};

/* For the next boot. The registers start with values that must be put back. */
void hardware_choose(enum itanium model_kind);
/* Run for some cycles, at 1 GHz and one instruction in two, taking each interrupt as it comes. */
void hardware_run(unsigned int cpu, struct place place, uint64_t cycles);

#endif
