/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples and their sites.
 *
 * A site is all that a sample says about the code that was running: the domain, mode, task and call stack. The
 * sample itself adds only a time, a CPU and a vCPU. A hot loop gives thousands of samples with one site, so a
 * recording stores that site once, and a report names it once.
 */
#ifndef XP_RECORDING_SITE_H
#define XP_RECORDING_SITE_H

#include "base/base.h"
#include "xenoprof_abi.h"

#define XP_MAX_FRAMES 255
#define XP_MAX_EVENTS 256
#define XP_MAX_CPUS 65536
#define XP_MAX_DOMAIN XENOPROF_DOMID_IDLE

/* "user", "kernel", "xen" and "idle", by XENOPROF_MODE_*. */
extern const char *const xp_mode_names[XENOPROF_MODE_IDLE + 1];

/* What a site has, and what is wrong with its stack. */
enum xp_site_flag {
	XP_NO_ADDRESS = 1 << 0,	       /* the PC is hidden or not known */
	XP_HAS_TASK = 1 << 1,	       /* pid and tid are valid */
	XP_STACK_CUT = 1 << 2,	       /* the outermost callers are missing */
	XP_STACK_UNJOINED = 1 << 3,    /* it has only Xen's frames, because the guest had moved on */
	XP_STACK_GUESSED = 1 << 4,     /* some frames come from frame pointers that no unwind table confirms */
	XP_STACK_APPROXIMATE = 1 << 5, /* it was read while the guest kept running */
	XP_HAS_GUEST_TASK = 1 << 6,    /* pid and tid are a guest's, and page_table is the number of its process */
	XP_TICK_LATE = 1 << 7,	       /* interrupts were off when the tick was due, in code that ran before the PC */
};

/* Why a stack is cut short, beyond its last frame. Recordings keep these numbers. */
enum xp_cut {
	XP_CUT_UNEXPLAINED,  /* or it is not cut */
	XP_CUT_TOO_DEEP,     /* it has as many callers as were asked for */
	XP_CUT_NOT_READ,     /* its domain's stacks were not asked for */
	XP_CUT_NO_TABLES,    /* that code has no unwind rule, and frame pointers lead nowhere */
	XP_CUT_UNKNOWN_CODE, /* it is not known what is mapped at that frame, or at its caller */
	XP_CUT_UNREADABLE,   /* the caller lies beyond the bytes that were copied of the stack */
	XP_CUT_BAD_RULE,     /* its rule needs a register that is not known, or makes no sense */
	XP_CUT_32BIT,	     /* it is of 32-bit code that cannot be unwound here */
	XP_CUT_NO_REGISTERS, /* the host did not have the guest's stack pointer */
	XP_NR_CUTS,
};

/* A recording has the reason in the same number as the flags, so far above them. */
#define XP_CUT_SHIFT 8

/*
 * Where a sample fell. frames[0] is the PC, and the other frames are return addresses: first Xen's, then the
 * kernel's, then the program's. A frame of 0 stands for callers that are not known.
 *
 * The struct has no padding, so its first xp_site_size() bytes can serve as the key of a hash table.
 */
struct xp_site {
	uint64_t page_table; /* the root of the address space, which tells a guest's processes apart */
	uint32_t pid, tid;
	uint16_t domain;
	uint8_t mode : 2; /* XENOPROF_MODE_* */
	uint8_t cut : 6;  /* enum xp_cut */
	uint8_t event;	  /* the id in an XP_FACT_EVENT */
	uint8_t flags;	  /* enum xp_site_flag */
	uint8_t nr_frames, nr_xen, nr_kernel;
	uint64_t frames[XP_MAX_FRAMES];
};

/* The size of a site's head, which is all that comes before its frames. */
#define XP_SITE_HEAD offsetof(struct xp_site, frames)

/* One sample, less its site. */
struct xp_sample {
	uint64_t time;
	uint16_t cpu, vcpu;
	uint32_t site; /* set by the reader: the index of its site in the batch */
};

/* The size of the head and of the frames in use. */
static inline size_t xp_site_size(const struct xp_site *site)
{
	return XP_SITE_HEAD + site->nr_frames * sizeof(*site->frames);
}

/* The size of the frames after the PC. */
static inline size_t xp_callers_size(const struct xp_site *site)
{
	return (site->nr_frames - 1U) * sizeof(*site->frames);
}

/* Whose code a frame is in: XENOPROF_MODE_XEN, _KERNEL or _USER. */
static inline unsigned int xp_frame_layer(const struct xp_site *site, unsigned int frame)
{
	if (frame < site->nr_xen)
		return XENOPROF_MODE_XEN;
	if (frame < (unsigned int)site->nr_xen + site->nr_kernel)
		return XENOPROF_MODE_KERNEL;
	return XENOPROF_MODE_USER;
}

/* Append a frame. The layers must come in their order, and there must be room. An idle frame counts as Xen's. */
static inline void xp_site_add(struct xp_site *site, unsigned int layer, uint64_t address)
{
	site->frames[site->nr_frames++] = address;
	if (layer >= XENOPROF_MODE_XEN)
		site->nr_xen++;
	else if (layer == XENOPROF_MODE_KERNEL)
		site->nr_kernel++;
}

static inline void xp_site_cut(struct xp_site *site, enum xp_cut why)
{
	site->flags |= XP_STACK_CUT;
	site->cut = why;
}

#endif
