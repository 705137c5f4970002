// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks /sys/hypervisor where this program runs. */
#include <unistd.h>

#include "capture/platform.h"

/* XENFEAT_dom0, among the features that Xen tells a domain of. */
#define FEATURE_DOM0 (1U << 11)

enum { MAX_PROPERTY_SIZE = 256 };

bool xp_runs_on_xen(void)
{
	struct xp_buffer type = {0};

	xp_put_path(&type, "/sys/hypervisor/type", MAX_PROPERTY_SIZE);

	const bool is_xen = !strcmp(xp_buffer_text(&type), "xen\n");

	xp_buffer_free(&type);
	return is_xen;
}

bool xp_runs_in_dom0(void)
{
	struct xp_buffer features = {0};

	if (!xp_runs_on_xen())
		return false;
	xp_put_path(&features, "/sys/hypervisor/properties/features", MAX_PROPERTY_SIZE);

	const bool is_dom0 = strtoull(xp_buffer_text(&features), NULL, 16) & FEATURE_DOM0;

	xp_buffer_free(&features);
	return is_dom0;
}

bool xp_check_page_size(struct xp_error *error)
{
	if (getpagesize() == XP_PAGE_SIZE)
		return true;
	return xp_fail(
		error, XP_ERROR_UNSUPPORTED,
		"this kernel has pages of %d KiB, and sharing memory with Xen needs pages of 4 KiB. Boot a kernel "
		"with CONFIG_ARM64_4K_PAGES, or record only this domain: --source linux",
		getpagesize() >> 10);
}

static unsigned int read_number(const char *path)
{
	struct xp_buffer text = {0};

	xp_put_path(&text, path, MAX_PROPERTY_SIZE);

	const unsigned int number = (unsigned int)strtoul(xp_buffer_text(&text), NULL, 10);

	xp_buffer_free(&text);
	return number;
}

struct xp_xen_release xp_running_xen_release(void)
{
	return (struct xp_xen_release){
		.major = read_number("/sys/hypervisor/version/major"),
		.minor = read_number("/sys/hypervisor/version/minor"),
	};
}
