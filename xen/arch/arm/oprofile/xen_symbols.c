/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on Arm: Xen's own symbols.  Only on x86 has dom0 a call for them. */

#include <xen/symbols.h>
#include <xen/xenoprof_core.h>

struct xenoprof_status arch_xenoprof_op(struct xenoprof_op *op,
                                        XEN_GUEST_HANDLE_PARAM(void) arg)
{
    struct xenoprof_listed_symbol *symbol = &op->u.listed;
    uint32_t number = symbol->number;
    unsigned long address;
    char type;

    BUILD_BUG_ON(sizeof(symbol->name) <= KSYM_NAME_LEN);

    /* The list ends with an empty name. */
    if ( xensyms_read(&number, &type, &address, symbol->name) ||
         !symbol->name[0] )
        return xenoprof_status(XENOPROF_ERR_NO_INDEX, 0);

    symbol->type = (unsigned char)type;
    symbol->address = address;

    return XENOPROF_SUCCESS;
}
