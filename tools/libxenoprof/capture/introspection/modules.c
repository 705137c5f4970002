// SPDX-License-Identifier: GPL-2.0-or-later
/* A guest's modules, and the symbols that its kernel keeps for each. */
#include <elf.h>

#include "capture/introspection/linux.h"

enum { MAX_MODULES = 4096, MAX_SYMBOLS = 1 << 20, MAX_NAME = 512, MODULE_LIVE = 0 };

void xp_guest_list_modules(struct xp_guest *guest, struct xp_buffer *list)
{
	uint64_t address = 0;

	for (int i = 0; i < MAX_MODULES &&
			(address = xp_guest_next(guest, guest->landmarks[XP_AT_MODULES], address, XP_MODULE_LIST));
	     i++) {
		struct xp_guest_module module = {
			address,
			xp_guest_member(guest, address, XP_MODULE_SYMBOLS),
			xp_guest_member(guest, address, XP_MODULE_ORC_IPS),
			xp_guest_member(guest, address, XP_MODULE_ORC),
			xp_guest_member(guest, address, XP_MODULE_ORC_COUNT),
			"",
		};

		xp_guest_string(guest, address + guest->members[XP_MODULE_NAME].offset, module.name,
				MIN(guest->members[XP_MODULE_NAME].size + 1UL, sizeof(module.name)));
		if (*module.name && xp_guest_member(guest, address, XP_MODULE_STATE) == MODULE_LIVE)
			xp_put(list, &module, sizeof(module));
	}
}

bool xp_guest_add_module_symbols(struct xp_guest *guest, const struct xp_guest_module *module, struct xp_symtab *table)
{
	const uint64_t symbols = xp_guest_member(guest, module->symbols, XP_SYMBOLS_TABLE),
		       count = xp_guest_member(guest, module->symbols, XP_SYMBOLS_COUNT);
	const uint64_t names = xp_guest_member(guest, module->symbols, XP_SYMBOLS_NAMES),
		       types = xp_guest_member(guest, module->symbols, XP_SYMBOLS_TYPES);
	Elf64_Sym symbol;

	for (uint64_t i = 0; i < count && symbols >> 63 && table->symbols.count < MAX_SYMBOLS &&
			     xp_space_read(&guest->space, 0, symbols + i * sizeof(symbol), &symbol, sizeof(symbol));
	     i++) {
		char name[MAX_NAME];

		xp_guest_string(guest, names + symbol.st_name, name, sizeof(name));

		/* An empty entry ends what is before it, and counts against the bound. */
		const char type = (char)(*name ? xp_guest_word(guest, types + i, 1) : 0);

		if (!xp_symtab_add_listed(table,
					  &(struct xp_listed_symbol){symbol.st_value, symbol.st_size,
								     (char)(type == 'a' || type == 'A' ? 0 : type),
								     name, module->name}))
			return false;
	}
	return true;
}
