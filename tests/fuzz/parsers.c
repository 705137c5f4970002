// SPDX-License-Identifier: GPL-2.0-or-later
/* A fuzz target for each of the library's parsers. FUZZ_TARGET chooses one. */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "oprofile/daemon/daemonrc.h"
#include "capture/introspection/introspector.h"
#include "capture/introspection/sampled.h"
#include "oprofile/legacy/legacy.h"
#include "recording/format.h"
#include "capture/events.h"
#include "symbols/go.h"
#include "symbols/plt.h"

#define KERNEL_HALF UINT64_C(0xffff800000000000)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { PIECE_SEPARATOR = 0xfe, PIECE_HEAD_SIZE = 2, MAX_PIECE_SIZE = 8192, FASTEST_COMPRESSION = -1 };

static struct xp_error error;
static FILE *nowhere;

/* Returns the path of a file in memory that has these bytes. */
static const char *as_file(const void *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0) {
		fd = memfd_create("input", 0);
		snprintf(path, sizeof(path), XP_DESCRIPTOR_PATH "%d", fd);
	}
	if (ftruncate(fd, 0) || pwrite(fd, data, size, 0) != (ssize_t)size)
		err(1, "memfd");
	return path;
}

static struct xp_buffer as_text(const uint8_t *data, size_t size)
{
	struct xp_buffer text = {0};

	xp_put(&text, data, size);
	return text;
}

/* A piece's first byte chooses the kind of chunk, its second is the count of samples, and the rest is the payload. */
static void put_chunk(const uint8_t *piece, size_t size, struct xp_buffer *file)
{
	uint8_t packed[ZSTD_COMPRESSBOUND(MAX_PIECE_SIZE)];
	const size_t raw_size = MIN(size - PIECE_HEAD_SIZE, MAX_PIECE_SIZE);
	const size_t stored_size =
		ZSTD_compress(packed, sizeof(packed), piece + PIECE_HEAD_SIZE, raw_size, FASTEST_COMPRESSION);
	struct xp_chunk_header header = {
		.magic = XP_CHUNK_MAGIC,
		.kind = XP_CHUNK_FACTS + piece[0] % (unsigned int)XP_CHUNK_VCPU_EVENTS,
		.stored_size = (uint32_t)stored_size,
		.raw_size = (uint32_t)raw_size,
		.last_time = UINT32_MAX,
		.domains = UINT64_MAX,
		.nr_samples = piece[1],
		.payload_crc = xp_crc(packed, stored_size),
	};

	header.header_crc = xp_header_crc(&header);
	xp_put(file, &header, sizeof(header));
	xp_put(file, packed, stored_size);
}

/* Each piece of the input becomes a sound chunk, so that checksums do not hide the parsers behind them. */
static void frame_chunks(const uint8_t *data, const uint8_t *end, struct xp_buffer *file)
{
	const struct xp_file_header header = {.magic = XP_FILE_MAGIC, .version = XP_FORMAT_VERSION};

	xp_put(file, &header, sizeof(header));
	while (end - data > PIECE_HEAD_SIZE) {
		const uint8_t *payload = data + PIECE_HEAD_SIZE;
		const uint8_t *separator = memchr(payload, PIECE_SEPARATOR, (size_t)(end - payload));

		if (!separator) {
			put_chunk(data, (size_t)(end - data), file);
			return;
		}
		put_chunk(data, (size_t)(separator - data), file);
		data = separator + 1;
	}
}

/* The first byte chooses the report's format. An input that begins as a recording does is taken as it is. */
static void recording(const uint8_t *data, size_t size)
{
	struct xp_buffer file = {0};

	if (!size)
		return;
	if (data[0] == XP_FILE_MAGIC[0])
		xp_put(&file, data, size);
	else
		frame_chunks(data + 1, data + size, &file);

	const struct xp_report_options options = {
		.input = as_file(file.data, file.size),
		.format = data[0] % (XP_FORMAT_FIREFOX + 1U),
		.images.symfs = "empty", /* so that no path in the input is opened */
	};
	struct xp_report *report = xp_report_open(&options, &error);

	if (report)
		xp_report_write(report, nowhere, &error);
	xp_report_close(report);
	xp_write_waits(&(struct xp_waits_options){.report = options}, nowhere, &error);
	xp_write_exits(&(struct xp_exits_options){.report = options}, nowhere, &error);
	xp_buffer_free(&file);
}

static void script(const uint8_t *data, size_t size)
{
	FILE *text = fopen(as_file(data, size), "re");

	xp_import_script(text, "input", "/dev/null", &error);
	fclose(text);
}

static void trace(const uint8_t *data, size_t size)
{
	const struct xp_report_options report = {
		.input = as_file(data, size),
		.keys = size % 8 ? "vcpu,mmio" : NULL,
		.format = XP_FORMAT_JSON,
	};

	xp_write_exits(&(struct xp_exits_options){.report = report}, nowhere, &error);
	xp_write_waits(&(struct xp_waits_options){.report = report}, nowhere, &error);
}

static void check_symbols_are_disjoint(const struct xp_symtab *table)
{
	uint64_t previous_end = 0;

	xp_each (symbol, &table->symbols) {
		if (symbol->start < previous_end || symbol->end < symbol->start)
			abort();
		previous_end = symbol->end;
	}
}

static void map(const uint8_t *data, size_t size)
{
	struct xp_buffer text = as_text(data, size);
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_KERNEL_FILE, "input");

	if (xp_decode_text(&text) &&
	    xp_symtab_read_map(table, xp_buffer_text(&text), XP_MAP_CORE | XP_MAP_MODULES, &error))
		check_symbols_are_disjoint(table);
	xp_symtab_free(table);
	xp_buffer_free(&text);
}

static bool use_symbol(void *context, const struct xp_listed_symbol *symbol)
{
	(void)context;
	return strlen(symbol->name) > 0;
}

static void kallsyms(const uint8_t *data, size_t size)
{
	char identity[XP_IDENTITY_SIZE];

	xp_decode_kallsyms(data, size, UINT64_C(0xffffffff82000000), use_symbol, NULL);
	xp_identity_in_notes(data, size, identity);
}

static void unpack(const uint8_t *data, size_t size)
{
	struct xp_buffer out = {0};

	xp_unpack(data, size, 1 << 20, &out);
	xp_buffer_free(&out);
}

/* What we read of an ELF file by ourselves, and not through libbfd. */
static void elf(const uint8_t *data, size_t size)
{
	const int fd = open(as_file(data, size), O_RDONLY | O_CLOEXEC);
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_PROGRAM, "input");
	Elf *file = xp_elf_open(fd);

	xp_add_go_functions(table, file);
	xp_add_plt_stubs(table, file);
	xp_symtab_finish(table);
	check_symbols_are_disjoint(table);
	xp_symtab_free(table);
	elf_end(file);
	close(fd);
	/* A section may claim to be larger than any memory. */
	xp_take_out_of_memory();
}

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
static void program(const uint8_t *data, size_t size)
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
	xp_take_out_of_memory();
}

/* Fill a page with copies of the pattern. */
static void repeat_in_page(uint8_t *page, const void *pattern, size_t size)
{
	for (size_t at = 0; at < XP_PAGE_SIZE; at += size)
		memcpy(page + at, pattern, MIN(size, XP_PAGE_SIZE - at));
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
			repeat_in_page(page, &table_entries[frames[i]], sizeof(*table_entries));
		else if (input->size)
			repeat_in_page(page, input->data, input->size);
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
	repeat_in_page((uint8_t *)found.words, input->data, input->size);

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
	xp_take_out_of_memory();
}

/* As a guest's memory, and then as the snapshot that its reader sends back. */
static void guest(const uint8_t *data, size_t size)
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

/* A third each: the addresses, the entries and the stack. */
static void orc(const uint8_t *data, size_t size)
{
	const size_t third = size / 3 & ~(size_t)7;
	struct xp_orc tables = {.ips = as_text(data, third), .entries = as_text(data + third, third)};
	struct xp_buffer stack = as_text(data + 2 * third, third);
	const struct xp_windows windows = {.first = stack.data, .end = stack.data + stack.size};
	struct xp_registers registers = {.pc = 64, .fp = 16, .interrupted = true};

	if (xp_orc_prepare(&tables))
		for (int depth = 0; depth < XP_MAX_DEPTH; depth++)
			if (xp_orc_step(&tables, 0, &windows, &registers) != XP_STEP_CALLER)
				break;
	xp_orc_free(&tables);
	xp_buffer_free(&stack);
}

static void legacy(const uint8_t *data, size_t size)
{
	static struct xp_legacy_name name;
	struct xp_buffer text = as_text(data, size);
	struct xp_legacy_file file = {0};

	xp_parse_legacy_name(xp_buffer_text(&text), &name);
	xp_parse_legacy_file(data, size, &file, &error);
	free(file.counts.items);
	xp_buffer_free(&text);
}

/* As daemonrc, and as an event. */
static void settings(const uint8_t *data, size_t size)
{
	struct xp_buffer text = as_text(data, size);
	struct xp_settings loaded = {0};
	struct xenoprof_event event;
	enum xp_event_kind kind;

	xp_parse_event(xp_buffer_text(&text), &(struct xp_cpu){.machine = XP_IA64}, &event, &kind, &error);
	xp_settings_parse(&loaded, &text, "input", &error);
	xp_settings_free(&loaded);
	xp_buffer_free(&text);
}

/* A parser, under the name that FUZZ_TARGET gives it. */
struct target {
	const char *name;
	void (*run)(const uint8_t *data, size_t size);
};

static const struct target *choose_target(void)
{
	static const struct target targets[] = {
		{.name = "recording", .run = recording},
		{.name = "script", .run = script},
		{.name = "trace", .run = trace},
		{.name = "map", .run = map},
		{.name = "kallsyms", .run = kallsyms},
		{.name = "unpack", .run = unpack},
		{.name = "guest", .run = guest},
		{.name = "orc", .run = orc},
		{.name = "legacy", .run = legacy},
		{.name = "settings", .run = settings},
		{.name = "elf", .run = elf},
		{.name = "program", .run = program},
	};
	const char *name = getenv("FUZZ_TARGET");

	for (size_t i = 0; name && i < XP_COUNT(targets); i++)
		if (!strcmp(name, targets[i].name))
			return &targets[i];
	errx(1, "FUZZ_TARGET names no parser");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!nowhere)
		nowhere = fopen("/dev/null", "we");
	if (!nowhere)
		err(1, "/dev/null");
	choose_target()->run(data, size);
	return 0;
}
