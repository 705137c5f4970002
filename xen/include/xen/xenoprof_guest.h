/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: reading the current vCPU's memory, for an architecture that can
 * walk its page tables.  All of it runs in the stack softirq, with no lock of
 * Xen's held.
 */
#ifndef __XEN_XENOPROF_GUEST_H__
#define __XEN_XENOPROF_GUEST_H__

#include <xen/xenoprof_core.h>

#include <asm/p2m.h>

#define XENOPROF_WORD         sizeof(uint64_t)
#define XENOPROF_TABLE_LEVELS 4

/* A frame that is mapped, with a reference; or none, if page is NULL. */
struct xenoprof_held_frame {
    struct page_info *page;
    const uint8_t *mapped;
    uint64_t frame;
};

/*
 * A walk of one address space.  Set the first three fields, leave the rest
 * zero, and end it before the softirq does.
 */
struct xenoprof_walk {
    struct domain *domain;
    uint64_t root;
    bool user; /* read only what the guest's programs may */

    /* The last table of each level below the root, and what it translates. */
    struct {
        uint64_t address, tag;
    } tables[XENOPROF_TABLE_LEVELS - 1];

    /* Two, since reads of a table and of the pages that it maps take turns. */
    struct xenoprof_held_frame table, data;

    /* The last page that was translated. */
    uint64_t tag, address;
    bool is_code;
};

/* xenoprof_guest_memory.c */

/* An aligned entry of a page table, at an address as a table would give it. */
bool xenoprof_read_entry(struct xenoprof_walk *walk, uint64_t address,
                         uint64_t *entry);
/* Return how many bytes came before the first page that may not be read. */
unsigned int xenoprof_read_guest(struct xenoprof_walk *walk, uint64_t va,
                                 void *buffer, unsigned int size);
void xenoprof_walk_end(struct xenoprof_walk *walk);

/* xenoprof_guest_reads.c */

/* Begin the findings afresh, with the words of that list. */
void xenoprof_make_reads(const struct xenoprof_read_list *list, uint64_t root,
                         uint64_t cpu_base, struct xenoprof_findings *findings);

/*
 * Add the pages of code, and return the size of the findings.  The program's
 * PC is among the last saved_words of a window of its kernel's stack.
 */
unsigned int xenoprof_find_code(const struct xenoprof_capture *cap,
                                const struct xenoprof_guest_state *state,
                                unsigned int saved_words,
                                struct xenoprof_pages_seen *seen,
                                struct xenoprof_findings *findings);

/* xenoprof_guest_stack.c */

/* Adds windows behind a guest state. */
struct xenoprof_copier {
    struct xenoprof_walk walk;
    bool deep;
    struct xenoprof_guest_state *state;
    uint8_t *next;
    unsigned int room;
};

/* Copy up to most bytes, or as far as the guard page.  NULL for none. */
const struct xenoprof_window *
xenoprof_copy_window(struct xenoprof_copier *copier, uint64_t address,
                     unsigned int most);
void xenoprof_copy_user_stack(struct xenoprof_copier *copier, uint64_t sp,
                              uint64_t fp, unsigned int depth);

/* window may be NULL. */
static inline bool xenoprof_covers(const struct xenoprof_window *window,
                                   uint64_t address, unsigned int size)
{
    return window && window->size >= size &&
           address - window->address <= window->size - size;
}

static inline uint64_t xenoprof_word_at(const struct xenoprof_window *window,
                                        uint64_t address)
{
    const uint64_t *words = (const uint64_t *)(window + 1);

    return words[(address - window->address) / XENOPROF_WORD];
}

/* The architecture's part. */

/* Where va lies, as a page table would give it.  This sets walk->is_code. */
bool arch_xenoprof_translate(struct xenoprof_walk *walk, uint64_t va,
                             uint64_t *address);

/* Whether a read of such a page has no effect on the guest. */
bool arch_xenoprof_is_plain_ram(p2m_type_t type);

/* The guest's own number for a frame of its page tables, which it owns. */
uint64_t arch_xenoprof_own_frame(const struct domain *d, uint64_t frame);

#endif /* __XEN_XENOPROF_GUEST_H__ */
