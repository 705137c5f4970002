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

/* One pass through the inputs. The host and the resolver in the input are those of the trace in hand. */
struct pass {
	struct xp_exit_analysis *analysis;
	const struct xp_query *query;
	const struct xp_exits_options *options;
	struct xp_input input;
	struct xp_trace_file file;
};

static void choose_domains(struct pass *pass)
{
	const struct xp_input *input = &pass->input;
	bool *is_left_out = pass->analysis->tally.is_left_out;

	xp_domain_names_add(&pass->analysis->names, &input->host);
	if (xp_domain_filter_is_all(&input->domains))
		return;
	for (size_t id = 0; id <= XP_UNKNOWN_DOMAIN; id++)
		is_left_out[id] = !xp_domain_filter_accepts_on(&input->domains, &input->host, (uint16_t)id);
}

static bool check_domains(const struct pass *pass, struct xp_error *error)
{
	xp_each (word, &pass->input.domains.list.words) {
		uint64_t id;

		if (!xp_parse_number(*word, 10, UINT64_MAX, &id) &&
		    !xp_domain_names_have(&pass->analysis->names, *word))
			return xp_fail(error, XP_ERROR_NOT_FOUND, "the trace knows no domain '%s'; give its id", *word);
	}
	return true;
}

/* The recording's word comes first, and then the trace's. */
static bool note_vendor(const struct pass *pass, struct xp_error *error)
{
	struct xp_exit_analysis *analysis = pass->analysis;
	const char *recorded = pass->input.host.cpu_vendor;
	const bool is_amd = !*recorded || !strcmp(recorded, "AuthenticAMD") || !strcmp(recorded, "HygonGenuine");

	if (pass->options->vendor || (!*recorded && !pass->file.events->is_surely_amd))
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

static uint64_t choose_clock(const struct pass *pass)
{
	const uint64_t hz = pass->options->cpu_hz ? pass->options->cpu_hz : pass->input.host.cpu_khz * 1000;

	if (hz)
		return hz;
	xp_notify(&pass->query->notifier, XP_NOTICE(CLOCK_ASSUMED));
	return ASSUMED_HZ;
}

/* A trace has a clock of its own. But it begins when its recording's sampling does, and dom0 is in it at once. */
static uint64_t cycles_into_trace(const struct xp_placing *placing, uint64_t time, uint64_t hz)
{
	const unsigned __int128 cycles = (unsigned __int128)xp_rebase(time, placing->start, 0) * hz / XP_NS_PER_SECOND;

	return time == XP_FOREVER ? XP_FOREVER : (uint64_t)MIN(cycles, XP_FOREVER);
}

static bool add_trace(struct pass *pass, struct xp_error *error)
{
	struct xp_exit_analysis *analysis = pass->analysis;
	struct xp_exit_tally *tally = &analysis->tally;
	struct xp_input *input = &pass->input;
	const uint64_t hz = choose_clock(pass);
	const struct xp_trace_window window = {
		.from = cycles_into_trace(&input->placing, input->placing.filter.from, hz),
		.until = cycles_into_trace(&input->placing, input->placing.filter.until, hz),
	};

	if (!analysis->hz)
		analysis->hz = hz;
	analysis->arch = xp_host_arch(&input->host);
	tally->scale = (double)analysis->hz / (double)hz;
	choose_domains(pass);
	if (tally->keys & XP_EXIT_KEY_BIT(XP_BY_SYMBOL)) {
		input->resolver = xp_resolver_new(&input->host, &input->overrides, pass->query->notifier);
		if (!input->resolver)
			return xp_no_memory(error);
	}
	tally->resolver = input->resolver;
	if (!xp_tally_exits(tally, pass->file.events, window))
		return xp_no_memory(error);

	analysis->skipped_bytes += pass->file.events->skipped_bytes;
	for (uint32_t i = 0; i < input->host.notes.entries.count; i++)
		if (xp_host_notice(&input->host, i).kind == XP_NOTICE_TRACE_SHARED)
			xp_notify(&pass->query->notifier, xp_host_notice(&input->host, i));
	return note_vendor(pass, error);
}

static bool open_trace(struct pass *pass, struct xp_error *error)
{
	struct xp_input *input = &pass->input;
	struct xp_reader_visitor visitor = xp_host_visitor(&input->host);

	if (!(pass->analysis->tally.keys & XP_EXIT_KEY_BIT(XP_BY_SYMBOL)))
		visitor.symbols = NULL;
	if (!xp_trace_file_open(&pass->file, &input->part->recording, &visitor, &pass->query->notifier, error))
		return false;
	return xp_selection_place(&input->selection, input->part, xp_trace_file_summary(&pass->file), &input->placing,
				  error);
}

static bool add_part(struct pass *pass, const struct xp_part *part, struct xp_error *error)
{
	struct xp_input *input = &pass->input;
	struct xp_error cause;

	xp_trace_file_close(&pass->file);
	xp_input_close_recording(input);
	if (!xp_input_enter(input, pass->query, part, error))
		return false;
	if (!open_trace(pass, &cause))
		return xp_selection_skip(&input->selection, part, &cause, error);
	if (!xp_selection_take(&input->selection, xp_trace_file_summary(&pass->file), &input->placing))
		return true;
	return add_trace(pass, error);
}

/* Say what the sums leave out, or why there are none. */
static void notify_caveats(const struct xp_exit_analysis *analysis, const struct xp_notifier *notifier)
{
	const struct xp_trace_totals *totals = &analysis->tally.totals;

	if (!analysis->tally.has_guest_run && !totals->has_exits)
		xp_notify(notifier, XP_NOTICE(EXITS_NO_GUEST));
	else if (!totals->has_exits)
		xp_notify(notifier, XP_NOTICE(EXITS_NO_HVM));
	else if (!analysis->tally.exits.rows.count)
		xp_notify(notifier, XP_NOTICE(EXITS_UNPAIRED));
	if (totals->gaps)
		xp_notify(notifier, XP_NOTICE(TRACE_GAPS, .count = totals->gaps, .total = totals->lost_records));
	if (analysis->skipped_bytes)
		xp_notify(notifier, XP_NOTICE(TRACE_CORRUPT, .count = analysis->skipped_bytes));
}

static bool run_pass(struct pass *pass, struct xp_error *error)
{
	struct xp_exit_analysis *analysis = pass->analysis;
	struct xp_selection *selection = &pass->input.selection;

	if (!parse_keys(pass->options->report.keys, &analysis->tally.keys, error))
		return false;
	if (!xp_input_open(&pass->input, pass->query, error))
		return false;
	for (const struct xp_part *part = xp_selection_next(selection); part; part = xp_selection_next(selection))
		if (!add_part(pass, part, error))
			return false;
	if (!check_domains(pass, error))
		return false;
	if (!choose_vendor(analysis, pass->options->vendor, &pass->query->notifier, error))
		return false;

	xp_exit_tally_finish(&analysis->tally);
	analysis->provenance = xp_provenance_move(&selection->provenance);
	notify_caveats(analysis, &pass->query->notifier);
	return true;
}

bool xp_analyse_exits(struct xp_exit_analysis *analysis, const struct xp_query *query,
		      const struct xp_exits_options *options, struct xp_error *error)
{
	struct pass pass = {.analysis = analysis, .query = query, .options = options};

	analysis->names.filter = &pass.input.domains;
	analysis->names.notifier = query->notifier;

	const bool ok = run_pass(&pass, error);

	analysis->names.filter = NULL;
	xp_trace_file_close(&pass.file);
	xp_input_close(&pass.input);
	return ok;
}

void xp_exit_analysis_free(struct xp_exit_analysis *analysis)
{
	xp_exit_tally_free(&analysis->tally);
	xp_domain_names_free(&analysis->names);
	xp_provenance_free(&analysis->provenance);
}
