// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers facts and samples into chunks, and appends those to the file. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "recording/sample_encoder.h"
#include "recording/writer.h"

enum {
	COMPRESSION_LEVEL = 1,
	MAX_PENDING_FACT_BYTES = 4 << 20,
	COPY_BLOCK_SIZE = 65536,
};

/* An open recording, and what has yet to be written to it. */
struct xp_writer {
	struct xp_outfile file;
	int failure; /* the first errno, or 0 */

	struct xp_buffer facts;
	struct xp_sample_encoder samples;

	ZSTD_CCtx *compressor;
	struct xp_buffer raw, packed; /* room for one chunk, before and after compression */
};

static void set_failure(struct xp_writer *writer, int cause)
{
	if (!writer->failure)
		writer->failure = cause;
}

void xp_writer_check_memory(struct xp_writer *writer)
{
	if (writer && xp_out_of_memory())
		set_failure(writer, ENOMEM);
}

static void write_bytes(struct xp_writer *writer, const uint8_t *data, size_t size)
{
	xp_writer_check_memory(writer);
	if (!writer->failure && !xp_outfile_write(&writer->file, data, size))
		set_failure(writer, errno);
}

/* Compress the content, complete its header, and write both at once. */
static void write_chunk(struct xp_writer *writer, struct xp_chunk_header header, const struct xp_buffer *content)
{
	const size_t bound = ZSTD_compressBound(content->size);

	if (writer->failure)
		return;
	if (bound > XP_MAX_CHUNK_SIZE) {
		set_failure(writer, E2BIG);
		return;
	}
	if (content->failed || !xp_buffer_reserve(&writer->packed, sizeof(header) + bound)) {
		set_failure(writer, ENOMEM);
		return;
	}

	uint8_t *payload = writer->packed.data + sizeof(header);
	const size_t size =
		ZSTD_compressCCtx(writer->compressor, payload, bound, content->data, content->size, COMPRESSION_LEVEL);

	/* The output has room enough, so only an allocation can fail. */
	if (ZSTD_isError(size)) {
		xp_mark_out_of_memory();
		set_failure(writer, ENOMEM);
		return;
	}

	memcpy(header.magic, XP_CHUNK_MAGIC, sizeof(header.magic));
	header.stored_size = (uint32_t)size;
	header.raw_size = (uint32_t)content->size;
	header.payload_crc = xp_crc(payload, size);
	header = xp_chunk_byte_order(header);
	header.header_crc = xp_header_crc(&header);
	memcpy(writer->packed.data, &header, sizeof(header));
	write_bytes(writer, writer->packed.data, sizeof(header) + size);
}

static void flush_facts(struct xp_writer *writer)
{
	xp_writer_check_memory(writer);
	if (writer->facts.size)
		write_chunk(writer, (struct xp_chunk_header){.kind = XP_CHUNK_FACTS}, &writer->facts);
	writer->facts.size = 0;
}

/* Facts go first, so that any prefix of the file can name its samples. */
static void flush_all(struct xp_writer *writer)
{
	flush_facts(writer);
	if (!writer->samples.header.nr_samples)
		return;
	writer->raw.size = 0;

	const struct xp_chunk_header header = xp_sample_encoder_finish(&writer->samples, &writer->raw);

	write_chunk(writer, header, &writer->raw);
}

void xp_write_fact(struct xp_writer *writer, const struct xp_fact *fact)
{
	const bool sums_up_samples = fact->kind == XP_FACT_COUNTS || fact->kind == XP_FACT_COMPLETE;

	/* Such a fact must not reach the file before the samples that it speaks of. */
	if (sums_up_samples && writer->samples.header.nr_samples)
		flush_all(writer);

	xp_fact_encode(fact, &writer->facts);
	xp_writer_check_memory(writer);
	if (writer->facts.size > MAX_PENDING_FACT_BYTES)
		flush_facts(writer);
}

void xp_write_sample(struct xp_writer *writer, const struct xp_sample *sample, const struct xp_site *site)
{
	const bool is_full = xp_sample_encoder_add(&writer->samples, sample, site);

	if (is_full)
		flush_all(writer);
}

void xp_write_chunk(struct xp_writer *writer, enum xp_chunk_kind kind, const struct xp_buffer *content)
{
	flush_facts(writer);
	write_chunk(writer, (struct xp_chunk_header){.kind = kind}, content);
}

void xp_write_copy(struct xp_writer *writer, const char *path, uint64_t start, uint64_t end)
{
	uint8_t block[COPY_BLOCK_SIZE];

	flush_all(writer);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		set_failure(writer, errno);
		return;
	}
	while (start < end && !writer->failure) {
		const ssize_t size =
			TEMP_FAILURE_RETRY(pread(fd, block, MIN(sizeof(block), end - start), (off_t)start));

		if (size <= 0) {
			set_failure(writer, size < 0 ? errno : ENODATA);
			break;
		}
		write_bytes(writer, block, (size_t)size);
		start += (size_t)size;
	}
	close(fd);
}

bool xp_writer_flush(struct xp_writer *writer, struct xp_error *error)
{
	const struct xp_outfile *file = &writer->file;

	flush_all(writer);
	if (!writer->failure)
		return true;
	if (writer->failure == EINTR)
		return xp_fail(error, XP_ERROR_SYSTEM,
			       "interrupted while waiting for something to read %s, so the recording is cut short",
			       file->name);

	if (writer->failure == E2BIG)
		return xp_fail(error, XP_ERROR_LIMIT,
			       "cannot write %s: the limit for one symbol table in a recording is %u MiB. Give that "
			       "file to the report instead.",
			       file->name, XP_MAX_CHUNK_SIZE >> 20);

	const bool is_disk_full = writer->failure == ENOSPC || writer->failure == EDQUOT;
	const char *advice = is_disk_full ? "Free some space, or record to another disk." : "Record to another file.";
	const char *outcome =
		file->is_staged ? " Nothing there was changed." : " What was written before can still be read.";
	const char *old = file->has_kept_old ? " The earlier recording has " XP_OLD_SUFFIX " added to its name." : "";

	return xp_fail(error, xp_errno_code(writer->failure), "cannot write %s: %s. %s%s%s", file->name,
		       strerror(writer->failure), advice, outcome, old);
}

bool xp_writer_publish(struct xp_writer *writer, struct xp_error *error)
{
	if (writer->file.is_staged && !xp_writer_flush(writer, error))
		return false;
	return xp_outfile_publish(&writer->file, error);
}

struct xp_outfile *xp_writer_file(struct xp_writer *writer)
{
	return &writer->file;
}

static bool init_writer(struct xp_writer *writer, const char *path, enum xp_earlier_file earlier,
			struct xp_error *error)
{
	const struct xp_file_header header = xp_own_file_header();

	writer->compressor = ZSTD_createCCtx();
	if (!writer->compressor)
		xp_mark_out_of_memory();
	if (xp_out_of_memory())
		return xp_no_memory(error);

	/* A recording holds kernel addresses, so only its owner may read it. */
	if (!xp_outfile_open(&writer->file, path, earlier, S_IRUSR | S_IWUSR, error))
		return false;
	if (isatty(writer->file.fd))
		return xp_fail(error, XP_ERROR_INVALID, "a recording is binary, and %s is a terminal; name a file",
			       writer->file.name);
	write_bytes(writer, (const uint8_t *)&header, sizeof(header));
	return true;
}

static struct xp_writer *open_writer(const char *path, enum xp_earlier_file earlier, struct xp_error *error)
{
	struct xp_writer *writer = xp_alloc(sizeof(*writer));

	if (!writer) {
		(void)xp_no_memory(error);
		return NULL;
	}
	if (!init_writer(writer, path, earlier, error)) {
		xp_writer_close(writer);
		return NULL;
	}
	return writer;
}

struct xp_writer *xp_writer_open(const char *path, struct xp_error *error)
{
	return open_writer(path, XP_EARLIER_KEPT_AS_OLD, error);
}

struct xp_writer *xp_writer_open_new(const char *path, struct xp_error *error)
{
	return open_writer(path, XP_EARLIER_REFUSED, error);
}

void xp_writer_close(struct xp_writer *writer)
{
	if (!writer)
		return;
	xp_outfile_close(&writer->file);
	xp_buffer_free(&writer->facts);
	xp_sample_encoder_free(&writer->samples);
	ZSTD_freeCCtx(writer->compressor);
	xp_buffer_free(&writer->raw);
	xp_buffer_free(&writer->packed);
	free(writer);
}
