// SPDX-License-Identifier: GPL-2.0-or-later
/* Bytes or text that grow at the end. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/guard.h"
#include "base/memory.h"

enum { READ_SIZE = 65536 };

bool xp_buffer_reserve(struct xp_buffer *buffer, size_t more)
{
	if (buffer->failed)
		return false;
	if (more < buffer->capacity - buffer->size)
		return true;

	const size_t capacity = MAX(buffer->capacity * 2, buffer->size + more + 64);
	uint8_t *data = more < SIZE_MAX / 4 ? xp_realloc_array(buffer->data, capacity, 1) : NULL;

	if (!data) {
		xp_mark_out_of_memory();
		buffer->failed = true;
		return false;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	data[buffer->size] = 0;
	return true;
}

void xp_put(struct xp_buffer *buffer, const void *data, size_t size)
{
	if (!xp_buffer_reserve(buffer, size))
		return;
	if (size)
		memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
	buffer->data[buffer->size] = 0;
}

void xp_put_text(struct xp_buffer *buffer, const char *text)
{
	xp_put(buffer, text, strlen(text));
}

void xp_put_string(struct xp_buffer *buffer, const char *text)
{
	xp_put(buffer, text, strlen(text) + 1);
}

void xp_put_number(struct xp_buffer *buffer, uint64_t number)
{
	char digits[sizeof("18446744073709551615")];
	char *const end = digits + sizeof(digits);
	char *first = end;

	do {
		*--first = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	xp_put(buffer, first, (size_t)(end - first));
}

void xp_put_spaces(struct xp_buffer *buffer, size_t count)
{
	if (!xp_buffer_reserve(buffer, count))
		return;
	memset(buffer->data + buffer->size, ' ', count);
	buffer->size += count;
	buffer->data[buffer->size] = 0;
}

void xp_put_format(struct xp_buffer *buffer, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	const int size = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (size < 0) {
		xp_mark_out_of_memory();
		buffer->failed = true;
		return;
	}
	xp_put(buffer, text, (size_t)size);
	free(text);
}

const char *xp_buffer_text(const struct xp_buffer *buffer)
{
	return buffer->size ? (const char *)buffer->data : "";
}

void xp_buffer_free(struct xp_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct xp_buffer){0};
}

/* Take in the bytes that were read into the room behind it. */
static bool extend(struct xp_buffer *buffer, size_t more, size_t limit)
{
	buffer->size += more;
	buffer->data[buffer->size] = 0;
	if (buffer->size <= limit)
		return true;
	errno = EFBIG;
	return false;
}

bool xp_put_file(struct xp_buffer *buffer, int fd, size_t limit)
{
	while (xp_buffer_reserve(buffer, READ_SIZE)) {
		const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer->data + buffer->size, READ_SIZE));

		if (got <= 0)
			return got == 0;
		if (!extend(buffer, (size_t)got, limit))
			return false;
	}
	errno = ENOMEM;
	return false;
}

bool xp_put_stream(struct xp_buffer *buffer, FILE *stream, size_t limit)
{
	while (xp_buffer_reserve(buffer, READ_SIZE)) {
		const size_t got = fread(buffer->data + buffer->size, 1, READ_SIZE, stream);

		if (!extend(buffer, got, limit))
			return false;
		if (got < READ_SIZE)
			return !ferror(stream);
	}
	errno = ENOMEM;
	return false;
}

bool xp_put_path(struct xp_buffer *buffer, const char *path, size_t limit)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;
	xp_guard_note_input(fd);

	const bool ok = xp_put_file(buffer, fd, limit);
	const int cause = errno;

	close(fd);
	errno = cause;
	return ok;
}
