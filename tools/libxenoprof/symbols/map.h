/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of symbols in text: System.map, the output of nm, and /proc/kallsyms. */
#ifndef XP_SYMBOLS_MAP_H
#define XP_SYMBOLS_MAP_H

#include "symbols/symtab.h"

/* Which of a list's symbols to take: the kernel's own, and those of its modules. */
enum xp_map_part { XP_MAP_CORE = 1 << 0, XP_MAP_MODULES = 1 << 1 };

/* One line of a list. */
struct xp_listed_symbol {
	uint64_t address, size;
	char type; /* nm's letter */
	const char *name;
	const char *module; /* or NULL */
};

/* False if out of memory. */
bool xp_symtab_add_listed(struct xp_symtab *table, const struct xp_listed_symbol *symbol);
/* These two fill in a new table, and finish it. */
bool xp_symtab_read_map(struct xp_symtab *table, const char *text, unsigned int parts, struct xp_error *error);
bool xp_symtab_read_map_file(struct xp_symtab *table, int fd, struct xp_error *error);

#endif
