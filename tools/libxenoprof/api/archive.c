// SPDX-License-Identifier: GPL-2.0-or-later
/* Archives, for xenoprof and for oparchive. */
#include "api/options.h"
#include "api/report.h"
#include "oprofile/input.h"
#include "oprofile/opreport/run.h"

/* Naming every frame is what finds the images that the archive needs. session is used unless it is one file. */
static bool pack(struct xp_query query, const char *session, const char *image_paths, const char *output,
		 struct xp_error *error)
{
	const struct xp_part *first = query.inputs->parts.items;
	const bool is_one_file = query.inputs->parts.count == 1 && !first->is_legacy && !first->is_in_profile;
	struct xp_archive archive;
	struct xp_profile profile = {0};
	struct xp_search search = xp_search_for(&query.images, query.notifier);
	const struct xp_legacy_options legacy = {.for_opreport = true, .image_paths = image_paths, .archive = &archive};

	if (!output)
		return xp_fail(error, XP_ERROR_INVALID, "the archive needs a name");
	query.keys = XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_STACK);
	query.domains = NULL;
	query.filter = NULL;
	/* Notices of names are for the reports. Only a server's failure is told, since the archive lacks its files. */
	query.notifier = (struct xp_notifier){0};
	query.hooks = xp_archive_hooks(&archive);

	bool ok = xp_archive_begin(&archive, output, is_one_file ? NULL : session, error);

	xp_search_enter(&search);
	if (ok)
		ok = xp_load_input(&profile, &query, &legacy, error);
	xp_search_end(&search);
	xp_profile_free(&profile);
	if (ok)
		ok = xp_archive_publish(&archive, error);
	xp_archive_end(&archive);
	return ok;
}

bool xp_write_archive_sized(const struct xp_report_options *given, const char *output, struct xp_error *error,
			    size_t size)
{
	struct xp_report_options options;
	struct xp_reading reading = {0};

	if (!xp_take_report_options(&options, given, size, error))
		return false;

	bool ok = xp_reading_open(&reading, &options, error);

	if (ok)
		ok = pack(reading.query, "current", NULL, output, error);
	xp_tell_report_notices(&options, &reading.notices, false);
	xp_reading_close(&reading);
	return xp_check_memory(ok, error);
}

bool xp_write_oparchive_sized(const struct xp_opreport_options *given, const char *directory, struct xp_error *error,
			      size_t size)
{
	struct xp_opreport_options options;
	struct xp_oparchive_choice choice = {0};

	if (!xp_take_opreport_options(&options, given, size, error))
		return false;

	bool ok = xp_oparchive_choose(&options, &choice, error);

	if (ok) {
		const struct xp_query query = {
			.inputs = &choice.inputs.found,
			.images.symfs = choice.inputs.sysroot,
		};

		ok = pack(query, choice.session, options.image_paths, directory, error);
	}
	xp_inputs_close(&choice.inputs.found);
	return xp_check_memory(ok, error);
}
