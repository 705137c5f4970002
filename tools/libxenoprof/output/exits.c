// SPDX-License-Identifier: GPL-2.0-or-later
/* The three tables of "xenoprof exits". */
#include <inttypes.h>
#include <math.h>

#include "analysis/hypercalls.h"
#include "output/exits.h"
#include "output/provenance.h"

/* The keys whose rows keep reads and writes apart. */
#define ACCESS_KEYS (XP_EXIT_KEY_BIT(XP_BY_MSR) | XP_EXIT_KEY_BIT(XP_BY_PORT) | XP_EXIT_KEY_BIT(XP_BY_MMIO))
#define VCPU_KEYS (XP_EXIT_KEY_BIT(XP_BY_DOMAIN) | XP_EXIT_KEY_BIT(XP_BY_VCPU))

/* The column of one key. */
struct key_column {
	enum xp_exit_key key;
	enum xp_column_type type;
	const char *title;
};

/* From left to right. */
static const struct key_column key_columns[] = {
	{.key = XP_BY_DOMAIN, .type = XP_COLUMN_ID, .title = "Domain"},
	{.key = XP_BY_VCPU, .type = XP_COLUMN_NUMBER, .title = "vCPU"},
	{.key = XP_BY_REASON, .type = XP_COLUMN_TEXT, .title = "Reason"},
	{.key = XP_BY_MSR, .type = XP_COLUMN_TEXT, .title = "MSR"},
	{.key = XP_BY_PORT, .type = XP_COLUMN_TEXT, .title = "Port"},
	{.key = XP_BY_MMIO, .type = XP_COLUMN_TEXT, .title = "MMIO"},
	{.key = XP_BY_HYPERCALL, .type = XP_COLUMN_TEXT, .title = "Hypercall"},
	{.key = XP_BY_SYMBOL, .type = XP_COLUMN_TEXT, .title = "Symbol"},
};

/* The sums over all rows of one domain, of which each row's shares are. */
struct domain_sums {
	uint64_t count, handling;
};

/* The last is only for CSV, which has no other place for those figures. */
enum table { EXITS, HYPERCALLS, VCPUS, TRACE, NR_TABLES };

/* The lines above the tables, and one for each table's heading. */
enum { OTHER_LINES = 2 + TRACE };

static void add_key_columns(struct xp_grid *grid, unsigned int keys)
{
	for (size_t i = 0; i < XP_COUNT(key_columns); i++) {
		const struct key_column *column = &key_columns[i];

		if (keys & XP_EXIT_KEY_BIT(column->key))
			xp_grid_add_column(grid, xp_exit_key_names[column->key], column->title, column->type);
	}
}

static void add_duration(const struct xp_exit_analysis *analysis, struct xp_grid *grid, uint64_t cycles)
{
	xp_grid_add_number(grid, xp_cycles_to_ns(analysis->hz, cycles));
}

static void add_domain(const struct xp_exit_analysis *analysis, struct xp_grid *grid, uint16_t id)
{
	xp_grid_add_domain(grid, id, xp_domain_name(&analysis->names, id));
}

static const char *reason_name(const struct xp_exit_analysis *analysis, uint32_t reason, char text[XP_EXIT_NAME_SIZE])
{
	const struct xp_arch *arch = analysis->arch;

	if (arch->exit_reason_name)
		return arch->exit_reason_name(analysis->is_amd, reason, text);
	snprintf(text, XP_EXIT_NAME_SIZE, "%" PRIu32, reason);
	return text;
}

static void add_key(const struct xp_exit_analysis *analysis, struct xp_grid *grid, const struct xp_exit_row *row,
		    enum xp_exit_key key)
{
	const uint64_t value = row->key.of[key];
	const bool is_unknown = row->key.of[XP_BY_DOMAIN] == XP_UNKNOWN_DOMAIN;
	char text[XP_EXIT_NAME_SIZE];

	if (is_unknown && (key == XP_BY_DOMAIN || key == XP_BY_VCPU)) {
		xp_grid_add_number(grid, XP_UNKNOWN_NUMBER);
	} else if (key == XP_BY_DOMAIN) {
		add_domain(analysis, grid, (uint16_t)value);
	} else if (key == XP_BY_VCPU) {
		xp_grid_add_number(grid, value);
	} else if (key == XP_BY_SYMBOL) {
		xp_grid_add_text(grid, xp_string(&analysis->tally.strings, (uint32_t)value));
	} else if (key == XP_BY_REASON) {
		xp_grid_add_text(grid, reason_name(analysis, (uint32_t)value, text));
	} else if (key == XP_BY_HYPERCALL && analysis->is_kvm) {
		xp_grid_add_text(grid, xp_kvm_hypercall_name((uint32_t)value, text));
	} else if (key == XP_BY_HYPERCALL) {
		xp_grid_add_text(grid, xp_hypercall_name((uint32_t)value, text));
	} else {
		snprintf(text, sizeof(text), "0x%" PRIx64, value);
		xp_grid_add_text(grid, text);
	}
}

static void add_keys(const struct xp_exit_analysis *analysis, struct xp_grid *grid, const struct xp_exit_row *row,
		     unsigned int keys)
{
	for (size_t i = 0; i < XP_COUNT(key_columns); i++)
		if (keys & XP_EXIT_KEY_BIT(key_columns[i].key))
			add_key(analysis, grid, row, key_columns[i].key);
}

static bool begins_domain(const struct xp_exit_rows *table, const struct xp_exit_row *row)
{
	return row == table->rows.items || row[-1].key.of[XP_BY_DOMAIN] != row->key.of[XP_BY_DOMAIN];
}

/* first is the domain's first row. */
static struct domain_sums sum_domain(const struct xp_exit_rows *table, const struct xp_exit_row *first)
{
	const struct xp_exit_row *end = table->rows.items + table->rows.count;
	struct domain_sums sums = {0};

	for (const struct xp_exit_row *row = first; row < end; row++) {
		if (row != first && begins_domain(table, row))
			break;
		sums.count += row->count;
		sums.handling = xp_saturating_sum(sums.handling, row->handling);
	}
	return sums;
}

static void add_time_columns(struct xp_grid *grid, bool are_shown)
{
	xp_grid_add_column(grid, "time_percent", are_shown ? "Time%" : NULL, XP_COLUMN_PERCENT);
	xp_grid_add_column(grid, "total_ns", are_shown ? "Total" : NULL, XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "min_ns", are_shown ? "Min" : NULL, XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "mean_ns", are_shown ? "Mean" : NULL, XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "p50_ns", are_shown ? "p50" : NULL, XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "p99_ns", are_shown ? "p99" : NULL, XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "max_ns", are_shown ? "Max" : NULL, XP_COLUMN_DURATION);
}

static void add_times(const struct xp_exit_analysis *analysis, struct xp_grid *grid, const struct xp_exit_row *row,
		      const struct domain_sums *sums)
{
	const uint64_t total_ns = xp_cycles_to_ns(analysis->hz, row->handling);
	const uint64_t times[] = {
		total_ns,
		xp_cycles_to_ns(analysis->hz, row->min),
		(total_ns + row->nr_timed / 2) / MAX(row->nr_timed, 1),
		xp_cycles_to_ns(analysis->hz, row->p50),
		xp_cycles_to_ns(analysis->hz, row->p99),
		xp_cycles_to_ns(analysis->hz, row->max),
	};

	xp_grid_add_real(grid, row->nr_timed ? xp_percent(row->handling, sums->handling) : NAN);
	if (!row->nr_timed)
		xp_grid_set_label(grid, "-");
	for (size_t i = 0; i < XP_COUNT(times); i++)
		xp_grid_add_number(grid, row->nr_timed ? times[i] : XP_UNKNOWN_NUMBER);
}

static void add_exit_columns(struct xp_grid *grid, unsigned int keys)
{
	add_key_columns(grid, keys);
	if (keys & ACCESS_KEYS)
		xp_grid_add_column(grid, "access", "Access", XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "count", "Count", XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "count_percent", "Count%", XP_COLUMN_PERCENT);
	add_time_columns(grid, true);
	xp_grid_add_column(grid, "descheduled_ns", "Descheduled", XP_COLUMN_DURATION);
}

static void add_exit_row(const struct xp_exit_analysis *analysis, struct xp_grid *grid, const struct xp_exit_row *row,
			 const struct domain_sums *sums)
{
	add_keys(analysis, grid, row, analysis->tally.keys);
	if (analysis->tally.keys & ACCESS_KEYS)
		xp_grid_add_text(grid, row->key.is_write ? "write" : "read");
	xp_grid_add_number(grid, row->count);
	xp_grid_add_real(grid, xp_percent(row->count, sums->count));
	add_times(analysis, grid, row, sums);
	add_duration(analysis, grid, row->descheduled);
}

static void fill_exits(const struct xp_exit_analysis *analysis, struct xp_grid *grid)
{
	const struct xp_exit_rows *table = &analysis->tally.exits;
	struct domain_sums sums = {0};

	add_exit_columns(grid, analysis->tally.keys);
	xp_each (row, &table->rows) {
		if (begins_domain(table, row))
			sums = sum_domain(table, row);
		add_exit_row(analysis, grid, row, &sums);
	}
}

static void fill_hypercalls(const struct xp_exit_analysis *analysis, struct xp_grid *grid)
{
	const struct xp_exit_rows *table = &analysis->tally.hypercalls;
	const unsigned int keys = (analysis->tally.keys & VCPU_KEYS) | XP_EXIT_KEY_BIT(XP_BY_HYPERCALL);
	const bool are_timed = analysis->tally.has_timed_calls;
	struct domain_sums sums = {0};

	add_key_columns(grid, keys);
	xp_grid_add_column(grid, "count", "Count", XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "count_percent", "Count%", XP_COLUMN_PERCENT);
	xp_grid_add_column(grid, "in_multicall", "In multicalls", XP_COLUMN_NUMBER);
	add_time_columns(grid, are_timed);
	xp_grid_add_column(grid, "at_most_ns", are_timed ? NULL : "At most", XP_COLUMN_DURATION);
	xp_each (row, &table->rows) {
		if (begins_domain(table, row))
			sums = sum_domain(table, row);
		add_keys(analysis, grid, row, keys);
		xp_grid_add_number(grid, row->count);
		xp_grid_add_real(grid, xp_percent(row->count, sums.count));
		xp_grid_add_number(grid, row->in_multicall);
		add_times(analysis, grid, row, &sums);
		add_duration(analysis, grid, row->at_most);
	}
}

static void fill_vcpus(const struct xp_exit_analysis *analysis, struct xp_grid *grid)
{
	add_key_columns(grid, VCPU_KEYS);
	xp_grid_add_column(grid, "running_ns", "Running", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "runnable_ns", "Runnable (steal)", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "blocked_ns", "Blocked", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "offline_ns", analysis->is_kvm ? NULL : "Capped or paused", XP_COLUMN_DURATION);
	xp_each (vcpu, &analysis->tally.totals.vcpus) {
		/* The idle domain and the unknown one have the highest ids. */
		if (vcpu->domain >= XENOPROF_DOMID_IDLE)
			continue;
		add_domain(analysis, grid, vcpu->domain);
		xp_grid_add_number(grid, vcpu->id);
		add_duration(analysis, grid, vcpu->times[XP_RUNNING]);
		add_duration(analysis, grid, vcpu->times[XP_RUNNABLE]);
		add_duration(analysis, grid, vcpu->times[XP_BLOCKED]);
		add_duration(analysis, grid, vcpu->times[XP_OFFLINE]);
	}
}

static uint64_t duration_ns(const struct xp_exit_analysis *analysis)
{
	return xp_cycles_to_ns(analysis->hz, analysis->tally.totals.duration);
}

static void fill_trace(const struct xp_exit_analysis *analysis, struct xp_grid *grid)
{
	xp_grid_add_column(grid, "duration_ns", NULL, XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "cpu_hz", NULL, XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "unmatched", NULL, XP_COLUMN_NUMBER);
	xp_grid_add_number(grid, duration_ns(analysis));
	xp_grid_add_number(grid, analysis->hz);
	xp_grid_add_number(grid, analysis->tally.totals.unmatched);
}

static void fill_grids(const struct xp_exit_analysis *analysis, struct xp_grid grids[NR_TABLES])
{
	fill_exits(analysis, &grids[EXITS]);
	fill_hypercalls(analysis, &grids[HYPERCALLS]);
	fill_vcpus(analysis, &grids[VCPUS]);
	fill_trace(analysis, &grids[TRACE]);
}

json_object *xp_exits_json(const struct xp_exit_analysis *analysis, const struct xp_note_list *notes)
{
	const struct xp_trace_totals *totals = &analysis->tally.totals;
	json_object *top = json_object_new_object();
	struct xp_grid grids[NR_TABLES] = {0};

	fill_grids(analysis, grids);
	xp_json_add_grid(top, "rows", &grids[EXITS]);
	xp_json_add_number(top, "unmatched", totals->unmatched);
	xp_json_add_number(top, "lost_records", totals->lost_records);
	xp_json_add_text(top, "hypervisor", analysis->is_kvm ? "kvm" : "xen");
	xp_json_add_text(top, "vendor", analysis->is_amd ? "amd" : "intel");
	xp_json_add_number(top, "cpu_hz", analysis->hz);
	xp_json_add_number(top, "duration_ns", duration_ns(analysis));
	xp_json_add_provenance(top, &analysis->provenance);
	xp_json_add_grid(top, "hypercalls", &grids[HYPERCALLS]);
	xp_json_add_grid(top, "vcpus", &grids[VCPUS]);
	xp_json_add_notices(top, notes);
	xp_grids_free(grids, NR_TABLES);
	return top;
}

void xp_exits_write_tables(const struct xp_exit_analysis *analysis, const struct xp_note_list *notes,
			   const struct xp_layout *layout, FILE *out)
{
	const size_t max_rows = xp_layout_rows(layout, TRACE, OTHER_LINES + xp_layout_note_lines(layout, notes));
	struct xp_grid grids[NR_TABLES] = {0};

	fill_grids(analysis, grids);
	fprintf(out, "Trace: %.3f s", (double)duration_ns(analysis) / 1e9);
	if (!analysis->is_kvm)
		fprintf(out, " at %.0f MHz", (double)analysis->hz / 1e6);
	fprintf(out, ". Unmatched exits, left out: %" PRIu64 "\n", analysis->tally.totals.unmatched);
	xp_write_provenance("Host:  ", &analysis->provenance, "\n", out);
	xp_grid_write_section(&grids[EXITS],
			      analysis->is_kvm ? "Exits; times are the host's handling, and shares are of the domain's:"
					       : "Exits; times are Xen's handling, and shares are of the domain's:",
			      max_rows, out);
	xp_grid_write_section(&grids[HYPERCALLS], "Hypercalls of PV domains:", max_rows, out);
	xp_grid_write_section(&grids[VCPUS], "The time of each vCPU:", max_rows, out);
	xp_write_notes(notes, out);
	xp_grids_free(grids, NR_TABLES);
}

void xp_exits_write_csv(const struct xp_exit_analysis *analysis, FILE *out)
{
	static const char *const names[NR_TABLES] = {
		[EXITS] = "exits",
		[HYPERCALLS] = "hypercalls",
		[VCPUS] = "vcpus",
		[TRACE] = "trace",
	};
	struct xp_grid grids[NR_TABLES] = {0};

	fill_grids(analysis, grids);
	xp_grids_write_csv(grids, names, NR_TABLES, out);
	xp_grids_free(grids, NR_TABLES);
}
