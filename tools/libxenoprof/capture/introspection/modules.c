// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists a guest's modules, and reads the symbols that its kernel keeps for each. */
#include <elf.h>

#include "capture/introspection/linux.h"
#include "symbols/map.h"

enum { MAX_MODULES = 4096, MAX_SYMBOLS = 1 << 20, MAX_NAME_SIZE = 512 };
/* Of Linux's enum module_state. */
enum { MODULE_STATE_LIVE = 0 };

static void add_module(struct xp_guest *guest, uint64_t address, struct xp_buffer *list)
{
	const struct xp_member_place *name = &guest->members[XP_MODULE_NAME];
	struct xp_guest_module module = {
		.address = address,
		.symbols = xp_guest_member(guest, address, XP_MODULE_SYMBOLS),
		.orc_ips = xp_guest_member(guest, address, XP_MODULE_ORC_IPS),
		.orc = xp_guest_member(guest, address, XP_MODULE_ORC),
		.orc_count = xp_guest_member(guest, address, XP_MODULE_ORC_COUNT),
	};

	xp_guest_string(guest, address + name->offset, module.name, MIN((size_t)name->size + 1, sizeof(module.name)));
	if (*module.name && xp_guest_member(guest, address, XP_MODULE_STATE) == MODULE_STATE_LIVE)
		xp_put(list, &module, sizeof(module));
}

void xp_guest_list_modules(struct xp_guest *guest, struct xp_buffer *list)
{
	uint64_t address = 0;

	if (!guest->addresses[XP_AT_MODULES])
		guest->addresses[XP_AT_MODULES] = xp_guest_find_module_list(guest);
	for (int i = 0; i < MAX_MODULES; i++) {
		address = xp_guest_next(guest, guest->addresses[XP_AT_MODULES], address, XP_MODULE_LIST);
		if (!address)
			break;
		add_module(guest, address, list);
	}
}

/*
 * The symbol's letter, as nm has it. One that names nothing gets 0, and so becomes a boundary. Every symbol must enter
 * the table, since it is the table's size that bounds the work.
 */
static char read_type(struct xp_guest *guest, uint64_t address, const char *name)
{
	if (!*name)
		return 0;

	const char type = (char)xp_guest_word(guest, address, sizeof(type));

	if (type == 'a' || type == 'A')
		return 0;
	return type;
}

bool xp_guest_add_module_symbols(struct xp_guest *guest, const struct xp_guest_module *module, struct xp_symtab *table)
{
	const uint64_t symbols = xp_guest_member(guest, module->symbols, XP_SYMBOLS_TABLE);
	const uint64_t count = xp_guest_member(guest, module->symbols, XP_SYMBOLS_COUNT);
	const uint64_t names = xp_guest_member(guest, module->symbols, XP_SYMBOLS_NAMES);
	const uint64_t types = xp_guest_member(guest, module->symbols, XP_SYMBOLS_TYPES);

	for (uint64_t i = 0; i < count && table->symbols.count < MAX_SYMBOLS; i++) {
		char name[MAX_NAME_SIZE];
		Elf64_Sym symbol;

		if (!xp_space_read_kernel(&guest->space, symbols + i * sizeof(symbol), &symbol, sizeof(symbol)))
			break;
		xp_guest_string(guest, names + symbol.st_name, name, sizeof(name));

		const struct xp_listed_symbol listed = {
			.address = symbol.st_value,
			.size = symbol.st_size,
			.type = read_type(guest, types + i, name),
			.name = name,
			.module = module->name,
		};

		if (!xp_symtab_add_listed(table, &listed))
			return false;
	}
	return true;
}
