// SPDX-License-Identifier: GPL-2.0-or-later
/* Names in programs and libraries: the recorder's own, and those of guests that were introspected. */
#include <inttypes.h>
#include <unistd.h>

#include "resolve/resolver.h"

enum match { SAME, UNVERIFIED, DIFFERENT };

/* An identity is a build-id, "@SIZE-TIME", "~SIZE" or "?". A copy into a jail may have lost its time. */
static enum match compare(const struct xp_symtab *table, const char *recorded, bool is_copy)
{
	const bool has_size = recorded[0] == '~' || (recorded[0] == '@' && is_copy);

	if (!strcmp(table->identity, recorded))
		return SAME;
	return has_size && strtoull(recorded + 1, NULL, 10) == table->file_size ? UNVERIFIED : DIFFERENT;
}

static const char *find_root_path(const struct xp_resolver *resolver, uint16_t id)
{
	const struct xp_host *host = resolver->host;
	const char *path = NULL;

	for (uint32_t i = 0; i < host->guest_roots.entries.count; i++) {
		struct xp_override recorded;
		struct xp_error unused;

		if (xp_split_image_option(XP_OPTION_GUEST_ROOTS, xp_interned_key(&host->guest_roots, i),
					  recorded.domain, &recorded.directory, &unused) &&
		    xp_override_applies(&recorded, host, id))
			path = recorded.directory;
	}
	xp_each (given, &resolver->overrides->guest_roots)
		path = xp_override_applies(given, host, id) ? given->directory : path;
	return path;
}

/* Returns whether the guest's files are at hand. */
static bool find_guest_root(struct xp_resolver *resolver, struct xp_image *program)
{
	struct xp_resolved_domain *domain = xp_resolved_domain(resolver, program->domain);
	struct xp_error error;

	if (domain && !domain->root_looked_up) {
		domain->root_looked_up = true;
		domain->root_path = find_root_path(resolver, program->domain);
		if (!xp_sysroot_open(resolver->overrides->root, domain->root_path, &domain->root, &error))
			domain->root_path = NULL;
	}
	program->root = domain ? domain->root : NULL;
	return domain && domain->root_path;
}

/* An archive has its programs' tables in the recording. */
static const struct xp_symtab *recorded_table(const struct xp_host *host, uint16_t domain, const char *path,
					      const char *identity)
{
	const struct xp_symtab *found = NULL;

	xp_each (table, &host->tables)
		if ((*table)->kind == XP_SYMTAB_PROGRAM && (*table)->domain == domain &&
		    !strcmp((*table)->path, path) && (!found || !strcmp((*table)->identity, identity)))
			found = *table;
	return found;
}

/* Under its own path, or else by its build-id. */
static struct xp_symtab *load(struct xp_sysroot *root, const char *path, const char *identity, struct xp_error *error)
{
	struct xp_symtab *table = xp_symtab_load(XP_SYMTAB_PROGRAM, root, path, error);
	char found[PATH_MAX];
	struct xp_error unused;
	const int fd = table && !strcmp(table->identity, identity) ? -1 : xp_open_by_build_id(root, identity, found);

	if (fd < 0)
		return table;
	close(fd);
	xp_symtab_free(table);
	return xp_symtab_load(XP_SYMTAB_PROGRAM, root, found, &unused);
}

static void look_up_program(struct xp_resolver *resolver, uint32_t file, uint16_t domain, struct xp_image *program)
{
	const struct xp_host *host = resolver->host;
	const char *path = xp_file_path(&host->processes, file), *identity = xp_file_identity(&host->processes, file);
	const struct xp_symtab *table = recorded_table(host, domain, path, identity);
	struct xp_error error = {0};

	*program = (struct xp_image){.root = resolver->overrides->root,
				     .name = xp_image_name(resolver, path),
				     .domain = domain,
				     .looked_up = true};
	if (domain == host->domain && !strcmp(path, "[vdso]") && (table = xp_host_symtab(host, XP_SYMTAB_VDSO)))
		xp_use_table(resolver, program, table);
	if (path[0] != '/')
		return;
	if (domain != host->domain && !find_guest_root(resolver, program) && !table) {
		xp_profile_notice(resolver->profile,
				  "The functions of domain %u's programs have no names. To name them, add --guest-root "
				  "%u=DIR, with its root file system.",
				  domain, domain);
		return;
	}
	if (!table && !(table = program->owned = load(program->root, path, identity, &error))) {
		xp_profile_notice(
			resolver->profile,
			"%s could not be read, so its functions have no names. To say where it is, add --symfs DIR.",
			path);
		return;
	}

	const enum match match = compare(table, identity, program->root);

	program->is_wrong_build = match == DIFFERENT;
	if (match == DIFFERENT)
		xp_profile_notice(resolver->profile,
				  "%s is not the build that ran (%s %s, not %s), so its addresses are left raw.", path,
				  xp_is_build_id(identity) ? "build-id" : "size and time", table->identity, identity);
	else
		xp_use_table(resolver, program, table);
	if (match == UNVERIFIED)
		xp_profile_notice(resolver->profile, "The names in %s are unverified: only its size could be compared.",
				  path);
}

static const struct xp_mapping *find_mapping(struct xp_resolver *resolver, const struct xp_site *site, uint64_t address,
					     uint64_t time, struct xp_span *span)
{
	const struct xp_host *host = resolver->host;

	if (site->flags & XP_HAS_TASK)
		return xp_process_mapping(&host->processes, site->pid, time, address, span, NULL);

	const struct xp_snapshot_entry *seen =
		address ? xp_snapshots_find(&host->snapshots, &host->processes, site, address, time, span) : NULL;
	struct xp_resolved_domain *domain =
		seen || site->domain == host->domain ? NULL : xp_resolved_domain(resolver, site->domain);

	if (domain && !domain->told_programs) {
		domain->told_programs = true;
		xp_profile_notice(resolver->profile, xp_was_introspected(&host->snapshots, site->domain)
							     ? "A guest's process has a name only between two looks "
							       "that agree on it, so short-lived ones have none."
							     : "Programs inside guests have no names. Record with "
							       "--introspect, or make the guest an active domain.");
	}
	return seen ? &seen->mapping : NULL;
}

void xp_resolve_user(struct xp_resolver *resolver, const struct xp_site *site, uint64_t address, uint64_t time,
		     struct xp_span *span, struct xp_frame *frame)
{
	const struct xp_mapping *mapping = find_mapping(resolver, site, address, time, span);

	if (!mapping)
		return;

	struct xp_image *program = resolver->last.image = &resolver->programs[mapping->file];

	if (!program->looked_up)
		look_up_program(resolver, mapping->file, site->domain, program);
	frame->image = program->name;

	const struct xp_symtab *table = program->table;
	uint64_t linked = resolver->last.place.address = address - mapping->start + mapping->offset;

	/* The recorded vdso is the 64-bit one, and is linked at 0. */
	if (!table || !(table->kind == XP_SYMTAB_VDSO
				? address >> 32
				: xp_symtab_address_of(table, mapping->offset, mapping->end - mapping->start,
						       address - mapping->start, &linked)))
		return;
	frame->symbol = xp_symbol_name(resolver, program, linked);
	if (frame->symbol || program->told_stripped || !(table->flags & XP_SYMTAB_STRIPPED) ||
	    table->kind == XP_SYMTAB_VDSO)
		return;
	program->told_stripped = true;
	xp_profile_notice(resolver->profile,
			  "%s is stripped; for all its names, install its debug symbols (-dbgsym%s%s).",
			  xp_file_path(&resolver->host->processes, mapping->file),
			  xp_is_build_id(table->identity) ? "; build-id " : "",
			  xp_is_build_id(table->identity) ? table->identity : "");
}
