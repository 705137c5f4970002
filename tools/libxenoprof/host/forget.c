// SPDX-License-Identifier: GPL-2.0-or-later
/* Drops from a recorder's host what has gone, so that neither its memory nor its files grow with its age. */
#include "host/host.h"

/* Which notes are to go: those about a domain, or else those that count something. */
static void forget_notes(struct xp_host *host, bool of_domain, uint16_t domain)
{
	struct xp_interner kept = {0};

	for (uint32_t i = 0; i < host->notes.entries.count; i++) {
		const struct xp_raw_notice notice = xp_host_notice(host, i);
		const bool is_gone = of_domain ? notice.has_domain && notice.domain == domain : notice.count != 0;

		if (!is_gone)
			xp_intern(&kept, xp_interned_key(&host->notes, i), host->notes.entries.items[i].size);
	}
	xp_interner_free(&host->notes);
	host->notes = kept;
}

static void remove_symtab(struct xp_host *host, size_t index)
{
	struct xp_symtab **slot = &host->symtabs.items[index];

	xp_symtab_free(*slot);
	host->symtabs.count--;
	memmove(slot, slot + 1, (host->symtabs.count - index) * XP_ITEM_SIZE(&host->symtabs));
}

static void index_symtabs_afresh(struct xp_host *host)
{
	xp_symtab_index_free(&host->symtab_index);
	xp_each (table, &host->symtabs)
		xp_symtab_index_add(&host->symtab_index, *table);
}

/* A table from a file stays, for the next domain of that name. */
void xp_host_forget_domain(struct xp_host *host, uint16_t id)
{
	for (size_t i = host->symtabs.count; i--;) {
		const struct xp_symtab *table = host->symtabs.items[i];
		const bool is_from_memory = table->kind == XP_SYMTAB_KERNEL_LIVE || table->kind == XP_SYMTAB_MODULES;

		if (is_from_memory && table->domain == id)
			remove_symtab(host, i);
	}
	index_symtabs_afresh(host);
	forget_notes(host, true, id);
	xp_host_remove_domain(host, id);
}

/* Whether a table is of a domain's modules, and a later one had taken its place by that time. */
static bool is_outdated(const struct xp_host *host, size_t index, uint64_t time)
{
	const struct xp_symtab *table = host->symtabs.items[index];

	if (table->kind != XP_SYMTAB_MODULES)
		return false;
	for (size_t i = index + 1; i < host->symtabs.count; i++) {
		const struct xp_symtab *later = host->symtabs.items[i];

		if (later->kind == XP_SYMTAB_MODULES && later->domain == table->domain && later->time <= time)
			return true;
	}
	return false;
}

void xp_host_forget_before(struct xp_host *host, uint64_t time)
{
	for (size_t i = host->symtabs.count; i--;)
		if (is_outdated(host, i, time))
			remove_symtab(host, i);
	index_symtabs_afresh(host);
	forget_notes(host, false, 0);
}
