/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: reading a guest's memory without touching the guest.
 *
 * Xen's usual helpers may fault, read MMIO, populate or unshare a page and set
 * accessed bits.  This does none of that: it maps only plain RAM that the guest
 * owns, and holds a reference.
 */

#include <xen/domain_page.h>
#include <xen/mm.h>
#include <xen/xenoprof_guest.h>

static void release(struct xenoprof_held_frame *held)
{
    if ( !held->page )
        return;

    unmap_domain_page(held->mapped);
    put_page(held->page);
    held->page = NULL;
}

void xenoprof_walk_end(struct xenoprof_walk *walk)
{
    release(&walk->table);
    release(&walk->data);
}

static bool hold(struct domain *d, struct xenoprof_held_frame *held,
                 uint64_t frame)
{
    p2m_type_t type;
    struct page_info *page;

    release(held);
    page = get_page_from_gfn(d, frame, &type, 0);
    if ( !page )
        return false;

    if ( !arch_xenoprof_is_plain_ram(type) || page_get_owner(page) != d )
    {
        put_page(page);
        return false;
    }

    held->page = page;
    held->mapped = __map_domain_page(page);
    held->frame = frame;

    return true;
}

/* NULL if that is not plain RAM of the guest's. */
static const void *map(struct domain *d, struct xenoprof_held_frame *held,
                       uint64_t address)
{
    uint64_t frame = address >> PAGE_SHIFT;
    bool is_held = held->page && held->frame == frame;

    if ( !is_held && !hold(d, held, frame) )
        return NULL;

    return held->mapped + (address & ~PAGE_MASK);
}

bool xenoprof_read_entry(struct xenoprof_walk *walk, uint64_t address,
                         uint64_t *entry)
{
    const uint64_t *mapped = map(walk->domain, &walk->table, address);

    if ( !mapped )
        return false;

    *entry = ACCESS_ONCE(*mapped);

    return true;
}

unsigned int xenoprof_read_guest(struct xenoprof_walk *walk, uint64_t va,
                                 void *buffer, unsigned int size)
{
    unsigned int done = 0;

    while ( done < size )
    {
        uint64_t next = va + done, address;
        unsigned int part =
            min_t(unsigned int, size - done, PAGE_SIZE - (next & ~PAGE_MASK));
        const void *mapped;

        if ( next < va || !arch_xenoprof_translate(walk, next, &address) )
            break;
        mapped = map(walk->domain, &walk->data, address);
        if ( !mapped )
            break;

        memcpy((uint8_t *)buffer + done, mapped, part);
        done += part;
    }

    return done;
}
