/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on Arm: choosing what to copy of a guest.
 *
 * Linux always keeps frame pointers here, so of its stacks only the frame
 * records are needed.  Each exception has a record in its struct pt_regs.
 */

#include "guest.h"

#define RECORD_SIZE (2 * XENOPROF_WORD)

/* The end of the registers in a struct pt_regs. */
struct saved_regs {
    uint64_t fp, lr, sp, pc, pstate;
};

/* How far before its record that lies: from Linux 6.13 on, a word less. */
#define SAVED_BEFORE(fp) ((fp) % 16 ? 8 * XENOPROF_WORD : 9 * XENOPROF_WORD)
#define MOST_SAVED_WORDS 11

/* With KPTI, TTBR1 has a table of its own for user mode, and an odd ASID. */
#define KPTI_USER_ASID    (1ul << 48)
#define KPTI_PAGES_BEFORE 2

static bool has_stood_still(const struct xenoprof_capture *cap)
{
    const struct cpu_user_regs *regs = guest_cpu_user_regs();

    if ( cap->root != program_root() )
        return false;

    /* Xen may have moved it since, but it has not run. */
    if ( cap->mode == XENOPROF_MODE_XEN && cap->awaited )
        return true;

    return cap->guest.pc == regs->pc && cap->guest.sp == guest_sp(regs);
}

static uint64_t kernel_root(void)
{
    return READ_SYSREG64(TTBR1_EL1) & EL1_TTBR_ADDRESS;
}

/* A copier has room for nothing else yet, unless it has none at all. */
static void add_link_register(struct xenoprof_copier *copier, uint64_t lr)
{
    struct xenoprof_window *window = (void *)copier->next;
    const unsigned int size = sizeof(*window) + XENOPROF_WORD;

    if ( copier->room < size )
        return;

    *window = (struct xenoprof_window){ XENOPROF_WINDOW_LINK, XENOPROF_WORD };
    *(uint64_t *)(window + 1) = xenoprof_strip_signature(lr);
    copier->next += size;
    copier->room -= size;
    copier->state->nr_windows++;
}

/* A record of zeros is an exception's, whose registers have the next one. */
static void copy_kernel_stacks(struct xenoprof_copier *copier, uint64_t fp,
                               unsigned int depth)
{
    unsigned int left;

    for ( left = depth; fp && left; left-- )
    {
        uint64_t start = fp - SAVED_BEFORE(fp);
        unsigned int size = SAVED_BEFORE(fp) + RECORD_SIZE;
        const struct xenoprof_window *window =
            xenoprof_copy_window(copier, start, size);
        const struct saved_regs *regs;

        if ( !xenoprof_covers(window, start, size) )
            return;

        regs = (const void *)(window + 1);
        if ( xenoprof_word_at(window, fp + XENOPROF_WORD) )
            fp = xenoprof_word_at(window, fp);
        else if ( (regs->pstate & PSR_MODE_MASK) != PSR_MODE_EL0t )
            fp = (regs->pstate & PSR_MODE_BIT) ? 0 : regs->fp;
        else
        {
            xenoprof_copy_user_stack(copier, regs->sp, regs->fp, depth);
            return;
        }
    }
}

unsigned int arch_xenoprof_guest_state(const struct xenoprof_capture *cap,
                                       const struct xenoprof_config *config,
                                       bool deep,
                                       struct xenoprof_guest_state *state)
{
    const struct cpu_user_regs *regs = guest_cpu_user_regs();
    struct xenoprof_copier copier = {
        .walk = { .domain = current->domain, .root = kernel_root() },
        .deep = deep,
        .state = state,
        .next = (uint8_t *)(state + 1),
        .room = config->stack_bytes,
    };

    if ( !has_stood_still(cap) )
        return 0;

    *state = (struct xenoprof_guest_state){
        .pc = regs->pc,
        .sp = guest_sp(regs),
        .fp = regs->fp,
        .mode =
            regs_mode_is_user(regs) ? XENOPROF_MODE_USER : XENOPROF_MODE_KERNEL,
        .flags = regs_mode_is_32bit(regs) ? XENOPROF_GUEST_NOT_64BIT : 0,
    };
    if ( state->flags || !xenoprof_can_walk() )
        return sizeof(*state);

    add_link_register(&copier, regs->lr);
    if ( state->mode == XENOPROF_MODE_KERNEL )
        copy_kernel_stacks(&copier, state->fp, config->depth);
    else
        xenoprof_copy_user_stack(&copier, state->sp, state->fp, config->depth);
    xenoprof_walk_end(&copier.walk);

    return copier.next - (uint8_t *)state;
}

unsigned int arch_xenoprof_findings(const struct xenoprof_capture *cap,
                                    const struct xenoprof_read_list *list,
                                    const struct xenoprof_guest_state *state,
                                    struct xenoprof_pages_seen *seen,
                                    struct xenoprof_findings *findings)
{
    uint64_t cpu_base = READ_SYSREG(TPIDR_EL1), root = kernel_root();

    if ( !xenoprof_can_walk() || !has_stood_still(cap) )
        return 0;

    xenoprof_make_reads(list, root, cpu_base, findings);
    if ( (findings->failed & 1) && (READ_SYSREG64(TTBR1_EL1) & KPTI_USER_ASID) )
    {
        root += KPTI_PAGES_BEFORE * xenoprof_kernel_granule();
        xenoprof_make_reads(list, root, cpu_base, findings);
    }

    return xenoprof_find_code(cap, state, MOST_SAVED_WORDS, seen, findings);
}
