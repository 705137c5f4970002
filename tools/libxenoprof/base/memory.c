// SPDX-License-Identifier: GPL-2.0-or-later
/* Allocation that marks the thread when it fails. */
#include <errno.h>

#include "base/error.h"
#include "base/memory.h"

static _Thread_local bool is_marked;

static void *checked(void *memory)
{
	if (!memory)
		is_marked = true;
	return memory;
}

void *xp_alloc(size_t size)
{
	return xp_alloc_array(1, size);
}

void *xp_alloc_array(size_t count, size_t item_size)
{
	/* At least one, so that NULL always means failure. */
	return checked(calloc(MAX(count, 1), item_size));
}

void *xp_realloc_array(void *items, size_t count, size_t item_size)
{
	return checked(reallocarray(items, MAX(count, 1), item_size));
}

char *xp_strdup(const char *text)
{
	return checked(strdup(text));
}

char *xp_asprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return checked(text);
}

void xp_mark_out_of_memory(void)
{
	is_marked = true;
}

void xp_mark_if_enomem(void)
{
	if (errno == ENOMEM)
		is_marked = true;
}

bool xp_out_of_memory(void)
{
	return is_marked;
}

bool xp_take_out_of_memory(void)
{
	const bool was_marked = is_marked;

	is_marked = false;
	return was_marked;
}

bool xp_check_memory(bool ok, struct xp_error *error)
{
	if (xp_take_out_of_memory())
		return xp_no_memory(error);
	return ok;
}
