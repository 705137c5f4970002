/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The headers of a recording and of its chunks, as they lie in the file. Every field is little-endian. */
#ifndef XP_RECORDING_FORMAT_H
#define XP_RECORDING_FORMAT_H

#include <endian.h>
#include <zlib.h>

#include "recording/chunk.h"

#define XP_FILE_MAGIC "XENOPROF"
#define XP_CHUNK_MAGIC "XPCK"
#define XP_FORMAT_VERSION 1

#define XP_MAX_CHUNK_SIZE (64U << 20)
#define XP_MAX_CHUNK_SAMPLES 65536U

/* The first bytes of a recording. */
struct xp_file_header {
	char magic[8];
	uint32_t version, reserved;
};

/* The header that this release writes. */
static inline struct xp_file_header xp_own_file_header(void)
{
	struct xp_file_header header = {.version = htole32(XP_FORMAT_VERSION)};

	memcpy(header.magic, XP_FILE_MAGIC, sizeof(header.magic));
	return header;
}

/* The first bytes of a chunk. Its payload follows, as one zstd frame. */
struct xp_chunk_header {
	char magic[4];
	uint32_t kind;			/* enum xp_chunk_kind */
	uint32_t stored_size, raw_size; /* of the payload, compressed and not */
	uint64_t first_time, last_time; /* of its samples */
	uint64_t domains;		/* the XP_DOMAIN_BIT() of each domain that has a busy sample in it */
	uint32_t nr_samples, nr_idle;
	uint32_t payload_crc, header_crc;
};

/* Convert all but header_crc between the CPU's byte order and the file's, in either direction. */
static inline struct xp_chunk_header xp_chunk_byte_order(struct xp_chunk_header header)
{
	header.kind = htole32(header.kind);
	header.stored_size = htole32(header.stored_size);
	header.raw_size = htole32(header.raw_size);
	header.first_time = htole64(header.first_time);
	header.last_time = htole64(header.last_time);
	header.domains = htole64(header.domains);
	header.nr_samples = htole32(header.nr_samples);
	header.nr_idle = htole32(header.nr_idle);
	header.payload_crc = htole32(header.payload_crc);
	return header;
}

static inline uint32_t xp_crc(const void *data, size_t size)
{
	return (uint32_t)crc32_z(0, data, size);
}

/* What header_crc should be. Both the header and the result are in the file's byte order. */
static inline uint32_t xp_header_crc(const struct xp_chunk_header *header)
{
	return htole32(xp_crc(header, offsetof(struct xp_chunk_header, header_crc)));
}

#endif
