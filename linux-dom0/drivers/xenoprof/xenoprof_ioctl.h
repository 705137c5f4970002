/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* The interface of /dev/xenoprof. */
#ifndef _XENOPROF_IOCTL_H
#define _XENOPROF_IOCTL_H

#include <linux/ioctl.h>

#include "xenoprof_abi.h"

/*
 * An ioctl fails only if the driver refuses it.  Xen's answer is in its
 * .result, as a negative errno, with the cause beside it.
 */

/* Any operation but open, close, attach and detach, which the driver makes. */
struct xenoprof_ioc_call {
	uint32_t cmd; /* XENOPROF_OP_* */
	int32_t result;
	struct xenoprof_op op;
	union {
		struct xenoprof_event events[XENOPROF_MAX_EVENTS];
		struct xenoprof_read reads[XENOPROF_MAX_READS];
		struct xenoprof_pfm_features pfm_features;
		struct xenoprof_pfm_context pfm_context;
		struct xenoprof_pfm_reg pfm_regs[XENOPROF_PFM_MAX_REGS];
		struct xenoprof_pfm_load pfm_load;
	};
};

/*
 * Become this domain's one reader, until the file is closed.  In a control
 * domain this opens the session.  EBUSY names the holder.
 */
struct xenoprof_ioc_claim {
	int32_t result;
	uint32_t error, detail;
	int32_t holder_pid;
	char holder_name[16];
};

struct xenoprof_ioc_ring {
	struct xenoprof_ring_id id;
	int32_t result;
	uint32_t error, detail;
	uint32_t pad;
	uint64_t offset; /* for mmap: the header page, then the data */
};

#define XENOPROF_IOC_CALL _IOWR('X', 0x40, struct xenoprof_ioc_call)
#define XENOPROF_IOC_CLAIM _IOR('X', 0x41, struct xenoprof_ioc_claim)
#define XENOPROF_IOC_ADD_RING _IOWR('X', 0x42, struct xenoprof_ioc_ring)
#define XENOPROF_IOC_REMOVE_RING _IOWR('X', 0x43, struct xenoprof_ioc_ring)
/*
 * For an active domain; the argument is 1 or 0.  While it is 1 the driver
 * keeps the rings lent, through save, restore and dom0's sessions.
 */
#define XENOPROF_IOC_LEND _IO('X', 0x44)

/* What Xen's patcher knows our live patch as. */
#define XENOPROF_LIVE_PATCH_NAME "xenoprof"
/*
 * Have the driver take the live patch out once the device's last file has been
 * closed.  The argument is Xen's sysctl version, or 0 to let the patch stay.
 */
#define XENOPROF_IOC_TIE _IO('X', 0x45)
/* Returns 1 or 0. */
#define XENOPROF_IOC_IS_TIED _IO('X', 0x46)

#endif /* _XENOPROF_IOCTL_H */
