// SPDX-License-Identifier: GPL-2.0-or-later
/* "xenoprof exits": from its options to three tables. */
#include <inttypes.h>
#include <strings.h>

#include "api/options.h"
#include "analysis/exits/input.h"
#include "output/formats.h"

#define ASSUMED_HZ UINT64_C(2400000000)

static const char *const key_names[] = {"msr", "port", "mmio", "hypercall", "domain", "vcpu", "reason", "symbol"};
static const char *const key_titles[] = {"MSR", "Port", "MMIO", "Hypercall", "Domain", "vCPU", "Reason", "Symbol"};
static const unsigned int key_order[] = {XP_BY_DOMAIN,	 XP_BY_VCPU,	 XP_BY_REASON,	      XP_DETAIL_MSR,
					 XP_DETAIL_PORT, XP_DETAIL_MMIO, XP_DETAIL_HYPERCALL, XP_BY_SYMBOL};
#define WITH_ACCESS (1U << XP_DETAIL_MSR | 1U << XP_DETAIL_PORT | 1U << XP_DETAIL_MMIO)

struct analysis {
	struct xp_profile profile; /* for its strings, domains and notices */
	struct xp_query query;
	struct xp_overrides overrides;
	struct xp_trace_input input;
	struct xp_merge merge;
	struct xp_exit_tally tally;
	bool is_amd;
	uint64_t hz;
	struct xp_grid exits, hypercalls, vcpus;
};

static uint64_t to_ns(const struct analysis *analysis, uint64_t cycles)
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
		const size_t key = xp_find_name(key_names, XP_COUNT(key_names), *word);

		*keys |= 1U << key;
		if (key == XP_COUNT(key_names))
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

static bool choose_domains(struct analysis *analysis, const char *text, struct xp_error *error)
{
	struct xp_list list;
	bool ok = xp_list_split(&list, text && strcmp(text, "all") != 0 ? text : NULL) || xp_no_memory(error);

	memset(analysis->tally.is_left_out, !!list.words.count, sizeof(analysis->tally.is_left_out));
	xp_each (word, &list.words) {
		uint64_t id;
		bool found = xp_parse_number(*word, 10, XP_MAX_DOMAIN, &id);

		if (found)
			analysis->tally.is_left_out[id] = false;
		xp_each (domain, &analysis->input.host.domains)
			if (xp_domain_matches(*word, domain->id, domain->name)) {
				analysis->tally.is_left_out[domain->id] = false;
				found = true;
			}
		ok = ok &&
		     (found || xp_fail(error, XP_ERROR_TODO, "the trace knows no domain '%s'; give its id", *word));
	}
	xp_list_free(&list);
	return ok;
}

static bool choose_hardware(struct analysis *analysis, const struct xp_exits_options *options, struct xp_error *error)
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
		xp_profile_notice(&analysis->profile,
				  "The file does not name the CPU's vendor; from its exit codes, %s is assumed. If "
				  "that is wrong, give --vendor.",
				  *is_amd ? "AMD" : "Intel");

	analysis->hz = options->cpu_hz ? options->cpu_hz : host->cpu_khz * 1000;
	if (!analysis->hz) {
		analysis->hz = ASSUMED_HZ;
		xp_profile_notice(&analysis->profile, "The file does not give the clock rate, so 2.4 GHz is assumed. "
						      "For true times, give --cpu-hz, from cpu_mhz in xl info.");
	}
	return true;
}

static void add_key_columns(struct xp_grid *grid, unsigned int keys)
{
	for (const unsigned int *key = key_order; key < key_order + XP_COUNT(key_order); key++)
		if (keys >> *key & 1)
			xp_grid_column(grid, key_names[*key], key_titles[*key],
				       *key == XP_BY_DOMAIN ? XP_DOMAIN
				       : *key == XP_BY_VCPU ? XP_NUMBER
							    : XP_TEXT);
}

static void add_keys(const struct analysis *analysis, struct xp_grid *grid, const struct xp_exit_row *row,
		     unsigned int keys)
{
	char text[XP_EXIT_NAME_SIZE];

	for (const unsigned int *key = key_order; key < key_order + XP_COUNT(key_order); key++) {
		const uint64_t value = row->of[*key];

		if (!(keys >> *key & 1))
			continue;
		snprintf(text, sizeof(text), "0x%" PRIx64, value);
		if (*key == XP_BY_DOMAIN || *key == XP_BY_VCPU || *key == XP_BY_SYMBOL)
			xp_grid_number(grid, *key != XP_BY_SYMBOL && row->of[XP_BY_DOMAIN] == XP_UNKNOWN_DOMAIN
						     ? XP_NULL
						     : value);
		else
			xp_grid_text(grid, *key == XP_BY_REASON ? xp_arch_x86_64.exit_reason_name(analysis->is_amd,
												  (uint32_t)value, text)
					   : *key == XP_DETAIL_HYPERCALL ? xp_hypercall_name((uint32_t)value, text)
									 : text);
	}
}

/* The sums over the domain of the row, which is its first. */
static struct xp_exit_row sum_of_domain(const struct xp_exit_rows *rows, const struct xp_exit_row *first)
{
	struct xp_exit_row sum = {0};

	for (const struct xp_exit_row *row = first;
	     row < rows->rows.items + rows->rows.count && row->of[XP_BY_DOMAIN] == first->of[XP_BY_DOMAIN]; row++) {
		sum.count += row->count;
		sum.handling = xp_saturating_sum(sum.handling, row->handling);
	}
	return sum;
}

static bool begins_domain(const struct xp_exit_rows *rows, const struct xp_exit_row *row)
{
	return row == rows->rows.items || row[-1].of[XP_BY_DOMAIN] != row->of[XP_BY_DOMAIN];
}

static void fill_exits(struct analysis *analysis)
{
	static const char *const times[][2] = {{"total_ns", "Total"},
					       {"min_ns", "Min"},
					       {"mean_ns", "Mean"},
					       {"p50_ns", "p50"},
					       {"p99_ns", "p99"},
					       {"max_ns", "Max"},
					       {"descheduled_ns", "Descheduled"}};
	const struct xp_exit_tally *tally = &analysis->tally;
	struct xp_grid *grid = &analysis->exits;
	struct xp_exit_row sum = {0};

	add_key_columns(grid, tally->keys);
	if (tally->keys & WITH_ACCESS)
		xp_grid_column(grid, "access", "Access", XP_TEXT);
	xp_grid_column(grid, "count", "Count", XP_NUMBER);
	xp_grid_column(grid, "count_percent", "Count%", XP_PERCENT);
	xp_grid_column(grid, "time_percent", "Time%", XP_PERCENT);
	for (size_t i = 0; i < XP_COUNT(times); i++)
		xp_grid_column(grid, times[i][0], times[i][1], XP_DURATION);

	xp_each (row, &tally->exits.rows) {
		const uint64_t total = to_ns(analysis, row->handling);
		const uint64_t values[] = {total,
					   to_ns(analysis, row->min),
					   (total + row->count / 2) / row->count,
					   to_ns(analysis, row->p50),
					   to_ns(analysis, row->p99),
					   to_ns(analysis, row->max),
					   to_ns(analysis, row->descheduled)};

		if (begins_domain(&tally->exits, row))
			sum = sum_of_domain(&tally->exits, row);
		add_keys(analysis, grid, row, tally->keys);
		if (tally->keys & WITH_ACCESS)
			xp_grid_text(grid, row->is_write ? "write" : "read");
		xp_grid_number(grid, row->count);
		xp_grid_real(grid, xp_percent(row->count, sum.count));
		xp_grid_real(grid, xp_percent(row->handling, sum.handling));
		for (size_t i = 0; i < XP_COUNT(values); i++)
			xp_grid_number(grid, values[i]);
	}
}

static void fill_hypercalls(struct analysis *analysis)
{
	const struct xp_exit_rows *rows = &analysis->tally.hypercalls;
	const unsigned int keys =
		(analysis->tally.keys & (1U << XP_BY_DOMAIN | 1U << XP_BY_VCPU)) | 1U << XP_DETAIL_HYPERCALL;
	struct xp_grid *grid = &analysis->hypercalls;
	struct xp_exit_row sum = {0};

	add_key_columns(grid, keys);
	xp_grid_column(grid, "count", "Count", XP_NUMBER);
	xp_grid_column(grid, "count_percent", "Count%", XP_PERCENT);
	xp_grid_column(grid, "in_multicall", "In multicalls", XP_NUMBER);
	xp_each (row, &rows->rows) {
		if (begins_domain(rows, row))
			sum = sum_of_domain(rows, row);
		add_keys(analysis, grid, row, keys);
		xp_grid_number(grid, row->count);
		xp_grid_real(grid, xp_percent(row->count, sum.count));
		xp_grid_number(grid, row->in_multicall);
	}
}

/* Returns whether a guest has run. */
static bool fill_vcpus(struct analysis *analysis)
{
	struct xp_grid *grid = &analysis->vcpus;
	bool has_run = analysis->tally.totals.has_exits;

	add_key_columns(grid, 1U << XP_BY_DOMAIN | 1U << XP_BY_VCPU);
	xp_grid_column(grid, "running_ns", "Running", XP_DURATION);
	xp_grid_column(grid, "runnable_ns", "Runnable (steal)", XP_DURATION);
	xp_grid_column(grid, "blocked_ns", "Blocked", XP_DURATION);
	xp_each (vcpu, &analysis->tally.totals.vcpus) {
		if (vcpu->domain >= XENOPROF_DOMID_IDLE)
			continue;
		has_run |= vcpu->domain && vcpu->has_run;
		if (analysis->tally.is_left_out[vcpu->domain])
			continue;
		xp_grid_number(grid, vcpu->domain);
		xp_grid_number(grid, vcpu->id);
		for (size_t state = 0; state < XP_COUNT(vcpu->times); state++)
			xp_grid_number(grid, to_ns(analysis, vcpu->times[state]));
	}
	return has_run;
}

static void fill(struct analysis *analysis)
{
	struct xp_profile *profile = &analysis->profile;
	const struct xp_trace_totals *totals = &analysis->tally.totals;

	xp_each (known, &analysis->input.host.domains) {
		struct xp_profile_domain *domain = xp_push(&profile->domains);

		if (domain)
			*domain = (struct xp_profile_domain){.id = known->id,
							     .name = xp_profile_intern(profile, known->name)};
	}
	xp_profile_sort(profile);
	xp_profile_add_notes(profile, &analysis->input.host, "trace buffers");
	analysis->exits.profile = analysis->hypercalls.profile = analysis->vcpus.profile = profile;
	fill_exits(analysis);
	fill_hypercalls(analysis);
	if (!fill_vcpus(analysis))
		xp_profile_notice(profile, "There are no exits: no guest ran during the recording.");
	else if (!xp_grid_rows(&analysis->exits))
		xp_profile_notice(profile,
				  analysis->tally.totals.has_exits
					  ? "No exit that was chosen has both its ends in the trace."
					  : "There are no exits: only PVH and HVM guests make them, and none ran.");
	if (totals->gaps)
		xp_profile_notice(profile,
				  "The trace has %" PRIu64 " gaps, in which Xen lost %" PRIu64
				  " records. Nothing is timed across them.",
				  totals->gaps, totals->lost_records);
	if (analysis->merge.skipped)
		xp_profile_notice(profile, "%" PRIu64 " bytes of the trace are cut or corrupt, and were skipped.",
				  analysis->merge.skipped);
}

static bool analyse(struct analysis *analysis, const struct xp_exits_options *options, struct xp_error *error)
{
	const struct xp_report_options *report = &options->report;
	const struct xp_notifier notifier = xp_profile_notifier(&analysis->profile);
	struct xp_exit_tally *tally = &analysis->tally;

	xp_profile_init(&analysis->profile);
	analysis->query.input = report->input;
	if (!parse_keys(report->keys, &tally->keys, error) ||
	    !xp_trace_input_open(&analysis->input, report->input, tally->keys >> XP_BY_SYMBOL & 1, &notifier, error) ||
	    !choose_domains(analysis, report->domains, error) ||
	    !xp_overrides_load(&analysis->overrides, &report->images, error))
		return false;
	if (!xp_merge_open(&analysis->merge, analysis->input.bytes, analysis->input.size) ||
	    (tally->keys >> XP_BY_SYMBOL & 1 &&
	     !(tally->resolver = xp_resolver_new(&analysis->profile, &analysis->query, &analysis->input.host,
						 &analysis->overrides))))
		return xp_no_memory(error);
	if (!xp_tally_exits(tally, &analysis->merge))
		return xp_no_memory(error);
	if (!choose_hardware(analysis, options, error))
		return false;
	fill(analysis);
	return true;
}

static void free_analysis(struct analysis *analysis)
{
	if (!analysis)
		return;
	free(analysis->exits.values.items);
	free(analysis->hypercalls.values.items);
	free(analysis->vcpus.values.items);
	xp_resolver_free(analysis->tally.resolver);
	xp_exit_tally_free(&analysis->tally);
	xp_merge_close(&analysis->merge);
	xp_trace_input_close(&analysis->input);
	xp_overrides_free(&analysis->overrides);
	xp_profile_free(&analysis->profile);
	free(analysis);
}

static json_object *as_json(struct analysis *analysis)
{
	struct xp_profile *profile = &analysis->profile;
	const struct xp_trace_totals *totals = &analysis->tally.totals;
	json_object *top = json_object_new_object();

	xp_json_grid(&analysis->exits, top, "rows");
	xp_json_number(profile, top, "unmatched", totals->unmatched);
	xp_json_number(profile, top, "lost_records", totals->lost_records);
	xp_json_text(profile, top, "vendor", analysis->is_amd ? "amd" : "intel");
	xp_json_number(profile, top, "cpu_hz", analysis->hz);
	xp_json_number(profile, top, "duration_ns",
		       to_ns(analysis, totals->last_time - MIN(totals->first_time, totals->last_time)));
	xp_json_grid(&analysis->hypercalls, top, "hypercalls");
	xp_json_grid(&analysis->vcpus, top, "vcpus");
	xp_json_notices(profile, top);
	return top;
}

static void write_tables(const struct analysis *analysis, size_t max_rows, FILE *out)
{
	static const char *const titles[] = {"Exits; times are Xen's handling, and shares are of the domain's:",
					     "Hypercalls of PV domains:", "The time of each vCPU:"};
	const struct xp_grid *const grids[] = {&analysis->exits, &analysis->hypercalls, &analysis->vcpus};
	const struct xp_trace_totals *totals = &analysis->tally.totals;

	fprintf(out, "Trace: %.3f s at %.0f MHz. Unmatched exits, left out: %" PRIu64 "\n",
		(double)to_ns(analysis, totals->last_time - MIN(totals->first_time, totals->last_time)) / 1e9,
		(double)analysis->hz / 1e6, totals->unmatched);
	for (size_t i = 0; i < XP_COUNT(grids); i++)
		if (xp_grid_rows(grids[i])) {
			fprintf(out, "\n%s\n", titles[i]);
			xp_grid_write_table(grids[i], max_rows ? max_rows : SIZE_MAX, out);
		}
	xp_write_notices(&analysis->profile, out);
}

bool xp_write_exits_sized(const struct xp_exits_options *given, FILE *out, struct xp_error *error, size_t size,
			  size_t report_size)
{
	struct xp_exits_options own;
	const struct xp_exits_options *options = &own;

	if (!xp_take_exits_options(&own, given, size, report_size, error))
		return false;

	struct analysis *analysis = calloc(1, sizeof(*analysis));
	const enum xp_format format = options->report.format;
	bool ok = (analysis || xp_no_memory(error)) && xp_is_grid_format(format, error) &&
		  analyse(analysis, options, error);

	if (ok && format == XP_FORMAT_JSON) {
		xp_json_write(&analysis->profile, as_json(analysis), out);
	} else if (ok && format == XP_FORMAT_CSV) {
		xp_grid_write_csv(&analysis->exits, out);
		xp_profile_tell(&analysis->profile, &options->report.listener);
	} else if (ok) {
		write_tables(analysis, options->report.max_rows, out);
	}
	ok = ok && xp_finish_output(&analysis->profile, out, error);
	free_analysis(analysis);
	return ok;
}

json_object *xp_exits_as_json(const struct xp_report_options *options)
{
	struct analysis *analysis = xp_is_recording(options->input) ? calloc(1, sizeof(*analysis)) : NULL;
	const struct xp_exits_options plain = {.report = {.input = options->input, .domains = options->domains}};
	struct xp_error unused;
	json_object *top = analysis && analyse(analysis, &plain, &unused) ? as_json(analysis) : NULL;

	free_analysis(analysis);
	return top;
}
