// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the user's lists and images into requests. */
#include "capture/domain_requests.h"

enum xp_choice xp_request_choice(const struct xp_domain_list *list, const struct xp_domain_request *request,
				 const struct xp_listed_domain *domain)
{
	if (request->is_for_all)
		return domain->state.domid == list->self ? XP_NOT_CHOSEN : XP_CHOSEN_AMONG_ALL;
	if (!xp_domain_matches(request->domain, domain->state.domid, domain->name))
		return XP_NOT_CHOSEN;
	return XP_CHOSEN_OUTRIGHT;
}

/* The newest domain that is there and that the request means, or NULL. */
static const struct xp_listed_domain *find_target(const struct xp_domain_list *list,
						  const struct xp_domain_request *request)
{
	const struct xp_listed_domain *target = NULL;

	xp_each (domain, &list->domains)
		if (domain->present && xp_request_choice(list, request, domain))
			target = domain;
	return target;
}

static void explain_unknown_domain(const struct xp_domain_list *list, const char *wanted, struct xp_error *error)
{
	struct xp_buffer known = {0};

	xp_each (domain, &list->domains)
		if (domain->present)
			xp_put_format(&known, "%s%u %s", known.size ? ", " : "", domain->state.domid, domain->name);
	xp_set_error(error, XP_ERROR_NOT_FOUND, "there is no domain '%s'. Start it first, or choose from: %s", wanted,
		     xp_buffer_text(&known));
	xp_buffer_free(&known);
}

static bool is_requested_active(const struct xp_domain_list *list, const struct xp_listed_domain *domain)
{
	xp_each (request, &list->requests)
		if (request->role == XENOPROF_ROLE_ACTIVE && xp_request_choice(list, request, domain))
			return true;
	return false;
}

static bool add_request(struct xp_domain_list *list, const char *wanted, unsigned int role, uint64_t table,
			struct xp_error *error)
{
	struct xp_domain_request *request = xp_push(&list->requests);

	if (!request)
		return xp_no_memory(error);
	*request = (struct xp_domain_request){.role = role, .table = table};
	snprintf(request->domain, sizeof(request->domain), "%s", wanted);

	const struct xp_listed_domain *target = find_target(list, request);

	if (!target) {
		explain_unknown_domain(list, wanted, error);
		return false;
	}
	/* The other way round is allowed: a passive domain may be made active later on. */
	if (role == XENOPROF_ROLE_PASSIVE && is_requested_active(list, target))
		return xp_fail(error, XP_ERROR_INVALID,
			       "domain %s is in both the active and the passive list. Keep it in one: dom0 "
			       "samples an active domain anyway.",
			       wanted);
	return true;
}

static bool add_words(struct xp_domain_list *list, const struct xp_list *words, unsigned int role,
		      struct xp_error *error)
{
	if (!words->words.count)
		return xp_fail(error, XP_ERROR_INVALID,
			       "the list of domains is empty; give ids or names between commas");
	xp_each (word, &words->words) {
		if (role == XENOPROF_ROLE_PASSIVE && !strcmp(*word, "all"))
			list->samples_all = true;
		else if (!add_request(list, *word, role, 0, error))
			return false;
	}
	return true;
}

static bool add_role(struct xp_domain_list *list, const char *text, unsigned int role, struct xp_error *error)
{
	struct xp_list words;

	if (!text)
		return true;
	if (!xp_list_split(&words, text)) {
		xp_list_free(&words);
		return xp_no_memory(error);
	}

	const bool ok = add_words(list, &words, role, error);

	xp_list_free(&words);
	return ok;
}

static bool has_domain_named(const struct xp_domain_list *list, const char *name)
{
	xp_each (domain, &list->domains)
		if (domain->present && !strcmp(domain->name, name))
			return true;
	return false;
}

/* It needs no guest to be there yet. */
static bool add_image_for_all(struct xp_domain_list *list, uint64_t table, struct xp_error *error)
{
	struct xp_domain_request *request = xp_push(&list->requests);

	if (!request)
		return xp_no_memory(error);
	*request = (struct xp_domain_request){.is_for_all = true, .role = XENOPROF_ROLE_UNLISTED, .table = table};
	return true;
}

/* The domains are as host/domain_choice.h describes them. With a table of 0, they only have to exist. */
static bool add_image(struct xp_domain_list *list, const char *domains, uint64_t table, struct xp_error *error)
{
	const enum xp_domains_form form = has_domain_named(list, domains) ? XP_ONE_DOMAIN : xp_form_of(domains);
	struct xp_list words;

	if (form == XP_EVERY_DOMAIN)
		return !table || add_image_for_all(list, table, error);
	if (form == XP_ONE_DOMAIN)
		return add_request(list, domains, XENOPROF_ROLE_UNLISTED, table, error);

	bool ok = xp_list_split(&words, domains) || xp_no_memory(error);

	if (ok && !words.words.count)
		ok = add_request(list, domains, XENOPROF_ROLE_UNLISTED, table, error);
	xp_each (word, &words.words)
		if (ok)
			ok = add_request(list, *word, XENOPROF_ROLE_UNLISTED, table, error);
	xp_list_free(&words);
	return ok;
}

/* The session has recorded the directory. This only checks that the domains exist. */
static bool add_guest_root(struct xp_domain_list *list, const char *option, struct xp_error *error)
{
	char domain[XP_DOMAIN_NAME_SIZE];
	const char *directory;

	if (!xp_split_image_option(XP_OPTION_GUEST_ROOTS, option, domain, &directory, error))
		return false;
	return add_image(list, domain, 0, error);
}

/* Returns the id of the file's table, or 0. Domains that name one file share it. */
static uint64_t emit_kernel_file(struct xp_sink *sink, const char *path, struct xp_error *error)
{
	xp_each (known, &sink->host.symtabs)
		if ((*known)->kind == XP_SYMTAB_KERNEL_FILE && !strcmp((*known)->path, path))
			return (*known)->id;

	struct xp_symtab *table = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, NULL, path, error);

	if (!table)
		return 0;
	if (table->flags & XP_SYMTAB_RELOCATABLE) {
		xp_symtab_free(table);
		xp_set_option_error(
			error, XP_OPTION_KERNELS,
			"%s is a module. Record with --introspect for modules' names; give this file to the "
			"report, for its lines.",
			path);
		return 0;
	}
	return xp_emit_symtab(sink, table);
}

static bool add_kernel(struct xp_domain_list *list, const char *option, struct xp_error *error)
{
	char domain[XP_DOMAIN_NAME_SIZE];
	const char *path;

	if (!xp_split_image_option(XP_OPTION_KERNELS, option, domain, &path, error))
		return false;

	const uint64_t table = emit_kernel_file(list->sink, path, error);

	if (!table)
		return false;
	return add_image(list, domain, table, error);
}

static bool add_all(struct xp_domain_list *list, const struct xp_domain_config *config, struct xp_error *error)
{
	if (!add_role(list, config->active, XENOPROF_ROLE_ACTIVE, error))
		return false;
	if (!add_role(list, config->passive, XENOPROF_ROLE_PASSIVE, error))
		return false;
	for (const char *const *option = config->guest_roots; option && *option; option++)
		if (!add_guest_root(list, *option, error))
			return false;
	for (const char *const *option = config->kernels; option && *option; option++)
		if (!add_kernel(list, *option, error))
			return false;
	return true;
}

bool xp_add_domain_requests(struct xp_domain_list *list, const struct xp_domain_config *config, struct xp_error *error)
{
	const bool sampled_all = list->samples_all;
	const size_t nr_requests = list->requests.count;

	if (add_all(list, config, error))
		return true;
	list->samples_all = sampled_all;
	list->requests.count = nr_requests;
	return false;
}
