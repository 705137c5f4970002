// SPDX-License-Identifier: GPL-2.0-or-later
/* Compressed images: kernels, modules and symbol lists. What follows the first stream is passed over. */
#define ZLIB_CONST
#include <errno.h>
#include <lz4.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "symbols/symbols.h"

#define MAX_UNPACKED ((size_t)1 << 30)

enum { STEP = 1 << 20, LZ4_BLOCK = 8 << 20, GZIP_WINDOW = 16 + MAX_WBITS, DECODER_MEMORY = 256 << 20 };
/* Linux's boot protocol. */
enum { SETUP_SECTORS = 0x1f1, BOOT_MAGIC = 0x202, PAYLOAD_OFFSET = 0x248, BOOT_HEADER_END = 0x250, SECTOR = 512 };

static bool has_room(struct xp_buffer *out, size_t more, size_t limit)
{
	return out->size <= limit && xp_buffer_reserve(out, more);
}

static bool unpack_gzip(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
	int result = inflateInit2(&stream, GZIP_WINDOW);

	while (result == Z_OK && has_room(out, STEP, limit)) {
		stream.next_out = out->data + out->size;
		stream.avail_out = STEP;
		result = inflate(&stream, Z_NO_FLUSH);
		out->size += STEP - stream.avail_out;
	}
	inflateEnd(&stream);
	return result == Z_STREAM_END;
}

static bool unpack_xz(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, DECODER_MEMORY, 0);

	stream.next_in = bytes;
	stream.avail_in = size;
	while (result == LZMA_OK && has_room(out, STEP, limit)) {
		stream.next_out = out->data + out->size;
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		out->size += STEP - stream.avail_out;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

static bool unpack_zstd(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = {bytes, size, 0};
	size_t left = 1;

	for (bool moving = context; moving && left && has_room(out, STEP, limit);) {
		ZSTD_outBuffer piece = {out->data + out->size, STEP, 0};

		left = ZSTD_decompressStream(context, &piece, &in);
		out->size += piece.pos;
		moving = !ZSTD_isError(left) && (piece.pos || in.pos < in.size);
	}
	ZSTD_freeDCtx(context);
	return !left;
}

/* The legacy frame, which is the kernel's: blocks, of which all but the last are full. */
static bool unpack_lz4(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	int made = LZ4_BLOCK;

	for (size_t at = 4; made == LZ4_BLOCK && at + 4 < size;) {
		const uint64_t block = xp_load(bytes + at, 4);

		at += 4;
		if (block > size - at || !has_room(out, LZ4_BLOCK, limit))
			return false;
		made = LZ4_decompress_safe((const char *)bytes + at, (char *)out->data + out->size, (int)block,
					   LZ4_BLOCK);
		out->size += (size_t)MAX(made, 0);
		at += block;
	}
	return made > 0;
}

static const struct codec {
	const char *magic;
	bool (*unpack)(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out);
} codecs[] = {{"\x1f\x8b", unpack_gzip},
	      {"\3757zXZ", unpack_xz},
	      {"\x28\xb5\x2f\xfd", unpack_zstd},
	      {"\x02\x21\x4c\x18", unpack_lz4}};

static const struct codec *codec_of(const uint8_t *bytes, size_t size)
{
	for (const struct codec *codec = codecs; codec < codecs + XP_COUNT(codecs); codec++)
		if (size >= strlen(codec->magic) && !memcmp(bytes, codec->magic, strlen(codec->magic)))
			return codec;
	return NULL;
}

static bool is_vmlinuz(const uint8_t *bytes, size_t size)
{
	return size >= BOOT_HEADER_END && !memcmp(bytes + BOOT_MAGIC, "HdrS", 4);
}

bool xp_unpack(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	const bool kernel = is_vmlinuz(bytes, size);
	const size_t start =
		kernel ? MIN((bytes[SETUP_SECTORS] + 1U) * (size_t)SECTOR + xp_load(bytes + PAYLOAD_OFFSET, 4), size)
		       : 0;
	const struct codec *codec = codec_of(bytes + start, size - start);

	return codec ? codec->unpack(bytes + start, size - start, limit, out) && out->size && out->size <= limit
		     : !kernel;
}

static int in_memory(const struct xp_buffer *content)
{
	const int fd = memfd_create("image", MFD_CLOEXEC);

	if (fd < 0 || pwrite(fd, content->data, content->size, 0) == (ssize_t)content->size)
		return fd;
	close(fd);
	return -1;
}

int xp_image_open_unpacked(const struct xp_sysroot *root, const char *path, struct xp_error *error)
{
	uint8_t head[BOOT_HEADER_END];
	const int fd = xp_image_open(root, path, error);
	const ssize_t size = fd < 0 ? 0 : pread(fd, head, sizeof(head), 0);
	struct xp_buffer packed = {0}, content = {0};
	int unpacked = -1;

	if (size <= 0 || (!codec_of(head, (size_t)size) && !is_vmlinuz(head, (size_t)size)))
		return fd;

	if (!xp_put_file(&packed, fd, XP_MAX_MAP_SIZE))
		xp_set_error(error, XP_ERROR_TODO, "cannot read %s: %s", path, strerror(errno));
	else if (!xp_unpack(packed.data, packed.size, MAX_UNPACKED, &content))
		xp_set_error(error, XP_ERROR_TODO,
			     "cannot decompress %s: it is cut or corrupt, grows beyond 1 GiB, or is not gzip, xz, zstd "
			     "or lz4. Copy it again, or give the uncompressed file.",
			     path);
	else if ((unpacked = in_memory(&content)) < 0)
		xp_set_error(error, XP_ERROR_TODO, "cannot hold the content of %s: %s", path, strerror(errno));
	xp_buffer_free(&packed);
	xp_buffer_free(&content);
	close(fd);
	return unpacked;
}
