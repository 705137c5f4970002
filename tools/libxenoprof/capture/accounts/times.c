// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the counters of each vCPU into spans: how long it ran, waited, and was capped or paused since the last one. */
#include "capture/accounts/private.h"

/* A vCPU is quiet if it was blocked for all but this part of a span, and kept off if it lost that one. */
enum { QUIET_DIVISOR = 100, KEPT_OFF_DIVISOR = 20 };

/* Any Xen tells how long a vCPU has run. The source may know more. */
static bool read_counters(const struct xp_accounts *accounts, uint16_t domain, uint32_t vcpu,
			  struct xp_vcpu_counters *counters)
{
	const struct xp_domain_list *list = accounts->list;
	const struct xp_xenctrl *xc = &accounts->xc;
	xc_vcpuinfo_t info;

	if (list->ops->read_counters && list->ops->read_counters(list->context, domain, vcpu, counters))
		return true;
	if (!xc->handle || xc->vcpu_getinfo(xc->handle, domain, vcpu, &info))
		return false;
	*counters = (struct xp_vcpu_counters){.running = info.cpu_time, .cpu = info.cpu, .is_up = info.online};
	return true;
}

static uint64_t growth(uint64_t before, uint64_t now)
{
	return now - MIN(before, now);
}

/* Xen counts a vCPU as offline until it is first up and unpaused, which is no wait. */
static struct xp_vcpu_times span_between(const struct xp_vcpu_counters *before, const struct xp_vcpu_counters *now)
{
	struct xp_vcpu_times times = {
		.running = growth(before->running, now->running),
		.cpu = now->cpu,
		.flags = now->flags,
	};

	if (before->is_up && before->flags != now->flags) {
		times.flags = 0;
		return times;
	}
	times.runnable = growth(before->runnable, now->runnable);
	if (before->is_up && before->running)
		times.paused = growth(before->offline, now->offline);
	return times;
}

static bool is_quiet(const struct xp_vcpu_times *times)
{
	return times->running + times->runnable + times->capped + times->paused < times->span / QUIET_DIVISOR;
}

void xp_read_times(const struct xp_accounts *accounts, struct xp_domain_account *domain, uint64_t time)
{
	domain->running = 0;
	domain->is_quiet = true;
	domain->was_kept_off = false;
	for (uint32_t id = 0; id < domain->vcpus.count; id++) {
		struct xp_vcpu_account *vcpu = &domain->vcpus.items[id];
		struct xp_vcpu_counters now;

		vcpu->latest.span = 0;
		if (!read_counters(accounts, domain->id, id, &now))
			continue;
		if (now.is_up && now.running) {
			vcpu->latest = span_between(&vcpu->counters, &now);
			vcpu->latest.domain = domain->id;
			vcpu->latest.vcpu = id;
			vcpu->latest.until = time;
			vcpu->latest.span = growth(accounts->time, time);
			domain->running += vcpu->latest.running;
			domain->is_quiet &= is_quiet(&vcpu->latest);
			domain->was_kept_off |=
				vcpu->latest.runnable + vcpu->latest.paused > vcpu->latest.span / KEPT_OFF_DIVISOR;
		}
		vcpu->counters = now;
	}
}

/*
 * Xen has one state for both. Unless the domain was seen to be paused it is the cap, since under credit a small one
 * holds a vCPU for whole seconds. Otherwise the cap gets only its proportion of what the domain has run.
 */
static void tell_cap_from_pause(const struct xp_domain_account *domain, struct xp_vcpu_times *times)
{
	const bool was_paused = (domain->flags | domain->flags_before) & XEN_DOMINF_paused;
	const double to_earn =
		(double)domain->running * 100 / domain->settings.cap; /* the time that allows so much running */

	if (times->flags & XP_TIMES_ESTIMATED) {
		/* A poll sees pauses, but to it a vCPU that is capped looks like one that waits. */
		if (to_earn >= XP_NEAR_CAP * (double)growth(times->paused, times->span)) {
			times->capped = times->runnable;
			times->runnable = 0;
		}
		return;
	}
	times->capped = times->paused;
	if (was_paused)
		times->capped = MIN(times->paused, growth(times->running, (uint64_t)to_earn));
	times->paused -= times->capped;
}

static void classify(const struct xp_domain_account *domain, struct xp_vcpu_times *times)
{
	/* One that was asleep when it was paused stays blocked, for Xen, until something wakes it. */
	if ((domain->flags & domain->flags_before & XEN_DOMINF_paused) && !domain->running)
		times->paused = growth(times->runnable, times->span);
	else if (!domain->settings.is_known)
		times->flags |= XP_TIMES_CAP_UNKNOWN;
	else if (domain->settings.cap)
		tell_cap_from_pause(domain, times);
}

static void emit(const struct xp_accounts *accounts, struct xp_vcpu_times *times)
{
	if (times->span)
		xp_emit_measurement(accounts->sink, &(struct xp_fact){.kind = XP_FACT_VCPU_TIMES, .times = *times});
	times->span = 0;
}

static void join(const struct xp_accounts *accounts, struct xp_vcpu_times *quiet, struct xp_vcpu_times next)
{
	if (quiet->until != next.until - next.span || quiet->flags != next.flags)
		emit(accounts, quiet);
	if (quiet->span) {
		next.span += quiet->span;
		next.running += quiet->running;
		next.runnable += quiet->runnable;
		next.capped += quiet->capped;
		next.paused += quiet->paused;
	}
	*quiet = next;
}

void xp_emit_quiet_times(const struct xp_accounts *accounts, struct xp_domain_account *domain)
{
	xp_each (vcpu, &domain->vcpus)
		emit(accounts, &vcpu->quiet);
}

void xp_emit_times(const struct xp_accounts *accounts, struct xp_domain_account *domain)
{
	const bool is_ending = domain->flags & (XEN_DOMINF_dying | XEN_DOMINF_shutdown);

	xp_each (vcpu, &domain->vcpus) {
		struct xp_vcpu_times *times = &vcpu->latest;
		/* It is never held back, so that even a file that is cut shows how far the accounts go. */
		const bool is_first = domain->id == accounts->list->self && !times->vcpu;

		if (!times->span)
			continue;
		classify(domain, times);
		if (is_ending)
			times->paused = 0;
		if (is_quiet(times) && !is_first) {
			join(accounts, &vcpu->quiet, *times);
			continue;
		}
		emit(accounts, &vcpu->quiet);
		emit(accounts, times);
	}
}
