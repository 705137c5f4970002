/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a host's symbol tables by what they are of. There may be one for each of many thousands of programs. */
#ifndef XP_HOST_SYMTAB_INDEX_H
#define XP_HOST_SYMTAB_INDEX_H

#include "symbols/symbols.h"

/* Some tables, in the order in which they came. */
struct xp_symtab_list {
	struct xp_symtab **items;
	size_t count, capacity;
};

/* It does not own the tables. One that is all zero is empty. */
struct xp_symtab_index {
	struct xp_interner keys;
	XP_VECTOR(struct xp_symtab_list) lists; /* as numbered by the keys */
};

/* False if out of memory. */
bool xp_symtab_index_add(struct xp_symtab_index *index, struct xp_symtab *table);
void xp_symtab_index_free(struct xp_symtab_index *index);

/* A list may be empty, but is never NULL. It holds until the next table is added. */

const struct xp_symtab_list *xp_symtabs_with_id(const struct xp_symtab_index *index, uint64_t id);
/* Not of programs. Xen and the vdso are of domain 0. Of kernels' files, only those of an archive name a domain. */
const struct xp_symtab_list *xp_symtabs_of(const struct xp_symtab_index *index, enum xp_symtab_kind kind,
					   uint16_t domain);
/* The partial tables of that build; or with an identity of NULL, the whole ones of any build. */
const struct xp_symtab_list *xp_symtabs_of_program(const struct xp_symtab_index *index, uint16_t domain,
						   const char *path, const char *identity);

#endif
