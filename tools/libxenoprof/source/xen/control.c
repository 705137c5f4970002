// SPDX-License-Identifier: GPL-2.0-or-later
/* The xen source in dom0: it configures the session, gives domains their roles, and has rings for all of them. */
#include "source/xen/configure.h"
#include "source/xen/perfmon.h"
#include "source/xen/private.h"

static bool next_domain(void *context, struct xenoprof_domain *domain)
{
	const struct xp_xen *xen = context;
	struct xenoprof_ioc_call call = {.op.u.domain.domid = domain->domid};
	struct xp_error why;

	if (xp_device_call(xen->device, XENOPROF_OP_get_domain, &call, &why)) {
		*domain = call.op.u.domain;
		return true;
	}
	if (call.op.error != XENOPROF_ERR_NO_DOMAIN)
		xp_domain_list_note_unlistable(&xen->domains, why.message);
	return false;
}

static bool set_role(void *context, const struct xenoprof_domain *domain, struct xp_error *error)
{
	const struct xp_xen *xen = context;
	const bool has_tables =
		domain->domid == xen->self || domain->role == XENOPROF_ROLE_ACTIVE || xen->domains.introspector;
	struct xenoprof_ioc_call call = {.op.u.domain = *domain};

	/* A deep copy fills the rings sooner, and is of use only with the programs' unwind tables. */
	if (has_tables && (domain->flags & XENOPROF_DOMAIN_STACKS) && (xen->info.flags & XENOPROF_INFO_READS))
		call.op.u.domain.flags |= XENOPROF_DOMAIN_DEEP_STACKS;
	if (xen->traces_returns)
		call.op.u.domain.flags |= XENOPROF_DOMAIN_TRACE_RETURNS;
	return xp_device_call(xen->device, XENOPROF_OP_set_domain, &call, error);
}

/* An older extension does not know that operation, and an older driver does not pass it on. */
static bool read_counters(void *context, uint16_t domain, uint32_t vcpu, struct xp_vcpu_counters *counters)
{
	const struct xp_xen *xen = context;
	struct xenoprof_ioc_call call = {.op.u.vcpu = {.domid = domain, .vcpu = (uint16_t)vcpu}};
	const struct xenoprof_vcpu_times *times = &call.op.u.vcpu;

	if (!(xen->info.flags & XENOPROF_INFO_TIMES) || !xp_device_call(xen->device, XENOPROF_OP_get_vcpu, &call, NULL))
		return false;
	*counters = (struct xp_vcpu_counters){
		.running = times->running_ns,
		.runnable = times->runnable_ns,
		.offline = times->offline_ns,
		.flags = XP_TIMES_HAS_WAITS,
		.cpu = times->cpu,
		.is_up = !(times->flags & XENOPROF_VCPU_DOWN),
	};
	return true;
}

static const struct xp_domain_ops domain_ops = {
	.next = next_domain,
	.set_role = set_role,
	.read_counters = read_counters,
};

static bool set_reads(void *context, uint16_t domain, const struct xp_read_list *list)
{
	const struct xp_xen *xen = context;
	struct xenoprof_ioc_call call = {
		.op.u.reads = {.domid = domain, .nr_reads = (uint16_t)list->count, .id = list->id},
	};

	memcpy(call.reads, list->reads, sizeof(call.reads));
	return xp_device_call(xen->device, XENOPROF_OP_set_reads, &call, NULL);
}

/* An older extension does not know that operation, and an older driver does not pass it on. */
static struct xp_read_setter read_setter(struct xp_xen *xen)
{
	if (!(xen->info.flags & XENOPROF_INFO_READS) || !set_reads(xen, xen->self, &(struct xp_read_list){0}))
		return (struct xp_read_setter){0};
	return (struct xp_read_setter){.set = set_reads, .context = xen};
}

static bool add_own_rings(struct xp_xen *xen, const struct xenoprof_domain *domain, struct xp_error *error)
{
	struct xenoprof_ring_id id = {.domid = domain->domid, .nr_pages = xen->plan.own_pages};

	for (id.vcpu = 0; id.vcpu < domain->nr_vcpus; id.vcpu++)
		if (!xp_xen_add_ring(xen, id, error))
			return false;
	return true;
}

/* A vCPU that gets no ring loses nothing: its samples go to those of the CPUs. */
static void add_guest_rings(struct xp_xen *xen, const struct xenoprof_domain *domain)
{
	struct xenoprof_ring_id id = {.domid = domain->domid, .nr_pages = xen->plan.guest_pages};

	for (id.vcpu = 0; id.vcpu < domain->nr_vcpus && xp_take_guest_ring(&xen->plan); id.vcpu++)
		if (!xp_xen_add_ring(xen, id, NULL))
			xp_give_back_guest_rings(&xen->plan, 1);
}

static void remove_rings(struct xp_xen *xen, uint16_t domid)
{
	const size_t count = xp_xen_remove_rings(xen, domid);

	if (domid != xen->self)
		xp_give_back_guest_rings(&xen->plan, count);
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
		if (!is_sampled)
			remove_rings(xen, domain->state.domid);
		else if (domain->state.domid != xen->self)
			add_guest_rings(xen, &domain->state);
		else
			ok = add_own_rings(xen, &domain->state, error);
	}
	return ok;
}

/* An older extension does not say, and then every CPU counts as online. */
static bool is_offline(const struct xp_xen *xen, uint32_t cpu)
{
	struct xenoprof_cpu_counts counts;

	return xp_device_cpu_counts(xen->device, cpu, &counts) && (counts.flags & XENOPROF_CPU_OFFLINE);
}

static bool add_cpu_rings(struct xp_xen *xen, const struct xp_capture_config *config, struct xp_error *error)
{
	struct xp_ring_demand demand = {.nr_own_vcpus = xen->info.nr_vcpus,
					.has_stacks = xen->depth || config->introspect};
	struct xenoprof_ring_id id = {.domid = XENOPROF_DOMID_IDLE};

	for (uint32_t cpu = 0; cpu < xen->info.nr_cpus; cpu++)
		demand.nr_offline += is_offline(xen, cpu);
	demand.nr_online = xen->info.nr_cpus - demand.nr_offline;
	if (!xp_plan_rings(config, xen->budget.for_samples, &demand, &xen->plan, error))
		return false;
	for (id.vcpu = 0; id.vcpu < xen->info.nr_cpus; id.vcpu++) {
		id.nr_pages = is_offline(xen, id.vcpu) ? xen->plan.offline_pages : xen->plan.online_pages;
		if (!xp_xen_add_ring(xen, id, error))
			return false;
	}
	return true;
}

static bool control_claim(struct xp_xen *xen, const struct xp_capture_config *config, struct xp_error *error)
{
	if (!xp_device_claim(xen->device, error))
		return false;
	if (!xp_configure(xen->device, &xen->info, config, xen->depth, xen->sink, error))
		return false;
	xen->domains = (struct xp_domain_list){
		.ops = &domain_ops,
		.context = xen,
		.sink = xen->sink,
		.self = xen->self,
		.samples_self = !config->domains.omit_self,
	};
	xp_domain_list_open(&xen->domains, xen->epoll);
	xen->accounts = xp_accounts_open(&xen->domains);
	xen->traces_returns = config->exits && (xen->info.flags & XENOPROF_INFO_TIMES);
	return add_cpu_rings(xen, config, error);
}

static bool control_add_domains(struct xp_xen *xen, const struct xp_domain_config *domains, struct xp_error *error)
{
	if (!xp_domain_list_add(&xen->domains, domains, error))
		return false;
	xp_domain_list_load_images(&xen->domains, xen->unwinder);
	return update_rings(xen, error);
}

static bool control_finish_open(struct xp_xen *xen, const struct xp_capture_config *config, struct xp_error *error)
{
	xen->domains.own_table = xen->symbols.kernel;
	if (config->introspect) {
		xen->domains.introspector = xp_introspector_open(xen->sink, xen->unwinder, read_setter(xen),
								 (struct xp_guest_access){0}, xen->epoll, error);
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
	xp_accounts_describe(xen->accounts);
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
