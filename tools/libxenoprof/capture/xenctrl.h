/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libxenctrl, loaded late: its ABI changes with each Xen release, and only poll and --exits need it. */
#ifndef XP_CONTROL_H
#define XP_CONTROL_H

#define XC_WANT_COMPAT_MAP_FOREIGN_API
#include <xenctrl.h>

#include "base/base.h"

/* clang-format off */
#define XP_XENCTRL_CALLS(each) \
	each(interface_open) \
	each(interface_close) \
	each(physinfo) \
	each(sysctl) \
	each(domain_getinfolist) \
	each(domain_get_guest_width) \
	each(vcpu_getinfo) \
	each(vcpu_getcontext) \
	each(domain_hvm_getcontext_partial) \
	each(map_foreign_range) \
	each(map_foreign_pages)
/* clang-format on */

struct xp_xenctrl {
	void *library;
	xc_interface *handle;
	xc_physinfo_t host;
#define XP_XENCTRL_FIELD(name) __typeof__(xc_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
	XP_XENCTRL_CALLS(XP_XENCTRL_FIELD)
};

/* It has proved that Xen answers. */
bool xp_xenctrl_open(struct xp_xenctrl *xc, struct xp_error *error);
void xp_xenctrl_close(struct xp_xenctrl *xc);

/* vcpu_state.c */
struct xp_vcpu_state {
	uint64_t pc, sp, fp;
	uint64_t root, user_root; /* a PV guest has two */
	uint64_t syscall_entry;
	bool in_kernel, is_64bit;
};

/* Xen pauses the vCPU for this one call only. width is a PV guest's word size, or 0 for HVM. */
bool xp_read_vcpu(const struct xp_xenctrl *xc, uint16_t domain, uint32_t vcpu, unsigned int width,
		  struct xp_vcpu_state *state);

#endif
