// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds exits and hypercalls up by the chosen keys. */
#include "analysis/exits/input.h"

#define KEY_SIZE offsetof(struct xp_exit_row, count)
#define DETAILS ((1U << XP_NR_DETAILS) - 1)

static struct xp_exit_row *find_row(struct xp_exit_rows *rows, struct xp_exit_row *key,
				    const struct xp_traced_vcpu *vcpu, unsigned int keys)
{
	key->of[XP_BY_DOMAIN] = vcpu->domain;
	key->of[XP_BY_VCPU] = vcpu->domain == XP_UNKNOWN_DOMAIN ? 0 : vcpu->id;
	for (unsigned int i = 0; i < XP_NR_EXIT_KEYS; i++)
		key->of[i] = keys >> i & 1 ? key->of[i] : 0;

	const uint32_t index = xp_intern(&rows->keys, key, KEY_SIZE);

	if (index != rows->rows.count)
		return index == XP_NONE ? NULL : &rows->rows.items[index];
	if (rows->rows.count == rows->rows.capacity) /* the rows are about to move */
		for (size_t i = 0; i < XP_COUNT(rows->recent); i++)
			rows->recent[i].row = NULL;

	struct xp_exit_row *row = xp_push(&rows->rows);

	key->min = UINT64_MAX;
	if (row)
		*row = *key;
	return row;
}

/* Where a vCPU and a code are all the key, this spares most searches. */
static struct xp_recent_row *recall(struct xp_exit_rows *rows, const struct xp_traced_vcpu *vcpu, uint32_t code)
{
	const uint64_t short_key = (uint64_t)vcpu->domain << 48 | (uint64_t)vcpu->id << 32 | code;
	struct xp_recent_row *recent = &rows->recent[short_key * XP_HASH_FACTOR >> (64 - XP_RECENT_ROW_BITS)];

	if (recent->short_key != short_key)
		*recent = (struct xp_recent_row){short_key, NULL};
	return recent;
}

/* Only kernels are looked in: a program's address means nothing without its process. */
static uint64_t symbol_at(struct xp_exit_tally *tally, uint16_t domain, uint64_t pc)
{
	const uint32_t index = xp_intern(&tally->symbols, (uint64_t[]){domain, pc}, 2 * sizeof(pc));

	if (index == XP_NONE || domain > XP_MAX_DOMAIN)
		return 0;
	if (!tally->symbols.entries.items[index].value) {
		const struct xp_site site = {.domain = domain, .nr_frames = 1, .nr_kernel = 1, .frames = {pc}};
		const struct xp_resolve_request request = {.site = &site, .time = XP_FOREVER - 1};
		struct xp_resolved_frames frames;

		xp_resolve(tally->resolver, &request, &frames, &XP_ALWAYS);

		const char *symbol = frames.items[frames.count - 1].symbol;
		const uint32_t name = symbol ? xp_name_symbol(&tally->strings, &(struct xp_naming){0}, symbol) : 0;

		tally->symbols.entries.items[index].value = name + 1ULL;
	}
	return tally->symbols.entries.items[index].value - 1;
}

__attribute__((noinline)) static struct xp_exit_row *
find_exit_row(struct xp_exit_tally *tally, const struct xp_traced_vcpu *vcpu, const struct xp_exit *exit)
{
	struct xp_exit_row key = {.is_write = !!(exit->is_write & tally->keys)};

	memcpy(key.of, exit->details, sizeof(exit->details));
	key.of[XP_BY_REASON] = exit->reason;
	key.of[XP_BY_SYMBOL] = tally->resolver ? symbol_at(tally, vcpu->domain, exit->pc) : 0;
	return find_row(&tally->exits, &key, vcpu, tally->keys);
}

static bool add_exit(void *context, const struct xp_traced_vcpu *vcpu, const struct xp_exit *exit)
{
	struct xp_exit_tally *tally = context;

	if (tally->is_left_out[vcpu->domain] || (tally->keys & DETAILS & ~exit->has_detail))
		return true;

	struct xp_recent_row *recent = recall(&tally->exits, vcpu, exit->reason);
	struct xp_exit_row *row = recent->row;

	if (!row || tally->keys & (DETAILS | 1U << XP_BY_SYMBOL))
		row = recent->row = find_exit_row(tally, vcpu, exit);
	if (!row)
		return false;
	row->count++;
	row->min = MIN(row->min, exit->handling);
	row->max = MAX(row->max, exit->handling);
	row->handling = xp_saturating_sum(row->handling, exit->handling);
	row->descheduled = xp_saturating_sum(row->descheduled, exit->descheduled);
	return xp_histogram_add(&row->times, exit->handling);
}

static bool add_hypercall(void *context, const struct xp_traced_vcpu *vcpu, uint32_t number, bool in_multicall)
{
	struct xp_exit_tally *tally = context;

	if (tally->is_left_out[vcpu->domain])
		return true;

	struct xp_recent_row *recent = recall(&tally->hypercalls, vcpu, number);

	if (!recent->row)
		recent->row = find_row(&tally->hypercalls, &(struct xp_exit_row){.of[XP_DETAIL_HYPERCALL] = number},
				       vcpu, tally->keys | 1U << XP_DETAIL_HYPERCALL | 1U << XP_BY_DOMAIN);
	if (!recent->row)
		return false;
	recent->row->count++;
	recent->row->in_multicall += in_multicall;
	return true;
}

static int compare_rows(const void *left, const void *right)
{
	const struct xp_exit_row *a = left, *b = right;

	if (a->of[XP_BY_DOMAIN] != b->of[XP_BY_DOMAIN])
		return XP_ORDER(a->of[XP_BY_DOMAIN], b->of[XP_BY_DOMAIN]);
	return a->count != b->count ? XP_ORDER(b->count, a->count) : memcmp(a, b, KEY_SIZE);
}

static int compare_vcpus(const void *left, const void *right)
{
	const struct xp_traced_vcpu *a = left, *b = right;

	return a->domain != b->domain ? XP_ORDER(a->domain, b->domain) : XP_ORDER(a->id, b->id);
}

bool xp_tally_exits(struct xp_exit_tally *tally, struct xp_merge *merge)
{
	if (!xp_follow_trace(merge, &(struct xp_exit_visitor){add_exit, add_hypercall, tally}, &tally->totals))
		return false;

	xp_each (row, &tally->exits.rows) {
		/* By nearest rank. */
		row->p50 = xp_histogram_select(&row->times, howmany(row->count, 2) - 1);
		row->p99 = xp_histogram_select(&row->times, howmany(row->count * 99, 100) - 1);
	}
	xp_sort(&tally->exits.rows, compare_rows);
	xp_sort(&tally->hypercalls.rows, compare_rows);
	xp_sort(&tally->totals.vcpus, compare_vcpus);
	return true;
}

static void free_rows(struct xp_exit_rows *rows)
{
	xp_each (row, &rows->rows)
		xp_histogram_free(&row->times);
	free(rows->rows.items);
	xp_interner_free(&rows->keys);
}

void xp_exit_tally_free(struct xp_exit_tally *tally)
{
	free_rows(&tally->exits);
	free_rows(&tally->hypercalls);
	free(tally->totals.vcpus.items);
	xp_interner_free(&tally->symbols);
	xp_strings_free(&tally->strings);
}
