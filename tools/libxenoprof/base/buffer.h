/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bytes or text that grow at the end. A buffer that is all zero is empty. */
#ifndef XP_BASE_BUFFER_H
#define XP_BASE_BUFFER_H

#include "base/common.h"

/* Once it has failed to grow it takes no more, so that a run of calls needs one check. */
struct xp_buffer {
	uint8_t *data; /* followed by a NUL */
	size_t size, capacity;
	bool failed;
};

bool xp_buffer_reserve(struct xp_buffer *buffer, size_t more);
void xp_put(struct xp_buffer *buffer, const void *data, size_t size);
/* Without its NUL, and with it. */
void xp_put_text(struct xp_buffer *buffer, const char *text);
void xp_put_string(struct xp_buffer *buffer, const char *text);
void xp_put_number(struct xp_buffer *buffer, uint64_t number);
void xp_put_spaces(struct xp_buffer *buffer, size_t count);
void xp_put_format(struct xp_buffer *buffer, const char *format, ...) XP_PRINTF(2);
const char *xp_buffer_text(const struct xp_buffer *buffer);
void xp_buffer_free(struct xp_buffer *buffer);
/* Append all that is left of fd, up to limit bytes. Sets errno; EFBIG beyond the limit. */
bool xp_put_file(struct xp_buffer *buffer, int fd, size_t limit);
bool xp_put_stream(struct xp_buffer *buffer, FILE *stream, size_t limit);
bool xp_put_path(struct xp_buffer *buffer, const char *path, size_t limit);

#endif
