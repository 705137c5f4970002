// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses the vCPUs to sample at each tick, and reads them.
 * No call here pauses a whole domain, or anything beyond its own end, so kill -9 leaves no guest stopped.
 */
#include <errno.h>
#include <sched.h>

#include "source/poll/stack.h"

enum {
	BUSY_TICKS = 8,	 /* awake at so many ticks in a row, a vCPU is busy */
	SLACK_TICKS = 2, /* how far a busy one's samples may stray from its run time */
};

/* Fewer polls than this say too little of a vCPU's waits. */
#define MAX_PERIOD_FOR_WAITS_NS (20 * XP_NS_PER_MS)
#define PAUSE_CHECK_INTERVAL_NS (10 * XP_NS_PER_MS)

/* A call may fail for a domain that is being made or ended, or for a vCPU that is down. No sample is lost by that. */
static bool is_real_failure(const struct xp_xenctrl *xc, uint16_t domain, int cause)
{
	xc_domaininfo_t info;

	if (cause == ESRCH || cause == ENOENT || cause == ENODATA)
		return false;

	const int count = xc->domain_getinfolist(xc->handle, domain, 1, &info);

	if (count < 0)
		return true;
	return count && info.domain == domain &&
	       !(info.flags & (XEN_DOMINF_dying | XEN_DOMINF_shutdown | XEN_DOMINF_paused));
}

/* After a call that has set errno. */
static void note_failure(const struct xp_poller *poller, uint16_t domain)
{
	const int cause = errno;

	if (is_real_failure(&poller->xc, domain, cause))
		xp_domain_list_note_unsampled(&poller->list, domain, strerror(cause));
}

void xp_poller_take_cpu(void *context, uint16_t domain, const struct xp_guest_cpu *cpu)
{
	struct xp_poller *poller = context;
	struct xp_polled_domain *polled = &poller->domains.items[domain];

	if (cpu->id < XP_MAX_GUEST_CPUS &&
	    xp_resize(&polled->per_cpu_bases, MAX(polled->per_cpu_bases.count, cpu->id + 1)))
		polled->per_cpu_bases.items[cpu->id] = cpu->per_cpu_base;
}

/* On Arm two things are known only from the guest's memory: its per-CPU data, and with KPTI its kernel's table. */
static void complete_state(const struct xp_poller *poller, uint16_t domain, uint32_t vcpu, struct xp_vcpu_state *state)
{
	const struct xp_listed_domain *listed = xp_domain_list_find(&poller->list, domain);
	const struct xp_polled_domain *polled = &poller->domains.items[domain];

	if (vcpu < polled->per_cpu_bases.count)
		state->per_cpu_base = polled->per_cpu_bases.items[vcpu];
	if (listed && xp_is_placed_by(xp_host_arch(&poller->list.sink->host), &listed->place, state->page_table))
		state->page_table = listed->place.table;
}

static bool timed_read(struct xp_poller *poller, uint16_t domain, uint32_t vcpu, struct xp_vcpu_state *state)
{
	struct xp_polled_domain *polled = &poller->domains.items[domain];
	const uint64_t began = xp_monotonic_ns();
	const bool ok = xp_read_vcpu(&poller->xc, domain, vcpu, polled->width, state);

	poller->held_ns += xp_monotonic_ns() - began;
	if (!ok) {
		note_failure(poller, domain);
		return false;
	}
	if (state->syscall_entry && !vcpu)
		polled->syscall_entry = state->syscall_entry;
	complete_state(poller, domain, vcpu, state);
	return true;
}

/* If there is none, errno is 0 unless Xen has refused to say. */
static bool next_living_domain(const struct xp_xenctrl *xc, uint32_t first, xc_domaininfo_t *info)
{
	for (;; first = info->domain + 1U) {
		const int count = xc->domain_getinfolist(xc->handle, first, 1, info);

		if (!count)
			errno = 0;
		if (count != 1)
			return false;
		if (!(info->flags & XEN_DOMINF_dying))
			return true;
	}
}

static bool next_domain(void *context, struct xenoprof_domain *domain)
{
	struct xp_poller *poller = context;
	const struct xp_xenctrl *xc = &poller->xc;
	struct xp_vcpu_state state = {0};
	xc_domaininfo_t info;

	if (!next_living_domain(xc, domain->domid, &info)) {
		if (errno)
			xp_domain_list_note_unlistable(&poller->list, strerror(errno));
		return false;
	}
	if (info.domain >= poller->domains.count && !xp_resize(&poller->domains, info.domain + 1U))
		return false;

	const struct xp_listed_domain *listed = xp_domain_list_find(&poller->list, info.domain);
	struct xp_polled_domain *polled = &poller->domains.items[info.domain];
	const bool hvm = info.flags & XEN_DOMINF_hvm_guest;
	const uint8_t role = listed ? listed->state.role : XENOPROF_ROLE_UNLISTED;

	if (!hvm && !polled->syscall_entry)
		xc->domain_get_guest_width(xc->handle, info.domain, &polled->width);
	if (role == XENOPROF_ROLE_PASSIVE &&
	    (!polled->syscall_entry || xp_introspector_wants_root(poller->list.introspector, info.domain)))
		timed_read(poller, info.domain, 0, &state);
	*domain = (struct xenoprof_domain){
		.domid = info.domain,
		.role = role,
		.type = hvm ? XENOPROF_TYPE_HVM : XENOPROF_TYPE_PV,
		.nr_vcpus = info.max_vcpu_id + 1,
		.syscall_entry = polled->syscall_entry,
		.root = state.page_table,
		.paging_control = state.paging_control,
	};
	return true;
}

static void forget_domain(void *context, uint16_t id)
{
	struct xp_poller *poller = context;

	if (id >= poller->domains.count)
		return;
	free(poller->domains.items[id].vcpus.items);
	free(poller->domains.items[id].per_cpu_bases.items);
	poller->domains.items[id] = (struct xp_polled_domain){0};
}

static bool read_counters(void *context, uint16_t domain, uint32_t vcpu, struct xp_vcpu_counters *counters)
{
	const struct xp_poller *poller = context;
	const struct xp_xenctrl *xc = &poller->xc;
	xc_vcpuinfo_t info;

	if (poller->period > MAX_PERIOD_FOR_WAITS_NS || domain >= poller->domains.count ||
	    vcpu >= poller->domains.items[domain].vcpus.count)
		return false;
	if (xc->vcpu_getinfo(xc->handle, domain, vcpu, &info))
		return false;

	struct xp_polled_waits *waits = &poller->domains.items[domain].vcpus.items[vcpu].waits;

	xp_waits_settle(waits);
	*counters = waits->counters;
	counters->running = info.cpu_time;
	counters->flags = XP_TIMES_HAS_WAITS | XP_TIMES_ESTIMATED;
	counters->cpu = info.cpu;
	counters->is_up = info.online;
	return true;
}

/* An unpatched Xen knows nothing of roles, so the list's own note of them is all that there is. */
const struct xp_domain_ops xp_poller_domain_ops = {
	.next = next_domain,
	.forget = forget_domain,
	.read_counters = read_counters,
};

/* The kernel's half of any page table will do. */
static const struct xenoprof_findings *make_reads(struct xp_poller *poller, uint16_t domain,
						  const struct xp_read_list *list, uint64_t page_table,
						  uint64_t per_cpu_base, struct xp_findings_room *room)
{
	struct xp_domain_frames frames = {.memory = poller->memory, .domain = domain};
	const struct xp_arch *arch =
		xp_arch_for_paging(xp_host_arch(&poller->list.sink->host),
				   xp_domain_list_find(&poller->list, domain)->state.paging_control);

	xp_make_reads(list, arch, &frames, page_table, per_cpu_base, room);
	return &room->findings;
}

static bool read_and_note(struct xp_poller *poller, uint16_t domain, uint32_t number, struct xp_vcpu_state *state)
{
	struct xp_polled_vcpu *vcpu = &poller->domains.items[domain].vcpus.items[number];

	if (!timed_read(poller, domain, number, state))
		return false;
	vcpu->per_cpu_base = state->per_cpu_base;
	vcpu->page_table = state->page_table;
	return true;
}

/*
 * The vCPU stands still only for its registers, so its task is read before them and after.
 * The first reads go by what it had the last time. If that page table has been freed, they need the vCPU once more.
 */
static bool read_with_task(struct xp_poller *poller, uint16_t domain, uint32_t number, struct xp_vcpu_state *state,
			   struct xp_sample_clues *clues)
{
	const struct xp_read_list *list = xp_introspector_reads(poller->list.introspector, domain);
	const struct xp_polled_vcpu *vcpu = &poller->domains.items[domain].vcpus.items[number];

	if (!list)
		return timed_read(poller, domain, number, state);
	clues->earlier = make_reads(poller, domain, list, vcpu->page_table, vcpu->per_cpu_base, &poller->earlier);
	if (clues->earlier->failed & 1) {
		if (!read_and_note(poller, domain, number, state))
			return false;
		make_reads(poller, domain, list, vcpu->page_table, vcpu->per_cpu_base, &poller->earlier);
	}
	if (!read_and_note(poller, domain, number, state))
		return false;
	clues->marks = (struct xp_thread_marks){state->kernel_stack, state->thread_pointer};
	if (state->has_64bit_kernel)
		clues->findings =
			make_reads(poller, domain, list, vcpu->page_table, vcpu->per_cpu_base, &poller->findings);
	return true;
}

static void take_sample(struct xp_poller *poller, struct xp_listed_domain *domain, const xc_vcpuinfo_t *info)
{
	const struct xp_xenctrl *xc = &poller->xc;
	const struct xp_sample sample = {
		.time = xp_monotonic_ns(), .cpu = (uint16_t)info->cpu, .vcpu = (uint16_t)info->vcpu};
	struct xp_sample_clues clues = {0};
	struct xp_vcpu_state state;
	xc_vcpuinfo_t after;
	struct xp_site site;

	memset(&site, 0, XP_SITE_HEAD);
	site.domain = domain->state.domid;
	if (!read_with_task(poller, site.domain, info->vcpu, &state, &clues))
		return;
	site.mode = state.in_kernel ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER;
	site.page_table = state.process_table;
	xp_site_add(&site, site.mode, state.pc);
	if (poller->list.sink->host.depth)
		clues.rest = xp_poll_stack(poller, &state, &site);

	/* It may have gone to sleep just before it was read. */
	if (state.in_kernel && (xc->vcpu_getinfo(xc->handle, site.domain, info->vcpu, &after) || after.blocked))
		return;
	if (poller->list.introspector)
		xp_introspector_take(poller->list.introspector, &sample, &site, &clues);
	else
		xp_emit_without_task(poller->list.sink, poller->unwinder, &sample, &site, &clues.rest);
	domain->samples++;
}

/*
 * A vCPU is sampled when it is found running. That misjudges two kinds, so their run time has the last word.
 * One that shares our CPU is never found running, since we have just displaced it.
 * A busy one that shares another CPU gains time whenever its rival is read, and no tick falls just then.
 */
static bool is_due(struct xp_polled_vcpu *vcpu, const xc_vcpuinfo_t *info, uint32_t own_cpu, int64_t elapsed)
{
	const bool displaced = info->cpu == own_cpu;
	const bool awake = elapsed && info->online && !info->blocked;
	const int64_t slack = displaced ? 0 : SLACK_TICKS * elapsed;
	int64_t ran = 0;

	vcpu->awake_ticks = awake ? MIN(vcpu->awake_ticks + 1, BUSY_TICKS) : 0;
	if (displaced || vcpu->awake_ticks == BUSY_TICKS) {
		if (vcpu->cpu_time)
			ran = (int64_t)(info->cpu_time - vcpu->cpu_time);
		vcpu->credit = MAX(MIN(vcpu->credit + ran, 2 * (elapsed + slack)), -2 * slack);
	} else {
		vcpu->credit = 0;
	}
	vcpu->cpu_time = info->cpu_time;

	if (!awake)
		return false;
	/* It runs, but has had more samples than its run time is worth. */
	if (info->running && vcpu->credit < -slack)
		return false;
	/* It waits for a CPU, and has not run enough unseen to be worth a sample. */
	if (!info->running && (ran <= 0 || vcpu->credit < elapsed + slack))
		return false;
	vcpu->credit -= elapsed;
	return true;
}

static bool is_paused(const struct xp_xenctrl *xc, uint16_t domain, struct xp_polled_domain *polled)
{
	const uint64_t now = xp_monotonic_ns();
	xc_domaininfo_t info;

	if (now - polled->pause_checked_at < PAUSE_CHECK_INTERVAL_NS)
		return polled->is_paused;
	polled->pause_checked_at = now;
	polled->is_paused = xc->domain_getinfolist(xc->handle, domain, 1, &info) == 1 && info.domain == domain &&
			    (info.flags & (XEN_DOMINF_paused | XEN_DOMINF_shutdown));
	return polled->is_paused;
}

/* Before is_due(), which forgets the last run time. Only a vCPU that has not run since then can be paused. */
static void note_waits(struct xp_poller *poller, uint16_t domain, const xc_vcpuinfo_t *info, uint32_t own_cpu,
		       uint64_t elapsed)
{
	struct xp_polled_domain *polled = &poller->domains.items[domain];
	struct xp_polled_vcpu *vcpu = &polled->vcpus.items[info->vcpu];
	struct xp_poll_finding poll = {
		.elapsed = elapsed,
		.ran = info->cpu_time - vcpu->cpu_time,
		.is_awake = info->online && !info->blocked,
		.is_running = info->running,
		.is_beside_us = info->cpu == own_cpu,
	};

	if (!elapsed || !vcpu->cpu_time)
		return;
	if (poll.is_awake && !poll.ran)
		poll.is_paused = is_paused(&poller->xc, domain, polled);
	xp_waits_add_poll(&vcpu->waits, poll);
}

static void choose_vcpus(struct xp_poller *poller, struct xp_listed_domain *domain, uint32_t own_cpu, int64_t elapsed)
{
	const struct xp_xenctrl *xc = &poller->xc;
	struct xp_polled_domain *polled = &poller->domains.items[domain->state.domid];

	if (!xp_resize(&polled->vcpus, domain->state.nr_vcpus))
		return;
	for (uint32_t vcpu = 0; vcpu < polled->vcpus.count; vcpu++) {
		xc_vcpuinfo_t info;

		if (xc->vcpu_getinfo(xc->handle, domain->state.domid, vcpu, &info)) {
			note_failure(poller, domain->state.domid);
			continue;
		}
		note_waits(poller, domain->state.domid, &info, own_cpu, (uint64_t)elapsed);
		if (!is_due(&polled->vcpus.items[vcpu], &info, own_cpu, elapsed))
			continue;

		struct xp_due_vcpu *due = xp_push(&poller->due);

		if (due)
			*due = (struct xp_due_vcpu){.domain = domain, .info = info};
	}
}

/* The physical CPU that this thread is on, or XP_NONE. */
static uint32_t find_own_cpu(const struct xp_xenctrl *xc)
{
	xc_vcpuinfo_t info;

	if (xc->vcpu_getinfo(xc->handle, 0, (uint32_t)sched_getcpu(), &info))
		return XP_NONE;
	return info.cpu;
}

/* All are chosen before any is read: reading one hands its CPU to another, which would then be found running too. */
void xp_poller_tick(struct xp_poller *poller, uint64_t elapsed)
{
	const uint32_t own_cpu = find_own_cpu(&poller->xc);

	poller->due.count = 0;
	xp_each (domain, &poller->list.domains)
		if (domain->present && domain->state.role == XENOPROF_ROLE_PASSIVE)
			choose_vcpus(poller, domain, own_cpu, (int64_t)elapsed);
	xp_each (due, &poller->due)
		take_sample(poller, due->domain, &due->info);
}

static bool try_guest(const struct xp_xenctrl *xc, const xc_domaininfo_t *info)
{
	struct xp_vcpu_state state;
	xc_vcpuinfo_t vcpu;
	unsigned int width = 0;

	if (xc->vcpu_getinfo(xc->handle, info->domain, 0, &vcpu))
		return false;
	if (!(info->flags & XEN_DOMINF_hvm_guest) && xc->domain_get_guest_width(xc->handle, info->domain, &width))
		return false;
	return xp_read_vcpu(xc, info->domain, 0, width, &state);
}

bool xp_try_polling(const struct xp_xenctrl *xc, struct xp_error *error)
{
	xc_domaininfo_t info = {0};

	while (next_living_domain(xc, info.domain + 1U, &info)) {
		const int cause = try_guest(xc, &info) ? 0 : errno;

		if (cause && is_real_failure(xc, info.domain, cause))
			return xp_fail(error, XP_ERROR_PERMISSION, "Xen refuses to show the vCPUs of domain %u: %s",
				       info.domain, strerror(cause));
	}
	if (errno)
		return xp_fail_errno(error, "Xen would not list its domains: %s", strerror(errno));
	return true;
}

void xp_poller_close(struct xp_poller *poller)
{
	xp_domain_list_close(&poller->list);
	for (size_t id = 0; id < poller->domains.count; id++)
		forget_domain(poller, (uint16_t)id);
	free(poller->domains.items);
	free(poller->due.items);
	xp_space_free(&poller->space);
	xp_buffer_free(&poller->window);
	xp_guest_memory_close(poller->memory);
	xp_xenctrl_close(&poller->xc);
}
