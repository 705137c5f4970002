/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests on the x86 model share: two CPUs, dom0, a PV guest and an HVM guest. */
#ifndef MODEL_X86_FIXTURE_H
#define MODEL_X86_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "../client.h"
#include "hardware.h"

#define TEST(name) cmocka_unit_test_teardown(name, halt)
#define assert_ok(cause) assert_int_equal(cause, XENOPROF_OK)

enum { RING_PAGES = 16, PERIOD = 1000000, USER_PC = 0x401000 };
#define KERNEL_PC 0xffffffff81000000UL

extern struct domain *dom0, *pv, *hvm;

/* Boots, and opens a session in which CPU 1 has an idle ring. */
void boot(enum pmu_kind kind);
int halt(void **state);
void start_timer(unsigned int depth);
struct xenoprof_ring_header *lend(struct domain *lender, domid_t domid, unsigned int vcpu);
/* Run v on CPU 1 at this address, and return its frame. */
struct cpu_user_regs *run_guest(struct vcpu *v, uint64_t pc);
/* Take CPU 1's next timer interrupt, and leave its softirqs pending. */
void interrupt(const struct cpu_user_regs *regs);
void tick(const struct cpu_user_regs *regs);
/* The next sample in CPU 1's idle ring; there must be one. */
const struct xenoprof_sample *host_sample(void);
unsigned int count_host_samples(void);

#endif
