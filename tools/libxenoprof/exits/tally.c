// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds exits and hypercalls up by the chosen keys. Every time is kept, so that the percentiles are exact. */
#include "exits/input.h"

#define KEY_SIZE offsetof(struct xp_exit_row, count)
#define DETAILS ((1U << XP_NR_DETAILS) - 1)

static struct xp_exit_row *row_for(struct xp_exit_rows *rows, struct xp_exit_row *key, unsigned int keys)
{
	for (unsigned int i = 0; i < XP_NR_EXIT_KEYS; i++)
		key->of[i] = keys >> i & 1 ? key->of[i] : 0;

	const uint32_t index = xp_intern(&rows->keys, key, KEY_SIZE);

	if (index == XP_NONE || (index == rows->rows.count && !xp_push(&rows->rows)))
		return NULL;
	if (!rows->rows.items[index].count++)
		memcpy(&rows->rows.items[index], key, KEY_SIZE);
	return &rows->rows.items[index];
}

/* Only kernels are looked in: a program's address means nothing without its process. */
static uint64_t symbol_at(struct xp_exit_tally *tally, uint16_t domain, uint64_t pc)
{
	const uint32_t index = xp_intern(&tally->symbols, (uint64_t[]){domain, pc}, 2 * sizeof(pc));

	if (index == XP_NONE || domain > XP_MAX_DOMAIN)
		return 0;
	if (!tally->symbols.entries.items[index].value) {
		const struct xp_site site = {.domain = domain, .nr_frames = 1, .nr_kernel = 1, .frames = {pc}};

		tally->symbols.entries.items[index].value =
			xp_resolve(tally->resolver, &site, 0, XP_FOREVER - 1, &XP_ALWAYS).symbol + 1ULL;
	}
	return tally->symbols.entries.items[index].value - 1;
}

static bool add_exit(void *context, const struct xp_traced_vcpu *vcpu, const struct xp_exit *exit)
{
	struct xp_exit_tally *tally = context;
	struct xp_exit_row key;

	if (tally->is_left_out[vcpu->domain] || (tally->keys & DETAILS & ~exit->has_detail))
		return true;
	memcpy(key.of, exit->details, sizeof(exit->details));
	key.of[XP_BY_DOMAIN] = vcpu->domain;
	key.of[XP_BY_VCPU] = vcpu->domain == XP_UNKNOWN_DOMAIN ? 0 : vcpu->id;
	key.of[XP_BY_REASON] = tally->is_amd ? exit->reason : exit->reason & UINT16_MAX;
	key.of[XP_BY_SYMBOL] = tally->resolver ? symbol_at(tally, vcpu->domain, exit->pc) : 0;
	key.is_write = !!(exit->is_write & tally->keys);

	struct xp_exit_row *row = row_for(&tally->exits, &key, tally->keys);
	uint64_t *time = row ? xp_push(&row->times) : NULL;

	if (!time)
		return false;
	*time = exit->handling;
	row->handling += exit->handling;
	row->descheduled += exit->descheduled;
	return true;
}

static bool add_hypercall(void *context, const struct xp_traced_vcpu *vcpu, uint32_t number, bool in_multicall)
{
	struct xp_exit_tally *tally = context;
	struct xp_exit_row key = {.of = {[XP_DETAIL_HYPERCALL] = number,
					 [XP_BY_DOMAIN] = vcpu->domain,
					 [XP_BY_VCPU] = vcpu->domain == XP_UNKNOWN_DOMAIN ? 0 : vcpu->id}};

	if (tally->is_left_out[vcpu->domain])
		return true;

	struct xp_exit_row *row =
		row_for(&tally->hypercalls, &key, tally->keys | 1U << XP_DETAIL_HYPERCALL | 1U << XP_BY_DOMAIN);

	if (row)
		row->in_multicall += in_multicall;
	return row;
}

/* The value of that rank, from 0, found a byte at a time so that no order of the times can make it slow. */
static uint64_t select_rank(const uint64_t *times, size_t count, uint64_t most, size_t rank)
{
	uint64_t found = 0;

	for (int shift = most ? (63 - __builtin_clzll(most)) / 8 * 8 : 0; shift >= 0; shift -= 8) {
		size_t counts[256] = {0};
		uint64_t byte = 0;

		for (size_t i = 0; i < count; i++)
			counts[times[i] >> shift & 0xff] += (times[i] ^ found) >> shift >> 8 == 0;
		for (; rank >= counts[byte]; byte++)
			rank -= counts[byte];
		found |= byte << shift;
	}
	return found;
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
		row->min = UINT64_MAX;
		xp_each (time, &row->times) {
			row->min = MIN(row->min, *time);
			row->max = MAX(row->max, *time);
		}
		/* By nearest rank. */
		row->p50 = select_rank(row->times.items, row->count, row->max, howmany(row->count, 2) - 1);
		row->p99 = select_rank(row->times.items, row->count, row->max, howmany(row->count * 99, 100) - 1);
	}
	xp_sort(&tally->exits.rows, compare_rows);
	xp_sort(&tally->hypercalls.rows, compare_rows);
	xp_sort(&tally->totals.vcpus, compare_vcpus);
	return true;
}

static void free_rows(struct xp_exit_rows *rows)
{
	xp_each (row, &rows->rows)
		free(row->times.items);
	free(rows->rows.items);
	xp_interner_free(&rows->keys);
}

void xp_exit_tally_free(struct xp_exit_tally *tally)
{
	free_rows(&tally->exits);
	free_rows(&tally->hypercalls);
	free(tally->totals.vcpus.items);
	xp_interner_free(&tally->symbols);
}
