// SPDX-License-Identifier: GPL-2.0-or-later
#include "exits/merge.h"

enum { MAX_CPUS = 16384, FIRST_AMD_ONLY_CODE = 0x60, CPU_CHANGE_HEADER = XP_TRC_CPU_CHANGE | 2 << 28 };

/* An event has one class, and a subclass. */
static bool is_plausible(uint32_t header)
{
	const uint32_t class = header >> 16 & 0xfff;

	return class && !(class & (class - 1)) && (header & 0xf000);
}

bool xp_looks_like_trace(const uint8_t *bytes, size_t size)
{
	size_t at = 0;

	for (int i = 0; i < 4 && at + 4 <= size; i++, at += xp_trace_size((uint32_t)xp_load(bytes + at, 4)))
		if (!is_plausible((uint32_t)xp_load(bytes + at, 4)))
			return false;
	return at || !size;
}

static struct xp_trace_record decode(const uint8_t *at, uint64_t time)
{
	const uint32_t header = (uint32_t)xp_load(at, 4);
	const bool timed = header & XP_TRACE_HAS_TIME;

	return (struct xp_trace_record){xp_trace_kind(header), header, 0, timed ? xp_load(at + 4, 8) : time,
					at + (timed ? 12 : 4)};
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

static void note_vendor(struct xp_merge *merge, const uint8_t *at)
{
	const struct xp_trace_record record = decode(at, 0);

	merge->has_exits = true;
	merge->has_svm_records |= record.kind == XP_TRC_SVM_EXIT;
	merge->has_amd_codes |= (xp_trace_word(&record, 0) & UINT16_MAX) >= FIRST_AMD_ONLY_CODE;
}

/* By the records themselves, since the size that a window claims is wrong once the file is cut. */
static bool find_windows(struct xp_merge *merge, const uint8_t *at, const uint8_t *end)
{
	struct xp_trace_window window = {.at = at};
	uint32_t cpu = MAX_CPUS;

	while (end - at >= 4) {
		const uint32_t header = (uint32_t)xp_load(at, 4);
		const enum xp_trace_event kind = xp_trace_kind(header);
		const bool sound = is_plausible(header) && xp_trace_size(header) <= (size_t)(end - at);

		if (sound && kind != XP_TRC_CPU_CHANGE) {
			if (kind == XP_TRC_EXIT || kind == XP_TRC_SVM_EXIT)
				note_vendor(merge, at);
			at += xp_trace_size(header);
			continue;
		}
		window.end = at;
		if (!add_window(merge, cpu, window))
			return false;
		if (sound) {
			const struct xp_trace_record change = decode(at, 0);

			cpu = xp_trace_word(&change, 0);
			at += xp_trace_size(header);
		} else {
			const uint8_t *next =
				memmem(at + 1, (size_t)(end - at - 1), &(uint32_t){htole32(CPU_CHANGE_HEADER)}, 4);

			merge->skipped += (uint64_t)((next ? next : end) - at);
			at = next ? next : end;
		}
		window.at = at;
		window.gaps_before += !sound || cpu == XP_TRACE_GAP;
	}
	window.end = at;
	return add_window(merge, cpu, window);
}

/* Returns whether it has a record left. */
static bool look_ahead(struct xp_trace_stream *stream)
{
	stream->window += stream->windows.items[stream->window].at == stream->windows.items[stream->window].end;
	if (stream->window == stream->windows.count)
		return false;

	const struct xp_trace_window *window = &stream->windows.items[stream->window];
	const struct xp_trace_record next = decode(window->at, stream->time);

	stream->due = next.kind == XP_TRC_LOST || window->gaps_before != stream->gaps_told ? stream->time : next.time;
	return true;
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
	for (size_t i = merge->heap.count; i--;) {
		merge->heap.items[i] = (uint32_t)i;
		look_ahead(&merge->streams.items[i]);
		sift(merge, i);
	}
	return true;
}

bool xp_merge_next(struct xp_merge *merge, struct xp_trace_record *record)
{
	if (!merge->heap.count)
		return false;

	const uint32_t cpu = merge->heap.items[0];
	struct xp_trace_stream *stream = &merge->streams.items[cpu];
	struct xp_trace_window *window = &stream->windows.items[stream->window];

	*record = decode(window->at, stream->time);
	record->cpu = cpu;
	stream->time = record->time;
	if (window->gaps_before != stream->gaps_told) {
		stream->gaps_told = window->gaps_before;
		record->kind = XP_TRC_LOST;
		record->header = 0;
	} else {
		window->at += xp_trace_size(record->header);
	}
	if (!look_ahead(stream))
		merge->heap.items[0] = merge->heap.items[--merge->heap.count];
	sift(merge, 0);
	return true;
}

bool xp_merge_foresee(const struct xp_merge *merge, uint32_t cpu, uint32_t *vcpu)
{
	const struct xp_trace_stream *stream = &merge->streams.items[cpu];

	for (size_t i = stream->window;
	     i < stream->windows.count && stream->windows.items[i].gaps_before == stream->gaps_told; i++)
		for (const uint8_t *at = stream->windows.items[i].at; at < stream->windows.items[i].end;) {
			const struct xp_trace_record record = decode(at, 0);
			const bool change = record.kind == XP_TRC_RUNSTATE;

			if (record.kind == XP_TRC_LOST || (change && xp_new_state(record.header) == XP_RUNNING))
				return false;
			*vcpu = xp_trace_word(&record, 0);
			if (record.kind == XP_TRC_STILL_RUNNING ||
			    (change && xp_old_state(record.header) == XP_RUNNING))
				return true;
			at += xp_trace_size(record.header);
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
