// SPDX-License-Identifier: GPL-2.0-or-later
/* From the stretches of a trace to each vCPU's times and waits. */
#include "analysis/run.h"
#include "analysis/waits/analysis.h"
#include "analysis/waits/holders.h"

/* Tools that read a vCPU, as the poll source does, pause it for less. */
#define BRIEF_PAUSE_NS (10 * XP_NS_PER_MS)
/* credit2 gives a capped domain a new budget every 10 ms. The vCPU then waits for a CPU, and is still offline. */
#define CREDIT2_LONGEST_HOLD_NS (250 * XP_NS_PER_MS)
/* credit lets a vCPU run up a debt of about two slices of 30 ms, which it must earn back at the rate of its cap. */
#define CREDIT_DEBT_NS (60 * XP_NS_PER_MS)

/* The most that Xen gives a domain; a damaged recording may claim more. */
enum { MAX_VCPUS = 8192 };

/* What the recording's accounts say of a vCPU. */
struct life {
	uint64_t from, until;
	uint64_t running, paused, span;
	bool is_traced;
};

/* The state of the reading of one trace. */
struct reading {
	struct xp_wait_analysis *analysis;
	const struct xp_trace_pass *pass;
	const struct xp_host *host;
	struct xp_holders holders;
	struct xp_interner vcpu_ids;  /* numbers those of this trace, of which a series may have few among many */
	XP_VECTOR(struct life) lives; /* by those numbers */
	struct life whole;	      /* of all vCPUs together; its span is 0 if there are no accounts */
};

/* The vCPU's index in the lives and the holders. XP_NONE if out of memory. */
static uint32_t add_vcpu(struct reading *reading, uint16_t domain, uint16_t id)
{
	struct xp_wait_analysis *analysis = reading->analysis;
	const uint16_t key[] = {domain, id};
	const uint32_t index = xp_intern(&reading->vcpu_ids, key, sizeof(key));

	if (index == XP_NONE || index < reading->lives.count)
		return index;

	const uint32_t in_usage = xp_usage_vcpu(&analysis->usage, domain, id);

	if (in_usage == XP_NONE || !xp_resize(&analysis->waits, analysis->usage.vcpus.count))
		return XP_NONE;
	if (!xp_resize(&reading->holders.vcpus, index + 1) || !xp_resize(&reading->lives, index + 1))
		return XP_NONE;
	reading->holders.vcpus.items[index].in_usage = in_usage;
	analysis->usage.vcpus.items[in_usage].flags |= XP_TIMES_HAS_WAITS;
	return index;
}

static struct xp_vcpu_usage *usage_of(const struct reading *reading, size_t index)
{
	return &reading->analysis->usage.vcpus.items[reading->holders.vcpus.items[index].in_usage];
}

static void extend(struct life *life, const struct xp_vcpu_times *times)
{
	const uint64_t from = times->until - times->span;

	life->from = life->span ? MIN(life->from, from) : from;
	life->until = MAX(life->until, times->until);
	life->running = xp_saturating_sum(life->running, times->running);
	life->paused = xp_saturating_sum(life->paused, times->paused);
	life->span = xp_saturating_sum(life->span, times->span);
}

/* A vCPU that never changes its state is not in the trace, so the recording has to tell which there were. */
static void add_known_vcpus(struct reading *reading)
{
	const struct xp_host *host = reading->host;

	xp_each (times, &host->accounts.times) {
		const uint32_t index = add_vcpu(reading, (uint16_t)times->domain, (uint16_t)times->vcpu);

		if (index == XP_NONE)
			return;
		extend(&reading->lives.items[index], times);
		extend(&reading->whole, times);
	}
	if (reading->whole.span)
		return;
	xp_each (domain, &host->domains)
		for (unsigned int id = 0; id < MIN(domain->nr_vcpus, MAX_VCPUS); id++)
			add_vcpu(reading, domain->id, (uint16_t)id);
}

/* Xen has a vCPU offline before its domain has been built, and after that has ended. */
static bool is_outside_life(const struct reading *reading, const struct life *life, const struct xp_stretch *stretch)
{
	if (!reading->whole.span)
		return false;
	if (stretch->is_first && (!life->span || life->from > reading->whole.from))
		return true;
	return stretch->is_last && life->until < reading->whole.until;
}

static uint64_t longest_hold(const struct reading *reading, const struct xp_host_settings *settings, uint16_t domain)
{
	const struct xp_host_domain *known = xp_host_domain(reading->host, domain);
	const uint64_t nr_vcpus = known ? MAX(known->nr_vcpus, 1) : 1;

	if (!strcmp(xp_accounts_text(&reading->host->accounts, settings->scheduler), "credit2"))
		return CREDIT2_LONGEST_HOLD_NS;
	return CREDIT_DEBT_NS + CREDIT_DEBT_NS * 100 * nr_vcpus / settings->cap;
}

/* The trace has one state for both. It was a pause if there was no cap, or if no cap holds a vCPU for so long. */
static enum xp_state tell_cap_from_pause(const struct reading *reading, struct xp_vcpu_usage *vcpu, uint64_t time,
					 uint64_t length)
{
	const struct xp_host_accounts *accounts = &reading->host->accounts;
	const struct xp_host_settings *settings = xp_settings_at(accounts, vcpu->domain, time);
	/* A change is seen only at the next account, which is about a second later. */
	const struct xp_host_settings *soon =
		xp_settings_at(accounts, vcpu->domain, xp_saturating_sum(time, XP_NS_PER_SECOND * 3 / 2));

	if (!settings) {
		vcpu->flags |= XP_TIMES_CAP_UNKNOWN;
		reading->analysis->mixes_caps = true;
		return XP_STATE_PAUSED;
	}
	if (!settings->cap)
		settings = soon;
	if (!settings->cap || length > longest_hold(reading, settings, vcpu->domain))
		return XP_STATE_PAUSED;
	vcpu->cap = settings->cap;
	return XP_STATE_CAPPED;
}

static bool add_wait(struct xp_vcpu_waits *waits, uint64_t ns)
{
	waits->count++;
	waits->max = MAX(waits->max, ns);
	return xp_histogram_add(&waits->histogram, ns);
}

/* The times count from the trace's first event. */
static void add_time(const struct reading *reading, struct xp_vcpu_usage *vcpu, enum xp_state state, uint64_t since,
		     uint64_t until)
{
	const struct xp_trace_pass *pass = reading->pass;
	const struct xp_state_time time = {
		.since = xp_saturating_sum(pass->input.placing.start, since),
		.until = xp_saturating_sum(pass->input.placing.start, until),
		.ns = until - since,
		.domain = vcpu->domain,
		.vcpu = vcpu->id,
		.state = state,
		.is_traced = true,
	};

	vcpu->times[state] = xp_saturating_sum(vcpu->times[state], time.ns);
	xp_tell_state(&pass->query->hooks, &pass->input, time);
}

static bool add_stretch(void *context, const struct xp_traced_vcpu *traced, const struct xp_stretch *stretch)
{
	struct reading *reading = context;
	const struct xp_trace_pass *pass = reading->pass;

	if (traced->domain >= XENOPROF_DOMID_IDLE)
		return true;

	const uint32_t index = add_vcpu(reading, traced->domain, traced->id);

	if (index == XP_NONE)
		return false;

	struct xp_vcpu_usage *vcpu = usage_of(reading, index);
	struct xp_vcpu_waits *waits = &reading->analysis->waits.items[reading->holders.vcpus.items[index].in_usage];
	const struct xp_held held = {
		.since = xp_cycles_to_ns(pass->hz, stretch->since),
		.until = xp_cycles_to_ns(pass->hz, stretch->until),
		.vcpu = index,
		.cpu = stretch->cpu,
	};
	const uint64_t ns = held.until - held.since;
	enum xp_state state = XP_STATE_BLOCKED;

	if (stretch->state == XP_OFFLINE) {
		const uint64_t length = xp_cycles_to_ns(pass->hz, stretch->length);

		if (is_outside_life(reading, &reading->lives.items[index], stretch))
			return true;
		state = tell_cap_from_pause(reading, vcpu, xp_saturating_sum(pass->input.placing.start, held.since),
					    length);
		if (state == XP_STATE_PAUSED && length < BRIEF_PAUSE_NS && !(vcpu->flags & XP_TIMES_CAP_UNKNOWN))
			vcpu->brief_pauses += ns;
	} else if (stretch->state == XP_RUNNING) {
		state = XP_STATE_RUNNING;
		xp_holders_add_run(&reading->holders, held);
	} else if (stretch->state == XP_RUNNABLE) {
		state = XP_STATE_RUNNABLE;
		xp_holders_add_wait(&reading->holders, held);
	}
	add_time(reading, vcpu, state, held.since, held.until);
	return state != XP_STATE_RUNNABLE || add_wait(waits, ns);
}

/* With no event, and no gap to hide one, a vCPU was in one state throughout. The accounts show which. */
static void add_silent_vcpus(struct reading *reading, const struct xp_trace_totals *totals, uint64_t since,
			     uint64_t until)
{
	xp_each (traced, &totals->vcpus) {
		const uint32_t index =
			traced->domain < XENOPROF_DOMID_IDLE ? add_vcpu(reading, traced->domain, traced->id) : XP_NONE;

		if (index != XP_NONE)
			reading->lives.items[index].is_traced = true;
	}
	for (size_t i = 0; !totals->gaps && i < reading->lives.count; i++) {
		const struct life *life = &reading->lives.items[i];
		enum xp_state state = XP_STATE_BLOCKED;

		if (life->is_traced || !life->span || life->from > reading->whole.from)
			continue;
		if (life->running > life->span / 2)
			state = XP_STATE_RUNNING;
		else if (life->paused > life->span / 2)
			state = XP_STATE_PAUSED;
		add_time(reading, usage_of(reading, i), state, since, until);
	}
}

static void finish_trace(struct reading *reading, const struct xp_trace_totals *totals)
{
	const struct xp_trace_pass *pass = reading->pass;
	struct xp_wait_analysis *analysis = reading->analysis;
	const uint64_t end = xp_cycles_to_ns(pass->hz, xp_saturating_sum(totals->start, totals->duration));
	const uint64_t duration = end - xp_cycles_to_ns(pass->hz, totals->start);
	const uint64_t end_time = xp_saturating_sum(pass->input.placing.start, end);

	add_silent_vcpus(reading, totals, end - duration, end);
	xp_holders_blame(&reading->holders, &analysis->usage, &reading->host->accounts, pass->input.placing.start);
	for (size_t i = 0; i < reading->lives.count; i++)
		xp_usage_note_limits(&analysis->usage, usage_of(reading, i), &reading->host->accounts, end_time);
	xp_usage_add_settings(&analysis->usage, reading->host, &pass->input.domains, end_time);
	/* KVM's host is in the trace only for guests to wait behind. */
	if (analysis->usage.is_kvm)
		xp_usage_leave_out(&analysis->usage, reading->host->domain);
	analysis->usage.duration = xp_saturating_sum(analysis->usage.duration, duration);
	analysis->gaps += totals->gaps;
	analysis->lost_records += totals->lost_records;

	if (reading->holders.has_guessed_cpus)
		xp_notify(&pass->query->notifier, XP_NOTICE(AFFINITY_ASSUMED));
	if (reading->host->source == XP_SOURCE_POLL)
		xp_notify(&pass->query->notifier, XP_NOTICE(POLL_ADDS_WAITS));
}

static bool add_trace(void *analysis, struct xp_trace_pass *pass, struct xp_error *error)
{
	struct reading reading = {.analysis = analysis, .pass = pass, .host = &pass->input.host};
	const struct xp_trace_visitor visitor = {.stretch = add_stretch, .context = &reading};
	struct xp_trace_totals totals = {0};

	add_known_vcpus(&reading);

	bool ok = xp_holders_open(&reading.holders, pass->file.events);

	if (ok)
		ok = xp_follow_trace(pass->file.events, pass->window, &visitor, &totals);
	if (ok && !xp_out_of_memory())
		finish_trace(&reading, &totals);
	free(totals.vcpus.items);
	xp_interner_free(&reading.vcpu_ids);
	free(reading.lives.items);
	xp_holders_close(&reading.holders);
	return (ok && !xp_out_of_memory()) || xp_no_memory(error);
}

bool xp_analyse_waits(struct xp_wait_analysis *analysis, const struct xp_query *query, uint64_t cpu_hz,
		      struct xp_error *error)
{
	struct xp_trace_pass pass = {
		.query = query,
		.given_hz = cpu_hz,
		.names = &analysis->names,
		.provenance = &analysis->provenance,
	};

	if (!xp_run_trace_pass(&pass, add_trace, analysis, error))
		return false;
	xp_each (waits, &analysis->waits) {
		waits->p50 = xp_histogram_percentile(&waits->histogram, waits->count, 50);
		waits->p99 = xp_histogram_percentile(&waits->histogram, waits->count, 99);
	}
	xp_usage_finish(&analysis->usage, &analysis->names);
	xp_find_delays(&analysis->findings, &analysis->usage);
	if (analysis->usage.is_kvm && analysis->usage.domains.count <= 1)
		xp_notify(&query->notifier, XP_NOTICE(WAITS_NO_GUEST));
	else if (!analysis->usage.vcpus.count)
		xp_notify(&query->notifier, XP_NOTICE(WAITS_NOT_TRACED));
	xp_notify_trace_losses(&pass, analysis->gaps, analysis->lost_records);
	return true;
}

const struct xp_vcpu_waits *xp_waits_of(const struct xp_wait_analysis *analysis, const struct xp_vcpu_usage *vcpu)
{
	const uint16_t key[] = {vcpu->domain, vcpu->id};

	return &analysis->waits.items[xp_intern_find(&analysis->usage.vcpu_ids, key, sizeof(key))];
}

void xp_wait_analysis_free(struct xp_wait_analysis *analysis)
{
	xp_usage_free(&analysis->usage);
	xp_each (waits, &analysis->waits)
		xp_histogram_free(&waits->histogram);
	free(analysis->waits.items);
	xp_domain_names_free(&analysis->names);
	xp_provenance_free(&analysis->provenance);
}
