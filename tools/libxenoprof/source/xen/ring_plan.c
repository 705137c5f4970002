// SPDX-License-Identifier: GPL-2.0-or-later
/* Shares the budget among the CPUs, dom0's vCPUs and the guests'. */
#include "source/xen/ring_plan.h"
#include "source/xen/ring.h"

/* The usual sizes. */
enum { VCPU_RING_PAGES = 16, STACK_VCPU_RING_PAGES = 512, STACK_CPU_RING_PAGES = 1024 };
/* Of what the online CPUs leave, the parts for the offline ones and for dom0's vCPUs. */
enum { OFFLINE_PART = 4, OWN_PART = 2 };

bool xp_plan_rings(const struct xp_capture_config *config, size_t room, const struct xp_ring_demand *demand,
		   struct xp_ring_plan *plan, struct xp_error *error)
{
	const uint32_t usual_cpu = demand->has_stacks ? STACK_CPU_RING_PAGES : XP_CPU_RING_PAGES;
	const uint32_t usual_vcpu = demand->has_stacks ? STACK_VCPU_RING_PAGES : VCPU_RING_PAGES;
	const uint32_t most_cpu = xp_ring_pages(config->cpu_ring_samples, usual_cpu, XENOPROF_MAX_RING_PAGES);
	const uint32_t most_vcpu = xp_ring_pages(config->vcpu_ring_samples, usual_vcpu, XENOPROF_MAX_RING_PAGES);
	const uint32_t least_cpu = MIN(demand->has_stacks ? XP_LEAST_STACK_PAGES : 1, most_cpu);
	const size_t least_offline = xp_rings_cost(demand->nr_offline, 1);
	const size_t least_own = xp_rings_cost(demand->nr_own_vcpus, 1);

	if (xp_rings_cost(demand->nr_online, least_cpu) + least_offline + least_own > room)
		return xp_fail_option(error, XP_OPTION_RING_MEMORY,
				      "the rings of %u CPUs do not fit the memory that they may have; raise %s",
				      demand->nr_online + demand->nr_offline, xp_option_name(XP_OPTION_RING_MEMORY));

	plan->online_pages = xp_fit_rings(room - least_offline - least_own, demand->nr_online, least_cpu, most_cpu);
	room -= xp_rings_cost(demand->nr_online, plan->online_pages);
	plan->offline_pages =
		xp_fit_rings((room - least_own) / OFFLINE_PART, demand->nr_offline, 1, plan->online_pages);
	room -= xp_rings_cost(demand->nr_offline, plan->offline_pages);
	plan->own_pages = xp_fit_rings(room / OWN_PART, demand->nr_own_vcpus, 1, most_vcpu);
	plan->guest_pages = most_vcpu;
	plan->spare = room - xp_rings_cost(demand->nr_own_vcpus, plan->own_pages);
	return true;
}

bool xp_take_guest_ring(struct xp_ring_plan *plan)
{
	const size_t cost = xp_rings_cost(1, plan->guest_pages);

	if (cost > plan->spare)
		return false;
	plan->spare -= cost;
	return true;
}

void xp_give_back_guest_rings(struct xp_ring_plan *plan, size_t count)
{
	plan->spare += xp_rings_cost(count, plan->guest_pages);
}
