/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of functions that a Go program keeps for its own tracebacks, even when it is stripped. */
#ifndef XP_SYMBOLS_GO_H
#define XP_SYMBOLS_GO_H

#include "symbols/libelf.h"
#include "symbols/symtab.h"

/* Add all of them or none, to a table that is not finished. If they are all its text, it is no longer stripped. */
void xp_add_go_functions(struct xp_symtab *table, Elf *elf);

#endif
