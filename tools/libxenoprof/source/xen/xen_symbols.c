// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks for one symbol after another. */
#include <inttypes.h>

#include "source/xen/device.h"
#include "source/xen/xen_symbols.h"

void xp_list_xen_symbols(int device, struct xp_buffer *list)
{
	struct xenoprof_ioc_call call = {0};
	struct xenoprof_listed_symbol *symbol = &call.op.u.listed;

	for (; xp_device_call(device, XENOPROF_OP_arch, &call, NULL); symbol->number++)
		xp_put_format(list, "%016" PRIx64 " %c %.*s\n", symbol->address, (char)symbol->type,
			      (int)sizeof(symbol->name), symbol->name);
}
