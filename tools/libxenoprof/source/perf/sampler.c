// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples from perf_event, with a ring for each CPU and event. */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/poll_set.h"
#include "capture/source.h"
#include "source/perf/sampler.h"
#include "source/perf/stacks.h"

enum { LEAST_RING_PAGES = 16, RING_PAGES = 128, STACK_RING_PAGES = 2048 };

/* The drain of one ring. */
struct drain {
	struct xp_sampler *sampler;
	struct xp_sampler_cpu *cpu;
	uint8_t event;
};

/* The idle task also serves interrupts, and that is work. */
static bool is_idle_code(const struct xp_sampler *sampler, uint64_t pc)
{
	if (!sampler->kernel)
		return true;

	const struct xp_symbol *symbol = xp_symtab_find(sampler->kernel, pc);

	if (!symbol)
		return false;

	const char *name = xp_symtab_string(sampler->kernel, symbol->name);

	return strstr(name, "idle") || strstr(name, "halt") || strstr(name, "xen_hypercall");
}

/* An idle CPU is nearly always at one address. */
static bool is_idling(struct xp_sampler *sampler, uint64_t pc)
{
	if (pc && pc == sampler->idle_pc)
		return true;
	if (!is_idle_code(sampler, pc))
		return false;
	sampler->idle_pc = pc;
	return true;
}

/* Returns whether it needs nothing more. */
static bool hand_over(const struct drain *drain, const struct xp_perf_sample *record)
{
	const struct xp_sampler *sampler = drain->sampler;
	const struct xp_sampler_guests *guests = &sampler->guests;

	if (!xp_is_followed(&sampler->sink->followed, record->pid))
		return true;
	return guests->take && guests->take(guests->context, record, drain->cpu->physical, drain->event);
}

static void take_sample(const struct drain *drain, const struct xp_perf_sample *record)
{
	struct xp_sampler *sampler = drain->sampler;
	const unsigned int context = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const bool in_guest = context == PERF_RECORD_MISC_GUEST_KERNEL || context == PERF_RECORD_MISC_GUEST_USER;
	const bool in_user = in_guest ? (int64_t)record->ip >= 0 : context == PERF_RECORD_MISC_USER;
	const bool is_hidden = in_guest || sampler->is_unlisted;
	const bool idle = !record->pid && !in_user && !in_guest && is_idling(sampler, record->ip);
	const struct xp_sample sample = {
		.time = record->time,
		.cpu = drain->cpu->physical,
		.vcpu = (uint16_t)(drain->cpu - sampler->cpus.items),
	};
	struct xp_site site;

	if ((idle && sampler->drops_idle) || (in_guest && hand_over(drain, record)))
		return;
	memset(&site, 0, XP_SITE_HEAD);
	if (idle) {
		site.domain = XENOPROF_DOMID_IDLE;
		site.mode = XENOPROF_MODE_IDLE;
	} else {
		site.mode = in_user ? XENOPROF_MODE_USER : XENOPROF_MODE_KERNEL;
	}
	site.event = drain->event;
	site.flags = is_hidden && !idle ? XP_NO_ADDRESS : 0;
	/* In a PID namespace, every process outside has the idle task's id. */
	if (record->pid || idle || (sampler->sees_every_pid && !in_user))
		site.flags |= XP_HAS_TASK;
	site.pid = record->pid;
	site.tid = record->tid;
	if (!xp_sink_wants(sampler->sink, &site))
		return;
	xp_site_add(&site, site.mode, is_hidden || idle ? 0 : record->ip);
	if (in_guest)
		xp_emit_notice(sampler->sink, XP_NOTICE(KVM_GUESTS),
			       "Some KVM guests cannot be told apart, as when the recorder is in a PID namespace. "
			       "Their time is counted as the host's, without addresses.");
	else if (sampler->depth && !idle && !is_hidden)
		xp_perf_add_callers(sampler->unwinder, sampler->depth, record, &site);
	xp_emit_sample(sampler->sink, &sample, &site);
	sampler->samples++;
}

static void take_throttle(const struct drain *drain, const struct xp_perf_throttle *record)
{
	uint64_t *throttled_at = &drain->cpu->throttled_at[drain->event];

	if (record->header.type == PERF_RECORD_THROTTLE) {
		*throttled_at = record->time;
		return;
	}
	if (*throttled_at && record->time > *throttled_at)
		drain->cpu->throttled_ns += record->time - *throttled_at;
	*throttled_at = 0;
}

/* Whether read() gives an event's losses. Before Linux 6.0 they are told only in its ring. */
static bool can_read_losses(const struct xp_sampler *sampler, unsigned int event)
{
	return sampler->events.attrs[event].read_format & PERF_FORMAT_LOST;
}

static void take_lost(const struct drain *drain, const struct xp_perf_lost *record)
{
	if (!can_read_losses(drain->sampler, drain->event))
		drain->cpu->lost[drain->event] += record->lost;
}

/* A read interrupts the event's CPU, so it is made only when the count is wanted. */
static uint64_t count_losses(const struct xp_sampler *sampler, const struct xp_sampler_cpu *cpu, unsigned int event)
{
	uint64_t lost = cpu->lost[event];

	if (can_read_losses(sampler, event))
		xp_perf_read_extra(&cpu->rings[event], &lost);
	return lost;
}

static void take_record(void *context, const struct perf_event_header *header)
{
	const struct drain *drain = context;

	if (header->type == PERF_RECORD_SAMPLE)
		take_sample(drain, (const void *)header);
	else if (header->type == PERF_RECORD_LOST)
		take_lost(drain, (const void *)header);
	else if (header->type == PERF_RECORD_THROTTLE || header->type == PERF_RECORD_UNTHROTTLE)
		take_throttle(drain, (const void *)header);
}

static void drain_cpu(struct xp_sampler *sampler, struct xp_sampler_cpu *cpu)
{
	for (unsigned int event = 0; event < sampler->events.count; event++) {
		struct drain drain = {.sampler = sampler, .cpu = cpu, .event = (uint8_t)event};

		xp_perf_drain(&cpu->rings[event], take_record, &drain);
	}
}

static void switch_cpu(const struct xp_sampler *sampler, const struct xp_sampler_cpu *cpu, unsigned long request)
{
	for (unsigned int event = 0; event < sampler->events.count; event++)
		xp_perf_switch(&cpu->rings[event], request);
}

static void switch_rings(const struct xp_sampler *sampler, unsigned long request)
{
	xp_each (cpu, &sampler->cpus)
		switch_cpu(sampler, cpu, request);
}

static size_t ring_size(const struct xp_sampler *sampler)
{
	const uint32_t most = sampler->depth ? STACK_RING_PAGES : RING_PAGES;
	const size_t count = sampler->cpus.count * sampler->events.count;
	const size_t room = sampler->budget.for_samples / (1 + sampler->nr_other_users);

	return xp_fit_rings(room, count, LEAST_RING_PAGES, most) * XP_PAGE_SIZE;
}

size_t xp_sampler_spare_pages(const struct xp_sampler *sampler)
{
	const size_t used = xp_rings_cost(sampler->cpus.count * sampler->events.count,
					  (uint32_t)(ring_size(sampler) / XP_PAGE_SIZE));

	return sampler->budget.for_samples - MIN(used, sampler->budget.for_samples);
}

/* A CPU that is offline gets no ring, and that is no failure. */
static bool try_ring(struct xp_sampler *sampler, unsigned int cpu, unsigned int event)
{
	struct xp_perf_ring *ring = &sampler->cpus.items[cpu].rings[event];

	if (ring->page)
		return true;
	if (xp_perf_open(ring, sampler->events.attrs[event], sampler->children_only, cpu, ring_size(sampler),
			 sampler->epoll))
		return true;
	return errno == ENODEV;
}

static bool explain_no_ring(unsigned int cpu, int cause, struct xp_error *error)
{
	/* ENOMEM here is the limit on locked memory, and no failed allocation. */
	if (cause == ENOMEM || cause == EMFILE)
		return xp_fail(error, XP_ERROR_LIMIT,
			       "cannot sample CPU %u: %s. Raise ulimit -l and -n, or run as root.", cpu,
			       strerror(cause));
	return xp_fail(error, xp_errno_code(cause), "cannot sample CPU %u: %s. Choose an event that every CPU has.",
		       cpu, strerror(cause));
}

static bool open_cpu(struct xp_sampler *sampler, unsigned int cpu, struct xp_error *error)
{
	const bool is_new = !sampler->cpus.items[cpu].rings[0].page;

	for (unsigned int event = 0; event < sampler->events.count; event++) {
		if (try_ring(sampler, cpu, event))
			continue;
		/* The kernel may be too old for PERF_FORMAT_LOST. */
		sampler->events.attrs[event].read_format = 0;
		if (!try_ring(sampler, cpu, event))
			return explain_no_ring(cpu, errno, error);
	}
	if (is_new && sampler->guests.add_cpu)
		sampler->guests.add_cpu(sampler->guests.context, cpu);
	return true;
}

static bool open_rings(struct xp_sampler *sampler, struct xp_error *error)
{
	for (unsigned int cpu = 0; cpu < sampler->cpus.count; cpu++)
		if (!open_cpu(sampler, cpu, error))
			return false;
	return true;
}

/* For a CPU that has come online. Any events that it had before died when it went offline. */
static void reopen_cpu(struct xp_sampler *sampler, unsigned int number)
{
	struct xp_sampler_cpu *cpu = &sampler->cpus.items[number];
	struct xp_error why;

	for (unsigned int event = 0; event < sampler->events.count; event++) {
		cpu->lost_earlier += count_losses(sampler, cpu, event);
		xp_perf_close(&cpu->rings[event]);
		cpu->lost[event] = 0;
	}
	if (!open_cpu(sampler, number, &why))
		xp_emit_notice(sampler->sink, XP_NOTICE(CPU_UNSAMPLED), "A CPU that came online took no samples: %s",
			       why.message);
	else if (!sampler->is_muted)
		switch_cpu(sampler, cpu, PERF_EVENT_IOC_ENABLE);
}

/* Mappings are read after the mark and before the drain, so no sample is ahead of its mapping. */
void xp_sampler_collect(struct xp_sampler *sampler)
{
	xp_each (cpu, &sampler->cpus)
		for (unsigned int event = 0; event < sampler->events.count; event++)
			xp_perf_mark(&cpu->rings[event]);
	xp_tasks_collect(sampler->tasks, 0);
	for (unsigned int cpu = 0; cpu < sampler->cpus.count; cpu++) {
		drain_cpu(sampler, &sampler->cpus.items[cpu]);
		if (xp_tasks_take_arrival(sampler->tasks, cpu))
			reopen_cpu(sampler, cpu);
	}

	const uint64_t now = xp_monotonic_ns();

	if (sampler->sampling && now - sampler->rescanned_at >= XP_RESCAN_INTERVAL_NS) {
		sampler->rescanned_at = now;
		xp_track_modules(sampler->sink, &sampler->symbols, now);
	}
}

static void add_anchor(struct xp_sampler *sampler, uint32_t type, uint64_t config)
{
	int *anchor = xp_push(&sampler->anchors);

	if (anchor)
		*anchor = xp_perf_open_anchor(type, config);
}

/* Before Linux 6.2 a task has one set of software events, and another of counters. */
static void add_anchors(struct xp_sampler *sampler)
{
	const struct perf_event_attr *attrs = sampler->events.attrs;

	add_anchor(sampler, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	for (unsigned int event = 0; event < sampler->events.count; event++)
		if (attrs[event].type != PERF_TYPE_SOFTWARE)
			add_anchor(sampler, attrs[event].type, attrs[event].config);
}

/* Whether it may not sample the whole machine, and so has events of its own for each thread that is followed. */
static bool attaches(const struct xp_sampler *sampler)
{
	return sampler->children_only && !xp_follows_all(&sampler->sink->followed);
}

/* Sets errno. */
static bool attach_rings(struct xp_sampler *sampler, const struct xp_pids *threads)
{
	for (unsigned int cpu = 0; cpu < sampler->cpus.count; cpu++)
		for (unsigned int event = 0; event < sampler->events.count; event++)
			if (!xp_perf_attach(&sampler->cpus.items[cpu].rings[event], sampler->events.attrs[event], cpu,
					    threads))
				return false;
	return true;
}

static void detach_rings(struct xp_sampler *sampler)
{
	xp_each (cpu, &sampler->cpus)
		for (unsigned int event = 0; event < sampler->events.count; event++)
			xp_perf_detach(&cpu->rings[event]);
}

static bool attach(struct xp_sampler *sampler, struct xp_error *error)
{
	const struct xp_pids threads = xp_followed_threads(&sampler->sink->followed);
	const bool ok = xp_tasks_attach(sampler->tasks, &threads) && attach_rings(sampler, &threads);
	const int cause = errno;

	free(threads.items);
	if (ok)
		return true;
	detach_rings(sampler);
	return xp_fail(error, xp_errno_code(cause), "cannot follow that process: %s. %s", strerror(cause),
		       cause == EMFILE ? "Each thread needs descriptors: raise ulimit -n, or run as root."
				       : "Follow one of your own, or run as root.");
}

bool xp_sampler_start(struct xp_sampler *sampler, struct xp_error *error)
{
	if (sampler->children_only && !sampler->anchors.count)
		add_anchors(sampler);
	sampler->tasks =
		xp_tasks_open(sampler->sink, sampler->epoll, 0, sampler->children_only, sampler->budget.task_pages);

	const uint64_t now = xp_monotonic_ns();

	if (!open_rings(sampler, error) || (attaches(sampler) && !attach(sampler, error))) {
		xp_tasks_close(sampler->tasks);
		sampler->tasks = NULL;
		return false;
	}
	sampler->started_at = attaches(sampler) ? now : xp_monotonic_ns();
	sampler->sampling = true;
	xp_emit_fact(sampler->sink,
		     &(struct xp_fact){.kind = XP_FACT_STARTED, .started = {.time = sampler->started_at}});
	if (!sampler->children_only && !sampler->is_muted)
		switch_rings(sampler, PERF_EVENT_IOC_ENABLE);
	return true;
}

void xp_sampler_stop(struct xp_sampler *sampler)
{
	detach_rings(sampler);
	switch_rings(sampler, PERF_EVENT_IOC_DISABLE);
	sampler->sampling_ns += xp_monotonic_ns() - sampler->started_at;
	/* Have the last collection look at the modules. */
	sampler->rescanned_at = 0;
	xp_sampler_collect(sampler);
	/* That may have found a new CPU. */
	switch_rings(sampler, PERF_EVENT_IOC_DISABLE);
	xp_tasks_close(sampler->tasks);
	sampler->tasks = NULL;
	sampler->sampling = false;
}

void xp_sampler_forget(struct xp_sampler *sampler)
{
	xp_tasks_forget(sampler->tasks);
	xp_unwinder_forget(sampler->unwinder);
}

struct xp_counts xp_sampler_counts(const struct xp_sampler *sampler, unsigned int cpu)
{
	struct xp_counts counts = {
		.cpu = cpu,
		.stored = xp_sink_written(sampler->sink, cpu),
		.sampling_ns = sampler->sampling_ns,
	};

	if (sampler->sampling)
		counts.sampling_ns += xp_monotonic_ns() - sampler->started_at;
	if (cpu < sampler->cpus.count) {
		counts.throttled_ns = sampler->cpus.items[cpu].throttled_ns;
		counts.lost = sampler->cpus.items[cpu].lost_earlier;
		for (unsigned int event = 0; event < sampler->events.count; event++)
			counts.lost += count_losses(sampler, &sampler->cpus.items[cpu], event);
	}
	counts.taken = counts.stored + counts.lost;
	return counts;
}

/* Ask for the records of source/perf/records.h. */
static void complete_attr(const struct xp_sampler *sampler, struct perf_event_attr *attr)
{
	attr->disabled = 1;
	/* That would give only the losses of the event that owns a ring. */
	attr->read_format = attaches(sampler) ? 0 : PERF_FORMAT_LOST;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (sampler->depth)
		xp_perf_ask_for_stacks(attr);
}

bool xp_sampler_open(struct xp_sampler *sampler, const struct xp_capture_config *config, struct xp_error *error)
{
	struct xp_sink *sink = sampler->sink;
	struct xp_symtab *given = NULL;

	sampler->children_only = config->children_only;
	sampler->sees_every_pid = xp_has_first_pids();
	sampler->depth = config->depth;
	sampler->budget = xp_ring_budget(config);
	if (!xp_choose_perf_events(config, sink, &sampler->events, error))
		return false;
	for (unsigned int event = 0; event < sampler->events.count; event++)
		complete_attr(sampler, &sampler->events.attrs[event]);

	if (config->own_kernel) {
		given = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, NULL, config->own_kernel, error);
		if (!given)
			return false;
	}
	xp_emit_own_symbols(sink, given, &sampler->symbols);
	sampler->kernel = xp_host_symtab(&sink->host, XP_SYMTAB_KERNEL_LIVE);

	if (!xp_resize(&sampler->cpus, xp_nr_cpus()))
		return xp_no_memory(error);
	for (size_t cpu = 0; cpu < sampler->cpus.count; cpu++)
		sampler->cpus.items[cpu].physical = (uint16_t)cpu;
	for (unsigned int event = 0; event < sampler->events.count; event++)
		xp_perf_fit_stacks(&sampler->events.attrs[event], ring_size(sampler));
	if (sampler->depth) {
		sampler->unwinder = xp_unwinder_new(&sink->host, xp_sink_notifier(sink), 0, NULL, NULL);
		if (!sampler->unwinder)
			return xp_no_memory(error);
	}
	return true;
}

void xp_sampler_close(struct xp_sampler *sampler)
{
	xp_each (cpu, &sampler->cpus)
		for (unsigned int event = 0; event < sampler->events.count; event++)
			xp_perf_close(&cpu->rings[event]);
	free(sampler->cpus.items);
	xp_each (anchor, &sampler->anchors)
		xp_close_fd(*anchor);
	free(sampler->anchors.items);
	xp_tasks_close(sampler->tasks);
	xp_unwinder_free(sampler->unwinder);
	xp_local_symbols_free(&sampler->symbols);
}
