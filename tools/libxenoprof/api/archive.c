// SPDX-License-Identifier: GPL-2.0-or-later
/* Archives, for xenoprof and for oparchive. */
#include "api/options.h"
#include "oprofile/input.h"
#include "oprofile/opreport/run.h"

/* Naming every frame is what finds the images that the archive needs. session is used unless the input is one file. */
static bool pack(const struct xp_report_options *options, const char *session, const char *image_paths,
		 const char *output, struct xp_error *error)
{
	struct xp_archive archive;
	struct xp_profile profile = {0};
	const struct xp_query query = {
		.input = options->input,
		.keys = XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_STACK),
		.until = XP_FOREVER,
		.images = options->images,
		.progress = options->progress,
		.hooks = xp_archive_hooks(&archive),
	};
	const struct xp_legacy_options legacy = {.for_opreport = true, .image_paths = image_paths, .archive = &archive};

	if (!output)
		return xp_fail(error, XP_ERROR_INVALID, "the archive needs a name");
	if (!xp_archive_begin(&archive, output, xp_file_is_recording(options->input) ? NULL : session, error))
		return false;

	bool ok = xp_load_input(&profile, &query, &legacy, error);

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

	if (!xp_take_report_options(&options, given, size, error))
		return false;
	return xp_check_memory(pack(&options, "current", NULL, output, error), error);
}

bool xp_write_oparchive_sized(const struct xp_opreport_options *given, const char *directory, struct xp_error *error,
			      size_t size)
{
	struct xp_opreport_options options;
	struct xp_oparchive_choice choice;
	const struct xp_report_options chosen = {.input = choice.input, .images.symfs = choice.sysroot};

	if (!xp_take_opreport_options(&options, given, size, error))
		return false;
	if (!xp_oparchive_choose(&options, &choice, error))
		return xp_check_memory(false, error);
	return xp_check_memory(pack(&chosen, choice.session, options.image_paths, directory, error), error);
}
