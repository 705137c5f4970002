// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds each exit and each hypercall to its row, and then sorts the rows. */
#include "analysis/exits/tally.h"

#define DETAIL_KEYS (XP_EXIT_KEY_BIT(XP_NR_DETAILS) - 1)
/* With any of these, a vCPU and a reason are not enough to find an exit's row. */
#define UNCACHED_KEYS (DETAIL_KEYS | XP_EXIT_KEY_BIT(XP_BY_SYMBOL))

static struct xp_exit_row *add_row(struct xp_exit_rows *table, const struct xp_exit_row_key *key)
{
	/* The rows are about to move. */
	if (table->rows.count == table->rows.capacity)
		for (size_t i = 0; i < XP_COUNT(table->cache); i++)
			table->cache[i].row = NULL;

	struct xp_exit_row *row = xp_push(&table->rows);

	if (!row)
		return NULL;
	row->key = *key;
	row->min = UINT64_MAX;
	return row;
}

/* Complete the key with the vCPU, and find or add its row. NULL if memory has run out. */
static struct xp_exit_row *find_row(struct xp_exit_rows *table, struct xp_exit_row_key *key,
				    const struct xp_traced_vcpu *vcpu, unsigned int chosen_keys)
{
	key->of[XP_BY_DOMAIN] = vcpu->domain;
	key->of[XP_BY_VCPU] = vcpu->domain == XP_UNKNOWN_DOMAIN ? 0 : vcpu->id;
	for (unsigned int i = 0; i < XP_NR_EXIT_KEYS; i++)
		if (!(chosen_keys & XP_EXIT_KEY_BIT(i)))
			key->of[i] = 0;

	const uint32_t index = xp_intern(&table->keys, key, sizeof(*key));

	if (index == XP_NONE)
		return NULL;
	if (index < table->rows.count)
		return &table->rows.items[index];
	return add_row(table, key);
}

/* The cache's slot for a vCPU and a reason or hypercall. Its row is NULL if it was another's until now. */
static struct xp_cached_row *claim_slot(struct xp_exit_rows *table, const struct xp_traced_vcpu *vcpu, uint32_t code)
{
	const uint64_t tag = (uint64_t)vcpu->domain << 48 | (uint64_t)vcpu->id << 32 | code;
	struct xp_cached_row *slot = &table->cache[tag * XP_HASH_FACTOR >> (64 - XP_ROW_CACHE_BITS)];

	if (slot->tag != tag)
		*slot = (struct xp_cached_row){.tag = tag};
	return slot;
}

/* It looks only in the kernel, since a program's address means nothing without its process. */
static uint32_t resolve_symbol(struct xp_exit_tally *tally, uint16_t domain, uint64_t pc)
{
	const struct xp_site site = {.domain = domain, .nr_frames = 1, .nr_kernel = 1, .frames = {pc}};
	/* A trace's clock is not that of the facts, so the kernel is taken as it was at the end. */
	const struct xp_resolve_request request = {.site = &site, .time = XP_FOREVER - 1};
	struct xp_resolved_frames frames;

	xp_resolve(tally->resolver, &request, &frames, &XP_ALWAYS);

	const char *symbol = frames.items[frames.count - 1].symbol;

	if (!symbol)
		return 0;
	return xp_name_symbol(&tally->strings, &(struct xp_naming){0}, symbol);
}

/* The index of the function's name, or 0 if it has none. Each PC is resolved once. */
static uint64_t symbol_at(struct xp_exit_tally *tally, uint16_t domain, uint64_t pc)
{
	if (domain > XP_MAX_DOMAIN)
		return 0;

	const uint64_t key[] = {domain, pc};
	const uint32_t index = xp_intern(&tally->symbols, key, sizeof(key));

	if (index == XP_NONE)
		return 0;

	uint64_t *known = &tally->symbols.entries.items[index].value;

	if (!*known)
		*known = (uint64_t)resolve_symbol(tally, domain, pc) + 1;
	return *known - 1;
}

/* Not inline, so that add_exit() needs no room for a key when the cache has the row. */
static __attribute__((noinline)) struct xp_exit_row *
find_exit_row(struct xp_exit_tally *tally, const struct xp_traced_vcpu *vcpu, const struct xp_exit *exit)
{
	struct xp_exit_row_key key = {.is_write = (exit->is_write & tally->keys) != 0};

	memcpy(key.of, exit->details, sizeof(exit->details));
	key.of[XP_BY_REASON] = exit->reason;
	if (tally->resolver)
		key.of[XP_BY_SYMBOL] = symbol_at(tally, vcpu->domain, exit->pc);
	return find_row(&tally->exits, &key, vcpu, tally->keys);
}

static uint64_t scaled(const struct xp_exit_tally *tally, uint64_t cycles)
{
	return tally->scale == 1 ? cycles : (uint64_t)MIN((double)cycles * tally->scale, (double)INT64_MAX);
}

static inline bool add_handling(struct xp_exit_row *row, uint64_t handling)
{
	row->nr_timed++;
	row->min = MIN(row->min, handling);
	row->max = MAX(row->max, handling);
	row->handling = xp_saturating_sum(row->handling, handling);
	return xp_histogram_add(&row->histogram, handling);
}

static bool add_exit(void *context, const struct xp_traced_vcpu *vcpu, const struct xp_exit *exit)
{
	struct xp_exit_tally *tally = context;
	const unsigned int missing_details = tally->keys & DETAIL_KEYS & ~exit->has_detail;

	if (tally->is_left_out[vcpu->domain] || missing_details)
		return true;

	struct xp_cached_row *slot = claim_slot(&tally->exits, vcpu, exit->reason);

	if (!slot->row || (tally->keys & UNCACHED_KEYS))
		slot->row = find_exit_row(tally, vcpu, exit);

	struct xp_exit_row *row = slot->row;

	if (!row)
		return false;
	row->count++;
	row->descheduled = xp_saturating_sum(row->descheduled, scaled(tally, exit->descheduled));
	return add_handling(row, scaled(tally, exit->handling));
}

static bool add_hypercall(void *context, const struct xp_traced_vcpu *vcpu, const struct xp_pv_call *call)
{
	struct xp_exit_tally *tally = context;

	if (tally->is_left_out[vcpu->domain])
		return true;

	struct xp_cached_row *slot = claim_slot(&tally->hypercalls, vcpu, call->number);

	if (!slot->row) {
		struct xp_exit_row_key key = {.of[XP_BY_HYPERCALL] = call->number};

		slot->row = find_row(&tally->hypercalls, &key, vcpu, tally->keys | XP_EXIT_KEY_BIT(XP_BY_HYPERCALL));
		if (!slot->row)
			return false;
	}
	slot->row->count++;
	if (call->in_multicall)
		slot->row->in_multicall++;
	if (call->is_bounded)
		slot->row->at_most = xp_saturating_sum(slot->row->at_most, scaled(tally, call->elapsed));
	if (!call->is_timed)
		return true;
	tally->has_timed_calls = true;
	return add_handling(slot->row, scaled(tally, call->elapsed));
}

static int compare_rows(const void *left, const void *right)
{
	const struct xp_exit_row *a = left;
	const struct xp_exit_row *b = right;

	if (a->key.of[XP_BY_DOMAIN] != b->key.of[XP_BY_DOMAIN])
		return XP_ORDER(a->key.of[XP_BY_DOMAIN], b->key.of[XP_BY_DOMAIN]);
	if (a->count != b->count)
		return XP_ORDER(b->count, a->count);
	return memcmp(&a->key, &b->key, sizeof(a->key));
}

static int compare_vcpus(const void *left, const void *right)
{
	const struct xp_traced_vcpu *a = left;
	const struct xp_traced_vcpu *b = right;

	if (a->domain != b->domain)
		return XP_ORDER(a->domain, b->domain);
	return XP_ORDER(a->id, b->id);
}

static void add_vcpu(struct xp_exit_tally *tally, const struct xp_traced_vcpu *vcpu)
{
	const struct xp_vcpu_id id = {.domain = vcpu->domain, .vcpu = vcpu->id};

	if (vcpu->domain && vcpu->domain < XENOPROF_DOMID_IDLE && vcpu->has_run)
		tally->has_guest_run = true;
	if (tally->is_left_out[vcpu->domain])
		return;

	const uint32_t index = xp_intern(&tally->vcpu_ids, &id, sizeof(id));

	if (index == XP_NONE || (index >= tally->totals.vcpus.count && !xp_resize(&tally->totals.vcpus, index + 1)))
		return;

	struct xp_traced_vcpu *sum = &tally->totals.vcpus.items[index];

	sum->domain = vcpu->domain;
	sum->id = vcpu->id;
	for (size_t state = 0; state < XP_COUNT(sum->times); state++)
		sum->times[state] = xp_saturating_sum(sum->times[state], scaled(tally, vcpu->times[state]));
}

static void add_totals(struct xp_exit_tally *tally, const struct xp_trace_totals *totals)
{
	struct xp_trace_totals *sum = &tally->totals;

	xp_each (vcpu, &totals->vcpus)
		add_vcpu(tally, vcpu);
	sum->duration = xp_saturating_sum(sum->duration, scaled(tally, totals->duration));
	sum->unmatched += totals->unmatched;
	sum->gaps += totals->gaps;
	sum->lost_records += totals->lost_records;
	sum->has_exits |= totals->has_exits;
	sum->highest_reason = MAX(sum->highest_reason, totals->highest_reason);
}

bool xp_tally_exits(struct xp_exit_tally *tally, struct xp_event_stream *stream, struct xp_trace_window window)
{
	const struct xp_trace_visitor visitor = {.exit = add_exit, .pv_hypercall = add_hypercall, .context = tally};
	struct xp_trace_totals totals;

	/* In another trace, a PC may be in another kernel. */
	xp_interner_clear(&tally->symbols);

	const bool ok = xp_follow_trace(stream, window, &visitor, &totals);

	add_totals(tally, &totals);
	free(totals.vcpus.items);
	return ok && !xp_out_of_memory();
}

static void finish_rows(struct xp_exit_rows *table)
{
	xp_each (row, &table->rows) {
		row->p50 = xp_histogram_percentile(&row->histogram, row->nr_timed, 50);
		row->p99 = xp_histogram_percentile(&row->histogram, row->nr_timed, 99);
	}
	xp_sort(&table->rows, compare_rows);
}

void xp_exit_tally_finish(struct xp_exit_tally *tally)
{
	finish_rows(&tally->exits);
	finish_rows(&tally->hypercalls);
	xp_sort(&tally->totals.vcpus, compare_vcpus);
}

static void free_rows(struct xp_exit_rows *table)
{
	xp_each (row, &table->rows)
		xp_histogram_free(&row->histogram);
	free(table->rows.items);
	xp_interner_free(&table->keys);
}

void xp_exit_tally_free(struct xp_exit_tally *tally)
{
	free_rows(&tally->exits);
	free_rows(&tally->hypercalls);
	free(tally->totals.vcpus.items);
	xp_interner_free(&tally->vcpu_ids);
	xp_strings_free(&tally->strings);
	xp_interner_free(&tally->symbols);
}
