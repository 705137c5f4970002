// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds each file's path and build, and takes its bytes from the guest's root if that has them, or else from its cache.
 */
#include <inttypes.h>

#include "capture/introspection/files.h"

/* The most that a guest's files may cost. */
enum { MAX_FILES = 4096, MAX_PAGES = 65536 };
/* The ranks of symbols, once their table is finished. One that is kept has its name and its code in the recording. */
enum { UNNEEDED, NEEDED, KEPT };

/* These three are page sources, whose context is the file. */
static void read_cache(void *context, uint64_t first, size_t count, uint8_t *pages, bool *is_read)
{
	const struct xp_guest_file *file = context;

	xp_guest_read_cached(file->files->guest, file->key.inode, first, count, pages, is_read);
}

static void read_vdso(void *context, uint64_t first, size_t count, uint8_t *pages, bool *is_read)
{
	const struct xp_guest_file *file = context;

	for (size_t i = 0; i < count; i++)
		is_read[i] =
			xp_space_read_kernel(&file->files->guest->space, file->key.inode + (first + i) * XP_PAGE_SIZE,
					     pages + i * XP_PAGE_SIZE, XP_PAGE_SIZE);
}

static void read_root(void *context, uint64_t first, size_t count, uint8_t *pages, bool *is_read)
{
	const struct xp_guest_file *file = context;
	const struct xp_guest_files *files = file->files;
	const uint64_t offset = first * XP_PAGE_SIZE;
	const size_t wanted = MIN(count * XP_PAGE_SIZE, file->key.size - offset);
	uint64_t size;
	const size_t given = files->read_root(files->context, file->path, offset, wanted, pages, &size);

	memset(is_read, given == wanted && size == file->key.size, count);
}

/* Its build-id, or else its size. */
static void open_image(const struct xp_guest_file *file, struct xp_sparse_image *image, char identity[XP_IDENTITY_SIZE])
{
	*identity = 0;
	if (xp_sparse_image_open(image, file->key.size))
		xp_sparse_image_build_id(image, identity);
	if (!*identity)
		snprintf(identity, XP_IDENTITY_SIZE, "~%" PRIu64, file->key.size);
}

/* Where the guest no longer has its first page, only its size can be compared, and that stays its identity. */
static void prefer_root(struct xp_guest_file *file)
{
	struct xp_sparse_image image = {.source = {.read = read_root, .context = file}};
	char identity[XP_IDENTITY_SIZE];

	open_image(file, &image, identity);
	if (image.elf && (!file->image.elf || !strcmp(identity, file->identity))) {
		xp_sparse_image_close(&file->image);
		file->image = image;
	} else {
		xp_sparse_image_close(&image);
	}
}

static void free_file(struct xp_guest_file *file)
{
	xp_cfi_file_close(file->tables);
	xp_symtab_free(file->symbols);
	xp_sparse_image_close(&file->image);
	free(file->sizes.items);
	free(file->untold.items);
	free(file->path);
	free(file);
}

static bool add_file(struct xp_guest_files *files, struct xp_guest_file *file)
{
	struct xp_guest_file **slot = xp_push(&files->items);

	if (!slot)
		return false;
	*slot = file;
	if (xp_intern(&files->keys, &file->key, sizeof(file->key)) != XP_NONE)
		return true;
	files->items.count--;
	return false;
}

static struct xp_guest_file *find_file(struct xp_guest_files *files, const struct xp_file_key *key)
{
	const uint32_t index = xp_intern_find(&files->keys, key, sizeof(*key));

	if (index >= files->items.count)
		return NULL;
	files->items.items[index]->is_used = true;
	return files->items.items[index];
}

static struct xp_guest_file *new_file(struct xp_guest_files *files, const struct xp_file_key *key, const char *path,
				      struct xp_page_source source)
{
	struct xp_guest_file *file = xp_alloc(sizeof(*file));

	if (!file)
		return NULL;
	*file = (struct xp_guest_file){.files = files, .key = *key, .path = xp_strdup(path), .is_used = true};
	if (!file->path || !add_file(files, file)) {
		free_file(file);
		return NULL;
	}
	file->image.source = (struct xp_page_source){.read = source.read, .context = file};
	open_image(file, &file->image, file->identity);
	return file;
}

struct xp_guest_file *xp_guest_file(struct xp_guest_files *files, uint64_t inode, uint64_t open_file)
{
	struct xp_guest *guest = files->guest;
	const struct xp_file_key key = {
		.inode = inode,
		.number = xp_guest_member(guest, inode, XP_INODE_NUMBER),
		.generation = xp_guest_member(guest, inode, XP_INODE_GENERATION),
		.size = xp_guest_member(guest, inode, XP_INODE_SIZE),
		.seconds = xp_guest_member(guest, inode, XP_INODE_SECONDS),
		.nanoseconds = xp_guest_member(guest, inode, XP_INODE_NANOSECONDS),
	};
	struct xp_guest_file *file = find_file(files, &key);
	char storage[PATH_MAX];

	if (file || !key.size)
		return file;

	const char *path = guest->page_struct_size ? xp_guest_inode_path(guest, inode, storage) : NULL;

	if (!path && open_file)
		path = xp_guest_file_path(guest, open_file, storage);
	if (!path)
		return NULL;
	file = new_file(files, &key, path, (struct xp_page_source){.read = read_cache});
	if (file && files->read_root)
		prefer_root(file);
	return file;
}

static struct xp_file_key key_of_vdso(struct xp_guest *guest, bool is_32bit)
{
	const uint64_t *addresses = guest->addresses;
	const uint64_t image = addresses[is_32bit ? XP_AT_VDSO_32 : XP_AT_VDSO];

	if (!image && !is_32bit)
		return (struct xp_file_key){.inode = addresses[XP_AT_VDSO_START],
					    .size = addresses[XP_AT_VDSO_END] - addresses[XP_AT_VDSO_START]};
	return (struct xp_file_key){
		.inode = xp_guest_member(guest, image, XP_VDSO_DATA),
		.size = xp_guest_member(guest, image, XP_VDSO_SIZE),
	};
}

struct xp_guest_file *xp_guest_vdso(struct xp_guest_files *files, bool is_32bit)
{
	const struct xp_file_key key = key_of_vdso(files->guest, is_32bit);
	struct xp_guest_file *file = find_file(files, &key);

	if (file || !key.size || key.size > XP_MAX_VDSO_SIZE)
		return file;
	return new_file(files, &key, "[vdso]", (struct xp_page_source){.read = read_vdso});
}

const struct xp_cfi_file *xp_guest_file_tables(struct xp_guest_file *file)
{
	if (!file->has_tried_tables && file->image.elf)
		file->tables = xp_sparse_image_tables(&file->image);
	file->has_tried_tables = true;
	return file->tables;
}

const struct xp_frame_size *xp_guest_file_frame_size(struct xp_guest_file *file, uint64_t offset)
{
	if (!file->has_tried_sizes && file->image.elf)
		file->sizes_offset =
			xp_sparse_image_frame_sizes(&file->image, file->files->guest->space.arch, &file->sizes);
	file->has_tried_sizes = true;
	return xp_frame_size_at(&file->sizes, offset - file->sizes_offset);
}

static void forget_needs(struct xp_symtab *symbols)
{
	xp_each (symbol, &symbols->symbols)
		symbol->rank = UNNEEDED;
}

static bool read_symbols(struct xp_guest_file *file)
{
	if (file->symbols || !file->image.elf)
		return file->symbols != NULL;
	file->symbols = xp_symtab_new(XP_SYMTAB_PROGRAM, file->path);
	if (!file->symbols)
		return false;
	memcpy(file->symbols->identity, file->identity, sizeof(file->identity));
	xp_sparse_image_symbols(&file->image, file->symbols);
	forget_needs(file->symbols);
	return true;
}

/* As xp_symtab_find(), for a caller that will change its rank. */
static struct xp_symbol *find_symbol(struct xp_symtab *table, uint64_t address)
{
	const struct xp_symbol *found = xp_symtab_find(table, address);

	return found ? &table->symbols.items[found - table->symbols.items] : NULL;
}

/* NULL if it has none there. */
static struct xp_symbol *function_at(struct xp_guest_file *file, uint64_t offset)
{
	uint64_t address;

	if (!xp_symtab_address_of(file->symbols, offset, 1, 0, &address))
		return NULL;
	if (!file->latest || address < file->latest->start || address >= file->latest->end)
		file->latest = find_symbol(file->symbols, address);
	return file->latest;
}

static void need_symbol(struct xp_guest_file *file, struct xp_symbol *symbol)
{
	if (!symbol || symbol->rank != UNNEEDED)
		return;

	struct xp_symbol *slot = xp_push(&file->untold);

	if (!slot)
		return;
	*slot = *symbol;
	symbol->rank = NEEDED;
	file->has_news = true;
}

/* Returns it, or NULL. */
static struct xp_symbol *need_function_at(struct xp_guest_file *file, uint64_t offset)
{
	if (!read_symbols(file))
		return NULL;
	if (!file->is_told)
		file->has_news = true;

	struct xp_symbol *function = function_at(file, offset);

	need_symbol(file, function);
	return function;
}

void xp_guest_file_need_name(struct xp_guest_file *file, uint64_t offset)
{
	need_function_at(file, offset);
}

/* Nothing is disassembled here, so every byte is tried. A wrong guess costs only a name that is never used. */
static void need_callees(struct xp_guest_file *file, const uint8_t *bytes, size_t size, uint64_t address)
{
	const struct xp_arch *arch = file->files->guest->space.arch;

	for (size_t i = 0; arch && arch->guess_branch_target && i < size; i++) {
		const uint64_t target = arch->guess_branch_target(bytes + i, size - i, address + i);

		if (target)
			need_symbol(file, find_symbol(file->symbols, target));
	}
}

static void keep_function(struct xp_guest_file *file, const struct xp_symbol *function, struct xp_buffer *facts)
{
	const uint64_t size = function->end - function->start;
	struct xp_buffer text = {0};
	uint64_t first, left;

	if (!xp_sparse_image_place(&file->image, function->start, &first, &left) || left < size)
		return;
	if (!xp_sparse_image_load(&file->image, first, size))
		return;

	struct xp_fact fact = {
		.code = {.owner = XP_CODE_OF_FILE,
			 .address = function->start,
			 .is_32bit = gelf_getclass(file->image.elf) == ELFCLASS32},
		.texts = {[XP_FACT_CODE_PATH] = file->path, [XP_FACT_CODE_IDENTITY] = file->identity},
	};

	xp_set_code_bytes(&fact, file->image.bytes + first, size, &text);
	xp_fact_encode(&fact, facts);
	need_callees(file, file->image.bytes + first, size, function->start);
	xp_buffer_free(&text);
}

void xp_guest_file_note_sample(struct xp_guest_file *file, uint64_t offset, struct xp_buffer *facts)
{
	struct xp_symbol *function = need_function_at(file, offset);

	if (!function || function->rank != NEEDED)
		return;
	if (!xp_heat_add(&file->files->heat, (uintptr_t)file, function->start, function->end - function->start, false))
		return;
	function->rank = KEPT;
	keep_function(file, function, facts);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct xp_symbol *a = left;
	const struct xp_symbol *b = right;

	return XP_ORDER(a->start, b->start);
}

void xp_guest_files_tell(struct xp_guest_files *files, struct xp_buffer *out)
{
	xp_each (item, &files->items) {
		struct xp_guest_file *file = *item;

		if (!file->has_news)
			continue;

		struct xp_symtab piece = *file->symbols;

		xp_sort(&file->untold, compare_symbols);
		piece.symbols.items = file->untold.items;
		piece.symbols.count = file->untold.count;
		xp_symtab_encode(&piece, out);
		file->untold.count = 0;
		file->has_news = false;
		file->is_told = true;
	}
}

bool xp_guest_files_are_full(const struct xp_guest_files *files)
{
	size_t nr_pages = 0;

	xp_each (file, &files->items) {
		nr_pages += (*file)->image.nr_pages;
		if ((*file)->symbols)
			nr_pages += (*file)->symbols->strings.size / XP_PAGE_SIZE;
	}
	return files->items.count > MAX_FILES || nr_pages > MAX_PAGES;
}

void xp_guest_files_forget(struct xp_guest_files *files, bool all)
{
	const __typeof__(files->items) before = files->items;

	memset(&files->items, 0, sizeof(files->items));
	xp_interner_free(&files->keys);
	xp_heat_clear(&files->heat);
	xp_each (item, &before) {
		struct xp_guest_file *file = *item;

		if (all || !file->is_used || !add_file(files, file)) {
			free_file(file);
			continue;
		}
		file->is_used = false;
		file->is_told = false;
		if (file->symbols)
			forget_needs(file->symbols);
	}
	free(before.items);
}
