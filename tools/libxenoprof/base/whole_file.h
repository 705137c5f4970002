/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a user's file into memory, or refuses it by the name of its limit. docs/performance.md lists the limits. */
#ifndef XP_BASE_WHOLE_FILE_H
#define XP_BASE_WHOLE_FILE_H

#include "base/buffer.h"

/* The most bytes that something may have. */
struct xp_size_limit {
	uint64_t size;	    /* a whole number of KiB */
	const char *what;   /* such as "a symbol map" */
	const char *advice; /* a sentence, or NULL */
};

/* It is false, as xp_fail() is. name is that of the file, in this and the rest. */
bool xp_fail_too_large(struct xp_error *error, const char *name, struct xp_size_limit limit);
/* Before any of it is read. Anything but a regular file passes. */
bool xp_check_file_size(int fd, const char *name, struct xp_size_limit limit, struct xp_error *error);
/* After xp_put_file() or one of its like has failed. */
bool xp_fail_to_read(struct xp_error *error, const char *name, struct xp_size_limit limit);
/* These append the file. */
bool xp_read_whole_file(struct xp_buffer *content, int fd, const char *name, struct xp_size_limit limit,
			struct xp_error *error);
bool xp_read_whole_path(struct xp_buffer *content, const char *path, const char *name, struct xp_size_limit limit,
			struct xp_error *error);

#endif
