// SPDX-License-Identifier: GPL-2.0-or-later
/* Names in a domain's kernel and in its modules. */
#include "resolve/slide.h"

/* Use a symtab for the kernel, if its addresses can be matched with those that were sampled. */
static bool try_symtab(struct xp_resolver *resolver, const struct xp_symtab *symtab, struct xp_image *kernel)
{
	struct xp_raw_notice notice =
		XP_NOTICE(KERNEL_UNVERIFIED, .subject = symtab->path, XP_OF_DOMAIN(kernel->domain));

	switch (xp_kernel_slide(resolver->host, kernel->domain, symtab, &kernel->slide)) {
	case XP_FIT_MISMATCH:
		notice.kind = XP_NOTICE_KERNEL_WRONG_BUILD;
		xp_notify(&resolver->notifier, notice);
		kernel->is_wrong_build = true;
		kernel->no_symtab = XP_UNNAMED_WRONG_BUILD;
		return false;
	case XP_FIT_NO_SLIDE:
		notice.kind = XP_NOTICE_KERNEL_UNPLACED;
		notice.cause = resolver->arch->find_kernel_text != NULL;
		xp_notify(&resolver->notifier, notice);
		kernel->no_symtab = XP_UNNAMED_UNPLACED;
		return false;
	case XP_FIT_ENTRY:
	case XP_FIT_UNCHECKED:
		if (xp_is_slide_unknown(resolver, kernel->domain, symtab))
			notice.kind = XP_NOTICE_KERNEL_SLIDE_UNKNOWN;
		xp_notify(&resolver->notifier, notice);
		break;
	case XP_FIT_EXACT:
		break;
	}
	kernel->symtab = symtab;
	kernel->name = symtab->path;
	kernel->is_wrong_build = false;
	return true;
}

/* The last kernel that the user gave for the domain, or NULL. */
static const struct xp_symtab *given_kernel(const struct xp_resolver *resolver, uint16_t id, bool knows_modules)
{
	const struct xp_symtab *given = NULL;

	xp_each (override, &resolver->overrides->kernels) {
		const struct xp_symtab *symtab = override->symtab;

		if (!xp_override_applies(override, resolver->host, id))
			continue;
		if (!(symtab->flags & XP_SYMTAB_RELOCATABLE))
			given = symtab;
		else if (!knows_modules)
			xp_notify(&resolver->notifier,
				  XP_NOTICE(MODULE_UNPLACED, .subject = symtab->path, XP_OF_DOMAIN(id)));
	}
	return given;
}

static void gather_modules(const struct xp_host *host, uint16_t id, struct xp_resolver_domain *domain)
{
	const struct xp_symtab_list *lists = xp_symtabs_of(&host->symtab_index, XP_SYMTAB_MODULES, id);

	xp_each (symtab, lists) {
		struct xp_module_list *slot = xp_push(&domain->modules);

		if (slot)
			*slot = (struct xp_module_list){.time = (*symtab)->time, .symtab = *symtab};
	}
}

/* For a kernel of which no table was given or recorded. */
static enum xp_unnamed why_no_table(const struct xp_resolver *resolver, uint16_t id)
{
	const struct xp_host *host = resolver->host;

	if (id != host->domain)
		return resolver->introspects ? XP_UNNAMED_NO_TABLE : XP_UNNAMED_NOT_INTROSPECTED;
	if (!(host->flags & XP_HOST_NO_KALLSYMS))
		return XP_UNNAMED_NO_TABLE;
	return host->flags & XP_HOST_NOT_ROOT ? XP_UNNAMED_NOT_ROOT : XP_UNNAMED_NO_KALLSYMS;
}

static void explain_unnamed_kernel(const struct xp_resolver *resolver, struct xp_image *kernel)
{
	if (!kernel->no_symtab)
		kernel->no_symtab = why_no_table(resolver, kernel->domain);
	xp_notify(&resolver->notifier,
		  XP_NOTICE(KERNEL_UNNAMED, XP_OF_DOMAIN(kernel->domain), .cause = (uint8_t)kernel->no_symtab));
}

static void look_up_kernel(struct xp_resolver *resolver, uint16_t id, struct xp_resolver_domain *domain)
{
	gather_modules(resolver->host, id, domain);

	const struct xp_symtab *recorded = xp_host_kernel(resolver->host, id);
	const struct xp_symtab *given = given_kernel(resolver, id, domain->modules.count != 0);
	struct xp_image *kernel = &domain->kernel;

	*kernel = (struct xp_image){
		.looked_up = true,
		.domain = id,
		.given = given,
		.sysroot = resolver->overrides->sysroot,
	};

	/* The running kernel's own list is better than any file. The file may still give source lines. */
	if (given && recorded && recorded->kind == XP_SYMTAB_KERNEL_LIVE) {
		if (!xp_is_same_kernel(given, recorded))
			xp_notify(&resolver->notifier,
				  XP_NOTICE(KERNEL_FILE_UNUSED, .subject = given->path, XP_OF_DOMAIN(id)));
		given = NULL;
	}
	if (given && try_symtab(resolver, given, kernel))
		return;
	if (recorded && try_symtab(resolver, recorded, kernel))
		return;
	explain_unnamed_kernel(resolver, kernel);
}

static void find_original(struct xp_resolver *resolver, struct xp_image *kernel)
{
	const uintptr_t key[] = {(uintptr_t)kernel->symtab, (uintptr_t)kernel->given, kernel->no_symtab,
				 kernel->is_wrong_build};
	const size_t nr_known = resolver->kernels.entries.count;
	const uint32_t index = xp_intern(&resolver->kernels, key, sizeof(key));

	kernel->original = kernel;
	if (index < nr_known)
		kernel->original = &resolver->domains.items[resolver->kernels.entries.items[index].value]->kernel;
	else if (index != XP_NONE)
		resolver->kernels.entries.items[index].value = kernel->domain;
}

/* symtab may be NULL. */
static void find_in_modules(const struct xp_symtab *symtab, struct xp_resolved_frame *frame)
{
	const struct xp_symbol *symbol = symtab ? xp_symtab_find(symtab, frame->address) : NULL;

	if (!symbol)
		return;
	frame->function = symbol->start;
	frame->function_end = symbol->end;
	frame->image = xp_symtab_string(symtab, symbol->module);
	frame->symbol = xp_symtab_string(symtab, symbol->name);
}

/* While the modules were changing, two lists may apply. A name is given only if they do not disagree. */
static void find_in_modules_at(const struct xp_resolver_domain *domain, uint64_t time, struct xp_resolved_frame *frame,
			       struct xp_span *span)
{
	const size_t nr_past = xp_count_up_to(&domain->modules, time, time);
	const struct xp_symtab *before = nr_past ? domain->modules.items[nr_past - 1].symtab : NULL;
	const struct xp_symtab *next = nr_past < domain->modules.count ? domain->modules.items[nr_past].symtab : NULL;
	const struct xp_symtab *after = next && next->since <= time ? next : NULL;

	if (before)
		xp_span_split(span, time, before->time);
	if (next) {
		xp_span_split(span, time, next->since);
		xp_span_split(span, time, next->time);
	}

	struct xp_resolved_frame earlier = *frame;
	struct xp_resolved_frame later = *frame;

	find_in_modules(before, &earlier);
	find_in_modules(after, &later);
	if (!later.symbol)
		*frame = earlier;
	else if (!earlier.symbol || (!strcmp(earlier.symbol, later.symbol) && !strcmp(earlier.image, later.image)))
		*frame = later;
}

struct xp_image *xp_resolve_in_kernel(struct xp_resolver *resolver, const struct xp_resolve_request *request,
				      struct xp_resolved_frame *frame, struct xp_span *span)
{
	const uint16_t id = request->site->domain;

	pthread_mutex_lock(&resolver->lock);

	struct xp_resolver_domain *domain = xp_resolver_domain(resolver, id);

	if (domain && !domain->kernel.looked_up) {
		look_up_kernel(resolver, id, domain);
		find_original(resolver, &domain->kernel);
	}
	pthread_mutex_unlock(&resolver->lock);
	if (!domain)
		return NULL;

	struct xp_image *kernel = &domain->kernel;
	const uint64_t linked = frame->address - kernel->slide;

	if (!kernel->symtab)
		return kernel;
	if (xp_symtab_spans(kernel->symtab, linked)) {
		xp_find_function(kernel->symtab, linked, frame);
		return kernel;
	}

	xp_check_stray_address(resolver, kernel, frame->address);
	frame->is_in_module = true;
	if (id == resolver->host->domain && xp_find_kernel_code(&resolver->generated, request->time, frame, span))
		return NULL;
	if (kernel->symtab->kind == XP_SYMTAB_KERNEL_LIVE)
		find_in_modules_at(domain, request->time, frame, span);
	else if (!kernel->slide) /* a list that needs a slide is from another boot, when modules lay elsewhere */
		find_in_modules(kernel->symtab, frame);
	if (!frame->symbol && kernel->symtab->kind != XP_SYMTAB_KERNEL_LIVE)
		frame->unnamed = XP_UNNAMED_OUTSIDE_TABLE;
	return NULL;
}
