/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: a guest's own four-level page tables, and its frames. */

#include <xen/mm.h>

#include <asm/paging.h>

#include "guest.h"

#define PTE_PRESENT  (1ul << 0)
#define PTE_USER     (1ul << 2)
#define PTE_UNCACHED (3ul << 3)
#define PTE_LARGE    (1ul << 7) /* at level 1, the PAT bit */
#define PTE_ADDRESS  0x000ffffffffff000ul
#define PTE_NX       (1ul << 63)
#define LEVEL_BITS   9

/* Of the addresses that one entry of that level maps. */
static unsigned int shift_of(unsigned int level)
{
    return PAGE_SHIFT + LEVEL_BITS * (level - 1);
}

/* The same for all addresses under one entry of that level, and never 0. */
static uint64_t tag_of(uint64_t va, unsigned int level)
{
    return (va >> shift_of(level)) + 1;
}

/* Most of a sample's addresses share their upper tables with the one before. */
static bool walk_tables(struct xenoprof_walk *walk, uint64_t va)
{
    unsigned int level = 1;
    uint64_t table, entry, within;

    while ( level < XENOPROF_TABLE_LEVELS &&
            walk->tables[level - 1].tag != tag_of(va, level + 1) )
        level++;
    table = level < XENOPROF_TABLE_LEVELS ? walk->tables[level - 1].address
                                          : walk->root;

    for ( ;; level-- )
    {
        uint64_t index = (va >> shift_of(level)) & ((1u << LEVEL_BITS) - 1);

        if ( !xenoprof_read_entry(walk, table + index * sizeof(entry),
                                  &entry) ||
             !(entry & PTE_PRESENT) || (walk->user && !(entry & PTE_USER)) )
            return false;
        if ( level == 1 || (entry & PTE_LARGE) )
            break;

        table = entry & PTE_ADDRESS;
        walk->tables[level - 2].address = table;
        walk->tables[level - 2].tag = tag_of(va, level);
    }

    /* Our mapping is cached, and must not alias one that is not. */
    if ( level == XENOPROF_TABLE_LEVELS || (entry & PTE_UNCACHED) ||
         (level == 1 && (entry & PTE_LARGE)) )
        return false;

    within = (1ul << shift_of(level)) - 1;
    walk->tag = tag_of(va, 1);
    walk->address = (entry & PTE_ADDRESS & ~within) | (va & within & PAGE_MASK);
    /* Only the last level counts: KPTI forbids all of it from the first. */
    walk->is_code = !(entry & PTE_NX);

    return true;
}

bool arch_xenoprof_translate(struct xenoprof_walk *walk, uint64_t va,
                             uint64_t *address)
{
    /* Xen's slots in a PV guest's top-level table are not the guest's. */
    if ( !is_canonical_address(va) ||
         (!is_hvm_domain(walk->domain) && va >= HYPERVISOR_VIRT_START &&
          va < HYPERVISOR_VIRT_END) )
        return false;

    if ( walk->tag != tag_of(va, 1) && !walk_tables(walk, va) )
        return false;

    *address = walk->address | (va & ~PAGE_MASK);

    return true;
}

bool arch_xenoprof_is_plain_ram(p2m_type_t type)
{
    return type == p2m_ram_rw || type == p2m_ram_logdirty;
}

uint64_t arch_xenoprof_own_frame(const struct domain *d, uint64_t frame)
{
    return is_hvm_domain(d) ? frame : get_gpfn_from_mfn(frame);
}

void arch_xenoprof_mark_dirty(struct page_info *page)
{
    paging_mark_dirty(page_get_owner(page), page_to_mfn(page));
}
