// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds OProfile's sample files to an archive, as they are, with their binaries. */
#include "oprofile/legacy/archive.h"
#include "oprofile/legacy/directory.h"

static bool add_binaries(const struct xp_legacy_images *images, struct xp_error *error)
{
	const struct xp_archive *archive = images->options->archive;

	for (uint32_t i = 0; i < images->items.count; i++) {
		const struct xp_symtab *symtab = images->items.items[i].symtab;

		if (!symtab)
			continue;
		if (!xp_archive_add_file(archive, images->sysroot, symtab->path, "", xp_interned_key(&images->paths, i),
					 error))
			return false;
		if (!xp_archive_add_debug_file(archive, images->sysroot, symtab->debug_path, "", symtab, error))
			return false;
	}
	return true;
}

static bool add_sample_files(const struct xp_archive *archive, const char *input, struct xp_paths *paths,
			     struct xp_error *error)
{
	char top[PATH_MAX];
	char abi[PATH_MAX];

	if (!xp_list_legacy_files(input, top, paths, error))
		return false;
	if (!xp_join_path(abi, top, "../../abi", error))
		return false;
	if (!xp_archive_add_file(archive, NULL, abi, XP_ARCHIVE_SESSION_DIR, "abi", error))
		return false;
	xp_each (path, &paths->names)
		if (!xp_archive_add_file(archive, NULL, *path, archive->profile, *path + strlen(top), error))
			return false;
	return true;
}

bool xp_legacy_archive(const struct xp_legacy_images *images, struct xp_error *error)
{
	struct xp_paths paths = {0};

	if (!add_binaries(images, error))
		return false;

	const bool ok = add_sample_files(images->options->archive, images->query->inputs->parts.items[0].recording.path,
					 &paths, error);

	xp_paths_free(&paths);
	return ok;
}
