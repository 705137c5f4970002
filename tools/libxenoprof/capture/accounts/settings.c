// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks Xen how it was started, and for each domain's weight, cap and affinity. */
#include "capture/accounts/private.h"
#include "host/cpu_list.h"

static const char *scheduler_name(uint32_t id)
{
	static const char *const names[] = {
		[XEN_SCHEDULER_CREDIT] = "credit",     [XEN_SCHEDULER_CREDIT2] = "credit2",
		[XEN_SCHEDULER_ARINC653] = "arinc653", [XEN_SCHEDULER_RTDS] = "rtds",
		[XEN_SCHEDULER_NULL] = "null",
	};

	return id < XP_COUNT(names) ? names[id] : NULL;
}

void xp_emit_xen(const struct xp_accounts *accounts)
{
	const struct xp_xenctrl *xc = &accounts->xc;
	const struct xp_xen_release release = xp_running_xen_release();
	char extra[sizeof(xen_extraversion_t) + 1] = "";
	char command_line[sizeof(xen_commandline_t) + 1] = "";
	char version[sizeof("4294967295.4294967295") + sizeof(extra)];
	int scheduler = 0;

	/* What Xen will not tell stays empty. */
	xc->version(xc->handle, XENVER_extraversion, extra);
	xc->version(xc->handle, XENVER_commandline, command_line);
	xc->sched_id(xc->handle, &scheduler);
	snprintf(version, sizeof(version), "%u.%u%s", release.major, release.minor, extra);

	const struct xp_fact fact = {
		.kind = XP_FACT_XEN,
		.xen = {.nr_cpus = xc->host.nr_cpus},
		.texts = {version, scheduler_name((uint32_t)scheduler), command_line},
	};

	xp_emit_fact(accounts->sink, &fact);
}

static void emit_domain(const struct xp_accounts *accounts, const struct xp_domain_account *domain, uint64_t time)
{
	const struct xp_domain_settings *settings = &domain->settings;
	const struct xp_fact fact = {
		.kind = XP_FACT_SETTINGS,
		.settings = {.time = time,
			     .domain = domain->id,
			     .pool = settings->pool,
			     .weight = settings->weight,
			     .cap = settings->cap,
			     .stub_domain = settings->stub_domain},
		.texts = {scheduler_name(settings->scheduler)},
	};

	if (settings->is_known)
		xp_emit_fact(accounts->sink, &fact);
}

static void emit_affinity(const struct xp_accounts *accounts, const struct xp_domain_account *domain, uint32_t id,
			  uint64_t time)
{
	const struct xp_vcpu_account *vcpu = &domain->vcpus.items[id];
	const struct xp_fact fact = {
		.kind = XP_FACT_AFFINITY,
		.affinity = {.time = time, .domain = domain->id, .vcpu = id, .is_pinned = vcpu->is_pinned},
		.texts = {vcpu->cpus},
	};

	if (vcpu->cpus)
		xp_emit_fact(accounts->sink, &fact);
}

void xp_emit_settings(const struct xp_accounts *accounts, const struct xp_domain_account *domain, uint64_t time)
{
	emit_domain(accounts, domain, time);
	for (uint32_t id = 0; id < domain->vcpus.count; id++)
		emit_affinity(accounts, domain, id, time);
}

/* Only the two credit schedulers have these. */
static bool read_weight_and_cap(const struct xp_xenctrl *xc, uint16_t domain, struct xp_domain_settings *settings)
{
	struct xen_domctl_sched_credit credit;
	struct xen_domctl_sched_credit2 credit2;

	if (settings->scheduler == XEN_SCHEDULER_CREDIT) {
		if (xc->sched_credit_domain_get(xc->handle, domain, &credit))
			return false;
		settings->weight = credit.weight;
		settings->cap = credit.cap;
	} else if (settings->scheduler == XEN_SCHEDULER_CREDIT2) {
		if (xc->sched_credit2_domain_get(xc->handle, domain, &credit2))
			return false;
		settings->weight = credit2.weight;
		settings->cap = credit2.cap;
	}
	return true;
}

static bool are_same(const struct xp_domain_settings *a, const struct xp_domain_settings *b)
{
	return a->is_known == b->is_known && a->pool == b->pool && a->scheduler == b->scheduler &&
	       a->weight == b->weight && a->cap == b->cap && a->stub_domain == b->stub_domain;
}

static void update_domain(const struct xp_accounts *accounts, struct xp_domain_account *domain,
			  const xc_cpupoolinfo_t *pool, uint64_t time)
{
	struct xp_domain_settings now = {
		.pool = pool->cpupool_id,
		.scheduler = pool->sched_id,
		.stub_domain = domain->stub_domain,
		.is_known = true,
	};

	if (!read_weight_and_cap(&accounts->xc, domain->id, &now) || are_same(&domain->settings, &now))
		return;
	domain->settings = now;
	emit_domain(accounts, domain, time);
}

/* Leaves in the map the CPUs of the pool that it has. Returns whether that is fewer than all. */
static bool narrow_to_pool(uint8_t *map, const uint8_t *pool, size_t size)
{
	for (size_t i = 0; i < size; i++)
		map[i] &= pool[i];
	return memcmp(map, pool, size) != 0;
}

static void update_affinities(const struct xp_accounts *accounts, struct xp_domain_account *domain,
			      const xc_cpupoolinfo_t *pool, uint64_t time)
{
	const struct xp_xenctrl *xc = &accounts->xc;
	const size_t size = (size_t)MAX(xc->get_cpumap_size(xc->handle), 0);
	uint8_t *hard = xp_alloc_array(2, size);
	struct xp_buffer text = {0};

	for (uint32_t id = 0; hard && size && id < domain->vcpus.count; id++) {
		struct xp_vcpu_account *vcpu = &domain->vcpus.items[id];

		/* The call wants room for the soft affinity too, which only says where a vCPU would rather run. */
		if (xc->vcpu_getaffinity(xc->handle, domain->id, (int)id, hard, hard + size, XEN_VCPUAFFINITY_HARD))
			continue;

		const bool is_pinned = narrow_to_pool(hard, pool->cpumap, size);

		text.size = 0;
		xp_put_cpu_list(&text, hard, size);
		if (vcpu->cpus && vcpu->is_pinned == is_pinned && !strcmp(vcpu->cpus, xp_buffer_text(&text)))
			continue;
		free(vcpu->cpus);
		vcpu->cpus = xp_strdup(xp_buffer_text(&text));
		vcpu->is_pinned = is_pinned;
		emit_affinity(accounts, domain, id, time);
	}
	xp_buffer_free(&text);
	free(hard);
}

void xp_update_settings(const struct xp_accounts *accounts, struct xp_domain_account *domain, uint64_t time)
{
	const struct xp_xenctrl *xc = &accounts->xc;
	xc_cpupoolinfo_t *pool = xc->cpupool_getinfo(xc->handle, domain->pool);

	domain->settings_read_at = time;
	if (!pool)
		return;
	/* For a pool that has gone, Xen gives the next. */
	if (pool->cpupool_id == domain->pool) {
		update_domain(accounts, domain, pool, time);
		update_affinities(accounts, domain, pool, time);
	}
	xc->cpupool_infofree(xc->handle, pool);
}
