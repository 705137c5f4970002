/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on x86: the findings of a sample.  Those are the owner's reads from
 * a guest's kernel, and the pages of code that its program was using.
 *
 * Nothing that is read here steers more than the address of the next read.
 */

#include <xen/mm.h>
#include <xen/nospec.h>
#include <xen/sched.h>

#include <asm/msr.h>

#include "guest.h"

#define WORD sizeof(uint64_t)

/* Linux maps nothing below the first.  Its programs lie below the second. */
#define LOWEST_CODE 0x10000ul
#define USER_END    (1ul << 47)
/* A word that points this near to the stack is taken to point into it. */
#define STACK_REACH (1ul << 20)

/* The most words that are looked at, and pages that are looked up for them. */
#define MAX_WORDS   1024
#define MAX_LOOKUPS 48

/* Under KPTI the kernel's top-level table is the page before the program's. */
#define KPTI_USER_BIT PAGE_SIZE

/* Xen itself uses neither of the two GS bases, so they are still the guest's.
 */
static uint64_t per_cpu_base(struct vcpu *curr)
{
    uint64_t active, shadow;

    if ( is_hvm_vcpu(curr) )
    {
        struct segment_register gs;

        /* Under SVM this brings the other base up to date too. */
        hvm_get_segment_register(curr, x86_seg_gs, &gs);
        active = gs.base;
    }
    else
        rdmsrl(MSR_GS_BASE, active);

    /* Entry code has the program's until its swapgs. */
    if ( (active >> 63) && xenoprof_in_kernel(curr) )
        return active;

    if ( is_hvm_vcpu(curr) && uses_svm() )
        return curr->arch.hvm.svm.vmcb->kerngsbase;

    rdmsrl(MSR_SHADOW_GS_BASE, shadow);

    return shadow;
}

static bool make_read(struct xenoprof_walk *walk,
                      const struct xenoprof_read *read, uint64_t base,
                      uint64_t *words)
{
    uint64_t va = base + read->offset;

    if ( va < USER_END )
        return false;
    if ( read->flags & XENOPROF_READ_ADDRESS )
        return xenoprof_translate(walk, va, words);

    /* The rest of the last word would be what another domain's sample left. */
    words[(read->size - 1) / WORD] = 0;

    return xenoprof_read_guest(walk, va, words, read->size) == read->size;
}

static void make_reads(const struct xenoprof_read_list *list, uint64_t root,
                       uint64_t cpu_base, struct xenoprof_findings *findings)
{
    struct xenoprof_walk walk = { .domain = current->domain, .root = root };
    uint64_t *words = (uint64_t *)(findings + 1), firsts[XENOPROF_MAX_READS];
    unsigned int i;

    *findings = (struct xenoprof_findings){ .id = list->id };

    for ( i = 0; i < list->nr_reads; i++ )
    {
        const struct xenoprof_read *read = &list->reads[i];
        uint64_t *next = words + findings->nr_words;
        uint64_t base = read->base == XENOPROF_BASE_CPU
                            ? cpu_base
                            : array_access_nospec(firsts, read->base);

        if ( base && make_read(&walk, read, base, next) )
        {
            firsts[i] = *next;
            findings->nr_words += DIV_ROUND_UP(read->size, WORD);
        }
        else
        {
            firsts[i] = 0;
            findings->failed |= 1u << i;
        }
    }

    xenoprof_walk_end(&walk);
}

/* A search for pages of code. */
struct search {
    struct xenoprof_walk walk;
    struct xenoprof_findings *findings;
    struct xenoprof_code_page *pages;
    unsigned int nr_lookups;
    uint32_t looked_up[MAX_LOOKUPS]; /* the low bits of their page numbers */
};

static bool has_room(const struct search *search)
{
    return search->nr_lookups < MAX_LOOKUPS &&
           search->findings->nr_pages < XENOPROF_MAX_CODE_PAGES;
}

static void look_up(struct search *search, uint64_t va)
{
    struct xenoprof_walk *walk = &search->walk;
    struct xenoprof_code_page page = { .address = va & PAGE_MASK };
    uint32_t number = va >> PAGE_SHIFT;
    uint64_t address;
    unsigned int i;

    if ( va < LOWEST_CODE || va >= USER_END || !has_room(search) )
        return;
    for ( i = 0; i < search->nr_lookups; i++ )
        if ( search->looked_up[i] == number )
            return;
    search->looked_up[search->nr_lookups++] = number;

    if ( !xenoprof_translate(walk, va, &address) || !walk->is_code ||
         !xenoprof_read_guest(walk, page.address + XENOPROF_CODE_WORD_AT,
                              &page.word, WORD) )
        return;

    /* The walk still holds the frame, and has seen that it is the guest's. */
    page.frame = address >> PAGE_SHIFT;
    if ( !is_hvm_domain(walk->domain) )
        page.frame = get_gpfn_from_mfn(page.frame);

    search->pages[search->findings->nr_pages++] = page;
}

/* Xen does not unwind, so every word of a program's stack may be a caller. */
static void search_stacks(struct search *search,
                          const struct xenoprof_guest_state *state)
{
    const struct xenoprof_window *window = (const void *)(state + 1);
    unsigned int i, j, nr_seen = 0;

    for ( i = 0; i < state->nr_windows; i++ )
    {
        const uint64_t *words = (const uint64_t *)(window + 1);
        unsigned int count = window->size / WORD;

        /* The program's PC is among the last words of the kernel's stack. */
        j = window->address < USER_END ? 0 : count - min(count, 7u);

        for ( ; j < count && nr_seen < MAX_WORDS; j++, nr_seen++ )
            if ( words[j] - window->address + STACK_REACH > 2 * STACK_REACH )
                look_up(search, words[j]);

        window = (const void *)(words + count);
    }
}

static void find_code(const struct xenoprof_capture *cap,
                      const struct xenoprof_guest_state *state,
                      struct xenoprof_findings *findings)
{
    struct search search;

    search.walk = (struct xenoprof_walk){ .domain = current->domain,
                                          .root = cap->root,
                                          .user = true };
    search.findings = findings;
    search.pages = (void *)((uint64_t *)(findings + 1) + findings->nr_words);
    search.nr_lookups = 0;

    if ( state )
    {
        look_up(&search, state->pc);
        search_stacks(&search, state);
    }
    else if ( cap->mode == XENOPROF_MODE_USER )
        look_up(&search, cap->pc);

    xenoprof_walk_end(&search.walk);
}

unsigned int arch_xenoprof_findings(const struct xenoprof_capture *cap,
                                    const struct xenoprof_read_list *list,
                                    const struct xenoprof_guest_state *state,
                                    struct xenoprof_findings *findings)
{
    struct vcpu *curr = current;
    uint64_t cpu_base;

    BUILD_BUG_ON(XENOPROF_MAX_READS > 8 * sizeof(findings->failed));

    if ( !xenoprof_can_walk(curr) || !xenoprof_has_stood_still(curr, cap) )
        return 0;

    cpu_base = per_cpu_base(curr);
    make_reads(list, cap->root, cpu_base, findings);
    if ( (findings->failed & 1) && is_hvm_vcpu(curr) &&
         (cap->root & KPTI_USER_BIT) )
        make_reads(list, cap->root & ~KPTI_USER_BIT, cpu_base, findings);

    find_code(cap, state, findings);

    return sizeof(*findings) + findings->nr_words * WORD +
           findings->nr_pages * sizeof(struct xenoprof_code_page);
}
