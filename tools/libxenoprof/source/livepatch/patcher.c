// SPDX-License-Identifier: GPL-2.0-or-later
/* Drives Xen's live patcher through libxenctrl. */
#include <errno.h>
#include <unistd.h>

#include "capture/cpu.h"
#include "source/livepatch/patcher.h"
#include "xenoprof_ioctl.h"

/* libxenctrl changes no name, though it takes none as const. */
#define NAME ((char *)XENOPROF_LIVE_PATCH_NAME)

enum { POLL_US = 5000, MAX_POLLS = 4000, REST_US = 200000 };

/* Each try stops every CPU until they all meet, or for this long. It begins with Xen's own default. */
static const unsigned int rendezvous_ms[] = {30, 30, 30, 100, 100, 100, 300, 300};

typedef int patcher_action(xc_interface *handle, char *name, uint32_t timeout_ns, uint32_t flags);

/* Xen acts once its CPUs are idle, and until then the result is EAGAIN. Sets errno. */
static bool await_status(const struct xp_xenctrl *xc, xen_livepatch_status_t *status)
{
	for (int i = 0; i < MAX_POLLS; i++) {
		if (xc->livepatch_get(xc->handle, NAME, status))
			return false;
		if (status->rc != -EAGAIN)
			return true;
		usleep(POLL_US);
	}
	/* Xen leaves that result behind when it is too busy even to begin. */
	return true;
}

bool xp_patcher_state(const struct xp_xenctrl *xc, enum xp_patch_state *state, struct xp_error *error)
{
	xen_livepatch_status_t status;

	*state = XP_PATCH_ABSENT;
	if (XP_THIS_MACHINE != XP_X86)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "the live patch is for x86 alone. Use --source poll, or build the extension into Xen "
			       "(docs/arm.md).");
	if (await_status(xc, &status)) {
		*state = status.state == LIVEPATCH_STATE_APPLIED ? XP_PATCH_APPLIED : XP_PATCH_UPLOADED;
		return true;
	}
	if (errno == ENOENT)
		return true;
	if (errno == ENOSYS || errno == EOPNOTSUPP)
		return xp_fail(
			error, XP_ERROR_UNSUPPORTED,
			"this Xen was built without live patching (CONFIG_LIVEPATCH). Use --source poll, or build "
			"the extension into Xen (docs/install.md).");
	return xp_fail_errno(error,
			     "Xen refuses live patching to this domain: %s. Its security policy must allow "
			     "livepatch_op; without that, use --source poll.",
			     strerror(errno));
}

void xp_patcher_list_others(const struct xp_xenctrl *xc, struct xp_buffer *names)
{
	unsigned int count = 0;
	unsigned int done = 0;
	unsigned int left;
	uint32_t names_size;
	uint32_t metadata_size;

	if (xc->livepatch_list_get_sizes(xc->handle, &count, &names_size, &metadata_size) || !count)
		return;

	xen_livepatch_status_t *statuses = xp_alloc(count * sizeof(*statuses));
	uint32_t *sizes = xp_alloc(2 * sizeof(*sizes) * count);
	char *texts = xp_alloc((size_t)names_size + metadata_size);
	const char *name = texts;

	if (!statuses || !sizes || !texts ||
	    xc->livepatch_list(xc->handle, count, 0, statuses, texts, sizes, names_size, texts + names_size,
			       sizes + count, metadata_size, &done, &left))
		done = 0;
	for (unsigned int i = 0; i < done; name += sizes[i++]) {
		if (statuses[i].state != LIVEPATCH_STATE_APPLIED || !strcmp(name, NAME))
			continue;
		xp_put_text(names, names->size ? ", " : "");
		xp_put_safe(names, name, "");
	}
	free(statuses);
	free(sizes);
	free(texts);
}

/* Returns 0, or the errno of the last try. *has_begun tells whether Xen got as far as to stop its CPUs. */
static int act(const struct xp_xenctrl *xc, patcher_action *action, uint32_t flags, bool *has_begun)
{
	int cause = EBUSY;

	for (size_t i = 0; cause == EBUSY && i < XP_COUNT(rendezvous_ms); i++) {
		xen_livepatch_status_t status;

		if (i)
			usleep(REST_US);
		*has_begun = !action(xc->handle, NAME, (uint32_t)(rendezvous_ms[i] * XP_NS_PER_MS), flags);
		cause = *has_begun && await_status(xc, &status) ? -status.rc : errno;
	}
	return cause;
}

static bool explain_busy(const char *verb, const char *next_step, struct xp_error *error)
{
	return xp_fail(error, XP_ERROR_BUSY,
		       "Xen could not %s the live patch in %zu tries: its CPUs did not all come to rest within %u ms, "
		       "or another patch was being applied (xl dmesg says which). %s",
		       verb, XP_COUNT(rendezvous_ms), rendezvous_ms[XP_COUNT(rendezvous_ms) - 1], next_step);
}

static bool upload(const struct xp_xenctrl *xc, const struct xp_buffer *payload, struct xp_error *error)
{
	if (!xc->livepatch_upload(xc->handle, NAME, payload->data, (uint32_t)payload->size, false))
		return true;
	if (errno == EEXIST)
		return xp_fail(error, XP_ERROR_BUSY,
			       "Xen has xenoprof's live patch under another name. Take that out with xen-livepatch.");
	return xp_fail_errno(error,
			     "Xen refused the live patch: %s (xl dmesg says why). If this Xen takes only signed ones, "
			     "use --source poll; otherwise make it again with: xenoprof livepatch build",
			     strerror(errno));
}

/* A vendor's patches may lie beneath ours: Xen checks that they have left the functions which we hook alone. */
static bool apply(const struct xp_xenctrl *xc, struct xp_error *error)
{
	struct xp_buffer others = {0};
	bool has_begun;
	const int cause = act(xc, xc->livepatch_apply, LIVEPATCH_ACTION_APPLY_NODEPS, &has_begun);

	if (!cause)
		return true;
	if (cause == EBUSY || cause == EAGAIN)
		return explain_busy("apply", "Nothing was changed. Try again when the host is less busy.", error);

	xp_patcher_list_others(xc, &others);
	if (cause == EINVAL && !has_begun && others.size)
		xp_set_error(error, XP_ERROR_BUSY,
			     "another live patch (%s) has changed a function that xenoprof hooks too, and xl dmesg "
			     "names it. Ours would bypass that fix, so nothing was changed. Use --source poll until "
			     "the host has booted a Xen that has the fix built in.",
			     xp_buffer_text(&others));
	else
		xp_set_error(error, XP_ERROR_SYSTEM,
			     "Xen could not apply the live patch: %s (xl dmesg says why). Nothing was changed.",
			     strerror(cause));
	xp_buffer_free(&others);
	return false;
}

static bool revert(const struct xp_xenctrl *xc, struct xp_error *error)
{
	struct xp_buffer others = {0};
	bool has_begun;
	const int cause = act(xc, xc->livepatch_revert, 0, &has_begun);

	if (!cause)
		return true;

	xp_patcher_list_others(xc, &others);
	if (cause == EBUSY && !has_begun && others.size)
		xp_set_error(error, XP_ERROR_BUSY,
			     "another live patch (%s) was applied on top of xenoprof's, and Xen reverts only the "
			     "topmost. Revert that with xen-livepatch, run 'xenoprof livepatch unload', and apply it "
			     "again.",
			     xp_buffer_text(&others));
	else if (cause == EBUSY || cause == EAGAIN)
		explain_busy("revert", "When the host is less busy, run: xenoprof livepatch unload", error);
	else
		xp_set_error(error, XP_ERROR_SYSTEM, "Xen could not revert the live patch: %s (xl dmesg says why)",
			     strerror(cause));
	xp_buffer_free(&others);
	return false;
}

static bool unload(const struct xp_xenctrl *xc, struct xp_error *error)
{
	bool has_begun;
	const int cause = act(xc, xc->livepatch_unload, 0, &has_begun);

	/* That it is not there is the proof. */
	if (cause == ENOENT)
		return true;
	return xp_fail(error, XP_ERROR_SYSTEM, "Xen could not unload the live patch: %s (xl dmesg says why)",
		       strerror(cause));
}

bool xp_patcher_insert(const struct xp_xenctrl *xc, const struct xp_buffer *payload, struct xp_error *error)
{
	enum xp_patch_state state;

	if (!xp_patcher_state(xc, &state, error))
		return false;
	if (state == XP_PATCH_APPLIED)
		return true;
	/* One that has been reverted cannot be applied again. */
	if (state == XP_PATCH_UPLOADED && !unload(xc, error))
		return false;
	if (!upload(xc, payload, error))
		return false;
	if (apply(xc, error))
		return true;
	xp_patcher_remove(xc, NULL);
	return false;
}

bool xp_patcher_remove(const struct xp_xenctrl *xc, struct xp_error *error)
{
	enum xp_patch_state state;

	if (!xp_patcher_state(xc, &state, error))
		return false;
	if (state == XP_PATCH_APPLIED && !revert(xc, error))
		return false;
	return state == XP_PATCH_ABSENT || unload(xc, error);
}
