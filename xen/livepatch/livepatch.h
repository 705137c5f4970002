/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof as a live patch: what its files share.  See docs/live-patch.md. */
#ifndef __XENOPROF_LIVEPATCH_H__
#define __XENOPROF_LIVEPATCH_H__

#include <xen/xenoprof_core.h>

/* These need what sched.h includes. */
#include <xen/livepatch.h>
#include <xen/livepatch_payload.h>

#include "borrowed.h"

/*
 * Xen's function jumps to detour_NAME(), and original_NAME() carries on with
 * it.  The build writes the header below.  Xen refuses to apply the patch
 * unless the function still begins with the expected bytes, so no vendor's fix
 * is ever bypassed.
 */
#define DETOUR(fn)                                                      \
    _Static_assert(__builtin_types_compatible_p(typeof(detour_##fn),    \
                                                typeof(original_##fn)), \
                   "a detour must have its function's type");           \
    static struct livepatch_func __used __aligned(8)                    \
        __section(".livepatch.funcs") patch_##fn = {                    \
            .version = LIVEPATCH_PAYLOAD_VERSION,                       \
            .name = DETOUR_NAME_##fn,                                   \
            .new_addr = detour_##fn,                                    \
            .old_size = sizeof(DETOUR_BYTES_##fn) - 1,                  \
            .expect = { .enabled = 1,                                   \
                        .len = sizeof(DETOUR_BYTES_##fn) - 1,           \
                        .data = DETOUR_BYTES_##fn },                    \
        }

#include <generated/xenoprof_detours.h>

#endif /* __XENOPROF_LIVEPATCH_H__ */
