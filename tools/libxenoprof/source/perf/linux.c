// SPDX-License-Identifier: GPL-2.0-or-later
/* The source "linux": this kernel and its programs, as domain 0. */
#include <inttypes.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "capture/domains.h"
#include "capture/source.h"
#include "source/perf/sampler.h"

struct xp_source {
	struct xp_sampler sampler;
};

static void describe_host(const struct xp_source *source, struct xp_host_info *host)
{
	*host = (struct xp_host_info){xp_this_cpu(),
				      xp_cpu_khz(),
				      0,
				      source->sampler.depth,
				      source->sampler.children_only ? XP_HOST_NO_IDLE : 0,
				      NULL};
}

static void describe(struct xp_source *source)
{
	struct xp_sampler *sampler = &source->sampler;

	xp_emit_domain(
		sampler->output,
		&(struct xenoprof_domain){.role = XENOPROF_ROLE_ACTIVE, .nr_vcpus = (uint32_t)sampler->cpus.count},
		"linux", sampler->symbols.kernel);
	xp_tasks_describe(sampler->tasks);
}

static bool add_domains(struct xp_source *source, const struct xp_domain_config *options, struct xp_error *error)
{
	(void)source;
	return !xp_names_guests(options->active) && !xp_names_guests(options->passive)
		       ? true
		       : xp_fail(error, XP_ERROR_TODO, "the linux source sees no other domain; leave the list out");
}

static bool start(struct xp_source *source, struct xp_error *error)
{
	return xp_sampler_start(&source->sampler, error);
}

static bool stop(struct xp_source *source, struct xp_error *error)
{
	(void)error;
	xp_sampler_stop(&source->sampler);
	return true;
}

static int descriptor(const struct xp_source *source)
{
	return source->sampler.epoll;
}

static void collect(struct xp_source *source)
{
	xp_sampler_collect(&source->sampler);
}

static bool counts(struct xp_source *source, unsigned int cpu, struct xp_counts *out)
{
	*out = xp_sampler_counts(&source->sampler, cpu);
	return cpu < source->sampler.cpus.count;
}

static void write_status(struct xp_source *source, FILE *out)
{
	uint64_t lost = 0;

	collect(source);
	for (unsigned int cpu = 0; cpu < source->sampler.cpus.count; cpu++)
		lost += xp_sampler_counts(&source->sampler, cpu).lost;
	fprintf(out, "Source linux: %" PRIu64 " samples, %" PRIu64 " lost\n", source->sampler.samples, lost);
}

static void close_source(struct xp_source *source)
{
	xp_sampler_close(&source->sampler);
	if (source->sampler.epoll >= 0)
		close(source->sampler.epoll);
	free(source);
}

static struct xp_source *open_source(const struct xp_capture_config *options, struct xp_sink *output,
				     struct xp_error *error)
{
	struct xp_source *source = calloc(1, sizeof(*source));
	struct xp_capture_config own = *options;

	if (!source) {
		(void)xp_no_memory(error);
		return NULL;
	}
	source->sampler = (struct xp_sampler){.output = output, .epoll = epoll_create1(EPOLL_CLOEXEC)};
	if (!add_domains(source, &options->domains, error) || !xp_find_own_image(options, 0, &own.own_kernel, error) ||
	    !xp_sampler_open(&source->sampler, &own, error)) {
		close_source(source);
		return NULL;
	}
	if (options->xen_image)
		xp_notifyf(&output->notifier, XP_NOTICE(OTHER),
			   "The linux source sees nothing of Xen, so %s is not used.", options->xen_image);
	return source;
}

const struct xp_source_ops xp_linux_source = {
	.name = "linux",
	.collect_interval_ms = XP_COLLECT_INTERVAL_MS,
	.describe_host = describe_host,
	.open = open_source,
	.describe = describe,
	.sync = collect,
	.add_domains = add_domains,
	.start = start,
	.stop = stop,
	.get_fd = descriptor,
	.collect = collect,
	.read_counts = counts,
	.write_status = write_status,
	.close = close_source,
};
