// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers facts and samples into chunks, and appends those to the file. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "recording/sample_encoder.h"
#include "recording/writer.h"

#define OLD_SUFFIX ".old"

enum {
	COMPRESSION_LEVEL = 1,
	MAX_PENDING_FACT_BYTES = 4 << 20,
	COPY_BLOCK_SIZE = 65536,
};

/* An open recording, and what has yet to be written to it. */
struct xp_writer {
	int fd;
	int failure; /* the first errno, or 0 */
	char *path;
	char *temporary_path; /* NULL once the file is published, or if it is written in place */
	bool has_kept_old;    /* an earlier file has become FILE.old */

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
	while (size && !writer->failure) {
		const ssize_t written = TEMP_FAILURE_RETRY(write(writer->fd, data, size));

		if (written <= 0) {
			set_failure(writer, written < 0 ? errno : ENOSPC);
			return;
		}
		data += written;
		size -= (size_t)written;
	}
}

/* Compress the content, complete its header, and write both at once. */
static void write_chunk(struct xp_writer *writer, struct xp_chunk_header header, const struct xp_buffer *content)
{
	const size_t bound = ZSTD_compressBound(content->size);

	if (writer->failure)
		return;
	if (bound > XP_MAX_CHUNK_SIZE) {
		set_failure(writer, EFBIG);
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

void xp_write_copy(struct xp_writer *writer, const char *path)
{
	uint8_t block[COPY_BLOCK_SIZE];
	off_t offset = sizeof(struct xp_file_header);

	flush_all(writer);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		set_failure(writer, errno);
		return;
	}
	while (!writer->failure) {
		const ssize_t size = TEMP_FAILURE_RETRY(pread(fd, block, sizeof(block), offset));

		if (size < 0)
			set_failure(writer, errno);
		if (size <= 0)
			break;
		write_bytes(writer, block, (size_t)size);
		offset += size;
	}
	close(fd);
}

bool xp_writer_flush(struct xp_writer *writer, struct xp_error *error)
{
	flush_all(writer);
	if (!writer->failure)
		return true;

	const bool is_disk_full = writer->failure == ENOSPC || writer->failure == EDQUOT;
	const char *advice = is_disk_full ? "Free some space, or record to another disk." : "Record to another file.";
	const char *outcome =
		writer->temporary_path ? " Nothing there was changed." : " What was written before can still be read.";
	const char *old = writer->has_kept_old ? " The earlier recording has " OLD_SUFFIX " added to its name." : "";

	return xp_fail(error, xp_errno_code(writer->failure), "cannot write %s: %s. %s%s%s", writer->path,
		       strerror(writer->failure), advice, outcome, old);
}

bool xp_writer_publish(struct xp_writer *writer, struct xp_error *error)
{
	char old_path[PATH_MAX + sizeof(OLD_SUFFIX)];

	if (!writer->temporary_path)
		return true;
	if (!xp_writer_flush(writer, error))
		return false;

	snprintf(old_path, sizeof(old_path), "%s" OLD_SUFFIX, writer->path);
	if (!rename(writer->path, old_path))
		writer->has_kept_old = true;
	else if (errno != ENOENT)
		return xp_fail_errno(error, "cannot keep the earlier recording as %s: %s. Record to another file.",
				     old_path, strerror(errno));

	if (rename(writer->temporary_path, writer->path))
		return xp_fail_errno(error, "cannot create %s: %s", writer->path, strerror(errno));
	free(writer->temporary_path);
	writer->temporary_path = NULL;
	return true;
}

/* A device, a pipe or a descriptor cannot be replaced by renaming another file. */
static bool is_written_in_place(const char *path)
{
	struct stat status;

	if (!strncmp(path, XP_DESCRIPTOR_PATH, strlen(XP_DESCRIPTOR_PATH)))
		return true;
	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

static bool create_file(struct xp_writer *writer, struct xp_error *error)
{
	if (is_written_in_place(writer->path)) {
		writer->fd = open(writer->path, O_WRONLY | O_CLOEXEC);
	} else {
		writer->temporary_path = xp_asprintf("%s.new-XXXXXX", writer->path);
		if (!writer->temporary_path)
			return xp_no_memory(error);
		/* A recording holds kernel addresses, and mkostemp() lets only the owner read it. */
		writer->fd = mkostemp(writer->temporary_path, O_CLOEXEC);
	}
	if (writer->fd < 0)
		return xp_fail_errno(error, "cannot create %s: %s. Record to another file.", writer->path,
				     strerror(errno));
	return true;
}

static bool init_writer(struct xp_writer *writer, const char *path, struct xp_error *error)
{
	struct xp_file_header header = {.version = htole32(XP_FORMAT_VERSION)};

	memcpy(header.magic, XP_FILE_MAGIC, sizeof(header.magic));
	writer->fd = -1;
	writer->path = xp_strdup(path);
	writer->compressor = ZSTD_createCCtx();
	if (!writer->compressor)
		xp_mark_out_of_memory();
	if (xp_out_of_memory())
		return xp_no_memory(error);

	if (!create_file(writer, error))
		return false;
	write_bytes(writer, (const uint8_t *)&header, sizeof(header));
	return true;
}

struct xp_writer *xp_writer_open(const char *path, struct xp_error *error)
{
	struct xp_writer *writer = xp_alloc(sizeof(*writer));

	if (!writer) {
		(void)xp_no_memory(error);
		return NULL;
	}
	if (!init_writer(writer, path, error)) {
		xp_writer_close(writer);
		return NULL;
	}
	return writer;
}

void xp_writer_close(struct xp_writer *writer)
{
	if (!writer)
		return;
	if (writer->fd >= 0) {
		close(writer->fd);
		if (writer->temporary_path)
			unlink(writer->temporary_path);
	}
	xp_buffer_free(&writer->facts);
	xp_sample_encoder_free(&writer->samples);
	ZSTD_freeCCtx(writer->compressor);
	xp_buffer_free(&writer->raw);
	xp_buffer_free(&writer->packed);
	free(writer->temporary_path);
	free(writer->path);
	free(writer);
}
