// SPDX-License-Identifier: GPL-2.0-or-later
/* The xen source in an active guest: it lends Xen a ring for each vCPU, and takes what dom0 has chosen to sample. */
#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>

#include "source/xen/private.h"

static bool refuse_list(const struct xp_xen *xen, enum xp_option list, struct xp_error *error)
{
	return xp_fail_option(error, list,
			      "%s is for dom0, and this is domain %u. Give the list there, and leave it out here.",
			      xp_option_name(list), xen->info.domid);
}

/* A guest can add no domain. It accepts only a list that is the whole choice, and that it is in. */
static bool guest_add_domains(struct xp_xen *xen, const struct xp_domain_config *domains, struct xp_error *error)
{
	if (domains->active)
		return refuse_list(xen, XP_OPTION_ACTIVE, error);
	if (!domains->passive)
		return true;
	if (!domains->omit_self)
		return refuse_list(xen, XP_OPTION_PASSIVE, error);
	if (strcmp(domains->passive, "all") != 0 && !xp_domain_matches(domains->passive, xen->self, NULL))
		return refuse_list(xen, XP_OPTION_PASSIVE, error);
	return true;
}

static bool guest_claim(struct xp_xen *xen, const struct xp_capture_config *config, struct xp_error *error)
{
	const bool has_stacks = xen->info.config.depth > 0;
	const uint32_t usual_pages = has_stacks ? XENOPROF_MAX_GUEST_PAGES : XP_CPU_RING_PAGES;
	const uint32_t most = xp_ring_pages(config->vcpu_ring_samples, usual_pages, XENOPROF_MAX_GUEST_PAGES);
	const uint32_t pages = xp_fit_rings(xen->budget.for_samples, xen->info.nr_vcpus, XP_LEAST_STACK_PAGES, most);

	if (!guest_add_domains(xen, &config->domains, error))
		return false;
	if (xen->info.role != XENOPROF_ROLE_ACTIVE) {
		xp_explain_unlisted(xen->self, error);
		return false;
	}
	if (!xp_device_claim(xen->device, error))
		return false;

	if (config->hz || (config->events && config->events[0]))
		xp_notifyf(&xen->sink->notifier, XP_NOTICE(OPTION_UNUSED),
			   "The events and their rate are dom0's to choose, so those given here are not used.");
	if (xen->depth && !has_stacks)
		xp_emit_notice(xen->sink, XP_NOTICE(STACKS_UNAVAILABLE),
			       "dom0 is not taking call stacks, so there are none. There, add: --callgraph=%u",
			       xen->depth);
	for (uint32_t vcpu = 0; vcpu < xen->info.nr_vcpus; vcpu++)
		if (!xp_xen_add_ring(xen, (struct xenoprof_ring_id){.vcpu = vcpu, .nr_pages = pages}, error))
			return false;
	return true;
}

static void guest_emit_domains(struct xp_xen *xen)
{
	struct xenoprof_ioc_call call = {0};

	if (!xp_device_call(xen->device, XENOPROF_OP_get_domain, &call, NULL))
		return;
	call.op.u.domain.domid = xen->self;
	xp_emit_domain(xen->sink, &call.op.u.domain, "", xen->symbols.kernel);
}

static bool lend_rings(const struct xp_xen *xen, bool on, struct xp_error *error)
{
	if (!ioctl(xen->device, XENOPROF_IOC_LEND, on))
		return true;

	if (errno == EPERM)
		xp_explain_unlisted(xen->info.domid, error);
	else
		xp_set_error(error, XP_ERROR_SYSTEM, "cannot lend the rings to Xen: %s", strerror(errno));
	ioctl(xen->device, XENOPROF_IOC_LEND, false);
	return false;
}

static bool guest_set_sampling(struct xp_xen *xen, bool on, struct xp_error *error)
{
	if (!lend_rings(xen, on, error))
		return false;
	if (!on) {
		xen->sampling_ns += xp_monotonic_ns() - xen->started_at;
		return true;
	}
	xen->started_at = xp_monotonic_ns();
	if (xen->info.state != XENOPROF_STATE_RUNNING)
		xp_notifyf(&xen->sink->notifier, XP_NOTICE(NOT_SAMPLING),
			   "dom0 is not sampling yet. Samples will come once it runs: opcontrol --start");
	return true;
}

/* A guest's CPUs are its vCPUs, whose counts are in their rings. */
static bool guest_read_counts(struct xp_xen *xen, unsigned int cpu, struct xp_counts *counts)
{
	if (cpu >= xen->rings.count)
		return false;

	const struct xenoprof_ring_header *header = xen->rings.items[cpu].header;

	*counts = (struct xp_counts){.cpu = cpu, .sampling_ns = xen->sampling_ns};
	counts->stored = __atomic_load_n(&header->stored, __ATOMIC_RELAXED);
	counts->lost = __atomic_load_n(&header->lost, __ATOMIC_RELAXED);
	counts->taken = counts->stored + counts->lost;
	if (xen->sampling)
		counts->sampling_ns += xp_monotonic_ns() - xen->started_at;
	return true;
}

static const char *describe_state(const struct xenoprof_info *info)
{
	if (info->role != XENOPROF_ROLE_ACTIVE)
		return "no longer in dom0's --active-domains";
	if (info->state != XENOPROF_STATE_RUNNING)
		return "active, waiting for dom0's opcontrol --start";
	return "active, and dom0 is sampling";
}

static void guest_write_status(struct xp_xen *xen, FILE *out)
{
	struct xp_counts counts;
	uint64_t stored = 0;
	uint64_t lost = 0;

	for (unsigned int vcpu = 0; guest_read_counts(xen, vcpu, &counts); vcpu++) {
		stored += counts.stored;
		lost += counts.lost;
	}
	fprintf(out, "Domain %u: %s; %" PRIu64 " samples, %" PRIu64 " lost\n", xen->info.domid,
		describe_state(&xen->info), stored, lost);
}

const struct xp_xen_role xp_xen_guest = {
	.claim = guest_claim,
	.emit_domains = guest_emit_domains,
	.set_sampling = guest_set_sampling,
	.add_domains = guest_add_domains,
	.read_counts = guest_read_counts,
	.write_status = guest_write_status,
};
