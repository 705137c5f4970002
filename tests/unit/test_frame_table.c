// SPDX-License-Identifier: GPL-2.0-or-later
/* Which entries of .eh_frame libdw gets to run: all that compilers write, and none that would take much memory. */
#include <dlfcn.h>
#include <link.h>

#include "symbols/libelf.h"
#include "unit.h"
#include "unwind/frame_table.h"

/* Code that is never run. */
#define FUNCTION(name, rules) \
	extern const uint8_t name[]; \
	__asm__(".pushsection .text; .globl " #name "; " #name ": .cfi_startproc; " rules \
		"; .skip 16; .cfi_endproc; .popsection")
#define REPEAT(count, rules) ".rept " #count "; " rules "; .endr"

FUNCTION(last_register, ".cfi_undefined 255");
FUNCTION(most_states, REPEAT(64, ".cfi_remember_state"));
FUNCTION(states_in_turn, REPEAT(200, ".cfi_remember_state; .cfi_restore_state"));
/* An offset and a block that would read as DW_CFA_undefined 256. */
FUNCTION(only_operands, ".cfi_escape 0x83, 0x07, 0x80, 0x02, 0x10, 3, 3, 0x07, 0x80, 0x02");

FUNCTION(too_many_states, REPEAT(65, ".cfi_remember_state"));
FUNCTION(after_an_advance, ".skip 300; .cfi_undefined 256");
/* Each instruction that gives a register a rule, for register 256. */
FUNCTION(offset_extended, ".cfi_escape 0x05, 0x80, 0x02, 1");
FUNCTION(restore_extended, ".cfi_escape 0x06, 0x80, 0x02");
FUNCTION(undefined, ".cfi_escape 0x07, 0x80, 0x02");
FUNCTION(same_value, ".cfi_escape 0x08, 0x80, 0x02");
FUNCTION(in_register, ".cfi_escape 0x09, 0x80, 0x02, 1");
FUNCTION(expression, ".cfi_escape 0x10, 0x80, 0x02, 1, 0x30");
FUNCTION(offset_extended_sf, ".cfi_escape 0x11, 0x80, 0x02, 1");
FUNCTION(val_offset, ".cfi_escape 0x14, 0x80, 0x02, 1");
FUNCTION(val_offset_sf, ".cfi_escape 0x15, 0x80, 0x02, 1");
FUNCTION(val_expression, ".cfi_escape 0x16, 0x80, 0x02, 1, 0x30");
FUNCTION(negative_offset, ".cfi_escape 0x2f, 0x80, 0x02, 1");

/* A copy of the file that has some code of this process. */
struct image {
	struct xp_buffer bytes;
	uint64_t bias;
	Elf *elf;
	struct xp_frame_table table;
};

static struct image load(const void *code, bool has_sections)
{
	struct image image = {0};
	struct link_map *object;
	Dl_info info;

	assert_true(dladdr1(code, &info, (void **)&object, RTLD_DL_LINKMAP));
	assert_true(xp_put_path(&image.bytes, *object->l_name ? object->l_name : "/proc/self/exe", INT_MAX));

	Elf64_Ehdr *header = (void *)image.bytes.data;

	if (!has_sections)
		header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	elf_version(EV_CURRENT);
	image.bias = object->l_addr;
	image.elf = elf_memory((char *)image.bytes.data, image.bytes.size);
	return image;
}

static struct image load_libc(bool has_sections)
{
	return load(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), has_sections);
}

static void unload(struct image *image)
{
	xp_frame_table_close(&image->table);
	elf_end(image->elf);
	xp_buffer_free(&image->bytes);
}

static struct xp_frame_index *index_of(const struct image *image)
{
	GElf_Phdr segment;
	int first = 0;

	assert_true(xp_elf_next_segment(image->elf, PT_GNU_EH_FRAME, &first, &segment));
	return (void *)(image->bytes.data + segment.p_offset);
}

static bool we_find(const struct image *image, uint64_t address)
{
	Dwarf_Frame *frame = NULL;
	const bool is_found = xp_frame_table_find(&image->table, address, &frame);

	free(frame);
	return is_found;
}

static bool libdw_finds(const struct image *image, uint64_t address)
{
	Dwarf_Frame *frame = NULL;
	const bool is_found = !dwarf_cfi_addrframe(image->table.cfi, address, &frame);

	free(frame);
	return is_found;
}

TEST(an_entry_past_a_limit_has_no_row_and_the_others_keep_theirs)
{
	const uint8_t *const modest[] = {last_register, most_states, states_in_turn, only_operands};
	const uint8_t *const greedy[] = {too_many_states,    after_an_advance, offset_extended, restore_extended,
					 undefined,	     same_value,       in_register,	expression,
					 offset_extended_sf, val_offset,       val_offset_sf,	val_expression,
					 negative_offset};

	for (int has_sections = 0; has_sections < 2; has_sections++) {
		struct image image = load(last_register, has_sections);

		assert_true(xp_frame_table_open(image.elf, &image.table));
		for (size_t i = 0; i < XP_COUNT(modest); i++)
			assert_true(we_find(&image, (uint64_t)modest[i] - image.bias));
		for (size_t i = 0; i < XP_COUNT(greedy); i++) {
			assert_true(libdw_finds(&image, (uint64_t)greedy[i] - image.bias));
			assert_false(we_find(&image, (uint64_t)greedy[i] - image.bias));
		}
		unload(&image);
	}
}

/* A CIE of this size that has these rules, and then an FDE of it. Assemblers differ in what they put into a CIE. */
static bool is_modest_with_cie(uint32_t size, const char *rules)
{
	/* Version 1, no augmentation, alignments of 1 and -8, and the return address's register. */
	const uint8_t head[] = {1, 0, 1, 0x78, 16};
	const uint32_t cie[] = {size - sizeof(uint32_t), 0};
	/* Its length and how far back the CIE is; then an address and a size, of two words each. */
	const uint32_t fde[] = {5 * sizeof(uint32_t), size + sizeof(uint32_t), 0x1000, 0, 16, 0};
	const unsigned char ident[EI_NIDENT] = {[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB};
	uint8_t bytes[2048] = {DW_CFA_nop};
	const struct xp_frame_entries entries = {.ident = ident,
						 .data = {.d_buf = bytes, .d_size = size + sizeof(fde)}};
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	uint8_t *at = mempcpy(bytes, cie, sizeof(cie));

	at = mempcpy(at, head, sizeof(head));
	stpcpy((char *)at, rules);
	memcpy(bytes + size, fde, sizeof(fde));
	assert_int_equal(xp_frame_entry_read(&entries, size, &next, &entry), 0);
	return xp_frame_entry_is_modest(&entries, &entry.fde);
}

TEST(a_cie_keeps_to_the_limits_too)
{
	/* DW_CFA_undefined, for the registers 255 and 256. */
	assert_true(is_modest_with_cie(24, "\x07\xff\x01"));
	assert_false(is_modest_with_cie(24, "\x07\x80\x02"));
	assert_true(is_modest_with_cie(1024, ""));
	assert_false(is_modest_with_cie(1028, ""));
}

TEST(with_no_index_one_such_entry_rules_out_the_table)
{
	struct image image = load(last_register, true);

	index_of(&image)->count_encoding = DW_EH_PE_omit;
	assert_false(xp_frame_table_open(image.elf, &image.table));
	unload(&image);
}

TEST(an_index_out_of_order_is_refused)
{
	struct image image = load_libc(true);
	struct xp_index_row *rows = (void *)(index_of(&image) + 1);

	rows[0].function = rows[1].function + 1;
	assert_false(xp_frame_table_open(image.elf, &image.table));
	unload(&image);
}

TEST(libc_has_every_row_that_libdw_finds)
{
	enum { HAS_SECTIONS = 1, HAS_INDEX = 2, STEP = 37 };

	for (int form = 0; form <= (HAS_SECTIONS | HAS_INDEX); form++) {
		struct image image = load_libc(form & HAS_SECTIONS);
		unsigned int nr_found = 0;

		if (!(form & HAS_INDEX))
			index_of(&image)->count_encoding = DW_EH_PE_omit;
		assert_true(xp_frame_table_open(image.elf, &image.table));
		for (uint64_t address = 0; address < image.bytes.size; address += STEP) {
			const bool is_found = we_find(&image, address);

			assert_int_equal(is_found, libdw_finds(&image, address));
			nr_found += is_found;
		}
		assert_true(nr_found > 10000);
		unload(&image);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_entry_past_a_limit_has_no_row_and_the_others_keep_theirs),
		cmocka_unit_test(a_cie_keeps_to_the_limits_too),
		cmocka_unit_test(with_no_index_one_such_entry_rules_out_the_table),
		cmocka_unit_test(an_index_out_of_order_is_refused),
		cmocka_unit_test(libc_has_every_row_that_libdw_finds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
