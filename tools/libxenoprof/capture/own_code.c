// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A kernel patches itself, so its code is read from /proc/kcore. That of a process is read from its memory, if it is
 * in no file that lies at its path. Only a report knows where those functions begin, so it is kept in windows.
 */
#include <fcntl.h>
#include <unistd.h>

#include "capture/poll_set.h"
#include "capture/sink.h"
#include "symbols/symbols.h"

/* Samples are counted by the block. A function that is no longer than the margin lies within its block's window. */
#define BLOCK_SIZE UINT64_C(1024)
#define MARGIN UINT64_C(4096)

/* What is known of a file. */
enum { UNCHECKED, AT_ITS_PATH, GONE };

static void emit_code(struct xp_sink *sink, struct xp_fact fact, const struct xp_buffer *bytes)
{
	struct xp_buffer text = {0};

	fact.code.domain = sink->host.domain;
	xp_set_code_bytes(&fact, bytes->data, bytes->size, &text);
	if (!text.failed)
		xp_emit_measurement(sink, &fact);
	xp_buffer_free(&text);
}

/* A kernel that is locked down logs each refusal, so it is asked only once. */
static void keep_kernel_function(struct xp_sink *sink, struct xp_code_span function, uint64_t time)
{
	const struct xp_fact fact = {.code = {.owner = XP_CODE_OF_KERNEL, .address = function.start, .time = time}};
	const int kcore = xp_open_kcore();
	struct xp_buffer bytes = {0};

	if (kcore < 0) {
		sink->own_code.lacks_kcore = true;
		return;
	}
	if (xp_read_kcore(kcore, function.start, function.size, &bytes))
		emit_code(sink, fact, &bytes);
	xp_buffer_free(&bytes);
	close(kcore);
}

void xp_own_code_note_kernel(struct xp_sink *sink, const struct xp_site *site, uint64_t time)
{
	struct xp_own_code *code = &sink->own_code;

	if (code->lacks_kcore || site->mode != XENOPROF_MODE_KERNEL)
		return;

	const struct xp_code_span function = xp_running_function(&sink->host, site->domain, site->frames[0]);

	if (xp_heat_add_kernel(&code->of_kernel, function))
		keep_kernel_function(sink, function, time);
}

void xp_own_code_note_generated(struct xp_sink *sink, struct xp_code_span function, uint64_t loaded_at, uint64_t time)
{
	struct xp_own_code *code = &sink->own_code;

	if (!code->lacks_kcore && xp_heat_add(&code->of_kernel, loaded_at, function.start, function.size, false))
		keep_kernel_function(sink, function, time);
}

static bool has_that_build(const char *path, const char *identity)
{
	const int fd = *path == '/' ? xp_image_open(NULL, path, NULL) : -1;
	char found[XP_IDENTITY_SIZE];

	if (fd < 0)
		return false;
	xp_image_identity(fd, found);
	close(fd);
	return !strcmp(found, identity);
}

/* It may have been deleted or replaced, or be in a container. */
bool xp_own_code_lacks_file(struct xp_sink *sink, const struct xp_mapping *mapping)
{
	const struct xp_processes *processes = &sink->host.processes;
	struct xp_own_code *code = &sink->own_code;

	if (mapping->file >= code->files.count && !xp_resize(&code->files, (size_t)mapping->file + 1))
		return false;

	uint8_t *state = &code->files.items[mapping->file];

	if (*state == UNCHECKED)
		*state = has_that_build(xp_file_path(processes, mapping->file),
					xp_file_identity(processes, mapping->file))
				 ? AT_ITS_PATH
				 : GONE;
	return *state == GONE;
}

static int open_in(const struct xp_proc_entry *process, const char *name)
{
	char path[sizeof(process->path) + sizeof("/mem")];

	snprintf(path, sizeof(path), "%s/%s", process->path, name);
	return xp_reopen_regular(open(path, O_PATH | O_CLOEXEC));
}

static bool is_32bit(const struct xp_proc_entry *process)
{
	const int fd = open_in(process, "exe");
	const bool is_elf32 = fd >= 0 && xp_is_elf32(fd);

	xp_close_fd(fd);
	return is_elf32;
}

static void keep_window(struct xp_sink *sink, const struct xp_proc *proc, struct xp_fact fact, size_t size)
{
	struct xp_proc_entry process;
	struct xp_buffer bytes = {0};
	const int memory = xp_proc_find(proc, (uint32_t)fact.code.pid, &process) ? open_in(&process, "mem") : -1;

	if (memory < 0)
		return;

	const ssize_t length =
		xp_buffer_reserve(&bytes, size) ? pread(memory, bytes.data, size, (off_t)fact.code.address) : 0;

	if (length > 0) {
		bytes.size = (size_t)length;
		fact.code.is_32bit = is_32bit(&process);
		emit_code(sink, fact, &bytes);
	}
	xp_buffer_free(&bytes);
	close(memory);
}

void xp_own_code_note_process(struct xp_sink *sink, const struct xp_proc *proc, struct xp_process_code sampled,
			      uint64_t clock_offset)
{
	const struct xp_mapping *mapping = sampled.mapping;
	const bool is_generated = xp_may_be_generated(xp_file_path(&sink->host.processes, mapping->file));
	const uint64_t block = sampled.address - sampled.address % BLOCK_SIZE;
	const uint64_t start = block - MIN(block - MIN(block, mapping->start), MARGIN);
	const uint64_t size = MIN(block + BLOCK_SIZE + MARGIN, mapping->end) - start;
	/* Every process has the same code in a file. */
	const uint64_t owner = is_generated ? sampled.pid : ~(uint64_t)mapping->file;
	const uint64_t place = is_generated ? block : block - mapping->start + mapping->offset;

	if (!xp_heat_add(&sink->own_code.of_processes, owner, place, size, is_generated))
		return;

	const struct xp_fact fact = {
		.code = {.owner = XP_CODE_OF_PROCESS,
			 .address = start,
			 .time = xp_monotonic_ns() + clock_offset,
			 .pid = sampled.pid},
	};

	keep_window(sink, proc, fact, size);
}

void xp_own_code_clear(struct xp_own_code *code)
{
	xp_heat_clear(&code->of_kernel);
	xp_heat_clear(&code->of_processes);
	free(code->files.items);
	memset(&code->files, 0, sizeof(code->files));
}
