// SPDX-License-Identifier: GPL-2.0-or-later
/* Targets for the files that names and code come from. */
#include <fcntl.h>
#include <unistd.h>

#include "source/livepatch/payload.h"
#include "symbols/code.h"
#include "symbols/go.h"
#include "symbols/perf_map.h"
#include "symbols/plt.h"
#include "symbols/source_lines.h"
#include "symbols/symbols.h"
#include "symbols/zstd_sections.h"
#include "targets.h"

void fuzz_map(const uint8_t *data, size_t size)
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

void fuzz_kallsyms(const uint8_t *data, size_t size)
{
	char identity[XP_IDENTITY_SIZE];

	xp_decode_kallsyms(data, size, UINT64_C(0xffffffff82000000), use_symbol, NULL);
	xp_identity_in_notes(data, size, identity);
}

void fuzz_unpack(const uint8_t *data, size_t size)
{
	struct xp_buffer out = {0};

	xp_unpack(data, size, 1 << 20, &out);
	xp_buffer_free(&out);
}

/* What we read of an ELF file by ourselves, and not through libbfd. */
void fuzz_elf(const uint8_t *data, size_t size)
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
}

/* The recorder looks when it is half written, when it is whole, and when it has been written afresh. */
void fuzz_perf_map(const uint8_t *data, size_t size)
{
	const struct xp_perf_map_growth looks[] = {
		{.size = size / 2}, {.size = size}, {.first_order = UINT64_C(1) << 32, .size = size}};
	const int fd = open(as_file(data, size), O_RDONLY | O_CLOEXEC);
	struct xp_perf_map map = {0};

	for (size_t i = 0; i < XP_COUNT(looks); i++)
		xp_perf_map_read(&map, fd, &looks[i]);
	xp_each (line, &map.lines)
		if (line->end <= line->start || !map.names.data[line->name])
			abort();
	xp_perf_map_free(&map);
	close(fd);
}

static void read_functions(const struct xp_symtab *table, struct xp_sysroot *sysroot, int fd)
{
	enum { NR_FUNCTIONS = 4, NR_CALLS = 4, NR_BYTES = 32 };
	struct xp_source_lines *lines = xp_source_lines_open(sysroot, table->path);

	for (size_t i = 0; i < MIN(table->symbols.count, NR_FUNCTIONS); i++) {
		const struct xp_symbol *symbol = &table->symbols.items[i];
		const char *name = xp_symtab_string(table, symbol->name);
		struct xp_inlined_call calls[NR_CALLS];
		struct xp_code_bytes code = {0};
		uint64_t linked = symbol->start;

		xp_read_code(&code, fd, symbol->start, symbol->end - symbol->start);
		xp_code_bytes_free(&code);
		code = (struct xp_code_bytes){0};
		xp_read_module_code(&code, fd, name);
		xp_code_bytes_free(&code);
		if (!lines)
			continue;
		xp_source_lines_place(lines, name, &linked);
		for (uint64_t offset = 0; offset < NR_BYTES; offset++) {
			xp_find_source_line(lines, linked + offset);
			xp_inlined_calls(lines, linked + offset, calls, NR_CALLS);
		}
	}
	xp_source_lines_close(lines);
}

/* As a kernel, a module, Arm's Image or a program, with its compressed sections and its lines. */
void fuzz_image(const uint8_t *data, size_t size)
{
	static const enum xp_symtab_kind kinds[] = {XP_SYMTAB_KERNEL_FILE, XP_SYMTAB_PROGRAM};
	struct xp_sysroot *sysroot = NULL;

	/* In a root of its own, so that no path in the input leads anywhere. */
	mkdir("root", S_IRWXU);

	const int fd = open("root/image", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (write(fd, data, size) != (ssize_t)size || !xp_sysroot_open(NULL, "root", &sysroot, &error))
		abort();
	for (size_t i = 0; i < XP_COUNT(kinds); i++) {
		struct xp_symtab *table = xp_symtab_load(kinds[i], sysroot, "/image", &error);

		if (table) {
			check_symbols_are_disjoint(table);
			read_functions(table, sysroot, fd);
		}
		xp_symtab_free(table);
	}
	xp_sysroot_close(sysroot);
	close(xp_expand_zstd_sections(fd));
}

void fuzz_payload(const uint8_t *data, size_t size)
{
	struct xp_buffer content = {0};

	if (xp_payload_read(as_file(data, size), "01020304", &content, &error) && content.size != size)
		abort();
	xp_buffer_free(&content);
}
