// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Shares each wait among the domains that ran meanwhile on the CPUs that the vCPU may use, by how long each ran.
 *
 * Only so much of a wait is shared as the CPU that it ended on was busy. The rest was the time that Xen takes to
 * wake that CPU, which is nobody's doing.
 *
 * Where there are very many waits, a vCPU's short ones are saved up until they fill a quantum, and shared as one of
 * them is. That one is drawn by length, and by lot, since waits often repeat in a pattern. The sums stay exact, and so
 * do the long waits. But of a wait that spans very many runs, some of those, drawn by length, stand for the rest.
 */
#include "analysis/waits/holders.h"

/* Of more CPUs, each wait looks at so many, and the next wait at the next. That bounds the work on a large host. */
enum { MAX_CPUS_FOR_A_WAIT = 16 };
enum { MAX_RUNS_FOR_A_WAIT = 64 }; /* on each CPU */
enum { MAX_SHARINGS = 100000 };

/* A vCPU's time that has yet to be shared, and the wait that stands for it. */
struct debt {
	uint64_t ns;
	const struct xp_held *wait;
};

/* The sharing of all waits. */
struct sharing {
	struct xp_holders *holders;
	struct xp_usage *usage;
	const struct xp_host_accounts *accounts;
	uint64_t start;
	struct debt *debts;	     /* by vCPU */
	uint64_t *held;		     /* by domain id, during the wait in hand */
	XP_VECTOR(uint16_t) domains; /* those that have some */
	size_t next_cpu;
	unsigned short seed[3]; /* fixed, so that a trace always gives the same report */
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
	struct xp_cpu_list *seen_on = &holders->vcpus.items[held.vcpu].seen_on;

	if (held.cpu != XP_NONE && !xp_cpu_list_has(seen_on, held.cpu))
		add_cpu(seen_on, held.cpu);
}

void xp_holders_add_run(struct xp_holders *holders, struct xp_held run)
{
	struct xp_cpu_runs *cpu = &holders->cpus.items[run.cpu];
	struct xp_cpu_run *last = cpu->runs.count ? &cpu->runs.items[cpu->runs.count - 1] : NULL;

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

	const uint64_t busy_before = last ? last->busy_before + (last->until - last->since) : 0;
	struct xp_cpu_run *slot = xp_push(&cpu->runs);

	if (slot)
		*slot = (struct xp_cpu_run){
			.since = run.since, .until = run.until, .busy_before = busy_before, .vcpu = run.vcpu};
}

void xp_holders_add_wait(struct xp_holders *holders, struct xp_held wait)
{
	struct xp_held *slot = xp_push(&holders->waits);

	note_cpu(holders, wait);
	if (slot)
		*slot = wait;
}

static struct xp_vcpu_usage *usage_of(const struct sharing *sharing, uint32_t vcpu)
{
	return &sharing->usage->vcpus.items[sharing->holders->vcpus.items[vcpu].in_usage];
}

/* For how long a CPU had been busy by that time. */
static uint64_t busy_until(const struct xp_cpu_runs *cpu, uint64_t time)
{
	const size_t nr_begun = xp_count_up_to(&cpu->runs, since, time);
	const struct xp_cpu_run *run = nr_begun ? &cpu->runs.items[nr_begun - 1] : NULL;

	return run ? run->busy_before + (MIN(run->until, time) - run->since) : 0;
}

static uint64_t busy_during(const struct xp_cpu_runs *cpu, const struct xp_held *wait)
{
	return busy_until(cpu, wait->until) - busy_until(cpu, wait->since);
}

static void add_holder(struct sharing *sharing, uint16_t domain, uint64_t ns)
{
	uint16_t *slot = ns && !sharing->held[domain] ? xp_push(&sharing->domains) : NULL;

	if (slot)
		*slot = domain;
	sharing->held[domain] = xp_saturating_sum(sharing->held[domain], ns);
}

/* Cuts the CPU's busy time into equal parts, and gives each to whoever ran at a random moment of it. */
static void draw_holders(struct sharing *sharing, const struct xp_cpu_runs *cpu, uint64_t busy_before, uint64_t busy)
{
	for (uint64_t nr_left = MAX_RUNS_FOR_A_WAIT; nr_left; nr_left--) {
		const uint64_t part = busy / nr_left;
		const uint64_t moment = busy_before + (uint64_t)(erand48(sharing->seed) * (double)part);
		const struct xp_cpu_run *run = &cpu->runs.items[xp_count_up_to(&cpu->runs, busy_before, moment) - 1];

		add_holder(sharing, usage_of(sharing, run->vcpu)->domain, part);
		busy_before += part;
		busy -= part;
	}
}

/* Notes who ran on a CPU during the wait, and returns for how long. */
static uint64_t note_holders(struct sharing *sharing, uint32_t index, const struct xp_held *wait)
{
	const struct xp_cpu_runs *cpu = &sharing->holders->cpus.items[index];
	const size_t first = xp_count_up_to(&cpu->runs, until, wait->since);
	const size_t limit = first + MAX_RUNS_FOR_A_WAIT;
	uint64_t busy = 0;

	if (limit < cpu->runs.count && cpu->runs.items[limit].since < wait->until) {
		busy = busy_during(cpu, wait);
		draw_holders(sharing, cpu, busy_until(cpu, wait->since), busy);
		return busy;
	}
	for (size_t i = first; i < cpu->runs.count && cpu->runs.items[i].since < wait->until; i++) {
		const struct xp_cpu_run *run = &cpu->runs.items[i];
		const uint64_t ns = MIN(run->until, wait->until) - MAX(run->since, wait->since);

		add_holder(sharing, usage_of(sharing, run->vcpu)->domain, ns);
		busy += ns;
	}
	return busy;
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

/* Without its affinity, the CPUs that it was seen on have to stand for that. */
static const struct xp_cpu_list *cpus_of(const struct sharing *sharing, const struct xp_held *wait, bool *is_guess)
{
	struct xp_holders *holders = sharing->holders;
	const struct xp_vcpu_usage *vcpu = usage_of(sharing, wait->vcpu);
	const struct xp_host_affinity *affinity = xp_affinity_at(sharing->accounts, vcpu->domain, vcpu->id,
								 xp_saturating_sum(sharing->start, wait->since));
	const struct xp_cpu_list *seen_on = &holders->vcpus.items[wait->vcpu].seen_on;

	*is_guess = !affinity && holders->all.count > 1;
	if (affinity)
		return cpus_of_affinity(holders, sharing->accounts, affinity);
	return seen_on->count ? seen_on : &holders->all;
}

/* Among the holders during the debt's wait. */
static void share(struct sharing *sharing, struct debt debt)
{
	const struct xp_held *wait = debt.wait;
	struct xp_vcpu_usage *vcpu = usage_of(sharing, wait->vcpu);
	bool is_guess;
	const struct xp_cpu_list *cpus = cpus_of(sharing, wait, &is_guess);
	uint64_t busy = wait->cpu == XP_NONE ? 0 : note_holders(sharing, wait->cpu, wait);

	for (size_t i = 0; i < MIN(cpus->count, MAX_CPUS_FOR_A_WAIT); i++) {
		const uint32_t cpu = cpus->items[sharing->next_cpu++ % cpus->count];

		if (cpu != wait->cpu)
			busy = xp_saturating_sum(busy, note_holders(sharing, cpu, wait));
	}
	if (wait->cpu == XP_NONE)
		debt.ns = MIN(debt.ns, busy);
	if (debt.ns && is_guess)
		sharing->holders->has_guessed_cpus = true;
	vcpu->displaced = xp_saturating_sum(vcpu->displaced, debt.ns);
	if (!busy)
		return;
	xp_each (domain, &sharing->domains) {
		xp_usage_displace(sharing->usage, vcpu->domain, *domain,
				  (uint64_t)((unsigned __int128)debt.ns * sharing->held[*domain] / busy));
		sharing->held[*domain] = 0;
	}
	sharing->domains.count = 0;
}

static uint64_t choose_quantum(const struct xp_holders *holders)
{
	uint64_t total = 0;

	xp_each (wait, &holders->waits)
		total = xp_saturating_sum(total, wait->until - wait->since);
	return holders->waits.count > MAX_SHARINGS ? total / MAX_SHARINGS : 0;
}

static void save_up(struct sharing *sharing, struct debt more, uint64_t quantum)
{
	struct debt *debt = &sharing->debts[more.wait->vcpu];

	debt->ns = xp_saturating_sum(debt->ns, more.ns);
	if (erand48(sharing->seed) * (double)debt->ns <= (double)more.ns)
		debt->wait = more.wait;
	if (debt->ns < quantum)
		return;
	share(sharing, *debt);
	debt->ns = 0;
}

static void share_all(struct sharing *sharing)
{
	const uint64_t quantum = choose_quantum(sharing->holders);

	xp_each (wait, &sharing->holders->waits) {
		/* It did not end on a CPU, so any that it may use has to tell. */
		if (wait->cpu == XP_NONE) {
			share(sharing, (struct debt){.ns = wait->until - wait->since, .wait = wait});
			continue;
		}

		const uint64_t ns = busy_during(&sharing->holders->cpus.items[wait->cpu], wait);

		if (ns > quantum)
			share(sharing, (struct debt){.ns = ns, .wait = wait});
		else if (ns)
			save_up(sharing, (struct debt){.ns = ns, .wait = wait}, quantum);
	}
	for (size_t vcpu = 0; vcpu < sharing->holders->vcpus.count; vcpu++)
		if (sharing->debts[vcpu].ns)
			share(sharing, sharing->debts[vcpu]);
}

void xp_holders_blame(struct xp_holders *holders, struct xp_usage *usage, const struct xp_host_accounts *accounts,
		      uint64_t start)
{
	if (!holders->waits.count)
		return;

	struct sharing sharing = {
		.holders = holders,
		.usage = usage,
		.accounts = accounts,
		.start = start,
		.debts = xp_alloc_array(holders->vcpus.count, sizeof(*sharing.debts)),
		.held = xp_alloc_array(XP_MAX_DOMAIN, sizeof(*sharing.held)),
	};

	if (sharing.debts && sharing.held && xp_resize(&holders->by_affinity, accounts->texts.entries.count))
		share_all(&sharing);
	free(sharing.debts);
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
	xp_each (vcpu, &holders->vcpus)
		free(vcpu->seen_on.items);
	free(holders->vcpus.items);
	xp_each (list, &holders->by_affinity)
		free(list->items);
	free(holders->by_affinity.items);
}
