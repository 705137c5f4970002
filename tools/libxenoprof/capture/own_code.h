/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the hot code of the recorder's own domain, where a report would not find it as it ran. */
#ifndef XP_CAPTURE_OWN_CODE_H
#define XP_CAPTURE_OWN_CODE_H

#include "base/proc.h"
#include "capture/heat.h"

struct xp_sink;

/* One that is all zero is empty. */
struct xp_own_code {
	struct xp_heat of_kernel, of_processes;
	XP_VECTOR(uint8_t) files; /* by the host's number: whether a report will find it */
	bool lacks_kcore;
};

/* The PC of a sample in a process. */
struct xp_process_code {
	uint32_t pid;
	uint64_t address;
	const struct xp_mapping *mapping;
};

/* Whether no file with that code is at the mapping's path. */
bool xp_own_code_lacks_file(struct xp_sink *sink, const struct xp_mapping *mapping);
/* For a sample in such a mapping. A time in the recording is xp_monotonic_ns() + clock_offset. */
void xp_own_code_note_process(struct xp_sink *sink, const struct xp_proc *proc, struct xp_process_code sampled,
			      uint64_t clock_offset);
/* For any sample of this domain. */
void xp_own_code_note_kernel(struct xp_sink *sink, const struct xp_site *site, uint64_t time);
/* For a function that the kernel has generated. */
void xp_own_code_note_generated(struct xp_sink *sink, struct xp_code_span function, uint64_t loaded_at, uint64_t time);
/* For a new file, and when the host has renumbered its files. It frees all. */
void xp_own_code_clear(struct xp_own_code *code);

#endif
