/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A list of reads from a guest's kernel, which is made at each of its samples, and what it finds. See the ABI. */
#ifndef XP_CAPTURE_INTROSPECTION_READ_LIST_H
#define XP_CAPTURE_INTROSPECTION_READ_LIST_H

#include "arch/arch.h"
#include "capture/introspection/memory.h"
#include "unwind/record.h"

/* One that is all zero has no reads. */
struct xp_read_list {
	uint32_t id, count;
	struct xenoprof_read reads[XENOPROF_MAX_READS];
};

/* Room for findings with no pages of code. */
struct xp_findings_room {
	struct xenoprof_findings findings;
	uint64_t words[XENOPROF_MAX_READ_BYTES / sizeof(uint64_t)];
};

/* By the rules that Xen has for one. */
bool xp_read_list_is_sound(const struct xp_read_list *list);
/* Make the reads of a sound list from dom0, as Xen would, through frames that stay mapped. */
void xp_make_reads(const struct xp_read_list *list, const struct xp_arch *arch, struct xp_domain_frames *frames,
		   uint64_t page_table, uint64_t per_cpu_base, struct xp_findings_room *room);

#endif
