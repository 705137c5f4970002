/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A symbol table: an image's functions, sorted by address, of which no two overlap. */
#ifndef XP_SYMBOLS_SYMTAB_H
#define XP_SYMBOLS_SYMTAB_H

#include "symbols/identity.h"

/* Whose functions a table has. Recordings keep these numbers. */
enum xp_symtab_kind {
	XP_SYMTAB_XEN,
	XP_SYMTAB_KERNEL_FILE, /* may need a slide */
	XP_SYMTAB_KERNEL_LIVE, /* from the running kernel, at its real addresses */
	XP_SYMTAB_MODULES,     /* of a running kernel, at one time */
	XP_SYMTAB_VDSO,
	XP_SYMTAB_PROGRAM,
};

/* What is special about a table or its file. Recordings keep these too. */
enum xp_symtab_flag {
	XP_SYMTAB_STRIPPED = 1 << 0,	/* it has only the symbols that it exports */
	XP_SYMTAB_DEBUG_ONLY = 1 << 1,	/* it has no code, and so no file offsets */
	XP_SYMTAB_RELOCATABLE = 1 << 2, /* a module: its symbols have no addresses */
	XP_SYMTAB_ARCHIVED = 1 << 3,	/* added by an archive, and so preferred */
	XP_SYMTAB_PARTIAL = 1 << 4,	/* it has only some symbols; other pieces with its id have more */
};

/* One function. */
struct xp_symbol {
	uint64_t start, end;
	uint32_t name, module; /* in the table's strings; module 0 is the table's own image */
	uint32_t rank;	       /* while loading: of several aliases, the one of lowest rank is kept */
};

/* Where a piece of the file's code lies when it is loaded at its link address. */
struct xp_code_range {
	uint64_t offset, address, size;
};

/* The functions of one image, and where they came from. */
struct xp_symtab {
	enum xp_symtab_kind kind;
	uint64_t id;		      /* in a recording */
	uint64_t since, time;	      /* modules: they changed between these times */
	uint64_t entry_pv, entry_hvm; /* Linux's system-call entries, or 0; on Arm the second is the end of its text */
	uint16_t domain;	      /* of a live kernel, of modules and of a program */
	unsigned int flags;	      /* enum xp_symtab_flag */
	uint64_t file_size;
	uint64_t text_address; /* of .text; not recorded */
	uint64_t text_end;     /* these two while loading */
	bool is_arm_linux;
	bool has_lines; /* its own file does; not recorded */
	char *path;
	char *debug_path;		 /* of a separate debug file, or NULL; not recorded */
	char identity[XP_IDENTITY_SIZE]; /* "" for a text file */
	struct xp_buffer strings;
	XP_VECTOR(struct xp_symbol) symbols;
	XP_VECTOR(struct xp_code_range) code;
};

/* A symbol's binding, as in ELF. A boundary names nothing, but ends the function before it. */
enum xp_binding { XP_GLOBAL, XP_WEAK, XP_LOCAL, XP_BOUNDARY };

/* To build a table, add its symbols in any order and then finish it. */
struct xp_symtab *xp_symtab_new(enum xp_symtab_kind kind, const char *path);
/* A size of 0 means: up to the next symbol. module is NULL or a name. False if out of memory. */
bool xp_symtab_add(struct xp_symtab *table, uint64_t address, uint64_t size, enum xp_binding binding, const char *name,
		   const char *module);
void xp_symtab_finish(struct xp_symtab *table);
/* Append a symbol as it is, with these names. For a table that was finished before it was stored. */
bool xp_symtab_append(struct xp_symtab *table, struct xp_symbol symbol, const char *name, const char *module);
/* Append the symbols of another piece of the same table, which then needs sorting. False if out of memory. */
bool xp_symtab_append_piece(struct xp_symtab *table, const struct xp_symtab *piece);
void xp_symtab_free(struct xp_symtab *table);

/* The function that holds the address, or NULL. */
const struct xp_symbol *xp_symtab_find(const struct xp_symtab *table, uint64_t address);
/* The last to start at or below the address, wherever it ends. */
const struct xp_symbol *xp_symtab_before(const struct xp_symtab *table, uint64_t address);
/* Whether the address lies between the first and last of the image's own symbols. */
bool xp_symtab_spans(const struct xp_symtab *table, uint64_t address);
/* The link address of a place in a mapping, which has that size and begins at that offset of the file. */
bool xp_symtab_address_of(const struct xp_symtab *table, uint64_t offset, uint64_t size, uint64_t place,
			  uint64_t *address);
/* By their build-ids or, lacking those, by whether nearly all the file's functions start where the live ones do. */
bool xp_is_same_kernel(const struct xp_symtab *file, const struct xp_symtab *live);

/* A finished table as the bytes that a recording keeps. */
void xp_symtab_encode(const struct xp_symtab *table, struct xp_buffer *out);
/* NULL if it is out of memory, or else has failed the cursor. */
struct xp_symtab *xp_symtab_decode(struct xp_cursor *in);

/* Whether it is Xen's or a kernel's. */
static inline bool xp_is_booted(const struct xp_symtab *table)
{
	return table->kind == XP_SYMTAB_XEN || table->kind == XP_SYMTAB_KERNEL_FILE ||
	       table->kind == XP_SYMTAB_KERNEL_LIVE;
}

static inline const char *xp_symtab_string(const struct xp_symtab *table, uint32_t offset)
{
	return (const char *)table->strings.data + offset;
}

#endif
