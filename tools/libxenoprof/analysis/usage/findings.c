// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules for findings. docs/waits.md gives them to users. */
#include "analysis/usage/findings.h"

/* The part of the run that a vCPU must lose, and the CPUs that back ends must take. */
#define MIN_LOSS 0.1
/* Each waking takes a while even on a free CPU, so without a rival it takes more. */
#define MIN_LOSS_TO_NOBODY 0.3
/* A shorter run is over in a few of the scheduler's time slices, and shows only chance. */
#define MIN_DURATION_NS (200 * XP_NS_PER_MS)

/* No one rival is to blame if each had less than this part of a wait. */
enum { CROWD = 5 };

typedef uint64_t loss_of(const struct xp_vcpu_usage *vcpu);

static void add(struct xp_findings *findings, struct xp_finding finding)
{
	size_t place = findings->count;

	while (place && findings->items[place - 1].cpus < finding.cpus)
		place--;
	if (place == XP_MAX_FINDINGS)
		return;
	findings->count = MIN(findings->count + 1, XP_MAX_FINDINGS);
	memmove(&findings->items[place + 1], &findings->items[place], (findings->count - place - 1) * sizeof(finding));
	findings->items[place] = finding;
}

static uint64_t runnable(const struct xp_vcpu_usage *vcpu)
{
	return vcpu->times[XP_STATE_RUNNABLE];
}

static uint64_t capped(const struct xp_vcpu_usage *vcpu)
{
	return vcpu->times[XP_STATE_CAPPED];
}

static uint64_t stolen(const struct xp_vcpu_usage *vcpu)
{
	return xp_steal(vcpu->times);
}

static uint64_t paused(const struct xp_vcpu_usage *vcpu)
{
	return vcpu->times[XP_STATE_PAUSED] - vcpu->brief_pauses;
}

/* One busy vCPU that is starved makes a guest slow, however many idle ones it has. */
static struct xp_finding worst(const struct xp_usage *usage, const struct xp_domain_usage *domain,
			       enum xp_finding_kind kind, loss_of *loss)
{
	const struct xp_vcpu_usage *vcpu = domain->vcpus;

	for (size_t i = 1; i < domain->nr_vcpus; i++)
		if (loss(&domain->vcpus[i]) > loss(vcpu))
			vcpu = &domain->vcpus[i];
	return (struct xp_finding){
		.kind = kind,
		.domain = domain,
		.vcpu = vcpu,
		.cpus = xp_usage_cpus(usage, loss(vcpu)),
	};
}

/* credit2 may park a vCPU that is runnable without changing its state, so at the cap its waits are the cap's too. */
static bool is_at_cap(const struct xp_usage *usage, const struct xp_domain_usage *domain)
{
	const uint32_t cap = domain->vcpus->cap;

	return cap && 100 * xp_usage_cpus(usage, domain->times[XP_STATE_RUNNING]) >= XP_NEAR_CAP * cap;
}

static bool find_wait(const struct xp_usage *usage, const struct xp_domain_usage *domain, struct xp_finding *finding)
{
	*finding = worst(usage, domain, XP_FINDING_WAITED, runnable);
	if (is_at_cap(usage, domain))
		return false;
	if (xp_usage_cpus(usage, finding->vcpu->displaced) < MIN_LOSS)
		return finding->cpus >= MIN_LOSS_TO_NOBODY;

	const struct xp_displacement *longest = domain->longest;

	if (longest) {
		finding->by = xp_usage_domain(usage, longest->by);
		finding->by_percent = xp_percent(longest->ns, domain->times[XP_STATE_RUNNABLE]);
		finding->is_crowded = longest->ns < finding->vcpu->displaced / CROWD;
	}
	return true;
}

/* Of two that wait for each other, the one that got less is the victim. Within a tenth, they are equals. */
static bool is_victim(const struct xp_domain_usage *domain, const struct xp_domain_usage *rival)
{
	const uint64_t own = domain->times[XP_STATE_RUNNING];
	const uint64_t other = rival->times[XP_STATE_RUNNING];

	if (MAX(own, other) - MIN(own, other) <= MAX(own, other) / 10)
		return domain->id < rival->id;
	return own < other;
}

/* Two domains that wait for each other make one finding. */
static void add_wait(struct xp_findings *findings, const struct xp_usage *usage, const struct xp_domain_usage *domain)
{
	struct xp_finding finding, reverse;

	if (!find_wait(usage, domain, &finding))
		return;

	const struct xp_domain_usage *rival = finding.by;

	if (rival && rival != domain && rival->nr_vcpus && !finding.is_crowded && find_wait(usage, rival, &reverse) &&
	    reverse.by == domain) {
		if (rival->is_chosen && !is_victim(domain, rival))
			return;
		finding.cpus_in_turn = reverse.cpus;
	}
	add(findings, finding);
}

void xp_find_delays(struct xp_findings *findings, const struct xp_usage *usage)
{
	if (usage->duration < MIN_DURATION_NS)
		return;
	xp_each (domain, &usage->domains) {
		if (!domain->is_chosen || !domain->nr_vcpus)
			continue;

		const struct xp_finding cap =
			worst(usage, domain, XP_FINDING_CAPPED, is_at_cap(usage, domain) ? stolen : capped);
		struct xp_finding pause = worst(usage, domain, XP_FINDING_PAUSED, paused);

		if (pause.vcpu->flags & XP_TIMES_CAP_UNKNOWN)
			pause.kind = XP_FINDING_STOPPED;
		if (cap.cpus >= MIN_LOSS)
			add(findings, cap);
		if (pause.cpus >= MIN_LOSS)
			add(findings, pause);
		add_wait(findings, usage, domain);
	}
}

void xp_find_dear_backends(struct xp_findings *findings, const struct xp_domain_usage *domain,
			   const double cpus[XP_NR_BACKENDS])
{
	struct xp_finding finding = {.kind = XP_FINDING_BACKENDS, .domain = domain};

	for (enum xp_backend kind = 0; kind < XP_NR_BACKENDS; kind++) {
		finding.cpus += cpus[kind];
		if (cpus[kind] > cpus[finding.backend])
			finding.backend = kind;
	}
	if (domain->is_chosen && finding.cpus >= MIN_LOSS)
		add(findings, finding);
}
