/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The walk up a program's stack, whoever's it is: the caller says what is mapped where. */
#ifndef XP_UNWIND_PROGRAM_H
#define XP_UNWIND_PROGRAM_H

#include "recording/site.h"
#include "unwind/cfi.h"

/* Addresses of a process that all have the same mapping of code. */
struct xp_code {
	uint64_t from, last;
	uint64_t bias;			  /* an address, less its offset in the file */
	const struct xp_cfi_file *tables; /* or NULL */
};

/* One stack, and what is known of its process. */
struct xp_program_walk {
	const struct xp_arch *arch;
	struct xp_cfi *cfi;
	unsigned int depth; /* the most callers that a site may have */
	/* False if no code is known there. It is NULL if nothing is known of the process. */
	bool (*find_code)(void *context, uint64_t address, struct xp_code *code);
	/* For code that has no tables: what its instructions show, or NULL. The function may be NULL too. */
	const struct xp_frame_size *(*find_frame_size)(void *context, uint64_t address);
	void *context;
	const struct xp_windows *windows;
	struct xp_registers registers; /* those of the site's last frame */
};

/* Add the callers to the site, and say there why if it is cut short. It makes no system call but for memory. */
void xp_unwind_program(const struct xp_program_walk *walk, struct xp_site *site);

#endif
