// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers the times of a profile's samples, and finds how far apart they are. */
#include "analysis/alignment.h"
#include "analysis/timeline.h"

enum { MAX_GAPS = 4096, SHORTEST_SAMPLE_NS = 2000 };

/* A rare event says nothing of the time around it. */
#define LONGEST_COUNTED_SAMPLE_NS (10 * XP_NS_PER_MS)

static void keep_run(void *context, const struct xp_run *run)
{
	struct xp_timeline *timeline = context;

	timeline->origin = run->origin;
	timeline->span = run->span;
	if (run->parts.count && xp_resize(&timeline->parts, run->parts.count))
		memcpy(timeline->parts.items, run->parts.items, run->parts.count * sizeof(*run->parts.items));
}

static bool keep_sample(void *context, const struct xp_counted_sample *sample)
{
	struct xp_timeline *timeline = context;

	if (sample->event || sample->row == XP_NONE)
		return true;

	struct xp_timed_sample *kept = xp_push(&timeline->samples);

	if (!kept)
		return false;
	*kept = (struct xp_timed_sample){
		.time = sample->time,
		.row = sample->row,
		.cpu = sample->cpu,
		.vcpu = sample->vcpu,
	};
	return true;
}

static void keep_stretch(void *context, const struct xp_state_time *time)
{
	struct xp_timeline *timeline = context;
	struct xp_state_time *kept = time->is_traced ? xp_push(&timeline->stretches) : NULL;

	if (kept)
		*kept = *time;
}

void xp_timeline_attach(struct xp_timeline *timeline, struct xp_query_hooks *hooks)
{
	hooks->run = keep_run;
	hooks->sample = keep_sample;
	hooks->state = keep_stretch;
	hooks->context = timeline;
}

static int compare_samples(const void *left, const void *right)
{
	const struct xp_timed_sample *a = left;
	const struct xp_timed_sample *b = right;

	return a->cpu != b->cpu ? XP_ORDER(a->cpu, b->cpu) : XP_ORDER(a->time, b->time);
}

static int compare_stretches(const void *left, const void *right)
{
	const struct xp_state_time *a = left;
	const struct xp_state_time *b = right;

	if (a->domain != b->domain)
		return XP_ORDER(a->domain, b->domain);
	return a->vcpu != b->vcpu ? XP_ORDER(a->vcpu, b->vcpu) : XP_ORDER(a->since, b->since);
}

/* A trace also says now and then that a vCPU is still running. */
static void join_stretches(struct xp_timeline *timeline)
{
	struct xp_state_time *last = NULL;
	size_t count = 0;

	xp_each (next, &timeline->stretches) {
		const bool is_same_vcpu = last && last->domain == next->domain && last->vcpu == next->vcpu;

		if (is_same_vcpu && last->state == next->state && last->until == next->since) {
			last->until = next->until;
			continue;
		}
		last = &timeline->stretches.items[count++];
		*last = *next;
	}
	timeline->stretches.count = count;
}

static int compare_gaps(const void *left, const void *right)
{
	return XP_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The times between one CPU's samples, from all over the run, with the shortest first. Returns how many. */
static size_t find_gaps(const struct xp_timeline *timeline, uint64_t gaps[MAX_GAPS])
{
	const struct xp_timed_sample *samples = timeline->samples.items;
	const size_t stride = timeline->samples.count / MAX_GAPS + 1;
	size_t count = 0;

	for (size_t i = 1; i < timeline->samples.count; i += stride)
		if (samples[i].cpu == samples[i - 1].cpu)
			gaps[count++] = samples[i].time - samples[i - 1].time;
	qsort(gaps, count, sizeof(*gaps), compare_gaps);
	return count;
}

/* The timer's period, if there is room for that. Otherwise a time that nine samples in ten have to themselves. */
static uint64_t choose_sample_ns(const struct xp_timeline *timeline, const struct xp_profile *profile)
{
	const uint64_t period = xp_timer_period(profile, 0);
	uint64_t gaps[MAX_GAPS];
	const size_t count = find_gaps(timeline, gaps);

	if (!count)
		return period ? period : XP_NS_PER_MS;
	if (period && gaps[count / 2] >= period / 4 * 3)
		return period;
	return MIN(gaps[count / 10], LONGEST_COUNTED_SAMPLE_NS);
}

void xp_timeline_finish(struct xp_timeline *timeline, const struct xp_profile *profile)
{
	xp_sort(&timeline->samples, compare_samples);
	xp_sort(&timeline->stretches, compare_stretches);
	xp_align_stretches(timeline, profile);
	join_stretches(timeline);

	const uint64_t sample_ns = choose_sample_ns(timeline, profile);

	timeline->sample_ns = MAX(sample_ns, SHORTEST_SAMPLE_NS);
}

void xp_timeline_free(struct xp_timeline *timeline)
{
	free(timeline->parts.items);
	free(timeline->samples.items);
	free(timeline->stretches.items);
}
