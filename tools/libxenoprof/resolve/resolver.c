// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends each address to the part that knows its layer, and keeps what those parts share. */
#include "resolve/private.h"

struct xp_resolver *xp_resolver_new(const struct xp_host *host, const struct xp_overrides *overrides,
				    struct xp_notifier notifier)
{
	struct xp_resolver *resolver = xp_alloc(sizeof(*resolver));

	if (!resolver)
		return NULL;
	*resolver = (struct xp_resolver){
		.host = host,
		.introspects = xp_host_introspects(host),
		.arch = xp_host_arch(host),
		.overrides = overrides,
		.notifier = notifier,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.contents_lock = PTHREAD_MUTEX_INITIALIZER,
		.programs = xp_alloc_array(host->processes.files.entries.count, sizeof(struct xp_image)),
		.module_lines = xp_alloc_array(overrides->kernels.count, sizeof(struct xp_image_lines)),
	};
	if (!resolver->programs || !resolver->module_lines || !xp_index_generated(&resolver->generated, host)) {
		xp_resolver_free(resolver);
		return NULL;
	}
	return resolver;
}

struct xp_resolver_domain *xp_resolver_domain(struct xp_resolver *resolver, uint16_t id)
{
	if (id >= resolver->domains.count && !xp_resize(&resolver->domains, id + 1U))
		return NULL;
	if (!resolver->domains.items[id])
		resolver->domains.items[id] = xp_alloc(sizeof(struct xp_resolver_domain));
	return resolver->domains.items[id];
}

bool xp_resolver_was_given_sysroot(const struct xp_resolver *resolver)
{
	if (resolver->host->is_archived)
		return resolver->host->was_archived_with_sysroot;
	return resolver->overrides->sysroot != NULL;
}

void xp_find_function(const struct xp_symtab *symtab, uint64_t linked, struct xp_resolved_frame *frame)
{
	const struct xp_symbol *symbol = xp_symtab_find(symtab, linked);

	frame->address = linked;
	if (!symbol)
		return;
	frame->function = symbol->start;
	frame->function_end = symbol->end;
	frame->symbol = xp_symtab_string(symtab, symbol->name);
}

static enum xp_unnamed explain_missing_address(struct xp_resolver *resolver, uint16_t id)
{
	const struct xp_host_domain *known = xp_host_domain(resolver->host, id);
	const bool is_unlisted = known && known->role == XENOPROF_ROLE_UNLISTED;

	pthread_mutex_lock(&resolver->lock);

	struct xp_resolver_domain *domain = xp_resolver_domain(resolver, id);

	if (domain && !domain->told_no_address) {
		domain->told_no_address = true;
		if (resolver->host->flags & XP_HOST_HIDE_XEN)
			xp_notify(&resolver->notifier, XP_NOTICE(XEN_HIDDEN));
		else if (is_unlisted)
			xp_notify(&resolver->notifier, XP_NOTICE(DOMAIN_UNLISTED, XP_OF_DOMAIN(id)));
	}
	pthread_mutex_unlock(&resolver->lock);

	/* One without a type is no guest of this host's Xen. */
	return is_unlisted && known->type ? XP_UNNAMED_UNLISTED : XP_UNNAMED_NO_ADDRESS;
}

struct xp_image *xp_resolve_symbol(struct xp_resolver *resolver, const struct xp_resolve_request *request,
				   struct xp_resolved_frame *frame, struct xp_span *span)
{
	const struct xp_site *site = request->site;
	const bool is_caller = request->index != 0;
	struct xp_image *image = NULL;

	if (is_caller && !site->frames[request->index]) {
		*frame = (struct xp_resolved_frame){.is_gap = true};
		return NULL;
	}
	*frame = (struct xp_resolved_frame){
		.layer = xp_frame_layer(site, request->index),
		.address = xp_requested_address(resolver->arch, request),
	};

	if (!is_caller && (site->flags & XP_NO_ADDRESS))
		frame->unnamed = explain_missing_address(resolver, site->domain);
	else if (frame->layer == XENOPROF_MODE_XEN)
		image = xp_resolve_in_xen(resolver, frame);
	else if (frame->layer == XENOPROF_MODE_KERNEL)
		image = xp_resolve_in_kernel(resolver, request, frame, span);
	else
		image = xp_resolve_in_program(resolver, request, frame, span);

	if (!frame->symbol && !frame->unnamed)
		frame->unnamed = image && !image->symtab ? image->no_symtab : XP_UNNAMED_NO_FUNCTION;
	if (image) {
		frame->image = image->name;
		frame->is_wrong_build = image->is_wrong_build && !frame->symbol;
	}
	return image;
}

void xp_resolve(struct xp_resolver *resolver, const struct xp_resolve_request *request,
		struct xp_resolved_frames *frames, struct xp_span *span)
{
	struct xp_resolved_frame *frame = &frames->items[0];
	struct xp_image *image = xp_resolve_symbol(resolver, request, frame, span);
	const bool needs_dwarf = request->with_lines || request->with_inlines;

	frames->count = 1;
	if (image && image->original)
		image = image->original;
	if (request->with_files && image && !frame->is_generated)
		xp_resolve_file(resolver, image, frame);
	if (!needs_dwarf || !frame->function || frame->is_generated)
		return;
	pthread_mutex_lock(&resolver->lock);
	xp_resolve_source(resolver, image, request, frames);
	pthread_mutex_unlock(&resolver->lock);
}

static bool visit_image(struct xp_image *image, struct xp_used_image used, xp_used_image_visitor *visit, void *context)
{
	if (!used.symtab)
		return true;
	xp_look_up_lines(image, true);
	used.is_usable = image->symtab != NULL;
	used.is_given = used.symtab == image->given;
	used.domain = image->domain;
	used.path = image->name;
	used.lines_path = image->lines.path;
	used.sysroot = image->sysroot;
	return visit(context, &used);
}

static bool visit_kernel(struct xp_image *kernel, xp_used_image_visitor *visit, void *context)
{
	return visit_image(kernel, (struct xp_used_image){.symtab = kernel->symtab, .guest_root = ""}, visit, context);
}

/* No recorder can read Xen's code, as it can a kernel's. */
static bool visit_xen(struct xp_resolver *resolver, xp_used_image_visitor *visit, void *context)
{
	struct xp_image *xen = &resolver->xen;
	const struct xp_image_code *code = xen->symtab ? xp_look_up_code(resolver, xen) : NULL;
	const struct xp_used_image used = {
		.symtab = xen->symtab, .code_path = code ? code->path : NULL, .guest_root = ""};

	return visit_image(xen, used, visit, context);
}

static const char *guest_root_of(const struct xp_resolver *resolver, uint16_t id)
{
	const struct xp_resolver_domain *domain = id < resolver->domains.count ? resolver->domains.items[id] : NULL;

	return domain && domain->guest_root ? domain->guest_root : "";
}

bool xp_resolver_visit_images(struct xp_resolver *resolver, xp_used_image_visitor *visit, void *context)
{
	if (!visit_xen(resolver, visit, context))
		return false;
	xp_each (domain, &resolver->domains)
		if (*domain && !visit_kernel(&(*domain)->kernel, visit, context))
			return false;

	for (size_t file = 0; file < resolver->host->processes.files.entries.count; file++) {
		struct xp_image *program = &resolver->programs[file];
		const struct xp_used_image used = {
			.is_program = true,
			.symtab = program->loaded,
			.guest_root = guest_root_of(resolver, program->domain),
		};

		if (!visit_image(program, used, visit, context))
			return false;
	}
	return true;
}

static void free_image(struct xp_image *image)
{
	xp_image_lines_free(&image->lines);
	xp_image_code_free(&image->code);
	xp_symtab_free(image->loaded);
	free(image->kept.items);
	free(image->file.path);
}

static void free_domain(struct xp_resolver_domain *domain)
{
	if (!domain)
		return;
	free_image(&domain->kernel);
	xp_sysroot_close(domain->sysroot);
	free(domain->modules.items);
	free(domain);
}

void xp_resolver_free(struct xp_resolver *resolver)
{
	if (!resolver)
		return;
	for (size_t i = 0; resolver->programs && i < resolver->host->processes.files.entries.count; i++)
		free_image(&resolver->programs[i]);
	for (size_t i = 0; resolver->module_lines && i < resolver->overrides->kernels.count; i++)
		xp_image_lines_free(&resolver->module_lines[i]);
	xp_each (domain, &resolver->domains)
		free_domain(*domain);
	free_image(&resolver->xen);
	free(resolver->domains.items);
	free(resolver->programs);
	xp_generated_index_free(&resolver->generated);
	free(resolver->module_lines);
	xp_interner_free(&resolver->kernels);
	xp_interner_free(&resolver->contents);
	pthread_mutex_destroy(&resolver->contents_lock);
	pthread_mutex_destroy(&resolver->lock);
	free(resolver);
}
