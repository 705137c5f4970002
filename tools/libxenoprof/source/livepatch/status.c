// SPDX-License-Identifier: GPL-2.0-or-later
/* Says whether the live patch is in Xen, and how to get it there. */
#include "source/livepatch/status.h"
#include "source/livepatch/loader.h"
#include "source/livepatch/patcher.h"
#include "source/livepatch/payload.h"
#include "source/xen/form.h"

static const char *describe(enum xp_patch_state state)
{
	if (state == XP_PATCH_APPLIED)
		return xp_patch_is_tied() ? "applied, until its last user ends"
					  : "applied, until: xenoprof livepatch unload";
	if (state == XP_PATCH_UPLOADED)
		return "not applied, but still in Xen's memory; to free that: xenoprof livepatch unload";
	return xp_extension_form() == XP_FORM_BUILT_IN ? "not loaded; this Xen has the extension built in"
						       : "not loaded";
}

/* What a Xen that takes live patches says. */
struct situation {
	struct xp_xenctrl xc;
	enum xp_patch_state state;
	char build_id[XP_IDENTITY_SIZE];
};

/* Close xc even after a failure. */
static bool ask_xen(struct situation *now, struct xp_error *error)
{
	*now = (struct situation){.state = XP_PATCH_ABSENT};
	return xp_xenctrl_open(&now->xc, error) && xp_patcher_state(&now->xc, &now->state, error) &&
	       xp_running_xen_build_id(&now->xc, now->build_id, error);
}

static void write_lines(FILE *out, const struct situation *now)
{
	struct xp_buffer others = {0};
	char path[PATH_MAX];

	xp_patcher_list_others(&now->xc, &others);
	fprintf(out, "Live patch:    %s\n", describe(now->state));
	fprintf(out, "Xen's build:   %s\n", now->build_id);
	fprintf(out, "Its payload:   %s\n",
		xp_payload_find(now->build_id, path, NULL) ? path : "none; to make it: xenoprof livepatch build");
	fprintf(out, "Other patches: %s\n", others.size ? xp_buffer_text(&others) : "none");
	xp_buffer_free(&others);
}

bool xp_patch_write_status(FILE *out, bool *is_applied, struct xp_error *error)
{
	struct situation now;
	const bool ok = ask_xen(&now, error);

	if (ok)
		write_lines(out, &now);
	*is_applied = now.state == XP_PATCH_APPLIED;
	xp_xenctrl_close(&now.xc);
	return ok;
}

bool xp_patch_target(char *build_id, size_t size, struct xp_error *error)
{
	struct situation now;
	const bool ok = ask_xen(&now, error);

	xp_xenctrl_close(&now.xc);
	if (ok && (size_t)snprintf(build_id, size, "%s", now.build_id) >= size)
		return xp_fail(error, XP_ERROR_INVALID, "Xen's build-id does not fit in %zu bytes", size);
	return ok;
}

bool xp_patch_command(const char **command, struct xp_error *error)
{
	char build_id[XP_IDENTITY_SIZE];
	char path[PATH_MAX];

	if (!xp_patch_target(build_id, sizeof(build_id), error))
		return false;
	*command = xp_payload_find(build_id, path, NULL) ? XP_LIVE_PATCH_COMMAND
							 : "xenoprof livepatch build && " XP_LIVE_PATCH_COMMAND;
	return true;
}
