// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads a profile from OProfile's sample files. They have no times, and of stacks only pairs of caller and callee. */
#include <errno.h>

#include "base/whole_file.h"
#include "oprofile/legacy/archive.h"
#include "oprofile/legacy/legacy.h"
#include "oprofile/legacy/rows.h"

/* The rows so far, and room for the file in hand. */
struct loader {
	const struct xp_query *query;
	const struct xp_legacy_options *options;
	struct xp_legacy_rows rows;
	struct xp_legacy_name name;
	struct xp_buffer bytes;
	struct xp_legacy_file file;
};

static bool read_file(struct loader *loader, const char *path, struct xp_error *error)
{
	const struct xp_size_limit limit = {.size = 1 << 30, .what = "a sample file"};

	loader->bytes.size = 0;
	if (!xp_read_whole_path(&loader->bytes, path, "it", limit, error))
		return false;
	return xp_parse_legacy_file(loader->bytes.data, loader->bytes.size, &loader->file, error);
}

static void report_skipped(const struct loader *loader, const char *path, const char *reason)
{
	xp_notifyf(&loader->query->notifier, XP_NOTICE(INPUT_SKIPPED, .subject = path), "Skipped %s: %s.", path,
		   reason);
}

/* One bad file must not hide the others, so it gets only a notice. False if out of memory. */
static bool load_file(struct loader *loader, const char *top, const char *path)
{
	const bool wants_arcs = loader->options->for_opreport && xp_query_has(loader->query, XP_KEY_STACK);
	const char *below_top = path + strlen(top);
	struct xp_error cause;

	if (!xp_parse_legacy_name(below_top + strspn(below_top, "/"), &loader->name)) {
		report_skipped(loader, path, "its name is not a sample file's");
		return true;
	}
	if (xp_legacy_has_arcs(&loader->name) && !wants_arcs)
		return true;
	if (!read_file(loader, path, &cause)) {
		report_skipped(loader, path, cause.message);
		return !xp_out_of_memory();
	}
	return xp_legacy_rows_add(&loader->rows, &loader->name, &loader->file);
}

static bool load_directory(struct loader *loader, const char *input, struct xp_error *error)
{
	struct xp_paths paths = {0};
	char top[PATH_MAX];
	bool ok = false;

	if (!xp_list_legacy_files(input, top, &paths, error))
		goto out;
	xp_each (path, &paths.names) {
		if (!load_file(loader, top, *path)) {
			ok = xp_no_memory(error);
			goto out;
		}
	}
	ok = true;
out:
	xp_paths_free(&paths);
	return ok;
}

static bool finish_profile(const struct loader *loader, struct xp_profile *profile, struct xp_error *error)
{
	/* Sample files are read as x86's are: no address is taken for a bundle and a slot. */
	profile->arch = &xp_arch_x86_64;
	profile->is_legacy = true;
	profile->is_complete = true;
	profile->has_symbols = xp_query_has(loader->query, XP_KEY_SYMBOL);
	profile->source_name = xp_strings_add(&profile->strings, "oprofile");
	profile->total.taken = profile->total.stored;
	if (!xp_profile_finish(profile))
		return xp_no_memory(error);

	xp_each (wanted, &loader->rows.domains.list.words)
		if (!xp_profile_has_domain(profile, *wanted))
			return xp_fail(error, XP_ERROR_NOT_FOUND, "the sample files have no domain '%s'", *wanted);
	return true;
}

/* Say what the query asks for that these files cannot give. */
static void report_limits(const struct loader *loader, const struct xp_profile *profile)
{
	const struct xp_query *query = loader->query;
	const bool lacks_cpus = xp_query_has(query, XP_KEY_CPU) && !(profile->separate & XP_SEPARATE_CPU);

	if (!profile->rows.count && profile->total.stored && xp_filter_keys(query->filter))
		xp_notify(&query->notifier, XP_NOTICE(EMPTY_FILTERS));
	else if (!profile->rows.count)
		xp_notifyf(&query->notifier, XP_NOTICE(EMPTY_NEVER_STARTED),
			   "The report is empty: the sample files hold no samples.");
	if (loader->options->for_opreport)
		return;
	if (profile->rows.count && xp_query_has(query, XP_KEY_STACK))
		xp_notifyf(&query->notifier, XP_NOTICE(OPROFILE_LIMIT),
			   "OProfile kept no whole stacks. For its pairs of caller and callee, use opreport -c.");
	if (lacks_cpus || xp_query_has(query, XP_KEY_VCPU))
		xp_notifyf(&query->notifier, XP_NOTICE(OPROFILE_LIMIT),
			   "These sample files do not tell CPUs or vCPUs apart, so all are shown as 0.");
}

static bool load(struct loader *loader, struct xp_profile *profile, struct xp_error *error)
{
	const struct xp_query *query = loader->query;
	struct xp_legacy_images *images = &loader->rows.images;

	*images = (struct xp_legacy_images){.profile = profile, .query = query, .options = loader->options};
	if (!xp_domain_filter_parse(&loader->rows.domains, query->domains))
		return xp_no_memory(error);
	if (!xp_sysroot_open(NULL, query->images.symfs ? query->images.symfs : query->inputs->parts.items[0].root,
			     &images->sysroot, error))
		return false;

	xp_each (part, &query->inputs->parts)
		if (!load_directory(loader, part->recording.path, error))
			return false;
	if (!finish_profile(loader, profile, error))
		return false;
	report_limits(loader, profile);

	if (loader->options->archive)
		return xp_legacy_archive(images, error);
	return true;
}

bool xp_legacy_load(struct xp_profile *profile, const struct xp_query *query, const struct xp_legacy_options *options,
		    struct xp_error *error)
{
	if (options->archive && query->inputs->parts.count > 1)
		return xp_fail(error, XP_ERROR_INVALID,
			       "an archive of OProfile's sample files has one profile; name only one");
	if (!xp_is_all_time(&query->time))
		return xp_fail_option(error, XP_OPTION_TIME, "OProfile's sample files have no times; leave %s out",
				      xp_option_name(XP_OPTION_TIME));

	struct loader loader = {.query = query, .options = options};
	const bool ok = load(&loader, profile, error);

	xp_legacy_images_free(&loader.rows.images);
	xp_domain_filter_free(&loader.rows.domains);
	xp_buffer_free(&loader.bytes);
	free(loader.file.counts.items);
	return ok;
}
