// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options of "xenoprof exits" to its sums, and to notices of what they leave out. */
#include <strings.h>

#include "analysis/exits/analysis.h"

/* No reason of Intel's is this high, and AMD's commonest are. */
enum { FIRST_AMD_ONLY_REASON = 0x60 };

const char *const xp_exit_key_names[XP_NR_EXIT_KEYS] = {
	[XP_BY_MSR] = "msr",	   [XP_BY_PORT] = "port", [XP_BY_MMIO] = "mmio",     [XP_BY_HYPERCALL] = "hypercall",
	[XP_BY_DOMAIN] = "domain", [XP_BY_VCPU] = "vcpu", [XP_BY_REASON] = "reason", [XP_BY_SYMBOL] = "symbol",
};

static bool parse_keys(const char *text, unsigned int *keys, struct xp_error *error)
{
	struct xp_list list;
	const char *unknown = NULL;
	bool ok = false;

	if (!xp_list_split(&list, text)) {
		(void)xp_no_memory(error);
		goto out;
	}
	*keys = 0;
	xp_each (word, &list.words) {
		const size_t key = xp_find_name(xp_exit_key_names, XP_NR_EXIT_KEYS, *word);

		if (key < XP_NR_EXIT_KEYS)
			*keys |= XP_EXIT_KEY_BIT(key);
		else
			unknown = *word;
	}
	if (unknown) {
		xp_set_option_error(error, XP_OPTION_KEYS,
				    "cannot report exits by '%s'. The keys are domain, vcpu, reason, msr, port, mmio, "
				    "hypercall and symbol.",
				    unknown);
		goto out;
	}

	/* A list that has "domain" is taken as it is. Any other splits the rows of the usual table further. */
	if (!(*keys & XP_EXIT_KEY_BIT(XP_BY_DOMAIN)))
		*keys |= XP_EXIT_KEY_BIT(XP_BY_DOMAIN) | XP_EXIT_KEY_BIT(XP_BY_REASON);
	ok = true;
out:
	xp_list_free(&list);
	return ok;
}

/* What each trace is read for. */
struct job {
	struct xp_exit_analysis *analysis;
	const struct xp_exits_options *options;
	bool may_have_exits; /* not every input was recorded with --waits alone */
};

static void choose_domains(struct xp_exit_tally *tally, const struct xp_input *input)
{
	const struct xp_domain_filter *filter = &input->domains;

	if (!xp_domain_filter_is_all(filter)) {
		memset(tally->is_left_out, true, sizeof(tally->is_left_out));
		for (uint32_t i = 0; i < filter->ids.entries.count; i++) {
			const uint64_t *id = xp_interned_key(&filter->ids, i);

			if (*id <= XP_UNKNOWN_DOMAIN)
				tally->is_left_out[*id] = false;
		}
		xp_each (domain, &input->host.domains)
			tally->is_left_out[domain->id] = !xp_domain_filter_accepts(filter, domain->id, domain->name);
	}
	/* It is in the trace only for guests to wait behind. */
	if (input->host.flags & XP_HOST_KVM)
		tally->is_left_out[input->host.domain] = true;
}

/* The recording's word comes first, and then the trace's. */
static bool note_vendor(const struct job *job, const struct xp_trace_pass *pass, struct xp_error *error)
{
	struct xp_exit_analysis *analysis = job->analysis;
	const char *recorded = pass->input.host.cpu_vendor;
	const bool is_amd = !*recorded || !strcmp(recorded, "AuthenticAMD") || !strcmp(recorded, "HygonGenuine");

	if (job->options->vendor || (!*recorded && !pass->file.events->is_surely_amd))
		return true;
	if (analysis->has_vendor && analysis->is_amd != is_amd)
		return xp_fail(error, XP_ERROR_INVALID,
			       "the inputs have exits of both AMD and Intel CPUs, whose reasons cannot be added up; "
			       "leave out %s",
			       pass->input.part->recording.name);
	analysis->has_vendor = true;
	analysis->is_amd = is_amd;
	return true;
}

/* The user's word comes before any file's. Failing those, it is a guess. */
static bool choose_vendor(struct xp_exit_analysis *analysis, const char *given, const struct xp_notifier *notifier,
			  struct xp_error *error)
{
	const struct xp_trace_totals *totals = &analysis->tally.totals;

	if (given) {
		analysis->is_amd = !strcasecmp(given, "amd");
		if (!analysis->is_amd && strcasecmp(given, "intel") != 0)
			return xp_fail(error, XP_ERROR_INVALID, "there is no vendor '%s'; choose amd or intel", given);
	} else if (!analysis->has_vendor && totals->has_exits) {
		analysis->is_amd = totals->highest_reason >= FIRST_AMD_ONLY_REASON;
		xp_notify(notifier, XP_NOTICE(VENDOR_ASSUMED, .found = analysis->is_amd ? "AMD" : "Intel"));
	}
	return true;
}

static bool add_trace(void *context, struct xp_trace_pass *pass, struct xp_error *error)
{
	struct job *job = context;
	struct xp_exit_analysis *analysis = job->analysis;
	struct xp_exit_tally *tally = &analysis->tally;
	struct xp_input *input = &pass->input;
	const bool is_kvm = input->host.flags & XP_HOST_KVM;

	if (analysis->hz && analysis->is_kvm != is_kvm)
		return xp_fail(error, XP_ERROR_INVALID,
			       "the inputs have exits of both Xen and KVM, which cannot be added up; leave out %s",
			       input->part->recording.name);
	analysis->is_kvm = is_kvm;
	if (!analysis->hz)
		analysis->hz = pass->hz;
	if (!(input->host.flags & XP_HOST_WAITS_ONLY))
		job->may_have_exits = true;
	analysis->arch = xp_host_arch(&input->host);
	tally->scale = (double)analysis->hz / (double)pass->hz;
	choose_domains(tally, input);
	if (pass->wants_symbols) {
		input->resolver = xp_resolver_new(&input->host, &input->overrides, pass->query->notifier);
		if (!input->resolver)
			return xp_no_memory(error);
	}
	tally->resolver = input->resolver;
	if (!xp_tally_exits(tally, pass->file.events, pass->window))
		return xp_no_memory(error);
	return note_vendor(job, pass, error);
}

/* Say what the sums leave out, or why there are none. */
static void notify_caveats(const struct job *job, const struct xp_trace_pass *pass)
{
	const struct xp_exit_tally *tally = &job->analysis->tally;
	const struct xp_notifier *notifier = &pass->query->notifier;

	if (!job->may_have_exits)
		xp_notify(notifier, XP_NOTICE(EXITS_NOT_TRACED));
	else if (!tally->has_guest_run && !tally->totals.has_exits)
		xp_notify(notifier, XP_NOTICE(EXITS_NO_GUEST));
	else if (!tally->totals.has_exits && !job->analysis->is_kvm)
		xp_notify(notifier, XP_NOTICE(EXITS_NO_HVM));
	else if (!tally->exits.rows.count)
		xp_notify(notifier, XP_NOTICE(EXITS_UNPAIRED));
	if (tally->hypercalls.rows.count && !tally->has_timed_calls)
		xp_notify(notifier, XP_NOTICE(HYPERCALLS_UNTIMED));
	xp_notify_trace_losses(pass, tally->totals.gaps, tally->totals.lost_records);
}

bool xp_analyse_exits(struct xp_exit_analysis *analysis, const struct xp_query *query,
		      const struct xp_exits_options *options, struct xp_error *error)
{
	if (!parse_keys(options->report.keys, &analysis->tally.keys, error))
		return false;

	struct job job = {.analysis = analysis, .options = options};
	struct xp_trace_pass pass = {
		.query = query,
		.given_hz = options->cpu_hz,
		.wants_symbols = analysis->tally.keys & XP_EXIT_KEY_BIT(XP_BY_SYMBOL),
		.names = &analysis->names,
		.provenance = &analysis->provenance,
	};

	if (!xp_run_trace_pass(&pass, add_trace, &job, error))
		return false;
	if (!choose_vendor(analysis, options->vendor, &query->notifier, error))
		return false;
	xp_exit_tally_finish(&analysis->tally);
	notify_caveats(&job, &pass);
	return true;
}

void xp_exit_analysis_free(struct xp_exit_analysis *analysis)
{
	xp_exit_tally_free(&analysis->tally);
	xp_domain_names_free(&analysis->names);
	xp_provenance_free(&analysis->provenance);
}
