/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compressed images: gzip, xz, zstd, lz4, and a vmlinuz that holds one of those. */
#ifndef XP_SYMBOLS_UNPACK_H
#define XP_SYMBOLS_UNPACK_H

#include "symbols/sysroot.h"

/* The largest compressed file, list of symbols or section that is read into memory. */
#define XP_MAX_MAP_SIZE ((size_t)256 << 20)

/* As xp_image_open(), but for a compressed image it gives a descriptor of the content. */
int xp_image_open_unpacked(const struct xp_sysroot *sysroot, const char *path, struct xp_error *error);
/* *out stays empty if the bytes are not compressed. False if they are corrupt, or grow beyond the limit. */
bool xp_unpack(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out);
/* Returns the descriptor of a file in memory that has this content, or -1. The path is for the error. */
int xp_make_memory_file(const struct xp_buffer *content, const char *path, struct xp_error *error);

#endif
