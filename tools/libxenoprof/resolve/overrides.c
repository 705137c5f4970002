// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the symbol files that a report is given. */
#include "host/domain_choice.h"
#include "resolve/overrides.h"

static bool add_kernel(struct xp_overrides *overrides, const char *option, struct xp_error *error)
{
	struct xp_override *kernel = xp_push(&overrides->kernels);
	const char *path;

	if (!kernel)
		return xp_no_memory(error);
	if (!xp_split_image_option(XP_OPTION_KERNELS, option, kernel->domain, &path, error))
		return false;
	kernel->symtab = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, overrides->sysroot, path, error);
	return kernel->symtab != NULL;
}

static bool add_guest_root(struct xp_overrides *overrides, const char *option, struct xp_error *error)
{
	struct xp_override *guest = xp_push(&overrides->guest_roots);
	struct xp_sysroot *sysroot;

	if (!guest)
		return xp_no_memory(error);
	if (!xp_split_image_option(XP_OPTION_GUEST_ROOTS, option, guest->domain, &guest->directory, error))
		return false;
	/* Only to check it. The resolver opens it when it is needed. */
	if (!xp_sysroot_open(overrides->sysroot, guest->directory, &sysroot, error))
		return false;
	xp_sysroot_close(sysroot);
	return true;
}

typedef bool option_adder(struct xp_overrides *overrides, const char *option, struct xp_error *error);

static bool is_for_all(const char *option)
{
	return !strncmp(option, XP_ALL_DOMAINS "=", strlen(XP_ALL_DOMAINS "="));
}

/* The last that applies to a domain wins, so those for all go first. */
static bool add_options(struct xp_overrides *overrides, const char *const *options, option_adder *add,
			struct xp_error *error)
{
	for (const char *const *option = options; option && *option; option++)
		if (is_for_all(*option) && !add(overrides, *option, error))
			return false;
	for (const char *const *option = options; option && *option; option++)
		if (!is_for_all(*option) && !add(overrides, *option, error))
			return false;
	return true;
}

bool xp_overrides_load(struct xp_overrides *overrides, const struct xp_images *images, struct xp_error *error)
{
	if (!xp_sysroot_open(NULL, images->symfs, &overrides->sysroot, error))
		return false;
	if (images->xen) {
		overrides->xen = xp_symtab_load(XP_SYMTAB_XEN, overrides->sysroot, images->xen, error);
		if (!overrides->xen)
			return false;
	}
	if (!add_options(overrides, images->kernels, add_kernel, error))
		return false;
	return add_options(overrides, images->guest_roots, add_guest_root, error);
}

bool xp_override_applies(const struct xp_override *override, const struct xp_host *host, uint16_t domain)
{
	const enum xp_choice choice = xp_choice_of(host, override->domain, domain);
	enum xp_choice recorded = XP_NOT_CHOSEN;

	/* A root that the recording names for this very domain is better than one for all. */
	if (override->directory)
		xp_guest_root_of(host, domain, &recorded);
	return choice != XP_NOT_CHOSEN && choice >= recorded;
}

const struct xp_override *xp_given_module(const struct xp_overrides *overrides, const struct xp_host *host,
					  uint16_t domain, const char *module)
{
	xp_each (override, &overrides->kernels)
		if (xp_is_module_file(override->symtab->path, module) && xp_override_applies(override, host, domain))
			return override;
	return NULL;
}

void xp_overrides_free(struct xp_overrides *overrides)
{
	xp_symtab_free(overrides->xen);
	xp_each (kernel, &overrides->kernels)
		xp_symtab_free(kernel->symtab);
	free(overrides->kernels.items);
	free(overrides->guest_roots.items);
	xp_sysroot_close(overrides->sysroot);
	*overrides = (struct xp_overrides){0};
}
