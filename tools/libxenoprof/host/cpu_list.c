// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes and reads sets of CPUs. */
#include <ctype.h>

#include "host/cpu_list.h"

/* Xen is built for no more, and so a damaged list stays small. */
enum { MAX_CPU = 16383 };

void xp_put_cpu_list(struct xp_buffer *out, const uint8_t *map, size_t size)
{
	const size_t nr_cpus = size * CHAR_BIT;
	const char *comma = "";

	for (size_t cpu = 0; cpu < nr_cpus; cpu++) {
		const size_t first = cpu;

		if (!isset(map, cpu))
			continue;
		while (cpu + 1 < nr_cpus && isset(map, cpu + 1))
			cpu++;
		xp_put_format(out, "%s%zu", comma, first);
		if (cpu > first)
			xp_put_format(out, "-%zu", cpu);
		comma = ",";
	}
}

void xp_parse_cpu_list(struct xp_cpu_list *list, const char *text)
{
	list->count = 0;
	while (isdigit((unsigned char)*text)) {
		char *end;
		const unsigned long first = strtoul(text, &end, 10);
		const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (last > MAX_CPU || (list->count && first <= list->items[list->count - 1]))
			return;
		for (unsigned long cpu = first; cpu <= last; cpu++) {
			uint32_t *slot = xp_push(list);

			if (!slot)
				return;
			*slot = (uint32_t)cpu;
		}
		text = *end == ',' ? end + 1 : "";
	}
}

static int compare_cpus(const void *left, const void *right)
{
	return XP_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

bool xp_cpu_list_has(const struct xp_cpu_list *list, uint32_t cpu)
{
	return list->count && bsearch(&cpu, list->items, list->count, sizeof(cpu), compare_cpus);
}
