// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the slices of a run, and counts into them. */
#include "analysis/slices.h"

/* A slice must have a few ticks of the timer, or it would show only where they happened to fall. */
enum { MOST_SLICES = 400, LEAST_TICKS = 4 };

#define SHORTEST_SLICE_NS (5 * XP_NS_PER_MS)
/* Of a damaged recording, which may claim any time. */
#define LONGEST_RUN_NS (UINT64_C(1) << 61)

/* The least of 1, 2 or 5 times a power of ten that is no less. */
static uint64_t round_up(uint64_t ns)
{
	uint64_t power = 1;

	while (5 * power < ns)
		power *= 10;
	if (power >= ns)
		return power;
	return 2 * power >= ns ? 2 * power : 5 * power;
}

static uint64_t elapsed(const struct xp_slices *slices, uint64_t time)
{
	const uint64_t ns = xp_rebase(time, slices->origin, 0);

	return MIN(ns, LONGEST_RUN_NS);
}

static size_t slice_at(const struct xp_slices *slices, uint64_t time)
{
	const uint64_t slice = xp_rebase(elapsed(slices, time), slices->start, 0) / slices->slice_ns;

	return MIN(slice, slices->recorded.count - 1);
}

/* How much of the interval is in the slice. */
static uint64_t overlap(const struct xp_slices *slices, size_t slice, struct xp_interval interval)
{
	const uint64_t start = slices->start + slice * slices->slice_ns;
	const uint64_t from = MAX(elapsed(slices, interval.from), start);
	const uint64_t until = MIN(elapsed(slices, interval.until), start + slices->slice_ns);

	return until > from ? until - from : 0;
}

static void choose_slices(void *context, const struct xp_run *run)
{
	struct xp_slices *slices = context;

	slices->origin = run->origin;
	slices->from = elapsed(slices, run->span.from);
	slices->until = elapsed(slices, run->span.until);
	slices->ends_run = !run->is_cut_short;

	const uint64_t length = slices->until - slices->from;
	const uint64_t shortest = MAX(MIN(run->tick_ns, length) * LEAST_TICKS, SHORTEST_SLICE_NS);

	slices->slice_ns = round_up(MAX(length / MOST_SLICES, MIN(shortest, LONGEST_RUN_NS)));
	slices->start = slices->from - slices->from % slices->slice_ns;
	if (!xp_resize(&slices->recorded, MAX(howmany(slices->until - slices->start, slices->slice_ns), 1)))
		return;
	xp_resize(&slices->samples, slices->recorded.count);
	xp_each (part, &run->parts)
		for (size_t slice = slice_at(slices, part->from); slice <= slice_at(slices, part->until); slice++)
			slices->recorded.items[slice] += overlap(slices, slice, *part);
}

static uint16_t owner_of(const struct xp_counted_sample *sample)
{
	if (sample->is_idle)
		return XENOPROF_DOMID_IDLE;
	return sample->row == XP_NONE ? XP_LEFT_OUT : sample->domain;
}

static bool count_on_cpu(struct xp_slice_samples *slice, const struct xp_counted_sample *sample)
{
	if (sample->event >= slice->cpus.count && !xp_resize(&slice->cpus, sample->event + 1))
		return false;
	return xp_count_key(&slice->cpus.items[sample->event], xp_cpu_key(sample->cpu, owner_of(sample)), 1);
}

static bool count_sample(void *context, const struct xp_counted_sample *sample)
{
	struct xp_slices *slices = context;

	if (!slices->samples.count)
		return false;

	struct xp_slice_samples *slice = &slices->samples.items[slice_at(slices, sample->time)];

	if (!slices->skips_cpus && !count_on_cpu(slice, sample))
		return false;
	if (sample->row == XP_NONE)
		return true;
	if (sample->is_late && !xp_count_key(&slice->late_rows, sample->row, 1))
		return false;
	return xp_count_key(&slice->rows, sample->row, 1);
}

/* NULL if out of memory. */
static struct xp_vcpu_slices *find_vcpu(struct xp_slices *slices, const struct xp_state_time *time)
{
	struct xp_state_slices *states = time->is_traced ? &slices->traced : &slices->accounted;
	const uint16_t key[] = {time->domain, time->vcpu};
	const uint32_t index = xp_intern(&states->ids, key, sizeof(key));

	if (index == XP_NONE || !xp_resize(&states->items, states->ids.entries.count))
		return NULL;

	struct xp_vcpu_slices *vcpu = &states->items.items[index];

	vcpu->domain = time->domain;
	vcpu->vcpu = time->vcpu;
	if (!vcpu->ns)
		vcpu->ns = xp_alloc_array(slices->recorded.count, sizeof(*vcpu->ns));
	return vcpu->ns ? vcpu : NULL;
}

/* Where the state took only a part of the interval, that part is spread evenly. */
static void count_state(void *context, const struct xp_state_time *time)
{
	struct xp_slices *slices = context;
	const struct xp_interval interval = {.from = time->since, .until = time->until};
	const uint64_t length = time->until - time->since;
	struct xp_vcpu_slices *vcpu = length && slices->recorded.count ? find_vcpu(slices, time) : NULL;

	if (!vcpu)
		return;
	vcpu->is_estimated = vcpu->is_estimated || time->is_estimated;
	vcpu->lacks_waits = vcpu->lacks_waits || time->lacks_waits;
	for (size_t slice = slice_at(slices, time->since); slice <= slice_at(slices, time->until); slice++) {
		const unsigned __int128 product = (unsigned __int128)overlap(slices, slice, interval) * time->ns;

		vcpu->ns[slice][time->state] += (uint64_t)(product / length);
	}
}

void xp_slices_attach(struct xp_slices *slices, struct xp_query_hooks *hooks)
{
	hooks->run = choose_slices;
	hooks->sample = count_sample;
	hooks->state = count_state;
	hooks->context = slices;
}

void xp_slices_finish(struct xp_slices *slices)
{
	xp_each (slice, &slices->samples) {
		xp_merge_counts(&slice->rows);
		xp_merge_counts(&slice->late_rows);
		xp_each (cpus, &slice->cpus)
			xp_merge_counts(cpus);
	}
}

static void free_samples(struct xp_slice_samples *slice)
{
	xp_each (cpus, &slice->cpus)
		free(cpus->pairs.items);
	free(slice->cpus.items);
	free(slice->rows.pairs.items);
	free(slice->late_rows.pairs.items);
}

static void free_states(struct xp_state_slices *states)
{
	xp_each (vcpu, &states->items)
		free(vcpu->ns);
	free(states->items.items);
	xp_interner_free(&states->ids);
}

void xp_slices_free(struct xp_slices *slices)
{
	free(slices->recorded.items);
	xp_each (slice, &slices->samples)
		free_samples(slice);
	free(slices->samples.items);
	free_states(&slices->traced);
	free_states(&slices->accounted);
}
