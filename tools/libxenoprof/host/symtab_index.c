// SPDX-License-Identifier: GPL-2.0-or-later
/* Each table is in two lists: that of its id, and that of its subject. */
#include "host/symtab_index.h"

/* In place of an enum xp_symtab_kind. */
#define BY_ID UINT64_MAX

/* What the tables of one list have in common. */
struct subject {
	uint64_t kind;
	uint64_t number;	     /* a domain, or an id */
	const char *path, *identity; /* or NULL */
};

static struct xp_buffer key_of(struct subject subject)
{
	struct xp_buffer key = {0};

	xp_put(&key, &subject, offsetof(struct subject, path));
	if (subject.path)
		xp_put_string(&key, subject.path);
	if (subject.identity)
		xp_put_string(&key, subject.identity);
	return key;
}

static bool add(struct xp_symtab_index *index, struct subject subject, struct xp_symtab *table)
{
	struct xp_buffer key = key_of(subject);
	const uint32_t number = key.failed ? XP_NONE : xp_intern(&index->keys, key.data, key.size);

	xp_buffer_free(&key);
	if (number == XP_NONE || !xp_resize(&index->lists, index->keys.entries.count))
		return false;

	struct xp_symtab **slot = xp_push(&index->lists.items[number]);

	if (slot)
		*slot = table;
	return slot;
}

bool xp_symtab_index_add(struct xp_symtab_index *index, struct xp_symtab *table)
{
	struct subject subject = {.kind = table->kind, .number = table->domain};

	if (!add(index, (struct subject){.kind = BY_ID, .number = table->id}, table))
		return false;
	if (table->kind == XP_SYMTAB_KERNEL_FILE && !(table->flags & XP_SYMTAB_ARCHIVED))
		return true;
	if (table->kind == XP_SYMTAB_XEN || table->kind == XP_SYMTAB_VDSO)
		subject.number = 0;
	if (table->kind == XP_SYMTAB_PROGRAM) {
		subject.path = table->path;
		subject.identity = table->flags & XP_SYMTAB_PARTIAL ? table->identity : NULL;
	}
	return add(index, subject, table);
}

void xp_symtab_index_free(struct xp_symtab_index *index)
{
	xp_each (list, &index->lists)
		free((void *)list->items);
	free(index->lists.items);
	xp_interner_free(&index->keys);
	*index = (struct xp_symtab_index){0};
}

static const struct xp_symtab_list *find_key(const struct xp_symtab_index *index, const void *key, size_t size)
{
	static const struct xp_symtab_list none;
	const uint32_t number = key ? xp_intern_find(&index->keys, key, size) : XP_NONE;

	return number < index->lists.count ? &index->lists.items[number] : &none;
}

const struct xp_symtab_list *xp_symtabs_with_id(const struct xp_symtab_index *index, uint64_t id)
{
	return find_key(index, &(struct subject){.kind = BY_ID, .number = id}, offsetof(struct subject, path));
}

const struct xp_symtab_list *xp_symtabs_of(const struct xp_symtab_index *index, enum xp_symtab_kind kind,
					   uint16_t domain)
{
	return find_key(index, &(struct subject){.kind = kind, .number = domain}, offsetof(struct subject, path));
}

const struct xp_symtab_list *xp_symtabs_of_program(const struct xp_symtab_index *index, uint16_t domain,
						   const char *path, const char *identity)
{
	struct xp_buffer key = key_of(
		(struct subject){.kind = XP_SYMTAB_PROGRAM, .number = domain, .path = path, .identity = identity});
	const struct xp_symtab_list *list = find_key(index, key.failed ? NULL : key.data, key.size);

	xp_buffer_free(&key);
	return list;
}
