// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names in programs and libraries: the recorder's own, and those of guests that were introspected.
 * A file of the right build comes first, then the symbols that the recorder kept, and then a perf map.
 */
#include "resolve/private.h"

static bool place_by(const struct xp_symtab *symtab, const struct xp_mapping *mapping, uint64_t address,
		     uint64_t *linked)
{
	const uint64_t in_mapping = address - mapping->start;

	/* The recorded vdso is linked at 0. It is the 64-bit one, so it names nothing in a 32-bit process. */
	if (symtab->kind == XP_SYMTAB_VDSO) {
		*linked = mapping->offset + in_mapping;
		return address > UINT32_MAX;
	}
	return xp_symtab_address_of(symtab, mapping->offset, mapping->end - mapping->start, in_mapping, linked);
}

/* A debug file has lost its offsets, so what the recorder kept knows them better. */
static bool find_link_address(const struct xp_image *program, const struct xp_mapping *mapping, uint64_t address,
			      uint64_t *linked)
{
	xp_each (kept, &program->kept)
		if (place_by(*kept, mapping, address, linked))
			return true;
	return program->symtab && place_by(program->symtab, mapping, address, linked);
}

static bool find_in_tables(const struct xp_image *program, const struct xp_mapping *mapping, uint64_t address,
			   struct xp_resolved_frame *frame)
{
	uint64_t linked;

	if (!find_link_address(program, mapping, address, &linked))
		return false;
	if (program->symtab)
		xp_find_function(program->symtab, linked, frame);
	xp_each (kept, &program->kept)
		if (!frame->symbol)
			xp_find_function(*kept, linked, frame);
	return frame->symbol;
}

static bool is_stripped(const struct xp_image *program)
{
	if (program->symtab && !(program->symtab->flags & XP_SYMTAB_STRIPPED))
		return false;
	xp_each (kept, &program->kept)
		if (!((*kept)->flags & XP_SYMTAB_STRIPPED))
			return false;
	return true;
}

static enum xp_unnamed find_cause(const struct xp_host *host, const struct xp_image *program, const char *identity)
{
	/* The recorder reads its own programs' files, but of a guest's only what is mapped. */
	const bool has_seen_file = program->symtab || (program->kept.count && program->domain == host->domain);

	if (!has_seen_file && xp_may_be_generated(program->name) && !xp_is_build_id(identity))
		return XP_UNNAMED_GENERATED;
	if (program->name[0] != '/')
		return XP_UNNAMED_NO_FUNCTION;
	if (has_seen_file)
		return is_stripped(program) ? XP_UNNAMED_STRIPPED : XP_UNNAMED_NO_FUNCTION;
	if (!is_stripped(program))
		return XP_UNNAMED_NO_FUNCTION;
	if (program->other_build)
		return XP_UNNAMED_WRONG_BUILD;
	return program->lacks_guest_root ? XP_UNNAMED_NO_GUEST_ROOT : XP_UNNAMED_FILE_MISSING;
}

static void tell_cause(const struct xp_resolver *resolver, const struct xp_image *program, const char *identity,
		       enum xp_unnamed cause)
{
	const struct xp_notifier *notifier = &resolver->notifier;
	const bool is_guests = program->domain != resolver->host->domain;
	const char *path = program->name;

	/* That holds for a stripped program too, whose symbols the right build might have had. */
	if (program->other_build && cause != XP_UNNAMED_NO_FUNCTION)
		xp_notify(notifier, XP_NOTICE(PROGRAM_WRONG_BUILD, .subject = path,
					      .found = program->other_build->identity, .expected = identity));
	if (cause == XP_UNNAMED_GENERATED)
		xp_notify(notifier, XP_NOTICE(PROGRAM_GENERATED, .has_domain = is_guests, .domain = program->domain));
	else if (cause == XP_UNNAMED_STRIPPED)
		xp_notify(notifier, XP_NOTICE(PROGRAM_STRIPPED, .subject = path, .found = identity));
	else if (cause == XP_UNNAMED_NO_GUEST_ROOT)
		xp_notify(notifier, XP_NOTICE(GUEST_ROOT_MISSING, XP_OF_DOMAIN(program->domain)));
	else if (cause == XP_UNNAMED_FILE_MISSING)
		xp_notify(notifier,
			  XP_NOTICE(PROGRAM_UNREADABLE, .subject = path, .expected = identity, .has_domain = is_guests,
				    .domain = program->domain,
				    .found = xp_resolver_was_given_sysroot(resolver) ? "the --symfs directory" : NULL));
}

static enum xp_unnamed explain(struct xp_resolver *resolver, struct xp_image *program, uint32_t file)
{
	const char *identity = xp_file_identity(&resolver->host->processes, file);
	const enum xp_unnamed cause = find_cause(resolver->host, program, identity);

	pthread_mutex_lock(&resolver->lock);
	if (!program->told_cause)
		tell_cause(resolver, program, identity, cause);
	program->told_cause = true;
	pthread_mutex_unlock(&resolver->lock);
	return cause;
}

struct xp_image *xp_resolve_in_program(struct xp_resolver *resolver, const struct xp_resolve_request *request,
				       struct xp_resolved_frame *frame, struct xp_span *span)
{
	const struct xp_site *site = request->site;
	const uint64_t address = frame->address;
	const struct xp_mapping *mapping = xp_resolve_mapping(resolver->host, request, address, span, &XP_ALWAYS);

	if (!mapping) {
		frame->unnamed = xp_explain_no_mapping(resolver, site);
		return NULL;
	}

	struct xp_image *program = &resolver->programs[mapping->file];

	pthread_mutex_lock(&resolver->lock);
	if (!program->looked_up)
		xp_look_up_program(resolver, mapping->file, site->domain, program);
	pthread_mutex_unlock(&resolver->lock);

	/* Without a table that places it, an address is given as its offset in the file. */
	frame->address = mapping->offset + (address - mapping->start);
	if (find_in_tables(program, mapping, address, frame))
		return program;
	if ((site->flags & XP_HAS_TASK) && xp_may_be_generated(program->name)) {
		const uint64_t unnamed_address = frame->address;

		frame->address = address;
		if (xp_find_jit_symbol(&resolver->generated, site->pid, request->time, frame, span))
			return program;
		frame->address = unnamed_address;
	}
	frame->unnamed = explain(resolver, program, mapping->file);
	return program;
}
