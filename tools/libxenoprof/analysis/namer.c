// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/namer.h"

static struct xp_frame name_caller(struct xp_namer *namer, const struct xp_site *site, unsigned int index,
				   uint64_t time, struct xp_span *span)
{
	const struct xp_caller_key key = {site->frames[index],
					  site->page_table,
					  site->pid,
					  site->domain,
					  (uint8_t)xp_frame_layer(site, index),
					  site->flags & XP_HAS_TASK};
	struct xp_caller *caller =
		&namer->callers[(key.address ^ key.root ^ (uint64_t)key.pid << 32) * XP_HASH_FACTOR >>
				(64 - XP_CALLER_BITS)];

	if (!key.address || memcmp(&caller->key, &key, sizeof(key)) != 0 || time < caller->span.from ||
	    time > caller->span.last) {
		*caller = (struct xp_caller){.key = key, .span = XP_ALWAYS};
		caller->frame = xp_resolve(namer->resolver, site, index, time, &caller->span);
	}
	*span = (struct xp_span){MAX(span->from, caller->span.from), MIN(span->last, caller->span.last)};
	return caller->frame;
}

static uint32_t name_stack(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_span *span)
{
	struct xp_frame frames[XP_MAX_FRAMES + 1];
	size_t depth = 0;

	for (; depth < site->nr_frames; depth++)
		frames[depth] = depth ? name_caller(namer, site, (unsigned int)depth, time, span)
				      : xp_resolve(namer->resolver, site, 0, time, span);
	if ((site->flags & (XP_STACK_CUT | XP_STACK_UNJOINED)) && depth && !frames[depth - 1].is_gap)
		frames[depth++] = (struct xp_frame){.is_gap = true};

	const uint32_t index = xp_intern(&namer->profile->stacks, frames, depth * sizeof(*frames));

	namer->profile->out_of_memory |= index == XP_NONE;
	return index;
}

static void name_task(struct xp_namer *namer, const struct xp_site *site, uint64_t time, uint32_t *of,
		      struct xp_span *span)
{
	const struct xp_processes *processes = &namer->host->processes;
	const unsigned int keys = namer->query->keys;

	of[XP_KEY_PID] = site->pid;
	of[XP_KEY_TID] = site->tid;
	if (keys & XP_KEY_BIT(XP_KEY_PROCESS))
		of[XP_KEY_PROCESS] = xp_profile_intern(
			namer->profile, site->pid ? xp_process_name(processes, site->pid, time, span) : "swapper");
	if (keys & XP_KEY_BIT(XP_KEY_PROGRAM)) {
		const uint32_t file = xp_process_program(processes, site->pid, time, span);

		of[XP_KEY_PROGRAM] =
			file == XP_NONE ? 0 : xp_profile_intern(namer->profile, xp_file_path(processes, file));
	}
}

/* A kernel thread borrows the last process's root, so a root counts only with a program on the stack. */
static void name_guest_process(struct xp_namer *namer, const struct xp_site *site, uint64_t time, uint32_t *of,
			       struct xp_span *span)
{
	const struct xp_host *host = namer->host;
	const bool in_program = xp_frame_layer(site, site->nr_frames - 1U) == XENOPROF_MODE_USER;
	const struct xp_snapshot_entry *process =
		in_program ? xp_snapshots_find(&host->snapshots, &host->processes, site, 0, time, span) : NULL;

	if (!process)
		return;
	of[XP_KEY_PID] = of[XP_KEY_TID] = process->pid;
	of[XP_KEY_PROCESS] = xp_profile_intern(namer->profile, xp_interned_key(&host->processes.names, process->name));
}

bool xp_name_site(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_row_key *row,
		  struct xp_span *span)
{
	unsigned int keys = namer->query->keys | XP_KEY_BIT(XP_KEY_EVENT);
	uint32_t *of = row->of;
	bool has_symbol = false;

	of[XP_KEY_DOMAIN] = site->domain;
	of[XP_KEY_MODE] = site->mode;
	if (site->flags & XP_HAS_TASK)
		name_task(namer, site, time, of, span);
	else if (keys & (XP_KEY_BIT(XP_KEY_PROCESS) | XP_KEY_BIT(XP_KEY_PID)))
		name_guest_process(namer, site, time, of, span);
	if (keys & (XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_LINE))) {
		const struct xp_frame leaf = xp_resolve(namer->resolver, site, 0, time, span);

		of[XP_KEY_IMAGE] = leaf.image;
		of[XP_KEY_SYMBOL] = leaf.symbol;
		has_symbol = leaf.symbol;
		if (namer->query->raw_addresses && (keys & XP_KEY_BIT(XP_KEY_SYMBOL)) &&
		    xp_resolved_to_wrong_build(namer->resolver))
			keys |= XP_KEY_BIT(XP_KEY_PLACE);
		if (keys & XP_KEY_BIT(XP_KEY_LINE))
			of[XP_KEY_LINE] = xp_resolved_line(namer->resolver, false);
		if (keys & XP_KEY_BIT(XP_KEY_PLACE)) {
			struct xp_place place = xp_resolved_place(namer->resolver);

			place.function_line =
				keys & XP_KEY_BIT(XP_KEY_LINE) ? xp_resolved_line(namer->resolver, true) : 0;
			of[XP_KEY_PLACE] = xp_profile_place(namer->profile, place);
		}
		if (!leaf.image && namer->query->unknown_by_mode && (keys & XP_KEY_BIT(XP_KEY_IMAGE)))
			keys |= XP_KEY_BIT(XP_KEY_MODE);
	}
	if (keys & XP_KEY_BIT(XP_KEY_STACK))
		of[XP_KEY_STACK] = name_stack(namer, site, time, span);

	for (unsigned int key = 0; key < XP_NR_KEYS; key++)
		if (!(keys & XP_KEY_BIT(key)))
			of[key] = 0;
	return has_symbol;
}
