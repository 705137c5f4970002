// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbol lists in text: "ADDRESS [SIZE] TYPE NAME [MODULE]". */
#include <ctype.h>

#include "symbols/symbols.h"

static bool parse_line(char *rest, const char *first, struct xp_listed_symbol *line)
{
	const char *word = xp_next_word(&rest);

	*line = (struct xp_listed_symbol){0};
	if (!word || !xp_parse_number(first, 16, UINT64_MAX, &line->address))
		return false;
	if (word[1] &&
	    (!xp_parse_number(word, 16, UINT64_MAX, &line->size) || !(word = xp_next_word(&rest)) || word[1]))
		return false;
	line->type = word[0];
	if (!isalpha((unsigned char)line->type) && !strchr("?-", line->type))
		return false;

	/* The name is all the rest, since a demangled one has spaces. */
	char *name = rest + strspn(rest, " \t"), *end = name + strlen(name);

	while (end > name && strchr(" \t", end[-1]))
		*--end = 0;

	char *bracket = end > name && end[-1] == ']' ? strrchr(name, '[') : NULL;

	if (bracket && bracket > name && strchr(" \t", bracket[-1]) && !strchr(bracket, ' ')) {
		end[-1] = 0;
		line->module = bracket + 1;
		for (end = bracket; end > name && strchr(" \t", end[-1]);)
			*--end = 0;
	}
	/* Xen writes its local functions as FILE#NAME. */
	const size_t file = strcspn(name, "# ");

	line->name = name[file] == '#' ? name + file + 1 : name;
	return *line->name;
}

static enum xp_binding binding_of(const struct xp_listed_symbol *line)
{
	/* The padding before a function, and code that comes and goes unseen. */
	if (!strncmp(line->name, "__pfx_", 6) ||
	    (line->module && (!strcmp(line->module, "bpf") || !strncmp(line->module, "__builtin__", 11))))
		return XP_BOUNDARY;

	switch (line->type) {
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
	return symbol->type == 'A' || symbol->type == 'a' ||
	       xp_symtab_add(table, symbol->address, symbol->size, binding_of(symbol), symbol->name, symbol->module);
}

static bool read_lines(struct xp_symtab *table, char *text, unsigned int parts, struct xp_error *error)
{
	size_t number = 0, nr_symbols = 0, nr_placed = 0, bad_line = 0;

	for (char *rest; (rest = xp_next_line(&text));) {
		const char *first = xp_next_word(&rest);
		struct xp_listed_symbol line;

		number++;
		/* nm prints no address for a symbol that the file only refers to. */
		if (!first || first[0] == '#' || (!first[1] && strchr("Uwv", first[0])))
			continue;
		if (!parse_line(rest, first, &line)) {
			/* A title or a prompt may stand around the list; a hole in it would misname code. */
			if (nr_symbols && !bad_line)
				bad_line = number;
			continue;
		}
		if (bad_line)
			return xp_fail(
				error, XP_ERROR_TODO,
				"%s, line %zu: this is not 'ADDRESS TYPE NAME'. Mend the line, or copy the file again.",
				table->path, bad_line);
		nr_symbols++;
		nr_placed += line.address != 0;
		if ((parts & (line.module ? XP_MAP_MODULES : XP_MAP_CORE)) && !xp_symtab_add_listed(table, &line))
			return xp_no_memory(error);
	}

	if (!nr_symbols)
		return xp_fail(
			error, XP_ERROR_TODO,
			"%s is not an ELF file or a list of symbols. Give vmlinux, vmlinuz, xen-syms, System.map or a "
			"copy of /proc/kallsyms.",
			table->path);
	if (!nr_placed)
		return xp_fail(error, XP_ERROR_TODO,
			       "every address in %s is zero: the kernel hid them. Read /proc/kallsyms as root, with "
			       "kernel.kptr_restrict below 2.",
			       table->path);
	return true;
}

bool xp_symtab_read_map(struct xp_symtab *table, const char *text, unsigned int parts, struct xp_error *error)
{
	if (strstr(text, "The real System.map is in"))
		return xp_fail(error, XP_ERROR_TODO,
			       "%s is Debian's placeholder. Give the System.map of the linux-image-*-dbg package, or a "
			       "copy of that domain's /proc/kallsyms.",
			       table->path);

	char *copy = strdup(text);
	const bool ok = copy ? read_lines(table, copy, parts, error) : xp_no_memory(error);

	free(copy);
	if (ok)
		xp_symtab_finish(table);
	return ok;
}
