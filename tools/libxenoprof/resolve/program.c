// SPDX-License-Identifier: GPL-2.0-or-later
/* Names in programs and libraries: the recorder's own, and those of guests that were introspected. */
#include <unistd.h>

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
	const char *directory = NULL;

	for (uint32_t i = 0; i < host->guest_roots.entries.count; i++) {
		const char *option = xp_interned_key(&host->guest_roots, i);
		struct xp_override recorded;

		if (!xp_split_image_option(XP_OPTION_GUEST_ROOTS, option, recorded.domain, &recorded.directory, NULL))
			continue;
		if (xp_override_applies(&recorded, host, id))
			directory = recorded.directory;
	}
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
	program->sysroot = domain->sysroot;
	return domain->guest_root != NULL;
}

/* An archive has its programs' symbols in the recording. Of several builds at one path, the right one is taken. */
static const struct xp_symtab *recorded_symtab(const struct xp_host *host, uint16_t domain, const char *path,
					       const char *identity)
{
	const struct xp_symtab *found = NULL;

	xp_each (item, &host->symtabs) {
		const struct xp_symtab *symtab = *item;

		if (symtab->kind != XP_SYMTAB_PROGRAM || symtab->domain != domain || strcmp(symtab->path, path) != 0)
			continue;
		if (!found || !strcmp(symtab->identity, identity))
			found = symtab;
	}
	return found;
}

/* From its own path or, if another build is there now, by its build-id. */
static struct xp_symtab *load_symtab(struct xp_sysroot *sysroot, const char *path, const char *identity)
{
	struct xp_symtab *symtab = xp_symtab_load(XP_SYMTAB_PROGRAM, sysroot, path, NULL);
	char found[PATH_MAX];

	if (symtab && !strcmp(symtab->identity, identity))
		return symtab;

	const int fd = xp_open_by_build_id(sysroot, identity, found);

	if (fd < 0)
		return symtab;
	close(fd);
	xp_symtab_free(symtab);
	return xp_symtab_load(XP_SYMTAB_PROGRAM, sysroot, found, NULL);
}

static void look_up_program(struct xp_resolver *resolver, uint32_t file, uint16_t domain, struct xp_image *program)
{
	const struct xp_host *host = resolver->host;
	const char *path = xp_file_path(&host->processes, file);
	const char *identity = xp_file_identity(&host->processes, file);
	const bool is_guests = domain != host->domain;

	*program = (struct xp_image){
		.looked_up = true,
		.domain = domain,
		.name = path,
		.sysroot = resolver->overrides->sysroot,
	};
	if (!is_guests && !strcmp(path, "[vdso]"))
		program->symtab = xp_host_symtab(host, XP_SYMTAB_VDSO);
	if (path[0] != '/')
		return;

	const bool has_files = !is_guests || enter_guest_root(resolver, program);
	const struct xp_symtab *symtab = recorded_symtab(host, domain, path, identity);

	if (!symtab && !has_files) {
		xp_notify(&resolver->notifier, XP_NOTICE(GUEST_ROOT_MISSING, XP_OF_DOMAIN(domain)));
		return;
	}
	if (!symtab) {
		program->loaded = load_symtab(program->sysroot, path, identity);
		symtab = program->loaded;
	}
	if (!symtab) {
		xp_notify(&resolver->notifier, XP_NOTICE(PROGRAM_UNREADABLE, .subject = path));
		return;
	}

	const enum build_match match = match_build(symtab, identity, program->sysroot != NULL);

	if (match == BUILD_DIFFERENT) {
		program->is_wrong_build = true;
		xp_notify(&resolver->notifier, XP_NOTICE(PROGRAM_WRONG_BUILD, .subject = path,
							 .found = symtab->identity, .expected = identity));
		return;
	}
	if (match == BUILD_UNVERIFIED)
		xp_notify(&resolver->notifier, XP_NOTICE(PROGRAM_UNVERIFIED, .subject = path));
	program->symtab = symtab;
}

static void explain_stripped(struct xp_resolver *resolver, struct xp_image *program)
{
	pthread_mutex_lock(&resolver->lock);
	if (!program->told_stripped)
		xp_notify(&resolver->notifier,
			  XP_NOTICE(PROGRAM_STRIPPED, .subject = program->name, .found = program->symtab->identity));
	program->told_stripped = true;
	pthread_mutex_unlock(&resolver->lock);
}

struct xp_image *xp_resolve_in_program(struct xp_resolver *resolver, const struct xp_resolve_request *request,
				       struct xp_resolved_frame *frame, struct xp_span *span)
{
	const uint64_t address = frame->address;
	const struct xp_mapping *mapping = xp_resolve_mapping(resolver, request, address, span);

	if (!mapping)
		return NULL;

	struct xp_image *program = &resolver->programs[mapping->file];

	pthread_mutex_lock(&resolver->lock);
	if (!program->looked_up)
		look_up_program(resolver, mapping->file, request->site->domain, program);
	pthread_mutex_unlock(&resolver->lock);

	const struct xp_symtab *symtab = program->symtab;
	const uint64_t in_mapping = address - mapping->start;
	uint64_t linked;

	frame->address = mapping->offset + in_mapping;
	if (!symtab)
		return program;

	/* The recorded vdso is linked at 0. It is the 64-bit one, so it names nothing in a 32-bit process. */
	if (symtab->kind == XP_SYMTAB_VDSO) {
		if (address > UINT32_MAX)
			xp_find_function(symtab, frame->address, frame);
		return program;
	}
	if (!xp_symtab_address_of(symtab, mapping->offset, mapping->end - mapping->start, in_mapping, &linked))
		return program;
	xp_find_function(symtab, linked, frame);
	if (!frame->symbol && (symtab->flags & XP_SYMTAB_STRIPPED))
		explain_stripped(resolver, program);
	return program;
}
