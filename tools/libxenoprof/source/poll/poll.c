// SPDX-License-Identifier: GPL-2.0-or-later
/* The poll source's table, and the timer that paces the poller. */
#include <sys/epoll.h>
#include <unistd.h>

#include "capture/accounts/accounts.h"
#include "capture/poll_set.h"
#include "source/perf/sampler.h"
#include "source/poll/poll.h"
#include "source/poll/poller.h"

enum { MAX_READY = 16 };
/* dom0's rings are drained at least this often; and, while introspection wakes us all the time, at most that often. */
#define MAX_DRAIN_INTERVAL_NS (100 * XP_NS_PER_MS)
#define MIN_DRAIN_INTERVAL_NS (10 * XP_NS_PER_MS)

/* The poll source. Time is cut into slots of one period, and each slot has one tick. */
struct poll_source {
	struct xp_poller poller;
	struct xp_sampler sampler;
	struct xp_accounts *accounts;
	int timer;
	uint64_t slot; /* when the slot of the next tick begins */
	uint64_t missed;
	uint64_t drained_at, rescanned_at;
	unsigned short random[3];
};

/* A tick falls at a random place in its slot, so as to keep step with no guest. */
static void arm_timer(struct poll_source *source)
{
	const uint64_t due = source->slot + (uint64_t)nrand48(source->random) % source->poller.period;
	const uint64_t now = xp_monotonic_ns();

	xp_timer_arm(source->timer, due > now ? due - now : 0);
}

static bool timer_has_fired(const struct poll_source *source)
{
	uint64_t expirations;

	return read(source->timer, &expirations, sizeof(expirations)) > 0;
}

/* A tick may be one slot late. Slots before that are missed. */
static void tick(struct poll_source *source)
{
	const uint64_t now = xp_monotonic_ns();
	const uint64_t slots_behind = now > source->slot ? (now - source->slot) / source->poller.period : 0;
	const uint64_t slots = MAX(slots_behind, 1);

	xp_poller_tick(&source->poller, slots * source->poller.period);
	source->missed += slots - 1;
	source->slot += slots * source->poller.period;
	arm_timer(source);
}

/* Look for new domains. */
static void rescan(struct poll_source *source, bool reread_names)
{
	source->rescanned_at = xp_monotonic_ns();
	/* A mapping would keep a dead domain from going, and may be of a page that it has given up. */
	xp_guest_memory_flush(source->poller.memory);
	xp_domain_list_update(&source->poller.list, reread_names);
}

/* Linux's CPUs are dom0's vCPUs, so their samples are filed under the CPUs that they are on now. */
static void drain_dom0(struct poll_source *source)
{
	const struct xp_xenctrl *xc = &source->poller.xc;
	struct xp_listed_domain *dom0 = xp_domain_list_find(&source->poller.list, 0);

	source->drained_at = xp_monotonic_ns();
	for (uint32_t vcpu = 0; vcpu < source->sampler.cpus.count; vcpu++) {
		xc_vcpuinfo_t info;

		if (!xc->vcpu_getinfo(xc->handle, 0, vcpu, &info))
			source->sampler.cpus.items[vcpu].physical = (uint16_t)info.cpu;
	}
	xp_sampler_collect(&source->sampler);
	if (dom0)
		dom0->samples = source->sampler.samples;
}

static void poll_collect(void *state)
{
	struct poll_source *source = state;
	struct xp_domain_list *list = &source->poller.list;
	struct epoll_event ready[MAX_READY];
	const int nr_ready = epoll_wait(source->sampler.epoll, ready, MAX_READY, 0);
	const bool tick_is_due = nr_ready > 0 && source->sampler.sampling && timer_has_fired(source);

	if (tick_is_due)
		tick(source);

	const uint64_t now = xp_monotonic_ns();

	/* This runs at every tick, so the rest is done only when something asks for it. */
	if (tick_is_due && nr_ready == 1 && now - source->drained_at < MAX_DRAIN_INTERVAL_NS)
		return;

	const bool domains_changed = xp_domain_list_has_changed(list);

	if (!list->introspector || now - source->drained_at >= MIN_DRAIN_INTERVAL_NS)
		drain_dom0(source);
	if (domains_changed || now - source->rescanned_at >= XP_RESCAN_INTERVAL_NS)
		rescan(source, domains_changed);
	if (source->sampler.sampling)
		xp_introspector_serve(list->introspector, 0, 0);
}

static void poll_forget(void *state)
{
	struct poll_source *source = state;

	xp_domain_list_forget(&source->poller.list, source->sampler.unwinder);
	xp_sampler_forget(&source->sampler);
}

static void poll_cut(void *state)
{
	struct poll_source *source = state;

	drain_dom0(source);
	xp_introspector_cut(source->poller.list.introspector);
}

static bool poll_is_catching_up(const void *state)
{
	const struct poll_source *source = state;

	return xp_introspector_is_behind(source->poller.list.introspector);
}

static void poll_sync(void *state)
{
	struct poll_source *source = state;

	xp_introspector_sync(source->poller.list.introspector, 0);
	xp_introspector_flush(source->poller.list.introspector);
}

static bool poll_add_domains(void *state, const struct xp_domain_config *domains, struct xp_error *error)
{
	struct poll_source *source = state;
	struct xp_domain_list *list = &source->poller.list;

	if (xp_names_guests(domains->active))
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "active domains need the xenoprof extension and its driver (docs/install.md). "
			       "Without them, list the guests as passive.");
	if (!xp_domain_list_add(list, domains, error))
		return false;

	const struct xp_listed_domain *dom0 = xp_domain_list_find(list, 0);

	source->sampler.is_muted = !dom0 || dom0->state.role == XENOPROF_ROLE_UNLISTED;
	source->poller.unwinder = list->guest_stacks ? source->sampler.unwinder : NULL;
	xp_domain_list_load_images(list, source->poller.unwinder);
	return true;
}

static bool poll_start(void *state, struct xp_error *error)
{
	struct poll_source *source = state;

	rescan(source, true);
	xp_introspector_start(source->poller.list.introspector, 0);
	drain_dom0(source);
	if (!xp_sampler_start(&source->sampler, error))
		return false;
	xp_poller_tick(&source->poller, 0);
	source->slot = xp_monotonic_ns();
	arm_timer(source);
	return true;
}

static bool poll_stop(void *state, struct xp_error *error)
{
	struct poll_source *source = state;

	(void)error;
	xp_timer_disarm(source->timer);
	xp_sampler_stop(&source->sampler);
	rescan(source, true);
	return true;
}

static int poll_get_fd(const void *state)
{
	const struct poll_source *source = state;

	return source->sampler.epoll;
}

static void poll_describe_host(const void *state, struct xp_host_info *host)
{
	const struct poll_source *source = state;

	*host = (struct xp_host_info){
		.cpu = xp_this_cpu(),
		.cpu_khz = source->poller.xc.host.cpu_khz,
		.depth = source->sampler.depth,
		.flags = XP_HOST_NO_IDLE,
	};
}

static void poll_describe(void *state)
{
	struct poll_source *source = state;

	xp_domain_list_describe(&source->poller.list);
	xp_accounts_describe(source->accounts);
	xp_tasks_describe(source->sampler.tasks);
	source->sampler.samples = 0;
}

static bool poll_read_counts(void *state, unsigned int cpu, struct xp_counts *counts)
{
	const struct poll_source *source = state;

	if (cpu > source->poller.xc.host.max_cpu_id && cpu >= source->sampler.cpus.count)
		return false;
	*counts = xp_sampler_counts(&source->sampler, cpu);
	/* Ticks and pauses belong to no one CPU, and are counted under the first. */
	if (cpu == 0) {
		counts->missed = source->missed;
		counts->held_ns = source->poller.held_ns;
	}
	return true;
}

static void poll_account(void *state, enum xp_account_step step, uint64_t time)
{
	const struct poll_source *source = state;

	xp_accounts_update(source->accounts, step, time);
}

/* The polls themselves are the recorder's time. What they take from the guests is the time for which those are held. */
static void poll_get_cost(void *state, struct xp_cost *cost)
{
	const struct poll_source *source = state;

	cost->measured |= 1U << XP_COST_SAMPLING;
	cost->ns[XP_COST_SAMPLING] = source->poller.held_ns;
}

static void poll_write_status(void *state, FILE *out)
{
	struct poll_source *source = state;

	drain_dom0(source);
	rescan(source, true);
	xp_domain_list_write_status(&source->poller.list, out);
}

/* The whole of dom0 is sampled with the timer, at the same rate as the guests. */
static bool open_dom0_sampler(struct poll_source *source, const struct xp_capture_config *config,
			      struct xp_error *error)
{
	static const char *const timer_only[] = {"timer", NULL};
	struct xp_capture_config dom0 = *config;

	dom0.children_only = false;
	if (xp_wants_default_event(config))
		dom0.events = timer_only;
	if (dom0.events[1] || strncmp(dom0.events[0], "timer", strlen("timer")) != 0)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "cannot count %s: the poll source has only the timer. Leave the event out, or install "
			       "the xenoprof extension (docs/install.md).",
			       dom0.events[1] ? dom0.events[1] : dom0.events[0]);
	if (!xp_sampler_open(&source->sampler, &dom0, error))
		return false;
	source->poller.period = source->sampler.events.attrs[0].sample_period;
	return true;
}

/* The poller makes them itself, and asks for the list at each sample. */
static bool accept_reads(void *context, uint16_t domain, const struct xp_read_list *list)
{
	(void)context, (void)domain, (void)list;
	return true;
}

static bool poll_open(void *state, const struct xp_capture_config *config, struct xp_sink *sink, struct xp_error *error)
{
	struct poll_source *source = state;
	struct xp_poller *poller = &source->poller;
	const int epoll = xp_epoll_open(error);

	source->timer = -1;
	source->sampler = (struct xp_sampler){.sink = sink, .epoll = epoll, .drops_idle = true};
	if (epoll < 0)
		return false;
	source->timer = xp_timer_open(epoll, error);
	if (source->timer < 0)
		return false;
	if (!xp_xenctrl_open(&poller->xc, error))
		return false;
	if (!open_dom0_sampler(source, config, error))
		return false;
	if (config->depth || config->introspect) {
		poller->memory = xp_guest_memory_open(error);
		if (!poller->memory)
			return false;
	}

	poller->list = (struct xp_domain_list){
		.ops = &xp_poller_domain_ops,
		.context = poller,
		.sink = sink,
		.samples_self = !config->domains.omit_self,
		.own_table = source->sampler.symbols.kernel,
	};
	xp_domain_list_open(&poller->list, epoll);
	source->accounts = xp_accounts_open(&poller->list);
	if (config->introspect) {
		const struct xp_read_setter setter = {.set = accept_reads, .is_polled = true};
		const struct xp_guest_access access = {
			.take_cpu = XP_THIS_MACHINE == XP_ARM64 ? xp_poller_take_cpu : NULL,
			.context = poller,
		};

		poller->list.introspector =
			xp_introspector_open(sink, source->sampler.unwinder, setter, access, epoll, error);
		if (!poller->list.introspector)
			return false;
	}
	return poll_add_domains(source, &config->domains, error);
}

static void poll_close(void *state)
{
	struct poll_source *source = state;

	xp_accounts_close(source->accounts);
	xp_poller_close(&source->poller);
	xp_sampler_close(&source->sampler);
	xp_close_fd(source->timer);
	xp_close_fd(source->sampler.epoll);
}

const struct xp_source_ops xp_poll_source = {
	.name = "poll",
	.collect_interval_ms = XP_COLLECT_INTERVAL_MS,
	.state_size = sizeof(struct poll_source),
	.open = poll_open,
	.start = poll_start,
	.collect = poll_collect,
	.stop = poll_stop,
	.close = poll_close,
	.get_fd = poll_get_fd,
	.describe_host = poll_describe_host,
	.describe = poll_describe,
	.forget = poll_forget,
	.cut = poll_cut,
	.is_catching_up = poll_is_catching_up,
	.sync = poll_sync,
	.add_domains = poll_add_domains,
	.read_counts = poll_read_counts,
	.account = poll_account,
	.get_cost = poll_get_cost,
	.write_status = poll_write_status,
};
