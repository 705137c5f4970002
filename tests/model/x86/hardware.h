/* SPDX-License-Identifier: GPL-2.0-only */
/* A register model of AMD's and Intel's counters, with any event, and with CPUs that differ. */
#ifndef MODEL_X86_HARDWARE_H
#define MODEL_X86_HARDWARE_H

#include "../model.h"

enum pmu_kind { NO_PMU, AMD_LEGACY, AMD_CORE, AMD_V2, INTEL, NR_PMU_KINDS };
enum { AMD_CYCLES = 0x76, INTEL_CYCLES = 0x3c, INSTRUCTIONS = 0xc0 };

struct pmu_registers {
	uint64_t select[8], counter[8], fixed[3], fixed_control, global_control, global_status, lvtpc;
};

struct pmu {
	enum pmu_kind kind;
	unsigned int version, nr_general, nr_fixed;
	uint32_t missing_events; /* Intel's CPUID bits */
	uint32_t core_kind;	 /* and its leaf 0x1a */
	bool dead;		 /* its registers are there, and do not count */
	bool faults;		 /* CPUID promises registers that are not there */
	bool nmi_pending;
	unsigned int nr_writes;
	struct pmu_registers registers;
};

extern struct pmu pmus[NR_CPUS];
extern uint8_t nmi_reason;

/* For the next boot. The registers start with values that must be put back. */
void hardware_choose(enum pmu_kind kind);
/* Events happen in that ring. An overflow leaves an NMI pending. */
void hardware_count(unsigned int cpu, uint64_t code, uint64_t count, unsigned int ring);
/* Returns whether a handler claimed it. */
bool hardware_nmi(unsigned int cpu, const struct cpu_user_regs *regs);
struct cpu_user_regs *hardware_guest_frame(unsigned int cpu);
/* Whether it is being interrupted in another interrupt's handler. */
extern bool hardware_in_handler;

#endif
