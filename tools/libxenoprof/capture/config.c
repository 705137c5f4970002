// SPDX-License-Identifier: GPL-2.0-or-later
/* Questions that several sources ask of their config. */
#include "capture/config.h"
#include "host/domain_choice.h"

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

static bool check_only_self(const char *domains, uint16_t self, struct xp_error *error)
{
	struct xp_list list;

	xp_list_split(&list, domains);

	const char *other = list.words.count ? NULL : domains;

	xp_each (word, &list.words)
		if (!other && !xp_domain_matches(*word, self, NULL))
			other = *word;
	if (other)
		xp_set_option_error(error, XP_OPTION_KERNELS,
				    "this is domain %u, which sees nothing of domain %s; leave that image out", self,
				    other);
	xp_list_free(&list);
	return !other;
}

bool xp_is_own_image(const char *option, uint16_t self)
{
	char domains[XP_DOMAIN_NAME_SIZE];
	const char *file;

	return xp_split_image_option(XP_OPTION_KERNELS, option, domains, &file, NULL) &&
	       check_only_self(domains, self, NULL);
}

bool xp_find_own_image(const struct xp_capture_config *config, uint16_t self, bool sees_guests, const char **path,
		       struct xp_error *error)
{
	*path = config->own_kernel;
	for (const char *const *kernel = config->domains.kernels; kernel && *kernel; kernel++) {
		char domains[XP_DOMAIN_NAME_SIZE];
		const char *file;

		if (!xp_split_image_option(XP_OPTION_KERNELS, *kernel, domains, &file, error))
			return false;
		if (!strcmp(domains, XP_ALL_DOMAINS) || (sees_guests && !xp_is_own_image(*kernel, self)))
			continue;
		if (!check_only_self(domains, self, error))
			return false;
		*path = file;
	}
	return true;
}
