/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The symbols that one file needs. A kernel's table has most of a megabyte, and a file of a series may use a hundred
 * of its functions. So such a file gets only those, a few at each flush, and still stands alone.
 */
#ifndef XP_CAPTURE_NEEDED_SYMBOLS_H
#define XP_CAPTURE_NEEDED_SYMBOLS_H

#include "host/host.h"

/* One that is all zero is empty. */
struct xp_needed_symbols {
	struct xp_interner addresses; /* that samples have had in Xen or in a kernel */
	size_t nr_looked_up;	      /* of those; set it to 0 when a table or a domain has changed */
	struct xp_interner written;   /* the tables and the symbols that the file has */
};

/* Of a sample that is not idle. */
void xp_need_symbols(struct xp_needed_symbols *needed, const struct xp_arch *arch, const struct xp_site *site);
/* Write those that the file lacks. */
void xp_write_needed_symbols(struct xp_needed_symbols *needed, const struct xp_host *host, struct xp_writer *writer);
void xp_needed_symbols_free(struct xp_needed_symbols *needed);

void xp_write_symtab(struct xp_writer *writer, const struct xp_symtab *table);

#endif
