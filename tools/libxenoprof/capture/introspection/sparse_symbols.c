// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of a sparse image: all of them if its symbol table can be had, and else those that it exports. */
#include "capture/introspection/sparse_image.h"
#include "symbols/libelf.h"

enum { MAX_SYMBOLS = 1 << 21, MAX_NAME_SIZE = 4096, MAX_NAMES_SIZE = 128 << 20, MAX_DYNAMIC_SIZE = 4096 };

/* Where a list of symbols and their names lie in the file. */
struct list {
	uint64_t symbols, count;
	uint64_t names, names_size;
};

/* The link addresses that the dynamic section gives, or 0. */
struct dynamic {
	uint64_t symbols, names, names_size, hash, gnu_hash;
};

/* The start of a DT_GNU_HASH table. The filter, the buckets and the chains follow. */
struct gnu_hash {
	uint32_t nr_buckets, first_symbol, filter_words, filter_shift;
};

/* NULL unless all of it is there. */
static Elf_Data *load_array(struct xp_sparse_image *image, uint64_t offset, uint64_t size, Elf_Type type)
{
	if (offset % gelf_fsize(image->elf, ELF_T_ADDR, 1, EV_CURRENT) || !xp_sparse_image_load(image, offset, size))
		return NULL;
	return elf_getdata_rawchunk(image->elf, (int64_t)offset, size, type);
}

static enum xp_binding binding_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL)
		return XP_GLOBAL;
	return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? XP_WEAK : XP_LOCAL;
}

/* One with no size would reach to the next, which may be missing. */
static bool is_function(const GElf_Sym *symbol)
{
	const unsigned int type = GELF_ST_TYPE(symbol->st_info);

	return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF && symbol->st_size;
}

static void add_function(struct xp_symtab *table, const GElf_Sym *symbol, const char *names, uint64_t names_size)
{
	char name[MAX_NAME_SIZE];

	if (symbol->st_name >= names_size)
		return;

	const size_t length = strnlen(names + symbol->st_name, MIN(names_size - symbol->st_name, sizeof(name) - 1));

	memcpy(name, names + symbol->st_name, length);
	name[length] = 0;
	/* Leave out the version in "memcpy@GLIBC_2.14". */
	name[strcspn(name, "@")] = 0;
	if (*name)
		xp_symtab_add(table, symbol->st_value, symbol->st_size, binding_of(symbol), name, NULL);
}

/* A list of which a page is missing would give names that are cut. */
static bool add_list(struct xp_sparse_image *image, const struct list *list, struct xp_symtab *table)
{
	if (!list->count || list->count > MAX_SYMBOLS)
		return false;

	const uint64_t size = gelf_fsize(image->elf, ELF_T_SYM, list->count, EV_CURRENT);
	Elf_Data *symbols = load_array(image, list->symbols, size, ELF_T_SYM);
	GElf_Sym symbol;

	if (!symbols || !xp_sparse_image_load(image, list->names, list->names_size))
		return false;
	for (int i = 0; table->strings.size < MAX_NAMES_SIZE && gelf_getsym(symbols, i, &symbol); i++)
		if (is_function(&symbol))
			add_function(table, &symbol, (const char *)image->bytes + list->names, list->names_size);
	return true;
}

static bool add_symbol_table(struct xp_sparse_image *image, struct xp_symtab *table)
{
	GElf_Shdr symbols, names;

	if (!xp_sparse_image_section(image, ".symtab", &symbols) || !xp_sparse_image_section(image, ".strtab", &names))
		return false;

	const struct list list = {
		.symbols = symbols.sh_offset,
		.count = symbols.sh_size / gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT),
		.names = names.sh_offset,
		.names_size = names.sh_size,
	};

	return add_list(image, &list, table);
}

static struct dynamic read_dynamic(struct xp_sparse_image *image)
{
	struct dynamic dynamic = {0};
	GElf_Phdr segment;
	GElf_Dyn entry;
	int index = 0;

	if (!xp_elf_next_segment(image->elf, PT_DYNAMIC, &index, &segment))
		return dynamic;

	Elf_Data *entries = load_array(image, segment.p_offset, MIN(segment.p_filesz, MAX_DYNAMIC_SIZE), ELF_T_DYN);

	for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == DT_SYMTAB)
			dynamic.symbols = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRTAB)
			dynamic.names = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRSZ)
			dynamic.names_size = entry.d_un.d_val;
		else if (entry.d_tag == DT_HASH)
			dynamic.hash = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_GNU_HASH)
			dynamic.gnu_hash = entry.d_un.d_ptr;
	}
	return dynamic;
}

static bool read_word(struct xp_sparse_image *image, uint64_t offset, uint64_t index, uint32_t *word)
{
	const uint64_t at = offset + index * sizeof(*word);

	if (!xp_sparse_image_load(image, at, sizeof(*word)))
		return false;
	*word = (uint32_t)xp_load(image->bytes + at, sizeof(*word));
	return true;
}

/* The last symbol ends the chain that begins last. A chain ends at an odd word. */
static uint64_t count_by_gnu_hash(struct xp_sparse_image *image, uint64_t offset)
{
	struct gnu_hash head;
	uint32_t last = 0;
	uint32_t word;

	if (!xp_sparse_image_load(image, offset, sizeof(head)))
		return 0;
	memcpy(&head, image->bytes + offset, sizeof(head));

	const uint64_t buckets =
		offset + sizeof(head) + gelf_fsize(image->elf, ELF_T_ADDR, head.filter_words, EV_CURRENT);

	for (uint32_t i = 0; i < MIN(head.nr_buckets, MAX_SYMBOLS); i++) {
		if (!read_word(image, buckets, i, &word))
			return 0;
		last = MAX(last, word);
	}
	for (; last >= head.first_symbol && last < MAX_SYMBOLS; last++) {
		if (!read_word(image, buckets, (uint64_t)head.nr_buckets + last - head.first_symbol, &word))
			return 0;
		if (word & 1)
			return last + 1U;
	}
	return 0;
}

/* Only a hash table says how many there are. The second word of the older kind is their count. */
static uint64_t count_exports(struct xp_sparse_image *image, const struct dynamic *dynamic)
{
	uint64_t offset, left;
	uint32_t count;

	if (dynamic->hash && xp_sparse_image_place(image, dynamic->hash, &offset, &left))
		return read_word(image, offset, 1, &count) ? count : 0;
	if (dynamic->gnu_hash && xp_sparse_image_place(image, dynamic->gnu_hash, &offset, &left))
		return count_by_gnu_hash(image, offset);
	return 0;
}

static void add_exports(struct xp_sparse_image *image, struct xp_symtab *table)
{
	const struct dynamic dynamic = read_dynamic(image);
	struct list list = {.count = count_exports(image, &dynamic), .names_size = dynamic.names_size};
	uint64_t left;

	if (xp_sparse_image_place(image, dynamic.symbols, &list.symbols, &left) &&
	    xp_sparse_image_place(image, dynamic.names, &list.names, &left))
		add_list(image, &list, table);
}

void xp_sparse_image_symbols(struct xp_sparse_image *image, struct xp_symtab *table)
{
	GElf_Phdr segment;

	for (int index = 0; xp_elf_next_segment(image->elf, PT_LOAD, &index, &segment);) {
		struct xp_code_range *range = segment.p_flags & PF_X ? xp_push(&table->code) : NULL;

		if (range)
			*range = (struct xp_code_range){
				.offset = segment.p_offset,
				.address = segment.p_vaddr,
				.size = segment.p_filesz,
			};
	}
	table->file_size = image->size;
	if (!add_symbol_table(image, table)) {
		table->flags |= XP_SYMTAB_STRIPPED;
		add_exports(image, table);
	}
	xp_symtab_finish(table);
}
