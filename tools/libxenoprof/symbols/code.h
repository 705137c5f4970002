/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of code: from an ELF file, from a module's, or from the running kernel. */
#ifndef XP_SYMBOLS_CODE_H
#define XP_SYMBOLS_CODE_H

#include "base/base.h"

/* Of one function. A symbol that seems longer is the last before a hole. */
#define XP_MAX_CODE_SIZE ((size_t)1 << 20)

/* A place in a module's code that its loader fills in. */
struct xp_code_relocation {
	uint64_t offset; /* in the bytes */
	size_t name;	 /* of what it refers to: a place in the names */
};

/* One that is all zero is empty. */
struct xp_code_bytes {
	struct xp_buffer bytes;
	bool is_32bit;
	XP_VECTOR(struct xp_code_relocation) relocations; /* by offset */
	struct xp_buffer names;
};

/* Each fills in an empty one, and returns whether it could. The first fails in a debug file, which has no code. */
bool xp_read_code(struct xp_code_bytes *code, int fd, uint64_t linked, size_t size);
/* False unless exactly one of the module's functions has that name. */
bool xp_read_module_code(struct xp_code_bytes *code, int fd, const char *function);
void xp_code_bytes_free(struct xp_code_bytes *code);
bool xp_is_elf32(int fd);
/* False for a debug file, and for what is no ELF file. */
bool xp_has_code(int fd);

/* A descriptor of /proc/kcore, or -1. */
int xp_open_kcore(void);
/* Into an empty buffer. */
bool xp_read_kcore(int kcore, uint64_t address, size_t size, struct xp_buffer *out);

#endif
