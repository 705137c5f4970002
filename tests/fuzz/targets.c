// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the target that FUZZ_TARGET names, and has what several of them need. */
#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/symtab.h"
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct xp_error error;
FILE *nowhere;

const char *as_file(const void *data, size_t size)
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

struct xp_buffer as_text(const uint8_t *data, size_t size)
{
	struct xp_buffer text = {0};

	xp_put(&text, data, size);
	return text;
}

void repeat_in(void *room, size_t room_size, const void *pattern, size_t size)
{
	memset(room, 0, room_size);
	for (size_t at = 0; size && at < room_size; at += size)
		memcpy((uint8_t *)room + at, pattern, MIN(size, room_size - at));
}

void make_stack(struct fuzzed_stack *stack, const uint8_t *data, size_t size)
{
	enum { ADDRESS = 0x10000, FRAME_SIZE = 64 };

	repeat_in(stack->words, sizeof(stack->words), data, size);
	stack->window = (struct xenoprof_window){.address = ADDRESS, .size = sizeof(stack->words)};
	stack->windows = (struct xp_windows){.first = (const uint8_t *)stack, .end = (const uint8_t *)&stack->windows};
	stack->registers = (struct xp_registers){
		.pc = stack->words[0],
		.sp = ADDRESS,
		.fp = ADDRESS + FRAME_SIZE + size % 2,
		.lr = stack->words[1],
		.has_lr = true,
		.interrupted = true,
		.known = UINT8_MAX,
	};
}

void check_symbols_are_disjoint(const struct xp_symtab *table)
{
	uint64_t previous_end = 0;

	xp_each (symbol, &table->symbols) {
		if (symbol->start < previous_end || symbol->end < symbol->start)
			abort();
		previous_end = symbol->end;
	}
}

/* A parser, under the name that FUZZ_TARGET gives it. */
struct target {
	const char *name;
	void (*run)(const uint8_t *data, size_t size);
};

#define LIST_TARGET(target) {.name = #target, .run = fuzz_##target},

static const struct target *choose_target(void)
{
	static const struct target targets[] = {TARGETS(LIST_TARGET)};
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
	/* A header may claim more than any memory. */
	xp_take_out_of_memory();
	return 0;
}
