// SPDX-License-Identifier: GPL-2.0-only
/* Takes flat timer samples of a PV guest on the model, for callgrind to count. Prints how many. */
#include <stdio.h>
#include <valgrind/callgrind.h>

#include "../model/x86/fixture.h"

enum { SAMPLES = 10000 };

int main(void)
{
	boot(NO_PMU);

	struct xenoprof_ring_header *ring = lend(dom0, pv->domain_id, 0);

	start_timer(0);

	const struct cpu_user_regs *regs = run_guest(pv->vcpu[0], KERNEL_PC);
	const long allocations = model.allocations;

	CALLGRIND_ZERO_STATS;
	while (ring->stored < SAMPLES) {
		tick(regs);
		ring->tail = ring->head;
	}
	CALLGRIND_DUMP_STATS;
	printf("%lu\n", ring->stored);
	return model.allocations != allocations;
}
