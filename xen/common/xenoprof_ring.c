/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: a ring in pages that its consumer lends.  The consumer can write
 * any of it at any time, so of what is there only the tail is ever read while
 * sampling, once per record.  The barriers' letters are the ABI header's.
 *
 * A page is mapped only while it is written.  To take down a lasting mapping,
 * Xen would have to interrupt every CPU.
 */

#include <xen/domain_page.h>
#include <xen/mm.h>
#include <xen/xenoprof_core.h>

#include <asm/p2m.h>

#define RECORD_ALIGN sizeof(uint64_t)

/* The type reference keeps a PV guest from making the page a page table. */
static struct page_info *borrow_page(struct domain *d, uint64_t gfn)
{
    struct page_info *page;
    p2m_type_t type;

    if ( check_get_page_from_gfn(d, _gfn(gfn), false, &type, &page) )
        return NULL;

    if ( type != p2m_ram_rw || !get_page_type(page, PGT_writable_page) )
    {
        put_page(page);
        return NULL;
    }

    return page;
}

static void free_ring(struct xenoprof_ring *ring)
{
    while ( ring->nr_frames )
    {
        struct page_info *page =
            mfn_to_page(_mfn(ring->frames[--ring->nr_frames]));

        arch_xenoprof_mark_dirty(page);
        put_page_and_type(page);
    }
    xfree(ring);
}

static struct xenoprof_status borrow_pages(struct xenoprof_ring *ring,
                                           struct domain *d, unsigned int count,
                                           XEN_GUEST_HANDLE_PARAM(void) arg)
{
    const unsigned int first = sizeof(struct xenoprof_op) / sizeof(uint64_t);

    /* All at once, since each copy from an HVM domain walks its page tables. */
    if ( copy_from_guest_offset(&ring->frames[0], arg, first, count) )
        return xenoprof_status(XENOPROF_ERR_FAULT, 0);

    for ( ; ring->nr_frames < count; ring->nr_frames++ )
    {
        struct page_info *page = borrow_page(d, ring->frames[ring->nr_frames]);

        if ( !page )
            return xenoprof_status(XENOPROF_ERR_BAD_FRAME, ring->nr_frames);
        ring->frames[ring->nr_frames] = mfn_x(page_to_mfn(page));
    }

    return XENOPROF_SUCCESS;
}

static struct xenoprof_ring_header *map_header(const struct xenoprof_ring *ring)
{
    return map_domain_page(_mfn(ring->frames[0]));
}

/* Hypercall.  The frame numbers follow the operation at arg. */
struct xenoprof_status xenoprof_ring_borrow(struct domain *d,
                                            unsigned int nr_pages,
                                            XEN_GUEST_HANDLE_PARAM(void) arg,
                                            struct xenoprof_ring **borrowed)
{
    struct xenoprof_ring *ring =
        xzalloc_flex_struct(struct xenoprof_ring, frames, nr_pages + 1);
    struct xenoprof_ring_header *header;
    struct xenoprof_status status;

    if ( !ring )
        return xenoprof_status(XENOPROF_ERR_NO_MEMORY, 0);

    status = borrow_pages(ring, d, nr_pages + 1, arg);
    if ( status.error )
    {
        free_ring(ring);
        return status;
    }

    ring->size = nr_pages * PAGE_SIZE;

    /* Any aligned head is safe, and the counts matter only to the consumer. */
    header = map_header(ring);
    ring->head = read_atomic(&header->head) & ~(RECORD_ALIGN - 1);
    ring->stored = read_atomic(&header->stored);
    ring->lost = read_atomic(&header->lost);
    write_atomic(&header->head, ring->head);
    write_atomic(&header->attached, 1);
    unmap_domain_page(header);
    *borrowed = ring;

    return XENOPROF_SUCCESS;
}

/* No sampler may still be able to reach the ring. */
void xenoprof_ring_return(struct xenoprof_ring *ring)
{
    struct xenoprof_ring_header *header = map_header(ring);

    smp_wmb(); /* Whoever sees the flag clear has seen every record. */
    write_atomic(&header->attached, 0);
    unmap_domain_page(header);
    free_ring(ring);
}

/* Copy to that place in the data, which has room before its end. */
static void copy_in(const struct xenoprof_ring *ring, uint32_t offset,
                    const uint8_t *bytes, unsigned int size)
{
    while ( size )
    {
        unsigned int within = offset % PAGE_SIZE;
        unsigned int part = min_t(unsigned int, size, PAGE_SIZE - within);
        uint8_t *page =
            map_domain_page(_mfn(ring->frames[1 + offset / PAGE_SIZE]));

        memcpy(page + within, bytes, part);
        unmap_domain_page(page);
        offset += part;
        bytes += part;
        size -= part;
    }
}

/* Move the head to where a record of this size can begin, if there is room. */
static bool make_room(struct xenoprof_ring *ring, uint32_t tail,
                      unsigned int size, bool *wake)
{
    uint32_t used = ring->head - tail;
    uint32_t offset = ring->head & (ring->size - 1);
    uint32_t padding = offset + size > ring->size ? ring->size - offset : 0;

    /* A tail that makes no sense reads as a full ring. */
    if ( used > ring->size || padding + size > ring->size - used )
        return false;

    smp_mb(); /* A */

    if ( used < ring->size / 2 && used + padding + size >= ring->size / 2 )
        *wake = true;

    if ( padding )
    {
        const struct xenoprof_record pad = { .size = padding,
                                             .type = XENOPROF_RECORD_PAD };

        copy_in(ring, offset, (const uint8_t *)&pad, sizeof(pad));
        ring->head += padding;
    }

    return true;
}

/*
 * Under a drain lock.  Append one record, unless there is no room for it.
 * Set *wake if it takes the ring past half full.
 */
bool xenoprof_ring_write(struct xenoprof_ring *ring,
                         const struct xenoprof_part *parts,
                         unsigned int nr_parts, bool *wake)
{
    const struct xenoprof_record *record = parts[0].bytes;
    struct xenoprof_ring_header *header = map_header(ring);
    bool fits = make_room(ring, read_atomic(&header->tail), record->size, wake);
    unsigned int i;

    ASSERT(record->size && !(record->size % RECORD_ALIGN));

    if ( fits )
    {
        for ( i = 0; i < nr_parts; i++ )
        {
            if ( !parts[i].size )
                continue;

            copy_in(ring, ring->head & (ring->size - 1), parts[i].bytes,
                    parts[i].size);
            ring->head += parts[i].size;
        }
        smp_wmb(); /* B */
        write_atomic(&header->head, ring->head);
        ring->stored++;
        write_atomic(&header->stored, ring->stored);
    }
    unmap_domain_page(header);

    return fits;
}

/* Whether, with size more bytes, over so many eighths of it would be in use. */
bool xenoprof_ring_is_over(const struct xenoprof_ring *ring, unsigned int size,
                           unsigned int eighths)
{
    const struct xenoprof_ring_header *header = map_header(ring);
    uint32_t used = ring->head - read_atomic(&header->tail);

    unmap_domain_page(header);

    return used + size > ring->size / 8 * eighths;
}

void xenoprof_ring_count_loss(struct xenoprof_ring *ring)
{
    struct xenoprof_ring_header *header = map_header(ring);

    ring->lost++;
    write_atomic(&header->lost, ring->lost);
    unmap_domain_page(header);
}

uint64_t xenoprof_ring_tag(const struct xenoprof_ring *ring)
{
    const struct xenoprof_ring_header *header = map_header(ring);
    uint64_t tag = read_atomic(&header->tag);

    unmap_domain_page(header);

    return tag;
}
