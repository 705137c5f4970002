/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof: names in live patches, which no list of Xen's symbols has. */

#include <xen/rcupdate.h>
#include <xen/symbols.h>
#include <xen/xenoprof_core.h>

/* A patch's names are freed only after an RCU barrier. */
static DEFINE_RCU_READ_LOCK(names_lock);

struct xenoprof_status xenoprof_get_symbol(struct xenoprof_symbol *symbol)
{
    unsigned long address = symbol->address, size = 0, offset = 0;
    char buffer[KSYM_NAME_LEN + 1];
    const char *name;
    bool found;

    rcu_read_lock(&names_lock);

    /* The buffer gets a name of Xen's own, or else the name of the patch. */
    name = symbols_lookup(address, &size, &offset, buffer);
    found = name && name != buffer && offset < size;
    if ( found )
    {
        *symbol = (struct xenoprof_symbol){
            .address = address - offset,
            .size = size,
        };
        strlcpy(symbol->name, name, sizeof(symbol->name));
        strlcpy(symbol->patch, buffer, sizeof(symbol->patch));
    }

    rcu_read_unlock(&names_lock);

    return xenoprof_status(found ? XENOPROF_OK : XENOPROF_ERR_NO_INDEX, 0);
}
