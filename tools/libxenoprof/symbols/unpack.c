// SPDX-License-Identifier: GPL-2.0-or-later
/* Decompresses kernels, modules and symbol lists. What follows the first stream is passed over. */
#define ZLIB_CONST
#include <errno.h>
#include <lz4.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/whole_file.h"
#include "symbols/search.h"
#include "symbols/unpack.h"

#define MAX_UNPACKED_SIZE ((size_t)1 << 30)
#define UNPACK_IT "Give the uncompressed file."
/* A vmlinuz has this at BOOT_MAGIC_AT. */
#define BOOT_MAGIC "HdrS"

enum {
	OUTPUT_STEP = 1 << 20,
	GZIP_WINDOW_BITS = 16 + MAX_WBITS, /* the 16 asks zlib for a gzip header */
	MAX_XZ_MEMORY = 256 << 20,
	LZ4_BLOCK_SIZE = 8 << 20,
};

/* Linux's boot protocol. */
enum {
	SETUP_SECTORS_AT = 0x1f1,
	BOOT_MAGIC_AT = 0x202,
	PAYLOAD_OFFSET_AT = 0x248,
	BOOT_HEADER_END = 0x250,
	SECTOR_SIZE = 512,
};

static bool make_room(struct xp_buffer *out, size_t more, size_t limit)
{
	return out->size <= limit && xp_buffer_reserve(out, more);
}

static bool unpack_gzip(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
	int result = inflateInit2(&stream, GZIP_WINDOW_BITS);

	while (result == Z_OK && make_room(out, OUTPUT_STEP, limit)) {
		stream.next_out = out->data + out->size;
		stream.avail_out = OUTPUT_STEP;
		result = inflate(&stream, Z_NO_FLUSH);
		out->size += OUTPUT_STEP - stream.avail_out;
	}
	inflateEnd(&stream);
	if (result == Z_MEM_ERROR)
		xp_mark_out_of_memory();
	return result == Z_STREAM_END;
}

static bool unpack_xz(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MAX_XZ_MEMORY, 0);

	stream.next_in = bytes;
	stream.avail_in = size;
	while (result == LZMA_OK && make_room(out, OUTPUT_STEP, limit)) {
		stream.next_out = out->data + out->size;
		stream.avail_out = OUTPUT_STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		out->size += OUTPUT_STEP - stream.avail_out;
	}
	lzma_end(&stream);
	if (result == LZMA_MEM_ERROR)
		xp_mark_out_of_memory();
	return result == LZMA_STREAM_END;
}

static bool unpack_zstd(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = {.src = bytes, .size = size};
	bool is_finished = false;

	if (!context) {
		xp_mark_out_of_memory();
		return false;
	}
	while (!is_finished && make_room(out, OUTPUT_STEP, limit)) {
		ZSTD_outBuffer piece = {.dst = out->data + out->size, .size = OUTPUT_STEP};
		const size_t result = ZSTD_decompressStream(context, &piece, &in);
		const bool is_input_used_up = !piece.pos && in.pos == in.size;

		out->size += piece.pos;
		is_finished = result == 0;
		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			xp_mark_out_of_memory();
		if (ZSTD_isError(result) || is_input_used_up)
			break;
	}
	ZSTD_freeDCtx(context);
	return is_finished;
}

/* The legacy frame, which is the kernel's: a magic, and then blocks with their sizes. All but the last are full. */
static bool unpack_lz4(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	for (size_t at = sizeof(uint32_t); at + sizeof(uint32_t) < size;) {
		const uint64_t block_size = xp_load(bytes + at, sizeof(uint32_t));

		at += sizeof(uint32_t);
		if (block_size > size - at || !make_room(out, LZ4_BLOCK_SIZE, limit))
			return false;

		const int made = LZ4_decompress_safe((const char *)bytes + at, (char *)out->data + out->size,
						     (int)block_size, LZ4_BLOCK_SIZE);

		if (made <= 0)
			return false;
		out->size += (size_t)made;
		if (made < LZ4_BLOCK_SIZE)
			break;
		at += block_size;
	}
	return true;
}

/* A kind of compression, and the bytes that its streams begin with. */
struct codec {
	const char *magic;
	bool (*unpack)(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out);
};

static const struct codec codecs[] = {
	{.magic = "\x1f\x8b", .unpack = unpack_gzip},
	{.magic = "\3757zXZ", .unpack = unpack_xz},
	{.magic = "\x28\xb5\x2f\xfd", .unpack = unpack_zstd},
	{.magic = "\x02\x21\x4c\x18", .unpack = unpack_lz4},
};

static const struct codec *codec_of(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < XP_COUNT(codecs); i++) {
		const size_t length = strlen(codecs[i].magic);

		if (size >= length && !memcmp(bytes, codecs[i].magic, length))
			return &codecs[i];
	}
	return NULL;
}

static bool is_vmlinuz(const uint8_t *bytes, size_t size)
{
	return size >= BOOT_HEADER_END && !memcmp(bytes + BOOT_MAGIC_AT, BOOT_MAGIC, strlen(BOOT_MAGIC));
}

/* Where a vmlinuz has its compressed kernel. The offset counts from behind the boot sector and the setup code. */
static size_t payload_start(const uint8_t *bytes, size_t size)
{
	const size_t setup_size = (1 + (size_t)bytes[SETUP_SECTORS_AT]) * SECTOR_SIZE;

	return MIN(setup_size + xp_load(bytes + PAYLOAD_OFFSET_AT, sizeof(uint32_t)), size);
}

bool xp_unpack(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out)
{
	const bool is_kernel = is_vmlinuz(bytes, size);
	const size_t start = is_kernel ? payload_start(bytes, size) : 0;
	const struct codec *codec = codec_of(bytes + start, size - start);

	if (!codec)
		return !is_kernel;
	if (!codec->unpack(bytes + start, size - start, limit, out))
		return false;
	return out->size && out->size <= limit;
}

static bool is_compressed(int fd)
{
	uint8_t head[BOOT_HEADER_END];
	const ssize_t size = pread(fd, head, sizeof(head), 0);

	if (size <= 0)
		return false;
	return codec_of(head, (size_t)size) || is_vmlinuz(head, (size_t)size);
}

static bool unpack_content(const struct xp_buffer *packed, const char *path, struct xp_buffer *content,
			   struct xp_error *error)
{
	const struct xp_size_limit limit = {
		.size = MAX_UNPACKED_SIZE, .what = "what a compressed image holds", .advice = UNPACK_IT};

	if (xp_unpack(packed->data, packed->size, MAX_UNPACKED_SIZE, content))
		return true;
	if (xp_out_of_memory())
		return xp_no_memory(error);
	if (content->size > MAX_UNPACKED_SIZE)
		return xp_fail_too_large(error, path, limit);
	return xp_fail(error, XP_ERROR_BAD_DATA,
		       "cannot decompress %s: it is cut or corrupt, or is not gzip, xz, zstd or lz4. Copy it again, or "
		       "give the uncompressed file.",
		       path);
}

static bool read_content(int fd, const char *path, struct xp_buffer *content, struct xp_error *error)
{
	const struct xp_size_limit limit = {.size = XP_MAX_MAP_SIZE, .what = "a compressed image", .advice = UNPACK_IT};
	struct xp_buffer packed = {0};
	bool ok = xp_read_whole_file(&packed, fd, path, limit, error);

	if (ok)
		ok = unpack_content(&packed, path, content, error);
	xp_buffer_free(&packed);
	return ok;
}

int xp_make_memory_file(const struct xp_buffer *content, const char *path, struct xp_error *error)
{
	const int fd = memfd_create("image", MFD_CLOEXEC);

	if (fd >= 0 && pwrite(fd, content->data, content->size, 0) == (ssize_t)content->size)
		return fd;
	xp_set_error(error, xp_errno_code(errno), "cannot hold the content of %s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
	return -1;
}

int xp_image_open_unpacked(const struct xp_sysroot *sysroot, const char *path, struct xp_error *error)
{
	const int fd = xp_image_open(xp_sysroot_of(sysroot, path), path, error);
	struct xp_buffer content = {0};
	int unpacked = -1;

	if (fd < 0 || !is_compressed(fd))
		return fd;
	if (read_content(fd, path, &content, error))
		unpacked = xp_make_memory_file(&content, path, error);
	xp_buffer_free(&content);
	close(fd);
	return unpacked;
}
