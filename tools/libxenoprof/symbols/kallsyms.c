// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds and decodes the symbol list inside a 64-bit Linux, by its shape alone:
 *
 *   [offsets, base]  count  names  markers  [order]  tokens  token index  [offsets, base]
 *
 * A name is a length and then token numbers; its first letter is the symbol's type. A marker gives the place of every
 * 256th name. The offsets, from which the addresses come, moved to the end in Linux 6.4. From 7.0 on there is no base,
 * and each counts from its own place.
 */
#include <elf.h>

#include "symbols/kallsyms.h"

/* No kernel's image lies lower. That of arm64's is linked at a multiple of the second. */
#define LOWEST_BASE UINT64_C(0xffff000000000000)
#define IMAGE_ALIGNMENT (UINT64_C(2) << 20)
/* What load() gives beyond the end of the bytes. */
#define OUT_OF_BOUNDS UINT64_MAX

enum { NR_TOKENS = 256, NAMES_PER_MARKER = 256, LEAST_ALIGNMENT = 4 };
/* The sizes of the numbers in each part. */
enum { OFFSET_SIZE = 4, BASE_SIZE = 8, TOKEN_INDEX_SIZE = 2 };
enum { SHORT_ORDER_SIZE = 3, LONG_ORDER_SIZE = 4 };
/* A length with this bit goes on in a second byte. */
enum { LENGTH_BITS = 7, LONG_LENGTH = 1 << LENGTH_BITS };
/* The least that a name takes: its length and one token. */
enum { MIN_NAME_SIZE = 2 };
/* Bounds on a search through hostile bytes. */
enum {
	MIN_SYMBOLS = 2,
	MAX_SYMBOLS = 1 << 22,
	MAX_TOKEN_SIZE = 512,
	MAX_NAME_SIZE = 1024,
	MAX_CANDIDATES = 64,
	MAX_STEPS = 1 << 25,
};

/* How the parts are packed. The count takes as many bytes as they are aligned to. */
static const struct packing {
	size_t alignment, marker_size;
} packings[] = {
	{.alignment = 8, .marker_size = 4},
	{.alignment = 8, .marker_size = 8}, /* up to Linux 4.19 */
	{.alignment = 4, .marker_size = 4}, /* from 7.0 on */
};

/* How an offset gives an address. */
enum offset_kind {
	FROM_BASE,
	FROM_BASE_IF_NEGATIVE, /* and any other is an address: that of a per-CPU variable */
	FROM_ITSELF,
};

/* The bytes that are searched, and what is known of the list in them. */
struct kallsyms {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
	struct packing packing;
	size_t steps;				    /* of the search so far */
	size_t tokens, token_index, names, offsets; /* where these parts begin */
	uint32_t count;
	uint64_t base;
	enum offset_kind offset_kind;
};

static size_t align_part(const struct kallsyms *list, size_t offset)
{
	return roundup(offset, list->packing.alignment);
}

static uint64_t load(const struct kallsyms *list, size_t at, size_t size)
{
	if (at > list->size || size > list->size - at)
		return OUT_OF_BOUNDS;
	return xp_load(list->bytes + at, size);
}

/* Where a token begins among the tokens. */
static uint64_t token_start(const struct kallsyms *list, size_t token)
{
	return load(list, list->token_index + token * TOKEN_INDEX_SIZE, TOKEN_INDEX_SIZE);
}

/* Whether the token "0" is at this place: the tokens from there on must be followed by an index that fits them. */
static bool find_tokens(struct kallsyms *list, size_t zero)
{
	size_t starts[NR_TOKENS];
	size_t at = zero;

	for (size_t token = '0'; token < NR_TOKENS; token++) {
		const uint8_t *end = memchr(list->bytes + at, 0, MIN(list->size - at, MAX_TOKEN_SIZE));

		if (!end)
			return false;
		starts[token] = at;
		at = (size_t)(end - list->bytes) + 1;
	}
	list->token_index = align_part(list, at);

	const uint64_t zero_start = token_start(list, '0');

	if (zero_start > zero)
		return false;
	list->tokens = zero - zero_start;
	for (size_t token = 0; token < '0'; token++)
		if (token_start(list, token) >= zero_start)
			return false;
	for (size_t token = '0'; token < NR_TOKENS; token++)
		if (list->tokens + token_start(list, token) != starts[token])
			return false;
	return list->tokens % list->packing.alignment == 0;
}

/* The length of the name at *at, which moves on to its tokens. */
static size_t take_length(const struct kallsyms *list, size_t *at)
{
	const size_t first = list->bytes[(*at)++];

	if (!(first & LONG_LENGTH))
		return first;

	const size_t second = list->bytes[(*at)++];

	return (first - LONG_LENGTH) | second << LENGTH_BITS;
}

/* Whether the names end at the markers, and the first and last of those fit them. */
static bool has_markers_at(struct kallsyms *list, size_t markers)
{
	const size_t marker_size = list->packing.marker_size;
	const size_t last = markers + (list->count - 1) / NAMES_PER_MARKER * marker_size;
	size_t at = list->names;
	size_t last_marker = 0;

	if (load(list, markers, marker_size) != 0)
		return false;
	for (size_t i = 0; i < list->count; i++) {
		list->steps++;
		if (at + MIN_NAME_SIZE > markers || list->steps > MAX_STEPS)
			return false;
		if (i % NAMES_PER_MARKER == 0)
			last_marker = at - list->names;

		const size_t length = take_length(list, &at);

		if (!length)
			return false;
		at += length;
	}
	return align_part(list, at) == markers && load(list, last, marker_size) == last_marker;
}

/* Whether a count stands here. It says how far before the tokens the markers are, with or without an order between. */
static bool find_names(struct kallsyms *list, size_t place)
{
	static const size_t order_sizes[] = {0, SHORT_ORDER_SIZE, LONG_ORDER_SIZE};
	const uint64_t count = load(list, place, list->packing.alignment);

	if (count < MIN_SYMBOLS || count > MAX_SYMBOLS)
		return false;
	list->count = (uint32_t)count;
	list->names = place + list->packing.alignment;
	for (size_t i = 0; i < XP_COUNT(order_sizes); i++) {
		const size_t behind_names =
			align_part(list, howmany(count, NAMES_PER_MARKER) * list->packing.marker_size) +
			align_part(list, count * order_sizes[i]);

		if (list->names + count * MIN_NAME_SIZE + behind_names > list->tokens)
			return false;
		if (has_markers_at(list, list->tokens - behind_names))
			return true;
	}
	return false;
}

static int32_t offset_of(const struct kallsyms *list, size_t index)
{
	return (int32_t)xp_load(list->bytes + list->offsets + index * OFFSET_SIZE, OFFSET_SIZE);
}

static uint64_t address_of(const struct kallsyms *list, size_t index)
{
	const int32_t offset = offset_of(list, index);

	if (list->offset_kind == FROM_ITSELF)
		return list->address + list->offsets + index * OFFSET_SIZE + (uint64_t)(int64_t)offset;
	if (list->offset_kind == FROM_BASE)
		return list->base + (uint32_t)offset;
	if (offset >= 0)
		return (uint64_t)offset;
	return list->base + (uint64_t)(-1 - offset);
}

static size_t size_of_offsets(const struct kallsyms *list)
{
	return align_part(list, (size_t)list->count * OFFSET_SIZE);
}

static bool is_sorted(const struct kallsyms *list)
{
	for (size_t i = 1; i < list->count; i++)
		if (address_of(list, i) < address_of(list, i - 1))
			return false;
	return true;
}

/* An Image for arm64 has 0 there, and applies a relocation when it boots. The base is near its start. */
static uint64_t relocated_base(struct kallsyms *list, size_t place)
{
	for (size_t at = 0; at + sizeof(Elf64_Rela) <= list->size && list->steps++ < MAX_STEPS; at += BASE_SIZE) {
		if (load(list, at + offsetof(Elf64_Rela, r_info), BASE_SIZE) != R_AARCH64_RELATIVE)
			continue;

		const uint64_t start = load(list, at + offsetof(Elf64_Rela, r_offset), BASE_SIZE) - place;
		const uint64_t base = load(list, at + offsetof(Elf64_Rela, r_addend), BASE_SIZE);

		if (start % IMAGE_ALIGNMENT == 0 && base - start < IMAGE_ALIGNMENT)
			return base;
	}
	return 0;
}

/* Whether the offsets stand here: a base must follow them, and the addresses must come out in order. */
static bool find_offsets_and_base(struct kallsyms *list, size_t offsets)
{
	if (offsets >= list->size)
		return false;
	list->offsets = offsets;
	list->base = load(list, offsets + size_of_offsets(list), BASE_SIZE);
	if (!list->base)
		list->base = relocated_base(list, offsets + size_of_offsets(list));
	if (list->base < LOWEST_BASE || list->base == OUT_OF_BOUNDS)
		return false;
	list->offset_kind = offset_of(list, list->count - 1) < 0 ? FROM_BASE_IF_NEGATIVE : FROM_BASE;
	return is_sorted(list);
}

/* Offsets from any one place would come out in order too. But every kernel has two names for some address. */
static bool find_offsets_from_themselves(struct kallsyms *list, size_t offsets)
{
	if (offsets + size_of_offsets(list) > list->size)
		return false;
	list->offsets = offsets;
	list->offset_kind = FROM_ITSELF;
	if (address_of(list, 0) < LOWEST_BASE || !is_sorted(list))
		return false;
	for (size_t i = 1; i < list->count; i++)
		if (address_of(list, i) == address_of(list, i - 1))
			return true;
	return false;
}

static bool find_offsets(struct kallsyms *list, size_t count_place)
{
	const size_t behind = list->token_index + (size_t)NR_TOKENS * TOKEN_INDEX_SIZE;

	if (find_offsets_and_base(list, count_place - BASE_SIZE - size_of_offsets(list)))
		return true;
	return find_offsets_and_base(list, behind) || find_offsets_from_themselves(list, behind);
}

/* Go back from the tokens to the count, in all packings at once: a wrong one alone would search to the very start. */
static const struct kallsyms *find_list(struct kallsyms *lists, size_t count)
{
	for (size_t place = lists->tokens; place >= LEAST_ALIGNMENT && lists->steps < MAX_STEPS;) {
		lists->steps++;
		place -= LEAST_ALIGNMENT;
		for (struct kallsyms *list = lists; list < lists + count; list++)
			if (place % list->packing.alignment == 0 && find_names(list, place))
				return find_offsets(list, place) ? list : NULL;
	}
	return NULL;
}

/* Spell out the name at *at, which moves on to the next. Returns its length. */
static size_t expand_name(const struct kallsyms *list, size_t *at, char text[MAX_NAME_SIZE])
{
	size_t length = 0;

	for (size_t left = take_length(list, at); left; left--) {
		const uint8_t *letter = list->bytes + list->tokens + token_start(list, list->bytes[(*at)++]);

		while (*letter && length < MAX_NAME_SIZE - 1)
			text[length++] = (char)*letter++;
	}
	text[length] = 0;
	return length;
}

static bool visit_all(const struct kallsyms *list, xp_symbol_visitor *visit, void *context)
{
	size_t at = list->names;

	for (size_t i = 0; i < list->count; i++) {
		char text[MAX_NAME_SIZE];

		if (expand_name(list, &at, text) <= 1)
			continue;

		const struct xp_listed_symbol symbol = {
			.address = address_of(list, i), .type = text[0], .name = text + 1};

		if (!visit(context, &symbol))
			return false;
	}
	return true;
}

/* Fill in a list for each packing that the tokens fit, if the token "0" is at this place. Returns how many. */
static size_t fit_tokens(const struct kallsyms *blank, size_t zero, struct kallsyms *lists)
{
	size_t count = 0;

	for (size_t i = 0; i < XP_COUNT(packings); i++) {
		lists[count] = *blank;
		lists[count].packing = packings[i];
		if (find_tokens(&lists[count], zero))
			count++;
	}
	return count;
}

enum xp_kallsyms_result xp_decode_kallsyms(const uint8_t *bytes, size_t size, uint64_t address,
					   xp_symbol_visitor *visit, void *context)
{
	/* A letter that occurs in any name is the token of its own number, so every kernel has these ten in a row. */
	static const char digits[] = {'0', 0, '1', 0, '2', 0, '3', 0, '4', 0, '5', 0, '6', 0, '7', 0, '8', 0, '9', 0};
	struct kallsyms blank = {.bytes = bytes, .size = size, .address = address};
	enum xp_kallsyms_result result = XP_KALLSYMS_ABSENT;
	size_t from = 0;

	for (int i = 0; i < MAX_CANDIDATES && from < size; i++) {
		const uint8_t *found = memmem(bytes + from, size - from, digits, sizeof(digits));
		struct kallsyms lists[XP_COUNT(packings)];

		if (!found)
			break;
		from = (size_t)(found - bytes) + 1;

		const size_t count = fit_tokens(&blank, from - 1, lists);

		if (!count)
			continue;

		const struct kallsyms *list = find_list(lists, count);

		if (list)
			return visit_all(list, visit, context) ? XP_KALLSYMS_DECODED : XP_KALLSYMS_ABSENT;
		result = XP_KALLSYMS_UNKNOWN;
		blank.steps = lists->steps;
	}
	return result;
}
