/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbol tables, from files, from the running system and from recordings. */
#ifndef XP_SYMBOLS_H
#define XP_SYMBOLS_H

#include "base/base.h"

#define XP_MAX_MAP_SIZE ((size_t)256 << 20)
#define XP_IDENTITY_SIZE 132

enum xp_symtab_kind {
	XP_SYMTAB_XEN,
	XP_SYMTAB_KERNEL_FILE, /* may need a slide */
	XP_SYMTAB_KERNEL_LIVE, /* from the running kernel, at its real addresses */
	XP_SYMTAB_MODULES,     /* of a running kernel, at one time */
	XP_SYMTAB_VDSO,
	XP_SYMTAB_PROGRAM,
};

enum xp_symtab_flag {
	XP_SYMTAB_STRIPPED = 1 << 0,	/* it has only the symbols that it exports */
	XP_SYMTAB_DEBUG_ONLY = 1 << 1,	/* it has no code, and so no file offsets */
	XP_SYMTAB_RELOCATABLE = 1 << 2, /* a module: its symbols have no addresses */
	XP_SYMTAB_ARCHIVED = 1 << 3,	/* added by an archive, and so preferred */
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

struct xp_symtab {
	enum xp_symtab_kind kind;
	uint64_t id;		      /* in a recording */
	uint64_t since, time;	      /* modules: they changed between these times */
	uint64_t entry_pv, entry_hvm; /* Linux's system-call entries, or 0 */
	uint16_t domain;	      /* of a live kernel, of modules and of a program */
	unsigned int flags;
	uint64_t file_size;
	uint64_t text_address; /* of .text; not recorded */
	char *path;
	char *debug_path;		 /* of a separate debug file, or NULL; not recorded */
	char identity[XP_IDENTITY_SIZE]; /* "" for a text file */
	struct xp_buffer strings;
	XP_VECTOR(struct xp_symbol) symbols;
	XP_VECTOR(struct xp_code_range) code;
};

/* table.c */
enum xp_binding { XP_GLOBAL, XP_WEAK, XP_LOCAL, XP_BOUNDARY /* names nothing, but ends the symbol before it */ };

struct xp_symtab *xp_symtab_new(enum xp_symtab_kind kind, const char *path);
/* A size of 0 means: up to the next symbol. module is NULL or a name. */
bool xp_symtab_add(struct xp_symtab *table, uint64_t address, uint64_t size, enum xp_binding binding, const char *name,
		   const char *module);
void xp_symtab_finish(struct xp_symtab *table);
const struct xp_symbol *xp_symtab_find(const struct xp_symtab *table, uint64_t address);
/* The last to start at or below the address, wherever it ends. */
const struct xp_symbol *xp_symtab_before(const struct xp_symtab *table, uint64_t address);
/* Whether the address lies between the first and last of the image's own symbols. */
bool xp_symtab_spans(const struct xp_symtab *table, uint64_t address);
/* The link address of a place in a mapping, which has that size and begins at that offset of the file. */
bool xp_symtab_address_of(const struct xp_symtab *table, uint64_t offset, uint64_t size, uint64_t place,
			  uint64_t *address);
/* Whether nearly every function of a kernel's file starts where one of the running kernel's does. */
bool xp_is_same_kernel(const struct xp_symtab *file, const struct xp_symtab *live);
void xp_symtab_encode(const struct xp_symtab *table, struct xp_buffer *out);
/* NULL if it is out of memory, or else has failed the cursor. */
struct xp_symtab *xp_symtab_decode(struct xp_cursor *in);
void xp_symtab_free(struct xp_symtab *table);

static inline const char *xp_symtab_string(const struct xp_symtab *table, uint32_t offset)
{
	return (const char *)table->strings.data + offset;
}

/* root.c: every image is opened here. A root of NULL is the whole file system; any other is a jail. */
struct xp_sysroot;

/* The directory is looked up within outer. *root is NULL if that confines nothing. */
bool xp_sysroot_open(const struct xp_sysroot *outer, const char *directory, struct xp_sysroot **root,
		     struct xp_error *error);
void xp_sysroot_close(struct xp_sysroot *root);
/* Returns a descriptor of a regular file, or -1. */
int xp_image_open(const struct xp_sysroot *root, const char *path, struct xp_error *error);
/* A file at the top of a jail that has this build-id, after the first skip of them; or NULL. */
const char *xp_sysroot_find(struct xp_sysroot *root, const char *build_id, size_t skip);
/* Look below a directory for a file of this name, or for the module of this name. */
bool xp_search_tree(const struct xp_sysroot *root, const char *directory, const char *name, char found[PATH_MAX]);
bool xp_is_module_file(const char *path, const char *module);

/* image.c */
/* Its build-id in hex or, lacking one, "@" and its size and time. */
void xp_image_identity(int fd, char identity[XP_IDENTITY_SIZE]);
/* The build-id among ELF notes; "" if there is none. */
void xp_identity_in_notes(const uint8_t *notes, size_t size, char identity[XP_IDENTITY_SIZE]);
/* ELF, text or either of them compressed, told by content. */
struct xp_symtab *xp_symtab_load(enum xp_symtab_kind kind, struct xp_sysroot *root, const char *path,
				 struct xp_error *error);
/* Split "DOMAIN=FILE". */
bool xp_split_image_option(enum xp_option which, const char *option, char domain[256], const char **path,
			   struct xp_error *error);

static inline bool xp_is_build_id(const char *identity)
{
	return *identity && !strchr("@?~", *identity);
}

/* Whether two identities prove that they are of different builds. */
static inline bool xp_builds_differ(const char *a, const char *b)
{
	return xp_is_build_id(a) && xp_is_build_id(b) && strcmp(a, b) != 0;
}

/* unpack.c */
/* Open an image, and decompress it if it is gzip, xz, zstd, lz4 or a vmlinuz. */
int xp_image_open_unpacked(const struct xp_sysroot *root, const char *path, struct xp_error *error);
/* *out stays empty if the bytes are none of those. */
bool xp_unpack(const uint8_t *bytes, size_t size, size_t limit, struct xp_buffer *out);

/* debug_file.c: separate debug files. Each returns a descriptor and fills in found, or returns -1. */
int xp_open_by_build_id(struct xp_sysroot *root, const char *build_id, char found[PATH_MAX]);
int xp_open_debug_file(struct xp_sysroot *root, const struct xp_symtab *table, int image, char found[PATH_MAX]);

/* elf.c */
bool xp_symtab_read_elf(struct xp_symtab *table, struct xp_sysroot *root, int fd, struct xp_error *error);
/* Append a section's bytes. False if there is none of that name. */
bool xp_read_elf_section(int fd, const char *name, struct xp_buffer *content, uint64_t *address);
/* A new string, or NULL if the name is not a mangled one. */
char *xp_demangle(const char *name);

/* map.c */
enum xp_map_part { XP_MAP_CORE = 1 << 0, XP_MAP_MODULES = 1 << 1 };

/* A line of System.map, of nm's output or of kallsyms. */
struct xp_listed_symbol {
	uint64_t address, size;
	char type;
	const char *name, *module;
};

bool xp_symtab_add_listed(struct xp_symtab *table, const struct xp_listed_symbol *symbol);
bool xp_symtab_read_map(struct xp_symtab *table, const char *text, unsigned int parts, struct xp_error *error);

/* kallsyms.c: the compressed list inside a Linux kernel. visit may refuse, to end it. */
typedef bool xp_symbol_visitor(void *context, const struct xp_listed_symbol *symbol);

/* False if these bytes do not hold a whole one. They must start at a multiple of 8 in the kernel. */
bool xp_decode_kallsyms(const uint8_t *bytes, size_t size, xp_symbol_visitor *visit, void *context);

/* source_lines.c: DWARF's line tables. */
struct xp_source_lines;

/* NULL if the file has none. */
struct xp_source_lines *xp_source_lines_open(struct xp_sysroot *root, const char *path);
/* The path of the source, or NULL. */
const char *xp_source_line(struct xp_source_lines *lines, uint64_t linked, int *line);
/* Where a module's function lies among its lines. */
bool xp_source_lines_place(struct xp_source_lines *lines, const char *function, uint64_t *linked);
void xp_source_lines_close(struct xp_source_lines *lines);

#endif
