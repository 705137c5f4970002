// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads the driver and the live patch for their users, and takes them out again. */
#include <errno.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/poll_set.h"
#include "source/livepatch/loader.h"
#include "source/livepatch/patcher.h"
#include "source/livepatch/payload.h"
#include "source/xen/device.h"
#include "source/xen/driver.h"
#include "source/xen/form.h"

static bool is_tied(int device)
{
	return ioctl(device, XENOPROF_IOC_IS_TIED) > 0;
}

static void untie(int device)
{
	ioctl(device, XENOPROF_IOC_TIE, 0);
}

static bool is_alone(int device)
{
	return !flock(device, LOCK_EX | LOCK_NB);
}

static bool read_payload(const struct xp_xenctrl *xc, const char *file, struct xp_buffer *payload,
			 struct xp_error *error)
{
	char build_id[XP_IDENTITY_SIZE];
	char found[PATH_MAX];

	if (!xp_running_xen_build_id(xc, build_id, error))
		return false;
	if (!file && !xp_payload_find(build_id, found, error))
		return false;
	return xp_payload_read(file ? file : found, build_id, payload, error);
}

/* It is tied before it goes in, so that a kill at no moment leaves it behind. */
static bool insert(struct xp_patch_use *use, const struct xp_buffer *payload, struct xp_error *error)
{
	if (ioctl(use->device, XENOPROF_IOC_TIE, use->xc.sysctl_version))
		xp_notifyf(&use->notifier, XP_NOTICE(LIVE_PATCH),
			   "This driver is too old to take the live patch out if this program is killed. Then run: "
			   "xenoprof livepatch unload");
	use->loaded_patch = true;
	return xp_patcher_insert(&use->xc, payload, error);
}

/* The payload is empty if the patch was there a moment ago. */
static bool join_or_insert(struct xp_patch_use *use, const char *file, struct xp_buffer *payload,
			   struct xp_error *error)
{
	enum xp_patch_state state = XP_PATCH_APPLIED;

	if (is_alone(use->device) && !xp_patcher_state(&use->xc, &state, error))
		return false;
	if (state != XP_PATCH_APPLIED) {
		if (!payload->size && !read_payload(&use->xc, file, payload, error))
			return false;
		if (!insert(use, payload, error))
			return false;
	} else if (file) {
		xp_notifyf(&use->notifier, XP_NOTICE(OPTION_UNUSED, .subject = file),
			   "Xen has xenoprof's live patch already, so %s was not loaded.", file);
	}
	/* This also waits for another who is putting it in. */
	if (flock(use->device, LOCK_SH))
		return xp_fail_errno(error, "cannot lock the driver: %s", strerror(errno));
	return true;
}

static bool open_driver(struct xp_patch_use *use, struct xp_error *error)
{
	use->loaded_driver = !xp_driver_is_loaded();
	xp_driver_try_to_load();
	use->device = xp_driver_open(error);
	return use->device >= 0;
}

bool xp_patch_use_begin(struct xp_patch_use *use, const char *file, const struct xp_notifier *notifier,
			struct xp_error *error)
{
	struct xp_buffer payload = {0};
	enum xp_patch_state state;

	*use = (struct xp_patch_use){.notifier = *notifier, .device = -1};
	if (!xp_xenctrl_open(&use->xc, error))
		return false;
	if (xp_extension_form() == XP_FORM_BUILT_IN) {
		xp_notifyf(notifier, XP_NOTICE(OPTION_UNUSED),
			   "This Xen has the extension built in, so no live patch was loaded.");
		return true;
	}
	if (!xp_patcher_state(&use->xc, &state, error))
		return false;

	/* A file that will not do is refused before anything is loaded. */
	const bool needs_payload = file || state != XP_PATCH_APPLIED;
	const bool ok = (!needs_payload || read_payload(&use->xc, file, &payload, error)) && open_driver(use, error) &&
			join_or_insert(use, file, &payload, error);

	xp_buffer_free(&payload);
	return ok;
}

void xp_patch_use_keep(struct xp_patch_use *use)
{
	if (use->device >= 0)
		untie(use->device);
	use->loaded_driver = false;
	use->loaded_patch = false;
}

/* Xen would refuse to revert during a session, but only after it has stopped every CPU. */
static bool check_no_session(struct xp_error *error)
{
	if (!xp_driver_is_loaded() || xp_extension_form() != XP_FORM_LIVE_PATCH)
		return true;

	const int device = xp_driver_open(error);
	const bool is_free = device >= 0 && xp_device_claim(device, error);

	xp_close_fd(device);
	return is_free;
}

/* With a driver that cannot tie, the patch goes with the user that loaded it. */
static bool is_for_its_users(const struct xp_patch_use *use)
{
	const int tied = ioctl(use->device, XENOPROF_IOC_IS_TIED);

	return tied < 0 ? use->loaded_patch : tied;
}

/* Returns whether the driver has nothing left to do. */
static bool leave(const struct xp_patch_use *use)
{
	struct xp_error why;

	if (!is_for_its_users(use))
		return true;
	if (!is_alone(use->device) || !check_no_session(NULL))
		return false;
	if (!xp_patcher_remove(&use->xc, &why)) {
		xp_notifyf(&use->notifier, XP_NOTICE(LIVE_PATCH), "The live patch is still in Xen: %s", why.message);
		return false;
	}
	untie(use->device);
	return true;
}

void xp_patch_use_end(struct xp_patch_use *use)
{
	const bool is_done = use->device >= 0 && leave(use);

	xp_close_fd(use->device);
	if (is_done && use->loaded_driver)
		xp_driver_unload(NULL);
	xp_xenctrl_close(&use->xc);
}

static bool unload_with(const struct xp_xenctrl *xc, int device, struct xp_error *error)
{
	if (!check_no_session(error))
		return false;
	if (device >= 0 && !is_alone(device))
		return xp_fail(error, XP_ERROR_BUSY, "another program is about to use the live patch; wait for it");
	if (!xp_patcher_remove(xc, error))
		return false;
	if (device >= 0)
		untie(device);
	return true;
}

bool xp_patch_unload(struct xp_error *error)
{
	struct xp_xenctrl xc;

	if (!xp_xenctrl_open(&xc, error))
		return false;

	const int device = xp_driver_open(NULL);
	const bool ok = unload_with(&xc, device, error);

	xp_close_fd(device);
	xp_xenctrl_close(&xc);
	return ok;
}

bool xp_patch_is_tied(void)
{
	const int device = xp_driver_open(NULL);
	const bool tied = device >= 0 && is_tied(device);

	xp_close_fd(device);
	return tied;
}
