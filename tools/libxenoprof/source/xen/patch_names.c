// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks Xen for the names of the addresses that lie outside its own image. */
#include "source/xen/patch_names.h"
#include "source/xen/device.h"

/* A released extension or driver refuses, and the address then has no name. */
static void ask(int device, uint64_t address, struct xp_sink *sink)
{
	struct xenoprof_ioc_call call = {.op.u.symbol.address = address};
	struct xenoprof_symbol *symbol = &call.op.u.symbol;
	char image[sizeof(symbol->patch) + sizeof(".livepatch")];

	if (!xp_device_call(device, XENOPROF_OP_get_symbol, &call, NULL))
		return;

	snprintf(image, sizeof(image), "%s.livepatch", symbol->patch);

	/* Xen writes a static function as FILE#NAME. */
	char *file_end = strrchr(symbol->name, '#');
	const struct xp_patch_symbol function = {
		.start = symbol->address,
		.end = symbol->address + symbol->size,
		.name = file_end ? file_end + 1 : symbol->name,
		.image = image,
	};
	const struct xp_fact fact = xp_patch_symbol_fact(&function);

	if (!xp_patch_symbols_have(&sink->host.patch_symbols, &fact))
		xp_emit_fact(sink, &fact);
}

/* A function that is known is asked about once for all its addresses: the patch may have been replaced. */
static bool is_new_question(struct xp_patch_names *names, uint64_t address, const struct xp_host *host)
{
	const struct xp_patch_symbol *known = xp_patch_symbols_find(&host->patch_symbols, address);
	const uint64_t question = known ? known->start : address;
	const size_t nr_asked = names->asked.entries.count;

	return xp_intern(&names->asked, &question, sizeof(question)) == nr_asked;
}

void xp_name_patch_frames(struct xp_patch_names *names, const struct xp_site *site, struct xp_sink *sink)
{
	for (unsigned int i = 0; names->xen && i < site->nr_xen; i++) {
		const uint64_t address = site->frames[i] - (i ? xp_host_arch(&sink->host)->call_site_offset : 0);
		uint64_t *within = &names->within[(address * XP_HASH_FACTOR >> 32) % XP_COUNT(names->within)];

		if (!site->frames[i] || address == *within)
			continue;
		if (xp_symtab_spans(names->xen, address))
			*within = address;
		else if (is_new_question(names, address, &sink->host))
			ask(names->device, address, sink);
	}
}

void xp_patch_names_forget(struct xp_patch_names *names)
{
	xp_interner_free(&names->asked);
}
