/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof as a live patch: walking Xen's stack with no frame pointers.
 *
 * Interrupt or NMI.  A rule can be wrong, since Xen rewrites some of its code
 * at boot.  So only this CPU's stack is read, each caller is checked, and a
 * doubt ends the walk.
 */

#include <xen/kernel.h>

#include "../arch/x86/oprofile/xen_stack.h"
#include "unwind.h"

#define WORD sizeof(unsigned long)

#define OPCODE_CALL    0xe8
#define OPCODE_GROUP_5 0xff
#define MODRM_REG_MASK 0x38
#define MODRM_REG_CALL 0x10
#define SIZE_OF_CALL   5
#define MAX_CALL_SIZE  7 /* from its opcode on */

/* The registers of one frame. */
struct frame {
    unsigned long pc, sp, fp;
    bool interrupted; /* pc is where it stood, and not a return address */
};

enum step {
    STEP_CALLER,
    STEP_OUTERMOST,
    STEP_STUCK
};

static const struct unwind_table *find_table(unsigned long address)
{
    unsigned int i;

    for ( i = 0; i < ARRAY_SIZE(xenoprof_unwind_tables); i++ )
    {
        const struct unwind_table *table = &xenoprof_unwind_tables[i];

        if ( address - (unsigned long)table->text < table->text_size )
            return table;
    }

    return NULL;
}

static struct unwind_rule find_rule(unsigned long address)
{
    const struct unwind_table *table = find_table(address);
    unsigned int low = 0, high, offset;

    if ( !table )
        return (struct unwind_rule){ .kind = UNWIND_NONE };

    offset = address - (unsigned long)table->text;
    for ( high = table->nr_rules; high - low > 1; )
    {
        unsigned int middle = low + (high - low) / 2;

        if ( table->rules[middle].start <= offset )
            low = middle;
        else
            high = middle;
    }

    return table->rules[low];
}

static bool follows_call(unsigned long address)
{
    const struct unwind_table *table = find_table(address - MAX_CALL_SIZE);
    const uint8_t *end = (const uint8_t *)address;
    unsigned int size;

    /* A vendor's patch is a caller too, but may go at any time: do not read. */
    if ( !table || table != find_table(address - 1) )
        return is_active_kernel_text(address);

    if ( end[-SIZE_OF_CALL] == OPCODE_CALL )
        return true;

    for ( size = 2; size <= MAX_CALL_SIZE; size++ )
    {
        const uint8_t *call = end - size;

        if ( call[0] == OPCODE_GROUP_5 &&
             (call[1] & MODRM_REG_MASK) == MODRM_REG_CALL )
            return true;
    }

    return false;
}

/* Whether these bytes are in the live part of the stack that sp is on. */
static bool is_in_stack(unsigned long sp, unsigned long at, unsigned int size)
{
    unsigned long bottom = get_stack_trace_bottom(sp);
    /* An NMI's own stack has the interrupt's frame beyond that. */
    unsigned long end = bottom + WORD + offsetof(struct cpu_user_regs, es);

    return bottom >= sp && at >= sp && at <= end - size && !(at % WORD);
}

static enum step leave_function(struct frame *frame, unsigned long slot,
                                unsigned int saved_fp)
{
    unsigned long fp_slot = slot - saved_fp * WORD;

    /* Xen jumps to some functions on an empty stack. */
    if ( slot == (unsigned long)guest_cpu_user_regs() )
        return STEP_OUTERMOST;
    if ( !is_in_stack(frame->sp, slot, WORD) ||
         !is_in_stack(frame->sp, fp_slot, WORD) ||
         !follows_call(*(const unsigned long *)slot) )
        return STEP_STUCK;

    *frame = (struct frame){
        .pc = *(const unsigned long *)slot,
        .sp = slot + WORD,
        .fp = saved_fp ? *(const unsigned long *)fp_slot : frame->fp,
    };

    return STEP_CALLER;
}

static enum step leave_interrupt(struct frame *frame, unsigned long slot)
{
    const unsigned int saved_size = offsetof(struct cpu_user_regs, rip);
    const unsigned int pushed_size =
        offsetof(struct cpu_user_regs, es) - saved_size;
    const struct cpu_user_regs *regs = (const void *)(slot - saved_size);

    if ( !is_in_stack(frame->sp, slot, pushed_size) )
        return STEP_STUCK;
    /* An NMI from a guest, which is still on its own stack. */
    if ( regs->cs & 3 )
        return STEP_OUTERMOST;
    if ( regs->cs != __HYPERVISOR_CS )
        return STEP_STUCK;

    /* Entry code has saved all registers by the time that it calls C. */
    *frame = (struct frame){
        .pc = regs->rip,
        .sp = regs->rsp,
        .fp = !frame->interrupted && frame->sp == (unsigned long)regs
                  ? regs->rbp
                  : 0,
        .interrupted = true,
    };

    return STEP_CALLER;
}

static enum step step(struct frame *frame)
{
    struct unwind_rule rule;

    /* At the very edge of Xen, rsp is the guest's or in the guest's frame. */
    if ( !on_own_stack(frame->sp) ||
         frame->sp >= (unsigned long)guest_cpu_user_regs() )
        return STEP_OUTERMOST;

    /* By the call: what follows one that never returns is other code. */
    rule = find_rule(frame->pc - !frame->interrupted);

    switch ( rule.kind )
    {
    case UNWIND_SP:
        return leave_function(frame, frame->sp + rule.distance, rule.saved_fp);

    case UNWIND_FP:
        return leave_function(frame, frame->fp + rule.distance, rule.saved_fp);

    case UNWIND_INTERRUPT:
        return leave_interrupt(frame, frame->sp + rule.distance);
    }

    return STEP_STUCK;
}

bool xenoprof_walk_xen_stack(const struct cpu_user_regs *regs,
                             struct xenoprof_capture *cap, unsigned int depth)
{
    struct frame frame = { regs->rip, regs->rsp, regs->rbp, true };

    for ( ;; )
    {
        enum step outcome = step(&frame);

        if ( outcome != STEP_CALLER )
            return outcome == STEP_OUTERMOST;
        if ( cap->nr_frames == depth )
            return false;

        /* One more makes an interrupted rip like a return address. */
        cap->frames[cap->nr_frames++] = frame.pc + frame.interrupted;
    }
}
