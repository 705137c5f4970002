// SPDX-License-Identifier: GPL-2.0-only
/* A second after it is applied, CPU 1 spins for good with interrupts off. */
#include "patch.h"

static void cf_check spin(void *unused)
{
	local_irq_disable();
	for (;;)
		barrier();
}

static void cf_check arm(void)
{
	static struct timer timer;

	init_timer(&timer, spin, NULL, 1);
	set_timer(&timer, NOW() + SECONDS(1));
}
LIVEPATCH_LOAD_HOOK(arm);
