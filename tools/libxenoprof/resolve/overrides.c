// SPDX-License-Identifier: GPL-2.0-or-later
/* The symbol files and directories that a report is given. A bad one is an error, and not a notice. */
#include "resolve/resolver.h"

bool xp_overrides_load(struct xp_overrides *overrides, const struct xp_images *images, struct xp_error *error)
{
	if (!xp_sysroot_open(NULL, images->symfs, &overrides->root, error) ||
	    (images->xen && !(overrides->xen = xp_symtab_load(XP_SYMTAB_XEN, overrides->root, images->xen, error))))
		return false;
	for (const char *const *option = images->kernels; option && *option; option++) {
		struct xp_override *kernel = xp_push(&overrides->kernels);
		const char *path;

		if (!kernel)
			return xp_no_memory(error);
		if (!xp_split_image_option(XP_OPTION_KERNELS, *option, kernel->domain, &path, error) ||
		    !(kernel->table = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, overrides->root, path, error)))
			return false;
	}
	for (const char *const *option = images->guest_roots; option && *option; option++) {
		struct xp_override *guest = xp_push(&overrides->guest_roots);
		struct xp_sysroot *root;

		if (!guest)
			return xp_no_memory(error);
		if (!xp_split_image_option(XP_OPTION_GUEST_ROOTS, *option, guest->domain, &guest->directory, error) ||
		    !xp_sysroot_open(overrides->root, guest->directory, &root, error))
			return false;
		xp_sysroot_close(root);
	}
	return true;
}

bool xp_override_applies(const struct xp_override *override, const struct xp_host *host, uint16_t domain)
{
	const struct xp_host_domain *known = xp_host_domain(host, domain);

	return xp_domain_matches(override->domain, domain, known ? known->name : NULL);
}

void xp_overrides_free(struct xp_overrides *overrides)
{
	xp_symtab_free(overrides->xen);
	xp_each (kernel, &overrides->kernels)
		xp_symtab_free(kernel->table);
	free(overrides->kernels.items);
	free(overrides->guest_roots.items);
	xp_sysroot_close(overrides->root);
}
