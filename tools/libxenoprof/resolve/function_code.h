/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that a listing of one function needs: its bytes, its lines, and the names of what it calls. */
#ifndef XP_RESOLVE_FUNCTION_CODE_H
#define XP_RESOLVE_FUNCTION_CODE_H

#include "resolve/resolver.h"

/* A table, and how far the function's addresses are from those in it. */
struct xp_placed_symtab {
	const struct xp_symtab *symtab;
	uint64_t slide;
};

/* One that is all zero is empty. What it points to lasts as long as the resolver. */
struct xp_function_code {
	const struct xp_arch *arch;
	struct xp_code_bytes code;     /* empty if it was not found */
	const char *path;	       /* of the file that it came from; NULL if the recorder kept it */
	bool is_unverified;	       /* nothing shows that the file is of the build that ran */
	struct xp_source_lines *lines; /* or NULL */
	uint64_t lines_start;	       /* the function's address among those */
	struct xp_sysroot *sysroot;    /* in which its source may be */
	XP_VECTOR(struct xp_placed_symtab) symtabs;
};

/* Of the function that the request's address is in, which must have a symbol. */
void xp_resolve_code(struct xp_resolver *resolver, const struct xp_resolve_request *request,
		     struct xp_function_code *function);
/* symtab may be NULL. */
void xp_function_code_add_symtab(struct xp_function_code *function, const struct xp_symtab *symtab, uint64_t slide);
/* The function that has an address of its code, and how far into that it is; or NULL. */
const char *xp_function_code_target(const struct xp_function_code *function, uint64_t address, uint64_t *offset);
void xp_function_code_free(struct xp_function_code *function);

#endif
