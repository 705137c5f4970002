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
/* A deep copy takes all the room, but for that of so many linked frames. */
#define LINKS_ROOM  (48 * (sizeof(struct xenoprof_window) + 2 * WORD))

/* How Linux saves user registers at the top of a task's kernel stack. */
struct saved_user_regs {
    uint64_t r12_15[4], fp, others[11], pc, cs, flags, sp, ss;
};
#define FRED_PADDING (2 * WORD)

struct copier {
    struct xenoprof_walk walk;
    bool deep;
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
static const struct xenoprof_window *
copy_window(struct copier *copier, uint64_t address, unsigned int most)
{
    struct xenoprof_window *window = (void *)copier->next;

    if ( copier->room <= sizeof(*window) || (address % WORD) )
        return NULL;

    most = min_t(unsigned int, most, copier->room - sizeof(*window));
    *window = (struct xenoprof_window){ .address = address };
    window->size =
        xenoprof_read_guest(&copier->walk, address, window + 1, most);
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

/*
 * A 32-bit stack is aligned only to its own words.  Code that realigns its
 * stack may keep the old pointer in the word below.
 */
static uint64_t deep_start(uint64_t sp)
{
    uint64_t start = sp & ~(WORD - 1);

    return start & ~PAGE_MASK ? start - WORD : start;
}

static void copy_user_stack(struct copier *copier, uint64_t sp, uint64_t fp,
                            unsigned int depth)
{
    struct xenoprof_walk *walk = &copier->walk;
    unsigned int most = USER_WINDOW;
    const struct xenoprof_window *top;

    /* What it remembers of the kernel's tables was not checked for this. */
    xenoprof_walk_end(walk);
    *walk = (struct xenoprof_walk){ .domain = walk->domain,
                                    .root = walk->root,
                                    .user = true };

    if ( copier->deep && copier->room > USER_WINDOW + LINKS_ROOM )
        most = copier->room - LINKS_ROOM;
    top = copy_window(copier, copier->deep ? deep_start(sp) : sp, most);

    /* Each frame lies above the last, so a circle ends the walk. */
    while ( top && depth-- && fp >= sp && !(fp % WORD) )
    {
        const struct xenoprof_window *frame =
            covers(top, fp, 2 * WORD) ? top : copy_window(copier, fp, 2 * WORD);

        if ( !covers(frame, fp, 2 * WORD) )
            break;
        sp = fp + 2 * WORD;
        fp = word_at(frame, fp);
    }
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

static void copy_kernel_stacks(struct copier *copier, unsigned int depth)
{
    const struct xenoprof_window *stack =
        copy_window(copier, copier->state->sp, copier->room);
    const struct saved_user_regs *regs;
    uint64_t link;

    if ( !stack )
        return;

    /* The last word of Linux's IRQ stack points into the interrupted stack. */
    link = word_at(stack, stack->address + stack->size - WORD);
    if ( (link >> 63) && !covers(stack, link, WORD) )
        stack = copy_window(copier, link, copier->room);

    regs = stack ? find_user_regs(stack, copier->deep) : NULL;
    if ( regs )
        copy_user_stack(copier, regs->sp, regs->fp, depth);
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
    struct copier copier = {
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
        copy_user_stack(&copier, state->sp, state->fp, config->depth);
    }
    xenoprof_walk_end(&copier.walk);

    return copier.next - (uint8_t *)state;
}
