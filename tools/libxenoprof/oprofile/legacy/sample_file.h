/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The contents of one of OProfile's sample files: a header, and a hash table from addresses to counts. */
#ifndef XP_OPROFILE_LEGACY_SAMPLE_FILE_H
#define XP_OPROFILE_LEGACY_SAMPLE_FILE_H

#include "base/base.h"

/*
 * The samples at one address. The key is an offset: in a program's file, in a kernel's code, or in anonymous memory.
 * The key of an arc has the caller's offset in its high half, and the callee's in its low half.
 */
struct xp_legacy_count {
	uint64_t key, samples;
};

/* What we use of a sample file. */
struct xp_legacy_file {
	uint32_t event_code;
	bool is_kernel, callee_is_kernel;
	uint64_t khz;
	uint64_t mtime;				  /* of the binary, or 0 */
	XP_VECTOR(struct xp_legacy_count) counts; /* by key */
};

/* file is all zero, or is one that was parsed before. The error's sentence calls the file "it". */
bool xp_parse_legacy_file(const uint8_t *bytes, size_t size, struct xp_legacy_file *file, struct xp_error *error);

#endif
