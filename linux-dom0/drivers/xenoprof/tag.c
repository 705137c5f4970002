// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the running task's ids where Xen can copy them into a sample. */

#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/tracepoint.h>
#include <xen/xen-ops.h>

#include "driver.h"

/* More than Xen gives any domain that can be profiled from within. */
#define MAX_VCPUS 8192

static struct tracepoint *sched_switch;
static u64 **slots; /* by vCPU id; read with preemption off */

static void store_tag(const struct task_struct *task)
{
	u32 vcpu = xen_vcpu_nr(smp_processor_id());
	u64 *slot = vcpu < MAX_VCPUS ? READ_ONCE(slots[vcpu]) : NULL;

	if (slot)
		WRITE_ONCE(*slot, (u64)task->tgid << 32 | task->pid);
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	store_tag(next);
}

static void seed_here(void *unused)
{
	store_tag(current);
}

/*
 * A vCPU that is plugged in later needs no seed: it starts, as it stopped, in
 * its idle task, whose tag is the 0 of a new ring.
 */
void xenoprof_tag_set(unsigned int vcpu, u64 *slot)
{
	unsigned int cpu;

	if (vcpu >= MAX_VCPUS)
		return;

	WRITE_ONCE(slots[vcpu], slot);

	/* The IPI also waits out a task switch that still has the old slot. */
	cpus_read_lock();
	for_each_online_cpu(cpu)
		if (xen_vcpu_nr(cpu) == vcpu)
			smp_call_function_single(cpu, seed_here, NULL, true);
	cpus_read_unlock();
}

/* The tracepoint is not exported by name. */
static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		sched_switch = tracepoint;
}

int xenoprof_tags_start(void)
{
	int err;

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	if (!sched_switch)
		return -ENOENT;

	slots = kvcalloc(MAX_VCPUS, sizeof(*slots), GFP_KERNEL);
	if (!slots)
		return -ENOMEM;

	err = tracepoint_probe_register(sched_switch, on_switch, NULL);
	if (err)
		kvfree(slots);

	return err;
}

void xenoprof_tags_stop(void)
{
	tracepoint_probe_unregister(sched_switch, on_switch, NULL);
	tracepoint_synchronize_unregister();
	kvfree(slots);
}
