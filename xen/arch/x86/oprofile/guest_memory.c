/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on x86: reading a guest's memory without touching the guest.
 *
 * Xen's usual helpers may fault, read MMIO, populate or unshare a page and set
 * accessed bits.  This walk of the guest's own four-level tables does none of
 * that: it maps only plain RAM that the guest owns, and holds a reference.
 */

#include <xen/domain_page.h>
#include <xen/mm.h>

#include <asm/p2m.h>

#include "guest.h"

#define PTE_PRESENT  (1ul << 0)
#define PTE_USER     (1ul << 2)
#define PTE_UNCACHED (3ul << 3)
#define PTE_LARGE    (1ul << 7) /* at level 1, the PAT bit */
#define PTE_ADDRESS  0x000ffffffffff000ul
#define LEVEL_BITS   9

static bool read_frame(struct domain *d, uint64_t address, void *buffer,
                       unsigned int size)
{
    p2m_type_t type;
    struct page_info *page =
        get_page_from_gfn(d, address >> PAGE_SHIFT, &type, 0);
    bool ram;

    if ( !page )
        return false;

    ram = (type == p2m_ram_rw || type == p2m_ram_logdirty) &&
          page_get_owner(page) == d;
    if ( ram )
    {
        const uint8_t *mapped = __map_domain_page(page);

        memcpy(buffer, mapped + (address & ~PAGE_MASK), size);
        unmap_domain_page(mapped);
    }
    put_page(page);

    return ram;
}

static bool translate(struct domain *d, uint64_t root, bool user, uint64_t va,
                      uint64_t *address)
{
    uint64_t table = root, entry;
    unsigned int level;

    /* Xen's slots in a PV guest's top-level table are not the guest's. */
    if ( !is_canonical_address(va) ||
         (!is_hvm_domain(d) && va >= HYPERVISOR_VIRT_START &&
          va < HYPERVISOR_VIRT_END) )
        return false;

    for ( level = 4;; level-- )
    {
        unsigned int shift = PAGE_SHIFT + LEVEL_BITS * (level - 1);
        uint64_t index = (va >> shift) & ((1u << LEVEL_BITS) - 1);
        uint64_t within = (1ul << shift) - 1;

        if ( !read_frame(d, table + index * sizeof(entry), &entry,
                         sizeof(entry)) ||
             !(entry & PTE_PRESENT) || (user && !(entry & PTE_USER)) )
            return false;

        if ( level == 1 || (entry & PTE_LARGE) )
        {
            *address = (entry & PTE_ADDRESS & ~within) | (va & within);
            /* Our mapping is cached, and must not alias one that is not. */
            return level < 4 && !(entry & PTE_UNCACHED) &&
                   !(level == 1 && (entry & PTE_LARGE));
        }

        table = entry & PTE_ADDRESS;
    }
}

unsigned int xenoprof_read_guest(struct domain *d, uint64_t root, bool user,
                                 uint64_t address, void *buffer,
                                 unsigned int size)
{
    unsigned int done = 0;

    while ( done < size )
    {
        uint64_t va = address + done, at;
        unsigned int part =
            min_t(unsigned int, size - done, PAGE_SIZE - (va & ~PAGE_MASK));

        if ( va < address || !translate(d, root, user, va, &at) ||
             !read_frame(d, at, (uint8_t *)buffer + done, part) )
            break;
        done += part;
    }

    return done;
}
