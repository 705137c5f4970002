// SPDX-License-Identifier: GPL-2.0-or-later
/* Names in Xen, in kernels and in their modules. */
#include "resolve/resolver.h"

/* On x86, the end of the gigabyte that holds Xen's image has a page of generated entry code for each CPU. */
#define XEN_AREA (UINT64_C(1) << 30)
#define STUBS_START (XEN_AREA - (UINT64_C(64) << 20))

static void look_up_xen(struct xp_resolver *resolver)
{
	const struct xp_symtab *given = resolver->overrides->xen,
			       *table = xp_host_symtab(resolver->host, XP_SYMTAB_XEN);
	const char *running = resolver->host->xen_build_id;
	struct xp_image *xen = &resolver->xen;

	xen->looked_up = true;
	xen->root = resolver->overrides->root;
	xen->is_wrong_build = given && xp_builds_differ(given->identity, running);
	if (xen->is_wrong_build)
		xp_profile_notice(resolver->profile,
				  "%s is not the Xen that ran (build-id %s, not %s), so it was not used.", given->path,
				  given->identity, running);
	else if (given)
		table = xen->given = given;

	if (!table) {
		xp_profile_notice(resolver->profile,
				  "Xen's functions have no names. To name them, add --xen XEN_SYMS.");
		return;
	}
	if (!*running || strcmp(table->identity, running) != 0)
		xp_profile_notice(resolver->profile,
				  "Xen's names from %s are unverified: there is no build-id to compare.", table->path);
	xp_use_table(resolver, xen, table);
}

void xp_resolve_xen(struct xp_resolver *resolver, uint64_t address, struct xp_frame *frame)
{
	struct xp_image *xen = resolver->last.image = &resolver->xen;

	if (!xen->looked_up)
		look_up_xen(resolver);
	if (!xen->table)
		return;

	frame->image = xen->name;
	frame->symbol = xp_symbol_name(resolver, xen, address);
	if (!frame->symbol && *resolver->host->xen_build_id && !(resolver->host->flags & XP_HOST_IA64) &&
	    xen->table->symbols.count && address / XEN_AREA == xen->table->symbols.items[0].start / XEN_AREA &&
	    address % XEN_AREA >= STUBS_START)
		frame->symbol = xp_profile_intern(resolver->profile, "[per-CPU stubs]");
}

static bool try_kernel(struct xp_resolver *resolver, const struct xp_symtab *table, struct xp_image *kernel)
{
	struct xp_profile *profile = resolver->profile;

	switch (xp_kernel_slide(resolver->host, kernel->domain, table, &kernel->slide)) {
	case XP_FIT_MISMATCH:
		xp_profile_notice(profile,
				  "%s is not the kernel that domain %u ran (its system-call entry is elsewhere), so it "
				  "was not used.",
				  table->path, kernel->domain);
		kernel->is_wrong_build = true;
		return false;
	case XP_FIT_NO_SLIDE:
		xp_profile_notice(profile,
				  "Domain %u's kernel was still booting, or was replaced, so its address is unknown "
				  "and %s was not used.",
				  kernel->domain, table->path);
		return false;
	case XP_FIT_ENTRY:
	case XP_FIT_UNCHECKED:
		xp_profile_notice(profile,
				  "Domain %u's kernel names are unverified: they are right if %s is of the very build "
				  "that it ran.",
				  kernel->domain, table->path);
		break;
	case XP_FIT_EXACT:
		break;
	}
	xp_use_table(resolver, kernel, table);
	return true;
}

static const struct xp_symtab *given_kernel(const struct xp_resolver *resolver, uint16_t id, bool has_modules)
{
	const struct xp_symtab *given = NULL;

	xp_each (override, &resolver->overrides->kernels) {
		if (!xp_override_applies(override, resolver->host, id))
			continue;
		if (!(override->table->flags & XP_SYMTAB_RELOCATABLE))
			given = override->table;
		else if (!has_modules)
			xp_profile_notice(resolver->profile,
					  "%s is a module, and the recording does not say where domain %u had its "
					  "modules. Record with --introspect, or give a copy of its /proc/kallsyms.",
					  override->table->path, id);
	}
	return given;
}

static void look_up_kernel(struct xp_resolver *resolver, uint16_t id, struct xp_resolved_domain *domain)
{
	const struct xp_symtab *recorded = xp_host_kernel(resolver->host, id);
	struct xp_image *kernel = &domain->kernel;

	xp_each (table, &resolver->host->tables) {
		const struct xp_symtab **slot = (*table)->kind == XP_SYMTAB_MODULES && (*table)->domain == id
							? xp_push(&domain->modules)
							: NULL;

		if (slot)
			*slot = *table;
	}

	const struct xp_symtab *given = given_kernel(resolver, id, domain->modules.count);

	*kernel = (struct xp_image){.given = given, .root = resolver->overrides->root, .domain = id, .looked_up = true};

	/* No file is better than the running kernel's own list. */
	if (recorded && recorded->kind == XP_SYMTAB_KERNEL_LIVE && given) {
		if (!xp_is_same_kernel(given, recorded))
			xp_profile_notice(
				resolver->profile,
				"%s is not the kernel that domain %u ran, so its names come from the recording.",
				given->path, id);
		given = NULL;
	}
	if ((given && try_kernel(resolver, given, kernel)) || (recorded && try_kernel(resolver, recorded, kernel)))
		return;
	if (resolver->query->oprofile_names)
		xp_profile_notice(resolver->profile,
				  "Domain %u's kernel functions have no names. To name them, give opcontrol "
				  "--introspect, or its vmlinux, vmlinuz or System.map in --passive-images; or run: "
				  "xenoprof report -i %s --image %u=FILE",
				  id, resolver->query->input, id);
	else
		xp_profile_notice(resolver->profile,
				  "Domain %u's kernel functions have no names. To name them, record with --introspect, "
				  "or add --image %u=FILE, with its vmlinux, vmlinuz, System.map or kallsyms.",
				  id, id);
}

static struct xp_frame module_frame(struct xp_resolver *resolver, const struct xp_symtab *table, uint64_t address)
{
	const struct xp_symbol *symbol = table ? xp_symtab_find(table, address) : NULL;

	if (!symbol)
		return (struct xp_frame){0};
	resolver->last.place.function = symbol->start;
	resolver->last.module = xp_symtab_string(table, symbol->module);
	resolver->last.function = xp_symtab_string(table, symbol->name);
	return (struct xp_frame){
		.image = xp_profile_intern(resolver->profile, resolver->last.module),
		.symbol = xp_readable_name(resolver->profile, resolver->query, resolver->last.function),
	};
}

/* While the modules were changing, two lists may apply: they must not disagree. */
static struct xp_frame resolve_module(struct xp_resolver *resolver, const struct xp_resolved_domain *domain,
				      uint64_t address, uint64_t time, struct xp_span *span)
{
	const struct xp_symtab *before = NULL, *after = NULL;

	xp_each (item, &domain->modules) {
		const struct xp_symtab *table = *item;

		xp_span_split(span, time, table->since);
		xp_span_split(span, time, table->time);
		if (table->time <= time)
			before = table;
		else if (table->since <= time && !after)
			after = table;
	}

	const struct xp_frame old = module_frame(resolver, before, address),
			      new = module_frame(resolver, after, address);

	if (!old.symbol || !new.symbol || (old.symbol == new.symbol &&old.image == new.image))
		return old.symbol ? old : new;
	resolver->last.module = NULL;
	return (struct xp_frame){0};
}

bool xp_resolve_kernel(struct xp_resolver *resolver, uint16_t id, uint64_t address, uint64_t time, struct xp_span *span,
		       struct xp_frame *frame)
{
	struct xp_resolved_domain *domain = xp_resolved_domain(resolver, id);

	if (!domain)
		return true;
	if (!domain->kernel.looked_up)
		look_up_kernel(resolver, id, domain);

	struct xp_image *kernel = &domain->kernel;

	if (!kernel->table || xp_symtab_spans(kernel->table, address - kernel->slide)) {
		resolver->last.image = kernel;
		frame->image = kernel->name;
		frame->symbol = kernel->table ? xp_symbol_name(resolver, kernel, address - kernel->slide) : 0;
		return true;
	}
	/* A file that needs a slide is from another boot, when modules lay elsewhere. */
	if (kernel->table->kind == XP_SYMTAB_KERNEL_LIVE)
		*frame = resolve_module(resolver, domain, address, time, span);
	else if (!kernel->slide)
		*frame = module_frame(resolver, kernel->table, address);
	return false;
}
