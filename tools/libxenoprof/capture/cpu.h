/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU that samples are taken on. */
#ifndef XP_CAPTURE_CPU_H
#define XP_CAPTURE_CPU_H

#include "arch/arch.h"
#include "xenoprof_abi.h"

enum xp_isa { XP_X86, XP_ARM64, XP_IA64 };

/* A CPU's make, which decides the codes of its events. */
struct xp_cpu {
	char vendor[13]; /* as CPUID spells it */
	char model[49];
	unsigned int family;
	enum xp_isa machine;
};

/* The machine that this program is for. */
#if defined(__aarch64__)
static const enum xp_isa XP_THIS_MACHINE = XP_ARM64;
#elif defined(__ia64__)
static const enum xp_isa XP_THIS_MACHINE = XP_IA64;
#else
static const enum xp_isa XP_THIS_MACHINE = XP_X86;
#endif

struct xp_cpu xp_this_cpu(void);
/* The same, with what Xen says of it. */
struct xp_cpu xp_cpu_of(const struct xenoprof_info *info);
const struct xp_arch *xp_cpu_arch(const struct xp_cpu *cpu);
/* The enum xp_host_flag by which a recording tells its machine. */
unsigned int xp_cpu_host_flag(const struct xp_cpu *cpu);
/* Its clock as Linux knows it, or 0. */
uint64_t xp_cpu_khz(void);
/* How many Linux can have, online or not. */
size_t xp_nr_cpus(void);

#endif
