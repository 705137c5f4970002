// SPDX-License-Identifier: GPL-2.0-or-later
/* Any change to any process ends every answer, since a child inherits from its parent's history. */
#include "unwind/recent_mappings.h"

const struct xp_found_mapping *xp_recent_mapping(struct xp_recent_mappings *recent,
						 const struct xp_processes *processes, uint32_t pid, uint64_t time,
						 uint64_t address)
{
	struct xp_recent_process *process = &recent->processes[pid % XP_NR_RECENT_PROCESSES];

	if (process->version != processes->version || process->pid != pid || !xp_span_has(process->times, time))
		process->nr_found = 0;
	for (uint32_t i = 0; i < MIN(process->nr_found, XP_NR_RECENT_MAPPINGS); i++)
		if (xp_span_has(process->found[i].around, address))
			return &process->found[i];

	struct xp_span times = XP_ALWAYS;
	struct xp_span around = XP_ALWAYS;
	const struct xp_mapping *mapping = xp_process_mapping(processes, pid, time, address, &times, &around);

	if (!mapping)
		return NULL;

	struct xp_found_mapping *found = &process->found[process->nr_found++ % XP_NR_RECENT_MAPPINGS];

	/* The span depends only on the process and the time, so it is that of the earlier answers too. */
	process->version = processes->version;
	process->times = times;
	process->pid = pid;
	*found = (struct xp_found_mapping){.around = around, .mapping = *mapping};
	return found;
}
