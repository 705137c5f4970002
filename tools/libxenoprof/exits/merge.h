/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the records of all CPUs in the order of their times. The bytes may be cut anywhere, or hostile. */
#ifndef XP_MERGE_H
#define XP_MERGE_H

#include "exits/trace.h"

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

struct xp_merge {
	struct xp_interner cpus;
	XP_VECTOR(struct xp_trace_stream) streams;
	XP_VECTOR(uint32_t) heap;
	uint64_t skipped; /* bytes that were no records */
	bool has_svm_records, has_amd_codes, has_exits;
};

bool xp_looks_like_trace(const uint8_t *bytes, size_t size);
/* False if out of memory. */
bool xp_merge_open(struct xp_merge *merge, const uint8_t *bytes, size_t size);
/* A mark of lost records comes as the gap begins, with the time at which it ends. */
bool xp_merge_next(struct xp_merge *merge, struct xp_trace_record *record);
/* The word that names the vCPU now on that CPU, if what follows there shows it. */
bool xp_merge_foresee(const struct xp_merge *merge, uint32_t cpu, uint32_t *vcpu);
void xp_merge_close(struct xp_merge *merge);

#endif
