// SPDX-License-Identifier: GPL-2.0-or-later
/* The source "poll", for an unpatched Xen: the poller samples guests, and perf_event samples dom0. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "capture/source.h"
#include "source/poll/poller.h"
#include "source/perf/sampler.h"

enum { MAX_READY = 16 };
#define DRAIN_INTERVAL_NS (100 * XP_NS_PER_MS)

struct xp_source {
	struct xp_poller poller;
	struct xp_sampler sampler;
	int timer;
	uint64_t period, slot, missed, drained_at, surveyed_at;
	unsigned short random[3];
};

static void describe_host(const struct xp_source *source, struct xp_host_info *host)
{
	*host = (struct xp_host_info){
		xp_this_cpu(), source->poller.xc.host.cpu_khz, 0, source->sampler.depth, XP_HOST_NO_IDLE, NULL};
}

static void describe(struct xp_source *source)
{
	xp_roster_describe(&source->poller.roster);
	xp_tasks_describe(source->sampler.tasks);
	source->sampler.samples = 0;
}

/* One tick in each slot of a period, at a random place, so as to keep step with no guest. */
static void arm(struct xp_source *source)
{
	const uint64_t due = source->slot + (uint64_t)nrand48(source->random) % source->period, now = xp_monotonic_ns();
	const uint64_t wait = due > now ? due - now : 1;

	timerfd_settime(
		source->timer, 0,
		&(struct itimerspec){.it_value = {(time_t)(wait / XP_NS_PER_SECOND), (long)(wait % XP_NS_PER_SECOND)}},
		NULL);
}

static void tick(struct xp_source *source)
{
	const uint64_t now = xp_monotonic_ns(), behind = now > source->slot ? (now - source->slot) / source->period : 0;
	const uint64_t skipped = behind > 1 ? behind - 1 : 0;

	xp_poller_tick(&source->poller, (skipped + 1) * source->period);
	source->missed += skipped;
	source->slot += (skipped + 1) * source->period;
	arm(source);
}

static void survey(struct xp_source *source, bool news)
{
	source->surveyed_at = xp_monotonic_ns();
	/* A mapping would keep a dead domain from going, and may be of a page that it has given up. */
	xp_guest_memory_flush(source->poller.memory);
	xp_roster_update(&source->poller.roster, news);
}

static void drain_dom0(struct xp_source *source)
{
	const struct xp_xenctrl *xc = &source->poller.xc;
	struct xp_member *self = xp_roster_member(&source->poller.roster, 0);
	xc_vcpuinfo_t info;

	source->drained_at = xp_monotonic_ns();
	for (uint32_t vcpu = 0; vcpu < source->sampler.cpus.count; vcpu++)
		if (!xc->vcpu_getinfo(xc->handle, 0, vcpu, &info))
			source->sampler.cpus.items[vcpu].physical = (uint16_t)info.cpu;
	xp_sampler_collect(&source->sampler);
	if (self)
		self->samples = source->sampler.samples;
}

static void collect(struct xp_source *source)
{
	struct epoll_event ready[MAX_READY];
	const int count = epoll_wait(source->sampler.epoll, ready, MAX_READY, 0);
	const bool due =
		count > 0 && source->sampler.sampling && read(source->timer, &(uint64_t){0}, sizeof(uint64_t)) > 0;

	if (due)
		tick(source);

	/* This runs at every tick, so the rest is done only when something asks for it. */
	const uint64_t now = xp_monotonic_ns();

	if (count == 1 && due && now - source->drained_at < DRAIN_INTERVAL_NS)
		return;

	const bool news = xp_roster_has_news(&source->poller.roster);

	if (!source->poller.roster.introspector || now - source->drained_at >= DRAIN_INTERVAL_NS / 10)
		drain_dom0(source);
	if (news || now - source->surveyed_at >= XP_NS_PER_SECOND)
		survey(source, news);
	if (source->sampler.sampling)
		xp_introspector_serve(source->poller.roster.introspector, 0, 0);
}

static void settle(struct xp_source *source)
{
	xp_introspector_sync(source->poller.roster.introspector, 0);
	drain_dom0(source);
}

static bool add_domains(struct xp_source *source, const struct xp_domain_config *options, struct xp_error *error)
{
	if (xp_names_guests(options->active))
		return xp_fail(error, XP_ERROR_TODO,
			       "active domains need the xenoprof extension and its driver (docs/install.md). "
			       "Without them, list the guests as passive.");
	if (!xp_roster_add(&source->poller.roster, options, error))
		return false;

	const struct xp_member *self = xp_roster_member(&source->poller.roster, 0);

	source->sampler.is_muted = !self || self->state.role == XENOPROF_ROLE_UNLISTED;
	source->poller.unwinder = source->poller.roster.guest_stacks ? source->sampler.unwinder : NULL;
	return true;
}

static bool start(struct xp_source *source, struct xp_error *error)
{
	survey(source, true);
	settle(source);
	if (!xp_sampler_start(&source->sampler, error))
		return false;
	xp_poller_tick(&source->poller, 0);
	source->slot = xp_monotonic_ns();
	arm(source);
	return true;
}

static bool stop(struct xp_source *source, struct xp_error *error)
{
	(void)error;
	timerfd_settime(source->timer, 0, &(struct itimerspec){0}, NULL);
	xp_sampler_stop(&source->sampler);
	survey(source, true);
	return true;
}

static int descriptor(const struct xp_source *source)
{
	return source->sampler.epoll;
}

/* Ticks and holds belong to no one CPU, and are counted under the first. */
static bool counts(struct xp_source *source, unsigned int cpu, struct xp_counts *out)
{
	*out = xp_sampler_counts(&source->sampler, cpu);
	out->missed = cpu ? 0 : source->missed;
	out->held_ns = cpu ? 0 : source->poller.held_ns;
	return cpu <= source->poller.xc.host.max_cpu_id || cpu < source->sampler.cpus.count;
}

static void write_status(struct xp_source *source, FILE *out)
{
	drain_dom0(source);
	survey(source, true);
	xp_roster_write_status(&source->poller.roster, out);
}

static void close_source(struct xp_source *source)
{
	xp_poller_close(&source->poller);
	xp_sampler_close(&source->sampler);
	if (source->timer >= 0)
		close(source->timer);
	if (source->sampler.epoll >= 0)
		close(source->sampler.epoll);
	free(source);
}

static bool open_parts(struct xp_source *source, const struct xp_capture_config *options, struct xp_error *error)
{
	struct xp_sink *output = source->sampler.output;
	struct xp_poller *poller = &source->poller;
	struct xp_capture_config dom0 = *options;

	dom0.children_only = false;
	dom0.events = xp_wants_default_event(options) ? (const char *const[]){"timer", NULL} : options->events;
	if (!xp_xenctrl_open(&poller->xc, error))
		return false;
	if (dom0.events[1] || strncmp(dom0.events[0], "timer", 5) != 0)
		return xp_fail(error, XP_ERROR_TODO,
			       "cannot count %s: the poll source has only the timer. Leave the event out, or install "
			       "the xenoprof extension (docs/install.md).",
			       dom0.events[!!dom0.events[1]]);
	if (!xp_sampler_open(&source->sampler, &dom0, error) ||
	    (options->depth && !(poller->memory = xp_guest_memory_open(error))))
		return false;
	source->period = source->sampler.events.attrs[0].sample_period;

	poller->roster = (struct xp_roster){
		.access = xp_poller_access(poller), .output = output, .own_table = source->sampler.symbols.kernel};
	xp_roster_open(&poller->roster, !options->domains.omit_self);
	if (options->introspect && !(poller->roster.introspector = xp_introspector_open(
					     output, source->sampler.unwinder, source->sampler.epoll, error)))
		return false;
	epoll_ctl(source->sampler.epoll, EPOLL_CTL_ADD, xp_roster_descriptor(&poller->roster),
		  &(struct epoll_event){.events = EPOLLIN});
	if (epoll_ctl(source->sampler.epoll, EPOLL_CTL_ADD, source->timer, &(struct epoll_event){.events = EPOLLIN}))
		return xp_fail(error, XP_ERROR_TODO, "cannot make a timer: %s", strerror(errno));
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
	source->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	source->sampler =
		(struct xp_sampler){.output = output, .epoll = epoll_create1(EPOLL_CLOEXEC), .without_idle = true};
	if (open_parts(source, options, error))
		return source;
	close_source(source);
	return NULL;
}

const struct xp_source_ops xp_poll_source = {
	.name = "poll",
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
