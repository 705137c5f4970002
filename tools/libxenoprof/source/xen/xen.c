// SPDX-License-Identifier: GPL-2.0-or-later
/* The xen source's table, and all that is the same in dom0 and in a guest: the clock, the events and the rings. */
#include <errno.h>
#include <unistd.h>

#include "capture/events.h"
#include "capture/poll_set.h"
#include "source/xen/private.h"
#include "source/xen/xen.h"
#include "source/xen/xen_symbols.h"

enum { CLOCK_TRIES = 3, INTROSPECTION_MS = 20 };

static bool is_control(const struct xp_xen *xen)
{
	return xen->role == &xp_xen_control;
}

static bool has_delays(const struct xp_xen *xen)
{
	return is_control(xen) && (xen->info.flags & XENOPROF_INFO_TIMES) &&
	       xen->info.config.source == XENOPROF_SOURCE_TIMER;
}

static uint64_t xen_time(const struct xp_xen *xen)
{
	return xp_monotonic_ns() + xen->clock_offset;
}

/* This also pairs Xen's clock with ours, by the quickest of a few calls. */
static void refresh_info(struct xp_xen *xen)
{
	uint64_t quickest = XP_FOREVER;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		const uint64_t before = xp_monotonic_ns();
		const bool answered = xp_device_info(xen->device, &xen->info);
		const uint64_t took = xp_monotonic_ns() - before;

		if (answered && xen->info.now && took < quickest) {
			quickest = took;
			xen->clock_offset = xen->info.now - (before + took / 2);
		}
	}
}

/* The id that an event has in the recording, or else the next free one. When all are taken, the last is reused. */
static unsigned int find_event_id(const struct xp_host *host, const struct xp_host_event *event)
{
	const unsigned int next = MIN(host->nr_events, XP_MAX_EVENTS - 1);

	for (unsigned int id = 0; id < next; id++)
		if (!memcmp(&host->events[id], event, sizeof(*event)))
			return id;
	return next;
}

/* A guest's recording may outlast several of dom0's sessions, each with its own events. */
static void read_events(struct xp_xen *xen)
{
	xen->generation = xen->info.generation;
	for (uint32_t i = 0; i < MIN(xen->info.config.nr_events, XENOPROF_MAX_EVENTS); i++) {
		struct xenoprof_ioc_call call = {.op.u.event.index = i};
		struct xenoprof_event *given = &call.op.u.event;

		if (!xp_device_call(xen->device, XENOPROF_OP_get_event, &call, NULL))
			return;
		if (xen->cpu.machine == XP_IA64 && !*given->name)
			xp_name_ia64_event(given);

		struct xp_host_event event = {
			.source = xen->info.config.source,
			.modes = given->modes,
			.code = given->code,
			.period = given->period,
		};

		memcpy(event.name, given->name, sizeof(event.name) - 1);
		xen->event_ids[i] = (uint8_t)find_event_id(&xen->sink->host, &event);
		xp_emit_event(xen->sink, xen->event_ids[i], &event);
	}
}

static struct xp_intake intake_of(struct xp_xen *xen)
{
	return (struct xp_intake){
		.sink = xen->sink,
		.domains = is_control(xen) ? &xen->domains : NULL,
		.self = xen->self,
		.event_ids = xen->event_ids,
		.late_ticks = has_delays(xen) ? &xen->late_ticks : NULL,
		.patch_names = &xen->patch_names,
		.unwinder = xen->unwinder,
		.backlog = &xen->backlog,
	};
}

static void drain(struct xp_xen *xen, struct xp_ring *ring)
{
	const struct xp_intake intake = intake_of(xen);

	xp_take_records(ring, &intake);
}

static void drain_backlog(struct xp_xen *xen, bool all)
{
	const struct xp_intake intake = intake_of(xen);

	xp_take_backlog(&intake, all);
}

bool xp_xen_add_ring(struct xp_xen *xen, struct xenoprof_ring_id id, struct xp_error *error)
{
	struct xp_ring *ring = xp_push(&xen->rings);

	if (!ring)
		return xp_no_memory(error);
	if (!xp_ring_open(ring, xen->device, id, error)) {
		xen->rings.count--;
		return false;
	}
	return true;
}

size_t xp_xen_remove_rings(struct xp_xen *xen, uint16_t domid)
{
	const size_t count = xen->rings.count;

	for (size_t i = xen->rings.count; i--;) {
		struct xp_ring *ring = &xen->rings.items[i];

		if (ring->id.domid != domid)
			continue;
		xp_ring_recall(ring, xen->device);
		xp_ring_mark(ring);
		drain(xen, ring);
		xp_ring_close(ring);
		xen->rings.count--;
		*ring = xen->rings.items[xen->rings.count];
	}
	return count - xen->rings.count;
}

/* Look for new domains, modules and live patches. */
static void rescan(struct xp_xen *xen, bool reread_names)
{
	xen->rescanned_at = xp_monotonic_ns();
	xp_patch_names_forget(&xen->patch_names);
	if (xen->role->update_domains)
		xen->role->update_domains(xen, reread_names);
	if (!xen->sampling)
		return;

	const bool modules_changed = xp_track_modules(xen->sink, &xen->symbols, xen_time(xen));

	if (modules_changed && xen->unwinder)
		xp_unwinder_reload_modules(xen->unwinder);
}

static void xen_mark(void *state)
{
	struct xp_xen *xen = state;

	xp_each (ring, &xen->rings)
		xp_ring_mark(ring);
}

/* Events and mappings are read after the mark and before the drain, so no sample is ahead of them. */
static void drain_to_mark(struct xp_xen *xen)
{
	if (xen->sampling)
		refresh_info(xen);
	if (xen->info.config.nr_events && xen->info.generation != xen->generation)
		read_events(xen);
	xp_tasks_collect(xen->tasks, xen->clock_offset);
	xp_each (ring, &xen->rings)
		drain(xen, ring);
}

static void xen_collect(void *state)
{
	struct xp_xen *xen = state;
	const bool domains_changed = xp_domain_list_has_changed(&xen->domains);
	char none;

	/* A read gives no data. It makes the device unreadable until Xen's next wake-up. */
	if (read(xen->device, &none, sizeof(none)) < 0)
		xp_emit_notice(xen->sink, XP_NOTICE(DRIVER_SILENT), "The driver did not answer: %s.", strerror(errno));

	xen_mark(xen);
	drain_to_mark(xen);

	if (domains_changed || xp_monotonic_ns() - xen->rescanned_at >= XP_RESCAN_INTERVAL_NS)
		rescan(xen, domains_changed);
	if (xen->sampling)
		xp_introspector_serve(xen->domains.introspector, xen->clock_offset, INTROSPECTION_MS);
	drain_backlog(xen, false);
}

static uint64_t xen_get_time(const void *state)
{
	return xen_time(state);
}

static void xen_forget(void *state)
{
	struct xp_xen *xen = state;

	xp_domain_list_forget(&xen->domains, xen->unwinder);
	xp_tasks_forget(xen->tasks);
	xp_unwinder_forget(xen->unwinder);
}

static void xen_cut(void *state)
{
	struct xp_xen *xen = state;

	drain_to_mark(xen);
	drain_backlog(xen, true);
	xp_introspector_cut(xen->domains.introspector);
}

static bool xen_is_catching_up(const void *state)
{
	const struct xp_xen *xen = state;

	return xp_introspector_is_behind(xen->domains.introspector);
}

static void xen_sync(void *state)
{
	struct xp_xen *xen = state;

	xp_introspector_sync(xen->domains.introspector, xen->clock_offset);
	drain_backlog(xen, true);
	xp_introspector_flush(xen->domains.introspector);
}

static void end_run(struct xp_xen *xen)
{
	xp_tasks_close(xen->tasks);
	xen->tasks = NULL;
	xen->sampling = false;
}

static bool xen_start(void *state, struct xp_error *error)
{
	struct xp_xen *xen = state;

	refresh_info(xen);
	xen->sampling = true;
	rescan(xen, true);
	xp_introspector_start(xen->domains.introspector, xen->clock_offset);
	xen->tasks = xp_tasks_open(xen->sink, xen->epoll, xen->clock_offset, false, xen->budget.task_pages);

	const uint64_t time = xen_time(xen);

	if (!xen->role->set_sampling(xen, true, error)) {
		end_run(xen);
		return false;
	}
	xp_emit_fact(xen->sink, &(struct xp_fact){.kind = XP_FACT_STARTED, .started = {.time = time}});
	return true;
}

static bool xen_stop(void *state, struct xp_error *error)
{
	struct xp_xen *xen = state;

	if (!xen->role->set_sampling(xen, false, error))
		return false;
	xen_collect(xen);
	rescan(xen, true);
	end_run(xen);
	return true;
}

static int xen_get_fd(const void *state)
{
	const struct xp_xen *xen = state;

	return xen->epoll;
}

static void xen_describe_host(const void *state, struct xp_host_info *host)
{
	const struct xp_xen *xen = state;

	*host = (struct xp_host_info){
		.cpu = xen->cpu,
		.cpu_khz = xen->info.cpu_khz,
		.domain = xen->self,
		.depth = xen->depth,
		.xen_build_id = xen->build_id,
	};
	if (xen->info.flags & XENOPROF_INFO_FRAME_POINTERS)
		host->flags |= XP_HOST_FRAME_POINTERS;
	if (xen->info.flags & XENOPROF_INFO_HIDE_XEN)
		host->flags |= XP_HOST_HIDE_XEN;
	if (!is_control(xen))
		host->flags |= XP_HOST_GUEST;
	if (has_delays(xen))
		host->flags |= XP_HOST_MARKS_LATE;
}

static void xen_describe(void *state)
{
	struct xp_xen *xen = state;

	xp_tasks_describe(xen->tasks);
	xen->role->emit_domains(xen);
}

static bool xen_add_domains(void *state, const struct xp_domain_config *domains, struct xp_error *error)
{
	struct xp_xen *xen = state;

	return xen->role->add_domains(xen, domains, error);
}

static bool xen_read_counts(void *state, unsigned int cpu, struct xp_counts *counts)
{
	struct xp_xen *xen = state;

	return xen->role->read_counts(xen, cpu, counts);
}

static void xen_account(void *state, enum xp_account_step step, uint64_t time)
{
	const struct xp_xen *xen = state;

	xp_accounts_update(xen->accounts, step, time);
}

static void xen_get_cost(void *state, struct xp_cost *cost)
{
	const struct xp_xen *xen = state;
	struct xenoprof_cpu_counts counts;

	if (!is_control(xen) || !(xen->info.flags & XENOPROF_INFO_TIMES))
		return;
	cost->measured |= 1U << XP_COST_SAMPLING;
	for (unsigned int cpu = 0; xp_device_cpu_counts(xen->device, cpu, &counts); cpu++)
		cost->ns[XP_COST_SAMPLING] += counts.cost_ns;
}

static void xen_write_status(void *state, FILE *out)
{
	struct xp_xen *xen = state;

	refresh_info(xen);
	xen_collect(xen);
	rescan(xen, true);
	xen->role->write_status(xen, out);
}

/* *table stays NULL if there is no path. */
static bool load_image(enum xp_symtab_kind kind, const char *path, struct xp_symtab **table, struct xp_error *error)
{
	if (!path)
		return true;
	*table = xp_symtab_load(kind, NULL, path, error);
	return *table;
}

static void emit_xen_symbols(const struct xp_xen *xen, struct xp_symtab *given)
{
	struct xp_buffer list = {0};

	if (xen->cpu.machine == XP_ARM64 && is_control(xen))
		xp_list_xen_symbols(xen->device, &list);
	xp_emit_xen_symbols(xen->sink, given, xen->build_id, &list);
	xp_buffer_free(&list);
}

/* The files are loaded first, so that a bad one is refused before the session is touched. */
static bool claim_and_emit_symbols(struct xp_xen *xen, const struct xp_capture_config *config, const char *own_image,
				   struct xp_error *error)
{
	struct xp_symtab *hypervisor = NULL;
	struct xp_symtab *kernel = NULL;

	if (!load_image(XP_SYMTAB_XEN, config->xen_image, &hypervisor, error))
		goto fail;
	if (!load_image(XP_SYMTAB_KERNEL_FILE, own_image, &kernel, error))
		goto fail;
	if (!xen->role->claim(xen, config, error))
		goto fail;

	xp_format_hex(xen->build_id, xen->info.build_id, MIN(xen->info.build_id_size, sizeof(xen->info.build_id)));
	emit_xen_symbols(xen, hypervisor);
	if (is_control(xen))
		xen->patch_names = (struct xp_patch_names){.device = xen->device,
							   .xen = xp_host_symtab(&xen->sink->host, XP_SYMTAB_XEN)};
	xen->symbols.domain = xen->self;
	xen->symbols.wants_orc = xen->depth != 0;
	xp_emit_own_symbols(xen->sink, kernel, &xen->symbols);
	return true;

fail:
	xp_symtab_free(hypervisor);
	xp_symtab_free(kernel);
	return false;
}

static bool xen_open(void *state, const struct xp_capture_config *config, struct xp_sink *sink, struct xp_error *error)
{
	struct xp_xen *xen = state;
	const char *own_image = config->own_kernel;

	xen->sink = sink;
	xen->epoll = -1;
	xen->device = xp_device_open(&xen->info, error);
	if (xen->device < 0)
		return false;
	xen->epoll = xp_epoll_open(error);
	if (xen->epoll < 0)
		return false;
	xen->role = xen->info.role == XENOPROF_ROLE_CONTROL ? &xp_xen_control : &xp_xen_guest;
	xen->self = xen->info.domid;
	xen->budget = xp_ring_budget(config);
	xen->cpu = xp_cpu_of(&xen->info);

	const struct xp_arch *arch = xp_cpu_arch(&xen->cpu);

	if (arch->has_stacks)
		xen->depth = config->depth;
	else if (config->depth)
		xp_emit_notice(sink, XP_NOTICE(STACKS_UNAVAILABLE), "There are no call stacks on %s.", arch->name);

	if (!is_control(xen) && !xp_find_own_image(config, xen->self, false, &own_image, error))
		return false;
	if (!claim_and_emit_symbols(xen, config, own_image, error))
		return false;
	xp_epoll_add(xen->epoll, xen->device);
	refresh_info(xen);
	read_events(xen);
	if (xen->depth) {
		xen->unwinder =
			xp_unwinder_new(&sink->host, xp_sink_notifier(sink), xen->self, &xen->symbols.orc, own_image);
		if (!xen->unwinder)
			return xp_no_memory(error);
	}
	if (xen->role->finish_open)
		return xen->role->finish_open(xen, config, error);
	return true;
}

static void xen_close(void *state)
{
	struct xp_xen *xen = state;

	end_run(xen);
	xp_each (ring, &xen->rings)
		xp_ring_close(ring);
	free(xen->rings.items);
	xp_buffer_free(&xen->backlog);
	xp_accounts_close(xen->accounts);
	xp_domain_list_close(&xen->domains);
	xp_patch_names_forget(&xen->patch_names);
	xp_unwinder_free(xen->unwinder);
	xp_local_symbols_free(&xen->symbols);
	xp_close_fd(xen->device);
	xp_close_fd(xen->epoll);
}

const struct xp_source_ops xp_xen_source = {
	.name = "xen",
	.collect_interval_ms = XP_COLLECT_INTERVAL_MS,
	.state_size = sizeof(struct xp_xen),
	.open = xen_open,
	.start = xen_start,
	.collect = xen_collect,
	.stop = xen_stop,
	.close = xen_close,
	.get_fd = xen_get_fd,
	.describe_host = xen_describe_host,
	.describe = xen_describe,
	.get_time = xen_get_time,
	.forget = xen_forget,
	.mark = xen_mark,
	.cut = xen_cut,
	.is_catching_up = xen_is_catching_up,
	.sync = xen_sync,
	.add_domains = xen_add_domains,
	.read_counts = xen_read_counts,
	.account = xen_account,
	.get_cost = xen_get_cost,
	.write_status = xen_write_status,
};
