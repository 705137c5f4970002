// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options of "xenoprof exits" to its sums, and to notices of what they leave out. */
#include <strings.h>

#include "analysis/exits/analysis.h"

#define ASSUMED_HZ UINT64_C(2400000000)

/* No reason of Intel's is this high, and AMD's commonest are. */
enum { FIRST_AMD_ONLY_REASON = 0x60 };

const char *const xp_exit_key_names[XP_NR_EXIT_KEYS] = {
	[XP_BY_MSR] = "msr",	   [XP_BY_PORT] = "port", [XP_BY_MMIO] = "mmio",     [XP_BY_HYPERCALL] = "hypercall",
	[XP_BY_DOMAIN] = "domain", [XP_BY_VCPU] = "vcpu", [XP_BY_REASON] = "reason", [XP_BY_SYMBOL] = "symbol",
};

uint64_t xp_cycles_to_ns(const struct xp_exit_analysis *analysis, uint64_t cycles)
{
	const unsigned __int128 ns = ((unsigned __int128)cycles * XP_NS_PER_SECOND + analysis->hz / 2) / analysis->hz;

	return (uint64_t)MIN(ns, INT64_MAX);
}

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

static bool apply_domain_filter(struct xp_exit_analysis *analysis, const struct xp_domain_filter *filter,
				struct xp_error *error)
{
	const char *unknown = xp_domain_filter_unknown_name(filter, &analysis->host);

	if (unknown)
		return xp_fail(error, XP_ERROR_NOT_FOUND, "the trace knows no domain '%s'; give its id", unknown);
	if (xp_domain_filter_is_all(filter))
		return true;
	for (size_t id = 0; id < XP_COUNT(analysis->tally.is_left_out); id++)
		analysis->tally.is_left_out[id] = !xp_domain_filter_accepts_on(filter, &analysis->host, (uint16_t)id);
	return true;
}

static bool choose_domains(struct xp_exit_analysis *analysis, const char *text, struct xp_error *error)
{
	struct xp_domain_filter filter;
	bool ok;

	if (xp_domain_filter_parse(&filter, text))
		ok = apply_domain_filter(analysis, &filter, error);
	else
		ok = xp_no_memory(error);
	xp_domain_filter_free(&filter);
	return ok;
}

/* The user's word comes first, then the recording's, then the trace's. Failing those, it is a guess. */
static bool choose_vendor(struct xp_exit_analysis *analysis, const char *given, const struct xp_notifier *notifier,
			  struct xp_error *error)
{
	const char *recorded = analysis->host.cpu_vendor;
	const struct xp_trace_totals *totals = &analysis->tally.totals;

	if (given) {
		analysis->is_amd = !strcasecmp(given, "amd");
		if (!analysis->is_amd && strcasecmp(given, "intel") != 0)
			return xp_fail(error, XP_ERROR_INVALID, "there is no vendor '%s'; choose amd or intel", given);
	} else if (*recorded) {
		analysis->is_amd = !strcmp(recorded, "AuthenticAMD") || !strcmp(recorded, "HygonGenuine");
	} else if (analysis->file.events->is_surely_amd) {
		analysis->is_amd = true;
	} else if (totals->has_exits) {
		analysis->is_amd = totals->highest_reason >= FIRST_AMD_ONLY_REASON;
		xp_notify(notifier, XP_NOTICE(VENDOR_ASSUMED, .found = analysis->is_amd ? "AMD" : "Intel"));
	}
	return true;
}

static void choose_clock(struct xp_exit_analysis *analysis, uint64_t given_hz, const struct xp_notifier *notifier)
{
	analysis->hz = given_hz ? given_hz : analysis->host.cpu_khz * 1000;
	if (analysis->hz)
		return;
	analysis->hz = ASSUMED_HZ;
	xp_notify(notifier, XP_NOTICE(CLOCK_ASSUMED));
}

static bool has_guest_run(const struct xp_trace_totals *totals)
{
	xp_each (vcpu, &totals->vcpus)
		if (vcpu->domain && vcpu->domain < XENOPROF_DOMID_IDLE && vcpu->has_run)
			return true;
	return totals->has_exits;
}

/* Say what the sums leave out, or why there are none. */
static void notify_caveats(const struct xp_exit_analysis *analysis, const struct xp_notifier *notifier)
{
	const struct xp_host *host = &analysis->host;
	const struct xp_trace_totals *totals = &analysis->tally.totals;
	const uint64_t skipped_bytes = analysis->file.events->skipped_bytes;

	for (uint32_t i = 0; i < host->notes.entries.count; i++)
		if (xp_host_notice(host, i).kind == XP_NOTICE_TRACE_SHARED)
			xp_notify(notifier, xp_host_notice(host, i));

	if (!has_guest_run(totals))
		xp_notify(notifier, XP_NOTICE(EXITS_NO_GUEST));
	else if (!totals->has_exits)
		xp_notify(notifier, XP_NOTICE(EXITS_NO_HVM));
	else if (!analysis->tally.exits.rows.count)
		xp_notify(notifier, XP_NOTICE(EXITS_UNPAIRED));
	if (totals->gaps)
		xp_notify(notifier, XP_NOTICE(TRACE_GAPS, .count = totals->gaps, .total = totals->lost_records));
	if (skipped_bytes)
		xp_notify(notifier, XP_NOTICE(TRACE_CORRUPT, .count = skipped_bytes));
}

bool xp_analyse_exits(struct xp_exit_analysis *analysis, const struct xp_exits_options *options,
		      const struct xp_notifier *notifier, struct xp_error *error)
{
	const struct xp_report_options *report = &options->report;
	struct xp_exit_tally *tally = &analysis->tally;

	if (!parse_keys(report->keys, &tally->keys, error))
		return false;

	const bool with_symbols = tally->keys & XP_EXIT_KEY_BIT(XP_BY_SYMBOL);
	struct xp_reader_visitor visitor = xp_host_visitor(&analysis->host);

	if (!with_symbols)
		visitor.symbols = NULL;
	if (!xp_trace_file_open(&analysis->file, report->input, &visitor, notifier, error))
		return false;
	if (!choose_domains(analysis, report->domains, error))
		return false;
	if (!xp_overrides_load(&analysis->overrides, &report->images, error))
		return false;
	if (with_symbols) {
		tally->resolver = xp_resolver_new(&analysis->host, &analysis->overrides, *notifier);
		if (!tally->resolver)
			return xp_no_memory(error);
	}
	if (!xp_tally_exits(tally, analysis->file.events))
		return xp_no_memory(error);
	if (!choose_vendor(analysis, options->vendor, notifier, error))
		return false;
	choose_clock(analysis, options->cpu_hz, notifier);
	notify_caveats(analysis, notifier);
	return true;
}

void xp_exit_analysis_free(struct xp_exit_analysis *analysis)
{
	xp_resolver_free(analysis->tally.resolver);
	xp_exit_tally_free(&analysis->tally);
	xp_trace_file_close(&analysis->file);
	xp_host_free(&analysis->host);
	xp_overrides_free(&analysis->overrides);
}
