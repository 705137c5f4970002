// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the sound chunks of a recording, and hands out what they hold. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "recording/format.h"
#include "recording/reader.h"

enum { SEARCH_BLOCK_SIZE = 16384, MAX_DAMAGE_NOTICES = 5 };

/* A chunk whose header is sound. Its payload may not be. */
struct chunk {
	uint64_t offset;
	struct xp_chunk_header header; /* in the CPU's byte order */
};

/* An open recording, and how far its samples have been read. */
struct xp_reader {
	int fd;
	const char *path;
	uint64_t size;
	struct xp_notifier notifier;
	unsigned int nr_damaged;
	struct xp_reader_summary summary;

	XP_VECTOR(struct chunk) sample_chunks;
	size_t next_chunk;
	struct xp_batch batch;

	ZSTD_DCtx *decompressor;
	struct xp_buffer packed, raw; /* room for one payload, before and after decompression */
};

static bool read_at(const struct xp_reader *reader, uint64_t offset, void *data, size_t size)
{
	return TEMP_FAILURE_RETRY(pread(reader->fd, data, size, (off_t)offset)) == (ssize_t)size;
}

static uint64_t chunk_end(const struct chunk *chunk)
{
	return chunk->offset + sizeof(chunk->header) + chunk->header.stored_size;
}

static void report_damage(struct xp_reader *reader, uint64_t start, uint64_t end, const char *what)
{
	/* A sound chunk cannot be read without memory either. */
	if (xp_out_of_memory())
		return;

	reader->summary.damaged = true;
	if (reader->nr_damaged == MAX_DAMAGE_NOTICES)
		return;
	reader->nr_damaged++;
	xp_notifyf(&reader->notifier, XP_NOTICE(DAMAGED, .subject = reader->path, .count = end - start),
		   "%s is damaged: skipped bytes %" PRIu64 " to %" PRIu64 " (%s).%s", reader->path, start, end, what,
		   reader->nr_damaged == MAX_DAMAGE_NOTICES ? " Further damage is not listed." : "");
}

/* Returns whether the bytes are a sound header. */
static bool parse_header(const uint8_t *bytes, struct xp_chunk_header *header)
{
	if (memcmp(bytes, XP_CHUNK_MAGIC, sizeof(header->magic)) != 0)
		return false;
	memcpy(header, bytes, sizeof(*header));
	if (header->header_crc != xp_header_crc(header))
		return false;
	*header = xp_chunk_byte_order(*header);
	return header->stored_size <= XP_MAX_CHUNK_SIZE && header->raw_size <= XP_MAX_CHUNK_SIZE &&
	       header->nr_samples <= XP_MAX_CHUNK_SAMPLES;
}

/* Find the first sound header at or after the offset. */
static bool find_chunk(const struct xp_reader *reader, uint64_t offset, struct chunk *chunk)
{
	const size_t header_size = sizeof(chunk->header);
	uint8_t block[SEARCH_BLOCK_SIZE];
	/* In a sound file it is right here, so the first read takes no more. */
	size_t block_size = header_size;

	while (offset + header_size <= reader->size) {
		const size_t size = MIN(block_size, reader->size - offset);
		const size_t nr_places = size - header_size + 1;

		if (!read_at(reader, offset, block, size))
			return false;
		for (size_t at = 0; at < nr_places; at++) {
			if (parse_header(block + at, &chunk->header)) {
				chunk->offset = offset + at;
				return true;
			}
		}
		offset += nr_places;
		block_size = sizeof(block);
	}
	return false;
}

/* The chunk's payload, which is valid until the next is read. The cursor has failed if it cannot be had. */
static struct xp_cursor read_payload(struct xp_reader *reader, const struct chunk *chunk)
{
	const struct xp_chunk_header *header = &chunk->header;
	const struct xp_cursor failure = {.failed = true};

	if (!xp_buffer_reserve(&reader->packed, header->stored_size))
		return failure;
	if (!read_at(reader, chunk->offset + sizeof(*header), reader->packed.data, header->stored_size))
		return failure;
	if (xp_crc(reader->packed.data, header->stored_size) != header->payload_crc)
		return failure;
	if (ZSTD_getFrameContentSize(reader->packed.data, header->stored_size) != header->raw_size)
		return failure;
	if (!xp_buffer_reserve(&reader->raw, header->raw_size))
		return failure;

	const size_t size = ZSTD_decompressDCtx(reader->decompressor, reader->raw.data, header->raw_size,
						reader->packed.data, header->stored_size);

	if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
		xp_mark_out_of_memory();
	if (size != header->raw_size)
		return failure;
	return (struct xp_cursor){.at = reader->raw.data, .end = reader->raw.data + size};
}

static void visit_fact(const struct xp_reader_visitor *visitor, const struct xp_fact *fact)
{
	if (!visitor->fact(visitor->context, fact))
		xp_mark_out_of_memory();
}

static void visit_trace(const struct xp_reader_visitor *visitor, struct xp_cursor records)
{
	if (visitor->trace && !visitor->trace(visitor->context, &records))
		xp_mark_out_of_memory();
}

/*
 * These bytes held facts, or may have. Without a mapping's fact, an address could get the name of what was mapped
 * there before. So the visitor is told that processes are unknown from this time on.
 */
static void skip_lost_facts(struct xp_reader *reader, uint64_t start, uint64_t end, uint64_t time,
			    const struct xp_reader_visitor *visitor)
{
	const struct xp_fact lost = {.kind = XP_FACT_TASKS_LOST, .tasks_lost = {.from = time, .until = XP_FOREVER}};

	report_damage(reader, start, end, "programs go unnamed from there on");
	visit_fact(visitor, &lost);
	visit_trace(visitor, (struct xp_cursor){.failed = true});
}

static void summarize_fact(struct xp_reader_summary *summary, const struct xp_fact *fact)
{
	if (fact->kind == XP_FACT_STARTED) {
		summary->is_complete = false;
		summary->first_time = MIN(summary->first_time, fact->started.time);
	} else if (fact->kind == XP_FACT_COMPLETE) {
		summary->is_complete = true;
	}
}

static void read_facts(struct xp_reader *reader, const struct chunk *chunk, uint64_t time,
		       const struct xp_reader_visitor *visitor)
{
	struct xp_cursor payload = read_payload(reader, chunk);

	while (payload.at != payload.end && !xp_out_of_memory()) {
		struct xp_fact fact;

		if (!xp_fact_decode(&payload, &fact))
			break;
		summarize_fact(&reader->summary, &fact);
		visit_fact(visitor, &fact);
	}
	if (payload.failed)
		skip_lost_facts(reader, chunk->offset, chunk_end(chunk), time, visitor);
}

static void read_symbols(struct xp_reader *reader, const struct chunk *chunk, const struct xp_reader_visitor *visitor)
{
	if (!visitor->symbols)
		return;

	struct xp_cursor payload = read_payload(reader, chunk);

	if (!payload.failed && !visitor->symbols(visitor->context, &payload))
		xp_mark_out_of_memory();
	if (payload.failed)
		report_damage(reader, chunk->offset, chunk_end(chunk), "a symbol table");
}

static void read_trace(struct xp_reader *reader, const struct chunk *chunk, const struct xp_reader_visitor *visitor)
{
	if (!visitor->trace)
		return;

	const struct xp_cursor payload = read_payload(reader, chunk);

	if (payload.failed)
		report_damage(reader, chunk->offset, chunk_end(chunk), "trace records");
	visit_trace(visitor, payload);
}

static void list_samples(struct xp_reader *reader, const struct chunk *chunk)
{
	struct xp_reader_summary *summary = &reader->summary;
	struct chunk *listed = xp_push(&reader->sample_chunks);

	if (!listed)
		return;
	*listed = *chunk;
	summary->is_complete = false;
	summary->indexed += chunk->header.nr_samples;
	summary->first_time = MIN(summary->first_time, chunk->header.first_time);
	summary->last_time = MAX(summary->last_time, chunk->header.last_time);
}

/* time is about when the chunk was written, as far as the chunks before it tell. */
static void scan_chunk(struct xp_reader *reader, const struct chunk *chunk, uint64_t time,
		       const struct xp_reader_visitor *visitor)
{
	switch (chunk->header.kind) {
	case XP_CHUNK_FACTS:
		read_facts(reader, chunk, time, visitor);
		break;
	case XP_CHUNK_SYMBOLS:
		read_symbols(reader, chunk, visitor);
		break;
	case XP_CHUNK_SAMPLES:
		list_samples(reader, chunk);
		break;
	case XP_CHUNK_TRACE:
		read_trace(reader, chunk, visitor);
		break;
	default: /* a kind of a later release */
		break;
	}
}

static void skip_tail(struct xp_reader *reader, uint64_t offset)
{
	report_damage(reader, offset, reader->size, "it is cut short, or its end is corrupt");
	reader->summary.is_complete = false;
}

/* The first pass. */
static void scan_file(struct xp_reader *reader, const struct xp_reader_visitor *visitor)
{
	uint64_t offset = sizeof(struct xp_file_header);
	uint64_t time = 0;

	while (offset < reader->size && !xp_out_of_memory()) {
		struct chunk chunk;

		if (!find_chunk(reader, offset, &chunk)) {
			skip_tail(reader, offset);
			return;
		}
		if (chunk.offset != offset)
			skip_lost_facts(reader, offset, chunk.offset, time, visitor);
		if (chunk_end(&chunk) > reader->size) {
			skip_tail(reader, chunk.offset);
			return;
		}
		scan_chunk(reader, &chunk, time, visitor);
		time = MAX(time, chunk.header.first_time);
		offset = chunk_end(&chunk);
	}
}

static bool open_file(struct xp_reader *reader, struct xp_error *error)
{
	struct stat status;

	/* Without O_NONBLOCK, opening a FIFO would wait for its writer. */
	reader->fd = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (reader->fd < 0 || fstat(reader->fd, &status))
		return xp_fail_errno(error, "cannot read %s: %s", reader->path, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "%s is not a regular file; save the recording to one first",
			       reader->path);
	reader->size = (uint64_t)status.st_size;
	return true;
}

static bool check_file_header(const struct xp_reader *reader, struct xp_error *error)
{
	struct xp_file_header header = {0};
	const size_t size = MIN(reader->size, sizeof(header));

	if (!read_at(reader, 0, &header, size) ||
	    memcmp(header.magic, XP_FILE_MAGIC, MIN(size, sizeof(header.magic))) != 0)
		return xp_fail(
			error, XP_ERROR_BAD_DATA,
			"%s is not a xenoprof recording. If it is text from 'xenoprof script', use 'xenoprof import'.",
			reader->path);
	if (size < sizeof(header))
		return xp_fail(error, XP_ERROR_BAD_DATA,
			       "%s is empty, or cut short before its first chunk; record again", reader->path);
	if (le32toh(header.version) != XP_FORMAT_VERSION)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "%s has format version %u, and this xenoprof reads version %u; use a newer xenoprof",
			       reader->path, le32toh(header.version), XP_FORMAT_VERSION);
	return true;
}

bool xp_file_is_recording(const char *path)
{
	struct xp_file_header header;
	struct stat status;

	/* Merely opening a device or a FIFO can have effects. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	const ssize_t size = read(fd, &header, sizeof(header));

	close(fd);
	return size == sizeof(header) && !memcmp(header.magic, XP_FILE_MAGIC, sizeof(header.magic));
}

static bool init_reader(struct xp_reader *reader, const struct xp_reader_visitor *visitor, struct xp_error *error)
{
	if (!open_file(reader, error))
		return false;
	if (!check_file_header(reader, error))
		return false;

	reader->decompressor = ZSTD_createDCtx();
	if (!reader->decompressor) {
		xp_mark_out_of_memory();
		return xp_no_memory(error);
	}
	scan_file(reader, visitor);
	if (xp_out_of_memory())
		return xp_no_memory(error);
	return true;
}

struct xp_reader *xp_reader_open(const char *path, const struct xp_reader_visitor *visitor,
				 const struct xp_notifier *notifier, struct xp_error *error)
{
	struct xp_reader *reader = xp_alloc(sizeof(*reader));

	if (!reader) {
		(void)xp_no_memory(error);
		return NULL;
	}
	reader->path = path;
	reader->summary.first_time = XP_FOREVER;
	if (notifier)
		reader->notifier = *notifier;
	if (!init_reader(reader, visitor, error)) {
		xp_reader_close(reader);
		return NULL;
	}
	return reader;
}

static bool is_before_end(uint64_t time, const struct xp_chunk_filter *filter)
{
	return time < filter->until || filter->until == XP_FOREVER;
}

static bool overlaps_in_time(const struct xp_chunk_header *header, const struct xp_chunk_filter *filter)
{
	return header->last_time >= filter->from && is_before_end(header->first_time, filter);
}

/* Its header's counts can stand in for such a chunk, but only if all of it lies within the filter's time. */
static bool has_only_other_domains(const struct xp_chunk_header *header, const struct xp_chunk_filter *filter)
{
	if (filter->domains == UINT64_MAX || (header->domains & filter->domains))
		return false;
	return header->first_time >= filter->from && is_before_end(header->last_time, filter);
}

static bool read_batch(struct xp_reader *reader, const struct chunk *chunk)
{
	const struct xp_cursor payload = read_payload(reader, chunk);
	char what[32];

	if (!payload.failed && xp_batch_decode(&reader->batch, payload, chunk->header.nr_samples))
		return true;
	snprintf(what, sizeof(what), "%u samples", chunk->header.nr_samples);
	report_damage(reader, chunk->offset, chunk_end(chunk), what);
	return false;
}

bool xp_reader_next(struct xp_reader *reader, struct xp_chunk_filter filter, const struct xp_batch **batch,
		    struct xp_error *error)
{
	struct xp_reader_summary *summary = &reader->summary;

	*batch = NULL;
	while (reader->next_chunk < reader->sample_chunks.count) {
		const struct chunk *chunk = &reader->sample_chunks.items[reader->next_chunk++];
		const struct xp_chunk_header *header = &chunk->header;

		if (has_only_other_domains(header, &filter)) {
			summary->stored += header->nr_samples;
			summary->skipped += header->nr_samples;
			summary->idle_skipped += MIN(header->nr_idle, header->nr_samples);
		} else if (!overlaps_in_time(header, &filter)) {
			summary->stored += header->nr_samples;
		} else if (read_batch(reader, chunk)) {
			summary->stored += header->nr_samples;
			*batch = &reader->batch;
			return true;
		} else if (xp_out_of_memory()) {
			return xp_no_memory(error);
		}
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
	free(reader->sample_chunks.items);
	xp_batch_free(&reader->batch);
	ZSTD_freeDCtx(reader->decompressor);
	xp_buffer_free(&reader->packed);
	xp_buffer_free(&reader->raw);
	free(reader);
}
