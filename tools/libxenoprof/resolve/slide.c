// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the kernels that may have been moved, and the signs that they were. */
#include "resolve/slide.h"

/* From the start of Linux's code. Its modules and BPF programs lie beyond this, with KASLR or without. */
#define KERNEL_IMAGE_ROOM (UINT64_C(512) << 20)

bool xp_is_slide_unknown(const struct xp_resolver *resolver, uint16_t domain, const struct xp_symtab *symtab)
{
	const uint64_t linux_start = resolver->arch->linux_code_start;
	uint64_t slide;

	if (!linux_start || !symtab->symbols.count)
		return false;
	if (symtab->symbols.items[symtab->symbols.count - 1].start < linux_start)
		return false;
	return xp_kernel_slide(resolver->host, domain, symtab, &slide) == XP_FIT_UNCHECKED;
}

void xp_check_stray_address(struct xp_resolver *resolver, const struct xp_image *kernel, uint64_t address)
{
	if (address - resolver->arch->linux_code_start >= KERNEL_IMAGE_ROOM)
		return;
	if (!xp_is_slide_unknown(resolver, kernel->domain, kernel->symtab))
		return;
	pthread_mutex_lock(&resolver->lock);
	xp_notify(&resolver->notifier, XP_NOTICE(KERNEL_SLIDE_UNKNOWN, .subject = kernel->symtab->path, .count = 1,
						 XP_OF_DOMAIN(kernel->domain)));
	pthread_mutex_unlock(&resolver->lock);
}
