// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers the times of a profile's samples. */
#include "analysis/timeline.h"

/* A shorter slice would have too few samples to show anything. */
#define MIN_SLICE_NS (4 * XP_NS_PER_MS)

static void choose_slices(void *context, uint64_t first, uint64_t last)
{
	struct xp_timeline *timeline = context;

	timeline->start = first;
	timeline->slice_ns = MAX((last - first) / XP_TIMELINE_SLICES + 1, MIN_SLICE_NS);
}

static bool count(struct xp_interner *counts, const void *key, size_t size)
{
	const uint32_t index = xp_intern(counts, key, size);

	if (index == XP_NONE)
		return false;
	counts->entries.items[index].value++;
	return true;
}

static bool count_sample(void *context, const struct xp_sample *sample, uint16_t domain, uint32_t row)
{
	struct xp_timeline *timeline = context;
	const bool is_idle = row == XP_NONE;
	const uint64_t elapsed = sample->time - MIN(sample->time, timeline->start);
	const uint32_t slice = (uint32_t)MIN(elapsed / timeline->slice_ns, XP_TIMELINE_SLICES - 1);
	const struct xp_row_slice of_row = {.slice = slice, .row = row};
	const struct xp_cpu_slice of_cpu = {
		.slice = slice,
		.cpu = sample->cpu,
		.domain = is_idle ? XENOPROF_DOMID_IDLE : domain,
	};

	if (!count(&timeline->cpus, &of_cpu, sizeof(of_cpu)))
		return false;
	if (is_idle)
		return true;
	return count(&timeline->rows, &of_row, sizeof(of_row));
}

struct xp_query_hooks xp_timeline_by_slice(struct xp_timeline *timeline)
{
	return (struct xp_query_hooks){.span = choose_slices, .sample = count_sample, .context = timeline};
}

static bool keep_sample(void *context, const struct xp_sample *sample, uint16_t domain, uint32_t row)
{
	struct xp_timeline *timeline = context;
	struct xp_timed_sample *kept = xp_push(&timeline->samples);

	(void)domain;
	if (!kept)
		return false;
	*kept = (struct xp_timed_sample){.time = sample->time, .row = row, .cpu = sample->cpu, .vcpu = sample->vcpu};
	return true;
}

struct xp_query_hooks xp_timeline_by_sample(struct xp_timeline *timeline)
{
	return (struct xp_query_hooks){.sample = keep_sample, .context = timeline};
}

static int compare_samples(const void *left, const void *right)
{
	const struct xp_timed_sample *a = left;
	const struct xp_timed_sample *b = right;

	return a->cpu != b->cpu ? XP_ORDER(a->cpu, b->cpu) : XP_ORDER(a->time, b->time);
}

void xp_timeline_finish(struct xp_timeline *timeline)
{
	xp_sort(&timeline->samples, compare_samples);
}

void xp_timeline_free(struct xp_timeline *timeline)
{
	xp_interner_free(&timeline->rows);
	xp_interner_free(&timeline->cpus);
	free(timeline->samples.items);
}
