// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the running system's symbols from /proc, and checks the user's files against them. */
#include <sys/mman.h>
#include <unistd.h>

#include "capture/local_symbols.h"
#include "capture/platform.h"

#define XENSYMS "/proc/xen/xensyms"
#define KALLSYMS "/proc/kallsyms"

/* The fields of /proc/modules that change while no code moves. */
enum { FIELD_USE_COUNT = 2, FIELD_USERS = 3 };

/* NULL if the text has no such symbols, or shows no addresses. */
static struct xp_symtab *parse_map(enum xp_symtab_kind kind, const char *name, const char *text, unsigned int parts)
{
	struct xp_symtab *table = xp_symtab_new(kind, name);

	if (!table)
		return NULL;
	if (!xp_symtab_read_map(table, text, parts, NULL)) {
		xp_symtab_free(table);
		return NULL;
	}
	return table;
}

static struct xp_symtab *read_running_xen(const char *build_id, struct xp_buffer *list)
{
	struct xp_symtab *table = NULL;

	if (list->size || xp_put_path(list, XENSYMS, XP_MAX_MAP_SIZE))
		table = parse_map(XP_SYMTAB_XEN, "xen", xp_buffer_text(list), XP_MAP_CORE);
	if (table)
		snprintf(table->identity, sizeof(table->identity), "%s", build_id);
	return table;
}

void xp_emit_xen_symbols(struct xp_sink *sink, struct xp_symtab *given, const char *build_id, struct xp_buffer *list)
{
	if (given && xp_builds_differ(given->identity, build_id)) {
		xp_emit_notice(sink, XP_NOTICE(OPTION_UNUSED, .subject = given->path),
			       "%s is not the running Xen (build-id %s, not %s), so it was not used.", given->path,
			       given->identity, build_id);
		xp_symtab_free(given);
		given = NULL;
	}

	struct xp_symtab *table = given ? given : read_running_xen(build_id, list);

	if (table)
		xp_emit_symtab(sink, table);
	else if (xp_runs_in_dom0())
		xp_emit_notice(sink, XP_NOTICE(SYMBOLS_UNREADABLE, .subject = XENSYMS),
			       "Xen's own symbols could not be read from " XENSYMS
			       ". Run: mount -t xenfs xenfs /proc/xen");
}

/* 0 if there is no such symbol. */
static uint64_t find_address(const struct xp_buffer *kallsyms, const char *name)
{
	const char *start = xp_buffer_text(kallsyms);
	char ending[64];

	snprintf(ending, sizeof(ending), " %s\n", name);

	const char *line = strstr(start, ending);

	if (!line)
		return 0;
	while (line > start && line[-1] != '\n')
		line--;
	return strtoull(line, NULL, 16);
}

/* The ELF reader wants a descriptor, so the image is copied to a file in memory. */
static bool read_vdso(struct xp_symtab *table)
{
	size_t size;
	const void *image = xp_own_vdso(&size);

	if (!image)
		return false;

	const int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd < 0)
		return false;

	bool ok = write(fd, image, size) == (ssize_t)size;

	if (ok)
		ok = xp_symtab_read_elf(table, NULL, fd, NULL);
	close(fd);
	return ok;
}

static void emit_vdso(struct xp_sink *sink)
{
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_VDSO, "[vdso]");

	if (table && read_vdso(table))
		xp_emit_symtab(sink, table);
	else
		xp_symtab_free(table);
}

/* A text that changes when a module is loaded or unloaded, and at no other time. */
static void read_module_list(struct xp_buffer *list)
{
	struct xp_buffer text = {0};

	xp_put_path(&text, "/proc/modules", XP_MAX_MAP_SIZE);

	char *rest = (char *)text.data;

	for (char *line = xp_next_line(&rest); line; line = xp_next_line(&rest)) {
		for (int field = 0;; field++) {
			const char *word = xp_next_word(&line);

			if (!word)
				break;
			if (field == FIELD_USE_COUNT || field == FIELD_USERS)
				continue;
			xp_put_text(list, word);
			xp_put_text(list, " ");
		}
	}
	xp_buffer_free(&text);
}

/* From the first line that names a module on. The kernel's own lines, which are most, have no tab. */
static const char *module_lines(const struct xp_buffer *kallsyms)
{
	const char *start = xp_buffer_text(kallsyms);
	const char *line = strchrnul(start, '\t');

	while (line > start && line[-1] != '\n')
		line--;
	return line;
}

static struct xp_symtab *parse_modules(const char *lines, uint16_t domain)
{
	struct xp_symtab *table = parse_map(XP_SYMTAB_MODULES, "modules", lines, XP_MAP_MODULES);

	if (table)
		table->domain = domain;
	return table;
}

static struct xp_symtab *parse_running_kernel(const struct xp_buffer *kallsyms, uint16_t domain)
{
	struct xp_symtab *table = parse_map(XP_SYMTAB_KERNEL_LIVE, "vmlinux", xp_buffer_text(kallsyms), XP_MAP_CORE);
	struct xp_buffer notes = {0};

	if (!table)
		return NULL;
	table->domain = domain;
	if (xp_put_path(&notes, "/sys/kernel/notes", XP_MAX_MAP_SIZE))
		xp_identity_in_notes(notes.data, notes.size, table->identity);
	xp_buffer_free(&notes);
	return table;
}

/* The running kernel's list is right by construction, so a file that agrees with it only lends its name. */
static void adopt_file_name(struct xp_sink *sink, struct xp_symtab *running, struct xp_symtab *given)
{
	if (!xp_is_same_kernel(given, running)) {
		xp_emit_notice(sink, XP_NOTICE(OPTION_UNUSED, .subject = given->path),
			       "%s is not this domain's running kernel, so its names come from " KALLSYMS ".",
			       given->path);
		return;
	}

	char *path = running->path;

	running->path = given->path;
	given->path = path;
}

static const char *advice_on_kallsyms(const struct xp_buffer *kallsyms)
{
	if (!kallsyms->size)
		return "It is missing or empty: mount a /proc that has it.";
	if (xp_is_in_user_namespace())
		return "Run as root, outside this user namespace.";
	if (xp_is_root())
		return "That needs CAP_SYSLOG, and kernel.kptr_restrict below 2.";
	return "Run as root, with kernel.kptr_restrict below 2.";
}

void xp_emit_own_symbols(struct xp_sink *sink, struct xp_symtab *given, struct xp_local_symbols *symbols)
{
	struct xp_buffer kallsyms = {0};

	read_module_list(&symbols->modules);
	xp_put_path(&kallsyms, KALLSYMS, XP_MAX_MAP_SIZE);
	if (symbols->wants_orc)
		symbols->orc = (struct xp_orc_location){
			.ips = find_address(&kallsyms, "__start_orc_unwind_ip"),
			.ips_end = find_address(&kallsyms, "__stop_orc_unwind_ip"),
			.entries = find_address(&kallsyms, "__start_orc_unwind"),
		};

	const char *modules = module_lines(&kallsyms);
	struct xp_symtab *running = parse_running_kernel(&kallsyms, symbols->domain);

	sink->lacks_kallsyms = !running;
	xp_kernel_code_list(sink, modules, 0);
	if (running) {
		const bool has_modules = strstr(modules, "\t[");

		if (given)
			adopt_file_name(sink, running, given);
		xp_symtab_free(given);
		symbols->kernel = xp_emit_symtab(sink, running);
		if (has_modules)
			xp_emit_symtab(sink, parse_modules(modules, symbols->domain));
	} else if (given) {
		symbols->kernel = xp_emit_symtab(sink, given);
	} else if (!xp_out_of_memory()) {
		xp_emit_notice(sink, XP_NOTICE(SYMBOLS_UNREADABLE, .subject = KALLSYMS),
			       KALLSYMS " shows no addresses, so this kernel has no names. %s",
			       advice_on_kallsyms(&kallsyms));
	}
	xp_buffer_free(&kallsyms);
	emit_vdso(sink);
}

static struct xp_symtab *read_modules(uint16_t domain)
{
	struct xp_buffer kallsyms = {0};
	struct xp_symtab *table = NULL;

	if (xp_put_path(&kallsyms, KALLSYMS, XP_MAX_MAP_SIZE))
		table = parse_modules(xp_buffer_text(&kallsyms), domain);
	xp_buffer_free(&kallsyms);
	return table;
}

bool xp_track_modules(struct xp_sink *sink, struct xp_local_symbols *symbols, uint64_t now)
{
	const uint64_t began = xp_monotonic_ns();
	struct xp_buffer list = {0};

	if (!sink->kernel_code.is_followed)
		xp_kernel_code_check(sink, now);
	read_module_list(&list);

	const bool changed = strcmp(xp_buffer_text(&list), xp_buffer_text(&symbols->modules)) != 0;
	struct xp_symtab *table = changed ? read_modules(symbols->domain) : NULL;

	if (table) {
		/* The change came at some time between the last check and the end of this reading. */
		table->since = symbols->modules_seen_at;
		table->time = now + (xp_monotonic_ns() - began);
		xp_emit_symtab(sink, table);
	}
	xp_buffer_free(&symbols->modules);
	symbols->modules = list;
	symbols->modules_seen_at = now;
	return changed;
}

void xp_local_symbols_free(struct xp_local_symbols *symbols)
{
	xp_buffer_free(&symbols->modules);
}
