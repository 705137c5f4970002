/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The requests of a domain list: the user's lists and images, checked against the domains that exist. */
#ifndef XP_CAPTURE_DOMAIN_REQUESTS_H
#define XP_CAPTURE_DOMAIN_REQUESTS_H

#include "capture/domains.h"
#include "host/domain_choice.h"

enum xp_choice xp_request_choice(const struct xp_domain_list *list, const struct xp_domain_request *request,
				 const struct xp_listed_domain *domain);
/* Add all that the config asks for, or else none of it. Kernels' images are loaded and emitted. */
bool xp_add_domain_requests(struct xp_domain_list *list, const struct xp_domain_config *config, struct xp_error *error);

#endif
