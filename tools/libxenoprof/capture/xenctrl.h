/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libxenctrl, loaded on first use: each release of Xen takes calls only from its own, and the extension needs none. */
#ifndef XP_CAPTURE_XENCTRL_H
#define XP_CAPTURE_XENCTRL_H

#define XC_WANT_COMPAT_MAP_FOREIGN_API
#include <xenctrl.h>

#include "base/dynamic.h"
#include "capture/platform.h"

/* As from Xen 4.19 on. An older library takes no last argument, and never sees that it was given. */
typedef int xp_livepatch_upload(xc_interface *handle, char *name, unsigned char *payload, uint32_t size, bool force);

/* clang-format off */
#define XP_XENCTRL_FUNCTIONS(each) \
	each(xc_, interface_open) \
	each(xc_, interface_close) \
	each(xc_, sysctl) \
	each(xc_, version) \
	each(xc_, tbuf_set_cpu_mask) \
	each(xc_, domain_getinfolist) \
	each(xc_, domain_get_guest_width) \
	each(xc_, vcpu_getinfo) \
	each(xc_, vcpu_getaffinity) \
	each(xc_, get_cpumap_size) \
	each(xc_, cpupool_getinfo) \
	each(xc_, cpupool_infofree) \
	each(xc_, sched_id) \
	each(xc_, sched_credit_domain_get) \
	each(xc_, sched_credit2_domain_get) \
	each(xc_, vcpu_getcontext) \
	each(xc_, domain_hvm_getcontext_partial) \
	each(xc_, livepatch_get) \
	each(xc_, livepatch_list_get_sizes) \
	each(xc_, livepatch_list) \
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
	uint32_t sysctl_version;
	xp_livepatch_upload *livepatch_upload;
	XP_XENCTRL_FUNCTIONS(XP_IMPORT_FIELD)
};

/* Whether tools that were built with the headers of one release can use the library of the other. */
bool xp_check_xen_release(struct xp_xen_release running, struct xp_xen_release built_for, struct xp_error *error);
/* Success proves that Xen answers. Closing is harmless after a failure. */
bool xp_xenctrl_open(struct xp_xenctrl *xc, struct xp_error *error);
void xp_xenctrl_close(struct xp_xenctrl *xc);

/* The registers of a vCPU that a sample needs. */
struct xp_vcpu_state {
	uint64_t pc, sp, fp, lr;
	uint64_t page_table, user_page_table; /* a PV guest has two, and so has any on Arm */
	uint64_t process_table;		      /* whichever of those tells the process */
	uint64_t paging_control;	      /* as in a struct xenoprof_domain */
	uint64_t syscall_entry;
	uint64_t per_cpu_base; /* its kernel's pointer to its per-CPU data */
	uint64_t kernel_stack; /* an address in its thread's, or 0 if the registers show none */
	uint64_t thread_pointer;
	bool in_kernel, is_64bit;
	bool has_64bit_kernel;
};

/* Xen pauses the vCPU for this one call only. width is a PV guest's word size, or 0 for HVM. */
bool xp_read_vcpu(const struct xp_xenctrl *xc, uint16_t domain, uint32_t vcpu, unsigned int width,
		  struct xp_vcpu_state *state);

#endif
