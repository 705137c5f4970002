/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fuzz targets of the library's parsers, and what they share. Each also has seeds in seeds.py. */
#ifndef FUZZ_TARGETS_H
#define FUZZ_TARGETS_H

#include "arch/stack.h"
#include "xenoprof_abi.h"

/* clang-format off */
#define TARGETS(each) \
	each(recording) each(script) each(trace) each(packed) each(legacy) \
	each(map) each(perf_map) each(kallsyms) each(unpack) each(elf) each(image) each(payload) \
	each(cfi) each(expression) each(orc) \
	each(guest) each(program) each(paging) each(code) \
	each(options) each(settings) each(tracepoint) \
	each(push) each(reply)
/* clang-format on */

#define DECLARE_TARGET(name) void fuzz_##name(const uint8_t *data, size_t size);
TARGETS(DECLARE_TARGET)

/* For what nobody reads. */
extern struct xp_error error;
extern FILE *nowhere;

/* Returns the path of a file in memory that has these bytes, until the next call. */
const char *as_file(const void *data, size_t size);
/* A copy, with a NUL behind it. Free it. */
struct xp_buffer as_text(const uint8_t *data, size_t size);
/* Fill the room with copies of the pattern, or with zeros if that is empty. */
void repeat_in(void *room, size_t room_size, const void *pattern, size_t size);

/* A copy of a stack, and the registers of a frame in it. It points into itself. */
struct fuzzed_stack {
	struct xenoprof_window window;
	uint64_t words[XP_PAGE_SIZE / sizeof(uint64_t)];
	struct xp_windows windows;
	struct xp_registers registers;
};

/* Its words are the input, over and over. */
void make_stack(struct fuzzed_stack *stack, const uint8_t *data, size_t size);

struct xp_symtab;
void check_symbols_are_disjoint(const struct xp_symtab *table);

#endif
