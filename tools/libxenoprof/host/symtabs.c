// SPDX-License-Identifier: GPL-2.0-or-later
/* The host's symbol tables: which one belongs to Xen or to a domain's kernel, and where that kernel lies. */
#include "host/host.h"

/* KASLR moves Linux in steps of this size. */
#define SLIDE_ALIGNMENT (UINT64_C(2) << 20)

/* The table that this is a further piece of, or NULL. */
static struct xp_symtab *find_earlier_pieces(const struct xp_host *host, const struct xp_symtab *piece)
{
	if (!(piece->flags & XP_SYMTAB_PARTIAL))
		return NULL;

	const struct xp_symtab_list *with_id = xp_symtabs_with_id(&host->symtab_index, piece->id);

	xp_each (table, with_id)
		if ((*table)->flags == piece->flags)
			return *table;
	return NULL;
}

bool xp_host_add_symtab(struct xp_host *host, struct xp_symtab *table)
{
	if (!table)
		return false;

	struct xp_symtab *earlier = find_earlier_pieces(host, table);

	if (earlier) {
		const bool ok = xp_symtab_append_piece(earlier, table);

		xp_symtab_free(table);
		return ok;
	}

	struct xp_symtab **slot = xp_push(&host->symtabs);

	if (!slot) {
		xp_symtab_free(table);
		return false;
	}
	*slot = table;
	return xp_symtab_index_add(&host->symtab_index, table);
}

/* The first of its kind, unless an archive has added one: that is the table that its reports were made with. */
const struct xp_symtab *xp_host_symtab(const struct xp_host *host, enum xp_symtab_kind kind)
{
	const struct xp_symtab_list *tables = xp_symtabs_of(&host->symtab_index, kind, 0);
	const struct xp_symtab *found = NULL;

	xp_each (table, tables)
		if (!found || ((*table)->flags & XP_SYMTAB_ARCHIVED))
			found = *table;
	return found;
}

/* NULL if there is none. */
static const struct xp_symtab *last_of(const struct xp_symtab_list *list)
{
	return list->count ? list->items[list->count - 1] : NULL;
}

/*
 * A table from the running kernel is better than any from a file. An archive's table names its domain. A recorder's
 * may serve many domains, so each of those names the table.
 */
const struct xp_symtab *xp_host_kernel(const struct xp_host *host, uint16_t domain)
{
	const struct xp_symtab_index *index = &host->symtab_index;
	const struct xp_symtab_list *running = xp_symtabs_of(index, XP_SYMTAB_KERNEL_LIVE, domain);
	const struct xp_symtab *from_file = last_of(xp_symtabs_of(index, XP_SYMTAB_KERNEL_FILE, domain));
	const struct xp_host_domain *known = xp_host_domain(host, domain);

	if (running->count)
		return running->items[0];
	if (from_file || !known || !known->table)
		return from_file;

	const struct xp_symtab_list *with_id = xp_symtabs_with_id(index, known->table);

	xp_each (table, with_id)
		if (!((*table)->flags & XP_SYMTAB_ARCHIVED))
			from_file = *table;
	return from_file;
}

/* The latest list of modules is the last. */
const struct xp_symbol *xp_host_running_function(const struct xp_host *host, uint16_t domain, uint64_t address)
{
	const struct xp_symtab *kernel = last_of(xp_symtabs_of(&host->symtab_index, XP_SYMTAB_KERNEL_LIVE, domain));
	const struct xp_symtab *modules = last_of(xp_symtabs_of(&host->symtab_index, XP_SYMTAB_MODULES, domain));

	if (kernel && xp_symtab_spans(kernel, address))
		return xp_symtab_find(kernel, address);
	return modules ? xp_symtab_find(modules, address) : NULL;
}

enum xp_fit xp_kernel_slide(const struct xp_host *host, uint16_t domain, const struct xp_symtab *table, uint64_t *slide)
{
	const struct xp_host_domain *known = xp_host_domain(host, domain);

	*slide = 0;
	if (table->kind == XP_SYMTAB_KERNEL_LIVE) {
		/* A guest may have booted another kernel meanwhile. The recorder's own domain cannot have. */
		if (domain != host->domain && known && known->kernel_changed)
			return XP_FIT_NO_SLIDE;
		return XP_FIT_EXACT;
	}
	if (!known || !known->type || !table->entry_hvm)
		return XP_FIT_UNCHECKED;

	const uint64_t linked_entry = known->type == XENOPROF_TYPE_PV ? table->entry_pv : table->entry_hvm;

	if (!known->syscall_entry || known->kernel_changed || !linked_entry)
		return XP_FIT_NO_SLIDE;
	/* With KPTI, Linux 4.19 is entered through a copy of that code, which says nothing of where the rest is. */
	if (known->syscall_entry < xp_host_arch(host)->linux_code_start)
		return XP_FIT_NO_SLIDE;
	*slide = known->syscall_entry - linked_entry;
	return *slide % SLIDE_ALIGNMENT ? XP_FIT_MISMATCH : XP_FIT_ENTRY;
}
