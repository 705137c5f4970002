/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stubs through which a program calls its libraries. No list of symbols has them. */
#ifndef XP_SYMBOLS_PLT_H
#define XP_SYMBOLS_PLT_H

#include "symbols/libelf.h"
#include "symbols/symtab.h"

/* Add each as NAME@plt, to a table that is not finished. An ifunc's is named after what the table has already. */
void xp_add_plt_stubs(struct xp_symtab *table, Elf *elf);

#endif
