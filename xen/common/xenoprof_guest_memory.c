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

void xenoprof_walk_end(struct xenoprof_walk *walk)
{
    if ( !walk->page )
        return;

    unmap_domain_page(walk->mapped);
    put_page(walk->page);
    walk->page = NULL;
}

static bool map_frame(struct xenoprof_walk *walk, uint64_t frame)
{
    p2m_type_t type;
    struct page_info *page;

    if ( walk->page && walk->frame == frame )
        return true;

    xenoprof_walk_end(walk);
    page = get_page_from_gfn(walk->domain, frame, &type, 0);
    if ( !page )
        return false;

    if ( !arch_xenoprof_is_plain_ram(type) ||
         page_get_owner(page) != walk->domain )
    {
        put_page(page);
        return false;
    }

    walk->page = page;
    walk->mapped = __map_domain_page(page);
    walk->frame = frame;

    return true;
}

bool xenoprof_read_frame(struct xenoprof_walk *walk, uint64_t address,
                         void *buffer, unsigned int size)
{
    if ( !map_frame(walk, address >> PAGE_SHIFT) )
        return false;

    memcpy(buffer, walk->mapped + (address & ~PAGE_MASK), size);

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

        if ( next < va || !arch_xenoprof_translate(walk, next, &address) ||
             !xenoprof_read_frame(walk, address, (uint8_t *)buffer + done,
                                  part) )
            break;
        done += part;
    }

    return done;
}
