// SPDX-License-Identifier: GPL-2.0-or-later
/* Targets for what is read from a guest's memory: Linux's structures and BTF, and its programs. */
#include "capture/introspection/introspector.h"
#include "capture/introspection/sampled.h"
#include "targets.h"

#define KERNEL_HALF UINT64_C(0xffff800000000000)

/* The input's pages. If its last byte is odd, every second one is missing. */
static void read_pages(void *context, uint64_t first, size_t count, uint8_t *pages, bool *is_read)
{
	const struct xp_buffer *input = context;

	for (size_t i = 0; i < count; i++) {
		const uint64_t offset = (first + i) * XP_PAGE_SIZE;

		is_read[i] = offset < input->size && !(input->data[input->size - 1] & (first + i) & 1);
		if (is_read[i])
			memcpy(pages + i * XP_PAGE_SIZE, input->data + offset, MIN(XP_PAGE_SIZE, input->size - offset));
	}
}

/* As a guest's program, and then as bare instructions. */
void fuzz_program(const uint8_t *data, size_t size)
{
	struct xp_buffer input = as_text(data, size);
	struct xp_sparse_image image = {.source = {.read = read_pages, .context = &input}};
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_PROGRAM, "input");
	const struct xp_program_part code = {.bytes = data, .address = XP_PAGE_SIZE, .size = size};
	struct xp_frame_sizes sizes = {0};

	if (size && xp_sparse_image_open(&image, size)) {
		xp_sparse_image_build_id(&image, table->identity);
		xp_sparse_image_symbols(&image, table);
		check_symbols_are_disjoint(table);
		xp_sparse_image_frame_sizes(&image, &xp_arch_x86_64, &sizes);
		xp_cfi_file_close(xp_sparse_image_tables(&image));
	}
	if (size)
		xp_arch_x86_64.derive_frame_sizes(&code, &code, 1, &sizes);
	free(sizes.items);
	xp_sparse_image_close(&image);
	xp_symtab_free(table);
	xp_buffer_free(&input);
}

/*
 * Frame 0 is a page table whose entries all lead to frame 1, whose entries all map one huge page. Each frame of that
 * is the input, over and over, except that one in 16 cannot be read.
 */
static void read_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	enum { PRESENT = 0x1, HUGE_PAGE = 0x80, GIB = 1 << 30 };
	static const uint64_t table_entries[] = {XP_PAGE_SIZE | PRESENT, GIB | HUGE_PAGE | PRESENT};
	const struct xp_buffer *input = context;

	for (size_t i = 0; i < count; i++) {
		uint8_t *page = pages + i * XP_PAGE_SIZE;

		readable[i] = frames[i] % 16 != 15;
		if (frames[i] < XP_COUNT(table_entries))
			repeat_in(page, XP_PAGE_SIZE, &table_entries[frames[i]], sizeof(*table_entries));
		else if (input->size)
			repeat_in(page, XP_PAGE_SIZE, input->data, input->size);
		else
			readable[i] = false;
	}
}

/* For an input that has no BTF: member N is at offset 8 N. seeds.py assumes the same. */
static void make_up_layout(struct xp_guest *guest)
{
	for (uint32_t i = 0; i < XP_NR_MEMBERS; i++)
		guest->members[i] = (struct xp_member_place){.offset = 8 * i, .size = 8};
	for (uint32_t i = XP_RANGE_PIVOTS; i <= XP_GAP_RANGE_SLOTS; i++)
		guest->members[i].size = 16;
	guest->members[XP_SYMBOLS_COUNT].size = 1;
	guest->members[XP_TASK_NAME].size = XP_TASK_NAME_SIZE;
	guest->page_struct_size = 64;
	guest->uptodate_flag = 1;
}

static struct xp_cursor cursor_over(const uint8_t *data, size_t size)
{
	return (struct xp_cursor){.at = data, .end = data + size};
}

/* A sample in a program, whose findings and page of code are the input, and so is the reader's answer. */
static void do_job(struct xp_guest *guest, struct xp_sink *sink, const struct xp_buffer *input)
{
	enum { NR_WORDS = 20 };
	struct xp_sampled sampled = {.files.guest = guest, .depth = XP_DEFAULT_DEPTH};
	struct xp_waiting waiting = {.sink = sink, .domain = 1};
	struct xp_job_results results = {0};
	struct xp_site site = {.domain = 1, .mode = XENOPROF_MODE_KERNEL};
	struct {
		struct xenoprof_findings findings;
		uint64_t words[XP_PAGE_SIZE / sizeof(uint64_t)];
	} found;

	xp_make_exact_list(guest, false, &sampled.lists.exact);
	found.findings = (struct xenoprof_findings){.id = sampled.lists.exact.id, .nr_words = NR_WORDS, .nr_pages = 1};
	repeat_in(found.words, sizeof(found.words), input->data, input->size);

	const uint64_t pc = xp_code_pages(&found.findings)->address;
	const struct xp_sample_clues clues = {
		.findings = &found.findings,
		.rest = {.has_program = true, .registers = {.pc = pc, .interrupted = true}},
	};

	site.page_table = found.words[NR_WORDS - 1];
	xp_site_add(&site, XENOPROF_MODE_USER, pc);
	xp_waiting_add(&waiting, &(struct xp_sample){0}, &site, &clues);
	xp_do_jobs(&sampled, waiting.jobs.data, waiting.jobs.size, &results);
	waiting.sent = waiting.jobs.size;
	xp_waiting_take_facts(&waiting, cursor_over(input->data, input->size));
	xp_waiting_take_answers(&waiting, cursor_over(input->data, input->size));

	xp_buffer_free(&waiting.jobs);
	xp_buffer_free(&results.answers);
	xp_buffer_free(&results.facts);
	xp_buffer_free(&results.pieces);
	xp_sampled_free(&sampled);
}

/* As a guest's memory, and then as the snapshot that its reader sends back. */
void fuzz_guest(const uint8_t *data, size_t size)
{
	enum { PAGE_BUDGET = 64 };
	struct xp_buffer input = as_text(data, size);
	struct xp_buffer items = {0};
	struct xp_buffer modules = {0};
	struct xp_guest linux_guest = {
		.space = {.arch = &xp_arch_x86_64, .source = {.read = read_frames, .context = &input}},
		.addresses = {KERNEL_HALF, KERNEL_HALF + 512, KERNEL_HALF, KERNEL_HALF + size},
	};
	struct xp_sink sink = {.writer = xp_writer_open("/dev/null", &error)};
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_MODULES, "input");
	struct xp_snapshot_log log = {0};

	xp_space_forget(&linux_guest.space, PAGE_BUDGET);
	xp_space_keep_kernel_half(&linux_guest.space, 0);
	if (!xp_guest_read_layout(&linux_guest, &error))
		make_up_layout(&linux_guest);
	xp_guest_list_processes(&linux_guest, &items);
	xp_guest_list_modules(&linux_guest, &modules);
	if (modules.size)
		xp_guest_add_module_symbols(&linux_guest, (const void *)modules.data, table);
	if (items.size)
		xp_snapshot_log_add(&log, &sink, cursor_over(items.data, items.size), 1, 2);
	xp_snapshot_log_add(&log, &sink, cursor_over(data, size), 3, 4);
	if (size)
		do_job(&linux_guest, &sink, &input);

	xp_interner_free(&log.items);
	xp_sink_close(&sink);
	xp_symtab_free(table);
	xp_space_free(&linux_guest.space);
	xp_buffer_free(&items);
	xp_buffer_free(&modules);
	xp_buffer_free(&input);
}
