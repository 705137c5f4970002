/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinding by CFI, the call frame information in a program's .eh_frame. The program needs no frame pointers. */
#ifndef XP_UNWIND_CFI_H
#define XP_UNWIND_CFI_H

#include "arch/arch.h"

/* The tables of one program or library. */
struct xp_cfi_file;
/* A cache of the rules of many files. */
struct xp_cfi;

/* These two give NULL if the image has no tables. The first reads them at once, so the descriptor may be closed. */
struct xp_cfi_file *xp_cfi_file_read(int fd);
/* The image must outlive the tables, and may be written to. It makes no system call but for memory. */
struct xp_cfi_file *xp_cfi_file_in_memory(void *image, size_t size);
void xp_cfi_file_close(struct xp_cfi_file *file);

struct xp_cfi *xp_cfi_new(const struct xp_arch *arch);
/* One step, from code at this offset of the file. */
enum xp_step xp_cfi_step(struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset,
			 const struct xp_windows *windows, struct xp_registers *registers);
/* Free the rules that have been worked out. */
void xp_cfi_forget(struct xp_cfi *cfi);
void xp_cfi_free(struct xp_cfi *cfi);

#endif
