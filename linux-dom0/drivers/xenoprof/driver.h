/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _XENOPROF_DRIVER_H
#define _XENOPROF_DRIVER_H

#include <linux/mm_types.h>
#include <linux/mutex.h>
#include <linux/types.h>
#include <xen/interface/xen.h>

#include <asm/xen/hypercall.h>

#include "xenoprof_ioctl.h"

/* For the hypercalls that Linux has no function of their own for. */
#ifdef CONFIG_X86
#define call_xen(name, first, second) _hypercall2(int, name, first, second)
#else
#define call_xen(name, first, second) \
	((int)privcmd_call(__HYPERVISOR_##name, (unsigned long)(first), \
			   (unsigned long)(second), 0, 0, 0))
#endif

/* Guards the driver's state.  Never held across a copy to or from user. */
extern struct mutex xenoprof_mutex;

/* device.c */
int xenoprof_hypercall(unsigned int cmd, struct xenoprof_op *op);

/* livepatch.c: all but the last under xenoprof_mutex */
void xenoprof_patch_get(void);
void xenoprof_patch_put(void);
int xenoprof_patch_tie(u32 version);
bool xenoprof_patch_is_tied(void);
void xenoprof_patch_exit(void);

/* ring.c: all but the last two under xenoprof_mutex */
void xenoprof_rings_begin(bool control);
void xenoprof_rings_end(void);
int xenoprof_ring_add(struct xenoprof_ioc_ring *arg);
int xenoprof_ring_remove(struct xenoprof_ioc_ring *arg);
int xenoprof_ring_mmap(struct vm_area_struct *vma);
int xenoprof_rings_lend(bool lend);
void xenoprof_rings_init(void);
void xenoprof_rings_exit(void);

/* tag.c: under xenoprof_mutex */
int xenoprof_tags_start(void);
void xenoprof_tags_stop(void);
void xenoprof_tag_set(unsigned int vcpu, u64 *slot);

#endif /* _XENOPROF_DRIVER_H */
