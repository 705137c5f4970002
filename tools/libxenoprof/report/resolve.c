// SPDX-License-Identifier: GPL-2.0-or-later
/* From an address to an image and a function; or to nothing, with a notice that says why. */
#include "report/profile.h"

/* A table, with the profile's names for it as they are first needed. */
struct image {
	const struct xp_table *table;
	uint32_t name;
	uint32_t *symbol_names;
};

struct kernel {
	struct image image;
	uint64_t slide;
};

struct program {
	struct image image;
	struct xp_table *owned;
	bool looked_up;
};

struct xp_resolver {
	struct xp_profile *profile;
	const struct xp_query *query;
	const struct xp_host *host;
	const struct xp_overrides *overrides;
	struct image xen;
	bool xen_looked_up;
	struct xp_place place;
	struct kernel *kernels[XP_MAX_DOMAIN + 1];
	bool told_unlisted[XP_MAX_DOMAIN + 1];
	struct program *programs; /* by the host's file number */
};

bool xp_overrides_load(struct xp_overrides *overrides, const struct xp_images *images, struct xp_error *error)
{
	if (images->xen && !(overrides->xen = xp_table_load(XP_TABLE_XEN, images->xen, error)))
		return false;
	for (const char *const *option = images->kernels; option && *option; option++) {
		struct xp_override *kernel = xp_push(&overrides->kernels);
		const char *path;

		if (!kernel)
			return xp_no_memory(error);
		if (!xp_split_image_option(*option, kernel->domain, &path, error) ||
		    !(kernel->table = xp_table_load(XP_TABLE_KERNEL_FILE, path, error)))
			return false;
	}
	return true;
}

void xp_overrides_free(struct xp_overrides *overrides)
{
	xp_table_free(overrides->xen);
	xp_each (kernel, &overrides->kernels)
		xp_table_free(kernel->table);
	free(overrides->kernels.items);
}

static uint32_t image_name(const struct xp_resolver *resolver, const char *path)
{
	return xp_profile_intern(resolver->profile, resolver->query->full_paths ? path : xp_basename(path));
}

static void use_table(struct xp_resolver *resolver, struct image *image, const struct xp_table *table)
{
	image->name = image_name(resolver, table->path);
	image->symbol_names = calloc(table->symbols.count + 1, sizeof(*image->symbol_names));
	image->table = image->symbol_names ? table : NULL;
	resolver->profile->out_of_memory |= !image->table;
}

static uint32_t symbol_name(struct xp_resolver *resolver, const struct image *image, uint64_t linked)
{
	const struct xp_symbol *symbol = xp_table_find(image->table, linked);

	resolver->place = (struct xp_place){linked, symbol ? symbol->start : 0};
	if (!symbol)
		return 0;

	uint32_t *name = &image->symbol_names[symbol - image->table->symbols.items];

	if (!*name) {
		const char *raw = xp_table_string(image->table, symbol->name);
		char *demangled = xp_demangle(raw);

		*name = xp_profile_intern(resolver->profile, demangled ? demangled : raw);
		free(demangled);
	}
	return *name;
}

static void look_up_xen(struct xp_resolver *resolver)
{
	const struct xp_table *given = resolver->overrides->xen, *table = xp_host_table(resolver->host, XP_TABLE_XEN);
	const char *running = resolver->host->xen_build_id;

	resolver->xen_looked_up = true;
	if (given && *running && *given->identity && *given->identity != '@' && strcmp(given->identity, running) != 0)
		xp_profile_notice(resolver->profile,
				  "%s is not the Xen that ran (build-id %s, not %s), so it was not used.", given->path,
				  given->identity, running);
	else if (given)
		table = given;

	if (!table) {
		xp_profile_notice(resolver->profile,
				  "Xen's functions have no names. To name them, add --xen XEN_SYMS.");
		return;
	}
	if (!*running || strcmp(table->identity, running) != 0)
		xp_profile_notice(resolver->profile,
				  "Xen's names from %s are unverified: there is no build-id to compare.", table->path);
	use_table(resolver, &resolver->xen, table);
}

static void resolve_xen(struct xp_resolver *resolver, uint64_t address, struct xp_frame *frame)
{
	if (!resolver->xen_looked_up)
		look_up_xen(resolver);
	if (!resolver->xen.table)
		return;

	frame->image = resolver->xen.name;
	frame->symbol = symbol_name(resolver, &resolver->xen, address);
}

static bool try_kernel(struct xp_resolver *resolver, uint16_t domain, const struct xp_table *table,
		       struct kernel *kernel)
{
	struct xp_profile *profile = resolver->profile;

	switch (xp_kernel_slide(resolver->host, domain, table, &kernel->slide)) {
	case XP_FIT_MISMATCH:
		xp_profile_notice(profile,
				  "%s is not the kernel that domain %u ran (its system-call entry is elsewhere), so it "
				  "was not used.",
				  table->path, domain);
		return false;
	case XP_FIT_NO_SLIDE:
		xp_profile_notice(profile,
				  "Domain %u's kernel was still booting, or was replaced, so its address is unknown "
				  "and %s was not used.",
				  domain, table->path);
		return false;
	case XP_FIT_ENTRY:
	case XP_FIT_UNCHECKED:
		xp_profile_notice(profile,
				  "Domain %u's kernel names are unverified: they are right if %s is of the very build "
				  "that it ran.",
				  domain, table->path);
		break;
	case XP_FIT_EXACT:
		break;
	}
	use_table(resolver, &kernel->image, table);
	return true;
}

static void look_up_kernel(struct xp_resolver *resolver, uint16_t domain, struct kernel *kernel)
{
	const struct xp_host_domain *known = xp_host_domain(resolver->host, domain);
	const struct xp_table *recorded = xp_host_kernel(resolver->host, domain), *given = NULL;

	xp_each (override, &resolver->overrides->kernels)
		if (xp_domain_matches(override->domain, domain, known ? known->name : NULL))
			given = override->table;

	/* No file is better than the running kernel's own list. */
	if (recorded && recorded->kind == XP_TABLE_KERNEL_LIVE && given) {
		xp_profile_notice(resolver->profile, "%s was not needed: the recording has domain %u's own symbols.",
				  given->path, domain);
		given = NULL;
	}
	if ((given && try_kernel(resolver, domain, given, kernel)) ||
	    (recorded && try_kernel(resolver, domain, recorded, kernel)))
		return;
	if (resolver->query->oprofile_names)
		xp_profile_notice(resolver->profile,
				  "Domain %u's kernel functions have no names. To name them, give its vmlinux, "
				  "System.map or kallsyms "
				  "to opcontrol --passive-images, or run: xenoprof report -i %s --image %u=FILE",
				  domain, resolver->query->input, domain);
	else
		xp_profile_notice(resolver->profile,
				  "Domain %u's kernel functions have no names. To name them, add --image %u=FILE, "
				  "with its vmlinux, System.map or kallsyms.",
				  domain, domain);
}

static struct kernel *kernel_of(struct xp_resolver *resolver, uint16_t domain)
{
	if (!resolver->kernels[domain]) {
		resolver->kernels[domain] = calloc(1, sizeof(struct kernel));
		resolver->profile->out_of_memory |= !resolver->kernels[domain];
		if (resolver->kernels[domain])
			look_up_kernel(resolver, domain, resolver->kernels[domain]);
	}
	return resolver->kernels[domain];
}

static struct xp_frame module_frame(struct xp_resolver *resolver, const struct xp_table *table, uint64_t address)
{
	const struct xp_symbol *symbol = table ? xp_table_find(table, address) : NULL;

	if (!symbol)
		return (struct xp_frame){0};
	resolver->place.function = symbol->start;
	return (struct xp_frame){
		.image = xp_profile_intern(resolver->profile, xp_table_string(table, symbol->module)),
		.symbol = xp_profile_intern(resolver->profile, xp_table_string(table, symbol->name)),
	};
}

/* While the modules were changing, two lists may apply: they must not disagree. */
static struct xp_frame resolve_module(struct xp_resolver *resolver, uint64_t address, uint64_t time,
				      struct xp_span *span)
{
	const struct xp_table *before = NULL, *after = NULL;

	xp_each (item, &resolver->host->tables) {
		const struct xp_table *table = *item;

		if (table->kind != XP_TABLE_MODULES)
			continue;
		xp_span_split(span, time, table->since);
		xp_span_split(span, time, table->time);
		if (table->time <= time)
			before = table;
		else if (table->since <= time && !after)
			after = table;
	}

	const struct xp_frame old = module_frame(resolver, before, address),
			      new = module_frame(resolver, after, address);

	if (old.symbol && new.symbol && (old.symbol != new.symbol || old.image != new.image))
		return (struct xp_frame){0};
	return old.symbol ? old : new;
}

/* Returns whether the address is, or may be, in the kernel proper. */
static bool resolve_kernel(struct xp_resolver *resolver, uint16_t domain, uint64_t address, uint64_t time,
			   struct xp_span *span, struct xp_frame *frame)
{
	const struct kernel *kernel = kernel_of(resolver, domain);
	const struct xp_table *table = kernel ? kernel->image.table : NULL;

	if (!table)
		return true;

	if (xp_table_spans(table, address - kernel->slide)) {
		frame->image = kernel->image.name;
		frame->symbol = symbol_name(resolver, &kernel->image, address - kernel->slide);
		return true;
	}
	/* A file that needs a slide is from another boot, when modules lay elsewhere. */
	if (table->kind == XP_TABLE_KERNEL_LIVE)
		*frame = resolve_module(resolver, address, time, span);
	else if (!kernel->slide)
		*frame = module_frame(resolver, table, address);
	return false;
}

static void look_up_program(struct xp_resolver *resolver, uint32_t file, struct program *program)
{
	const char *path = xp_file_path(&resolver->host->processes, file);
	const struct xp_table *table = NULL;
	struct xp_error error;

	program->looked_up = true;
	program->image.name = image_name(resolver, path);
	if (!strcmp(path, "[vdso]"))
		table = xp_host_table(resolver->host, XP_TABLE_VDSO);
	else if (path[0] != '/')
		return;
	else if (!(program->owned = xp_table_load(XP_TABLE_PROGRAM, path, &error)))
		xp_profile_notice(resolver->profile, "A program's functions have no names: %s.", error.message);
	else if (strcmp(program->owned->identity, xp_file_identity(&resolver->host->processes, file)) != 0)
		xp_profile_notice(resolver->profile, "%s is not the build that ran, so its functions have no names.",
				  path);
	else
		table = program->owned;
	if (table)
		use_table(resolver, &program->image, table);
}

static void resolve_user(struct xp_resolver *resolver, const struct xp_site *site, uint64_t address, uint64_t time,
			 struct xp_span *span, struct xp_frame *frame)
{
	if (!(site->flags & XP_HAS_TASK)) {
		if (site->domain != resolver->host->domain)
			xp_profile_notice(resolver->profile, "Programs inside guests have no names here. A guest sees "
							     "its own when it is an active domain.");
		return;
	}

	const struct xp_mapping *mapping =
		xp_process_mapping(&resolver->host->processes, site->pid, time, address, span);

	if (!mapping)
		return;

	struct program *program = &resolver->programs[mapping->file];

	if (!program->looked_up)
		look_up_program(resolver, mapping->file, program);
	frame->image = program->image.name;

	const struct xp_table *table = program->image.table;
	uint64_t linked = address - mapping->start + mapping->offset;

	/* The recorded vdso is the 64-bit one, and is linked at 0. */
	if (table && (table->kind == XP_TABLE_VDSO ? address >> 32 : xp_table_address_of(table, linked, &linked)))
		frame->symbol = symbol_name(resolver, &program->image, linked);
}

static uint32_t oprofile_image(struct xp_resolver *resolver, const struct xp_site *site, const struct xp_frame *frame,
			       bool in_kernel)
{
	static const char *const parts[] = {"apps", "kernel", "xen"}, *const unknown[] = {"unknown", "no-vmlinux",
											  "xen-unknown"};
	char name[32];

	if (site->domain == resolver->host->domain)
		return frame->image ? frame->image : xp_profile_intern(resolver->profile, unknown[frame->layer]);
	snprintf(name, sizeof(name), "domain%u-%s", site->domain,
		 frame->layer == XENOPROF_MODE_KERNEL && !in_kernel ? "modules" : parts[frame->layer]);
	return xp_profile_intern(resolver->profile, name);
}

static void explain_missing_address(struct xp_resolver *resolver, uint16_t domain)
{
	const struct xp_host_domain *known = xp_host_domain(resolver->host, domain);

	if (resolver->host->flags & XP_HOST_HIDE_XEN)
		xp_profile_notice(
			resolver->profile,
			"dom0 hides Xen's addresses from this domain (--hide-xen), so Xen's work is only counted.");
	else if (known && known->role == XENOPROF_ROLE_UNLISTED && !resolver->told_unlisted[domain])
		xp_profile_notice(
			resolver->profile,
			"Domain %u was not asked for, so its time is only counted. To sample it, add it to %s.", domain,
			resolver->query->oprofile_names ? "--passive-domains" : "--domains");
	resolver->told_unlisted[domain] = true;
}

struct xp_frame xp_resolve(struct xp_resolver *resolver, const struct xp_site *site, unsigned int index, uint64_t time,
			   struct xp_span *span)
{
	const unsigned int layer = xp_frame_layer(site, index);
	/* A return address may lie just past the end of its caller. */
	const uint64_t address = site->frames[index] - (index != 0);
	struct xp_frame frame = {0};
	bool in_kernel = true;

	resolver->place = (struct xp_place){.address = address};
	if (index && !site->frames[index])
		return (struct xp_frame){.is_gap = true};

	if (!index && (site->flags & XP_NO_ADDRESS))
		explain_missing_address(resolver, site->domain);
	else if (layer == XENOPROF_MODE_XEN)
		resolve_xen(resolver, address, &frame);
	else if (layer == XENOPROF_MODE_KERNEL)
		in_kernel = resolve_kernel(resolver, site->domain, address, time, span, &frame);
	else
		resolve_user(resolver, site, address, time, span, &frame);

	frame.layer = (uint16_t)layer;
	if (resolver->query->oprofile_names)
		frame.image = oprofile_image(resolver, site, &frame, in_kernel);
	return frame;
}

struct xp_place xp_resolved_place(const struct xp_resolver *resolver)
{
	return resolver->place;
}

struct xp_resolver *xp_resolver_new(struct xp_profile *profile, const struct xp_query *query,
				    const struct xp_host *host, const struct xp_overrides *overrides)
{
	struct xp_resolver *resolver = calloc(1, sizeof(*resolver));
	struct program *programs = calloc(host->processes.files.entries.count + 1, sizeof(*programs));

	if (!resolver || !programs) {
		free(resolver);
		free(programs);
		return NULL;
	}
	resolver->profile = profile;
	resolver->query = query;
	resolver->host = host;
	resolver->overrides = overrides;
	resolver->programs = programs;
	return resolver;
}

void xp_resolver_free(struct xp_resolver *resolver)
{
	if (!resolver)
		return;
	for (size_t i = 0; i < resolver->host->processes.files.entries.count; i++) {
		free(resolver->programs[i].image.symbol_names);
		xp_table_free(resolver->programs[i].owned);
	}
	for (size_t i = 0; i < XP_COUNT(resolver->kernels); i++) {
		if (resolver->kernels[i])
			free(resolver->kernels[i]->image.symbol_names);
		free(resolver->kernels[i]);
	}
	free(resolver->xen.symbol_names);
	free(resolver->programs);
	free(resolver);
}
