// SPDX-License-Identifier: GPL-2.0-or-later
/* What each domain costs in CPUs. The accounts say how long it ran, and its samples how that divides. */
#include <math.h>

#include "analysis/profile.h"

uint64_t xp_timer_period(const struct xp_profile *profile, uint32_t index)
{
	const struct xp_host_event *event = index < profile->events.count ? &profile->events.items[index].event : NULL;

	return event && event->source == XENOPROF_SOURCE_TIMER ? event->period : 0;
}

/* NULL unless they cover the whole run. */
static const struct xp_domain_usage *accounts_of(const struct xp_profile *profile, uint16_t id)
{
	const struct xp_domain_usage *usage = xp_usage_domain(&profile->usage, id);

	/* Linux counts its own time only in ticks, so the timer's samples are the better measure. */
	if (profile->has_kvm_guests && !id && xp_timer_period(profile, 0))
		return NULL;
	return usage && usage->nr_vcpus && !profile->lacks_accounts ? usage : NULL;
}

/* Another event than the timer is taken to go with time, as cycles do. */
double xp_sample_ns(const struct xp_profile *profile, uint32_t event)
{
	uint64_t samples = 0;
	double ns = 0;

	if (xp_timer_period(profile, event) || event != 0 || !profile->events.items[0].busy)
		return (double)xp_timer_period(profile, event);
	xp_each (domain, &profile->domains) {
		const struct xp_domain_usage *usage = accounts_of(profile, domain->id);

		if (!usage || !xp_sum_of_modes(domain->samples))
			continue;
		ns += (double)usage->times[XP_STATE_RUNNING];
		/* That time is in the guest's account and in the host's. */
		samples += domain->served[XP_BACKEND_VCPU];
	}
	return ns / (double)(profile->events.items[0].busy + samples);
}

/* The recorder's domain has its samples counted even if it is not chosen. */
static const uint64_t *samples_of(const struct xp_profile_domain *domain)
{
	return xp_sum_of_modes(domain->in_own) ? domain->in_own : domain->samples;
}

static void add_use(const struct xp_profile *profile, struct xp_profile_domain *domain)
{
	const struct xp_domain_usage *usage = accounts_of(profile, domain->id);
	const uint64_t *samples = samples_of(domain);
	const double total = (double)xp_sum_of_modes(samples);
	struct xp_domain_load *load = &domain->load;

	if (usage)
		load->use = xp_usage_cpus(&profile->usage, usage->times[XP_STATE_RUNNING]);
	else if (total && xp_timer_period(profile, 0) && profile->shown_ns)
		load->use = total * (double)xp_timer_period(profile, 0) / (double)profile->shown_ns;
	if (usage && usage->has_waits)
		load->steal = xp_usage_cpus(&profile->usage, xp_steal(usage->times));

	const double kept = total - (double)xp_sum_of_modes(domain->lent);
	const double in_xen = (double)(samples[XENOPROF_MODE_XEN] - domain->lent[XENOPROF_MODE_XEN]);

	load->backends = 0;
	load->xen = total ? load->use * in_xen / total : 0;
	load->own = total ? load->use * (kept - in_xen) / total : load->use;
}

/* The CPUs that each of the recorder's domain's samples stands for. */
static double cpus_of_own_sample(const struct xp_profile *profile)
{
	xp_each (domain, &profile->domains)
		if (xp_sum_of_modes(domain->in_own) && !isnan(domain->load.use))
			return domain->load.use / (double)xp_sum_of_modes(domain->in_own);
	return 0;
}

static struct xp_profile_domain *find_domain(struct xp_profile *profile, uint16_t id)
{
	const struct xp_profile_domain *domain = xp_profile_domain(profile, id);

	return domain ? &profile->domains.items[domain - profile->domains.items] : NULL;
}

/* All that a stub domain does is for its guest. */
static void charge_stub(struct xp_profile *profile, const struct xp_domain_usage *usage)
{
	struct xp_profile_domain *stub = find_domain(profile, usage->id);
	struct xp_profile_domain *guest = find_domain(profile, usage->target);

	if (!stub || !guest || isnan(stub->load.use))
		return;
	guest->load.backends += stub->load.use;
	stub->load.own = 0;
	stub->load.xen = 0;
}

static void add_backends(struct xp_profile *profile, struct xp_profile_domain *domain, double cpus_of_sample)
{
	const struct xp_domain_usage *usage = xp_usage_domain(&profile->usage, domain->id);
	double cpus[XP_NR_BACKENDS];

	for (size_t kind = 0; kind < XP_NR_BACKENDS; kind++)
		cpus[kind] = (double)domain->served[kind] * cpus_of_sample;
	cpus[XP_BACKEND_DEVICE_MODEL] += domain->load.backends; /* so far, that of its stub domain */
	domain->load.backends = 0;
	for (size_t kind = 0; kind < XP_NR_BACKENDS; kind++)
		domain->load.backends += cpus[kind];
	/* Under KVM, a vCPU's account has all the time of its thread. */
	if (accounts_of(profile, domain->id))
		domain->load.own -= fmin(domain->load.own, cpus[XP_BACKEND_VCPU]);
	if (usage)
		xp_find_dear_backends(&profile->findings, usage, cpus);
}

void xp_profile_add_loads(struct xp_profile *profile)
{
	xp_each (domain, &profile->domains)
		add_use(profile, domain);
	xp_each (usage, &profile->usage.domains)
		if (usage->target)
			charge_stub(profile, usage);

	const double cpus_of_sample = cpus_of_own_sample(profile);

	xp_each (domain, &profile->domains)
		add_backends(profile, domain, cpus_of_sample);
	xp_each (domain, &profile->domains)
		domain->load.full = domain->load.own + domain->load.xen + domain->load.backends;
	xp_find_delays(&profile->findings, &profile->usage);
}

bool xp_profile_has_load(const struct xp_profile *profile)
{
	xp_each (domain, &profile->domains)
		if (!isnan(domain->load.use))
			return true;
	return false;
}
