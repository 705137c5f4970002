/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libxenctrl, loaded on first use: its ABI changes with each release, and the extension does not need it. */
#ifndef XP_CAPTURE_XENCTRL_H
#define XP_CAPTURE_XENCTRL_H

#define XC_WANT_COMPAT_MAP_FOREIGN_API
#include <xenctrl.h>

#include "capture/dynamic.h"

/* clang-format off */
#define XP_XENCTRL_FUNCTIONS(each) \
	each(xc_, interface_open) \
	each(xc_, interface_close) \
	each(xc_, physinfo) \
	each(xc_, sysctl) \
	each(xc_, version) \
	each(xc_, domain_getinfolist) \
	each(xc_, domain_get_guest_width) \
	each(xc_, vcpu_getinfo) \
	each(xc_, vcpu_getcontext) \
	each(xc_, domain_hvm_getcontext_partial) \
	each(xc_, livepatch_get) \
	each(xc_, livepatch_list_get_sizes) \
	each(xc_, livepatch_list) \
	each(xc_, livepatch_upload) \
	each(xc_, livepatch_apply) \
	each(xc_, livepatch_revert) \
	each(xc_, livepatch_unload) \
	each(xc_, map_foreign_range) \
	each(xc_, map_foreign_pages)
/* clang-format on */

/* A connection to Xen, and the library's functions without their prefix. */
struct xp_xenctrl {
	xc_interface *handle;
	xc_physinfo_t host;
	XP_XENCTRL_FUNCTIONS(XP_IMPORT_FIELD)
};

/* Success proves that Xen answers. Closing is harmless after a failure. */
bool xp_xenctrl_open(struct xp_xenctrl *xc, struct xp_error *error);
void xp_xenctrl_close(struct xp_xenctrl *xc);

/* The registers of a vCPU that a sample needs. */
struct xp_vcpu_state {
	uint64_t pc, sp, fp;
	uint64_t page_table, user_page_table; /* a PV guest has two */
	uint64_t syscall_entry;
	bool in_kernel, is_64bit;
};

/* Xen pauses the vCPU for this one call only. width is a PV guest's word size, or 0 for HVM. */
bool xp_read_vcpu(const struct xp_xenctrl *xc, uint16_t domain, uint32_t vcpu, unsigned int width,
		  struct xp_vcpu_state *state);

#endif
