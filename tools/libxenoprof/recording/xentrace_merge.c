// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the windows of a Xen trace, and decides whose turn it is. */
#include "recording/xentrace_merge.h"

enum {
	HEADER_SIZE = sizeof(uint32_t),
	/* CPUs from this number on, and records before the first window, count as one CPU. */
	OTHER_CPU = 16384,
	RECORDS_TO_PROBE = 4,
	XEN_RUNSTATE_RUNNING = 0,
};

/* The CPU of the empty window that xp_trace_put_gap() writes. */
#define GAP_CPU UINT32_MAX
/* For gaps_reported: it differs from every window's gaps_before. */
#define GAP_PENDING UINT32_MAX

bool xp_looks_like_trace(const uint8_t *bytes, size_t size)
{
	size_t at = 0;

	if (size < HEADER_SIZE)
		return size == 0;
	for (int i = 0; i < RECORDS_TO_PROBE && at + HEADER_SIZE <= size; i++) {
		const uint32_t header = xp_trace_header_at(bytes + at);

		if (!xp_trace_is_plausible(header))
			return false;
		at += xp_trace_size(header);
	}
	return true;
}

void xp_trace_put_gap(struct xp_buffer *trace)
{
	const uint32_t window[] = {htole32(XP_TRACE_WINDOW_HEADER), htole32(GAP_CPU), 0};

	xp_put(trace, window, sizeof(window));
}

static struct xp_trace_record read_record(const uint8_t *at, uint32_t cpu, uint64_t last_time)
{
	return xp_trace_record_at(at, xp_trace_header_at(at), cpu, last_time);
}

static bool is_whole_record(const uint8_t *at, const uint8_t *end)
{
	if (end - at < HEADER_SIZE)
		return false;

	const uint32_t header = xp_trace_header_at(at);

	return xp_trace_is_plausible(header) && xp_trace_size(header) <= (size_t)(end - at);
}

static bool belongs_in_window(const uint8_t *at, const uint8_t *end)
{
	return is_whole_record(at, end) && xp_trace_kind(xp_trace_header_at(at)) != XP_TRC_CPU_CHANGE;
}

static bool add_window(struct xp_merge *merge, uint32_t cpu, const struct xp_trace_window *window)
{
	if (window->at == window->end)
		return true;

	const uint32_t id = MIN(cpu, OTHER_CPU);
	const uint32_t index = xp_intern(&merge->cpu_ids, &id, sizeof(id));

	if (index == XP_NONE)
		return false;
	if (index == merge->cpus.count && !xp_push(&merge->cpus))
		return false;

	struct xp_trace_window *slot = xp_push(&merge->cpus.items[index].windows);

	if (!slot)
		return false;
	*slot = *window;
	return true;
}

/* The size that a window claims is wrong once the file is cut, so it counts only if what follows bears it out. */
static const uint8_t *find_window_end(const uint8_t *at, const uint8_t *end, size_t claimed_size)
{
	const size_t left = (size_t)(end - at);

	if (claimed_size == left)
		return end;
	if (claimed_size + HEADER_SIZE <= left && xp_trace_header_at(at + claimed_size) == XP_TRACE_WINDOW_HEADER)
		return at + claimed_size;
	while (belongs_in_window(at, end))
		at += xp_trace_size(xp_trace_header_at(at));
	return at;
}

/* Returns the start of the next window, or the end. */
static const uint8_t *skip_damage(struct xp_merge *merge, const uint8_t *at, const uint8_t *end)
{
	const uint32_t header = htole32(XP_TRACE_WINDOW_HEADER);
	const uint8_t *next = memmem(at + 1, (size_t)(end - at - 1), &header, sizeof(header));

	if (!next)
		next = end;
	merge->skipped_bytes += (uint64_t)(next - at);
	return next;
}

static bool find_windows(struct xp_merge *merge, const uint8_t *at, const uint8_t *end)
{
	uint32_t cpu = OTHER_CPU;
	uint32_t claimed_size = 0;
	uint32_t nr_gaps = 0;

	for (;;) {
		const struct xp_trace_window window = {
			.at = at,
			.end = find_window_end(at, end, claimed_size),
			.gaps_before = nr_gaps,
		};

		if (!add_window(merge, cpu, &window))
			return false;
		at = window.end;
		if (end - at < HEADER_SIZE)
			return true;

		/* A window ends only at a CPU_CHANGE or at damage. */
		if (is_whole_record(at, end)) {
			const struct xp_trace_record change = read_record(at, 0, 0);

			cpu = xp_trace_word(&change, 0);
			claimed_size = xp_trace_word(&change, 1);
			if (cpu == GAP_CPU)
				nr_gaps++;
			at += xp_trace_size(change.header);
		} else {
			at = skip_damage(merge, at, end);
			claimed_size = 0;
			nr_gaps++;
		}
	}
}

/* Move on to the CPU's next sound record, and set next_time. False if it has none. */
static bool find_next_record(struct xp_merge *merge, struct xp_trace_cpu *cpu)
{
	for (; cpu->window < cpu->windows.count; cpu->window++) {
		const struct xp_trace_window *window = &cpu->windows.items[cpu->window];

		if (belongs_in_window(window->at, window->end)) {
			const struct xp_trace_record next = read_record(window->at, 0, cpu->last_time);
			const bool is_gap =
				xp_trace_kind(next.header) == XP_TRC_LOST || window->gaps_before != cpu->gaps_reported;

			/* A gap must be known before the other CPUs' records of that time are read. */
			cpu->next_time = is_gap ? cpu->last_time : next.time;
			return true;
		}
		/* Damage costs the rest of its window. */
		if (window->at != window->end) {
			merge->skipped_bytes += (uint64_t)(window->end - window->at);
			cpu->gaps_reported = GAP_PENDING;
		}
	}
	return false;
}

static uint64_t next_time_at(const struct xp_merge *merge, size_t place)
{
	return merge->cpus.items[merge->heap.items[place]].next_time;
}

static void sift_down(struct xp_merge *merge, size_t place)
{
	uint32_t *heap = merge->heap.items;

	for (size_t child = 2 * place + 1; child < merge->heap.count; child = 2 * place + 1) {
		const uint32_t parent = heap[place];

		if (child + 1 < merge->heap.count && next_time_at(merge, child + 1) < next_time_at(merge, child))
			child++;
		if (next_time_at(merge, place) <= next_time_at(merge, child))
			break;
		heap[place] = heap[child];
		heap[child] = parent;
		place = child;
	}
}

bool xp_merge_open(struct xp_merge *merge, const uint8_t *bytes, size_t size)
{
	*merge = (struct xp_merge){0};
	if (size && !find_windows(merge, bytes, bytes + size))
		return false;

	for (uint32_t cpu = 0; cpu < merge->cpus.count; cpu++) {
		if (!find_next_record(merge, &merge->cpus.items[cpu]))
			continue;

		uint32_t *slot = xp_push(&merge->heap);

		if (!slot)
			return false;
		*slot = cpu;
	}
	for (size_t place = merge->heap.count; place > 0; place--)
		sift_down(merge, place - 1);
	return true;
}

static void end_turn(struct xp_merge *merge)
{
	struct xp_trace_cpu *cpu = &merge->cpus.items[merge->turn.cpu];

	cpu->windows.items[cpu->window].at = merge->turn.at;
	cpu->last_time = merge->turn.time;
	if (!find_next_record(merge, cpu)) {
		merge->heap.count--;
		merge->heap.items[0] = merge->heap.items[merge->heap.count];
	}
	sift_down(merge, 0);
}

/* The second earliest of the heap is one of the top's two children. */
static uint64_t next_time_of_others(const struct xp_merge *merge)
{
	uint64_t time = XP_FOREVER;

	for (size_t child = 1; child <= 2 && child < merge->heap.count; child++)
		time = MIN(time, next_time_at(merge, child));
	return time;
}

bool xp_merge_next_turn(struct xp_merge *merge, struct xp_trace_record *record)
{
	if (merge->turn.at)
		end_turn(merge);
	if (!merge->heap.count) {
		merge->turn = (struct xp_trace_turn){0};
		return false;
	}

	const uint32_t index = merge->heap.items[0];
	struct xp_trace_cpu *cpu = &merge->cpus.items[index];
	const struct xp_trace_window *window = &cpu->windows.items[cpu->window];

	*record = read_record(window->at, index, cpu->last_time);
	merge->turn = (struct xp_trace_turn){
		.at = window->at,
		.end = window->end,
		.time = record->time,
		.until = next_time_of_others(merge),
		.cpu = index,
	};
	if (window->gaps_before != cpu->gaps_reported) {
		/* The record only lends its time to the gap, and is itself taken next. */
		cpu->gaps_reported = window->gaps_before;
		record->header = XP_TRC_LOST;
	} else {
		merge->turn.at += xp_trace_size(record->header);
	}
	return true;
}

/* What a later record of a CPU's says about the vCPU that is running there now. */
enum clue { CLUE_NONE, CLUE_NAMES_IT, CLUE_TOO_LATE };

static enum clue clue_in(uint32_t header)
{
	switch (xp_trace_kind(header)) {
	case XP_TRC_LOST:
		return CLUE_TOO_LATE;
	case XP_TRC_STILL_RUNNING:
		return CLUE_NAMES_IT;
	case XP_TRC_RUNSTATE:
		if (xp_trace_new_state(header) == XEN_RUNSTATE_RUNNING)
			return CLUE_TOO_LATE;
		return xp_trace_old_state(header) == XEN_RUNSTATE_RUNNING ? CLUE_NAMES_IT : CLUE_NONE;
	default:
		return CLUE_NONE;
	}
}

static enum clue find_clue(const uint8_t *at, const uint8_t *end, uint32_t *word)
{
	while (at < end) {
		if (!belongs_in_window(at, end))
			return CLUE_TOO_LATE;

		const struct xp_trace_record record = read_record(at, 0, 0);
		const enum clue clue = clue_in(record.header);

		if (clue != CLUE_NONE) {
			*word = xp_trace_word(&record, 0);
			return clue;
		}
		at += xp_trace_size(record.header);
	}
	return CLUE_NONE;
}

bool xp_merge_peek_vcpu(const struct xp_merge *merge, uint32_t *word)
{
	const struct xp_trace_cpu *cpu = &merge->cpus.items[merge->turn.cpu];

	for (size_t i = cpu->window; i < cpu->windows.count; i++) {
		const struct xp_trace_window *window = &cpu->windows.items[i];

		if (window->gaps_before != cpu->gaps_reported)
			return false;

		const enum clue clue = find_clue(i == cpu->window ? merge->turn.at : window->at, window->end, word);

		if (clue != CLUE_NONE)
			return clue == CLUE_NAMES_IT;
	}
	return false;
}

void xp_merge_close(struct xp_merge *merge)
{
	xp_interner_free(&merge->cpu_ids);
	xp_each (cpu, &merge->cpus)
		free(cpu->windows.items);
	free(merge->cpus.items);
	free(merge->heap.items);
}
