/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on x86: choosing the parts of a guest's stacks to copy.
 *
 * Xen does not unwind: the recorder does, with tables that Xen lacks.  What is
 * read here only steers the next copy, so a guest that is not Linux, or that
 * lies, gets no more than a bounded copy of its own memory.
 */

#include <xen/sched.h>

#include <asm/regs.h>

#include "guest.h"

#define WORD sizeof(uint64_t)

/* The top of a user stack is copied whole; beyond it, only linked frames. */
#define USER_WINDOW 2048

/* How Linux saves user registers at the top of a task's kernel stack. */
struct saved_user_regs {
    uint64_t r12_15[4], fp, others[11], pc, cs, flags, sp, ss;
};
#define FRED_PADDING (2 * WORD)

struct copier {
    struct domain *domain;
    uint64_t root;
    struct xenoprof_guest_state *state;
    uint8_t *next;
    unsigned int room;
};

static const uint8_t *end_of(const struct xenoprof_window *window)
{
    return (const uint8_t *)(window + 1) + window->size;
}

static bool covers(const struct xenoprof_window *window, uint64_t address,
                   unsigned int size)
{
    return window && window->size >= size &&
           address - window->address <= window->size - size;
}

static uint64_t word_at(const struct xenoprof_window *window, uint64_t address)
{
    return ((const uint64_t *)(window + 1))[(address - window->address) / WORD];
}

/* Copy up to most bytes, or as far as the guard page.  NULL for none. */
static const struct xenoprof_window *copy_window(struct copier *copier,
                                                 bool user, uint64_t address,
                                                 unsigned int most)
{
    struct xenoprof_window *window = (void *)copier->next;

    if ( copier->room <= sizeof(*window) || (address % WORD) )
        return NULL;

    most = min_t(unsigned int, most, copier->room - sizeof(*window));
    *window = (struct xenoprof_window){ .address = address };
    window->size = xenoprof_read_guest(copier->domain, copier->root, user,
                                       address, window + 1, most);
    if ( !window->size )
        return NULL;

    copier->next += sizeof(*window) + window->size;
    copier->room -= sizeof(*window) + window->size;
    copier->state->nr_windows++;

    return window;
}

/* A 64-bit program may lie low in memory, but its stack does not. */
static bool looks_32bit(uint64_t pc, uint64_t sp)
{
    return !((pc | sp) >> 32);
}

static void copy_user_stack(struct copier *copier, uint64_t sp, uint64_t fp,
                            unsigned int depth)
{
    const struct xenoprof_window *top =
        copy_window(copier, true, sp, USER_WINDOW);

    /* Each frame lies above the last, so a circle ends the walk. */
    while ( top && depth-- && fp >= sp && !(fp % WORD) )
    {
        const struct xenoprof_window *frame =
            covers(top, fp, 2 * WORD) ? top
                                      : copy_window(copier, true, fp, 2 * WORD);

        if ( !covers(frame, fp, 2 * WORD) )
            break;
        sp = fp + 2 * WORD;
        fp = word_at(frame, fp);
    }
}

static const struct saved_user_regs *
find_user_regs(const struct xenoprof_window *stack)
{
    unsigned int padding;

    for ( padding = 0; padding <= FRED_PADDING; padding += FRED_PADDING )
    {
        const struct saved_user_regs *regs;

        if ( stack->size < sizeof(*regs) + padding )
            break;
        regs = (const struct saved_user_regs *)(end_of(stack) - padding) - 1;
        if ( (regs->cs & 3) == 3 && (regs->ss & 3) == 3 && !(regs->pc >> 47) &&
             !(regs->sp >> 47) && !looks_32bit(regs->pc, regs->sp) )
            return regs;
    }

    return NULL;
}

static void copy_kernel_stacks(struct copier *copier, unsigned int depth)
{
    const struct xenoprof_window *stack =
        copy_window(copier, false, copier->state->sp, copier->room);
    const struct saved_user_regs *regs;
    uint64_t link;

    if ( !stack )
        return;

    /* The last word of Linux's IRQ stack points into the interrupted stack. */
    link = word_at(stack, stack->address + stack->size - WORD);
    if ( (link >> 63) && !covers(stack, link, WORD) )
        stack = copy_window(copier, false, link, copier->room);

    regs = stack ? find_user_regs(stack) : NULL;
    if ( regs )
        copy_user_stack(copier, regs->sp, regs->fp, depth);
}

static bool runs_64bit(struct vcpu *curr,
                       const struct xenoprof_guest_state *state)
{
    if ( is_hvm_vcpu(curr) )
        return hvm_guest_x86_mode(curr) == 8 &&
               !(curr->arch.hvm.guest_cr[4] & X86_CR4_LA57);

    return !is_pv_32bit_vcpu(curr) && (state->mode == XENOPROF_MODE_KERNEL ||
                                       !looks_32bit(state->pc, state->sp));
}

/* Whether the vCPU's memory is as it was at the sample. */
static bool has_stood_still(const struct vcpu *curr,
                            const struct xenoprof_capture *cap)
{
    const struct cpu_user_regs *regs = guest_cpu_user_regs();
    bool has_same_root = cap->root == xenoprof_guest_root(curr);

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
    bool kernel = is_hvm_vcpu(curr) ? hvm_get_cpl(curr) != 3
                                    : guest_kernel_mode(curr, regs);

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
                                       struct xenoprof_guest_state *state)
{
    struct vcpu *curr = current;
    struct copier copier = {
        .domain = curr->domain,
        .root = cap->root,
        .state = state,
        .next = (uint8_t *)(state + 1),
        .room = config->stack_bytes,
    };

    if ( !cap->root || !has_stood_still(curr, cap) )
        return 0;

    *state = first_frame(curr, &cap->guest);

    if ( !runs_64bit(curr, state) )
        state->flags |= XENOPROF_GUEST_NOT_64BIT;
    else if ( state->mode == XENOPROF_MODE_KERNEL )
        copy_kernel_stacks(&copier, config->depth);
    else
    {
        if ( !is_hvm_vcpu(curr) )
            copier.root = pagetable_get_paddr(curr->arch.guest_table_user);
        copy_user_stack(&copier, state->sp, state->fp, config->depth);
    }

    return copier.next - (uint8_t *)state;
}
