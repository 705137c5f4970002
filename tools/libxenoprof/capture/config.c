// SPDX-License-Identifier: GPL-2.0-or-later
/* Questions that several sources ask of their config. */
#include "capture/config.h"
#include "host/host.h"

bool xp_wants_default_event(const struct xp_capture_config *config)
{
	const char *const *names = config->events;

	if (!names || !names[0])
		return true;
	return !names[1] && !strcmp(names[0], "default");
}

bool xp_names_guests(const char *list)
{
	return list && strcmp(list, "0") != 0 && strcmp(list, "all") != 0;
}

bool xp_find_own_image(const struct xp_capture_config *config, uint16_t self, const char **path, struct xp_error *error)
{
	*path = config->own_kernel;
	for (const char *const *kernel = config->domains.kernels; kernel && *kernel; kernel++) {
		char domain[XP_DOMAIN_NAME_SIZE];

		if (!xp_split_image_option(XP_OPTION_KERNELS, *kernel, domain, path, error))
			return false;
		if (!xp_domain_matches(domain, self, NULL))
			return xp_fail_option(
				error, XP_OPTION_KERNELS,
				"this is domain %u, which sees nothing of domain %s; leave that image out", self,
				domain);
	}
	return true;
}
