// SPDX-License-Identifier: GPL-2.0-or-later
/* The public face of the live patch, for those who want it to stay. */
#include "source/livepatch/loader.h"
#include "source/livepatch/status.h"

bool xp_live_patch_load(const char *file, const struct xp_listener *listener, struct xp_error *error)
{
	const struct xp_listeners listeners = {.text = listener ? *listener : (struct xp_listener){0}};
	const struct xp_notifier notifier = xp_user_notifier(&listeners);
	struct xp_patch_use use;
	const bool ok = xp_check_memory(xp_patch_use_begin(&use, file, &notifier, error), error);

	if (ok)
		xp_patch_use_keep(&use);
	xp_patch_use_end(&use);
	return xp_check_memory(ok, error);
}

bool xp_live_patch_unload(struct xp_error *error)
{
	return xp_check_memory(xp_patch_unload(error), error);
}

bool xp_live_patch_target(char *build_id, size_t size, struct xp_error *error)
{
	return xp_check_memory(xp_patch_target(build_id, size, error), error);
}

bool xp_write_live_patch_status(FILE *out, bool *is_applied, struct xp_error *error)
{
	return xp_check_memory(xp_patch_write_status(out, is_applied, error), error);
}
