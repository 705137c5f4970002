// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The search trees that the static libraries of elfutils 0.192, which Debian 13 has, call and do not hold. A tree
 * begins with the root of one of glibc's. We never share a handle between threads, so it needs no lock.
 */
#include <search.h>
#include <stddef.h>

#define FORWARD(name) \
	void *eu_##name(const void *key, void **root, comparison_fn_t compare); \
	void *eu_##name(const void *key, void **root, comparison_fn_t compare) \
	{ \
		return name(key, root, compare); \
	}

FORWARD(tsearch)
FORWARD(tfind)
FORWARD(tdelete)

void eu_search_tree_init(void **root);
void eu_search_tree_fini(void **root, void (*free_item)(void *));

void eu_search_tree_init(void **root)
{
	*root = NULL;
}

void eu_search_tree_fini(void **root, void (*free_item)(void *))
{
	tdestroy(*root, free_item);
	*root = NULL;
}
