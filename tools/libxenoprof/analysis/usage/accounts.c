// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage from a recording's accounts.
 *
 * They say how long each vCPU ran and waited in each round of about a second, but not behind whom. So that is
 * estimated: its waiting is shared among those that ran on its CPUs in that round, by how long each ran.
 */
#include "analysis/usage/usage.h"
#include "host/cpu_list.h"

/* A domain that is not among so many of the busiest gets no blame. */
enum { MAX_HOLDERS = 4 };

/* A domain, and how long it ran. */
struct holder {
	uint16_t domain;
	uint64_t running;
};

/* Who ran on one set of CPUs during a round. */
struct occupancy {
	uint64_t until; /* of that round */
	uint64_t running;
	const struct xp_vcpu_times *busiest[2]; /* of the vCPUs; NULL if there are fewer */
	struct holder holders[MAX_HOLDERS];	/* the busiest first */
	struct xp_cpu_list cpus;		/* empty if they are not known, and then any CPU counts */
};

/* The spans that end at one time. */
struct round {
	const struct xp_vcpu_times *const *spans; /* by domain */
	size_t count;
};

/* A span of the round in hand. */
struct placed_span {
	uint64_t cpu;
	const struct xp_vcpu_times *span;
};

/* The state of one pass through a recording's spans. */
struct pass {
	struct xp_usage *usage;
	const struct xp_host_accounts *accounts;
	struct xp_chunk_filter range;
	XP_VECTOR(struct occupancy) sets; /* by the number of their text + 1; the first is for those not known */
	struct xp_interner covered; /* for each of the usage's vCPUs, by its index: the time that its spans have */
	XP_VECTOR(struct placed_span) by_cpu;		/* of the round in hand, if they have been needed */
	XP_VECTOR(const struct xp_vcpu_times *) on_set; /* room for those that ran on one set */
};

static int compare_spans(const void *left, const void *right)
{
	const struct xp_vcpu_times *a = *(const struct xp_vcpu_times *const *)left;
	const struct xp_vcpu_times *b = *(const struct xp_vcpu_times *const *)right;

	if (a->until != b->until)
		return XP_ORDER(a->until, b->until);
	return a->domain != b->domain ? XP_ORDER(a->domain, b->domain) : XP_ORDER(a, b);
}

/* Of a time that belongs to a span, so much as the range has of that span. */
static uint64_t part_in_range(struct xp_chunk_filter range, const struct xp_vcpu_times *span, uint64_t ns)
{
	const uint64_t from = MAX(span->until - span->span, range.from);
	const uint64_t until = MIN(span->until, range.until);

	return until > from ? (uint64_t)((unsigned __int128)MIN(ns, span->span) * (until - from) / span->span) : 0;
}

void xp_split_span(const struct xp_vcpu_times *span, struct xp_chunk_filter range, uint64_t times[XP_NR_STATES])
{
	const uint64_t given[] = {
		[XP_STATE_RUNNING] = span->running, [XP_STATE_RUNNABLE] = span->runnable,
		[XP_STATE_CAPPED] = span->capped,   [XP_STATE_PAUSED] = span->paused,
		[XP_STATE_BLOCKED] = span->span,
	};
	uint64_t left = part_in_range(range, span, span->span);

	for (size_t state = 0; state < XP_NR_STATES; state++) {
		times[state] = MIN(part_in_range(range, span, given[state]), left);
		left -= times[state];
	}
}

static uint64_t running_of(const struct xp_vcpu_times *span)
{
	return span ? MIN(span->running, span->span) : 0;
}

static void rank_holder(struct occupancy *set, struct holder holder)
{
	for (size_t i = 0; i < MAX_HOLDERS; i++) {
		const struct holder other = set->holders[i];

		if (holder.running > other.running) {
			set->holders[i] = holder;
			holder = other;
		}
	}
}

static void rank_vcpu(struct occupancy *set, const struct xp_vcpu_times *span)
{
	if (running_of(span) > running_of(set->busiest[0])) {
		set->busiest[1] = set->busiest[0];
		set->busiest[0] = span;
	} else if (running_of(span) > running_of(set->busiest[1])) {
		set->busiest[1] = span;
	}
}

static bool ran_on(const struct occupancy *set, const struct xp_vcpu_times *span)
{
	return !set->cpus.count || xp_cpu_list_has(&set->cpus, (uint32_t)span->cpu);
}

static int compare_places(const void *left, const void *right)
{
	return XP_ORDER(((const struct placed_span *)left)->cpu, ((const struct placed_span *)right)->cpu);
}

static void sort_by_cpu(struct pass *pass, const struct round *round)
{
	if (!xp_resize(&pass->by_cpu, round->count))
		return;
	for (size_t i = 0; i < round->count; i++)
		pass->by_cpu.items[i] =
			(struct placed_span){.cpu = (uint32_t)round->spans[i]->cpu, .span = round->spans[i]};
	xp_sort(&pass->by_cpu, compare_places);
}

/* Where each vCPU is pinned there are as many sets as spans, so a small set gets only its own. */
static struct round spans_to_measure(struct pass *pass, const struct occupancy *set, const struct round *round)
{
	if (!set->cpus.count || set->cpus.count >= round->count / 2)
		return *round;
	if (!pass->by_cpu.count)
		sort_by_cpu(pass, round);
	pass->on_set.count = 0;
	xp_each (own, &set->cpus)
		for (size_t i = xp_count_up_to(&pass->by_cpu, cpu, *own); i-- && pass->by_cpu.items[i].cpu == *own;) {
			const struct xp_vcpu_times **slot = xp_push(&pass->on_set);

			if (slot)
				*slot = pass->by_cpu.items[i].span;
		}
	xp_sort(&pass->on_set, compare_spans);
	return (struct round){.spans = pass->on_set.items, .count = pass->on_set.count};
}

static void measure(struct occupancy *set, const struct round *round, uint64_t until)
{
	struct holder holder = {0};

	*set = (struct occupancy){.until = until, .cpus = set->cpus};
	for (size_t i = 0; i < round->count; i++) {
		const struct xp_vcpu_times *span = round->spans[i];

		if (!ran_on(set, span))
			continue;
		if (span->domain != holder.domain) {
			rank_holder(set, holder);
			holder = (struct holder){.domain = (uint16_t)span->domain};
		}
		holder.running = xp_saturating_sum(holder.running, running_of(span));
		set->running = xp_saturating_sum(set->running, running_of(span));
		rank_vcpu(set, span);
	}
	rank_holder(set, holder);
}

static const struct occupancy *occupancy_of(struct pass *pass, const struct round *round,
					    const struct xp_host_affinity *affinity)
{
	struct occupancy *set = &pass->sets.items[affinity ? affinity->cpus + 1 : 0];

	if (affinity && !set->cpus.count)
		xp_parse_cpu_list(&set->cpus, xp_accounts_text(pass->accounts, affinity->cpus));
	if (set->until != round->spans[0]->until) {
		const struct round spans = spans_to_measure(pass, set, round);

		measure(set, &spans, round->spans[0]->until);
	}
	return set;
}

/*
 * The most time for which others can have held all of its CPUs at once; a longer wait was for Xen to wake one.
 * That takes a vCPU on each, so the rest of them must have run for so long without the busiest.
 */
static uint64_t most_displaced(const struct occupancy *set, const struct xp_vcpu_times *span, uint64_t others)
{
	const uint64_t nr_cpus = MAX(set->cpus.count, 1);
	const uint64_t busiest = running_of(set->busiest[set->busiest[0] == span]);

	if (nr_cpus == 1)
		return others;
	return MIN(others / nr_cpus, (others - MIN(busiest, others)) / (nr_cpus - 1));
}

static void blame(struct pass *pass, const struct occupancy *set, const struct xp_vcpu_times *span,
		  struct xp_vcpu_usage *vcpu)
{
	const uint64_t own = ran_on(set, span) ? running_of(span) : 0;
	const uint64_t others = set->running - own;
	/* The two times are read a moment apart, and may add up to more than the span. */
	const uint64_t waited = MIN(span->runnable, span->span - running_of(span));
	const uint64_t displaced = part_in_range(pass->range, span, MIN(waited, most_displaced(set, span, others)));

	if (!displaced)
		return;
	vcpu->displaced = xp_saturating_sum(vcpu->displaced, displaced);
	for (size_t i = 0; i < MAX_HOLDERS; i++) {
		struct holder holder = set->holders[i];

		if (holder.domain == span->domain)
			holder.running -= MIN(own, holder.running);
		xp_usage_displace(pass->usage, vcpu->domain, holder.domain,
				  (uint64_t)((unsigned __int128)displaced * holder.running / others));
	}
}

static void add_times(const struct pass *pass, const struct xp_vcpu_times *span, struct xp_vcpu_usage *vcpu)
{
	uint64_t times[XP_NR_STATES];

	xp_split_span(span, pass->range, times);
	for (size_t state = 0; state < XP_NR_STATES; state++)
		vcpu->times[state] = xp_saturating_sum(vcpu->times[state], times[state]);
	vcpu->flags |= (unsigned int)span->flags;
	if (!(span->flags & XP_TIMES_HAS_WAITS))
		vcpu->lacks_waits = true;
}

static void add_span(struct pass *pass, const struct round *round, const struct xp_vcpu_times *span)
{
	const uint64_t covered = part_in_range(pass->range, span, span->span);
	const uint32_t index =
		covered ? xp_usage_vcpu(pass->usage, (uint16_t)span->domain, (uint16_t)span->vcpu) : XP_NONE;
	const uint32_t own_index = index == XP_NONE ? XP_NONE : xp_intern(&pass->covered, &index, sizeof(index));

	if (own_index == XP_NONE)
		return;

	struct xp_vcpu_usage *vcpu = &pass->usage->vcpus.items[index];
	const struct xp_host_affinity *affinity = xp_affinity_at(pass->accounts, vcpu->domain, vcpu->id, span->until);
	uint64_t *sum = &pass->covered.entries.items[own_index].value;

	*sum = xp_saturating_sum(*sum, covered);
	add_times(pass, span, vcpu);
	xp_usage_note_limits(pass->usage, vcpu, pass->accounts, span->until);
	if (span->runnable)
		blame(pass, occupancy_of(pass, round, affinity), span, vcpu);
}

static void add_rounds(struct pass *pass, const struct xp_vcpu_times *const *spans, size_t count)
{
	for (size_t first = 0; first < count;) {
		struct round round = {.spans = spans + first};

		while (first + round.count < count && round.spans[round.count]->until == round.spans[0]->until)
			round.count++;
		pass->by_cpu.count = 0;
		for (size_t i = 0; i < round.count; i++)
			add_span(pass, &round, round.spans[i]);
		first += round.count;
	}
}

void xp_usage_add_accounts(struct xp_usage *usage, const struct xp_host *host, struct xp_chunk_filter range)
{
	const struct xp_host_accounts *accounts = &host->accounts;
	struct pass pass = {.usage = usage, .accounts = accounts, .range = range};
	XP_VECTOR(const struct xp_vcpu_times *) spans = {0};
	uint64_t duration = 0;

	if (xp_resize(&spans, accounts->times.count) && xp_resize(&pass.sets, accounts->texts.entries.count + 1)) {
		for (size_t i = 0; i < spans.count; i++)
			spans.items[i] = &accounts->times.items[i];
		xp_sort(&spans, compare_spans);
		add_rounds(&pass, spans.items, spans.count);
	}
	xp_each (covered, &pass.covered.entries)
		duration = MAX(duration, covered->value);
	usage->duration = xp_saturating_sum(usage->duration, duration);

	xp_each (set, &pass.sets)
		free(set->cpus.items);
	free(pass.sets.items);
	xp_interner_free(&pass.covered);
	free(pass.by_cpu.items);
	free((void *)pass.on_set.items);
	free((void *)spans.items);
}
