// SPDX-License-Identifier: GPL-2.0-or-later
/* Hands each program to the reader when it is first sampled, and writes the functions that come back. */
#include <unistd.h>

#include "capture/kept/private.h"

/* Among what a file has of a table: its head, which has to be there even with no symbol. */
#define HEAD_KEY UINT64_MAX
/* Between two searches for a file that was not found. */
#define RETRY_NS (XP_NS_PER_SECOND / 10)
/* Offsets up to this get a bit each. A program gets those after so many samples, which most never have. */
#define MAX_KNOWN_OFFSET (UINT64_C(256) << 20)
enum { MANY_SAMPLES = 64 };

/* A program or library that has been sampled. */
struct xp_kept_program {
	struct xp_subject subject;
	uint32_t number; /* the host's, or XP_NONE once no process has it */
	uint32_t pid;	 /* of its last sample */
	bool may_be_generated;
	uint64_t table_id;
	uint64_t missed_at;	/* when its file was last not found, or 0 */
	struct xp_buffer texts; /* its path and its identity */
};

static const char *path_of(const struct xp_kept_program *program)
{
	return (const char *)program->texts.data;
}

static void free_program(struct xp_kept_program *program)
{
	xp_subject_end(&program->subject);
	xp_buffer_free(&program->texts);
	free(program);
}

static struct xp_kept_program *find_or_add(struct xp_kept *kept, uint32_t number)
{
	const struct xp_processes *processes = &kept->sink->host.processes;

	if (number >= kept->by_file.count && !xp_resize(&kept->by_file, (size_t)number + 1))
		return NULL;
	if (kept->by_file.items[number])
		return kept->by_file.items[number];

	struct xp_kept_program *program = xp_alloc(sizeof(*program));

	if (!program)
		return NULL;
	xp_subject_init(&program->subject, kept);
	program->number = number;
	program->may_be_generated = xp_may_be_generated(xp_file_path(processes, number));
	program->table_id = ++kept->sink->last_table_id;
	xp_put_string(&program->texts, xp_file_path(processes, number));
	xp_put_string(&program->texts, xp_file_identity(processes, number));

	struct xp_kept_program **slot = program->texts.failed ? NULL : xp_push(&kept->programs);

	if (!slot) {
		free_program(program);
		return NULL;
	}
	*slot = program;
	kept->by_file.items[number] = program;
	return program;
}

/* A program that is not the host's has its debug file, if anywhere, in its own root. */
static void add_root(const struct xp_kept_program *program, struct xp_request *request)
{
	struct xp_proc_entry process;

	if (xp_is_at_path(request->fds[0], path_of(program)))
		return;
	if (!xp_proc_find(&program->subject.kept->files.proc, program->pid, &process))
		return;
	request->fds[1] = xp_proc_open_root(&process);
	if (request->fds[1] >= 0)
		request->nr_fds++;
}

static bool make_sure_is_read(struct xp_kept_program *program)
{
	struct xp_mapped_files *files = &program->subject.kept->files;
	struct xp_request request = {
		.head.kind = XP_READ_PROGRAM,
		.body = program->texts.data,
		.body_size = program->texts.size,
		.nr_fds = 1,
	};

	if (program->subject.has_failed)
		return false;
	if (xp_subject_is_read(&program->subject))
		return true;
	if (program->missed_at && xp_monotonic_ns() - program->missed_at < RETRY_NS)
		return false;
	request.fds[0] = xp_mapped_file_open(files, program->number);
	program->missed_at = request.fds[0] < 0 ? xp_monotonic_ns() : 0;
	if (program->missed_at)
		return false;
	add_root(program, &request);
	if (!xp_subject_read(&program->subject, &request))
		return false;
	xp_mapped_file_is_read(files, program->number);
	return true;
}

void xp_programs_want(struct xp_kept *kept, uint32_t pid, const struct xp_mapping *mapping, uint64_t address,
		      uint64_t time)
{
	const struct xp_processes *processes = &kept->sink->host.processes;

	if (!strcmp(xp_file_identity(processes, mapping->file), XP_UNKNOWN_IDENTITY))
		return;
	if (xp_file_path(processes, mapping->file)[0] != '/')
		return;

	struct xp_kept_program *program = find_or_add(kept, mapping->file);

	if (!program)
		return;
	xp_subject_want(&program->subject, mapping->offset + (address - mapping->start), time);
	/* Another process may lead to a file that the last did not. */
	if (program->pid != pid)
		program->missed_at = 0;
	program->pid = pid;
	xp_mapped_files_note(&kept->files, pid, mapping);
	make_sure_is_read(program);
}

static void add_known_bits(struct xp_wants *wants, const struct xp_mapping *mapping)
{
	const size_t nr_words = MIN(mapping->offset + (mapping->end - mapping->start), MAX_KNOWN_OFFSET) / 64 + 1;

	wants->known = xp_alloc_array(nr_words, sizeof(*wants->known));
	if (wants->known)
		wants->nr_known_bits = nr_words * 64;
}

struct xp_wants *xp_programs_settled_wants(struct xp_kept *kept, uint32_t pid, const struct xp_mapping *mapping)
{
	struct xp_kept_program *program =
		mapping->file < kept->by_file.count ? kept->by_file.items[mapping->file] : NULL;

	if (!program || program->may_be_generated)
		return NULL;
	if (program->subject.has_failed || !xp_subject_is_read(&program->subject))
		return NULL;
	if (program->pid != pid)
		xp_mapped_files_note(&kept->files, pid, mapping);
	program->pid = pid;

	struct xp_wants *wants = xp_wants_of(&program->subject, xp_sink_capturing_serial(kept->sink));

	if (!wants->known && ++wants->nr_samples == MANY_SAMPLES)
		add_known_bits(wants, mapping);
	return wants;
}

/* The reader is not trusted, so it has no say in whose table this is. */
static void take_piece(void *subject, uint64_t file, struct xp_cursor *reply)
{
	struct xp_kept_program *program = subject;
	const struct xp_sink *sink = program->subject.kept->sink;
	struct xp_writer *writer = xp_sink_writer_of(sink, file);
	struct xp_symtab *given = writer ? xp_symtab_decode(reply) : NULL;

	if (!given)
		return;

	struct xp_wants *wants = xp_wants_of(&program->subject, file);
	struct xp_symtab piece = {
		.kind = XP_SYMTAB_PROGRAM,
		.id = program->table_id,
		.domain = sink->host.domain,
		.flags = XP_SYMTAB_PARTIAL | (given->flags & XP_SYMTAB_STRIPPED),
		.file_size = given->file_size,
		.path = (char *)path_of(program),
		.strings = given->strings,
		.symbols = given->symbols,
		.code = given->code,
	};

	snprintf(piece.identity, sizeof(piece.identity), "%s", strchr(piece.path, '\0') + 1);
	piece.symbols.count = 0;
	xp_each (symbol, &given->symbols)
		if (xp_wants_take(wants, symbol->start))
			piece.symbols.items[piece.symbols.count++] = *symbol;
	if (xp_wants_take(wants, HEAD_KEY) || piece.symbols.count)
		xp_write_symtab(writer, &piece);
	xp_symtab_free(given);
}

void xp_programs_ask(struct xp_kept *kept, uint64_t file)
{
	xp_each (item, &kept->programs) {
		struct xp_kept_program *program = *item;
		struct xp_wants *wants = xp_wants_of(&program->subject, file);
		const size_t count = wants->places.entries.count;

		/* A file that was not found is looked for again only at its next sample. */
		if (wants->nr_asked == count || program->missed_at || !make_sure_is_read(program))
			continue;
		wants->nr_asked =
			xp_subject_ask(&program->subject, (struct xp_request_head){.kind = XP_FIND_FUNCTIONS},
				       (struct xp_asker){.take = take_piece, .file = file}, wants->nr_asked, count);
	}
}

void xp_programs_close_file(struct xp_kept *kept, uint64_t file)
{
	size_t nr_kept = 0;

	xp_each (item, &kept->programs) {
		struct xp_kept_program *program = *item;

		xp_wants_clear(xp_wants_of(&program->subject, file));
		if (program->number != XP_NONE || program->subject.nr_pending ||
		    xp_subject_has_wants(&program->subject))
			kept->programs.items[nr_kept++] = program;
		else
			free_program(program);
	}
	kept->programs.count = nr_kept;
}

void xp_programs_renumber(struct xp_kept *kept)
{
	const struct xp_processes *processes = &kept->sink->host.processes;
	const __typeof__(kept->by_file) before = kept->by_file;

	xp_each (program, &kept->programs)
		(*program)->number = XP_NONE;
	memset(&kept->by_file, 0, sizeof(kept->by_file));
	xp_resize(&kept->by_file, processes->files.entries.count);
	for (uint32_t number = 0; number < kept->by_file.count; number++) {
		const uint32_t former = xp_file_former_number(processes, number);
		struct xp_kept_program *program = former < before.count ? before.items[former] : NULL;

		kept->by_file.items[number] = program;
		if (program)
			program->number = number;
	}
	free(before.items);
}

void xp_programs_free(struct xp_kept *kept)
{
	xp_each (program, &kept->programs)
		free_program(*program);
	free(kept->programs.items);
	free(kept->by_file.items);
}
