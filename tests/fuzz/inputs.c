// SPDX-License-Identifier: GPL-2.0-or-later
/* Targets for what a command reads: recordings, traces, text, packed files and OProfile's files. */
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "oprofile/legacy/legacy.h"
#include "recording/format.h"
#include "recording/packed.h"
#include "targets.h"

enum { PIECE_SEPARATOR = 0xfe, PIECE_HEAD_SIZE = 2, MAX_PIECE_SIZE = 8192, FASTEST_COMPRESSION = -1 };

/* A piece's first byte chooses the kind of chunk, its second is the count of samples, and the rest is the payload. */
static void put_chunk(const uint8_t *piece, size_t size, struct xp_buffer *file)
{
	uint8_t packed[ZSTD_COMPRESSBOUND(MAX_PIECE_SIZE)];
	const size_t raw_size = MIN(size - PIECE_HEAD_SIZE, MAX_PIECE_SIZE);
	const size_t stored_size =
		ZSTD_compress(packed, sizeof(packed), piece + PIECE_HEAD_SIZE, raw_size, FASTEST_COMPRESSION);
	struct xp_chunk_header header = {
		.magic = XP_CHUNK_MAGIC,
		.kind = XP_CHUNK_FACTS + piece[0] % (unsigned int)XP_CHUNK_VCPU_EVENTS,
		.stored_size = (uint32_t)stored_size,
		.raw_size = (uint32_t)raw_size,
		.last_time = UINT32_MAX,
		.domains = UINT64_MAX,
		.nr_samples = piece[1],
		.payload_crc = xp_crc(packed, stored_size),
	};

	header.header_crc = xp_header_crc(&header);
	xp_put(file, &header, sizeof(header));
	xp_put(file, packed, stored_size);
}

/* Each piece of the input becomes a sound chunk, so that checksums do not hide the parsers behind them. */
static void frame_chunks(const uint8_t *data, const uint8_t *end, struct xp_buffer *file)
{
	const struct xp_file_header header = {.magic = XP_FILE_MAGIC, .version = XP_FORMAT_VERSION};

	xp_put(file, &header, sizeof(header));
	while (end - data > PIECE_HEAD_SIZE) {
		const uint8_t *payload = data + PIECE_HEAD_SIZE;
		const uint8_t *separator = memchr(payload, PIECE_SEPARATOR, (size_t)(end - payload));

		if (!separator) {
			put_chunk(data, (size_t)(end - data), file);
			return;
		}
		put_chunk(data, (size_t)(separator - data), file);
		data = separator + 1;
	}
}

/* The first byte chooses the report's format and keys. An input that begins as a recording does is taken as it is. */
void fuzz_recording(const uint8_t *data, size_t size)
{
	struct xp_buffer file = {0};

	if (!size)
		return;
	if (data[0] == XP_FILE_MAGIC[0])
		xp_put(&file, data, size);
	else
		frame_chunks(data + 1, data + size, &file);

	const struct xp_report_options options = {
		.input = as_file(file.data, file.size),
		.keys = data[0] & 0x80 ? "served,vcpu,process,thread,hypercall,image,symbol" : NULL,
		.format = data[0] % (XP_FORMAT_FIREFOX + 1U),
		.images.symfs = "empty", /* so that no path in the input is opened */
	};
	struct xp_report *report = xp_report_open(&options, &error);

	if (report)
		xp_report_write(report, nowhere, &error);
	xp_report_close(report);

	const struct xp_report_options plain = {.input = options.input, .images = options.images};

	xp_write_named_samples(&plain, nowhere, &error);
	xp_write_annotation(&plain, "f", nowhere, &error);
	xp_write_diff(&plain, plain.input, nowhere, &error);
	xp_write_waits(&(struct xp_waits_options){.report = plain}, nowhere, &error);
	xp_write_exits(&(struct xp_exits_options){.report = plain}, nowhere, &error);
	xp_buffer_free(&file);
}

void fuzz_script(const uint8_t *data, size_t size)
{
	FILE *text = fopen(as_file(data, size), "re");

	xp_import_script(text, "input", "/dev/null", &error);
	fclose(text);
}

void fuzz_trace(const uint8_t *data, size_t size)
{
	const struct xp_report_options report = {
		.input = as_file(data, size),
		.keys = size % 8 ? "vcpu,mmio" : NULL,
		.format = XP_FORMAT_JSON,
	};

	xp_write_exits(&(struct xp_exits_options){.report = report}, nowhere, &error);
	xp_write_waits(&(struct xp_waits_options){.report = report}, nowhere, &error);
}

/* Nothing may appear beside the target. */
void fuzz_packed(const uint8_t *data, size_t size)
{
	const int fd = open(as_file(data, size), O_RDONLY | O_CLOEXEC);
	struct xp_paths made = {0};

	mkdir("unpacked", S_IRWXU);
	if (xp_packing_of(fd))
		xp_unpack_input(fd, "input", "unpacked/target", NULL, &error);
	xp_list_directory("unpacked", &made, NULL);
	xp_each (name, &made.names)
		if (strcmp(*name, "target") != 0)
			abort();
	xp_remove_tree("unpacked", NULL);
	xp_paths_free(&made);
	close(fd);
}

void fuzz_legacy(const uint8_t *data, size_t size)
{
	static struct xp_legacy_name name;
	struct xp_buffer text = as_text(data, size);
	struct xp_legacy_file file = {0};

	xp_parse_legacy_name(xp_buffer_text(&text), &name);
	xp_parse_legacy_file(data, size, &file, &error);
	free(file.counts.items);
	xp_buffer_free(&text);
}
