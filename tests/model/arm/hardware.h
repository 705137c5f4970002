/* SPDX-License-Identifier: GPL-2.0-only */
/* A model of Arm's cores: PMUv3 as the Architecture Reference Manual has it, its interrupt, and a device tree. */
#ifndef MODEL_ARM_HARDWARE_H
#define MODEL_ARM_HARDWARE_H

enum { CYCLE_COUNTER = 31, CYCLES = 0x11, PMCR_E = 1, PMCR_LC = 1 << 6, MDCR_HPMN = 0x1f, MDCR_HPME = 1 << 7 };

/* All that software can change. */
struct registers {
	uint64_t plain[NR_SYSTEM_REGISTERS];
	uint64_t types[32], counts[32];
};

struct core {
	struct registers registers;
	unsigned int nr_counters;
	unsigned int irq; /* to which its PMU is wired */
};

extern struct core cores[NR_CPUS];
extern unsigned int running_cpu;

/* The event happens so often on the running CPU, at that exception level. Then any interrupt is taken. */
void hardware_count(unsigned int event, unsigned int level, uint32_t count);
/* The counters that a guest can reach on the running CPU, as a set. */
uint32_t hardware_guest_counters(void);
bool hardware_line_is_raised(void);

#endif
