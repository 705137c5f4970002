// SPDX-License-Identifier: GPL-2.0-or-later
/* The symbol list inside a kernel is decoded exactly in every layout, and never from bytes that hold no whole one. */
#include "kallsyms_writer.h"
#include "unit.h"

#define BASE UINT64_C(0xffffffff81000000)
#define DATA UINT64_C(0xffffffff82000000)

enum { MAX_SYMBOLS = 700, NR_PERCPU = 3, LONG_NAME = 300, NOISE_SIZE = 512 };

static const struct kallsyms_layout layouts[] = {
	{.absolute_percpu = true},
	{.absolute_percpu = true, .order_size = 4},
	{.absolute_percpu = true, .order_size = 3},
	{.absolute_percpu = true, .order_size = 3, .has_offsets_last = true},
	{.absolute_percpu = false},
	{.absolute_percpu = false, .order_size = 3, .has_offsets_last = true},
	{.absolute_percpu = true, .has_long_markers = true},
	{.own_address = DATA, .order_size = 3, .has_offsets_last = true},
};

/* A kernel's data with a list in it, and the symbols that went into that. */
struct kernel {
	struct xp_listed_symbol symbols[MAX_SYMBOLS];
	char names[MAX_SYMBOLS][LONG_NAME + 1];
	size_t count, nr_visited;
	struct xp_buffer data;
	struct kallsyms_places places;
};

static struct kernel kernel;
static enum xp_kallsyms_result last_result;
static unsigned short seed[3] = {12};

static void make_symbols(const struct kallsyms_layout *layout, size_t count)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789___.";
	uint64_t address = BASE;

	kernel.count = count;
	for (size_t i = 0; i < count; i++) {
		/* Some names are long enough for their length to take two bytes. */
		const size_t length = i % 97 == 5 ? LONG_NAME : 1 + (size_t)nrand48(seed) % 20;
		struct xp_listed_symbol *symbol = &kernel.symbols[i];

		for (size_t at = 0; at < length; at++)
			kernel.names[i][at] = letters[(size_t)nrand48(seed) % strlen(letters)];
		kernel.names[i][length] = 0;
		symbol->name = kernel.names[i];
		if (layout->absolute_percpu && i < NR_PERCPU) {
			symbol->type = 'A';
			symbol->address = 64 * i;
			continue;
		}
		symbol->type = "TtWdr"[nrand48(seed) % 5];
		symbol->address = address;
		/* As _text and _stext, the first two have one address. */
		address += i ? 16 * (uint64_t)(nrand48(seed) % 8) : 0;
	}
}

static void make_kernel(const struct kallsyms_layout *layout, size_t count)
{
	make_symbols(layout, count);
	xp_buffer_free(&kernel.data);
	for (int i = 0; i < NOISE_SIZE; i++)
		put_number(&kernel.data, (uint64_t)nrand48(seed), 1);

	/* Other data may look like the tokens for the digits. */
	for (int digit = '0'; digit <= '9'; digit++)
		put_number(&kernel.data, (uint64_t)digit, 2);
	kernel.places = put_kallsyms(&kernel.data, layout, BASE, kernel.symbols, count);
}

static bool expect_next_symbol(void *context, const struct xp_listed_symbol *symbol)
{
	(void)context;
	assert_true(kernel.nr_visited < kernel.count);

	const struct xp_listed_symbol *expected = &kernel.symbols[kernel.nr_visited++];

	assert_string_equal(symbol->name, expected->name);
	assert_int_equal(symbol->type, expected->type);
	assert_int_equal(symbol->address, expected->address);
	return true;
}

/* From a copy of just that size, so that the sanitizer sees any read beyond it. */
static bool decode(size_t from, size_t to, xp_symbol_visitor *visit, void *context)
{
	uint8_t *copy = xp_alloc_array(to - from, 1);

	memcpy(copy, kernel.data.data + from, to - from);
	kernel.nr_visited = 0;
	last_result = xp_decode_kallsyms(copy, to - from, DATA + from, visit, context);
	free(copy);
	return last_result == XP_KALLSYMS_DECODED;
}

static void assert_refused(size_t from, size_t to)
{
	assert_false(decode(from, to, expect_next_symbol, NULL));
	assert_int_equal(kernel.nr_visited, 0);
}

TEST(every_layout_gives_every_symbol)
{
	/* Around the count at which a second marker appears. */
	static const size_t counts[] = {NR_PERCPU + 1, 255, 256, 257, MAX_SYMBOLS};

	for (size_t i = 0; i < XP_COUNT(layouts); i++) {
		for (size_t j = 0; j < XP_COUNT(counts); j++) {
			make_kernel(&layouts[i], counts[j]);
			assert_true(decode(0, kernel.data.size, expect_next_symbol, NULL));
			assert_int_equal(kernel.nr_visited, counts[j]);
		}
	}
}

TEST(a_list_that_is_cut_at_either_end_gives_nothing)
{
	for (size_t i = 0; i < XP_COUNT(layouts); i++) {
		make_kernel(&layouts[i], 40);

		const size_t start = MIN(kernel.places.offsets, kernel.places.count) / 8 * 8;
		const size_t end = kernel.places.end;

		assert_true(decode(start, end, expect_next_symbol, NULL));
		for (size_t to = start; to < end; to++)
			assert_refused(start, to);
		for (size_t from = start + 8; from < end; from += 8)
			assert_refused(from, end);
	}
}

static void assert_refused_with_flipped(size_t at, uint8_t bits)
{
	kernel.data.data[at] ^= bits;
	assert_refused(0, kernel.data.size);
	kernel.data.data[at] ^= bits;
}

TEST(parts_that_disagree_give_nothing)
{
	const struct kallsyms_places *places = &kernel.places;

	for (size_t i = 0; i < XP_COUNT(layouts); i++) {
		make_kernel(&layouts[i], 300);
		assert_refused_with_flipped(places->count, 0x10);
		assert_refused_with_flipped(places->markers, 1);
		assert_refused_with_flipped(places->markers + (layouts[i].has_long_markers ? 8 : 4), 1);
		assert_refused_with_flipped(places->token_index + sizeof(uint16_t) * 'a', 1);
		assert_refused_with_flipped(places->token_index + 1, 0x80);
		if (places->base)
			assert_refused_with_flipped(places->base + 7, 0x80);
		/* One address in the middle is now far out of order. */
		assert_refused_with_flipped(places->offsets + sizeof(uint32_t) * 150 + 2, 0x40);
	}
}

TEST(a_layout_that_is_not_known_is_reported_as_that)
{
	make_kernel(&(struct kallsyms_layout){.own_address = DATA, .has_offsets_last = true}, 300);

	/* As if a later Linux counted every offset from the start of its text. */
	for (size_t i = 0; i < kernel.count; i++)
		((uint32_t *)(kernel.data.data + kernel.places.offsets))[i] =
			(uint32_t)(kernel.symbols[i].address - BASE);
	assert_refused(0, kernel.data.size);
	assert_int_equal(last_result, XP_KALLSYMS_UNKNOWN);
	assert_refused(0, NOISE_SIZE);
	assert_int_equal(last_result, XP_KALLSYMS_ABSENT);
}

static bool expect_ascending(void *context, const struct xp_listed_symbol *symbol)
{
	uint64_t *last = context;

	assert_true(symbol->address >= *last);
	assert_true(strlen(symbol->name) > 0);
	*last = symbol->address;
	return true;
}

/* The list has no checksum, so a changed letter or a small change to an address cannot be noticed. */
TEST(random_damage_is_refused_or_gives_a_sorted_list)
{
	enum { TRIALS = 500 };

	for (size_t i = 0; i < XP_COUNT(layouts); i++) {
		int nr_decoded = 0;

		make_kernel(&layouts[i], 60);
		for (int trial = 0; trial < TRIALS; trial++) {
			uint8_t *byte = &kernel.data.data[(size_t)nrand48(seed) % kernel.data.size];
			const uint8_t was = *byte;
			uint64_t last = 0;

			*byte = (uint8_t)nrand48(seed);
			if (decode(0, kernel.data.size, expect_ascending, &last))
				nr_decoded++;
			*byte = was;
		}
		assert_in_range(nr_decoded, 1, TRIALS - 1);
	}
}

static bool stop_at_third(void *context, const struct xp_listed_symbol *symbol)
{
	expect_next_symbol(context, symbol);
	return kernel.nr_visited < 3;
}

TEST(a_visitor_can_stop_it)
{
	make_kernel(&layouts[0], 10);
	assert_false(decode(0, kernel.data.size, stop_at_third, NULL));
	assert_int_equal(kernel.nr_visited, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_layout_gives_every_symbol),
		cmocka_unit_test(a_list_that_is_cut_at_either_end_gives_nothing),
		cmocka_unit_test(parts_that_disagree_give_nothing),
		cmocka_unit_test(a_layout_that_is_not_known_is_reported_as_that),
		cmocka_unit_test(random_damage_is_refused_or_gives_a_sorted_list),
		cmocka_unit_test(a_visitor_can_stop_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
