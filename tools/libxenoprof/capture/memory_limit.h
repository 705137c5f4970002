/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A bound on the memory of a child that parses what others have written. */
#ifndef XP_CAPTURE_MEMORY_LIMIT_H
#define XP_CAPTURE_MEMORY_LIMIT_H

/* From now on this process can allocate a quarter of the machine's memory, and no more. */
void xp_limit_own_memory(void);

#endif
