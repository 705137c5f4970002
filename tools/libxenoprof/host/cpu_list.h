/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of CPUs as text, in the form of xl and Linux: "0-3,8". */
#ifndef XP_HOST_CPU_LIST_H
#define XP_HOST_CPU_LIST_H

#include "base/base.h"

/* The numbers of some CPUs, rising. */
struct xp_cpu_list {
	uint32_t *items;
	size_t count, capacity;
};

/* From a map with a bit for each CPU. */
void xp_put_cpu_list(struct xp_buffer *out, const uint8_t *map, size_t size);
/* Replace the list's CPUs. It ends where the text stops making sense. */
void xp_parse_cpu_list(struct xp_cpu_list *list, const char *text);
bool xp_cpu_list_has(const struct xp_cpu_list *list, uint32_t cpu);

#endif
