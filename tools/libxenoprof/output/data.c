// SPDX-License-Identifier: GPL-2.0-or-later
/* A report for programs: as JSON, or its rows alone as CSV. */
#include <math.h>

#include "output/formats.h"
#include "output/labels.h"
#include "output/provenance.h"
#include "output/usage.h"

/* Which columns follow the keys. */
struct extras {
	bool thread_names, inlined, addresses, totals, late;
};

static struct extras extras_of(const struct xp_report_view *view, bool has_late)
{
	const enum xp_graph_kind graph = view->graph->kind;
	struct extras extras = {
		.thread_names = view->keys.bits & XP_KEY_BIT(XP_KEY_TID),
		.inlined = graph != XP_GRAPH_NONE && (view->keys.bits & XP_KEY_BIT(XP_KEY_SYMBOL)),
		.totals = graph == XP_GRAPH_TOTALS,
		.late = has_late && !xp_graph_has_tree(view->graph),
	};

	/* In place of the symbols of a wrong build. */
	xp_each_row (row, &view->profile->rows)
		if (row->key.of[XP_KEY_PLACE] && !(view->keys.bits & XP_KEY_BIT(XP_KEY_ADDRESS)))
			extras.addresses = true;
	return extras;
}

static void add_columns(struct xp_grid *grid, const struct xp_key_list *keys, struct extras extras)
{
	xp_grid_add_key_columns(grid, keys);
	if (extras.thread_names)
		xp_grid_add_column(grid, "thread_name", NULL, XP_COLUMN_TEXT);
	if (extras.inlined)
		xp_grid_add_column(grid, "inlined", NULL, XP_COLUMN_FLAG);
	if (extras.addresses)
		xp_grid_add_column(grid, "address", NULL, XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "samples", NULL, XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "percent", NULL, XP_COLUMN_PERCENT);
	if (extras.totals) {
		xp_grid_add_column(grid, "total", NULL, XP_COLUMN_NUMBER);
		xp_grid_add_column(grid, "total_percent", NULL, XP_COLUMN_PERCENT);
	}
	if (extras.late)
		xp_grid_add_column(grid, "late", NULL, XP_COLUMN_NUMBER);
}

static void fill_grid(struct xp_grid *grid, const struct xp_report_view *view, bool has_late)
{
	const struct xp_profile *profile = view->profile;
	const struct extras extras = extras_of(view, has_late);
	char address[XP_ADDRESS_SIZE];

	add_columns(grid, &view->keys, extras);
	xp_each_row (row, &profile->rows) {
		xp_grid_add_key_values(grid, profile, row, &view->keys);
		if (extras.thread_names)
			xp_grid_add_text(grid, xp_profile_string(profile, row->key.of[XP_KEY_THREAD_NAME]));
		if (extras.inlined)
			xp_grid_add_number(grid, row->key.of[XP_KEY_INLINED]);
		if (extras.addresses)
			xp_grid_add_text(grid, xp_format_address(address, xp_row_address(profile, row)));
		xp_grid_add_number(grid, row->samples);
		xp_grid_add_real(grid, xp_row_percent(profile, row));
		if (extras.totals) {
			xp_grid_add_number(grid, row->total);
			xp_grid_add_real(grid, xp_percent(row->total, xp_row_event(profile, row)->busy));
		}
		if (extras.late)
			xp_grid_add_number(grid, row->late);
	}
}

/* The one whose callers or callees the rows are, with its samples of the first event. */
static void add_function(json_object *top, const struct xp_report_view *view)
{
	const struct xp_call_graph *graph = view->graph;
	json_object *function = xp_json_add_object(top, "function");

	xp_json_add_text(function, "symbol", xp_profile_string(view->profile, graph->name));
	xp_json_add_number(function, "samples", graph->own_samples.items[0]);
	xp_json_add_number(function, "total", graph->nodes.items[0].samples);
}

static void add_counts(json_object *object, const struct xp_counts *counts)
{
	xp_json_add_number(object, "taken", counts->taken);
	xp_json_add_number(object, "stored", counts->stored);
	xp_json_add_number(object, "lost", counts->lost);
	xp_json_add_number(object, "missed", counts->missed);
	xp_json_add_number(object, "filtered", counts->filtered);
	xp_json_add_number(object, "sampling_ns", counts->sampling_ns);
	xp_json_add_number(object, "throttled_ns", counts->throttled_ns);
	xp_json_add_number(object, "held_ns", counts->held_ns);
}

static void add_events(json_object *top, const struct xp_profile *profile)
{
	uint64_t idle = 0;

	xp_each (item, &profile->events)
		idle += item->idle;
	xp_json_add_number(top, "idle", idle);

	json_object *array = xp_json_add_array(top, "events");

	xp_each (item, &profile->events) {
		json_object *object = xp_json_add_object(array, NULL);

		xp_json_add_text(object, "name", item->event.name);
		xp_json_add_number(object, "period", item->event.period);
		xp_json_add_number(object, "busy", item->busy);
		xp_json_add_number(object, "idle", item->idle);
	}
}

static void add_load(json_object *object, const struct xp_domain_load *load)
{
	json_object *cpus = xp_json_add_object(object, "cpus");

	xp_json_add_real(cpus, "use", load->use);
	xp_json_add_real(cpus, "steal", load->steal);
	xp_json_add_real(cpus, "own", load->own);
	xp_json_add_real(cpus, "xen", load->xen);
	xp_json_add_real(cpus, "backends", load->backends);
	xp_json_add_real(cpus, "full", load->full);
}

static void add_cost(json_object *top, const struct xp_profile *profile)
{
	static const char *const keys[XP_NR_COSTS] = {
		[XP_COST_RECORDER] = "recorder_ns",
		[XP_COST_SAMPLING] = "sampling_ns",
		[XP_COST_TRACING] = "tracing_ns",
	};

	if (!profile->cost.measured)
		return;

	json_object *cost = xp_json_add_object(top, "cost");

	for (size_t part = 0; part < XP_NR_COSTS; part++)
		if (profile->cost.measured & 1U << part)
			xp_json_add_number(cost, keys[part], profile->cost.ns[part]);
}

static void add_domains(json_object *top, const struct xp_profile *profile)
{
	json_object *array = xp_json_add_array(top, "domains");

	xp_each (domain, &profile->domains) {
		json_object *object = xp_json_add_object(array, NULL);

		xp_json_add_number(object, "domain", domain->id);
		xp_json_add_text(object, "name", xp_profile_string(profile, domain->name));
		for (size_t mode = 0; mode < XP_COUNT(domain->samples); mode++)
			xp_json_add_number(object, xp_mode_names[mode], domain->samples[mode]);
		if (profile->has_symbols)
			xp_json_add_number(object, "named", xp_sum_of_modes(domain->named));
		if (!isnan(domain->load.use))
			add_load(object, &domain->load);
		xp_json_add_settings(object, &profile->usage, xp_usage_domain(&profile->usage, domain->id));
	}
}

static void add_cpus(json_object *top, const struct xp_profile *profile)
{
	json_object *array = xp_json_add_array(top, "cpus");

	xp_each (cpu, &profile->cpus) {
		json_object *object = xp_json_add_object(array, NULL);

		xp_json_add_number(object, "cpu", cpu->cpu);
		add_counts(object, cpu);
	}
}

json_object *xp_json_summary(const struct xp_report_view *view)
{
	const struct xp_profile *profile = view->profile;
	json_object *top = json_object_new_object();

	xp_json_add_text(top, "machine", profile->arch ? profile->arch->name : "");
	xp_json_add_text(top, "source", xp_profile_string(profile, profile->source_name));
	xp_json_add_provenance(top, &profile->provenance);
	add_counts(top, &profile->total);
	xp_json_add_number(top, "duration_ns", profile->duration_ns);
	xp_json_add(top, "complete", json_object_new_boolean(profile->is_complete));
	add_events(top, profile);
	add_domains(top, profile);
	add_cpus(top, profile);
	add_cost(top, profile);
	xp_json_add_usage(top, &profile->findings, &profile->usage, false);
	xp_json_add_notices(top, view->notes);
	return top;
}

void xp_write_json(const struct xp_report_view *view, FILE *out)
{
	json_object *top = xp_json_summary(view);
	struct xp_grid grid = {0};

	if (xp_graph_has_tree(view->graph))
		add_function(top, view);
	fill_grid(&grid, view, view->profile->marks_late);
	xp_json_add_grid(top, "rows", &grid);
	xp_grid_free(&grid);
	xp_json_write(top, out);
}

void xp_write_csv(const struct xp_report_view *view, FILE *out)
{
	struct xp_grid grid = {0};

	/* Scripts count on the columns that it was released with. */
	fill_grid(&grid, view, false);
	xp_grid_write_csv(&grid, out);
	xp_grid_free(&grid);
}
