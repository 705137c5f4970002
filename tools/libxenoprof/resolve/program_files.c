// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds what can name a program's addresses: its file, and the symbols that the recorder kept of it. */
#include <unistd.h>

#include "host/domain_choice.h"
#include "resolve/private.h"

/* Whether a file is the build that ran. */
enum build_match { BUILD_SAME, BUILD_UNVERIFIED, BUILD_DIFFERENT };

/* An identity is a build-id, "@SIZE-TIME", "~SIZE" or "?". A copy into a sysroot may have lost its time. */
static enum build_match match_build(const struct xp_symtab *symtab, const char *recorded, bool is_copy)
{
	const bool by_size = recorded[0] == '~' || (recorded[0] == '@' && is_copy);

	if (!strcmp(symtab->identity, recorded))
		return BUILD_SAME;
	if (by_size && strtoull(recorded + 1, NULL, 10) == symtab->file_size)
		return BUILD_UNVERIFIED;
	return BUILD_DIFFERENT;
}

/* The last that was named for the domain, by the recorder and then by the report; or NULL. */
static const char *find_guest_root(const struct xp_resolver *resolver, uint16_t id)
{
	const struct xp_host *host = resolver->host;
	enum xp_choice choice;
	const char *directory = xp_guest_root_of(host, id, &choice);

	xp_each (given, &resolver->overrides->guest_roots)
		if (xp_override_applies(given, host, id))
			directory = given->directory;
	return directory;
}

/* Make a guest's program be looked for in that guest's root. Returns whether there is one. */
static bool enter_guest_root(struct xp_resolver *resolver, struct xp_image *program)
{
	struct xp_resolver_domain *domain = xp_resolver_domain(resolver, program->domain);

	if (!domain)
		return false;
	if (!domain->sysroot_looked_up) {
		const char *directory = find_guest_root(resolver, program->domain);

		domain->sysroot_looked_up = true;
		if (xp_sysroot_open(resolver->overrides->sysroot, directory, &domain->sysroot, NULL))
			domain->guest_root = directory;
	}
	if (!domain->guest_root)
		return false;
	program->sysroot = domain->sysroot;
	return true;
}

/* An archive may have a build twice: in full, and bare where it stood in another's place. */
static bool is_better(const struct xp_symtab *symtab, const struct xp_symtab *best, const char *identity)
{
	if (!best)
		return true;

	const int order = XP_ORDER(!strcmp(symtab->identity, identity), !strcmp(best->identity, identity));

	return order ? order > 0 : symtab->symbols.count > best->symbols.count;
}

/* Gather the tables that the recorder kept. Returns the whole one that an archive has added, or NULL. */
static const struct xp_symtab *find_recorded(const struct xp_host *host, struct xp_image *program, const char *identity)
{
	const struct xp_symtab_index *index = &host->symtab_index;
	const struct xp_symtab_list *whole_ones = xp_symtabs_of_program(index, program->domain, program->name, NULL);
	const struct xp_symtab_list *partial = xp_symtabs_of_program(index, program->domain, program->name, identity);
	const struct xp_symtab *archived = NULL;

	xp_each (whole, whole_ones)
		if (is_better(*whole, archived, identity))
			archived = *whole;
	xp_each (kept, partial) {
		const struct xp_symtab **slot = xp_push(&program->kept);

		if (slot)
			*slot = *kept;
	}
	return archived;
}

/* It takes the place of any other build that has been loaded. */
static bool load_by_build_id(struct xp_image *program, struct xp_sysroot *sysroot, const char *identity)
{
	char found[PATH_MAX];
	const int fd = xp_open_by_build_id(sysroot, identity, found);

	if (fd < 0)
		return false;
	close(fd);

	struct xp_symtab *symtab = xp_symtab_load(XP_SYMTAB_PROGRAM, sysroot, found, NULL);

	if (!symtab)
		return false;
	xp_symtab_free(program->loaded);
	program->loaded = symtab;
	program->sysroot = sysroot;
	return true;
}

/* By its path, and then by its build-id: in its own domain's root, and last in the host's. */
static void load_file(struct xp_image *program, struct xp_sysroot *hosts_sysroot, const char *identity)
{
	if (!program->lacks_guest_root && program->name[0] == '/')
		program->loaded = xp_symtab_load(XP_SYMTAB_PROGRAM, program->sysroot, program->name, NULL);
	if (program->loaded && !strcmp(program->loaded->identity, identity))
		return;
	if (!load_by_build_id(program, program->sysroot, identity) && program->sysroot != hosts_sysroot)
		load_by_build_id(program, hosts_sysroot, identity);
}

/* A small change often leaves a file's size as it was, but seldom the places of its functions. */
static bool contradicts_kept(const struct xp_image *program, const struct xp_symtab *file)
{
	xp_each (kept, &program->kept)
		xp_each (symbol, &(*kept)->symbols) {
			const struct xp_symbol *found = xp_symtab_find(file, symbol->start);

			if (found && found->start != symbol->start)
				return true;
		}
	return false;
}

static void use_file(struct xp_resolver *resolver, struct xp_image *program, const struct xp_symtab *file,
		     const char *identity)
{
	const enum build_match match = match_build(file, identity, program->sysroot != NULL);

	if (match == BUILD_DIFFERENT || (match == BUILD_UNVERIFIED && contradicts_kept(program, file))) {
		program->other_build = file;
		program->is_wrong_build = true;
		return;
	}
	if (match == BUILD_UNVERIFIED)
		xp_notify(&resolver->notifier, XP_NOTICE(PROGRAM_UNVERIFIED, .subject = program->name));
	program->symtab = file;
}

void xp_look_up_program(struct xp_resolver *resolver, uint32_t file, uint16_t domain, struct xp_image *program)
{
	const struct xp_host *host = resolver->host;
	const char *identity = xp_file_identity(&host->processes, file);

	*program = (struct xp_image){
		.looked_up = true,
		.domain = domain,
		.name = xp_file_path(&host->processes, file),
		.sysroot = resolver->overrides->sysroot,
	};
	if (domain != host->domain) {
		program->lacks_guest_root = !enter_guest_root(resolver, program);
	} else if (!strcmp(program->name, "[vdso]")) {
		program->symtab = xp_host_symtab(host, XP_SYMTAB_VDSO);
		return;
	}

	const struct xp_symtab *found = find_recorded(host, program, identity);

	/* No file can be told to be the one that ran. */
	if (!strcmp(identity, XP_UNKNOWN_IDENTITY))
		return;
	if (!found) {
		load_file(program, resolver->overrides->sysroot, identity);
		found = program->loaded;
	}
	if (found)
		use_file(resolver, program, found, identity);
}
