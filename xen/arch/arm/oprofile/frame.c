/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on Arm: what an interrupt's frame says of who was running.
 * No lock is taken here, and no memory is read but Xen's own.
 */

#include <xen/irq.h>
#include <xen/kernel.h>
#include <xen/symbols.h>

#include <asm/hardirq.h>

#include "guest.h"

#define INSTRUCTION_SIZE 4

/* What the frame pointer points at. */
struct frame_record {
    unsigned long fp, lr;
};

void xenoprof_timer_interrupt(void)
{
    unsigned long flags;

    if ( likely(!xenoprof_timer_on) )
        return;

    /* An IPI has a higher priority, and may be the one that stops this CPU. */
    local_irq_save(flags);
    xenoprof_timer_tick(get_irq_regs());
    local_irq_restore(flags);
}

/* An interrupt has no syndrome, so its frame has that of some earlier trap. */
void xenoprof_mark_interrupt(struct cpu_user_regs *regs)
{
    regs->hsr = 0;
}

/*
 * Entry code leaves the guest's frame pointer in the register, so every record
 * must lie in this vCPU's stack, above the one before.
 */
static const struct frame_record *record_at(unsigned long fp, unsigned long low)
{
    unsigned long high = (unsigned long)guest_cpu_user_regs();

    if ( fp < low || fp > high - sizeof(struct frame_record) ||
         (fp % sizeof(fp)) )
        return NULL;

    return (const struct frame_record *)fp;
}

/*
 * A leaf makes no record, and any function has none at its very start and end.
 * Otherwise the link register is in the record too, or leads back to the
 * function itself, from a call that has returned.
 */
static bool is_caller_in_lr(const struct cpu_user_regs *regs,
                            const struct frame_record *record)
{
    unsigned long call = regs->lr - INSTRUCTION_SIZE, size, offset;
    char name[KSYM_NAME_LEN + 1];

    if ( !is_active_kernel_text(call) || (record && record->lr == regs->lr) )
        return false;

    return symbols_lookup(regs->pc, &size, &offset, name) &&
           call - (regs->pc - offset) >= size;
}

/* Return true if the walk reached the outermost frame. */
static bool walk_xen_stack(const struct cpu_user_regs *regs,
                           struct xenoprof_capture *cap, unsigned int depth)
{
    const struct frame_record *record = record_at(regs->fp, regs->sp);

    if ( !IS_ENABLED(CONFIG_FRAME_POINTER) )
        return false;

    if ( is_caller_in_lr(regs, record) )
        cap->frames[cap->nr_frames++] = regs->lr;

    for ( ; record;
          record = record_at(record->fp, (unsigned long)(record + 1)) )
    {
        if ( cap->nr_frames == depth || !is_active_kernel_text(record->lr) )
            return false;
        cap->frames[cap->nr_frames++] = record->lr;
    }

    return true;
}

void arch_xenoprof_capture(const struct cpu_user_regs *regs,
                           struct xenoprof_capture *cap, unsigned int depth)
{
    const struct cpu_user_regs *guest = guest_cpu_user_regs();

    cap->pc = regs->pc;
    if ( !is_idle_vcpu(current) )
    {
        cap->root = program_root();
        cap->guest = (struct xenoprof_place){ guest->pc, guest_sp(guest) };
    }

    if ( guest_mode(regs) )
    {
        cap->mode =
            regs_mode_is_user(regs) ? XENOPROF_MODE_USER : XENOPROF_MODE_KERNEL;
        return;
    }

    cap->mode = XENOPROF_MODE_XEN;
    /* This interrupt is itself one level. */
    cap->for_others = local_irq_count(smp_processor_id()) > 1 || !guest->hsr;
    if ( depth &&
         !walk_xen_stack(regs, cap, min(depth, XENOPROF_MAX_XEN_FRAMES + 0u)) )
        cap->flags |= XENOPROF_SAMPLE_XEN_CUT;
}

uint64_t arch_xenoprof_settled_root(const struct xenoprof_capture *cap)
{
    return cap->root;
}
