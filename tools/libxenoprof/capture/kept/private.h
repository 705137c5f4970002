/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share. */
#ifndef XP_CAPTURE_KEPT_PRIVATE_H
#define XP_CAPTURE_KEPT_PRIVATE_H

#include "capture/kept/kept.h"
#include "capture/kept/reader.h"
#include "unwind/mapped_files.h"
#include "unwind/recent_mappings.h"

enum { XP_SEEN_BITS = 12, XP_NR_PID_BUCKETS = 1024 };

/* What one file of the recording needs of a program or a perf map. */
struct xp_wants {
	struct xp_interner places; /* offsets or addresses */
	size_t nr_asked;	   /* of those */
	struct xp_interner written;
	uint64_t *known; /* of a program: a bit for each offset, set only if it is among the places */
	size_t nr_known_bits;
	unsigned int nr_samples; /* until it has those bits */
	uint64_t earliest_time;	 /* of the samples */
	uint64_t last_order;	 /* of a map's lines that those places have been asked about */
};

/* What programs and perf maps have in common. */
struct xp_subject {
	struct xp_kept *kept;
	uint64_t id;
	uint64_t life; /* of the reader that has been given it, or 0 */
	unsigned int nr_pending;
	bool has_failed;
	struct xp_wants wants[2]; /* of the current file and the outgoing one, by their serial numbers */
};

/* An address of a process that needs no more attention. */
struct xp_seen_address {
	uint64_t address, from;
	uint32_t pid, stamp;
	bool lacks_file; /* so its samples are still counted, for its code to be kept */
};

/* All that is being kept. */
struct xp_kept {
	struct xp_sink *sink;
	uint64_t clock_offset, began;
	struct xp_symbol_reader reader;
	uint64_t last_id;
	struct xp_mapped_files files;
	XP_VECTOR(struct xp_kept_program *) programs, by_file; /* the second by the host's file number, or NULL */
	XP_VECTOR(struct xp_kept_map *) maps;
	struct xp_interner hidden; /* pids */

	struct xp_recent_mappings mappings;
	uint64_t seen_in; /* the serial number of the file that the cache is for */
	struct xp_seen_address seen[1 << XP_SEEN_BITS];
	uint32_t stamps[XP_NR_PID_BUCKETS]; /* each grows with a change to any of its processes */
};

/* subject.c */

void xp_subject_init(struct xp_subject *subject, struct xp_kept *kept);
/* For the file that is taking the samples. */
void xp_subject_want(struct xp_subject *subject, uint64_t place, uint64_t time);
bool xp_subject_has_wants(const struct xp_subject *subject);
/* Whether the reader that runs now has been given its file. */
bool xp_subject_is_read(const struct xp_subject *subject);
/* Give the reader its file. Takes over the descriptors. */
bool xp_subject_read(struct xp_subject *subject, struct xp_request *request);
/* Ask about a file's places from first up to end. Returns how far it came. */
size_t xp_subject_ask(struct xp_subject *subject, struct xp_request_head head, struct xp_asker asker, size_t first,
		      size_t end);
/* Whether that is new to the file, which is then taken to have it. */
bool xp_wants_take(struct xp_wants *wants, uint64_t key);
void xp_wants_clear(struct xp_wants *wants);
/* No request of its may be pending. */
void xp_subject_end(struct xp_subject *subject);

static inline struct xp_wants *xp_wants_of(struct xp_subject *subject, uint64_t file)
{
	return &subject->wants[file % XP_COUNT(subject->wants)];
}

/* As xp_subject_want(), for a program. Most offsets are known, and a function's share a line of the CPU's cache. */
static inline void xp_want_offset(struct xp_wants *wants, uint64_t offset)
{
	if (offset < wants->nr_known_bits) {
		uint64_t *word = &wants->known[offset / 64];
		const uint64_t bit = UINT64_C(1) << offset % 64;

		if (*word & bit)
			return;
		*word |= bit;
	}
	xp_intern(&wants->places, &offset, sizeof(offset));
}

/* programs.c */

void xp_programs_want(struct xp_kept *kept, uint32_t pid, const struct xp_mapping *mapping, uint64_t address,
		      uint64_t time);
/* If nothing is left to do for that mapping but to gather its offsets, where those go. Otherwise NULL. */
struct xp_wants *xp_programs_settled_wants(struct xp_kept *kept, uint32_t pid, const struct xp_mapping *mapping);
void xp_programs_ask(struct xp_kept *kept, uint64_t file);
void xp_programs_close_file(struct xp_kept *kept, uint64_t file);
void xp_programs_renumber(struct xp_kept *kept);
void xp_programs_free(struct xp_kept *kept);

/* maps.c */

/* The process may be about to generate code. */
void xp_maps_watch(struct xp_kept *kept, uint32_t pid, uint64_t time);
void xp_maps_want(struct xp_kept *kept, uint32_t pid, uint64_t address, uint64_t time);
/* Have the reader read what has been added to them; at once if is_urgent, and else if some time has passed. */
void xp_maps_follow(struct xp_kept *kept, bool is_urgent);
void xp_maps_ask(struct xp_kept *kept, uint64_t file);
void xp_maps_close_file(struct xp_kept *kept, uint64_t file);
void xp_maps_free(struct xp_kept *kept);

#endif
