/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof as a live patch: the hooks in a domain's life. */

#include <xen/sched.h>

#include <public/sched.h>

#include "livepatch.h"

static int detour_domain_teardown(struct domain *d)
{
    if ( !xenoprof_domain_teardown(d) )
        return -ERESTART;

    return original_domain_teardown(d);
}
DETOUR(domain_teardown);

static int detour_domain_shutdown(struct domain *d, uint8_t reason)
{
    if ( reason == SHUTDOWN_suspend )
        xenoprof_domain_reclaim(d);

    return original_domain_shutdown(d, reason);
}
DETOUR(domain_shutdown);

static int detour_arch_domain_soft_reset(struct domain *d)
{
    xenoprof_domain_reclaim(d);

    return original_arch_domain_soft_reset(d);
}
DETOUR(arch_domain_soft_reset);
