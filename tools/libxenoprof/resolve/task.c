// SPDX-License-Identifier: GPL-2.0-or-later
/* The process that a sample fell in. */
#include "resolve/resolver.h"

/* In the recorder's own domain, a sample carries its task's ids. */
static struct xp_resolved_task own_task(const struct xp_processes *processes, const struct xp_site *site, uint64_t time,
					struct xp_span *span)
{
	/* The idle task runs no program. A PID namespace gives its id to all that lie outside. */
	if (!site->pid && xp_frame_layer(site, site->nr_frames - 1U) == XENOPROF_MODE_USER)
		return (struct xp_resolved_task){0};

	const uint32_t program = xp_process_program(processes, site->pid, time, span);

	return (struct xp_resolved_task){
		.pid = site->pid,
		.tid = site->tid,
		.name = site->pid ? xp_process_name(processes, site->pid, time, span) : "swapper",
		.program = program == XP_NONE ? NULL : xp_file_path(processes, program),
	};
}

struct xp_resolved_task xp_resolve_task(const struct xp_host *host, const struct xp_site *site, uint64_t time,
					struct xp_span *span)
{
	if (site->flags & XP_HAS_TASK)
		return own_task(&host->processes, site, time, span);
	if (site->flags & XP_HAS_GUEST_TASK)
		return (struct xp_resolved_task){
			.pid = site->pid,
			.tid = site->tid,
			.name = xp_guest_process_name(&host->guest_processes, &host->processes, site),
		};

	/* A kernel thread borrows the last process's page table, so that counts only with a program on the stack. */
	if (xp_frame_layer(site, site->nr_frames - 1U) != XENOPROF_MODE_USER)
		return (struct xp_resolved_task){0};

	const struct xp_snapshot_entry *process =
		xp_snapshots_find(&host->snapshots, &host->processes, site, 0, time, span);

	if (!process)
		return (struct xp_resolved_task){0};
	return (struct xp_resolved_task){
		.pid = process->pid,
		.tid = process->pid,
		.name = xp_interned_key(&host->processes.names, process->name),
	};
}

const char *xp_resolve_thread(const struct xp_host *host, const struct xp_site *site,
			      const struct xp_resolved_task *task, uint64_t time, struct xp_span *span)
{
	if (!(site->flags & (XP_HAS_TASK | XP_HAS_GUEST_TASK)))
		return NULL;
	if (task->tid == task->pid)
		return task->name;
	return xp_thread_name(&host->threads, &host->processes, site, time, span);
}
