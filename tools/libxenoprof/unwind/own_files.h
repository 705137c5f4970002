/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The unwind tables of the programs and libraries that the recorder's own domain has mapped. */
#ifndef XP_UNWIND_OWN_FILES_H
#define XP_UNWIND_OWN_FILES_H

#include "host/host.h"
#include "unwind/cfi.h"

/* The files that have been asked for. Set the host, and leave the rest zero. */
struct xp_own_files {
	const struct xp_host *host;
	XP_VECTOR(struct xp_own_file) items; /* by the host's file number */
};

/* NULL if it has none. */
const struct xp_cfi_file *xp_own_file_tables(struct xp_own_files *files, uint32_t number);
/* After the host has dropped files, and given the others new numbers. */
void xp_own_files_forget(struct xp_own_files *files);
void xp_own_files_free(struct xp_own_files *files);

#endif
