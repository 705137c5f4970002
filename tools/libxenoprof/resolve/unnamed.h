/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why an address has no function's name. Advice to the user follows from this, and from nothing else. */
#ifndef XP_RESOLVE_UNNAMED_H
#define XP_RESOLVE_UNNAMED_H

enum xp_unnamed {
	XP_UNNAMED_UNEXPLAINED, /* or it has one */
	XP_UNNAMED_NO_ADDRESS,	/* the sample was only counted */
	XP_UNNAMED_UNLISTED,	/* likewise, as its domain was not asked for */
	XP_UNNAMED_WRONG_BUILD, /* only another build of its file was found */
	XP_UNNAMED_NO_FUNCTION, /* all the symbols that there are leave it out */

	/* In Xen or a kernel. */
	XP_UNNAMED_NO_TABLE,	  /* there is no symbol table at all */
	XP_UNNAMED_NO_KALLSYMS,	  /* the recorder's own kernel hid its table, though from root */
	XP_UNNAMED_NOT_ROOT,	  /* it hid that from a recorder that was not root */
	XP_UNNAMED_UNPLACED,	  /* there is a table, but nothing shows where that kernel lay */
	XP_UNNAMED_OUTSIDE_TABLE, /* it lies outside the kernel's file, as modules do */

	/* In a guest. */
	XP_UNNAMED_NOT_INTROSPECTED,
	XP_UNNAMED_INTROSPECTION_FAILED,

	/* In a program. */
	XP_UNNAMED_NO_MAPPING,	  /* it is not known what the process had mapped there */
	XP_UNNAMED_GENERATED,	  /* the program made that code, and no perf map names it */
	XP_UNNAMED_NO_GUEST_ROOT, /* its file is a guest's, and there was nowhere to look for it */
	XP_UNNAMED_FILE_MISSING,  /* its file was looked for, and not found */
	XP_UNNAMED_STRIPPED,
	XP_NR_UNNAMED,
};

#endif
