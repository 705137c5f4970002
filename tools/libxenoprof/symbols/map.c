// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads lists of symbols, whose lines are "ADDRESS [SIZE] TYPE NAME [MODULE]". */
#include <ctype.h>
#include <errno.h>

#include "base/whole_file.h"
#include "symbols/map.h"
#include "symbols/unpack.h"

#define BLANKS " \t"

static void trim_end(char *text)
{
	for (size_t length = strlen(text); length && isblank((unsigned char)text[length - 1]); length--)
		text[length - 1] = 0;
}

/* Cut " [MODULE]" off the end of a name, and return the MODULE. NULL if there is none. */
static const char *cut_module(char *name)
{
	char *opening = strrchr(name, '[');

	if (!opening || opening == name || !isblank((unsigned char)opening[-1]) || strchr(opening, ' '))
		return NULL;

	char *last = opening + strlen(opening) - 1;

	if (*last != ']')
		return NULL;
	*last = 0;
	*opening = 0;
	trim_end(name);
	return opening + 1;
}

/* address is the line's first word, and rest is all behind it. */
static bool parse_line(const char *address, char *rest, struct xp_listed_symbol *symbol)
{
	const char *word = xp_next_word(&rest);

	*symbol = (struct xp_listed_symbol){0};
	if (!word || !xp_parse_number(address, 16, UINT64_MAX, &symbol->address))
		return false;

	/* A type is one letter, so a longer word is a size. */
	if (word[1]) {
		if (!xp_parse_number(word, 16, UINT64_MAX, &symbol->size))
			return false;
		word = xp_next_word(&rest);
		if (!word || word[1])
			return false;
	}
	symbol->type = word[0];
	if (!isalpha((unsigned char)symbol->type) && !strchr("?-", symbol->type))
		return false;

	/* The name is all the rest, since a demangled one has spaces. */
	char *name = rest + strspn(rest, BLANKS);

	trim_end(name);
	symbol->module = cut_module(name);

	/* Xen writes its local functions as FILE#NAME. */
	const size_t file_length = strcspn(name, "# ");

	symbol->name = name[file_length] == '#' ? name + file_length + 1 : name;
	return *symbol->name != 0;
}

/* BPF programs and ftrace's trampolines, which come and go unseen. */
static bool is_generated_code(const char *module)
{
	return module && (!strcmp(module, "bpf") || xp_starts_with(module, "__builtin__"));
}

static enum xp_binding binding_of(const struct xp_listed_symbol *symbol)
{
	/* Linux gives the padding before each function a name of its own. */
	if (xp_starts_with(symbol->name, "__pfx_") || is_generated_code(symbol->module))
		return XP_BOUNDARY;

	switch (symbol->type) {
	case 'T':
		return XP_GLOBAL;
	case 't':
		return XP_LOCAL;
	case 'W':
	case 'w':
		return XP_WEAK;
	default:
		return XP_BOUNDARY;
	}
}

bool xp_symtab_add_listed(struct xp_symtab *table, const struct xp_listed_symbol *symbol)
{
	/* An absolute symbol is a number, and not a place. */
	if (symbol->type == 'A' || symbol->type == 'a')
		return true;
	return xp_symtab_add(table, symbol->address, symbol->size, binding_of(symbol), symbol->name, symbol->module);
}

static bool fail_not_a_list(const struct xp_symtab *table, struct xp_error *error)
{
	return xp_fail(error, XP_ERROR_BAD_DATA,
		       "%s is not an ELF file or a list of symbols. Give vmlinux, vmlinuz, xen-syms, System.map or a "
		       "copy of /proc/kallsyms.",
		       table->path);
}

/* An empty line, a comment, or a symbol that the file only refers to, for which nm prints no address. */
static bool is_ignored(const char *first_word)
{
	if (!first_word || first_word[0] == '#')
		return true;
	return !first_word[1] && strchr("Uwv", first_word[0]);
}

static bool read_lines(struct xp_symtab *table, char *text, unsigned int parts, struct xp_error *error)
{
	size_t line_number = 0;
	size_t bad_line_number = 0;
	bool has_symbols = false;
	bool has_addresses = false;

	for (char *line = xp_next_line(&text); line; line = xp_next_line(&text)) {
		const char *first_word = xp_next_word(&line);
		struct xp_listed_symbol symbol;

		line_number++;
		if (is_ignored(first_word))
			continue;
		if (!parse_line(first_word, line, &symbol)) {
			/* A title or a prompt may stand around the list; a hole in it would misname code. */
			if (has_symbols && !bad_line_number)
				bad_line_number = line_number;
			continue;
		}
		if (bad_line_number)
			return xp_fail(
				error, XP_ERROR_BAD_DATA,
				"%s, line %zu: this is not 'ADDRESS TYPE NAME'. Mend the line, or copy the file again.",
				table->path, bad_line_number);
		has_symbols = true;
		if (symbol.address)
			has_addresses = true;

		const enum xp_map_part part = symbol.module ? XP_MAP_MODULES : XP_MAP_CORE;

		if ((parts & part) && !xp_symtab_add_listed(table, &symbol))
			return xp_no_memory(error);
	}

	if (!has_symbols)
		return fail_not_a_list(table, error);
	if (!has_addresses)
		return xp_fail(error, XP_ERROR_PERMISSION,
			       "every address in %s is zero: the kernel hid them. Read /proc/kallsyms as root, with "
			       "kernel.kptr_restrict below 2.",
			       table->path);
	return true;
}

bool xp_symtab_read_map(struct xp_symtab *table, const char *text, unsigned int parts, struct xp_error *error)
{
	if (strstr(text, "The real System.map is in"))
		return xp_fail(error, XP_ERROR_BAD_DATA,
			       "%s is Debian's placeholder. Give the System.map of the linux-image-*-dbg package, or a "
			       "copy of that domain's /proc/kallsyms.",
			       table->path);

	char *copy = xp_strdup(text);

	if (!copy)
		return xp_no_memory(error);

	const bool ok = read_lines(table, copy, parts, error);

	free(copy);
	if (ok)
		xp_symtab_finish(table);
	return ok;
}

static bool read_text(const struct xp_symtab *table, int fd, struct xp_buffer *text, struct xp_error *error)
{
	const struct xp_size_limit limit = {.size = XP_MAX_MAP_SIZE, .what = "a symbol map"};

	if (!xp_read_whole_file(text, fd, table->path, limit, error))
		return false;
	if (!text->size)
		return xp_fail(error, XP_ERROR_BAD_DATA,
			       "%s is empty. To copy /proc/kallsyms use cat, since the file claims a size of 0.",
			       table->path);
	if (!xp_decode_text(text))
		return fail_not_a_list(table, error);
	return true;
}

bool xp_symtab_read_map_file(struct xp_symtab *table, int fd, struct xp_error *error)
{
	struct xp_buffer text = {0};
	bool ok = false;

	if (read_text(table, fd, &text, error))
		ok = xp_symtab_read_map(table, xp_buffer_text(&text), XP_MAP_CORE | XP_MAP_MODULES, error);
	xp_buffer_free(&text);
	return ok;
}
