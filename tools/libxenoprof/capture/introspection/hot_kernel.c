// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts a guest's samples by its kernel's functions, a round at a time. */
#include "capture/introspection/hot_kernel.h"

/* So many show well enough what is hot. */
enum { MAX_ADDRESSES = 1 << 15 };

void xp_hot_kernel_note(struct xp_hot_kernel *kernel, const struct xp_site *site)
{
	if (site->mode != XENOPROF_MODE_KERNEL || kernel->addresses.count >= MAX_ADDRESSES)
		return;

	uint64_t *slot = xp_push(&kernel->addresses);

	if (slot)
		*slot = site->frames[0];
}

size_t xp_hot_kernel_choose(struct xp_hot_kernel *kernel, const struct xp_host *host, bool will_list_modules,
			    struct xp_code_span functions[XP_MAX_HOT_FUNCTIONS])
{
	uint64_t *addresses = kernel->addresses.items;
	size_t nr_left = 0;
	size_t nr_hot = 0;

	for (size_t i = 0; i < kernel->addresses.count; i++) {
		const struct xp_code_span function = xp_running_function(host, kernel->domain, addresses[i]);
		const bool may_get_function = !function.size && will_list_modules && i >= kernel->nr_postponed;

		if (may_get_function || nr_hot == XP_MAX_HOT_FUNCTIONS)
			addresses[nr_left++] = addresses[i];
		else if (xp_heat_add_kernel(&kernel->heat, function))
			functions[nr_hot++] = function;
	}
	kernel->addresses.count = nr_left;
	kernel->nr_postponed = nr_left;
	return nr_hot;
}

void xp_hot_kernel_free(struct xp_hot_kernel *kernel)
{
	xp_heat_clear(&kernel->heat);
	free(kernel->addresses.items);
}
