// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds which addresses have the same names, in whatever process or domain they are. It reads no image. */
#include "resolve/private.h"

/* All that the names in a region depend on, but for the offset. It has no padding. */
struct content {
	const struct xp_image *kernel;
	uint64_t offset, size; /* of a mapping */
	uint32_t file;
	uint16_t domain;
	uint8_t layer;
	uint8_t variant;
};

/* The variants of a program's. */
enum { MAPPED_LOW, MAPPED_HIGH, UNMAPPED, UNMAPPED_IN_GUEST_TASK };

static bool find_in_kernel(struct xp_resolver *resolver, uint16_t id, struct xp_region *region, struct content *content)
{
	pthread_mutex_lock(&resolver->lock);

	const struct xp_resolver_domain *domain = id < resolver->domains.count ? resolver->domains.items[id] : NULL;
	const struct xp_image *kernel = domain && domain->kernel.looked_up ? &domain->kernel : NULL;

	pthread_mutex_unlock(&resolver->lock);
	if (!kernel)
		return false;
	content->kernel = kernel->original;
	region->base = kernel->symtab ? kernel->slide : 0;
	region->is_nameless = !kernel->symtab && !kernel->is_wrong_build;
	return true;
}

static bool find_in_program(const struct xp_host *host, const struct xp_resolve_request *request, uint64_t address,
			    struct xp_region *region, struct content *content)
{
	const struct xp_site *site = request->site;

	/* A snapshot does not tell how far its answer reaches. */
	if (!(site->flags & (XP_HAS_TASK | XP_HAS_GUEST_TASK)) && xp_was_introspected(&host->snapshots, site->domain))
		return false;

	const struct xp_mapping *mapping =
		xp_resolve_mapping(host, request, address, &region->times, &region->addresses);

	if (!mapping) {
		content->domain = site->domain;
		content->variant = site->flags & XP_HAS_GUEST_TASK ? UNMAPPED_IN_GUEST_TASK : UNMAPPED;
		region->is_nameless = true;
		return true;
	}
	xp_span_split(&region->addresses, address, (uint64_t)UINT32_MAX + 1);
	region->base = mapping->start;
	content->file = mapping->file;
	content->offset = mapping->offset;
	content->size = mapping->end - mapping->start;
	content->variant = address > UINT32_MAX ? MAPPED_HIGH : MAPPED_LOW;
	return !xp_may_be_generated(xp_file_path(&host->processes, mapping->file));
}

bool xp_find_region(struct xp_resolver *resolver, const struct xp_resolve_request *request, bool is_by_domain,
		    struct xp_region *region)
{
	const struct xp_site *site = request->site;
	const uint64_t address = xp_requested_address(resolver->arch, request);
	struct content content = {
		.domain = is_by_domain ? site->domain : 0,
		.layer = (uint8_t)xp_frame_layer(site, request->index),
	};

	*region = (struct xp_region){.addresses = XP_ALWAYS, .times = XP_ALWAYS};
	if (content.layer == XENOPROF_MODE_KERNEL && !find_in_kernel(resolver, site->domain, region, &content))
		return false;
	if (content.layer == XENOPROF_MODE_USER && !find_in_program(resolver->host, request, address, region, &content))
		return false;

	pthread_mutex_lock(&resolver->contents_lock);
	region->content = xp_intern(&resolver->contents, &content, sizeof(content));
	pthread_mutex_unlock(&resolver->contents_lock);
	return region->content != XP_NONE;
}
