// SPDX-License-Identifier: GPL-2.0-or-later
/* The linux source: a sampler, and nothing else. */
#include <inttypes.h>

#include "capture/poll_set.h"
#include "source/perf/linux.h"
#include "source/perf/sampler.h"

static bool linux_add_domains(void *state, const struct xp_domain_config *domains, struct xp_error *error)
{
	(void)state;
	if (xp_names_guests(domains->active) || xp_names_guests(domains->passive))
		return xp_fail(error, XP_ERROR_INVALID, "the linux source sees no other domain; leave the list out");
	return true;
}

static bool linux_open(void *state, const struct xp_capture_config *config, struct xp_sink *sink,
		       struct xp_error *error)
{
	struct xp_sampler *sampler = state;
	struct xp_capture_config own = *config;

	sampler->sink = sink;
	sampler->epoll = xp_epoll_open(error);
	if (sampler->epoll < 0)
		return false;
	if (!linux_add_domains(sampler, &config->domains, error))
		return false;
	if (!xp_find_own_image(config, 0, &own.own_kernel, error))
		return false;
	if (config->pids)
		own.children_only = xp_try_perf_timer(false, false) != 0;
	if (!xp_sampler_open(sampler, &own, error))
		return false;
	if (config->xen_image)
		xp_notifyf(&sink->notifier, XP_NOTICE(OPTION_UNUSED, .subject = config->xen_image),
			   "The linux source sees nothing of Xen, so %s is not used.", config->xen_image);
	return true;
}

static bool linux_start(void *state, struct xp_error *error)
{
	return xp_sampler_start(state, error);
}

static void linux_collect(void *state)
{
	xp_sampler_collect(state);
}

static void linux_forget(void *state)
{
	xp_sampler_forget(state);
}

static bool linux_stop(void *state, struct xp_error *error)
{
	(void)error;
	xp_sampler_stop(state);
	return true;
}

static void linux_close(void *state)
{
	struct xp_sampler *sampler = state;

	xp_sampler_close(sampler);
	xp_close_fd(sampler->epoll);
}

static int linux_get_fd(const void *state)
{
	const struct xp_sampler *sampler = state;

	return sampler->epoll;
}

static void linux_describe_host(const void *state, struct xp_host_info *host)
{
	const struct xp_sampler *sampler = state;

	*host = (struct xp_host_info){
		.cpu = xp_this_cpu(),
		.cpu_khz = xp_cpu_khz(),
		.depth = sampler->depth,
		.flags = sampler->children_only ? XP_HOST_NO_IDLE : 0,
	};
}

static void linux_describe(void *state)
{
	struct xp_sampler *sampler = state;
	const struct xenoprof_domain self = {.role = XENOPROF_ROLE_ACTIVE, .nr_vcpus = (uint32_t)sampler->cpus.count};

	xp_emit_domain(sampler->sink, &self, "linux", sampler->symbols.kernel);
	xp_tasks_describe(sampler->tasks);
}

static bool linux_read_counts(void *state, unsigned int cpu, struct xp_counts *counts)
{
	const struct xp_sampler *sampler = state;

	if (cpu >= sampler->cpus.count)
		return false;
	*counts = xp_sampler_counts(sampler, cpu);
	return true;
}

static void linux_write_status(void *state, FILE *out)
{
	struct xp_sampler *sampler = state;
	uint64_t lost = 0;

	xp_sampler_collect(sampler);
	for (unsigned int cpu = 0; cpu < sampler->cpus.count; cpu++)
		lost += xp_sampler_counts(sampler, cpu).lost;
	fprintf(out, "Source linux: %" PRIu64 " samples, %" PRIu64 " lost\n", sampler->samples, lost);
}

const struct xp_source_ops xp_linux_source = {
	.name = "linux",
	.collect_interval_ms = XP_COLLECT_INTERVAL_MS,
	.state_size = sizeof(struct xp_sampler),
	.open = linux_open,
	.start = linux_start,
	.collect = linux_collect,
	.stop = linux_stop,
	.close = linux_close,
	.get_fd = linux_get_fd,
	.describe_host = linux_describe_host,
	.describe = linux_describe,
	.forget = linux_forget,
	.cut = linux_collect,
	.add_domains = linux_add_domains,
	.read_counts = linux_read_counts,
	.write_status = linux_write_status,
};
