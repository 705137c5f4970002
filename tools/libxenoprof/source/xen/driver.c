// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads, opens and unloads the driver. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/xen/driver.h"

#define DEVICE "/dev/xenoprof"

enum { MAX_SETTING_SIZE = 256 };

bool xp_driver_is_loaded(void)
{
	return !access(DEVICE, F_OK);
}

void xp_driver_try_to_load(void)
{
	char name[] = "modprobe";
	char quiet[] = "-q";
	char module[] = "xenoprof";
	char *const argv[] = {name, quiet, module, NULL};
	pid_t pid;

	if (xp_driver_is_loaded() || geteuid())
		return;
	if (!posix_spawn(&pid, "/sbin/modprobe", NULL, NULL, argv, environ))
		waitpid(pid, NULL, 0);
}

static bool setting_has(const char *path, const char *word)
{
	struct xp_buffer setting = {0};

	xp_put_path(&setting, path, MAX_SETTING_SIZE);

	const bool found = strstr(xp_buffer_text(&setting), word);

	xp_buffer_free(&setting);
	return found;
}

static bool takes_only_signed_modules(void)
{
	return setting_has("/sys/kernel/security/lockdown", "[integrity]") ||
	       setting_has("/sys/kernel/security/lockdown", "[confidentiality]") ||
	       setting_has("/sys/module/module/parameters/sig_enforce", "Y");
}

static void explain_absence(struct xp_error *error)
{
	if (takes_only_signed_modules())
		xp_set_error(error, XP_ERROR_PERMISSION,
			     "the xenoprof driver is not loaded, and this kernel is locked down: it takes only signed "
			     "modules. Enrol the key that DKMS signs with (mokutil --import /var/lib/dkms/mok.pub) and "
			     "reboot. Until then, --source poll needs no driver.");
	else
		xp_set_error(error, XP_ERROR_UNSUPPORTED,
			     "the xenoprof driver is not loaded: there is no " DEVICE
			     ". Build it (docs/install.md), and run as root: modprobe xenoprof");
}

int xp_driver_open(struct xp_error *error)
{
	const int device = open(DEVICE, O_RDWR | O_CLOEXEC);

	if (device < 0 && errno == ENOENT)
		explain_absence(error);
	else if (device < 0)
		(void)xp_fail_errno(error, "cannot open " DEVICE ": %s. Run as root.", strerror(errno));
	return device;
}

bool xp_driver_unload(struct xp_error *error)
{
	if (!xp_driver_is_loaded())
		return true;
	if (!syscall(SYS_delete_module, "xenoprof", O_NONBLOCK))
		return true;
	if (errno == EWOULDBLOCK)
		return xp_fail(error, XP_ERROR_BUSY, "cannot unload the driver: another program is using it");
	return xp_fail_errno(error, "cannot unload the driver: %s", strerror(errno));
}
