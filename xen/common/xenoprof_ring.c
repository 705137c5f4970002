/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: a ring in pages that its consumer lends.  The consumer can write
 * any of it at any time, so of what is there only the tail is ever read while
 * sampling, once per record.  The barriers' letters are the ABI header's.
 */

#include <xen/mm.h>
#include <xen/vmap.h>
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
        put_page_and_type(mfn_to_page(ring->mfns[--ring->nr_frames]));
    xfree(ring);
}

static struct xenoprof_status borrow_pages(struct xenoprof_ring *ring,
                                           struct domain *d, unsigned int count,
                                           XEN_GUEST_HANDLE_PARAM(void) arg)
{
    const unsigned int first = sizeof(struct xenoprof_op) / sizeof(uint64_t);

    for ( ; ring->nr_frames < count; ring->nr_frames++ )
    {
        struct page_info *page;
        uint64_t gfn;

        if ( copy_from_guest_offset(&gfn, arg, first + ring->nr_frames, 1) )
            return xenoprof_status(XENOPROF_ERR_FAULT, 0);

        page = borrow_page(d, gfn);
        if ( !page )
            return xenoprof_status(XENOPROF_ERR_BAD_FRAME, ring->nr_frames);
        ring->mfns[ring->nr_frames] = page_to_mfn(page);
    }

    return XENOPROF_SUCCESS;
}

/* Hypercall.  The frame numbers follow the operation at arg. */
struct xenoprof_status xenoprof_ring_map(struct domain *d,
                                         unsigned int nr_pages,
                                         XEN_GUEST_HANDLE_PARAM(void) arg,
                                         struct xenoprof_ring **mapped)
{
    struct xenoprof_ring *ring =
        xzalloc_flex_struct(struct xenoprof_ring, mfns, nr_pages + 1);
    struct xenoprof_status status;

    if ( !ring )
        return xenoprof_status(XENOPROF_ERR_NO_MEMORY, 0);

    status = borrow_pages(ring, d, nr_pages + 1, arg);
    if ( !status.error )
        ring->header = vmap(ring->mfns, ring->nr_frames);
    if ( !ring->header )
    {
        free_ring(ring);
        return status.error ? status
                            : xenoprof_status(XENOPROF_ERR_NO_MEMORY, 0);
    }

    ring->data = (uint8_t *)ring->header + PAGE_SIZE;
    ring->size = nr_pages * PAGE_SIZE;

    /* Any aligned head is safe, and the counts matter only to the consumer. */
    ring->head = read_atomic(&ring->header->head) & ~(RECORD_ALIGN - 1);
    ring->stored = read_atomic(&ring->header->stored);
    ring->lost = read_atomic(&ring->header->lost);
    write_atomic(&ring->header->head, ring->head);
    write_atomic(&ring->header->attached, 1);
    *mapped = ring;

    return XENOPROF_SUCCESS;
}

/* No sampler may still be able to reach the ring. */
void xenoprof_ring_unmap(struct xenoprof_ring *ring)
{
    if ( !ring )
        return;

    smp_wmb(); /* Whoever sees the flag clear has seen every record. */
    write_atomic(&ring->header->attached, 0);
    vunmap(ring->header);
    free_ring(ring);
}

/*
 * Under a drain lock.  Return room for one record, or NULL if there is none.
 * Set *wake if that record takes the ring past half full.
 */
void *xenoprof_ring_reserve(struct xenoprof_ring *ring, unsigned int size,
                            bool *wake)
{
    uint32_t used = ring->head - read_atomic(&ring->header->tail);
    uint32_t offset = ring->head & (ring->size - 1);
    uint32_t padding = offset + size > ring->size ? ring->size - offset : 0;

    ASSERT(size && !(size % RECORD_ALIGN));

    /* A tail that makes no sense reads as a full ring. */
    if ( used > ring->size || padding + size > ring->size - used )
        return NULL;

    smp_mb(); /* A */

    if ( used < ring->size / 2 && used + padding + size >= ring->size / 2 )
        *wake = true;

    if ( padding )
    {
        *(struct xenoprof_record *)(ring->data + offset) =
            (struct xenoprof_record){ .size = padding,
                                      .type = XENOPROF_RECORD_PAD };
        ring->head += padding;
        offset = 0;
    }

    return ring->data + offset;
}

void xenoprof_ring_commit(struct xenoprof_ring *ring, unsigned int size)
{
    ring->head += size;
    smp_wmb(); /* B */
    write_atomic(&ring->header->head, ring->head);
    ring->stored++;
    write_atomic(&ring->header->stored, ring->stored);
}

void xenoprof_ring_count_loss(struct xenoprof_ring *ring)
{
    ring->lost++;
    write_atomic(&ring->header->lost, ring->lost);
}
