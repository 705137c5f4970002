/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: taking in a list of reads.  What is checked here bounds the work
 * and the bytes of every sample, whatever the guest's memory holds.
 */

#include <xen/xenoprof_core.h>

static struct xenoprof_status check(const struct xenoprof_read_list *list)
{
    unsigned int i, size = 0;

    for ( i = 0; i < list->nr_reads; i++ )
    {
        const struct xenoprof_read *read = &list->reads[i];
        bool is_address = read->flags & XENOPROF_READ_ADDRESS;

        size += ROUNDUP(read->size, sizeof(uint64_t));
        if ( read->pad || (read->flags & ~XENOPROF_READ_ADDRESS) ||
             !read->size || size > XENOPROF_MAX_READ_BYTES ||
             (is_address && read->size != sizeof(uint64_t)) ||
             (read->base >= i && read->base != XENOPROF_BASE_CPU) )
            return xenoprof_status(XENOPROF_ERR_INVALID, i);
    }

    return XENOPROF_SUCCESS;
}

struct xenoprof_status xenoprof_copy_reads(const struct xenoprof_reads *header,
                                           XEN_GUEST_HANDLE_PARAM(void) arg,
                                           struct xenoprof_read_list **list)
{
    struct xenoprof_status status = xenoprof_status(XENOPROF_ERR_FAULT, 0);
    struct xenoprof_read_list *copy;

    *list = NULL;
    if ( !header->nr_reads )
        return XENOPROF_SUCCESS;
    if ( header->nr_reads > XENOPROF_MAX_READS )
        return xenoprof_status(XENOPROF_ERR_INVALID, XENOPROF_MAX_READS);

    copy = xzalloc(struct xenoprof_read_list);
    if ( !copy )
        return xenoprof_status(XENOPROF_ERR_NO_MEMORY, 0);

    copy->id = header->id;
    copy->nr_reads = header->nr_reads;
    if ( !copy_from_guest_offset((uint8_t *)copy->reads, arg,
                                 sizeof(struct xenoprof_op),
                                 copy->nr_reads * sizeof(*copy->reads)) )
        status = check(copy);

    if ( status.error )
        xfree(copy);
    else
        *list = copy;

    return status;
}
