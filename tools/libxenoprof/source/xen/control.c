// SPDX-License-Identifier: GPL-2.0-or-later
/* The xen source in dom0: it configures the session, gives domains their roles, and has rings for all of them. */
#include "source/xen/configure.h"
#include "source/xen/perfmon.h"
#include "source/xen/private.h"

/* The usual numbers of data pages. A CPU's ring takes what the rings of its vCPUs cannot. */
enum { VCPU_RING_PAGES = 16, STACK_VCPU_RING_PAGES = 128, STACK_CPU_RING_PAGES = 1024 };

static bool next_domain(void *context, struct xenoprof_domain *domain)
{
	const struct xp_xen *xen = context;
	struct xenoprof_ioc_call call = {.op.u.domain.domid = domain->domid};

	if (!xp_device_call(xen->device, XENOPROF_OP_get_domain, &call, NULL))
		return false;
	*domain = call.op.u.domain;
	return true;
}

static bool set_role(void *context, const struct xenoprof_domain *domain, struct xp_error *error)
{
	const struct xp_xen *xen = context;
	struct xenoprof_ioc_call call = {.op.u.domain = *domain};

	return xp_device_call(xen->device, XENOPROF_OP_set_domain, &call, error);
}

static const struct xp_domain_ops domain_ops = {.next = next_domain, .set_role = set_role};

/* False if any vCPU got none. */
static bool add_vcpu_rings(struct xp_xen *xen, const struct xenoprof_domain *domain, struct xp_error *error)
{
	bool ok = true;

	for (uint32_t vcpu = 0; vcpu < domain->nr_vcpus; vcpu++) {
		const struct xenoprof_ring_id id = {
			.domid = domain->domid, .vcpu = vcpu, .nr_pages = xen->vcpu_ring_pages};

		if (!xp_xen_add_ring(xen, id, error))
			ok = false;
	}
	return ok;
}

/* Give rings to the domains that are sampled, and take them from the rest. */
static bool update_rings(struct xp_xen *xen, struct xp_error *error)
{
	bool ok = true;

	xp_each (domain, &xen->domains.domains) {
		const bool is_sampled = domain->present && domain->state.role != XENOPROF_ROLE_UNLISTED;

		if (domain->has_rings == is_sampled)
			continue;
		domain->has_rings = is_sampled;
		/* A guest that gets no ring loses nothing; our own vCPUs need theirs for the task's tag. */
		if (!is_sampled)
			xp_xen_remove_rings(xen, domain->state.domid);
		else if (domain->state.domid != xen->self)
			add_vcpu_rings(xen, &domain->state, NULL);
		else
			ok = add_vcpu_rings(xen, &domain->state, error);
	}
	return ok;
}

static bool control_claim(struct xp_xen *xen, const struct xp_capture_config *config, struct xp_error *error)
{
	const uint32_t usual_cpu_pages = xen->depth ? STACK_CPU_RING_PAGES : XP_CPU_RING_PAGES;
	const uint32_t usual_vcpu_pages = xen->depth ? STACK_VCPU_RING_PAGES : VCPU_RING_PAGES;
	const uint32_t cpu_pages = xp_ring_pages(config->cpu_ring_samples, usual_cpu_pages, XENOPROF_MAX_RING_PAGES);

	xen->vcpu_ring_pages = xp_ring_pages(config->vcpu_ring_samples, usual_vcpu_pages, XENOPROF_MAX_RING_PAGES);
	if (!xp_device_claim(xen->device, error))
		return false;
	if (!xp_configure(xen->device, &xen->cpu, config, xen->depth, xen->sink, error))
		return false;
	xen->domains = (struct xp_domain_list){
		.ops = &domain_ops,
		.context = xen,
		.sink = xen->sink,
		.self = xen->self,
		.samples_self = !config->domains.omit_self,
	};
	xp_domain_list_open(&xen->domains, xen->epoll);
	for (uint32_t cpu = 0; cpu < xen->info.nr_cpus; cpu++) {
		const struct xenoprof_ring_id id = {.domid = XENOPROF_DOMID_IDLE, .vcpu = cpu, .nr_pages = cpu_pages};

		if (!xp_xen_add_ring(xen, id, error))
			return false;
	}
	return true;
}

static bool control_add_domains(struct xp_xen *xen, const struct xp_domain_config *domains, struct xp_error *error)
{
	if (!xp_domain_list_add(&xen->domains, domains, error))
		return false;
	return update_rings(xen, error);
}

static bool control_finish_open(struct xp_xen *xen, const struct xp_capture_config *config, struct xp_error *error)
{
	xen->domains.own_table = xen->symbols.kernel;
	if (config->introspect) {
		xen->domains.introspector = xp_introspector_open(xen->sink, xen->unwinder, xen->epoll, error);
		if (!xen->domains.introspector)
			return false;
	}
	return control_add_domains(xen, &config->domains, error);
}

static void control_update_domains(struct xp_xen *xen, bool reread_names)
{
	xp_domain_list_update(&xen->domains, reread_names);
	update_rings(xen, NULL);
}

static void control_emit_domains(struct xp_xen *xen)
{
	xp_domain_list_describe(&xen->domains);
}

static bool control_set_sampling(struct xp_xen *xen, bool on, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	if (xp_uses_perfmon(&xen->cpu, &xen->info.config))
		return xp_perfmon_switch(xen->device, on, error);
	return xp_device_call(xen->device, on ? XENOPROF_OP_start : XENOPROF_OP_stop, &call, error);
}

static bool control_read_counts(struct xp_xen *xen, unsigned int cpu, struct xp_counts *counts)
{
	struct xenoprof_cpu_counts given;

	if (!xp_device_cpu_counts(xen->device, cpu, &given))
		return false;
	*counts = (struct xp_counts){
		.cpu = cpu,
		.taken = given.taken,
		.stored = given.stored,
		.lost = given.lost,
		.missed = given.missed,
		.filtered = given.filtered,
		.sampling_ns = given.sampling_ns,
		.throttled_ns = given.throttled_ns,
		.error = given.error,
	};
	return true;
}

static void control_write_status(struct xp_xen *xen, FILE *out)
{
	xp_domain_list_write_status(&xen->domains, out);
}

const struct xp_xen_role xp_xen_control = {
	.claim = control_claim,
	.finish_open = control_finish_open,
	.update_domains = control_update_domains,
	.emit_domains = control_emit_domains,
	.set_sampling = control_set_sampling,
	.add_domains = control_add_domains,
	.read_counts = control_read_counts,
	.write_status = control_write_status,
};
