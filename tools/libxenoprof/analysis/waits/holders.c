// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Shares each wait among the domains that ran meanwhile on the CPUs that the vCPU may use, by how long each ran.
 *
 * Only so much of a wait is shared as the CPU that it ended on was busy. The rest was the time that Xen takes to
 * wake that CPU, which is nobody's doing.
 */
#include "analysis/waits/holders.h"

/* Of more CPUs, each wait looks at so many, and the next wait at the next. That bounds the work on a large host. */
enum { MAX_CPUS_FOR_A_WAIT = 16 };

/* The sharing of all waits. */
struct sharing {
	struct xp_holders *holders;
	struct xp_usage *usage;
	uint64_t *held;		     /* by domain id, during the wait in hand */
	XP_VECTOR(uint16_t) domains; /* those that have some */
	size_t next_cpu;
};

static void add_cpu(struct xp_cpu_list *list, uint32_t cpu)
{
	uint32_t *slot = xp_push(list);

	if (!slot)
		return;
	for (; slot > list->items && slot[-1] > cpu; slot--)
		*slot = slot[-1];
	*slot = cpu;
}

bool xp_holders_open(struct xp_holders *holders, const struct xp_event_stream *stream)
{
	xp_each (number, &stream->cpu_numbers)
		add_cpu(&holders->all, xp_intern(&holders->cpu_numbers, number, sizeof(*number)));
	return xp_resize(&holders->cpus, stream->cpu_numbers.count) && !xp_out_of_memory();
}

static void note_cpu(struct xp_holders *holders, struct xp_held held)
{
	if (held.vcpu >= holders->seen_on.count && !xp_resize(&holders->seen_on, held.vcpu + 1))
		return;
	if (held.cpu != XP_NONE && !xp_cpu_list_has(&holders->seen_on.items[held.vcpu], held.cpu))
		add_cpu(&holders->seen_on.items[held.vcpu], held.cpu);
}

void xp_holders_add_run(struct xp_holders *holders, struct xp_held run)
{
	struct xp_cpu_runs *cpu = &holders->cpus.items[run.cpu];
	struct xp_held *last = cpu->runs.count ? &cpu->runs.items[cpu->runs.count - 1] : NULL;

	if (last && last->vcpu == run.vcpu && last->until == run.since) {
		last->until = run.until;
		return;
	}
	note_cpu(holders, run);
	/* Only in a damaged trace do they overlap. */
	if (last)
		run.since = MAX(run.since, last->until);
	if (run.until <= run.since)
		return;

	struct xp_held *slot = xp_push(&cpu->runs);

	if (slot)
		*slot = run;
}

void xp_holders_add_wait(struct xp_holders *holders, struct xp_held wait)
{
	struct xp_held *slot = xp_push(&holders->waits);

	note_cpu(holders, wait);
	if (slot)
		*slot = wait;
}

static const struct xp_held *first_run_after(const struct xp_cpu_runs *cpu, uint64_t time)
{
	size_t low = 0;
	size_t high = cpu->runs.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (cpu->runs.items[middle].until <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low < cpu->runs.count ? &cpu->runs.items[low] : NULL;
}

/* Note who held a CPU during the wait, and return for how long it was busy. */
static uint64_t add_holders(struct sharing *sharing, uint32_t index, const struct xp_held *wait)
{
	const struct xp_cpu_runs *cpu = &sharing->holders->cpus.items[index];
	const struct xp_held *run = first_run_after(cpu, wait->since);
	uint64_t busy = 0;

	for (; run && run < cpu->runs.items + cpu->runs.count && run->since < wait->until; run++) {
		const uint16_t domain = sharing->usage->vcpus.items[run->vcpu].domain;
		const uint64_t ns = MIN(run->until, wait->until) - MAX(run->since, wait->since);
		uint16_t *slot = ns && !sharing->held[domain] ? xp_push(&sharing->domains) : NULL;

		if (slot)
			*slot = domain;
		sharing->held[domain] = xp_saturating_sum(sharing->held[domain], ns);
		busy += ns;
	}
	return busy;
}

/* Returns the time that was shared. */
static uint64_t share(struct sharing *sharing, const struct xp_held *wait, const struct xp_cpu_list *cpus)
{
	struct xp_vcpu_usage *vcpu = &sharing->usage->vcpus.items[wait->vcpu];
	uint64_t displaced = wait->cpu == XP_NONE ? wait->until - wait->since : add_holders(sharing, wait->cpu, wait);
	uint64_t busy = wait->cpu == XP_NONE ? 0 : displaced;

	for (size_t i = 0; displaced && i < MIN(cpus->count, MAX_CPUS_FOR_A_WAIT); i++) {
		const uint32_t cpu = cpus->items[sharing->next_cpu++ % cpus->count];

		if (cpu != wait->cpu)
			busy = xp_saturating_sum(busy, add_holders(sharing, cpu, wait));
	}
	displaced = MIN(displaced, busy);
	vcpu->displaced = xp_saturating_sum(vcpu->displaced, displaced);
	xp_each (domain, &sharing->domains) {
		xp_usage_displace(sharing->usage, vcpu->domain, *domain,
				  (uint64_t)((unsigned __int128)displaced * sharing->held[*domain] / busy));
		sharing->held[*domain] = 0;
	}
	sharing->domains.count = 0;
	return displaced;
}

static const struct xp_cpu_list *cpus_of_affinity(struct xp_holders *holders, const struct xp_host_accounts *accounts,
						  const struct xp_host_affinity *affinity)
{
	struct xp_cpu_list *cpus = &holders->by_affinity.items[affinity->cpus];
	struct xp_cpu_list numbers = {0};

	if (cpus->count)
		return cpus;
	xp_parse_cpu_list(&numbers, xp_accounts_text(accounts, affinity->cpus));
	xp_each (number, &numbers) {
		const uint32_t index = xp_intern_find(&holders->cpu_numbers, number, sizeof(*number));

		if (index != XP_NONE)
			add_cpu(cpus, index);
	}
	free(numbers.items);
	return cpus;
}

void xp_holders_blame(struct xp_holders *holders, struct xp_usage *usage, const struct xp_host_accounts *accounts,
		      uint64_t start)
{
	struct sharing sharing = {.holders = holders, .usage = usage};

	if (!xp_resize(&holders->by_affinity, accounts->texts.entries.count))
		return;
	sharing.held = xp_alloc_array(XP_MAX_DOMAIN, sizeof(*sharing.held));
	for (size_t i = 0; sharing.held && i < holders->waits.count; i++) {
		const struct xp_held *wait = &holders->waits.items[i];
		const struct xp_vcpu_usage *vcpu = &usage->vcpus.items[wait->vcpu];
		const struct xp_host_affinity *affinity =
			xp_affinity_at(accounts, vcpu->domain, vcpu->id, xp_saturating_sum(start, wait->since));
		const struct xp_cpu_list *seen_on = &holders->seen_on.items[wait->vcpu];

		if (affinity)
			share(&sharing, wait, cpus_of_affinity(holders, accounts, affinity));
		else if (share(&sharing, wait, seen_on->count ? seen_on : &holders->all) && holders->all.count > 1)
			holders->has_guessed_cpus = true;
	}
	free(sharing.held);
	free(sharing.domains.items);
}

void xp_holders_close(struct xp_holders *holders)
{
	xp_each (cpu, &holders->cpus)
		free(cpu->runs.items);
	free(holders->cpus.items);
	free(holders->waits.items);
	xp_interner_free(&holders->cpu_numbers);
	free(holders->all.items);
	xp_each (list, &holders->seen_on)
		free(list->items);
	free(holders->seen_on.items);
	xp_each (list, &holders->by_affinity)
		free(list->items);
	free(holders->by_affinity.items);
}
