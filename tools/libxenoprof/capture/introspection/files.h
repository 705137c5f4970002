/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The programs and libraries that a guest's samples have led to, each with its unwind tables and its symbols. */
#ifndef XP_CAPTURE_INTROSPECTION_FILES_H
#define XP_CAPTURE_INTROSPECTION_FILES_H

#include "capture/heat.h"
#include "capture/introspection/linux.h"
#include "capture/introspection/sparse_image.h"

#define XP_MAX_VDSO_SIZE (UINT64_C(64) << 10)

/* Reads from a file of the guest's root, as pread() does; or gives 0. *file_size is that of the whole file. */
typedef size_t xp_root_reader(void *context, const char *path, uint64_t offset, size_t size, uint8_t *out,
			      uint64_t *file_size);

/* What tells a file from one that has had its inode before, or been written over. */
struct xp_file_key {
	uint64_t inode; /* its address; or for a vDSO that of its bytes */
	uint64_t number, generation, size, seconds, nanoseconds;
};

/* One file, or a vDSO. */
struct xp_guest_file {
	struct xp_guest_files *files;
	struct xp_file_key key;
	char *path;
	char identity[XP_IDENTITY_SIZE];
	struct xp_sparse_image image;
	bool is_used; /* since the recording's file began */

	bool has_tried_tables;
	struct xp_cfi_file *tables;
	bool has_tried_sizes;
	struct xp_frame_sizes sizes;
	uint64_t sizes_offset;
	struct xp_symtab *symbols;	    /* their ranks say which have been needed */
	struct xp_symbol *latest;	    /* that was looked up, or NULL: samples come in runs */
	XP_VECTOR(struct xp_symbol) untold; /* those of them that the recording lacks */
	bool is_told, has_news;		    /* it has a piece of them; it needs another */
};

/* Set the first three fields and whether the heat is frugal, and leave the rest zero. read_root is NULL if there is no
 * root. */
struct xp_guest_files {
	struct xp_guest *guest;
	xp_root_reader *read_root;
	void *context;
	struct xp_heat heat; /* of their functions */
	struct xp_interner keys;
	XP_VECTOR(struct xp_guest_file *) items; /* as numbered by the keys */
};

/* These two give NULL if it makes no sense. file is a struct file that has it open, or 0. */
struct xp_guest_file *xp_guest_file(struct xp_guest_files *files, uint64_t inode, uint64_t file);
struct xp_guest_file *xp_guest_vdso(struct xp_guest_files *files, bool is_32bit);
/* NULL if it has none that can be had. */
const struct xp_cfi_file *xp_guest_file_tables(struct xp_guest_file *file);
/* For code at that offset which has no tables. NULL if its instructions do not show it. */
const struct xp_frame_size *xp_guest_file_frame_size(struct xp_guest_file *file, uint64_t offset);
/* A report will want the name of the code at that offset. */
void xp_guest_file_need_name(struct xp_guest_file *file, uint64_t offset);
/* Likewise, for a sample's PC. If its function has become hot, append a fact with the bytes. */
void xp_guest_file_note_sample(struct xp_guest_file *file, uint64_t offset, struct xp_buffer *facts);
/* Append, encoded, a piece of each file's symbols, with those that have been needed since the last call. */
void xp_guest_files_tell(struct xp_guest_files *files, struct xp_buffer *out);
/* Whether they take more memory than a guest may cost. */
bool xp_guest_files_are_full(const struct xp_guest_files *files);
/* Drop those that have not been used since the last call, or all. What the others have told is told again. */
void xp_guest_files_forget(struct xp_guest_files *files, bool all);

#endif
