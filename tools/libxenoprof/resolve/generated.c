// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the symbols that have held an address, and chooses the one of the sample's time. */
#include "resolve/generated.h"

#define OF_KERNEL UINT64_MAX

/* A process, between one fork or exec and the next; or the kernel. */
struct owner {
	uint64_t pid, birth;
};

/* One symbol of the index. It was made between two times, neither of which falls from one entry to the next. */
struct xp_generated_entry {
	struct owner owner;
	uint64_t made_after, made_by;
	const struct xp_generated_symbol *symbol;
};

/* The entries of one owner. */
struct search {
	const struct xp_generated_index *index;
	const struct xp_generated_entry *items;
	size_t count;
	uint64_t address;
};

static struct owner process_at(const struct xp_host *host, uint32_t pid, uint64_t time)
{
	return (struct owner){.pid = pid, .birth = xp_process_birth(&host->processes, pid, time).time};
}

static int compare_owners(struct owner a, struct owner b)
{
	return a.pid != b.pid ? XP_ORDER(a.pid, b.pid) : XP_ORDER(a.birth, b.birth);
}

/* Of two facts about the same code of the kernel's, one knows its end, and that comes last. */
static int compare_entries(const void *left, const void *right)
{
	const struct xp_generated_entry *first = left;
	const struct xp_generated_entry *second = right;
	const struct xp_generated_symbol *a = first->symbol;
	const struct xp_generated_symbol *b = second->symbol;
	const int order = compare_owners(first->owner, second->owner);

	if (order)
		return order;
	if (!a->is_kernels)
		return XP_ORDER(a->jit.order, b->jit.order);
	if (a->kernel.from != b->kernel.from)
		return XP_ORDER(a->kernel.from, b->kernel.from);
	return XP_ORDER(b->kernel.until, a->kernel.until);
}

static void get_range(const void *entries, uint32_t number, uint64_t *start, uint64_t *end)
{
	const struct xp_generated_symbol *symbol = ((const struct xp_generated_entry *)entries)[number].symbol;

	*start = symbol->start;
	*end = symbol->end;
}

static struct xp_ranges ranges_of(const struct xp_generated_index *index, size_t first, size_t end)
{
	return (struct xp_ranges){.get = get_range, .context = index->entries.items, .first = first, .end = end};
}

static struct xp_generated_entry entry_of(const struct xp_host *host, const struct xp_generated_symbol *symbol)
{
	if (symbol->is_kernels)
		return (struct xp_generated_entry){
			.owner.pid = OF_KERNEL, .made_by = symbol->kernel.from, .symbol = symbol};
	return (struct xp_generated_entry){
		.owner = process_at(host, (uint32_t)symbol->jit.pid, symbol->jit.time),
		.made_after = symbol->jit.written_after,
		.made_by = symbol->jit.written_by,
		.symbol = symbol,
	};
}

/* Lines are written in their order, so what is known of one bounds its neighbours too. */
static void order_times(struct xp_generated_entry *entries, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (!compare_owners(entries[i - 1].owner, entries[i].owner))
			entries[i].made_after = MAX(entries[i].made_after, entries[i - 1].made_after);
	for (size_t i = count; i-- > 1;)
		if (!compare_owners(entries[i - 1].owner, entries[i].owner))
			entries[i - 1].made_by = MIN(entries[i - 1].made_by, entries[i].made_by);
}

bool xp_index_generated(struct xp_generated_index *index, const struct xp_host *host)
{
	const size_t count = host->generated.all.count;

	index->host = host;
	if (!xp_resize(&index->entries, count))
		return false;
	for (size_t i = 0; i < count; i++)
		index->entries.items[i] = entry_of(host, &host->generated.all.items[i]);
	xp_sort(&index->entries, compare_entries);
	order_times(index->entries.items, count);
	return xp_range_index_update(&index->ranges, ranges_of(index, 0, count));
}

void xp_generated_index_free(struct xp_generated_index *index)
{
	free(index->entries.items);
	xp_range_index_free(&index->ranges);
}

/* How many entries have an owner that compares as less than the bound. */
static size_t count_below(const struct xp_generated_index *index, struct owner owner, int bound)
{
	size_t low = 0;

	for (size_t high = index->entries.count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (compare_owners(index->entries.items[middle].owner, owner) < bound)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct search search_begin(const struct xp_generated_index *index, struct owner owner, uint64_t address)
{
	const size_t first = count_below(index, owner, 0);
	const size_t count = count_below(index, owner, 1) - first;

	return (struct search){.index = index,
			       .items = count ? &index->entries.items[first] : NULL,
			       .count = count,
			       .address = address};
}

/* Which of the entries that hold the address is wanted. */
enum end { FIRST, LAST };

/* Among the owner's from number first up to end; or NULL. */
static const struct xp_generated_entry *find(const struct search *search, enum end which, size_t first, size_t end)
{
	if (first >= end)
		return NULL;

	const struct xp_generated_index *index = search->index;
	const size_t base = (size_t)(search->items - index->entries.items);
	const struct xp_ranges ranges = ranges_of(index, base + first, base + end);
	const uint32_t found = which == FIRST ? xp_first_range(&index->ranges, ranges, search->address, &XP_ALWAYS)
					      : xp_last_range(&index->ranges, ranges, search->address, &XP_ALWAYS);

	return found == XP_NONE ? NULL : &index->entries.items[found];
}

/* The last that was surely there by that time, or NULL. It narrows the span. */
static const struct xp_generated_entry *last_made(const struct search *search, uint64_t time, struct xp_span *span)
{
	const size_t nr_made = xp_count_up_to(search, made_by, time);
	const struct xp_generated_entry *last = find(search, LAST, 0, nr_made);
	const struct xp_generated_entry *next = find(search, FIRST, nr_made, search->count);

	if (last)
		xp_span_split(span, time, last->made_by);
	if (next)
		xp_span_split(span, time, next->made_by);
	return last;
}

static void name_frame(const struct xp_host *host, const struct xp_generated_symbol *symbol,
		       struct xp_resolved_frame *frame)
{
	frame->is_generated = true;
	frame->function = symbol->start;
	frame->function_end = symbol->end;
	frame->symbol = xp_interned_key(&host->generated.names, symbol->name);
}

/* Whether a line that may have been written before that time, after the chosen one, has another name. */
static bool has_rival(const struct search *search, const struct xp_generated_entry *chosen, uint64_t time,
		      uint64_t sampled_at, struct xp_span *span)
{
	for (const struct xp_generated_entry *line = chosen;;) {
		line = find(search, FIRST, (size_t)(line - search->items) + 1, search->count);
		if (!line)
			return false;
		xp_span_split(span, sampled_at, line->made_after + 1);
		if (line->made_after >= time)
			return false;
		if (line->symbol->name != chosen->symbol->name)
			return true;
	}
}

/*
 * A perf map has no times, but the recorder saw it grow. The last line before the sample counts. If there is none,
 * the program lists its code late, and the first does.
 */
bool xp_find_jit_symbol(const struct xp_generated_index *index, uint32_t pid, uint64_t time,
			struct xp_resolved_frame *frame, struct xp_span *span)
{
	const struct search search = search_begin(index, process_at(index->host, pid, time), frame->address);
	const struct xp_generated_entry *last_before = last_made(&search, time, span);
	const struct xp_generated_entry *chosen = last_before ? last_before : find(&search, FIRST, 0, search.count);

	if (!chosen)
		return false;
	if (has_rival(&search, chosen, last_before ? time : MAX(time, chosen->made_after + 1), time, span))
		return false;
	name_frame(index->host, chosen->symbol, frame);
	return true;
}

bool xp_find_kernel_code(const struct xp_generated_index *index, uint64_t time, struct xp_resolved_frame *frame,
			 struct xp_span *span)
{
	const struct search search = search_begin(index, (struct owner){.pid = OF_KERNEL}, frame->address);
	const struct xp_generated_entry *latest = last_made(&search, time, span);

	if (!latest)
		return false;
	xp_span_split(span, time, latest->symbol->kernel.until);
	if (latest->symbol->kernel.until <= time)
		return false;
	name_frame(index->host, latest->symbol, frame);
	frame->image = xp_interned_key(&index->host->generated.names, latest->symbol->image);
	return true;
}
