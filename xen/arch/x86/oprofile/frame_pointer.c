/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86, built in: walking Xen's stack by its frame pointers. */

#include <xen/kernel.h>

#include "xen_stack.h"

/*
 * Near an entry point rsp and rbp are still the guest's, so every frame must
 * lie in this CPU's stack, above the one before.
 */
bool xenoprof_walk_xen_stack(const struct cpu_user_regs *regs,
                             struct xenoprof_capture *cap, unsigned int depth)
{
    const unsigned long rip_index = (offsetof(struct cpu_user_regs, rip) -
                                     offsetof(struct cpu_user_regs, rbp)) /
                                    sizeof(unsigned long);
    unsigned long low = regs->rsp, fp = regs->rbp, high;

    if ( !IS_ENABLED(CONFIG_FRAME_POINTER) )
        return false;
    /* At the very edge of Xen there is no caller. */
    if ( !on_own_stack(low) )
        return true;
    high = get_stack_trace_bottom(low);

    for ( ;; )
    {
        /* An inverted pointer marks the rbp of a saved register frame. */
        bool saved_regs = fp < low || fp >= high;
        unsigned long at = saved_regs ? ~fp : fp;
        unsigned long index = saved_regs ? rip_index : 1;
        const unsigned long *frame = (const unsigned long *)at;

        if ( at < low || at >= high || (at % sizeof(*frame)) ||
             at + index * sizeof(*frame) > high )
            return true;
        if ( cap->nr_frames == depth || !is_active_kernel_text(frame[index]) )
            return false;

        /* One more makes an interrupted rip like a return address. */
        cap->frames[cap->nr_frames++] = frame[index] + saved_regs;
        fp = frame[0];
        low = (unsigned long)&frame[index + 1];
    }
}
