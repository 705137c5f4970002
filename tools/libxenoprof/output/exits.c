// SPDX-License-Identifier: GPL-2.0-or-later
/* The three tables of "xenoprof exits". */
#include <inttypes.h>

#include "output/exits.h"
#include "output/notices.h"

static const char *const key_titles[] = {"MSR", "Port", "MMIO", "Hypercall", "Domain", "vCPU", "Reason", "Symbol"};
static const unsigned int key_order[] = {XP_BY_DOMAIN,	 XP_BY_VCPU,	 XP_BY_REASON,	      XP_DETAIL_MSR,
					 XP_DETAIL_PORT, XP_DETAIL_MMIO, XP_DETAIL_HYPERCALL, XP_BY_SYMBOL};
#define WITH_ACCESS (1U << XP_DETAIL_MSR | 1U << XP_DETAIL_PORT | 1U << XP_DETAIL_MMIO)

typedef void grid_filler(const struct xp_exit_analysis *analysis, struct xp_grid *grid);

static void add_key_columns(struct xp_grid *grid, unsigned int keys)
{
	for (const unsigned int *key = key_order; key < key_order + XP_COUNT(key_order); key++)
		if (keys >> *key & 1)
			xp_grid_add_column(grid, xp_exit_key_names[*key], key_titles[*key],
					   *key == XP_BY_DOMAIN ? XP_COLUMN_ID
					   : *key == XP_BY_VCPU ? XP_COLUMN_NUMBER
								: XP_COLUMN_TEXT);
}

static void add_domain(const struct xp_exit_analysis *analysis, struct xp_grid *grid, uint16_t id)
{
	const struct xp_host_domain *domain = xp_host_domain(&analysis->input.host, id);
	struct xp_buffer name = {0};

	if (domain && domain->name)
		xp_put_safe(&name, domain->name, "");
	xp_grid_add_domain(grid, id, xp_buffer_text(&name));
	xp_buffer_free(&name);
}

static void add_key(const struct xp_exit_analysis *analysis, struct xp_grid *grid, const struct xp_exit_row *row,
		    unsigned int key)
{
	const uint64_t value = row->of[key];
	const bool is_unknown = row->of[XP_BY_DOMAIN] == XP_UNKNOWN_DOMAIN;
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
		xp_grid_add_text(grid, xp_arch_x86_64.exit_reason_name(analysis->is_amd, (uint32_t)value, text));
	} else if (key == XP_DETAIL_HYPERCALL) {
		xp_grid_add_text(grid, xp_hypercall_name((uint32_t)value, text));
	} else {
		snprintf(text, sizeof(text), "0x%" PRIx64, value);
		xp_grid_add_text(grid, text);
	}
}

static void add_keys(const struct xp_exit_analysis *analysis, struct xp_grid *grid, const struct xp_exit_row *row,
		     unsigned int keys)
{
	for (size_t i = 0; i < XP_COUNT(key_order); i++)
		if (keys & 1U << key_order[i])
			add_key(analysis, grid, row, key_order[i]);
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

static void fill_exits(const struct xp_exit_analysis *analysis, struct xp_grid *grid)
{
	static const char *const times[][2] = {{"total_ns", "Total"},
					       {"min_ns", "Min"},
					       {"mean_ns", "Mean"},
					       {"p50_ns", "p50"},
					       {"p99_ns", "p99"},
					       {"max_ns", "Max"},
					       {"descheduled_ns", "Descheduled"}};
	const struct xp_exit_tally *tally = &analysis->tally;
	struct xp_exit_row sum = {0};

	add_key_columns(grid, tally->keys);
	if (tally->keys & WITH_ACCESS)
		xp_grid_add_column(grid, "access", "Access", XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "count", "Count", XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "count_percent", "Count%", XP_COLUMN_PERCENT);
	xp_grid_add_column(grid, "time_percent", "Time%", XP_COLUMN_PERCENT);
	for (size_t i = 0; i < XP_COUNT(times); i++)
		xp_grid_add_column(grid, times[i][0], times[i][1], XP_COLUMN_DURATION);

	xp_each (row, &tally->exits.rows) {
		const uint64_t total = xp_cycles_to_ns(analysis, row->handling);
		const uint64_t values[] = {total,
					   xp_cycles_to_ns(analysis, row->min),
					   (total + row->count / 2) / row->count,
					   xp_cycles_to_ns(analysis, row->p50),
					   xp_cycles_to_ns(analysis, row->p99),
					   xp_cycles_to_ns(analysis, row->max),
					   xp_cycles_to_ns(analysis, row->descheduled)};

		if (begins_domain(&tally->exits, row))
			sum = sum_of_domain(&tally->exits, row);
		add_keys(analysis, grid, row, tally->keys);
		if (tally->keys & WITH_ACCESS)
			xp_grid_add_text(grid, row->is_write ? "write" : "read");
		xp_grid_add_number(grid, row->count);
		xp_grid_add_real(grid, xp_percent(row->count, sum.count));
		xp_grid_add_real(grid, xp_percent(row->handling, sum.handling));
		for (size_t i = 0; i < XP_COUNT(values); i++)
			xp_grid_add_number(grid, values[i]);
	}
}

static void fill_hypercalls(const struct xp_exit_analysis *analysis, struct xp_grid *grid)
{
	const struct xp_exit_rows *rows = &analysis->tally.hypercalls;
	const unsigned int keys =
		(analysis->tally.keys & (1U << XP_BY_DOMAIN | 1U << XP_BY_VCPU)) | 1U << XP_DETAIL_HYPERCALL;
	struct xp_exit_row sum = {0};

	add_key_columns(grid, keys);
	xp_grid_add_column(grid, "count", "Count", XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "count_percent", "Count%", XP_COLUMN_PERCENT);
	xp_grid_add_column(grid, "in_multicall", "In multicalls", XP_COLUMN_NUMBER);
	xp_each (row, &rows->rows) {
		if (begins_domain(rows, row))
			sum = sum_of_domain(rows, row);
		add_keys(analysis, grid, row, keys);
		xp_grid_add_number(grid, row->count);
		xp_grid_add_real(grid, xp_percent(row->count, sum.count));
		xp_grid_add_number(grid, row->in_multicall);
	}
}

static void fill_vcpus(const struct xp_exit_analysis *analysis, struct xp_grid *grid)
{
	add_key_columns(grid, 1U << XP_BY_DOMAIN | 1U << XP_BY_VCPU);
	xp_grid_add_column(grid, "running_ns", "Running", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "runnable_ns", "Runnable (steal)", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "blocked_ns", "Blocked", XP_COLUMN_DURATION);
	xp_each (vcpu, &analysis->tally.totals.vcpus) {
		if (vcpu->domain >= XENOPROF_DOMID_IDLE)
			continue;
		if (analysis->tally.is_left_out[vcpu->domain])
			continue;
		add_domain(analysis, grid, vcpu->domain);
		xp_grid_add_number(grid, vcpu->id);
		for (size_t state = 0; state < XP_COUNT(vcpu->times); state++)
			xp_grid_add_number(grid, xp_cycles_to_ns(analysis, vcpu->times[state]));
	}
}

static uint64_t duration_ns(const struct xp_exit_analysis *analysis)
{
	const struct xp_trace_totals *totals = &analysis->tally.totals;

	return xp_cycles_to_ns(analysis, totals->last_time - MIN(totals->first_time, totals->last_time));
}

static void add_json_grid(json_object *top, const char *key, const struct xp_exit_analysis *analysis, grid_filler *fill)
{
	struct xp_grid grid = {0};

	fill(analysis, &grid);
	xp_json_add_grid(top, key, &grid);
	xp_grid_free(&grid);
}

json_object *xp_exits_json(const struct xp_exit_analysis *analysis, const struct xp_strings *notes)
{
	const struct xp_trace_totals *totals = &analysis->tally.totals;
	json_object *top = json_object_new_object();

	add_json_grid(top, "rows", analysis, fill_exits);
	xp_json_add_number(top, "unmatched", totals->unmatched);
	xp_json_add_number(top, "lost_records", totals->lost_records);
	xp_json_add_text(top, "vendor", analysis->is_amd ? "amd" : "intel");
	xp_json_add_number(top, "cpu_hz", analysis->hz);
	xp_json_add_number(top, "duration_ns", duration_ns(analysis));
	add_json_grid(top, "hypercalls", analysis, fill_hypercalls);
	add_json_grid(top, "vcpus", analysis, fill_vcpus);
	xp_json_add_notices(top, notes);
	return top;
}

/* An empty one is left out. */
static void write_table(const char *title, const struct xp_exit_analysis *analysis, grid_filler *fill, size_t max_rows,
			FILE *out)
{
	struct xp_grid grid = {0};

	fill(analysis, &grid);
	if (xp_grid_rows(&grid)) {
		fprintf(out, "\n%s\n", title);
		xp_grid_write_table(&grid, (struct xp_table_style){.max_rows = max_rows}, out);
	}
	xp_grid_free(&grid);
}

void xp_exits_write_tables(const struct xp_exit_analysis *analysis, const struct xp_strings *notes, size_t max_rows,
			   FILE *out)
{
	fprintf(out, "Trace: %.3f s at %.0f MHz. Unmatched exits, left out: %" PRIu64 "\n",
		(double)duration_ns(analysis) / 1e9, (double)analysis->hz / 1e6, analysis->tally.totals.unmatched);
	write_table("Exits; times are Xen's handling, and shares are of the domain's:", analysis, fill_exits, max_rows,
		    out);
	write_table("Hypercalls of PV domains:", analysis, fill_hypercalls, max_rows, out);
	write_table("The time of each vCPU:", analysis, fill_vcpus, max_rows, out);
	xp_write_notes(notes, out);
}

void xp_exits_write_csv(const struct xp_exit_analysis *analysis, FILE *out)
{
	struct xp_grid grid = {0};

	fill_exits(analysis, &grid);
	xp_grid_write_csv(&grid, out);
	xp_grid_free(&grid);
}
