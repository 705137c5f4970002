// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads a profile: opens each recording of a query, has its samples counted, and checks what the user has named. */
#include "analysis/counter.h"
#include "analysis/run.h"
#include "host/domain_choice.h"

/* The state of one load. */
struct loader {
	struct xp_profile *profile;
	const struct xp_query *query;
	struct xp_input input;
	struct xp_summary summary;
	struct xp_tally tally;
	struct xp_namer namer;
};

static bool add_samples(struct loader *loader)
{
	struct xp_input *input = &loader->input;
	const struct xp_counting counting = {
		.input = input,
		.namer = &loader->namer,
		.summary = &loader->summary,
		.tally = &loader->tally,
	};
	const bool ok = xp_namer_open(&loader->namer, loader->profile, loader->query, &input->host, input->resolver) &&
			xp_count_samples(&counting);

	xp_namer_close(&loader->namer);
	return ok;
}

static bool add_recording(struct loader *loader, struct xp_error *error)
{
	const struct xp_query *query = loader->query;
	struct xp_input *input = &loader->input;

	xp_summary_begin_recording(&loader->summary, &input->host);
	if (query->hooks.run && input->selection.nr_taken == 1)
		xp_tell_run(&query->hooks, input);
	if (query->hooks.state)
		xp_tell_accounts(&query->hooks, input);

	if (!add_samples(loader))
		return xp_no_memory(error);
	if (query->hooks.recording && !query->hooks.recording(query->hooks.context, input, error))
		return false;
	xp_cuts_end_recording(&loader->tally.cuts, &input->host);
	xp_summary_end_recording(&loader->summary, xp_reader_summary(input->reader), input->placing.filter);
	xp_check_recording(&query->notifier, &input->host, xp_reader_summary(input->reader),
			   input->part->recording.name);
	return true;
}

static bool add_recordings(struct loader *loader, struct xp_error *error)
{
	struct xp_input *input = &loader->input;

	for (;;) {
		if (!xp_input_next(input, loader->query, error))
			return false;
		if (!input->reader)
			break;
		if (!add_recording(loader, error))
			return false;
	}
	if (input->selection.nr_failed)
		loader->profile->is_complete = false;
	loader->profile->provenance = xp_provenance_move(&input->selection.provenance);
	return true;
}

static bool has_domain(const struct loader *loader, const char *wanted)
{
	return xp_profile_has_domain(loader->profile, wanted) || xp_domain_names_have(&loader->summary.names, wanted);
}

static bool check_domain(const struct loader *loader, const char *wanted, struct xp_error *error)
{
	const struct xp_profile *profile = loader->profile;
	struct xp_buffer known = {0};

	if (has_domain(loader, wanted))
		return true;
	xp_each (domain, &profile->domains) {
		xp_put_format(&known, "%s%u", known.size ? ", " : "", domain->id);
		if (domain->name)
			xp_put_format(&known, " %s", xp_profile_string(profile, domain->name));
	}
	xp_set_error(error, XP_ERROR_NOT_FOUND, "the recording has no domain '%s'. It has: %s", wanted,
		     known.size ? xp_buffer_text(&known) : "none");
	xp_buffer_free(&known);
	return false;
}

static bool check_override(const struct loader *loader, const struct xp_override *override, struct xp_error *error)
{
	struct xp_list list;

	if (!strcmp(override->domain, XP_ALL_DOMAINS) || has_domain(loader, override->domain))
		return true;

	bool ok = xp_list_split(&list, override->domain) || xp_no_memory(error);

	if (!strchr(override->domain, ',') || !list.words.count)
		ok = check_domain(loader, override->domain, error);
	xp_each (word, &list.words)
		if (ok)
			ok = check_domain(loader, *word, error);
	xp_list_free(&list);
	return ok;
}

/* Each domain that the user has named, in a filter or for an image, must be there. */
static bool check_domains(const struct loader *loader, struct xp_error *error)
{
	const struct xp_input *input = &loader->input;

	xp_each (word, &input->domains.list.words)
		if (!check_domain(loader, *word, error))
			return false;
	xp_each (kernel, &input->overrides.kernels)
		if (!check_override(loader, kernel, error))
			return false;
	xp_each (guest, &input->overrides.guest_roots)
		if (!check_override(loader, guest, error))
			return false;
	return true;
}

static bool load(struct loader *loader, struct xp_error *error)
{
	struct xp_profile *profile = loader->profile;
	const struct xp_query *query = loader->query;

	profile->is_complete = true;
	profile->has_symbols = xp_query_has(query, XP_KEY_SYMBOL);
	if (!xp_input_open(&loader->input, query, error))
		return false;
	if (!add_recordings(loader, error))
		return false;
	if (!check_domains(loader, error))
		return false;
	if (!xp_profile_finish(profile))
		return xp_no_memory(error);

	xp_usage_finish(&profile->usage, &loader->summary.names);
	xp_profile_add_loads(profile);
	if (loader->tally.with_callers)
		profile->has_stacks = true;
	xp_check_profile(profile, query, &loader->tally);
	return true;
}

bool xp_profile_load(struct xp_profile *profile, const struct xp_query *query, struct xp_error *error)
{
	struct loader *loader = xp_alloc(sizeof(*loader));

	if (!loader)
		return xp_no_memory(error);
	loader->profile = profile;
	loader->query = query;
	loader->summary.profile = profile;
	loader->summary.names.filter = &loader->input.domains;
	loader->summary.names.notifier = query->notifier;

	const bool ok = load(loader, error);

	xp_input_close(&loader->input);
	xp_summary_free(&loader->summary);
	xp_cuts_free(&loader->tally.cuts);
	free(loader);
	return ok;
}
