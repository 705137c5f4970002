// SPDX-License-Identifier: GPL-2.0-or-later
/* The public functions that work on a recording's samples as they are, and name nothing. */
#include "recording/reader.h"
#include "recording/script.h"

static const char *file_or_default(const char *path)
{
	return path ? path : XP_DEFAULT_FILE;
}

bool xp_is_recording(const char *path)
{
	return xp_file_is_recording(file_or_default(path));
}

bool xp_write_script(const char *input, FILE *out, const struct xp_listener *listener, struct xp_error *error)
{
	struct xp_listeners listeners = {0};
	const struct xp_notifier notifier = xp_user_notifier(&listeners);

	if (listener)
		listeners.text = *listener;

	const bool ok = xp_script_print(file_or_default(input), out, &notifier, error);

	return xp_check_memory(ok, error);
}

bool xp_import_script(FILE *text, const char *name, const char *output, struct xp_error *error)
{
	const bool ok = xp_script_import(text, name ? name : "the text", file_or_default(output), error);

	return xp_check_memory(ok, error);
}
