/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the records of all CPUs of a Xen trace in the order of their times. The bytes may be cut anywhere, or hostile.
 *
 * Each CPU's own records are in order already, so this is a merge, with a heap of CPUs. The CPU on top has a turn:
 * its records are taken with no further work for as long as they come before the next of every other CPU.
 */
#ifndef XP_RECORDING_XENTRACE_MERGE_H
#define XP_RECORDING_XENTRACE_MERGE_H

#include "recording/xentrace.h"

/* One record, which points into the trace. */
struct xp_trace_record {
	uint32_t header;
	uint32_t cpu;  /* numbered from 0 in the order in which they appear */
	uint64_t time; /* its own, or else that of the CPU's record before it */
	const uint8_t *words;
};

/* The unread records of one window. They are checked only as they are read. */
struct xp_trace_window {
	const uint8_t *at, *end;
	uint32_t gaps_before; /* places earlier in the trace where records of any CPU may be missing */
};

/* One CPU's records, and how far they have been read. */
struct xp_trace_cpu {
	XP_VECTOR(struct xp_trace_window) windows;
	size_t window;
	uint32_t gaps_reported; /* a window whose gaps_before differs begins with a gap */
	uint64_t last_time, next_time;
};

/* The turn of the CPU on top of the heap. */
struct xp_trace_turn {
	const uint8_t *at, *end; /* the rest of its window; both NULL before the first turn and after the last */
	uint64_t time;		 /* of its last record */
	uint64_t until;		 /* the earliest next_time of the other CPUs */
	uint32_t cpu;
};

/* A trace that is being read. */
struct xp_merge {
	struct xp_trace_turn turn;
	struct xp_interner cpu_ids;
	XP_VECTOR(struct xp_trace_cpu) cpus; /* as numbered by cpu_ids */
	XP_VECTOR(uint32_t) heap;	     /* the CPUs that have records left, by next_time */
	uint64_t skipped_bytes;
};

/* The bytes must outlive it. False if memory has run out; close it even then. */
bool xp_merge_open(struct xp_merge *merge, const uint8_t *bytes, size_t size);
/*
 * End the turn, and take the first record of the next. False at the end of the trace.
 *
 * A gap comes as an XP_TRC_LOST, in the place where it begins and with the time at which it ends. One that Xen
 * itself did not record, such as damage, has no words.
 */
bool xp_merge_next_turn(struct xp_merge *merge, struct xp_trace_record *record);
/* The scheduler's word for the vCPU that is running on the turn's CPU, if the records that follow there show it. */
bool xp_merge_peek_vcpu(const struct xp_merge *merge, uint32_t *word);
void xp_merge_close(struct xp_merge *merge);

/* Whether the first few records make sense. */
bool xp_looks_like_trace(const uint8_t *bytes, size_t size);
/* Append a mark that records of every CPU may be missing here. */
void xp_trace_put_gap(struct xp_buffer *trace);

static inline uint32_t xp_trace_header_at(const uint8_t *at)
{
	return (uint32_t)xp_load(at, sizeof(uint32_t));
}

/* The record that begins with that header. All of it must be there. */
static inline struct xp_trace_record xp_trace_record_at(const uint8_t *at, uint32_t header, uint32_t cpu,
							uint64_t last_time)
{
	struct xp_trace_record record = {
		.header = header,
		.cpu = cpu,
		.time = last_time,
		.words = at + sizeof(record.header),
	};

	if (record.header & XP_TRACE_HAS_TIME) {
		record.time = xp_load(record.words, sizeof(record.time));
		record.words += sizeof(record.time);
	}
	return record;
}

/* A word that the record does not have is 0. */
static inline uint32_t xp_trace_word(const struct xp_trace_record *record, unsigned int index)
{
	if (index >= xp_trace_words(record->header))
		return 0;
	return (uint32_t)xp_load(record->words + index * sizeof(uint32_t), sizeof(uint32_t));
}

/* The two of an XP_TRC_RUNSTATE, by Xen's numbers. In an XP_TRC_STILL_RUNNING both are 0, which is "running". */
static inline unsigned int xp_trace_old_state(uint32_t header)
{
	return header >> 8 & 0xf;
}

static inline unsigned int xp_trace_new_state(uint32_t header)
{
	return header >> 4 & 0xf;
}

/* The header of the turn's next record. It is 0, which no record has, near the end of the window. */
static inline uint32_t xp_trace_turn_peek(const struct xp_trace_turn *turn)
{
	enum { PREFETCH_DISTANCE = 4096 };
	const size_t left = (uintptr_t)turn->end - (uintptr_t)turn->at;

	if (left > PREFETCH_DISTANCE)
		__builtin_prefetch(turn->at + PREFETCH_DISTANCE, 0, 0);
	else if (left < XP_TRACE_MAX_SIZE)
		return 0;
	return xp_trace_header_at(turn->at);
}

/* Take the record of that header. False if the turn is over, or the record needs the care of xp_merge_next_turn(). */
static inline bool xp_trace_turn_take(struct xp_trace_turn *turn, uint32_t header, struct xp_trace_record *record)
{
	if (!xp_trace_is_plausible(header) || xp_trace_class(header) == xp_trace_class(XP_TRC_LOST))
		return false;
	*record = xp_trace_record_at(turn->at, header, turn->cpu, turn->time);
	if (record->time > turn->until)
		return false;
	turn->time = record->time;
	turn->at += xp_trace_size(header);
	return true;
}

#endif
