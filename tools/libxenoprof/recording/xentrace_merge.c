// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/xentrace_merge.h"

enum { MAX_CPUS = 16384, CPU_CHANGE_HEADER = XP_TRC_CPU_CHANGE | 2 << 28 };

#define GAP_UNTOLD UINT32_MAX

bool xp_looks_like_trace(const uint8_t *bytes, size_t size)
{
	size_t at = 0;

	for (int i = 0; i < 4 && at + 4 <= size; i++, at += xp_trace_size((uint32_t)xp_load(bytes + at, 4)))
		if (!xp_trace_is_plausible((uint32_t)xp_load(bytes + at, 4)))
			return false;
	return at || !size;
}

static bool is_whole_record(const uint8_t *at, const uint8_t *end)
{
	const uint32_t header = end - at >= 4 ? (uint32_t)xp_load(at, 4) : 0;

	return xp_trace_is_plausible(header) && xp_trace_size(header) <= (size_t)(end - at);
}

static bool belongs_in_window(const uint8_t *at, const uint8_t *end)
{
	return is_whole_record(at, end) && xp_trace_kind((uint32_t)xp_load(at, 4)) != XP_TRC_CPU_CHANGE;
}

static bool add_window(struct xp_merge *merge, uint32_t cpu, struct xp_trace_window window)
{
	if (window.at == window.end)
		return true;

	const uint32_t index = xp_intern(&merge->cpus, &(uint32_t){MIN(cpu, MAX_CPUS)}, sizeof(cpu));

	if (index == XP_NONE || (index == merge->streams.count && !xp_push(&merge->streams)))
		return false;

	struct xp_trace_stream *stream = &merge->streams.items[index];
	struct xp_trace_window *slot = xp_push(&stream->windows);

	if (slot)
		*slot = window;
	return slot;
}

/* The size that a window claims is wrong once the file is cut, so it counts only if the next window bears it out. */
static const uint8_t *end_of_window(const uint8_t *at, const uint8_t *end, size_t claimed)
{
	const size_t left = (size_t)(end - at);

	if (claimed == left || (claimed + 4 <= left && xp_load(at + claimed, 4) == CPU_CHANGE_HEADER))
		return at + claimed;
	while (belongs_in_window(at, end))
		at += xp_trace_size((uint32_t)xp_load(at, 4));
	return at;
}

static bool find_windows(struct xp_merge *merge, const uint8_t *at, const uint8_t *end)
{
	uint32_t cpu = MAX_CPUS, gaps = 0, claimed = 0;

	for (;;) {
		const struct xp_trace_window window = {at, end_of_window(at, end, claimed), gaps};

		if (!add_window(merge, cpu, window))
			return false;
		at = window.end;
		if (end - at < 4)
			return true;
		if (is_whole_record(at, end)) {
			const struct xp_trace_record change = xp_trace_decode(at, 0, 0);

			cpu = xp_trace_word(&change, 0);
			claimed = xp_trace_word(&change, 1);
			gaps += cpu == XP_TRACE_GAP;
			at += xp_trace_size(change.header);
		} else {
			const uint8_t *next =
				memmem(at + 1, (size_t)(end - at - 1), &(uint32_t){htole32(CPU_CHANGE_HEADER)}, 4);

			merge->skipped += (uint64_t)((next ? next : end) - at);
			at = next ? next : end;
			claimed = 0;
			gaps++;
		}
	}
}

/* Returns whether it has a record left. Damage costs the rest of its window. */
static bool look_ahead(struct xp_merge *merge, struct xp_trace_stream *stream)
{
	for (; stream->window < stream->windows.count; stream->window++) {
		const struct xp_trace_window *window = &stream->windows.items[stream->window];

		if (belongs_in_window(window->at, window->end)) {
			const struct xp_trace_record next = xp_trace_decode(window->at, 0, stream->time);
			const bool is_gap = next.kind == XP_TRC_LOST || window->gaps_before != stream->gaps_told;

			stream->due = is_gap ? stream->time : next.time;
			return true;
		}
		merge->skipped += (uint64_t)(window->end - window->at);
		if (window->at != window->end)
			stream->gaps_told = GAP_UNTOLD;
	}
	return false;
}

static void sift(struct xp_merge *merge, size_t at)
{
	uint32_t *heap = merge->heap.items;
	const struct xp_trace_stream *streams = merge->streams.items;

	for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
		const uint32_t parent = heap[at];

		child += child + 1 < merge->heap.count && streams[heap[child + 1]].due < streams[heap[child]].due;
		if (streams[parent].due <= streams[heap[child]].due)
			break;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

bool xp_merge_open(struct xp_merge *merge, const uint8_t *bytes, size_t size)
{
	*merge = (struct xp_merge){0};
	if ((size && !find_windows(merge, bytes, bytes + size)) || !xp_resize(&merge->heap, merge->streams.count))
		return false;
	merge->heap.count = 0;
	for (uint32_t cpu = 0; cpu < merge->streams.count; cpu++)
		if (look_ahead(merge, &merge->streams.items[cpu]))
			merge->heap.items[merge->heap.count++] = cpu;
	for (size_t i = merge->heap.count; i--;)
		sift(merge, i);
	return true;
}

static void end_turn(struct xp_merge *merge)
{
	struct xp_trace_stream *stream = &merge->streams.items[merge->turn.cpu];

	stream->windows.items[stream->window].at = merge->turn.at;
	stream->time = merge->turn.time;
	merge->turn = (struct xp_trace_turn){0};
	if (!look_ahead(merge, stream))
		merge->heap.items[0] = merge->heap.items[--merge->heap.count];
	sift(merge, 0);
}

bool xp_merge_next_turn(struct xp_merge *merge, struct xp_trace_record *record)
{
	if (merge->turn.at)
		end_turn(merge);
	if (!merge->heap.count)
		return false;

	const uint32_t cpu = merge->heap.items[0];
	struct xp_trace_stream *stream = &merge->streams.items[cpu];
	const struct xp_trace_window *window = &stream->windows.items[stream->window];

	*record = xp_trace_decode(window->at, cpu, stream->time);
	merge->turn = (struct xp_trace_turn){window->at, window->end, record->time, UINT64_MAX, cpu};
	for (size_t child = 1; child <= 2 && child < merge->heap.count; child++)
		merge->turn.until = MIN(merge->turn.until, merge->streams.items[merge->heap.items[child]].due);
	if (window->gaps_before != stream->gaps_told) {
		stream->gaps_told = window->gaps_before;
		record->kind = XP_TRC_LOST;
		record->header = 0;
	} else {
		merge->turn.at += xp_trace_size(record->header);
	}
	return true;
}

bool xp_merge_foresee(const struct xp_merge *merge, uint32_t *vcpu)
{
	const struct xp_trace_stream *stream = &merge->streams.items[merge->turn.cpu];

	for (size_t i = stream->window;
	     i < stream->windows.count && stream->windows.items[i].gaps_before == stream->gaps_told; i++) {
		const struct xp_trace_window *window = &stream->windows.items[i];

		for (const uint8_t *at = i == stream->window ? merge->turn.at : window->at; at < window->end;) {
			if (!belongs_in_window(at, window->end))
				return false;

			const struct xp_trace_record record = xp_trace_decode(at, 0, 0);
			const bool change = record.kind == XP_TRC_RUNSTATE;

			if (record.kind == XP_TRC_LOST || (change && xp_new_state(record.header) == XP_RUNNING))
				return false;
			*vcpu = xp_trace_word(&record, 0);
			if (record.kind == XP_TRC_STILL_RUNNING ||
			    (change && xp_old_state(record.header) == XP_RUNNING))
				return true;
			at += xp_trace_size(record.header);
		}
	}
	return false;
}

void xp_merge_close(struct xp_merge *merge)
{
	xp_each (stream, &merge->streams)
		free(stream->windows.items);
	free(merge->streams.items);
	free(merge->heap.items);
	xp_interner_free(&merge->cpus);
}
