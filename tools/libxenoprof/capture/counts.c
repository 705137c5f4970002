// SPDX-License-Identifier: GPL-2.0-or-later
/* Shares out a source's counts among the files of a session. */
#include "capture/counts.h"

void xp_write_counts(struct xp_writer *writer, struct xp_file_counts *file, unsigned int cpu,
		     const struct xp_counts *now, bool ends_file)
{
	if (cpu >= file->baseline.count && !xp_resize(&file->baseline, cpu + 1))
		return;

	struct xp_counts *before = &file->baseline.items[cpu];
	const struct xp_counts part = {
		.cpu = cpu,
		.taken = now->taken - before->taken,
		.stored = now->stored - before->stored,
		.lost = now->lost - before->lost,
		.missed = now->missed - before->missed,
		.filtered = now->filtered - before->filtered,
		.sampling_ns = now->sampling_ns - before->sampling_ns,
		.throttled_ns = now->throttled_ns - before->throttled_ns,
		.error = now->error,
		.held_ns = now->held_ns - before->held_ns,
	};

	xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_COUNTS, .counts = part});
	file->totals.taken += part.taken;
	file->totals.stored += part.stored;
	file->totals.lost += part.lost;
	file->totals.missed += part.missed;
	if (ends_file)
		*before = *now;
}

void xp_file_counts_free(struct xp_file_counts *file)
{
	free(file->baseline.items);
	free(file->latest.items);
}
