/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Libraries that are loaded on first use. Each has a macro that lists its functions, as each(PREFIX, NAME).
 * One list makes both a struct's pointers, which are called NAME, and the table that fills them in.
 */
#ifndef XP_BASE_DYNAMIC_H
#define XP_BASE_DYNAMIC_H

#include "base/base.h"

/* A function of a library, and where its address goes in a struct. */
struct xp_import {
	const char *symbol;
	void *pointer;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): name is a field's. */
#define XP_IMPORT_FIELD(prefix, name) __typeof__(prefix##name) *name;
/* For the initialiser of an array of imports, where "functions" points to the struct. */
#define XP_IMPORT(prefix, name) {.symbol = #prefix #name, .pointer = &functions->name},
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * Load a library, or for NULL take this program, and fill in the pointers. It stays loaded, so a second call is cheap.
 * Returns NULL, or else the loader's reason for failing, which is valid until the next call.
 */
const char *xp_load_library(const char *file, const struct xp_import *imports, size_t count);

#endif
