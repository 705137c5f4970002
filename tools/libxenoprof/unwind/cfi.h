/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinding by CFI, the call frame information in a program's .eh_frame. The program needs no frame pointers. */
#ifndef XP_UNWIND_CFI_H
#define XP_UNWIND_CFI_H

#include "host/host.h"

/* The files that have been opened, and a cache of their rules. */
struct xp_cfi;

/* The host has the files of the mappings, and must outlive it. */
struct xp_cfi *xp_cfi_new(const struct xp_host *host);
/* One step, from code that lies in this mapping. */
enum xp_step xp_cfi_step(struct xp_cfi *cfi, const struct xp_arch *arch, const struct xp_mapping *mapping,
			 const struct xp_windows *windows, struct xp_registers *registers);
/* After the host has dropped files, and given the others new numbers. */
void xp_cfi_forget_files(struct xp_cfi *cfi);
void xp_cfi_free(struct xp_cfi *cfi);

#endif
