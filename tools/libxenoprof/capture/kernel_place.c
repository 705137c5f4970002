// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for a guest's kernel whenever its root changes. Only page tables are read, and only so many. */
#include "capture/kernel_place.h"

/* One that is no Linux, or is booting, has no text to find. */
enum { MAX_SEARCHES = 60 };

static bool search_table(const struct xp_arch *arch, struct xp_domain_frames *frames, uint64_t table,
			 struct xp_kernel_place *place)
{
	const uint64_t text_end = arch->find_kernel_text(table, xp_mapped_page, frames);

	if (!text_end)
		return false;
	place->table = table;
	place->text_end = text_end;
	return true;
}

static void refuse_paging(struct xp_sink *sink, uint16_t domain, struct xp_kernel_place *place)
{
	place->nr_searches = MAX_SEARCHES;
	xp_emit_notice(
		sink, XP_NOTICE(INTROSPECTION_FAILED, XP_OF_DOMAIN(domain)),
		"Domain %u's kernel cannot be placed or introspected: that needs pages of 4 KiB, and addresses of "
		"39 or 48 bits.",
		domain);
}

static void search(struct xp_sink *sink, struct xp_guest_memory **memory, struct xp_kernel_place *place,
		   const struct xenoprof_domain *domain)
{
	const struct xp_arch *arch = xp_host_arch(&sink->host)->for_paging(domain->paging_control);
	struct xp_error why;

	place->nr_searches++;
	if (!arch) {
		refuse_paging(sink, domain->domid, place);
		return;
	}
	if (!*memory)
		*memory = xp_guest_memory_open(&why);
	if (!*memory) {
		xp_emit_notice(sink, XP_NOTICE(INTROSPECTION_FAILED, XP_OF_DOMAIN(domain->domid)),
			       "Domain %u's kernel cannot be placed: %s", domain->domid, why.message);
		return;
	}

	struct xp_domain_frames frames = {.memory = *memory, .domain = domain->domid};

	/* With KPTI it may be the table for user mode, which maps hardly any of the kernel. */
	if (search_table(arch, &frames, domain->root, place) ||
	    search_table(arch, &frames, domain->root + arch->kpti_kernel_distance, place))
		place->paging_control = domain->paging_control;
	/* A mapping would keep a dead domain from going. */
	xp_guest_memory_flush(*memory);
}

void xp_place_kernel(struct xp_sink *sink, struct xp_guest_memory **memory, struct xp_kernel_place *place,
		     struct xenoprof_domain *domain)
{
	const struct xp_arch *arch = xp_host_arch(&sink->host);

	if (!arch->find_kernel_text)
		return;
	if (domain->root && !xp_is_placed_by(arch, place, domain->root) && place->nr_searches < MAX_SEARCHES)
		search(sink, memory, place, domain);
	domain->syscall_entry = place->text_end;
	domain->root = place->table;
	domain->paging_control = place->paging_control;
}
