/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ORC: the tables by which Linux unwinds its own stack. Of our architectures only x86-64 has them. */
#ifndef XP_ARCH_ORC_H
#define XP_ARCH_ORC_H

#include "arch/stack.h"

enum { XP_ORC_IP_SIZE = 4, XP_ORC_ENTRY_SIZE = 6 };

/* Linux 6.4 numbered the types anew, and 7.1 the registers. */
enum xp_orc_format { XP_ORC_UNKNOWN, XP_ORC_BEFORE_6_4, XP_ORC_SINCE_6_4, XP_ORC_SINCE_7_1, XP_NR_ORC_FORMATS };

/* The tables of a kernel or a module. Each entry holds from its address to the next. */
struct xp_orc {
	uint64_t ips_address; /* of the table of addresses, which are relative to their own place */
	struct xp_buffer ips, entries;
	bool may_be_unsorted; /* as in the file of a kernel before 5.6, which sorted them at boot */
	size_t count;
	enum xp_orc_format format;
};

/* Check tables that have been filled in, and set their count and format. False if they are of no use. */
bool xp_orc_prepare(struct xp_orc *orc);
/* slide is how far the code lies from where the tables say. */
enum xp_step xp_orc_step(const struct xp_orc *orc, uint64_t slide, const struct xp_windows *windows,
			 struct xp_registers *registers);

static inline void xp_orc_free(struct xp_orc *orc)
{
	xp_buffer_free(&orc->ips);
	xp_buffer_free(&orc->entries);
}

#endif
