// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options of "xenoprof exits" to its sums, and to notices of what they leave out. */
#include <strings.h>

#include "analysis/exits/analysis.h"

#define ASSUMED_HZ UINT64_C(2400000000)

const char *const xp_exit_key_names[XP_NR_EXIT_KEYS] = {"msr",	  "port", "mmio",   "hypercall",
							"domain", "vcpu", "reason", "symbol"};

uint64_t xp_cycles_to_ns(const struct xp_exit_analysis *analysis, uint64_t cycles)
{
	const unsigned __int128 ns = ((unsigned __int128)cycles * XP_NS_PER_SECOND + analysis->hz / 2) / analysis->hz;

	return (uint64_t)MIN(ns, INT64_MAX);
}

/* A detail alone is a drill-down into the usual table. */
static bool parse_keys(const char *text, unsigned int *keys, struct xp_error *error)
{
	struct xp_list list;
	bool ok = xp_list_split(&list, text) || xp_no_memory(error);

	*keys = 1U << XP_BY_DOMAIN;
	xp_each (word, &list.words) {
		const size_t key = xp_find_name(xp_exit_key_names, XP_COUNT(xp_exit_key_names), *word);

		*keys |= 1U << key;
		if (key == XP_COUNT(xp_exit_key_names))
			ok = xp_fail(error, XP_ERROR_TODO,
				     "cannot report exits by '%s'. The keys are domain, vcpu, reason, msr, port, mmio, "
				     "hypercall and symbol.",
				     *word);
	}
	if (xp_find_name(list.words.items, list.words.count, "domain") == list.words.count)
		*keys |= 1U << XP_BY_REASON;
	xp_list_free(&list);
	return ok;
}

static bool choose_domains(struct xp_exit_analysis *analysis, const char *text, struct xp_error *error)
{
	const struct xp_host *host = &analysis->input.host;
	struct xp_domain_filter filter;
	const bool is_parsed = xp_domain_filter_parse(&filter, text);
	const char *unknown = xp_domain_filter_unknown_name(&filter, host);

	if (unknown)
		xp_set_error(error, XP_ERROR_NOT_FOUND, "the trace knows no domain '%s'; give its id", unknown);
	else if (!xp_domain_filter_is_all(&filter))
		for (size_t id = 0; id < XP_COUNT(analysis->tally.is_left_out); id++)
			analysis->tally.is_left_out[id] = !xp_domain_filter_accepts_on(&filter, host, (uint16_t)id);
	xp_domain_filter_free(&filter);
	if (!is_parsed)
		return xp_no_memory(error);
	return !unknown;
}

static bool choose_hardware(struct xp_exit_analysis *analysis, const struct xp_exits_options *options,
			    const struct xp_notifier *notifier, struct xp_error *error)
{
	const struct xp_host *host = &analysis->input.host;
	const struct xp_trace_totals *totals = &analysis->tally.totals;
	bool *is_amd = &analysis->is_amd;

	if (options->vendor && strcasecmp(options->vendor, "amd") != 0 && strcasecmp(options->vendor, "intel") != 0)
		return xp_fail(error, XP_ERROR_TODO, "there is no vendor '%s'; choose amd or intel", options->vendor);
	if (options->vendor)
		*is_amd = !strcasecmp(options->vendor, "amd");
	else if (*host->cpu_vendor)
		*is_amd = !strcmp(host->cpu_vendor, "AuthenticAMD") || !strcmp(host->cpu_vendor, "HygonGenuine");
	else
		*is_amd = totals->has_svm_records || totals->has_amd_codes;
	if (!options->vendor && !*host->cpu_vendor && !totals->has_svm_records && totals->has_exits)
		xp_notify(notifier, XP_NOTICE(VENDOR_ASSUMED, .found = *is_amd ? "AMD" : "Intel"));

	analysis->hz = options->cpu_hz ? options->cpu_hz : host->cpu_khz * 1000;
	if (!analysis->hz) {
		analysis->hz = ASSUMED_HZ;
		xp_notify(notifier, XP_NOTICE(CLOCK_ASSUMED));
	}
	return true;
}

static bool has_guest_run(const struct xp_trace_totals *totals)
{
	xp_each (vcpu, &totals->vcpus)
		if (vcpu->domain && vcpu->domain < XENOPROF_DOMID_IDLE && vcpu->has_run)
			return true;
	return totals->has_exits;
}

static void check_trace(const struct xp_exit_analysis *analysis, const struct xp_notifier *notifier)
{
	const struct xp_host *host = &analysis->input.host;
	const struct xp_trace_totals *totals = &analysis->tally.totals;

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
	if (analysis->merge.skipped)
		xp_notify(notifier, XP_NOTICE(TRACE_CORRUPT, .count = analysis->merge.skipped));
}

bool xp_analyse_exits(struct xp_exit_analysis *analysis, const struct xp_exits_options *options,
		      const struct xp_notifier *notifier, struct xp_error *error)
{
	const struct xp_report_options *report = &options->report;
	struct xp_exit_tally *tally = &analysis->tally;

	if (!parse_keys(report->keys, &tally->keys, error))
		return false;

	const bool with_symbols = tally->keys & 1U << XP_BY_SYMBOL;

	if (!xp_trace_input_open(&analysis->input, report->input, with_symbols, notifier, error))
		return false;
	if (!choose_domains(analysis, report->domains, error))
		return false;
	if (!xp_overrides_load(&analysis->overrides, &report->images, error))
		return false;
	if (!xp_merge_open(&analysis->merge, analysis->input.bytes, analysis->input.size))
		return xp_no_memory(error);
	if (with_symbols) {
		tally->resolver = xp_resolver_new(&analysis->input.host, &analysis->overrides, *notifier);
		if (!tally->resolver)
			return xp_no_memory(error);
	}
	if (!xp_tally_exits(tally, &analysis->merge))
		return xp_no_memory(error);
	if (!choose_hardware(analysis, options, notifier, error))
		return false;
	check_trace(analysis, notifier);
	return true;
}

void xp_exit_analysis_free(struct xp_exit_analysis *analysis)
{
	xp_resolver_free(analysis->tally.resolver);
	xp_exit_tally_free(&analysis->tally);
	xp_merge_close(&analysis->merge);
	xp_trace_input_close(&analysis->input);
	xp_overrides_free(&analysis->overrides);
}
