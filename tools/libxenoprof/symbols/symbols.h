/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbol tables, from files, from the running system and from recordings. */
#ifndef XP_SYMBOLS_H
#define XP_SYMBOLS_H

#include "base/base.h"

#define XP_MAX_MAP_SIZE ((size_t)256 << 20)
#define XP_IDENTITY_SIZE 132

enum xp_table_kind {
	XP_TABLE_XEN,
	XP_TABLE_KERNEL_FILE, /* may need a slide */
	XP_TABLE_KERNEL_LIVE, /* of the recording domain, at its real addresses */
	XP_TABLE_MODULES,     /* of the recording domain, at one time */
	XP_TABLE_VDSO,
	XP_TABLE_PROGRAM,
};

struct xp_symbol {
	uint64_t start, end;
	uint32_t name, module; /* in the table's strings; module 0 is the table's own image */
	uint32_t rank;	       /* while loading: the lowest of several aliases is kept */
};

/* Where the file's code lies when it is loaded at its link address. */
struct xp_code_range {
	uint64_t offset, address, size;
};

struct xp_table {
	enum xp_table_kind kind;
	uint64_t id;		      /* in a recording */
	uint64_t since, time;	      /* modules: they changed between these times */
	uint64_t entry_pv, entry_hvm; /* Linux's system-call entries, or 0 */
	char *path;
	char identity[XP_IDENTITY_SIZE]; /* "" for a text file */
	struct xp_buffer strings;
	XP_VECTOR(struct xp_symbol) symbols;
	XP_VECTOR(struct xp_code_range) code;
};

/* table.c */
enum xp_binding { XP_GLOBAL, XP_WEAK, XP_LOCAL, XP_BOUNDARY /* names nothing, but ends the symbol before it */ };

struct xp_table *xp_table_new(enum xp_table_kind kind, const char *path);
/* A size of 0 means: up to the next symbol. module is NULL or a name. */
bool xp_table_add(struct xp_table *table, uint64_t address, uint64_t size, enum xp_binding binding, const char *name,
		  const char *module);
void xp_table_finish(struct xp_table *table);
const struct xp_symbol *xp_table_find(const struct xp_table *table, uint64_t address);
/* Whether the address lies between the first and last of the image's own symbols. */
bool xp_table_spans(const struct xp_table *table, uint64_t address);
bool xp_table_address_of(const struct xp_table *table, uint64_t file_offset, uint64_t *address);
void xp_table_encode(const struct xp_table *table, struct xp_buffer *out);
/* NULL if it is out of memory, or else has failed the cursor. */
struct xp_table *xp_table_decode(struct xp_cursor *in);
void xp_table_free(struct xp_table *table);

static inline const char *xp_table_string(const struct xp_table *table, uint32_t offset)
{
	return (const char *)table->strings.data + offset;
}

/* image.c */
/* Every image is opened here. Returns a descriptor, or -1. */
int xp_image_open(const char *path, struct xp_error *error);
/* Its build-id in hex or, lacking one, "@" and its size and time. */
void xp_image_identity(int fd, char identity[XP_IDENTITY_SIZE]);
/* ELF or text, told by content. */
struct xp_table *xp_table_load(enum xp_table_kind kind, const char *path, struct xp_error *error);
/* Split "DOMAIN=FILE". */
bool xp_split_image_option(const char *option, char domain[256], const char **path, struct xp_error *error);

/* elf.c */
bool xp_table_read_elf(struct xp_table *table, int fd, struct xp_error *error);
/* Append a section's bytes. False if there is none of that name. */
bool xp_read_elf_section(const char *path, const char *name, struct xp_buffer *content, uint64_t *address);
/* A new string, or NULL if the name is not a mangled one. */
char *xp_demangle(const char *name);

/* map.c */
enum xp_map_part { XP_MAP_CORE = 1 << 0, XP_MAP_MODULES = 1 << 1 };

/* text is System.map, nm's output or kallsyms. */
bool xp_table_read_map(struct xp_table *table, const char *text, unsigned int parts, struct xp_error *error);

#endif
