// SPDX-License-Identifier: GPL-2.0-or-later
/* The symbols of the running Xen, kernel, modules and vdso, which a report could not get later. */
#include <sys/mman.h>
#include <unistd.h>

#include "capture/local.h"

static struct xp_symtab *parse_live(enum xp_symtab_kind kind, const char *name, const struct xp_buffer *text,
				    unsigned int parts)
{
	struct xp_symtab *table = xp_symtab_new(kind, name);
	struct xp_error unused;

	if (table && xp_symtab_read_map(table, xp_buffer_text(text), parts, &unused))
		return table;
	xp_symtab_free(table);
	return NULL;
}

static struct xp_symtab *read_running_xen(const char *build_id)
{
	struct xp_buffer text = {0};
	struct xp_symtab *table = xp_put_path(&text, "/proc/xen/xensyms", XP_MAX_MAP_SIZE)
					  ? parse_live(XP_SYMTAB_XEN, "xen", &text, XP_MAP_CORE)
					  : NULL;

	if (table)
		snprintf(table->identity, sizeof(table->identity), "%s", build_id);
	xp_buffer_free(&text);
	return table;
}

void xp_emit_xen_symbols(struct xp_sink *output, struct xp_symtab *given, const char *build_id)
{
	if (given && xp_builds_differ(given->identity, build_id)) {
		xp_emit_notice(output, XP_NOTICE(OTHER),
			       "%s is not the running Xen (build-id %s, not %s), so it was not used.", given->path,
			       given->identity, build_id);
		xp_symtab_free(given);
		given = NULL;
	}
	if (!xp_emit_symtab(output, given ? given : read_running_xen(build_id)) && xp_runs_in_dom0())
		xp_emit_notice(output, XP_NOTICE(OTHER),
			       "Xen's own symbols could not be read from /proc/xen/xensyms. Run: mount -t xenfs "
			       "xenfs /proc/xen");
}

static uint64_t address_in_kallsyms(const struct xp_buffer *text, const char *name)
{
	char tail[64];

	snprintf(tail, sizeof(tail), " %s\n", name);

	const char *start = xp_buffer_text(text), *line = strstr(start, tail);

	while (line && line > start && line[-1] != '\n')
		line--;
	return line ? strtoull(line, NULL, 16) : 0;
}

static void emit_vdso(struct xp_sink *output)
{
	size_t size;
	const void *image = xp_own_vdso(&size);
	const int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_VDSO, "[vdso]");
	struct xp_error unused;

	if (table && fd >= 0 && write(fd, image, size) == (ssize_t)size && xp_symtab_read_elf(table, NULL, fd, &unused))
		xp_emit_symtab(output, table);
	else
		xp_symtab_free(table);
	if (fd >= 0)
		close(fd);
}

/* Of /proc/modules, only what moves code: use counts change all the time. */
static void read_module_list(struct xp_buffer *list)
{
	struct xp_buffer text = {0};

	xp_put_path(&text, "/proc/modules", XP_MAX_MAP_SIZE);
	for (char *rest = (char *)text.data, *line; (line = xp_next_line(&rest));) {
		const char *word;

		for (int field = 0; (word = xp_next_word(&line)); field++)
			if (field != 2 && field != 3)
				xp_put_format(list, "%s ", word);
	}
	xp_buffer_free(&text);
}

static uint64_t emit_own(struct xp_sink *output, const struct xp_local_symbols *symbols, struct xp_symtab *table)
{
	if (table)
		table->domain = symbols->domain;
	return xp_emit_symtab(output, table);
}

static void identify_running_kernel(struct xp_symtab *live)
{
	struct xp_buffer notes = {0};

	if (xp_put_path(&notes, "/sys/kernel/notes", XP_MAX_MAP_SIZE))
		xp_identity_in_notes(notes.data, notes.size, live->identity);
	xp_buffer_free(&notes);
}

void xp_emit_own_symbols(struct xp_sink *output, struct xp_symtab *given, struct xp_local_symbols *symbols)
{
	struct xp_buffer text = {0};

	read_module_list(&symbols->modules);
	xp_put_path(&text, "/proc/kallsyms", XP_MAX_MAP_SIZE);
	symbols->orc = (struct xp_orc_location){
		.ips = address_in_kallsyms(&text, "__start_orc_unwind_ip"),
		.ips_end = address_in_kallsyms(&text, "__stop_orc_unwind_ip"),
		.entries = address_in_kallsyms(&text, "__start_orc_unwind"),
	};

	struct xp_symtab *live = parse_live(XP_SYMTAB_KERNEL_LIVE, "vmlinux", &text, XP_MAP_CORE);

	if (!live) {
		if (!given)
			xp_emit_notice(
				output, XP_NOTICE(OTHER),
				"/proc/kallsyms shows no addresses, so this kernel has no names. Run as root, with "
				"kernel.kptr_restrict below 2.");
		symbols->kernel = xp_emit_symtab(output, given);
	} else {
		identify_running_kernel(live);
		/* The running kernel's list is right by construction; a file that agrees lends its name. */
		if (given && xp_is_same_kernel(given, live)) {
			char *name = live->path;

			live->path = given->path;
			given->path = name;
		} else if (given) {
			xp_emit_notice(output, XP_NOTICE(OTHER),
				       "%s is not this domain's running kernel, so its names come from /proc/kallsyms.",
				       given->path);
		}
		xp_symtab_free(given);
		symbols->kernel = emit_own(output, symbols, live);

		const char *first_module = strstr(xp_buffer_text(&text), "\t[");

		if (first_module)
			emit_own(output, symbols, parse_live(XP_SYMTAB_MODULES, "modules", &text, XP_MAP_MODULES));
	}
	xp_buffer_free(&text);
	emit_vdso(output);
}

bool xp_track_modules(struct xp_sink *output, struct xp_local_symbols *symbols, uint64_t now)
{
	const uint64_t began = xp_monotonic_ns();
	struct xp_buffer list = {0}, text = {0};

	read_module_list(&list);

	const bool changed = strcmp(xp_buffer_text(&list), xp_buffer_text(&symbols->modules)) != 0;

	if (changed && xp_put_path(&text, "/proc/kallsyms", XP_MAX_MAP_SIZE)) {
		struct xp_symtab *table = parse_live(XP_SYMTAB_MODULES, "modules", &text, XP_MAP_MODULES);

		if (table) {
			table->since = symbols->modules_seen_at;
			table->time = now + (xp_monotonic_ns() - began);
		}
		emit_own(output, symbols, table);
	}
	xp_buffer_free(&text);
	xp_buffer_free(&symbols->modules);
	symbols->modules = list;
	symbols->modules_seen_at = now;
	return changed;
}
