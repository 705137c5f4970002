// SPDX-License-Identifier: GPL-2.0-only
/* Stands for a vendor's fix to a function that xenoprof hooks too. */
#include "patch.h"

static int vendor_soft_reset(struct domain *d)
{
	return -EOPNOTSUPP;
}
REPLACE(arch_domain_soft_reset, vendor_soft_reset);
