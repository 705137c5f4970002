// SPDX-License-Identifier: GPL-2.0-or-later
/* The linux source: a sampler, and on a host of KVM its guests. */
#include <inttypes.h>

#include "capture/poll_set.h"
#include "source/kvm/kvm.h"
#include "source/kvm/process.h"
#include "source/linux/linux.h"

/* Its state. */
struct linux_source {
	struct xp_sampler sampler;
	struct xp_kvm *kvm; /* NULL if this kernel has no KVM */
};

static bool refuse_guests(const struct xp_domain_config *domains, struct xp_error *error)
{
	if (xp_names_guests(domains->active) || xp_names_guests(domains->passive))
		return xp_fail(error, XP_ERROR_INVALID,
			       "without KVM, the linux source sees no other domain; leave the list out");
	return true;
}

static bool linux_add_domains(void *state, const struct xp_domain_config *domains, struct xp_error *error)
{
	const struct linux_source *source = state;

	return source->kvm ? xp_kvm_add_domains(source->kvm, domains, error) : refuse_guests(domains, error);
}

static bool linux_open(void *state, const struct xp_capture_config *config, struct xp_sink *sink,
		       struct xp_error *error)
{
	struct linux_source *source = state;
	struct xp_sampler *sampler = &source->sampler;
	struct xp_capture_config own = *config;
	const bool has_kvm = xp_has_kvm();

	sampler->sink = sink;
	sampler->epoll = xp_epoll_open(error);
	if (sampler->epoll < 0)
		return false;
	if (!has_kvm && !refuse_guests(&config->domains, error))
		return false;
	if (!xp_find_own_image(config, 0, has_kvm, &own.own_kernel, error))
		return false;
	if (config->pids)
		own.children_only = xp_try_perf_timer(false, false) != 0;
	if (has_kvm) {
		source->kvm = xp_kvm_new(sampler, &own, error);
		if (!source->kvm)
			return false;
	}
	if (!xp_sampler_open(sampler, &own, error))
		return false;
	if (config->xen_image)
		xp_notifyf(&sink->notifier, XP_NOTICE(OPTION_UNUSED, .subject = config->xen_image),
			   "The linux source sees nothing of Xen, so %s is not used.", config->xen_image);
	return !source->kvm || xp_kvm_open(source->kvm, &own, error);
}

static bool linux_start(void *state, struct xp_error *error)
{
	struct linux_source *source = state;

	xp_kvm_prepare(source->kvm);
	if (!xp_sampler_start(&source->sampler, error))
		return false;
	if (xp_kvm_start(source->kvm, error))
		return true;
	xp_sampler_stop(&source->sampler);
	return false;
}

static void linux_collect(void *state)
{
	struct linux_source *source = state;

	xp_kvm_notice_arrivals(source->kvm);
	xp_sampler_collect(&source->sampler);
	xp_kvm_collect(source->kvm);
}

static void linux_forget(void *state)
{
	struct linux_source *source = state;

	xp_kvm_forget(source->kvm);
	xp_sampler_forget(&source->sampler);
}

static void linux_mark(void *state)
{
	const struct linux_source *source = state;

	xp_kvm_mark(source->kvm);
}

static void linux_cut(void *state)
{
	struct linux_source *source = state;

	xp_sampler_collect(&source->sampler);
	xp_kvm_cut(source->kvm);
}

static bool linux_is_catching_up(const void *state)
{
	const struct linux_source *source = state;

	return xp_kvm_is_catching_up(source->kvm);
}

static bool linux_stop(void *state, struct xp_error *error)
{
	struct linux_source *source = state;

	(void)error;
	xp_kvm_stop_tracing(source->kvm);
	xp_sampler_stop(&source->sampler);
	xp_kvm_stop(source->kvm);
	return true;
}

static void linux_sync(void *state)
{
	const struct linux_source *source = state;

	xp_kvm_sync(source->kvm);
}

static void linux_close(void *state)
{
	struct linux_source *source = state;

	xp_kvm_close(source->kvm);
	xp_sampler_close(&source->sampler);
	xp_close_fd(source->sampler.epoll);
}

static int linux_get_fd(const void *state)
{
	const struct linux_source *source = state;

	return source->sampler.epoll;
}

static void linux_describe_host(const void *state, struct xp_host_info *host)
{
	const struct linux_source *source = state;

	*host = (struct xp_host_info){
		.cpu = xp_this_cpu(),
		.cpu_khz = xp_cpu_khz(),
		.depth = source->sampler.depth,
		.flags = (source->sampler.children_only ? XP_HOST_NO_IDLE : 0) | (source->kvm ? XP_HOST_KVM : 0),
	};
}

static void linux_describe(void *state)
{
	const struct linux_source *source = state;
	const struct xp_sampler *sampler = &source->sampler;
	const struct xenoprof_domain self = {.role = XENOPROF_ROLE_ACTIVE, .nr_vcpus = (uint32_t)sampler->cpus.count};

	if (source->kvm)
		xp_kvm_describe(source->kvm);
	else
		xp_emit_domain(sampler->sink, &self, XP_LINUX_DOMAIN_NAME, sampler->symbols.kernel);
	xp_tasks_describe(sampler->tasks);
}

static bool linux_read_counts(void *state, unsigned int cpu, struct xp_counts *counts)
{
	const struct linux_source *source = state;

	if (cpu >= source->sampler.cpus.count)
		return false;
	*counts = xp_sampler_counts(&source->sampler, cpu);
	counts->lost += xp_kvm_lost(source->kvm, cpu);
	counts->taken = counts->stored + counts->lost;
	return true;
}

static void linux_account(void *state, enum xp_account_step step, uint64_t time)
{
	const struct linux_source *source = state;

	xp_kvm_account(source->kvm, step, time);
}

static void linux_get_cost(void *state, struct xp_cost *cost)
{
	const struct linux_source *source = state;

	xp_kvm_get_cost(source->kvm, cost);
}

static void linux_write_status(void *state, FILE *out)
{
	const struct linux_source *source = state;
	struct xp_counts sum = {0};
	struct xp_counts counts;

	linux_collect(state);
	for (unsigned int cpu = 0; linux_read_counts(state, cpu, &counts); cpu++) {
		sum.stored += counts.stored;
		sum.lost += counts.lost;
	}
	fprintf(out, "Source linux: %" PRIu64 " samples, %" PRIu64 " lost\n", sum.stored, sum.lost);
	xp_kvm_write_status(source->kvm, out);
}

const struct xp_source_ops xp_linux_source = {
	.name = "linux",
	.collect_interval_ms = XP_COLLECT_INTERVAL_MS,
	.state_size = sizeof(struct linux_source),
	.open = linux_open,
	.start = linux_start,
	.collect = linux_collect,
	.stop = linux_stop,
	.close = linux_close,
	.get_fd = linux_get_fd,
	.describe_host = linux_describe_host,
	.describe = linux_describe,
	.forget = linux_forget,
	.mark = linux_mark,
	.cut = linux_cut,
	.is_catching_up = linux_is_catching_up,
	.sync = linux_sync,
	.add_domains = linux_add_domains,
	.read_counts = linux_read_counts,
	.account = linux_account,
	.get_cost = linux_get_cost,
	.write_status = linux_write_status,
};
