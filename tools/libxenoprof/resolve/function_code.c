// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers a function's code. The bytes that the recorder kept come first, since a kernel patches itself as it boots. */
#include <unistd.h>

#include "resolve/function_code.h"
#include "resolve/private.h"

void xp_function_code_add_symtab(struct xp_function_code *function, const struct xp_symtab *symtab, uint64_t slide)
{
	struct xp_placed_symtab *placed = symtab ? xp_push(&function->symtabs) : NULL;

	if (placed)
		*placed = (struct xp_placed_symtab){.symtab = symtab, .slide = slide};
}

const char *xp_function_code_target(const struct xp_function_code *function, uint64_t address, uint64_t *offset)
{
	xp_each (placed, &function->symtabs) {
		const struct xp_symbol *symbol = xp_symtab_find(placed->symtab, address - placed->slide);

		if (symbol) {
			*offset = address - placed->slide - symbol->start;
			return xp_symtab_string(placed->symtab, symbol->name);
		}
	}
	return NULL;
}

void xp_function_code_free(struct xp_function_code *function)
{
	xp_code_bytes_free(&function->code);
	free(function->symtabs.items);
}

/* A kernel and its modules call each other. Only a running kernel's table has the addresses that modules use. */
static void add_kernel_symtabs(struct xp_function_code *function, const struct xp_resolver_domain *domain,
			       uint64_t time)
{
	const struct xp_symtab *modules = NULL;

	xp_each (list, &domain->modules)
		if (!modules || list->symtab->since <= time)
			modules = list->symtab;
	xp_function_code_add_symtab(function, domain->kernel.symtab, 0);
	if (!domain->kernel.slide)
		xp_function_code_add_symtab(function, modules, 0);
}

static void add_symtabs(struct xp_resolver *resolver, const struct xp_resolve_request *request,
			const struct xp_image *image, const struct xp_resolved_frame *frame,
			struct xp_function_code *function)
{
	if (frame->layer == XENOPROF_MODE_KERNEL) {
		add_kernel_symtabs(function, xp_resolver_domain(resolver, request->site->domain), request->time);
	} else if (image && !frame->is_generated) {
		xp_function_code_add_symtab(function, image->symtab, 0);
		xp_each (kept, &image->kept)
			xp_function_code_add_symtab(function, *kept, 0);
	}
}

static void read_given_module(const struct xp_resolver *resolver, uint16_t domain,
			      const struct xp_resolved_frame *frame, struct xp_function_code *function)
{
	const struct xp_overrides *overrides = resolver->overrides;
	const struct xp_override *given = xp_given_module(overrides, resolver->host, domain, frame->image);
	const int fd = given ? xp_image_open_unpacked(overrides->sysroot, given->symtab->path, NULL) : -1;

	if (fd < 0)
		return;
	if (xp_read_module_code(&function->code, fd, frame->symbol)) {
		function->path = given->symtab->path;
		function->is_unverified = true;
	} else {
		xp_code_bytes_free(&function->code);
	}
	close(fd);
}

static void read_from_image(const struct xp_resolver *resolver, struct xp_image *image,
			    const struct xp_resolved_frame *frame, struct xp_function_code *function)
{
	const struct xp_image_code *file = xp_look_up_code(resolver, image);

	if (!file || !xp_read_code(&function->code, file->fd, frame->function - file->slide,
				   frame->function_end - frame->function))
		return;
	/* Xen's boot image has the header of a 32-bit file. */
	if (frame->layer == XENOPROF_MODE_XEN)
		function->code.is_32bit = false;
	function->path = file->path;
	xp_function_code_add_symtab(function, file->symtab, file->slide);
}

void xp_resolve_code(struct xp_resolver *resolver, const struct xp_resolve_request *request,
		     struct xp_function_code *function)
{
	const uint16_t domain = request->site->domain;
	struct xp_resolved_frame frame;
	struct xp_image *image = xp_resolve_symbol(resolver, request, &frame, &XP_ALWAYS);

	function->arch = resolver->arch;
	function->sysroot = image ? image->sysroot : resolver->overrides->sysroot;
	pthread_mutex_lock(&resolver->lock);
	add_symtabs(resolver, request, image, &frame, function);
	if (!xp_find_kept_code(resolver, request, &frame, &function->code) && !frame.is_generated) {
		if (image)
			read_from_image(resolver, image, &frame, function);
		else
			read_given_module(resolver, domain, &frame, function);
	}
	if (!frame.is_generated) {
		const struct xp_function_lines lines = xp_find_function_lines(resolver, image, domain, &frame, true);

		function->lines = lines.table;
		function->lines_start = lines.start;
	}
	pthread_mutex_unlock(&resolver->lock);
}
