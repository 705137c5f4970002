// SPDX-License-Identifier: GPL-2.0-or-later
/* Names in Xen and in its live patches. */
#include <unistd.h>

#include "resolve/private.h"

static struct xp_symtab *load_by_build_id(struct xp_sysroot *sysroot, const char *build_id)
{
	char path[PATH_MAX];
	const int fd = xp_open_by_build_id(sysroot, build_id, path);

	if (fd < 0)
		return NULL;
	close(fd);
	return xp_symtab_load(XP_SYMTAB_XEN, sysroot, path, NULL);
}

static void look_up_xen(struct xp_resolver *resolver)
{
	const struct xp_symtab *given = resolver->overrides->xen;
	const struct xp_symtab *symtab = xp_host_symtab(resolver->host, XP_SYMTAB_XEN);
	const char *running = resolver->host->xen_build_id;
	struct xp_image *xen = &resolver->xen;

	xen->looked_up = true;
	xen->sysroot = resolver->overrides->sysroot;
	if (given && xp_builds_differ(given->identity, running)) {
		xen->is_wrong_build = !symtab;
		xp_notify(&resolver->notifier, XP_NOTICE(XEN_WRONG_BUILD, .subject = given->path,
							 .found = given->identity, .expected = running));
	} else if (given) {
		xen->given = given;
		symtab = given;
	}

	if (!symtab) {
		xen->loaded = load_by_build_id(xen->sysroot, running);
		symtab = xen->loaded;
	}
	if (!symtab) {
		xen->no_symtab = given ? XP_UNNAMED_WRONG_BUILD : XP_UNNAMED_NO_TABLE;
		if (!given)
			xp_notify(&resolver->notifier, XP_NOTICE(XEN_UNNAMED));
		return;
	}
	if (!*running || strcmp(symtab->identity, running) != 0)
		xp_notify(&resolver->notifier, XP_NOTICE(XEN_UNVERIFIED, .subject = symtab->path));
	xen->symtab = symtab;
	xen->is_wrong_build = false;
	/* A file that is found by its build-id has no name that would mean anything. */
	xen->name = xen->loaded ? "xen-syms" : symtab->path;
}

/* Without a build-id the recording is not from a running Xen, and the address may be anything. */
static bool is_stub(const struct xp_resolver *resolver, uint64_t address)
{
	const struct xp_symtab *symtab = resolver->xen.symtab;

	if (!resolver->arch->is_xen_stub || !*resolver->host->xen_build_id || !symtab->symbols.count)
		return false;
	return resolver->arch->is_xen_stub(address, symtab->symbols.items[0].start);
}

struct xp_image *xp_resolve_in_xen(struct xp_resolver *resolver, struct xp_resolved_frame *frame)
{
	const struct xp_patch_symbol *patched = xp_patch_symbols_find(&resolver->host->patch_symbols, frame->address);
	struct xp_image *xen = &resolver->xen;

	if (patched) {
		frame->function = patched->start;
		frame->function_end = patched->end;
		frame->symbol = patched->name;
		frame->image = patched->image;
		return NULL;
	}

	pthread_mutex_lock(&resolver->lock);
	if (!xen->looked_up)
		look_up_xen(resolver);
	pthread_mutex_unlock(&resolver->lock);
	if (!xen->symtab)
		return xen;

	xp_find_function(xen->symtab, frame->address, frame);
	if (!frame->symbol && is_stub(resolver, frame->address))
		frame->symbol = "[per-CPU stubs]";
	return xen;
}
