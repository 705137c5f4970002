/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the records of all CPUs in the order of their times. The bytes may be cut anywhere, or hostile. */
#ifndef XP_MERGE_H
#define XP_MERGE_H

#include "recording/xentrace.h"

/* As the CPU of a CPU_CHANGE: records of every CPU may be missing here. */
#define XP_TRACE_GAP UINT32_MAX

struct xp_trace_record {
	enum xp_trace_event kind;
	uint32_t header;
	uint32_t cpu; /* numbered from 0 in the order in which they appear */
	uint64_t time;
	const uint8_t *words;
};

static inline uint32_t xp_trace_word(const struct xp_trace_record *record, unsigned int index)
{
	return index < xp_trace_words(record->header) ? (uint32_t)xp_load(record->words + 4 * (size_t)index, 4) : 0;
}

static inline struct xp_trace_record xp_trace_decode(const uint8_t *at, uint32_t cpu, uint64_t last_time)
{
	const uint32_t header = (uint32_t)xp_load(at, 4);
	const bool timed = header & XP_TRACE_HAS_TIME;

	return (struct xp_trace_record){xp_trace_kind(header), header, cpu, timed ? xp_load(at + 4, 8) : last_time,
					at + (timed ? 12 : 4)};
}

/* Its records are checked as they are read. */
struct xp_trace_window {
	const uint8_t *at, *end;
	uint32_t gaps_before;
};

struct xp_trace_stream {
	XP_VECTOR(struct xp_trace_window) windows;
	size_t window;
	uint32_t gaps_told;
	uint64_t time, due; /* of its last record, and of its next */
};

/* The stream on top of the heap, while its records come before those of every other. */
struct xp_trace_turn {
	const uint8_t *at, *end; /* NULL if it is no stream's turn */
	uint64_t time, until;
	uint32_t cpu;
};

struct xp_merge {
	struct xp_trace_turn turn;
	struct xp_interner cpus;
	XP_VECTOR(struct xp_trace_stream) streams;
	XP_VECTOR(uint32_t) heap;
	uint64_t skipped; /* bytes that were no records */
};

bool xp_looks_like_trace(const uint8_t *bytes, size_t size);
/* False if out of memory. */
bool xp_merge_open(struct xp_merge *merge, const uint8_t *bytes, size_t size);
bool xp_merge_next_turn(struct xp_merge *merge, struct xp_trace_record *record);

/* A mark of lost records comes as the gap begins, with the time at which it ends. */
static inline bool xp_merge_next(struct xp_merge *merge, struct xp_trace_record *record)
{
	enum { PREFETCH_BYTES = 4096 };
	struct xp_trace_turn *turn = &merge->turn;

	if (turn->at && turn->end - turn->at >= XP_TRACE_MAX_SIZE) {
		*record = xp_trace_decode(turn->at, turn->cpu, turn->time);
		if (record->time <= turn->until && xp_trace_is_plausible(record->header) &&
		    xp_trace_class(record->header) != xp_trace_class(XP_TRC_LOST)) {
			if (turn->end - turn->at > PREFETCH_BYTES)
				__builtin_prefetch(turn->at + PREFETCH_BYTES, 0, 0);
			turn->time = record->time;
			turn->at += xp_trace_size(record->header);
			return true;
		}
	}

	struct xp_trace_record first; /* so that the caller's can stay in registers */

	if (!xp_merge_next_turn(merge, &first))
		return false;
	*record = first;
	return true;
}

/* The word that names the vCPU on the last record's CPU, if what follows there shows it. */
bool xp_merge_foresee(const struct xp_merge *merge, uint32_t *vcpu);
void xp_merge_close(struct xp_merge *merge);

#endif
