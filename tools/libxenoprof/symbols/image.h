/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Images that the user names: Xen, kernels, modules and programs, or lists of their symbols. */
#ifndef XP_SYMBOLS_IMAGE_H
#define XP_SYMBOLS_IMAGE_H

#include "symbols/symtab.h"
#include "symbols/sysroot.h"

/* Of the DOMAIN in an option, with its NUL. */
#define XP_OPTION_DOMAIN_SIZE 256

/* Read an ELF file or a list of symbols, compressed or not. Its content tells which it is. */
struct xp_symtab *xp_symtab_load(enum xp_symtab_kind kind, struct xp_sysroot *sysroot, const char *path,
				 struct xp_error *error);
/* Split "DOMAIN=FILE" or "DOMAIN=DIR". */
bool xp_split_image_option(enum xp_option which, const char *option, char domain[XP_OPTION_DOMAIN_SIZE],
			   const char **path, struct xp_error *error);

#endif
