// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a recording that may be cut, corrupt or hostile: what is sound is kept. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "recording/samples.h"

enum { SEARCH_BLOCK = 16384, MAX_DAMAGE_NOTICES = 5 };

struct chunk {
	uint64_t offset;
	struct xp_chunk_header header;
};

struct xp_reader {
	int fd;
	const char *path;
	uint64_t size;
	struct xp_notifier notifier;
	struct xp_reader_summary summary;
	unsigned int nr_damaged;
	bool out_of_memory;
	ZSTD_DCtx *decompressor;
	struct xp_buffer packed, raw;
	XP_VECTOR(struct chunk) sample_chunks;
	size_t next_chunk;
	struct xp_batch batch;
};

static bool read_at(const struct xp_reader *reader, uint64_t offset, void *data, size_t size)
{
	return TEMP_FAILURE_RETRY(pread(reader->fd, data, size, (off_t)offset)) == (ssize_t)size;
}

static void report_damage(struct xp_reader *reader, uint64_t from, uint64_t until, const char *what)
{
	reader->summary.damaged = true;
	if (++reader->nr_damaged <= MAX_DAMAGE_NOTICES)
		xp_notifyf(&reader->notifier, XP_NOTICE(OTHER),
			   "%s is damaged: skipped bytes %" PRIu64 " to %" PRIu64 " (%s).%s", reader->path, from, until,
			   what, reader->nr_damaged == MAX_DAMAGE_NOTICES ? " Further damage is not listed." : "");
}

static bool parse_header(const void *bytes, struct xp_chunk_header *header)
{
	memcpy(header, bytes, sizeof(*header));
	if (memcmp(header->magic, XP_CHUNK_MAGIC, sizeof(header->magic)) != 0 ||
	    header->header_crc != xp_header_crc(header))
		return false;
	*header = xp_chunk_byte_order(*header);
	return header->stored_size <= XP_MAX_CHUNK_SIZE && header->raw_size <= XP_MAX_CHUNK_SIZE &&
	       header->nr_samples <= XP_MAX_CHUNK_SAMPLES;
}

/* Move chunk->offset on to the next sound header. */
static bool find_header(const struct xp_reader *reader, struct chunk *chunk)
{
	const size_t need = sizeof(chunk->header);
	uint8_t block[SEARCH_BLOCK];

	for (size_t want = need; chunk->offset + need <= reader->size; want = sizeof(block)) {
		const size_t size = MIN(want, reader->size - chunk->offset);

		if (!read_at(reader, chunk->offset, block, size))
			break;
		for (size_t at = 0; at + need <= size; at++, chunk->offset++)
			if (block[at] == XP_CHUNK_MAGIC[0] && parse_header(block + at, &chunk->header))
				return true;
	}
	chunk->offset = reader->size;
	return false;
}

static uint64_t end_of(const struct chunk *chunk)
{
	return chunk->offset + sizeof(chunk->header) + chunk->header.stored_size;
}

static bool unpack(struct xp_reader *reader, const struct chunk *chunk, struct xp_cursor *cursor)
{
	const struct xp_chunk_header *header = &chunk->header;

	reader->out_of_memory |= !xp_buffer_reserve(&reader->packed, header->stored_size);
	if (reader->out_of_memory ||
	    !read_at(reader, chunk->offset + sizeof(*header), reader->packed.data, header->stored_size) ||
	    xp_crc(reader->packed.data, header->stored_size) != header->payload_crc ||
	    ZSTD_getFrameContentSize(reader->packed.data, header->stored_size) != header->raw_size)
		return false;

	reader->out_of_memory |= !xp_buffer_reserve(&reader->raw, header->raw_size);
	if (reader->out_of_memory || ZSTD_decompressDCtx(reader->decompressor, reader->raw.data, header->raw_size,
							 reader->packed.data, header->stored_size) != header->raw_size)
		return false;
	*cursor = (struct xp_cursor){.at = reader->raw.data, .end = reader->raw.data + header->raw_size};
	return true;
}

static void read_facts(struct xp_reader *reader, struct xp_cursor *cursor, const struct xp_reader_visitor *visitor)
{
	while (cursor->at < cursor->end && !cursor->failed && !reader->out_of_memory) {
		struct xp_fact fact = {.kind = (enum xp_fact_kind)xp_get_bounded(cursor, INT32_MAX)};
		const uint64_t numbers = xp_get_bounded(cursor, UINT8_MAX), texts = xp_get_bounded(cursor, UINT8_MAX);

		for (size_t i = 0; i < numbers; i++) {
			const uint64_t number = xp_get_varint(cursor);

			if (i < XP_FACT_NUMBERS)
				fact.numbers[i] = number;
		}
		for (size_t i = 0; i < MAX(texts, XP_FACT_TEXTS); i++) {
			const char *text = i < texts ? xp_get_string(cursor) : "";

			if (i < XP_FACT_TEXTS)
				fact.texts[i] = text;
		}
		if (cursor->failed)
			return;
		if (fact.kind == XP_FACT_COMPLETE || fact.kind == XP_FACT_STARTED)
			reader->summary.is_complete = fact.kind == XP_FACT_COMPLETE;
		if (fact.kind == XP_FACT_STARTED)
			reader->summary.first_time = MIN(reader->summary.first_time, fact.started.time);
		reader->out_of_memory = !visitor->fact(visitor->context, &fact);
	}
}

/* With facts missing, a later address could get the name of an earlier mapping. */
static void lose_facts(struct xp_reader *reader, uint64_t from, uint64_t until, uint64_t time,
		       const struct xp_reader_visitor *visitor)
{
	const struct xp_fact blind = {.kind = XP_FACT_TASKS_LOST, .tasks_lost = {.from = time, .until = XP_FOREVER}};

	report_damage(reader, from, until, "programs go unnamed from there on");
	reader->out_of_memory |=
		!visitor->fact(visitor->context, &blind) ||
		(visitor->trace && !visitor->trace(visitor->context, &(struct xp_cursor){.failed = true}));
}

static void read_chunk(struct xp_reader *reader, const struct chunk *chunk, uint64_t time,
		       const struct xp_reader_visitor *visitor)
{
	struct xp_cursor cursor = {.failed = true};
	struct chunk *kept;

	switch (chunk->header.kind) {
	case XP_CHUNK_FACTS:
		if (unpack(reader, chunk, &cursor))
			read_facts(reader, &cursor, visitor);
		if (cursor.failed)
			lose_facts(reader, chunk->offset, end_of(chunk), time, visitor);
		break;
	case XP_CHUNK_TRACE:
		if (visitor->trace && !unpack(reader, chunk, &cursor))
			report_damage(reader, chunk->offset, end_of(chunk), "trace records");
		reader->out_of_memory |= visitor->trace && !visitor->trace(visitor->context, &cursor);
		break;
	case XP_CHUNK_SYMBOLS:
		if (!visitor->symbols)
			break;
		if (unpack(reader, chunk, &cursor))
			reader->out_of_memory = !visitor->symbols(visitor->context, &cursor);
		if (cursor.failed)
			report_damage(reader, chunk->offset, end_of(chunk), "a symbol table");
		break;
	case XP_CHUNK_SAMPLES:
		kept = xp_push(&reader->sample_chunks);
		if (kept)
			*kept = *chunk;
		reader->out_of_memory |= !kept;
		reader->summary.is_complete = false;
		reader->summary.first_time = MIN(reader->summary.first_time, chunk->header.first_time);
		reader->summary.indexed += chunk->header.nr_samples;
		reader->summary.last_time = MAX(reader->summary.last_time, chunk->header.last_time);
		break;
	default:
		break;
	}
}

static void read_index(struct xp_reader *reader, const struct xp_reader_visitor *visitor)
{
	uint64_t offset = sizeof(struct xp_file_header), time = 0;

	while (offset < reader->size && !reader->out_of_memory) {
		struct chunk chunk = {.offset = offset};
		const bool found = find_header(reader, &chunk);

		if (found && chunk.offset != offset)
			lose_facts(reader, offset, chunk.offset, time, visitor);
		if (!found || end_of(&chunk) > reader->size) {
			report_damage(reader, found ? chunk.offset : offset, reader->size,
				      "it is cut short, or its end is corrupt");
			reader->summary.is_complete = false;
			return;
		}
		read_chunk(reader, &chunk, time, visitor);
		time = MAX(time, chunk.header.first_time);
		offset = end_of(&chunk);
	}
}

static bool check_file(struct xp_reader *reader, struct xp_error *error)
{
	struct xp_file_header header = {0};
	struct stat status;

	if (reader->fd < 0 || fstat(reader->fd, &status))
		return xp_fail(error, XP_ERROR_TODO, "cannot read %s: %s", reader->path, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return xp_fail(error, XP_ERROR_TODO, "%s is not a regular file; save the recording to one first",
			       reader->path);
	reader->size = (uint64_t)status.st_size;

	const size_t size = MIN(reader->size, sizeof(header));

	if (!read_at(reader, 0, &header, size) ||
	    memcmp(header.magic, XP_FILE_MAGIC, MIN(size, sizeof(header.magic))) != 0)
		return xp_fail(
			error, XP_ERROR_TODO,
			"%s is not a xenoprof recording. If it is text from 'xenoprof script', use 'xenoprof import'.",
			reader->path);
	if (size < sizeof(header))
		return xp_fail(error, XP_ERROR_TODO, "%s is empty, or cut short before its first chunk; record again",
			       reader->path);
	if (le32toh(header.version) != XP_FORMAT_VERSION)
		return xp_fail(error, XP_ERROR_TODO,
			       "%s has format version %u, and this xenoprof reads version %u; use a newer xenoprof",
			       reader->path, le32toh(header.version), XP_FORMAT_VERSION);
	return true;
}

bool xp_file_is_recording(const char *path)
{
	struct stat status;
	struct xp_file_header header;
	const int fd = !stat(path, &status) && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return false;

	const bool found = read(fd, &header, sizeof(header)) == sizeof(header) &&
			   !memcmp(header.magic, XP_FILE_MAGIC, sizeof(header.magic));

	close(fd);
	return found;
}

struct xp_reader *xp_reader_open(const char *path, const struct xp_reader_visitor *visitor,
				 const struct xp_notifier *notifier, struct xp_error *error)
{
	struct xp_reader *reader = calloc(1, sizeof(*reader));

	if (!reader) {
		(void)xp_no_memory(error);
		return NULL;
	}
	reader->path = path;
	reader->notifier = *notifier;
	reader->summary.first_time = XP_FOREVER;
	reader->decompressor = ZSTD_createDCtx();
	reader->out_of_memory = !reader->decompressor;
	reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (check_file(reader, error)) {
		read_index(reader, visitor);
		if (!reader->out_of_memory)
			return reader;
		(void)xp_no_memory(error);
	}
	xp_reader_close(reader);
	return NULL;
}

static bool read_samples(struct xp_reader *reader, const struct chunk *chunk)
{
	struct xp_cursor cursor;
	const bool ok =
		unpack(reader, chunk, &cursor) && xp_decode_samples(cursor, chunk->header.nr_samples, &reader->batch);

	reader->out_of_memory |= reader->batch.sites.failed;
	return ok;
}

bool xp_reader_next(struct xp_reader *reader, struct xp_chunk_filter filter, const struct xp_batch **batch,
		    struct xp_error *error)
{
	*batch = NULL;
	while (!*batch && reader->next_chunk < reader->sample_chunks.count) {
		const struct chunk *chunk = &reader->sample_chunks.items[reader->next_chunk++];
		const struct xp_chunk_header *header = &chunk->header;
		const bool endless = filter.until == XP_FOREVER;
		const bool within = header->first_time >= filter.from && (header->last_time < filter.until || endless);
		const bool only_idle = within && filter.domains != UINT64_MAX && !(header->domains & filter.domains);
		const bool wanted = header->last_time >= filter.from &&
				    (header->first_time < filter.until || endless) && !only_idle;
		char what[32];

		if (only_idle) {
			reader->summary.skipped += header->nr_samples;
			reader->summary.idle_skipped += MIN(header->nr_idle, header->nr_samples);
		}
		if (!wanted || read_samples(reader, chunk)) {
			reader->summary.stored += chunk->header.nr_samples;
			*batch = wanted ? &reader->batch : NULL;
			continue;
		}
		if (reader->out_of_memory)
			return xp_no_memory(error);
		snprintf(what, sizeof(what), "%u samples", chunk->header.nr_samples);
		report_damage(reader, chunk->offset, end_of(chunk), what);
	}
	return true;
}

const struct xp_reader_summary *xp_reader_summary(const struct xp_reader *reader)
{
	return &reader->summary;
}

void xp_reader_close(struct xp_reader *reader)
{
	if (!reader)
		return;
	if (reader->fd >= 0)
		close(reader->fd);
	ZSTD_freeDCtx(reader->decompressor);
	xp_buffer_free(&reader->packed);
	xp_buffer_free(&reader->raw);
	xp_buffer_free(&reader->batch.sites);
	free(reader->batch.samples.items);
	free(reader->batch.entries.items);
	free(reader->sample_chunks.items);
	free(reader);
}
