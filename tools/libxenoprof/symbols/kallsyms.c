// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds and decodes the symbol list inside a 64-bit Linux, by its shape alone. Its parts are aligned to 8:
 *
 *   [offsets, base]  count  names  markers  [order]  tokens  token index  [offsets, base]
 *
 * A name is a length and then token numbers; every 256th has a marker. The offsets moved to the end in 6.4.
 */
#include "symbols/symbols.h"

enum { NR_TOKENS = 256, MAX_TOKEN = 512, MAX_NAME = 1024, MARKER_STEP = 256, MIN_SYMBOLS = 2, MAX_SYMBOLS = 1 << 22 };
/* Bounds on a search through hostile bytes. */
enum { MAX_CANDIDATES = 64, MAX_STEPS = 1 << 25 };

#define ALIGNED(offset) roundup(offset, (size_t)8)
#define KERNEL_SPACE UINT64_C(0xffffffff80000000)

struct list {
	const uint8_t *bytes;
	size_t size, steps;
	size_t tokens, token_index, names, offsets;
	uint32_t count;
	uint64_t base;
	bool absolute_percpu; /* then negative offsets count up from the base, and others are addresses */
};

static uint64_t load(const struct list *list, size_t at, size_t size)
{
	return at <= list->size && size <= list->size - at ? xp_load(list->bytes + at, size) : UINT64_MAX;
}

/* The digits stand for themselves, which puts the token "0" at this place. */
static bool find_tokens(struct list *list, size_t zero)
{
	size_t starts[NR_TOKENS], at = zero;

	for (size_t token = '0'; token < NR_TOKENS; token++) {
		const uint8_t *end = memchr(list->bytes + at, 0, MIN(list->size - at, MAX_TOKEN));

		if (!end)
			return false;
		starts[token] = at;
		at = (size_t)(end - list->bytes) + 1;
	}
	list->token_index = ALIGNED(at);

	const uint64_t before = load(list, list->token_index + 2 * (size_t)'0', 2);

	if (before > zero)
		return false;
	list->tokens = zero - before;
	for (size_t token = 0; token < NR_TOKENS; token++) {
		const uint64_t start = load(list, list->token_index + 2 * token, 2);

		if (token < '0' ? start >= before : list->tokens + start != starts[token])
			return false;
	}
	return true;
}

/* The length of the name at *at, which moves on to its tokens. */
static size_t take_length(const struct list *list, size_t *at)
{
	const size_t first = list->bytes[(*at)++];

	return first < 0x80 ? first : (first & 0x7f) | (size_t)list->bytes[(*at)++] << 7;
}

/* Whether a count stands here: that many names, and then markers that fit them. */
static bool find_names(struct list *list, size_t place)
{
	const uint64_t count = load(list, place, 8);
	const size_t names = place + 8;
	size_t at = names, last_marked = 0;

	if (count < MIN_SYMBOLS || count > MAX_SYMBOLS || count * 2 > list->tokens - place)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (at + 2 >= list->tokens || ++list->steps > MAX_STEPS)
			return false;
		if (!(i % MARKER_STEP))
			last_marked = at - names;

		const size_t length = take_length(list, &at);

		if (!length)
			return false;
		at += length;
	}

	const size_t markers = ALIGNED(at), nr_markers = howmany(count, MARKER_STEP);
	const size_t end = ALIGNED(markers + 4 * nr_markers);

	list->count = (uint32_t)count;
	list->names = names;
	/* Between the markers and the tokens stands nothing, or an order of 3 or 4 bytes a name. */
	return (end == list->tokens || ALIGNED(end + 3 * count) == list->tokens ||
		ALIGNED(end + 4 * count) == list->tokens) &&
	       !load(list, markers, 4) && load(list, markers + 4 * (nr_markers - 1), 4) == last_marked;
}

static uint64_t address_of(const struct list *list, size_t index)
{
	const uint32_t offset = (uint32_t)xp_load(list->bytes + list->offsets + 4 * index, 4);

	if (!list->absolute_percpu)
		return list->base + offset;
	return offset >> 31 ? list->base + (uint32_t)~offset : offset;
}

static bool has_offsets_at(struct list *list, size_t offsets)
{
	const size_t size = 4 * (size_t)list->count;

	list->offsets = offsets;
	list->base = offsets < list->size ? load(list, offsets + ALIGNED(size), 8) : 0;
	if (list->base < KERNEL_SPACE || list->base == UINT64_MAX)
		return false;
	list->absolute_percpu = load(list, offsets + size - 4, 4) >> 31;
	for (size_t i = 1; i < list->count; i++)
		if (address_of(list, i) < address_of(list, i - 1))
			return false;
	return true;
}

static bool find_list(struct list *list, size_t zero)
{
	if (!find_tokens(list, zero) || list->tokens % 8)
		return false;
	for (size_t place = list->tokens; place >= 8 && list->steps++ < MAX_STEPS;) {
		place -= 8;
		if (find_names(list, place))
			return has_offsets_at(list, place - 8 - ALIGNED(4 * (size_t)list->count)) ||
			       has_offsets_at(list, list->token_index + 2 * (size_t)NR_TOKENS);
	}
	return false;
}

static bool visit_all(const struct list *list, xp_symbol_visitor *visit, void *context)
{
	size_t at = list->names;

	for (size_t i = 0; i < list->count; i++) {
		char text[MAX_NAME];
		size_t size = 0;

		for (size_t left = take_length(list, &at); left; left--) {
			const uint8_t *token =
				list->bytes + list->tokens +
				xp_load(list->bytes + list->token_index + 2 * (size_t)list->bytes[at++], 2);

			while (*token && size < sizeof(text) - 1)
				text[size++] = (char)*token++;
		}
		text[size] = 0;
		if (size > 1 &&
		    !visit(context, &(struct xp_listed_symbol){
					    .address = address_of(list, i), .type = text[0], .name = text + 1}))
			return false;
	}
	return true;
}

bool xp_decode_kallsyms(const uint8_t *bytes, size_t size, xp_symbol_visitor *visit, void *context)
{
	static const char digits[] = {'0', 0, '1', 0, '2', 0, '3', 0, '4', 0, '5', 0, '6', 0, '7', 0, '8', 0, '9', 0};
	struct list list = {.bytes = bytes, .size = size};
	const uint8_t *found = bytes;

	for (int i = 0; size && i < MAX_CANDIDATES &&
			(found = memmem(found, size - (size_t)(found - bytes), digits, sizeof(digits)));
	     i++, found++)
		if (find_list(&list, (size_t)(found - bytes)))
			return visit_all(&list, visit, context);
	return false;
}
