// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds sample files up into a profile. They have no times, and of stacks only pairs of caller and callee. */
#include <errno.h>

#include "oprofile/legacy/legacy.h"

#define MAX_FILE_SIZE ((size_t)1 << 30)

struct loader {
	struct xp_legacy_images images;
	struct xp_domain_filter domains;
	struct xp_interner rows;
	struct xp_legacy_name name;
	struct xp_legacy_file file;
	struct xp_buffer bytes;
};

static uint32_t event_index(struct loader *loader)
{
	struct xp_profile *profile = loader->images.profile;
	const struct xp_legacy_name *name = &loader->name;
	const uint64_t mask = loader->images.options->merge_unit_masks ? 0 : name->unit_mask,
		       code = loader->file.event_code;
	const uint32_t text = xp_strings_add(&profile->strings, name->event);
	struct xp_host_event event = {strcmp(name->event, "TIMER") != 0 ? XENOPROF_SOURCE_PMU : XENOPROF_SOURCE_TIMER,
				      0, (code & 0xff) | (code & 0xf00) << 24 | (mask & 0xff) << 8, name->count, ""};

	snprintf(event.name, sizeof(event.name), "%s", xp_profile_string(profile, text));
	for (uint32_t i = 0; i < profile->events.count; i++)
		if (!memcmp(&profile->events.items[i].event, &event, sizeof(event)))
			return i;

	struct xp_profile_event *added = xp_push(&profile->events);

	if (added)
		added->event = event;
	return added ? (uint32_t)profile->events.count - 1 : XP_NONE;
}

/* A passive domain shows in the names of its images: domainN-kernel and the like. */
static struct xp_profile_domain *domain_of(struct xp_profile *profile, const char *image)
{
	const char *name = xp_basename(image);
	char *end = NULL;
	const unsigned long number = strncmp(name, "domain", 6) != 0 ? 0 : strtoul(name + 6, &end, 10);
	const uint16_t id = end && *end == '-' && number < XP_MAX_DOMAIN ? (uint16_t)number : 0;

	xp_each (domain, &profile->domains)
		if (domain->id == id)
			return domain;

	struct xp_profile_domain *added = xp_push(&profile->domains);

	if (added)
		*added = (struct xp_profile_domain){.id = id, .is_own = !id};
	return added;
}

/* Fills in what depends on the address, and returns how many frames there are: the callee and its caller, for an arc.
 */
static size_t name_count(struct loader *loader, uint64_t address, struct xp_frame frames[2], uint32_t *of)
{
	struct xp_legacy_images *images = &loader->images;
	const bool is_arc = *loader->name.callee;
	struct xp_legacy_image *image = is_arc ? xp_legacy_image(images, loader->name.callee, 0) : NULL;
	struct xp_place place;

	if (image)
		frames[0] = xp_legacy_frame(images, image, loader->file.callee_is_kernel, address & UINT32_MAX, &place);
	if ((is_arc && !image) || !(image = xp_legacy_image(images, loader->name.image, loader->file.mtime)))
		return 0;
	frames[is_arc] =
		xp_legacy_frame(images, image, loader->file.is_kernel, is_arc ? address >> 32 : address, &place);

	if (images->query->keys & XP_KEY_BIT(XP_KEY_LINE) && place.function + place.address) {
		of[XP_KEY_LINE] = xp_legacy_line(images, image, place.address);
		place.function_line = xp_legacy_line(images, image, place.function);
	}
	place.address += loader->name.anon_start;
	place.function += loader->name.anon_start;
	of[XP_KEY_IMAGE] = frames[is_arc].image;
	of[XP_KEY_SYMBOL] = frames[is_arc].symbol;
	of[XP_KEY_MODE] = frames[is_arc].layer;
	if (images->query->keys & XP_KEY_BIT(XP_KEY_PLACE))
		of[XP_KEY_PLACE] = xp_profile_add_place(images->profile, place);
	return 1U + is_arc;
}

/* Its opreport loses these arcs, and ours is to print the same. */
static bool is_dropped_by_oprofile(struct loader *loader, uint64_t caller)
{
	const struct xp_legacy_image *image = xp_legacy_image(&loader->images, loader->name.image, 0);
	const struct xp_symtab *table = image && loader->file.is_kernel ? image->table : NULL;
	const struct xp_symbol *symbol = table ? xp_symtab_before(table, table->text_address + caller) : NULL;

	return symbol && symbol->start == table->text_address;
}

static uint32_t separated(struct xp_profile *profile, uint64_t value, unsigned int separation)
{
	profile->separate |= value == XP_LEGACY_ALL ? 0 : separation;
	return value == XP_LEGACY_ALL ? 0 : (uint32_t)value;
}

static bool add_counts(struct loader *loader)
{
	struct xp_profile *profile = loader->images.profile;
	const struct xp_legacy_name *name = &loader->name;
	const unsigned int keys = loader->images.query->keys | XP_KEY_BIT(XP_KEY_EVENT);
	struct xp_profile_domain *domain = domain_of(profile, name->image);
	const uint32_t event = event_index(loader);

	if (!domain || event == XP_NONE)
		return false;
	profile->cpu_khz = loader->file.khz;
	profile->separate |=
		name->image[0] == '/' && strcmp(name->app, name->image) != 0 ? XP_SEPARATE_LIB | XP_SEPARATE_KERNEL : 0;
	profile->has_stacks |= *name->callee != 0;

	const struct xp_row_key common = {{
		[XP_KEY_DOMAIN] = domain->id,
		[XP_KEY_EVENT] = event,
		[XP_KEY_CPU] = separated(profile, name->cpu, XP_SEPARATE_CPU),
		[XP_KEY_PID] = separated(profile, name->tgid, XP_SEPARATE_THREAD),
		[XP_KEY_TID] = separated(profile, name->tid, XP_SEPARATE_THREAD),
		[XP_KEY_PROGRAM] = xp_strings_add(&profile->strings, name->app),
		[XP_KEY_PROCESS] = loader->file.is_kernel && !strcmp(name->app, name->image)
					   ? 0
					   : xp_strings_add(&profile->strings, xp_basename(name->app)),
	}};

	xp_each (count, &loader->file.counts) {
		struct xp_row_key key = common;
		struct xp_frame frames[2];
		const size_t depth = name_count(loader, count->key, frames, key.of);

		if (!depth)
			return false;
		if (depth == 2 && is_dropped_by_oprofile(loader, count->key >> 32)) {
			xp_notifyf(&loader->images.query->notifier, XP_NOTICE(OPROFILE_LIMIT),
				   "As in OProfile 0.9.9, the calls made by the first function of %s are left out.",
				   name->image);
			continue;
		}
		profile->total.stored += depth == 1 ? count->samples : 0;
		if (!count->samples || !xp_domain_filter_accepts(&loader->domains, domain->id, NULL))
			continue;
		if (depth == 1) {
			profile->events.items[event].busy += count->samples;
			domain->samples[frames[0].layer] += event ? 0 : count->samples;
			domain->named[frames[0].layer] += event || !frames[0].symbol ? 0 : count->samples;
		}
		key.of[XP_KEY_STACK] = xp_intern(&profile->stacks, frames, depth * sizeof(*frames));
		for (unsigned int i = 0; i < XP_NR_KEYS; i++)
			key.of[i] = keys & XP_KEY_BIT(i) ? key.of[i] : 0;

		const uint32_t row =
			key.of[XP_KEY_STACK] == XP_NONE ? XP_NONE : xp_intern(&loader->rows, &key, sizeof(key));

		if (row == XP_NONE)
			return false;
		loader->rows.entries.items[row].value += count->samples;
	}
	return true;
}

static bool add_profile(struct loader *loader, const char *input, struct xp_error *error)
{
	const struct xp_query *query = loader->images.query;
	struct xp_paths paths = {0};
	struct xp_error why;
	char top[PATH_MAX];
	bool ok = xp_list_legacy_files(input, top, &paths, error);

	for (size_t i = 0; ok && i < paths.names.count; i++) {
		const char *path = paths.names.items[i];
		const bool named =
			xp_parse_legacy_name(path + strlen(top) + strspn(path + strlen(top), "/"), &loader->name);

		loader->bytes.size = 0;
		if (named && *loader->name.callee &&
		    !(loader->images.options->for_opreport && (query->keys & XP_KEY_BIT(XP_KEY_STACK))))
			continue;
		if ((named || xp_fail(&why, XP_ERROR_TODO, "its name is not a sample file's")) &&
		    (xp_put_path(&loader->bytes, path, MAX_FILE_SIZE) ||
		     xp_fail(&why, XP_ERROR_TODO, "%s", strerror(errno))) &&
		    xp_parse_legacy_file(loader->bytes.data, loader->bytes.size, &loader->file, &why))
			ok = add_counts(loader) || xp_no_memory(error);
		else
			xp_notifyf(&query->notifier, XP_NOTICE(INPUT_SKIPPED, .subject = path), "Skipped %s: %s.", path,
				   why.message);
	}
	xp_paths_free(&paths);
	return ok;
}

static bool finish(struct loader *loader, struct xp_error *error)
{
	struct xp_profile *profile = loader->images.profile;
	const struct xp_query *query = loader->images.query;

	profile->arch = &xp_arch_x86_64;
	profile->is_complete = true;
	profile->has_symbols = xp_query_has(query, XP_KEY_SYMBOL);
	profile->source_name = xp_strings_add(&profile->strings, "oprofile");
	profile->total.taken = profile->total.stored;
	profile->is_legacy = true;
	if (!xp_profile_finish(profile, &loader->rows))
		return xp_no_memory(error);
	xp_each (word, &loader->domains.list.words) {
		if (!xp_profile_has_domain(profile, *word))
			return xp_fail(error, XP_ERROR_TODO, "the sample files have no domain '%s'", *word);
	}
	if (!profile->rows.count)
		xp_notifyf(&query->notifier, XP_NOTICE(EMPTY_NEVER_STARTED),
			   "The report is empty: the sample files hold no samples.");
	else if ((query->keys & XP_KEY_BIT(XP_KEY_STACK)) && !loader->images.options->for_opreport)
		xp_notifyf(&loader->images.query->notifier, XP_NOTICE(OPROFILE_LIMIT),
			   "OProfile kept no whole stacks. For its pairs of caller and callee, use opreport -c.");
	if (!loader->images.options->for_opreport &&
	    (query->keys &
	     (XP_KEY_BIT(XP_KEY_VCPU) | (profile->separate & XP_SEPARATE_CPU ? 0 : XP_KEY_BIT(XP_KEY_CPU)))))
		xp_notifyf(&loader->images.query->notifier, XP_NOTICE(OPROFILE_LIMIT),
			   "These sample files do not tell CPUs or vCPUs apart, so all are shown as 0.");
	if (loader->images.options->archive)
		return xp_legacy_archive(&loader->images, error);
	return true;
}

bool xp_legacy_load(struct xp_profile *profile, const struct xp_query *query, const struct xp_legacy_options *options,
		    struct xp_error *error)
{
	if (query->from || query->until != XP_FOREVER)
		return xp_fail_option(error, XP_OPTION_TIME, "OProfile's sample files have no times; leave %s out",
				      xp_option_name(XP_OPTION_TIME));

	struct loader *loader = calloc(1, sizeof(*loader));

	if (!loader)
		return xp_no_memory(error);
	loader->images = (struct xp_legacy_images){.profile = profile, .query = query, .options = options};

	bool ok = (xp_domain_filter_parse(&loader->domains, query->domains) || xp_no_memory(error)) &&
		  xp_sysroot_open(NULL, query->images.symfs, &loader->images.root, error) &&
		  add_profile(loader, query->input, error);

	for (char *const *other = query->other_inputs; ok && other && *other; other++)
		ok = add_profile(loader, *other, error);
	ok = ok && finish(loader, error);

	xp_legacy_images_free(&loader->images);
	xp_domain_filter_free(&loader->domains);
	xp_interner_free(&loader->rows);
	xp_buffer_free(&loader->bytes);
	free(loader->file.counts.items);
	free(loader);
	return ok;
}
