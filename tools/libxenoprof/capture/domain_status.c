// SPDX-License-Identifier: GPL-2.0-or-later
/* The domain list as a table, for opcontrol --status. */
#include <inttypes.h>

#include "capture/domains.h"

static const char *role_name(const struct xp_domain_list *list, const struct xenoprof_domain *state)
{
	if (state->domid == list->self)
		return "control";
	if (state->role == XENOPROF_ROLE_ACTIVE)
		return "active";
	return state->role == XENOPROF_ROLE_PASSIVE ? "passive" : "unlisted";
}

static const char *state_name(const struct xp_domain_list *list, const struct xp_listed_domain *domain)
{
	if (!domain->present)
		return "gone";
	if (domain->state.role == XENOPROF_ROLE_UNLISTED)
		return "counted";
	if (domain->state.role == XENOPROF_ROLE_PASSIVE || domain->state.domid == list->self)
		return "sampled";
	return domain->state.nr_own_rings ? "reading" : "not-reading";
}

void xp_domain_list_write_status(const struct xp_domain_list *list, FILE *out)
{
	struct xp_buffer name = {0};

	fprintf(out, "%-6s %-20s %-8s %-11s %10s %8s %11s %8s\n", "Domain", "Name", "Role", "State", "Samples", "Lost",
		"Own-samples", "Own-lost");
	xp_each (domain, &list->domains) {
		const struct xenoprof_domain *state = &domain->state;

		name.size = 0;
		xp_put_safe(&name, *domain->name ? domain->name : "-", " ");
		fprintf(out, "%-6u %-20s %-8s %-11s %10" PRIu64 " %8" PRIu64, state->domid, xp_buffer_text(&name),
			role_name(list, state), state_name(list, domain), domain->samples, state->lost);
		if (state->role == XENOPROF_ROLE_ACTIVE && state->domid != list->self)
			fprintf(out, " %11" PRIu64 " %8" PRIu64, state->own_stored, state->own_lost);
		fputc('\n', out);
	}
	xp_buffer_free(&name);
}
