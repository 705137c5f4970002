// SPDX-License-Identifier: GPL-2.0-only
/* Xen's walk of an Arm guest's page tables, with each size of page and of address. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../../../xen/arch/arm/oprofile/guest.h"
#include "hardware.h"

#define MOST_PAGE 0x10000UL
#define NOWHERE (~0UL)
#define NO_USER_BELOW (1UL << 61)

enum { BLOCK = 1, PAGE = 3, TABLE = 3, UNCACHED = 1 << 2, USER = 1 << 6, NR_TABLES = 32 };

static uint64_t memory[NR_TABLES * MOST_PAGE / sizeof(uint64_t)];
static unsigned int page_bits, address_bits, nr_tables;

struct vcpu *model_current(void)
{
	return NULL;
}

bool xenoprof_read_entry(struct xenoprof_walk *walk, uint64_t address, uint64_t *entry)
{
	assert_int_equal(address % sizeof(*entry), 0);
	if (address >= sizeof(memory))
		return false;
	memcpy(entry, (const uint8_t *)memory + address, sizeof(*entry));
	return true;
}

/* The first table is the root of the upper half, and the second of the lower. */
static void boot(unsigned int page, unsigned int address)
{
	const uint64_t lower = page == 12 ? 0 : page == 14 ? 2 : 1, upper = page == 12 ? 2 : page == 14 ? 1 : 3;
	const uint64_t both = (64 - address) | 0x500;

	memset(memory, 0, sizeof(memory));
	page_bits = page;
	address_bits = address;
	nr_tables = 2;
	WRITE_SYSREG(both | lower << 14 | both << 16 | upper << 30, TCR_EL1);
	WRITE_SYSREG(MOST_PAGE | 5UL << 48, TTBR0_EL1);
	WRITE_SYSREG(0x44ff, MAIR_EL1);
}

/* The entry that maps 1 << bits bytes at va. */
static uint64_t *entry_of(uint64_t va, unsigned int bits)
{
	const unsigned int step = page_bits - 3;
	uint64_t table = va >> 55 & 1 ? 0 : MOST_PAGE;

	va &= (1UL << address_bits) - 1;
	for (unsigned int shift = page_bits + (address_bits - page_bits - 1) / step * step;; shift -= step) {
		uint64_t *entry = &memory[table / sizeof(*entry) + (va >> shift) % (1UL << step)];

		if (shift == bits)
			return entry;
		if (!*entry)
			*entry = nr_tables++ * MOST_PAGE | TABLE;
		table = *entry & 0xffffffff0000;
	}
}

static uint64_t translated(struct xenoprof_walk *walk, uint64_t va)
{
	uint64_t address;

	return arch_xenoprof_translate(walk, va, &address) ? address : NOWHERE;
}

static void pages_and_blocks_of_every_size_are_found_in_both_halves(void **state)
{
	static const unsigned int shapes[][2] = {{12, 39}, {12, 48}, {14, 36}, {14, 47}, {14, 48}, {16, 42}, {16, 48}};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		const uint64_t top = 1UL << shapes[i][1], page = 1UL << shapes[i][0], block = page * page / 8;
		const uint64_t program = top - 3 * page, kernel = -top + 5 * block;
		struct xenoprof_walk walk = {0};

		boot(shapes[i][0], shapes[i][1]);
		*entry_of(program, page_bits) = 0x80000000 | PAGE;
		*entry_of(program + page, page_bits) = 0x70000000 | PAGE;
		*entry_of(kernel, 2 * page_bits - 3) = 0xc0000000 | BLOCK;

		assert_int_equal(translated(&walk, program + page - 8), 0x80000000 + page - 8);
		assert_int_equal(translated(&walk, program + page), 0x70000000);
		assert_int_equal(translated(&walk, kernel + block - 8), 0xc0000000 + block - 8);
		assert_int_equal(translated(&walk, program + 8), 0x80000008);
		assert_int_equal(translated(&walk, program - 8), NOWHERE);
		assert_int_equal(translated(&walk, program + top), NOWHERE);
		assert_int_equal(translated(&walk, kernel - top), NOWHERE);
	}
}

static void what_may_not_be_read_is_not(void **state)
{
	struct xenoprof_walk kernel = {0}, user = {.user = true};

	boot(12, 48);
	*entry_of(0x1000, 12) = 0x5000 | PAGE;
	*entry_of(0x2000, 12) = 0x6000 | PAGE | USER | UNCACHED;
	*entry_of(0x3000, 12) = 0x7000 | BLOCK | USER;
	*entry_of(0x200000, 12) = 0x8000 | PAGE | USER;
	*entry_of(0x200000, 21) |= NO_USER_BELOW;
	*entry_of(0x400000, 21) = sizeof(memory) | TABLE;
	*entry_of(1UL << 39, 39) = BLOCK | USER;

	assert_int_equal(translated(&kernel, 0x1000), 0x5000);
	assert_int_equal(translated(&kernel, 0x200000), 0x8000);
	assert_int_equal(translated(&user, 0x1000), NOWHERE);
	assert_int_equal(translated(&user, 0x200000), NOWHERE);
	assert_int_equal(translated(&kernel, 0x2000), NOWHERE);
	assert_int_equal(translated(&kernel, 0x3000), NOWHERE);
	assert_int_equal(translated(&kernel, 0x400000), NOWHERE);
	assert_int_equal(translated(&kernel, 1UL << 39), NOWHERE);
}

/* The checks are those of xenoprof_read_entry() and of the sanitizers. */
static void no_register_or_entry_leads_a_read_astray(void **state)
{
	unsigned int nr_found = 0;

	srandom(1);
	boot(12, 48);
	for (size_t i = 0; i < ARRAY_SIZE(memory); i++)
		memory[i] = (uint64_t)random() % sizeof(memory) & ~0x1cUL;
	for (int turn = 0; turn < 100000; turn++) {
		struct xenoprof_walk walk = {.root = (uint64_t)random() % sizeof(memory) & ~3UL};

		WRITE_SYSREG((uint64_t)random() << 1, TCR_EL1);
		WRITE_SYSREG((uint64_t)random() % sizeof(memory) & ~3UL, TTBR0_EL1);
		for (int read = 0; read < 4; read++)
			nr_found += translated(&walk, (uint64_t)(random() - RAND_MAX / 2) << random() % 24) != NOWHERE;
	}
	assert_true(nr_found > 100);
}

static void a_signature_is_taken_off_an_address_of_either_half(void **state)
{
	boot(12, 39);
	assert_int_equal(xenoprof_strip_signature(0x007a5dd555554321), 0x0000005555554321);
	assert_int_equal(xenoprof_strip_signature(0x12b4564008001234), 0xffffffc008001234);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pages_and_blocks_of_every_size_are_found_in_both_halves),
		cmocka_unit_test(what_may_not_be_read_is_not),
		cmocka_unit_test(no_register_or_entry_leads_a_read_astray),
		cmocka_unit_test(a_signature_is_taken_off_an_address_of_either_half),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
