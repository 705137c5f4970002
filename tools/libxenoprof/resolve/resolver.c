// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends each frame to the resolver of its layer, and keeps what those share. */
#include "resolve/resolver.h"

struct xp_resolved_domain *xp_resolved_domain(struct xp_resolver *resolver, uint16_t id)
{
	struct xp_resolved_domain **slot = id < resolver->domains.count || xp_resize(&resolver->domains, id + 1U)
						   ? &resolver->domains.items[id]
						   : NULL;

	if (slot && !*slot)
		*slot = calloc(1, sizeof(**slot));
	resolver->profile->out_of_memory |= !slot || !*slot;
	return slot ? *slot : NULL;
}

uint32_t xp_image_name(const struct xp_resolver *resolver, const char *path)
{
	return xp_profile_intern(resolver->profile, resolver->query->full_paths ? path : xp_basename(path));
}

void xp_use_table(struct xp_resolver *resolver, struct xp_image *image, const struct xp_symtab *table)
{
	if (!image->name)
		image->name = xp_image_name(resolver, table->path);
	image->symbol_names = calloc(table->symbols.count + 1, sizeof(*image->symbol_names));
	image->table = image->symbol_names ? table : NULL;
	image->is_wrong_build = false;
	resolver->profile->out_of_memory |= !image->table;
}

uint32_t xp_readable_name(struct xp_profile *profile, const struct xp_query *query, const char *raw)
{
	char *demangled = query->mangled ? NULL : xp_demangle(raw);
	const uint32_t name = xp_profile_intern(profile, demangled ? demangled : raw);

	free(demangled);
	return name;
}

uint32_t xp_symbol_name(struct xp_resolver *resolver, struct xp_image *image, uint64_t linked)
{
	const struct xp_symbol *symbol = xp_symtab_find(image->table, linked);

	resolver->last.place = (struct xp_place){linked, symbol ? symbol->start : 0, 0};
	if (!symbol)
		return 0;

	uint32_t *name = &image->symbol_names[symbol - image->table->symbols.items];

	if (!*name)
		*name = xp_readable_name(resolver->profile, resolver->query,
					 xp_symtab_string(image->table, symbol->name));
	return *name;
}

static uint32_t oprofile_image(struct xp_resolver *resolver, const struct xp_site *site, const struct xp_frame *frame,
			       bool in_kernel)
{
	static const char *const parts[] = {"apps", "kernel", "xen"}, *const unknown[] = {"unknown", "no-vmlinux",
											  "xen-unknown"};
	char name[32];

	if (site->domain == resolver->host->domain)
		return frame->image ? frame->image : xp_profile_intern(resolver->profile, unknown[frame->layer]);
	snprintf(name, sizeof(name), "domain%u-%s", site->domain,
		 frame->layer == XENOPROF_MODE_KERNEL && !in_kernel ? "modules" : parts[frame->layer]);
	return xp_profile_intern(resolver->profile, name);
}

static void explain_missing_address(struct xp_resolver *resolver, uint16_t id)
{
	const struct xp_host_domain *known = xp_host_domain(resolver->host, id);
	struct xp_resolved_domain *domain = xp_resolved_domain(resolver, id);

	if (!domain || domain->told_unlisted)
		return;
	domain->told_unlisted = true;
	if (resolver->host->flags & XP_HOST_HIDE_XEN)
		xp_profile_notice(
			resolver->profile,
			"dom0 hides Xen's addresses from this domain (--hide-xen), so Xen's work is only counted.");
	else if (known && known->role == XENOPROF_ROLE_UNLISTED)
		xp_profile_notice(
			resolver->profile,
			"Domain %u was not asked for, so its time is only counted. To sample it, add it to %s.", id,
			resolver->query->oprofile_names ? "--passive-domains" : "--domains");
}

struct xp_frame xp_resolve(struct xp_resolver *resolver, const struct xp_site *site, unsigned int index, uint64_t time,
			   struct xp_span *span)
{
	const unsigned int layer = xp_frame_layer(site, index);
	/* A return address may lie just past the end of its caller. */
	const uint64_t address = site->frames[index] - (index != 0);
	struct xp_frame frame = {0};
	bool in_kernel = true;

	memset(&resolver->last, 0, sizeof(resolver->last));
	resolver->last.place.address = address;
	resolver->last.domain = site->domain;
	if (index && !site->frames[index])
		return (struct xp_frame){.is_gap = true};

	if (!index && (site->flags & XP_NO_ADDRESS))
		explain_missing_address(resolver, site->domain);
	else if (layer == XENOPROF_MODE_XEN)
		xp_resolve_xen(resolver, address, &frame);
	else if (layer == XENOPROF_MODE_KERNEL)
		in_kernel = xp_resolve_kernel(resolver, site->domain, address, time, span, &frame);
	else
		xp_resolve_user(resolver, site, address, time, span, &frame);

	frame.layer = (uint16_t)layer;
	if (resolver->query->oprofile_names)
		frame.image = oprofile_image(resolver, site, &frame, in_kernel);
	return frame;
}

struct xp_place xp_resolved_place(const struct xp_resolver *resolver)
{
	return resolver->last.place;
}

bool xp_resolved_to_wrong_build(const struct xp_resolver *resolver)
{
	return resolver->last.image && resolver->last.image->is_wrong_build;
}

struct xp_resolver *xp_resolver_new(struct xp_profile *profile, const struct xp_query *query,
				    const struct xp_host *host, const struct xp_overrides *overrides)
{
	struct xp_resolver *resolver = malloc(sizeof(*resolver));

	if (!resolver)
		return NULL;
	*resolver = (struct xp_resolver){
		profile,
		query,
		host,
		overrides,
		.programs = calloc(host->processes.files.entries.count + 1, sizeof(struct xp_image)),
		.module_lines = calloc(overrides->kernels.count + 1, sizeof(struct xp_module_lines)),
	};
	if (resolver->programs && resolver->module_lines)
		return resolver;
	xp_resolver_free(resolver);
	return NULL;
}

static void free_image(struct xp_image *image)
{
	xp_source_lines_close(image->lines);
	xp_symtab_free(image->owned);
	free(image->symbol_names);
	free(image->lines_path);
}

void xp_resolver_free(struct xp_resolver *resolver)
{
	if (!resolver)
		return;
	for (size_t i = 0; resolver->programs && i < resolver->host->processes.files.entries.count; i++)
		free_image(&resolver->programs[i]);
	for (size_t i = 0; resolver->module_lines && i < resolver->overrides->kernels.count; i++)
		xp_source_lines_close(resolver->module_lines[i].lines);
	xp_each (domain, &resolver->domains) {
		if (!*domain)
			continue;
		free_image(&(*domain)->kernel);
		xp_sysroot_close((*domain)->root);
		free((*domain)->modules.items);
		free(*domain);
	}
	free_image(&resolver->xen);
	free(resolver->domains.items);
	free(resolver->programs);
	free(resolver->module_lines);
	free(resolver);
}
