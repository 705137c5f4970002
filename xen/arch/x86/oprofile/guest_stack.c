/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: choosing the parts of a guest's stacks to copy. */

#include <xen/sched.h>

#include <asm/regs.h>

#include "guest.h"

/* How Linux saves user registers at the top of a task's kernel stack. */
struct saved_user_regs {
    uint64_t r12_15[4], fp, others[11], pc, cs, flags, sp, ss;
};
#define FRED_PADDING (2 * XENOPROF_WORD)

static const uint8_t *end_of(const struct xenoprof_window *window)
{
    return (const uint8_t *)(window + 1) + window->size;
}

/* A 64-bit program may lie low in memory, but its stack does not. */
static bool looks_32bit(uint64_t pc, uint64_t sp)
{
    return !((pc | sp) >> 32);
}

static const struct saved_user_regs *
find_user_regs(const struct xenoprof_window *stack, bool deep)
{
    unsigned int padding;

    for ( padding = 0; padding <= FRED_PADDING; padding += FRED_PADDING )
    {
        const struct saved_user_regs *regs;

        if ( stack->size < sizeof(*regs) + padding )
            break;
        regs = (const struct saved_user_regs *)(end_of(stack) - padding) - 1;
        if ( (regs->cs & 3) == 3 && (regs->ss & 3) == 3 && !(regs->pc >> 47) &&
             !(regs->sp >> 47) && (deep || !looks_32bit(regs->pc, regs->sp)) )
            return regs;
    }

    return NULL;
}

static void copy_kernel_stacks(struct xenoprof_copier *copier,
                               unsigned int depth)
{
    const struct xenoprof_window *stack =
        xenoprof_copy_window(copier, copier->state->sp, copier->room);
    const struct saved_user_regs *regs;
    uint64_t link;

    if ( !stack )
        return;

    /* The last word of Linux's IRQ stack points into the interrupted stack. */
    link =
        xenoprof_word_at(stack, stack->address + stack->size - XENOPROF_WORD);
    if ( (link >> 63) && !xenoprof_covers(stack, link, XENOPROF_WORD) )
        stack = xenoprof_copy_window(copier, link, copier->room);

    regs = stack ? find_user_regs(stack, copier->deep) : NULL;
    if ( regs )
        xenoprof_copy_user_stack(copier, regs->sp, regs->fp, depth);
}

bool xenoprof_can_walk(const struct vcpu *curr)
{
    if ( is_hvm_vcpu(curr) )
        return hvm_long_mode_active(curr) &&
               !(curr->arch.hvm.guest_cr[4] & X86_CR4_LA57);

    return !is_pv_32bit_vcpu(curr);
}

static bool runs_64bit(struct vcpu *curr,
                       const struct xenoprof_guest_state *state)
{
    if ( !xenoprof_can_walk(curr) )
        return false;
    if ( is_hvm_vcpu(curr) )
        return hvm_guest_x86_mode(curr) == 8;

    return state->mode == XENOPROF_MODE_KERNEL ||
           !looks_32bit(state->pc, state->sp);
}

bool xenoprof_in_kernel(struct vcpu *curr)
{
    return is_hvm_vcpu(curr) ? hvm_get_cpl(curr) != 3
                             : guest_kernel_mode(curr, guest_cpu_user_regs());
}

bool xenoprof_has_stood_still(const struct vcpu *curr,
                              const struct xenoprof_capture *cap)
{
    const struct cpu_user_regs *regs = guest_cpu_user_regs();
    bool has_same_root = cap->root == xenoprof_guest_root(curr);

    if ( !cap->root )
        return false;

    /* Xen may have moved it since, but it has not run. */
    if ( cap->mode == XENOPROF_MODE_XEN && cap->awaited )
        return has_same_root || !is_hvm_vcpu(curr);

    return has_same_root && cap->guest.sp == regs->rsp;
}

/* Xen changes its own note of a PV guest's mode before it changes the frame. */
static bool was_in_kernel(const struct vcpu *curr,
                          const struct xenoprof_place *then)
{
    return (then->sp >> 63) ||
           !pagetable_get_paddr(curr->arch.guest_table_user);
}

/*
 * Whether Xen has since sent a PV guest to one of its kernel's entry points.
 * If only one register differs, the sample fell between the two stores.
 */
static bool was_bounced(const struct vcpu *curr,
                        const struct xenoprof_place *then)
{
    const struct cpu_user_regs *now = guest_cpu_user_regs();

    if ( is_hvm_vcpu(curr) || !then->pc || then->pc == now->rip ||
         !guest_kernel_mode(curr, now) )
        return false;

    return now->rsp < then->sp || !was_in_kernel(curr, then);
}

/* A bounce is work for the code that it leaves, an iret for where it leads. */
static struct xenoprof_guest_state
first_frame(struct vcpu *curr, const struct xenoprof_place *then)
{
    const struct cpu_user_regs *regs = guest_cpu_user_regs();
    struct xenoprof_place place = { regs->rip, regs->rsp, regs->rbp };
    bool kernel = xenoprof_in_kernel(curr);

    if ( was_bounced(curr, then) )
    {
        place = *then;
        kernel = was_in_kernel(curr, then);
    }

    return (struct xenoprof_guest_state){
        .pc = place.pc,
        .sp = place.sp,
        .fp = place.fp,
        .mode = kernel ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER,
    };
}

unsigned int arch_xenoprof_guest_state(const struct xenoprof_capture *cap,
                                       const struct xenoprof_config *config,
                                       bool deep,
                                       struct xenoprof_guest_state *state)
{
    struct vcpu *curr = current;
    struct xenoprof_copier copier = {
        .walk = { .domain = curr->domain, .root = cap->root },
        .deep = deep,
        .state = state,
        .next = (uint8_t *)(state + 1),
        .room = config->stack_bytes,
    };
    bool is_64bit;

    if ( !xenoprof_has_stood_still(curr, cap) )
        return 0;

    *state = first_frame(curr, &cap->guest);
    is_64bit = runs_64bit(curr, state);
    if ( !is_64bit )
        state->flags |= XENOPROF_GUEST_NOT_64BIT;

    if ( state->mode == XENOPROF_MODE_KERNEL )
    {
        if ( is_64bit )
            copy_kernel_stacks(&copier, config->depth);
    }
    else if ( is_64bit || (deep && xenoprof_can_walk(curr)) )
    {
        if ( !is_hvm_vcpu(curr) )
            copier.walk.root = pagetable_get_paddr(curr->arch.guest_table_user);
        xenoprof_copy_user_stack(&copier, state->sp, state->fp, config->depth);
    }
    xenoprof_walk_end(&copier.walk);

    return copier.next - (uint8_t *)state;
}
