/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How each domain's kernel is unwound: by ORC tables from wherever they are to be had, or by frame pointers. */
#ifndef XP_UNWIND_KERNEL_H
#define XP_UNWIND_KERNEL_H

#include "host/host.h"
#include "unwind/orc_set.h"

/* What a kernel's symbols, and their file, have for unwinding. */
struct xp_kernel_file {
	uint64_t table_id;
	bool is_linux, has_frame_pointers;
	struct xp_orc_set orc;
};

/* The tables of all kernels. Set the first three fields, and leave the rest zero. */
struct xp_kernel_unwinder {
	const struct xp_host *host;
	struct xp_notifier notifier;
	uint16_t self; /* the recording domain */
	struct xp_orc_set own_kernel, own_modules;
	uint64_t own_slide;
	bool own_has_frame_pointers;
	bool is_introspecting;
	XP_VECTOR(struct xp_kernel_file) files;
	XP_VECTOR(struct xp_orc_set) introspected; /* by domain: its kernel's tables first */
};

/* Read the running kernel's tables, or say that there are none. image is its file, or NULL. */
void xp_kernel_unwinder_load_own(struct xp_kernel_unwinder *kernels, const struct xp_orc_location *location,
				 const char *image);
/* Read the tables in the file of that symbol table now, and not at the first step that needs them. */
void xp_kernel_unwinder_load_file(struct xp_kernel_unwinder *kernels, uint64_t table_id);
/* Whether that guest's tables are still being read. */
bool xp_kernel_unwinder_expects(const struct xp_kernel_unwinder *kernels, uint16_t domain);
void xp_kernel_unwinder_reload_modules(struct xp_kernel_unwinder *kernels);
/* The set for tables from a guest's memory, or NULL if out of memory. */
struct xp_orc_set *xp_kernel_unwinder_guest(struct xp_kernel_unwinder *kernels, uint16_t domain);
/* One step in the kernel of the site's domain. If it is by frame pointer, the site is flagged. */
enum xp_step xp_kernel_step(struct xp_kernel_unwinder *kernels, const struct xp_arch *arch, struct xp_site *site,
			    const struct xp_windows *windows, struct xp_registers *registers);
/* Drop those whose symbol tables the host no longer has. */
void xp_kernel_unwinder_forget_files(struct xp_kernel_unwinder *kernels);
void xp_kernel_unwinder_free(struct xp_kernel_unwinder *kernels);

#endif
