/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code that this kernel generates, such as BPF programs and trampolines. A file gets those that it has samples in.
 */
#ifndef XP_CAPTURE_KERNEL_CODE_H
#define XP_CAPTURE_KERNEL_CODE_H

#include "recording/recording.h"

struct xp_sink;

/* All times are the recording's. One that is all zero is empty. */
struct xp_kernel_code {
	XP_VECTOR(struct xp_generated_function) functions; /* by address, with those that were unloaded lately */
	uint64_t longest;				   /* of their sizes */
	struct xp_buffer program_ids;			   /* of the BPF programs when kallsyms was last read */
	uint64_t checked_at;
	bool is_followed; /* the kernel tells of every change */
};

/* Take those that the text of /proc/kallsyms lists, which was read just now. The first list holds from the start. */
void xp_kernel_code_list(struct xp_sink *sink, const char *kallsyms, uint64_t now);
/* Read that again if the BPF programs have changed. */
void xp_kernel_code_check(struct xp_sink *sink, uint64_t now);
void xp_kernel_code_load(struct xp_sink *sink, uint64_t start, uint64_t size, const char *name, uint64_t time);
void xp_kernel_code_unload(struct xp_sink *sink, uint64_t start, uint64_t time);
void xp_kernel_code_note_sample(struct xp_sink *sink, const struct xp_site *site, uint64_t time);
void xp_kernel_code_free(struct xp_kernel_code *code);

#endif
