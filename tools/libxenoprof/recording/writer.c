// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers facts and samples into chunks, and appends those to the file. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "recording/samples.h"

enum { COMPRESSION_LEVEL = 1, EARLY_FLUSH_SIZE = 4 << 20, COPY_BLOCK = 65536 };

const char *const xp_mode_names[] = {"user", "kernel", "xen", "idle"};

struct xp_writer {
	int fd;
	int failure; /* an errno */
	char *path;
	char *temporary; /* until published */
	bool replaced;
	ZSTD_CCtx *compressor;
	struct xp_buffer facts, raw, packed;
	struct xp_sample_encoder samples;
};

static void write_bytes(struct xp_writer *writer, const uint8_t *data, size_t size)
{
	while (size && !writer->failure) {
		const ssize_t done = TEMP_FAILURE_RETRY(write(writer->fd, data, size));

		if (done <= 0) {
			writer->failure = done ? errno : ENOSPC;
			return;
		}
		data += done;
		size -= (size_t)done;
	}
}

static void write_chunk(struct xp_writer *writer, struct xp_chunk_header header, const struct xp_buffer *raw)
{
	const size_t bound = ZSTD_compressBound(raw->size);

	if (writer->failure)
		return;
	if (raw->failed || bound > XP_MAX_CHUNK_SIZE || !xp_buffer_reserve(&writer->packed, sizeof(header) + bound)) {
		writer->failure = bound > XP_MAX_CHUNK_SIZE ? EFBIG : ENOMEM;
		return;
	}

	uint8_t *payload = writer->packed.data + sizeof(header);
	const size_t size =
		ZSTD_compressCCtx(writer->compressor, payload, bound, raw->data, raw->size, COMPRESSION_LEVEL);

	if (ZSTD_isError(size)) {
		writer->failure = ENOMEM;
		return;
	}
	memcpy(header.magic, XP_CHUNK_MAGIC, sizeof(header.magic));
	header.stored_size = (uint32_t)size;
	header.raw_size = (uint32_t)raw->size;
	header.payload_crc = xp_crc(payload, size);
	header = xp_chunk_byte_order(header);
	header.header_crc = xp_header_crc(&header);
	memcpy(writer->packed.data, &header, sizeof(header));
	write_bytes(writer, writer->packed.data, sizeof(header) + size);
}

static void flush_facts(struct xp_writer *writer)
{
	if (writer->facts.size || writer->facts.failed)
		write_chunk(writer, (struct xp_chunk_header){.kind = XP_CHUNK_FACTS}, &writer->facts);
	writer->facts.size = 0;
}

/* Facts go first, so that any prefix of the file can name its samples. */
static void flush_samples(struct xp_writer *writer)
{
	flush_facts(writer);
	writer->raw.size = 0;
	if (writer->samples.header.nr_samples)
		write_chunk(writer, xp_end_samples(&writer->samples, &writer->raw), &writer->raw);
}

void xp_write_fact(struct xp_writer *writer, const struct xp_fact *fact)
{
	unsigned int numbers = XP_FACT_NUMBERS, texts = XP_FACT_TEXTS;

	/* These speak of the samples before them. */
	if ((fact->kind == XP_FACT_COUNTS || fact->kind == XP_FACT_COMPLETE) && writer->samples.header.nr_samples)
		flush_samples(writer);

	while (numbers && !fact->numbers[numbers - 1])
		numbers--;
	while (texts && !fact->texts[texts - 1])
		texts--;
	xp_put_varint(&writer->facts, fact->kind);
	xp_put_varint(&writer->facts, numbers);
	xp_put_varint(&writer->facts, texts);
	for (unsigned int i = 0; i < numbers; i++)
		xp_put_varint(&writer->facts, fact->numbers[i]);
	for (unsigned int i = 0; i < texts; i++)
		xp_put_string(&writer->facts, fact->texts[i] ? fact->texts[i] : "");
	if (writer->facts.size > EARLY_FLUSH_SIZE)
		flush_facts(writer);
}

void xp_write_sample(struct xp_writer *writer, const struct xp_sample *sample, const struct xp_site *site)
{
	if (xp_encode_sample(&writer->samples, sample, site))
		flush_samples(writer);
}

void xp_write_chunk(struct xp_writer *writer, enum xp_chunk_kind kind, const struct xp_buffer *content)
{
	flush_facts(writer);
	write_chunk(writer, (struct xp_chunk_header){.kind = kind}, content);
}

void xp_write_copy(struct xp_writer *writer, const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint8_t block[COPY_BLOCK];
	ssize_t size = -1;

	flush_samples(writer);
	for (off_t at = sizeof(struct xp_file_header); fd >= 0 && (size = pread(fd, block, sizeof(block), at)) > 0;
	     at += size)
		write_bytes(writer, block, (size_t)size);
	if (size < 0 && !writer->failure)
		writer->failure = errno;
	if (fd >= 0)
		close(fd);
}

bool xp_writer_flush(struct xp_writer *writer, struct xp_error *error)
{
	flush_samples(writer);
	if (!writer->failure)
		return true;

	const bool full = writer->failure == ENOSPC || writer->failure == EDQUOT;

	return xp_fail(error, XP_ERROR_TODO, "cannot write %s: %s. %s%s%s", writer->path, strerror(writer->failure),
		       full ? "Free some space, or record to another disk." : "Record to another file.",
		       writer->temporary ? " Nothing there was changed."
					 : " What was written before can still be read.",
		       writer->replaced ? " The earlier recording has .old added to its name." : "");
}

bool xp_writer_publish(struct xp_writer *writer, struct xp_error *error)
{
	char old[PATH_MAX + 8];

	if (!writer->temporary)
		return true;
	if (!xp_writer_flush(writer, error))
		return false;

	snprintf(old, sizeof(old), "%s.old", writer->path);
	writer->replaced = !rename(writer->path, old);
	if (!writer->replaced && errno != ENOENT)
		return xp_fail(error, XP_ERROR_TODO,
			       "cannot keep the earlier recording as %s: %s. Record to another file.", old,
			       strerror(errno));
	if (rename(writer->temporary, writer->path))
		return xp_fail(error, XP_ERROR_TODO, "cannot create %s: %s", writer->path, strerror(errno));
	free(writer->temporary);
	writer->temporary = NULL;
	return true;
}

/* A recording holds kernel addresses, so it is for its owner alone. */
static bool create_file(struct xp_writer *writer)
{
	struct stat status;

	if ((!stat(writer->path, &status) && !S_ISREG(status.st_mode)) ||
	    !strncmp(writer->path, XP_DESCRIPTOR_PATH, strlen(XP_DESCRIPTOR_PATH))) {
		writer->fd = open(writer->path, O_WRONLY | O_CLOEXEC);
		return writer->fd >= 0;
	}
	if (asprintf(&writer->temporary, "%s.new-XXXXXX", writer->path) < 0) {
		writer->temporary = NULL;
		return false;
	}
	writer->fd = mkostemp(writer->temporary, O_CLOEXEC);
	return writer->fd >= 0;
}

struct xp_writer *xp_writer_open(const char *path, struct xp_error *error)
{
	struct xp_file_header header = {.magic = XP_FILE_MAGIC, .version = htole32(XP_FORMAT_VERSION)};
	struct xp_writer *writer = calloc(1, sizeof(*writer));

	if (writer) {
		writer->fd = -1;
		writer->path = strdup(path);
		writer->compressor = ZSTD_createCCtx();
	}
	if (!writer || !writer->path || !writer->compressor || !create_file(writer)) {
		xp_set_error(error, XP_ERROR_TODO, "cannot create %s: %s. Record to another file.", path,
			     strerror(errno));
		xp_writer_close(writer);
		return NULL;
	}
	write_bytes(writer, (const uint8_t *)&header, sizeof(header));
	return writer;
}

void xp_writer_close(struct xp_writer *writer)
{
	if (!writer)
		return;
	if (writer->fd >= 0) {
		close(writer->fd);
		if (writer->temporary)
			unlink(writer->temporary);
	}
	xp_buffer_free(&writer->facts);
	xp_buffer_free(&writer->raw);
	xp_buffer_free(&writer->packed);
	xp_sample_encoder_free(&writer->samples);
	ZSTD_freeCCtx(writer->compressor);
	free(writer->temporary);
	free(writer->path);
	free(writer);
}
