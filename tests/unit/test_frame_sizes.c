// SPDX-License-Identifier: GPL-2.0-or-later
/* The sizes of frames that are derived from instructions: of small functions, and of a library that has tables too. */
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "arch/x86/instruction.h"
#include "capture/introspection/sparse_image.h"
#include "unit.h"

enum { LINKED_AT = 0x401000 };

/* Each row as "START:CFA", with "/FP" if the frame pointer is saved. */
static void assert_rows(const char *bytes, size_t size, const char *expected)
{
	const struct xp_program_part code = {.bytes = (const uint8_t *)bytes, .address = LINKED_AT, .size = size};
	struct xp_frame_sizes sizes = {0};
	struct xp_buffer text = {0};

	xp_arch_x86_64.derive_frame_sizes(&code, NULL, 0, &sizes);
	xp_each (row, &sizes) {
		xp_put_format(&text, "%s%u:%u", text.size ? " " : "", row->start, row->cfa_offset);
		if (row->fp_offset)
			xp_put_format(&text, "/%d", row->fp_offset);
	}
	assert_string_equal(xp_buffer_text(&text), expected);
	xp_buffer_free(&text);
	free(sizes.items);
}

#define ASSERT_ROWS(bytes, expected) assert_rows(bytes, sizeof(bytes) - 1, expected)

#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define PUSH_RBX "\x53"
#define POP_RBX "\x5b"
#define SUB_24 "\x48\x83\xec\x18"
#define ADD_24 "\x48\x83\xc4\x18"
#define SUB_RAX "\x48\x29\xc4"
#define RET "\xc3"
#define JZ(distance) "\x74" distance

TEST(pushes_and_a_subtraction_make_a_frame)
{
	ASSERT_ROWS(PUSH_RBX PUSH_RBP SUB_24 ADD_24 POP_RBP POP_RBX RET,
		    "0:8 1:16 2:24/-24 6:48/-24 10:24/-24 11:16 12:8 13:0");
}

TEST(code_behind_an_early_return_has_the_depth_of_the_jump_to_it)
{
	ASSERT_ROWS(PUSH_RBX JZ("\x02") POP_RBX RET POP_RBX RET, "0:8 1:16 4:8 5:16 6:8 7:0");
}

TEST(a_function_whose_ways_disagree_gets_no_sizes)
{
	ASSERT_ROWS(JZ("\x01") PUSH_RBX RET, "0:0");
}

TEST(nor_does_one_whose_frame_has_a_variable_size)
{
	ASSERT_ROWS(PUSH_RBX SUB_RAX POP_RBX RET, "0:0");
}

static void read_file(void *context, uint64_t first, size_t count, uint8_t *pages, bool *is_read)
{
	const int *fd = context;

	memset(is_read, pread(*fd, pages, count * XP_PAGE_SIZE, (off_t)(first * XP_PAGE_SIZE)) > 0, count);
}

static void compare_with_tables(const void *function)
{
	Dl_info library;

	assert_true(dladdr(function, &library));

	int fd = open(library.dli_fname, O_RDONLY | O_CLOEXEC);
	struct xp_sparse_image image = {.source = {.read = read_file, .context = &fd}};
	struct xp_frame_sizes sizes = {0};
	size_t nr_ruled = 0, nr_derived = 0, nr_wrong = 0;

	assert_true(xp_sparse_image_open(&image, (uint64_t)lseek(fd, 0, SEEK_END)));

	const uint64_t text = xp_sparse_image_frame_sizes(&image, &xp_arch_x86_64, &sizes);
	struct xp_cfi_file *tables = xp_sparse_image_tables(&image);
	struct xp_cfi *cfi = xp_cfi_new(&xp_arch_x86_64);

	assert_true(sizes.count > 0);

	const uint32_t end = sizes.items[sizes.count - 1].start;
	struct xp_x86_instruction instruction;

	for (uint32_t at = 0; at < end; at += instruction.length) {
		instruction = xp_x86_decode(image.bytes + text + at, end - at, at);

		const union xp_rule rule = xp_cfi_rule(cfi, tables, text + at);
		const struct xp_frame_size *size = xp_frame_size_at(&sizes, at);

		if (rule.kind != XP_RULE_FROM_SP || instruction.flow == XP_X86_PADDING)
			continue;
		nr_ruled++;
		nr_derived += size != NULL;
		nr_wrong += size && size->cfa_offset != rule.cfa_offset;
	}
	print_message("%s: %zu places, %zu derived, %zu wrong\n", library.dli_fname, nr_ruled, nr_derived, nr_wrong);
	assert_true(nr_ruled > 1000);
	assert_true(nr_derived > nr_ruled * 3 / 4);
	assert_true(nr_wrong < nr_derived / 200);
	xp_cfi_free(cfi);
	xp_cfi_file_close(tables);
	free(sizes.items);
	xp_sparse_image_close(&image);
	close(fd);
}

TEST(they_agree_with_the_unwind_tables_of_real_libraries)
{
	compare_with_tables(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"));
	compare_with_tables(dlsym(RTLD_DEFAULT, "ZSTD_compress"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pushes_and_a_subtraction_make_a_frame),
		cmocka_unit_test(code_behind_an_early_return_has_the_depth_of_the_jump_to_it),
		cmocka_unit_test(a_function_whose_ways_disagree_gets_no_sizes),
		cmocka_unit_test(nor_does_one_whose_frame_has_a_variable_size),
		cmocka_unit_test(they_agree_with_the_unwind_tables_of_real_libraries),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
