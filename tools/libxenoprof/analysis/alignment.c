// SPDX-License-Identifier: GPL-2.0-or-later
/* Each sample votes for the shifts that would put it within a stretch of running, and the most votes win. */
#include "analysis/alignment.h"

#define MOST_SHIFT_NS (INT64_C(250) * 1000 * 1000)

enum { MOST_VOTERS = 2000, MOST_EDGES = 1 << 21 };
/* A shift must fit most voters, and clearly more than no shift does. */
enum { LEAST_FIT_PERCENT = 80, LEAST_GAIN_PERCENT = 5, LEAST_GAIN = 5 };

/* Where a sample's range of shifts begins or ends. */
struct edge {
	int32_t shift, change;
};

/* The votes of one recording. */
struct ballot {
	const struct xp_timeline *timeline;
	XP_VECTOR(struct edge) edges;
	size_t nr_voters;
};

static bool is_within(const struct xp_interval *part, uint64_t time)
{
	return time >= part->from && time < part->until;
}

/* The first that is of this vCPU and ends after the time, or else of a later vCPU. */
static size_t find_stretch(const struct xp_timeline *timeline, uint32_t domain, uint16_t vcpu, uint64_t time)
{
	size_t low = 0;
	size_t high = timeline->stretches.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct xp_state_time *stretch = &timeline->stretches.items[middle];
		int order = XP_ORDER(stretch->domain, domain);

		if (!order)
			order = XP_ORDER(stretch->vcpu, vcpu);
		if (order < 0 || (!order && stretch->until <= time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* At the shift that would bring that moment to the sample's time. */
static void add_edge(struct ballot *ballot, uint64_t moment, uint64_t time, int32_t change)
{
	const int32_t distance = (int32_t)MIN(MAX(moment, time) - MIN(moment, time), (uint64_t)MOST_SHIFT_NS);
	struct edge *edge = xp_push(&ballot->edges);

	if (edge)
		*edge = (struct edge){.shift = time >= moment ? distance : -distance, .change = change};
}

static void vote(struct ballot *ballot, const struct xp_timed_sample *sample, uint32_t domain)
{
	const struct xp_timeline *timeline = ballot->timeline;
	const uint64_t earliest = xp_rebase(sample->time, MOST_SHIFT_NS, 0);
	const uint64_t latest = xp_saturating_sum(sample->time, MOST_SHIFT_NS);

	ballot->nr_voters++;
	for (size_t i = find_stretch(timeline, domain, sample->vcpu, earliest); i < timeline->stretches.count; i++) {
		const struct xp_state_time *stretch = &timeline->stretches.items[i];

		if (stretch->domain != domain || stretch->vcpu != sample->vcpu || stretch->since >= latest)
			break;
		if (stretch->state != XP_STATE_RUNNING)
			continue;
		add_edge(ballot, stretch->until, sample->time, 1);
		add_edge(ballot, stretch->since, sample->time, -1);
	}
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left;
	const struct edge *b = right;

	return XP_ORDER(a->shift, b->shift);
}

/* The middle of the best range of shifts; of equal ones, the nearest. 0 unless that is convincing. */
static int32_t count_votes(struct ballot *ballot)
{
	int64_t votes = 0;
	int64_t unshifted = 0;
	int64_t most = 0;
	int32_t best = 0;

	xp_sort(&ballot->edges, compare_edges);
	for (size_t i = 0; i + 1 < ballot->edges.count; i++) {
		const int32_t from = ballot->edges.items[i].shift;
		const int32_t until = ballot->edges.items[i + 1].shift;
		const int32_t middle = from + (until - from) / 2;

		votes += ballot->edges.items[i].change;
		if (from < 0 && until >= 0)
			unshifted = votes;
		if (from < until && (votes > most || (votes == most && abs(middle) < abs(best)))) {
			most = votes;
			best = middle;
		}
	}

	const int64_t nr_voters = (int64_t)ballot->nr_voters;
	const bool fits = 100 * most >= LEAST_FIT_PERCENT * nr_voters;
	const bool gains = most - unshifted >= MAX(LEAST_GAIN_PERCENT * nr_voters / 100, LEAST_GAIN);

	return fits && gains ? best : 0;
}

static int32_t find_shift(const struct xp_timeline *timeline, const struct xp_interval *part,
			  const struct xp_profile *profile)
{
	struct ballot ballot = {.timeline = timeline};
	const size_t stride = timeline->samples.count / timeline->parts.count / MOST_VOTERS + 1;

	for (size_t i = 0; i < timeline->samples.count && ballot.edges.count < MOST_EDGES; i += stride) {
		const struct xp_timed_sample *sample = &timeline->samples.items[i];

		if (is_within(part, sample->time))
			vote(&ballot, sample, xp_context_of(&profile->rows, sample->row)->of[XP_KEY_DOMAIN]);
	}

	const int32_t shift = count_votes(&ballot);

	free(ballot.edges.items);
	return shift;
}

static uint64_t shifted(uint64_t time, int32_t shift)
{
	return shift < 0 ? xp_rebase(time, (uint64_t)-shift, 0) : xp_saturating_sum(time, (uint64_t)shift);
}

/* Two recordings' stretches may come to overlap, and then the later gives way. */
static void move_stretches(struct xp_timeline *timeline, const int32_t *shifts)
{
	const struct xp_state_time *last = NULL;

	xp_each (stretch, &timeline->stretches) {
		const size_t nr_begun = xp_count_up_to(&timeline->parts, from, stretch->since);
		const int32_t shift = shifts[MAX(nr_begun, 1) - 1];
		const bool is_same_vcpu = last && last->domain == stretch->domain && last->vcpu == stretch->vcpu;
		const uint64_t since = shifted(stretch->since, shift);
		const uint64_t until = shifted(stretch->until, shift);

		stretch->since = MAX(since, is_same_vcpu ? last->until : 0);
		stretch->until = MAX(until, stretch->since);
		last = stretch;
	}
}

static int compare_parts(const void *left, const void *right)
{
	const struct xp_interval *a = left;
	const struct xp_interval *b = right;

	return XP_ORDER(a->from, b->from);
}

void xp_align_stretches(struct xp_timeline *timeline, const struct xp_profile *profile)
{
	if (!timeline->stretches.count || !timeline->parts.count)
		return;

	int32_t *shifts = xp_alloc_array(timeline->parts.count, sizeof(*shifts));

	if (shifts) {
		xp_sort(&timeline->parts, compare_parts);
		for (size_t i = 0; i < timeline->parts.count; i++)
			shifts[i] = find_shift(timeline, &timeline->parts.items[i], profile);
		move_stretches(timeline, shifts);
	}
	free(shifts);
}
