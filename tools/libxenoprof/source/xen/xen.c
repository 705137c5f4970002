// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source "xen": the hypervisor extension, through the driver. In dom0 it
 * controls the session; in an active domain it reads that domain's own rings.
 */
#include <errno.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "capture/source.h"
#include "source/xen/intake.h"
#include "capture/local.h"

/* Data pages, without and with stacks. An idle ring takes what its CPU's vCPU rings cannot. */
enum {
	VCPU_PAGES = 16,
	CPU_PAGES = 128,
	STACK_VCPU_PAGES = 128,
	STACK_CPU_PAGES = 1024,
	CLOCK_TRIES = 3,
	INTROSPECTION_MS = 20
};
#define SURVEY_INTERVAL_NS XP_NS_PER_SECOND

struct xp_source {
	struct xp_sink *output;
	int device, epoll;
	struct xenoprof_info info;
	struct xp_cpu cpu;
	bool control, sampling;
	uint16_t self; /* as first seen: a restored domain keeps it in its recording */
	unsigned int depth, vcpu_pages;
	char xen_build_id[XP_IDENTITY_SIZE];
	uint64_t clock_offset, surveyed_at;
	uint64_t started_at, sampling_ns; /* in a guest, which Xen does not tell */

	uint32_t generation;
	uint8_t events[XENOPROF_MAX_EVENTS]; /* from Xen's index to the recording's id */
	XP_VECTOR(struct xp_ring) rings;
	struct xp_roster roster;
	struct xp_local_symbols symbols;
	struct xp_tasks *tasks;
	struct xp_unwinder *unwinder;
};

static uint64_t now(const struct xp_source *source)
{
	return xp_monotonic_ns() + source->clock_offset;
}

/* Also pairs Xen's clock with ours, by the quickest of a few calls. */
static void refresh_info(struct xp_source *source)
{
	uint64_t quickest = XP_FOREVER;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		const uint64_t before = xp_monotonic_ns();
		const bool answered = xp_device_info(source->device, &source->info) && source->info.now;
		const uint64_t took = xp_monotonic_ns() - before;

		if (answered && took < quickest) {
			quickest = took;
			source->clock_offset = source->info.now - (before + took / 2);
		}
	}
}

/* A guest's recording may outlast several of dom0's sessions, each with its own events. */
static void learn_events(struct xp_source *source)
{
	const struct xp_host *host = &source->output->host;

	source->generation = source->info.generation;
	for (uint32_t i = 0; i < MIN(source->info.config.nr_events, XENOPROF_MAX_EVENTS); i++) {
		struct xenoprof_ioc_call call = {.op.u.event.index = i};
		struct xenoprof_event *given = &call.op.u.event;
		unsigned int id = 0;

		if (!xp_device_call(source->device, XENOPROF_OP_get_event, &call, NULL))
			return;
		if (source->cpu.is_ia64 && !*given->name)
			xp_name_ia64_event(given);

		struct xp_host_event event = {source->info.config.source, given->modes, given->code, given->period, ""};

		memcpy(event.name, given->name, sizeof(event.name) - 1);
		while (id < MIN(host->nr_events, XP_MAX_EVENTS - 1) &&
		       memcmp(&host->events[id], &event, sizeof(event)) != 0)
			id++;
		source->events[i] = (uint8_t)id;
		xp_emit_event(source->output, id, &event);
	}
}

static void emit_own_domain(struct xp_source *source)
{
	struct xenoprof_ioc_call call = {0};

	if (!xp_device_call(source->device, XENOPROF_OP_get_domain, &call, NULL))
		return;
	call.op.u.domain.domid = source->self;
	xp_emit_domain(source->output, &call.op.u.domain, "", source->symbols.kernel);
}

static void describe_host(const struct xp_source *source, struct xp_host_info *host)
{
	const unsigned int flags = (source->info.flags & XENOPROF_INFO_FRAME_POINTERS ? XP_HOST_FRAME_POINTERS : 0) |
				   (source->info.flags & XENOPROF_INFO_HIDE_XEN ? XP_HOST_HIDE_XEN : 0) |
				   (source->control ? 0 : XP_HOST_GUEST) | (source->cpu.is_ia64 ? XP_HOST_IA64 : 0);

	*host = (struct xp_host_info){source->cpu, source->info.cpu_khz, source->self, source->depth,
				      flags,	   source->xen_build_id};
}

static void describe(struct xp_source *source)
{
	xp_tasks_describe(source->tasks);
	if (source->control)
		xp_roster_describe(&source->roster);
	else
		emit_own_domain(source);
}

static void drain(struct xp_source *source, struct xp_ring *ring)
{
	xp_take_records(ring, &(struct xp_intake){source->output, source->control ? &source->roster : NULL,
						  source->self, source->events, source->unwinder});
}

static bool add_ring(struct xp_source *source, uint16_t domid, uint32_t vcpu, uint32_t pages, struct xp_error *error)
{
	struct xp_ring *ring = xp_push(&source->rings);

	if (!ring)
		return xp_no_memory(error);
	if (xp_ring_open(ring, source->device,
			 (struct xenoprof_ring_id){.domid = domid, .vcpu = vcpu, .nr_pages = pages}, error))
		return true;
	source->rings.count--;
	return false;
}

static void remove_rings(struct xp_source *source, uint16_t domid)
{
	for (size_t i = source->rings.count; i--;) {
		struct xp_ring *ring = &source->rings.items[i];

		if (ring->id.domid != domid)
			continue;
		xp_ring_recall(ring, source->device);
		xp_ring_mark(ring);
		drain(source, ring);
		xp_ring_close(ring);
		*ring = source->rings.items[--source->rings.count];
	}
}

/* A guest that gets no ring loses nothing; our own vCPUs need theirs for the task tag. */
static bool match_rings_to_roster(struct xp_source *source, struct xp_error *error)
{
	bool ok = true;

	xp_each (member, &source->roster.members) {
		const bool wanted = member->present && member->state.role != XENOPROF_ROLE_UNLISTED;
		const uint16_t id = member->state.domid;

		if (member->has_rings && !wanted)
			remove_rings(source, id);
		for (uint32_t vcpu = 0; wanted && !member->has_rings && vcpu < member->state.nr_vcpus; vcpu++)
			ok &= add_ring(source, id, vcpu, source->vcpu_pages, error) || id != source->self;
		member->has_rings = wanted;
	}
	return ok;
}

static void survey(struct xp_source *source, bool news)
{
	struct xp_error unused;

	source->surveyed_at = xp_monotonic_ns();
	if (source->control) {
		xp_roster_update(&source->roster, news);
		match_rings_to_roster(source, &unused);
	}
	if (source->sampling && xp_track_modules(source->output, &source->symbols, now(source)) && source->unwinder)
		xp_unwinder_reload_modules(source->unwinder);
}

/* Mappings are read after the mark and before the drain, so no sample is ahead of its mapping. */
static void collect(struct xp_source *source)
{
	const bool news = xp_roster_has_news(&source->roster);
	char none;

	if (read(source->device, &none, sizeof(none)) < 0)
		xp_emit_notice(source->output, XP_NOTICE(OTHER), "The driver did not answer: %s.", strerror(errno));
	xp_each (ring, &source->rings)
		xp_ring_mark(ring);

	if (source->sampling)
		refresh_info(source);
	if (source->info.config.nr_events && source->info.generation != source->generation)
		learn_events(source);
	if (source->tasks)
		xp_tasks_collect(source->tasks, source->clock_offset);
	xp_each (ring, &source->rings)
		drain(source, ring);

	if (news || xp_monotonic_ns() - source->surveyed_at >= SURVEY_INTERVAL_NS)
		survey(source, news);
	if (source->sampling)
		xp_introspector_serve(source->roster.introspector, source->clock_offset, INTROSPECTION_MS);
}

static void settle(struct xp_source *source)
{
	xp_introspector_sync(source->roster.introspector, source->clock_offset);
}

static bool switch_sampling(struct xp_source *source, bool on, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	if (source->control && source->cpu.is_ia64 && source->info.config.source == XENOPROF_SOURCE_PMU)
		return xp_perfmon_switch(source->device, on, error);
	if (source->control)
		return xp_device_call(source->device, on ? XENOPROF_OP_start : XENOPROF_OP_stop, &call, error);
	if (!ioctl(source->device, XENOPROF_IOC_LEND, on))
		return true;

	if (errno == EPERM)
		xp_explain_unlisted(source->info.domid, error);
	else
		xp_set_error(error, XP_ERROR_TODO, "cannot lend the rings to Xen: %s", strerror(errno));
	ioctl(source->device, XENOPROF_IOC_LEND, false);
	return false;
}

static void end_run(struct xp_source *source)
{
	xp_tasks_close(source->tasks);
	source->tasks = NULL;
	source->sampling = false;
}

static bool start(struct xp_source *source, struct xp_error *error)
{
	refresh_info(source);
	source->sampling = true;
	survey(source, true);
	settle(source);
	source->tasks = xp_tasks_open(source->output, source->epoll, source->clock_offset, false);

	const uint64_t time = now(source);

	if (!switch_sampling(source, true, error)) {
		end_run(source);
		return false;
	}
	source->started_at = xp_monotonic_ns();
	xp_emit_fact(source->output, &(struct xp_fact){.kind = XP_FACT_STARTED, .started = {time}});
	if (!source->control && source->info.state != XENOPROF_STATE_RUNNING)
		xp_notifyf(&source->output->notifier, XP_NOTICE(OTHER),
			   "dom0 is not sampling yet. Samples will come once it runs: opcontrol --start");
	return true;
}

static bool stop(struct xp_source *source, struct xp_error *error)
{
	if (!switch_sampling(source, false, error))
		return false;
	source->sampling_ns += xp_monotonic_ns() - source->started_at;
	collect(source);
	survey(source, true);
	end_run(source);
	return true;
}

static bool counts(struct xp_source *source, unsigned int cpu, struct xp_counts *out)
{
	struct xenoprof_ioc_call call = {.op.u.cpu.cpu = cpu};
	const struct xenoprof_cpu_counts *of = &call.op.u.cpu;

	if (source->control) {
		if (!xp_device_call(source->device, XENOPROF_OP_get_cpu, &call, NULL))
			return false;
		*out = (struct xp_counts){cpu,		of->taken,	 of->stored,	   of->lost,  of->missed,
					  of->filtered, of->sampling_ns, of->throttled_ns, of->error, 0};
		return true;
	}
	if (cpu >= source->rings.count)
		return false;

	const struct xenoprof_ring_header *header = source->rings.items[cpu].header;
	const uint64_t stored = __atomic_load_n(&header->stored, __ATOMIC_RELAXED),
		       lost = __atomic_load_n(&header->lost, __ATOMIC_RELAXED);

	*out = (struct xp_counts){.cpu = cpu,
				  .taken = stored + lost,
				  .stored = stored,
				  .lost = lost,
				  .sampling_ns = source->sampling_ns +
						 (source->sampling ? xp_monotonic_ns() - source->started_at : 0)};
	return true;
}

static void write_status(struct xp_source *source, FILE *out)
{
	struct xp_counts sum = {0}, of;

	refresh_info(source);
	collect(source);
	survey(source, true);
	if (source->control) {
		xp_roster_write_status(&source->roster, out);
		return;
	}
	for (unsigned int vcpu = 0; counts(source, vcpu, &of); vcpu++) {
		sum.stored += of.stored;
		sum.lost += of.lost;
	}
	fprintf(out, "Domain %u: %s; %" PRIu64 " samples, %" PRIu64 " lost\n", source->info.domid,
		source->info.role != XENOPROF_ROLE_ACTIVE      ? "no longer in dom0's --active-domains"
		: source->info.state == XENOPROF_STATE_RUNNING ? "active, and dom0 is sampling"
							       : "active, waiting for dom0's opcontrol --start",
		sum.stored, sum.lost);
}

static int descriptor(const struct xp_source *source)
{
	return source->epoll;
}

static void close_source(struct xp_source *source)
{
	end_run(source);
	xp_each (ring, &source->rings)
		xp_ring_close(ring);
	free(source->rings.items);
	xp_roster_close(&source->roster);
	xp_unwinder_free(source->unwinder);
	xp_buffer_free(&source->symbols.modules);
	if (source->device >= 0)
		close(source->device);
	if (source->epoll >= 0)
		close(source->epoll);
	free(source);
}

static uint32_t ring_pages(unsigned int samples, uint32_t usual, uint32_t most)
{
	uint32_t pages = 1;

	while (pages < most &&
	       (uint64_t)pages * XENOPROF_PAGE_SIZE < (uint64_t)samples * sizeof(struct xenoprof_sample))
		pages *= 2;
	return samples ? pages : usual;
}

static bool next_domain(void *source, struct xenoprof_domain *domain)
{
	struct xenoprof_ioc_call call = {.op.u.domain.domid = domain->domid};
	const bool found = xp_device_call(((struct xp_source *)source)->device, XENOPROF_OP_get_domain, &call, NULL);

	*domain = call.op.u.domain;
	return found;
}

static bool grant_role(void *source, const struct xenoprof_domain *domain, struct xp_error *error)
{
	return xp_device_call(((struct xp_source *)source)->device, XENOPROF_OP_set_domain,
			      &(struct xenoprof_ioc_call){.op.u.domain = *domain}, error);
}

static bool open_as_control(struct xp_source *source, const struct xp_capture_config *options, struct xp_error *error)
{
	const uint32_t pages = ring_pages(options->cpu_ring_samples, source->depth ? STACK_CPU_PAGES : CPU_PAGES,
					  XENOPROF_MAX_RING_PAGES);

	source->vcpu_pages = ring_pages(options->vcpu_ring_samples, source->depth ? STACK_VCPU_PAGES : VCPU_PAGES,
					XENOPROF_MAX_RING_PAGES);
	source->roster = (struct xp_roster){
		.access = {next_domain, grant_role, source}, .self = source->self, .output = source->output};
	if (!xp_device_claim(source->device, error) ||
	    !xp_configure(source->device, &source->cpu, options, source->output, error))
		return false;
	xp_roster_open(&source->roster, !options->domains.omit_self);
	for (uint32_t cpu = 0; cpu < source->info.nr_cpus; cpu++)
		if (!add_ring(source, XENOPROF_DOMID_IDLE, cpu, pages, error))
			return false;
	return true;
}

static bool refuse_lists(const struct xp_source *source, const struct xp_domain_config *options, struct xp_error *error)
{
	const bool wants_others = options->passive && strcmp(options->passive, "all") != 0 &&
				  !xp_domain_matches(options->passive, source->self, NULL);

	if (options->active || wants_others || (options->passive && !options->omit_self))
		return xp_fail(error, XP_ERROR_TODO,
			       "%s is for dom0, and this is domain %u. Give the list there, and leave it out here.",
			       options->active	    ? "--active-domains"
			       : options->omit_self ? "--domains"
						    : "--passive-domains",
			       source->info.domid);
	return true;
}

static bool add_domains(struct xp_source *source, const struct xp_domain_config *options, struct xp_error *error)
{
	if (!source->control)
		return refuse_lists(source, options, error);
	return xp_roster_add(&source->roster, options, error) && match_rings_to_roster(source, error);
}

static bool open_as_guest(struct xp_source *source, const struct xp_capture_config *options, struct xp_error *error)
{
	if (!refuse_lists(source, &options->domains, error))
		return false;
	if (source->info.role != XENOPROF_ROLE_ACTIVE) {
		xp_explain_unlisted(source->self, error);
		return false;
	}
	if (!xp_device_claim(source->device, error))
		return false;

	if (options->hz || (options->events && options->events[0]))
		xp_notifyf(&source->output->notifier, XP_NOTICE(OTHER),
			   "The events and their rate are dom0's to choose, so those given here are not used.");
	if (source->depth && !source->info.config.depth)
		xp_emit_notice(source->output, XP_NOTICE(OTHER),
			       "dom0 is not taking call stacks, so there are none. There, add: --callgraph=%u",
			       options->depth);
	for (uint32_t vcpu = 0; vcpu < source->info.nr_vcpus; vcpu++)
		if (!add_ring(source, 0, vcpu,
			      ring_pages(options->vcpu_ring_samples,
					 source->info.config.depth ? XENOPROF_MAX_GUEST_PAGES : CPU_PAGES,
					 XENOPROF_MAX_GUEST_PAGES),
			      error))
			return false;
	return true;
}

static bool open_session(struct xp_source *source, const struct xp_capture_config *options, struct xp_error *error)
{
	struct xp_symtab *xen = NULL, *kernel = NULL;
	const char *own_image = options->own_kernel;

	if ((!source->control && !xp_find_own_image(options, source->self, &own_image, error)) ||
	    (options->xen_image && !(xen = xp_symtab_load(XP_SYMTAB_XEN, NULL, options->xen_image, error))) ||
	    (own_image && !(kernel = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, NULL, own_image, error))) ||
	    !(source->control ? open_as_control : open_as_guest)(source, options, error)) {
		xp_symtab_free(xen);
		xp_symtab_free(kernel);
		return false;
	}

	xp_format_hex(source->xen_build_id, source->info.build_id,
		      MIN(source->info.build_id_size, sizeof(source->info.build_id)));
	xp_emit_xen_symbols(source->output, xen, source->xen_build_id);
	source->symbols.domain = source->self;
	xp_emit_own_symbols(source->output, kernel, &source->symbols);
	refresh_info(source);
	learn_events(source);
	if (source->depth &&
	    !(source->unwinder = xp_unwinder_new(&source->output->host, xp_sink_notifier(source->output), source->self,
						 &source->symbols.orc, own_image)))
		return xp_no_memory(error);
	if (!source->control)
		return true;

	source->roster.own_table = source->symbols.kernel;
	if (options->introspect && !(source->roster.introspector = xp_introspector_open(
					     source->output, source->unwinder, source->epoll, error)))
		return false;
	return add_domains(source, &options->domains, error);
}

static struct xp_source *open_source(const struct xp_capture_config *options, struct xp_sink *output,
				     struct xp_error *error)
{
	struct xp_source *source = calloc(1, sizeof(*source));

	if (!source) {
		(void)xp_no_memory(error);
		return NULL;
	}
	source->output = output;
	source->epoll = epoll_create1(EPOLL_CLOEXEC);
	source->device = xp_device_open(&source->info, error);
	source->cpu = xp_cpu_of(&source->info);
	source->depth = source->cpu.is_ia64 ? 0 : options->depth;
	if (source->depth != options->depth)
		xp_emit_notice(output, XP_NOTICE(OTHER), "There are no call stacks on ia64.");
	source->self = source->info.domid;
	source->control = source->info.role == XENOPROF_ROLE_CONTROL;
	if (source->device < 0 || !open_session(source, options, error)) {
		close_source(source);
		return NULL;
	}
	epoll_ctl(source->epoll, EPOLL_CTL_ADD, source->device, &(struct epoll_event){.events = EPOLLIN});
	epoll_ctl(source->epoll, EPOLL_CTL_ADD, xp_roster_descriptor(&source->roster),
		  &(struct epoll_event){.events = EPOLLIN});
	return source;
}

const struct xp_source_ops xp_xen_source = {
	.name = "xen",
	.collect_interval_ms = XP_COLLECT_INTERVAL_MS,
	.describe_host = describe_host,
	.open = open_source,
	.describe = describe,
	.sync = settle,
	.add_domains = add_domains,
	.start = start,
	.stop = stop,
	.get_fd = descriptor,
	.collect = collect,
	.read_counts = counts,
	.write_status = write_status,
	.close = close_source,
};
