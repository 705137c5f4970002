// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the symbols that have held an address, and chooses the one of the sample's time. */
#include "resolve/generated.h"

#define OF_KERNEL UINT64_MAX

/* A process, between one fork or exec and the next; or the kernel. */
struct owner {
	uint64_t pid, birth;
};

/* One symbol of the index. */
struct xp_generated_entry {
	struct owner owner;
	uint64_t reach; /* the highest end of this symbol and its owner's earlier ones */
	const struct xp_generated_symbol *symbol;
};

/* A walk down through the symbols that hold an address. */
struct search {
	const struct xp_generated_index *index;
	struct owner owner;
	uint64_t address;
	size_t nr_left;
};

static struct owner process_at(const struct xp_host *host, uint32_t pid, uint64_t time)
{
	return (struct owner){.pid = pid, .birth = xp_process_birth(&host->processes, pid, time).time};
}

static int compare_owners(struct owner a, struct owner b)
{
	return a.pid != b.pid ? XP_ORDER(a.pid, b.pid) : XP_ORDER(a.birth, b.birth);
}

static int compare_with(const struct xp_generated_entry *entry, struct owner owner, uint64_t address)
{
	const int order = compare_owners(entry->owner, owner);

	return order ? order : XP_ORDER(entry->symbol->start, address);
}

static int compare_entries(const void *left, const void *right)
{
	const struct xp_generated_entry *other = right;

	return compare_with(left, other->owner, other->symbol->start);
}

bool xp_index_generated(struct xp_generated_index *index, const struct xp_host *host)
{
	index->host = host;
	xp_each (symbol, &host->generated.all) {
		struct xp_generated_entry *entry = xp_push(&index->entries);

		if (!entry)
			return false;
		*entry = (struct xp_generated_entry){.owner.pid = OF_KERNEL, .reach = symbol->end, .symbol = symbol};
		if (!symbol->is_kernels)
			entry->owner = process_at(host, (uint32_t)symbol->jit.pid, symbol->jit.time);
	}
	xp_sort(&index->entries, compare_entries);
	xp_each (entry, &index->entries)
		if (entry > index->entries.items && !compare_owners(entry[-1].owner, entry->owner))
			entry->reach = MAX(entry->reach, entry[-1].reach);
	return true;
}

static struct search search_begin(const struct xp_generated_index *index, struct owner owner, uint64_t address)
{
	struct search search = {.index = index, .owner = owner, .address = address};

	for (size_t high = index->entries.count; search.nr_left < high;) {
		const size_t middle = search.nr_left + (high - search.nr_left) / 2;

		if (compare_with(&index->entries.items[middle], owner, address) <= 0)
			search.nr_left = middle + 1;
		else
			high = middle;
	}
	return search;
}

static const struct xp_generated_symbol *search_next(struct search *search)
{
	while (search->nr_left) {
		const struct xp_generated_entry *entry = &search->index->entries.items[--search->nr_left];

		if (compare_owners(entry->owner, search->owner) || entry->reach <= search->address)
			break;
		if (entry->symbol->end > search->address)
			return entry->symbol;
	}
	return NULL;
}

static void name_frame(const struct xp_host *host, const struct xp_generated_symbol *symbol,
		       struct xp_resolved_frame *frame)
{
	frame->is_generated = true;
	frame->function = symbol->start;
	frame->function_end = symbol->end;
	frame->symbol = xp_interned_key(&host->generated.names, symbol->name);
}

/* Whether a line that may have been written by that time, after the chosen one, has another name. */
static bool has_rival(struct search search, const struct xp_generated_symbol *chosen, uint64_t time)
{
	for (const struct xp_generated_symbol *line = search_next(&search); line; line = search_next(&search))
		if (line->jit.order > chosen->jit.order && line->jit.written_after < time && line->name != chosen->name)
			return true;
	return false;
}

/*
 * A perf map has no times, but the recorder saw it grow. The last line before the sample counts. If there is none,
 * the program lists its code late, and the first does.
 */
bool xp_find_jit_symbol(const struct xp_generated_index *index, uint32_t pid, uint64_t time,
			struct xp_resolved_frame *frame, struct xp_span *span)
{
	const struct search all = search_begin(index, process_at(index->host, pid, time), frame->address);
	const struct xp_generated_symbol *last_before = NULL;
	const struct xp_generated_symbol *first = NULL;
	struct search search = all;

	for (const struct xp_generated_symbol *line = search_next(&search); line; line = search_next(&search)) {
		xp_span_split(span, time, line->jit.written_after + 1);
		xp_span_split(span, time, line->jit.written_by);
		if (line->jit.written_by <= time && (!last_before || line->jit.order > last_before->jit.order))
			last_before = line;
		if (!first || line->jit.order < first->jit.order)
			first = line;
	}
	if (!first)
		return false;

	const struct xp_generated_symbol *chosen = last_before ? last_before : first;

	if (has_rival(all, chosen, last_before ? time : MAX(time, first->jit.written_after + 1)))
		return false;
	name_frame(index->host, chosen, frame);
	return true;
}

bool xp_find_kernel_code(const struct xp_generated_index *index, uint64_t time, struct xp_resolved_frame *frame,
			 struct xp_span *span)
{
	struct search search = search_begin(index, (struct owner){.pid = OF_KERNEL}, frame->address);
	const struct xp_generated_symbol *latest = NULL;

	for (const struct xp_generated_symbol *code = search_next(&search); code; code = search_next(&search)) {
		xp_span_split(span, time, code->kernel.from);
		xp_span_split(span, time, code->kernel.until);
		if (code->kernel.from > time)
			continue;
		/* Of two facts about the same code, one knows its end. */
		if (!latest || code->kernel.from > latest->kernel.from ||
		    (code->kernel.from == latest->kernel.from && code->kernel.until < latest->kernel.until))
			latest = code;
	}
	if (!latest || latest->kernel.until <= time)
		return false;
	name_frame(index->host, latest, frame);
	frame->image = xp_interned_key(&index->host->generated.names, latest->image);
	return true;
}
