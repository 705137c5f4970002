/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of ORC tables, such as a kernel's and its modules', and the places that they are read from. */
#ifndef XP_UNWIND_ORC_SET_H
#define XP_UNWIND_ORC_SET_H

#include "arch/arch.h"

/* Where the running kernel keeps its ORC tables; 0 if it has none. */
struct xp_orc_location {
	uint64_t ips, ips_end, entries;
};

/* Tables that have been checked. A set that is all zero is empty. */
struct xp_orc_set {
	XP_VECTOR(struct xp_orc) tables;
	bool saw_unknown_format;
	bool is_expected; /* its tables are being read */
};

/* Takes the tables over, and keeps them if they are sound. */
bool xp_orc_set_add(struct xp_orc_set *set, const struct xp_arch *arch, struct xp_orc *orc);
bool xp_orc_set_add_file(struct xp_orc_set *set, const struct xp_arch *arch, const char *path);
bool xp_orc_set_add_running_kernel(struct xp_orc_set *set, const struct xp_arch *arch,
				   const struct xp_orc_location *location);
void xp_orc_set_add_running_modules(struct xp_orc_set *set, const struct xp_arch *arch);
/* One step, by the first table that covers the code. */
enum xp_step xp_orc_set_step(const struct xp_orc_set *set, const struct xp_arch *arch, uint64_t slide,
			     const struct xp_windows *windows, struct xp_registers *registers);
/* Keep only the first tables. */
void xp_orc_set_truncate(struct xp_orc_set *set, size_t count);
void xp_orc_set_free(struct xp_orc_set *set);

#endif
