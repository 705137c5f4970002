// SPDX-License-Identifier: GPL-2.0-or-later
/* The three tables of "xenoprof waits". */
#include "output/waits.h"
#include "output/provenance.h"
#include "output/usage.h"

enum table { VCPUS, DISPLACED, DOMAINS, NR_TABLES };

/* The lines above the tables, and one for each table's heading. */
enum { OTHER_LINES = 3 + NR_TABLES };

static const char *const table_names[NR_TABLES] = {[VCPUS] = "vcpus", [DISPLACED] = "displaced", [DOMAINS] = "domains"};

static void add_domain(struct xp_grid *grid, const struct xp_usage *usage, uint16_t id)
{
	const struct xp_domain_usage *domain = xp_usage_domain(usage, id);

	xp_grid_add_domain(grid, id, domain ? xp_usage_string(usage, domain->name) : "");
}

/* A table shows it as a share of the run. */
static void add_time(struct xp_grid *grid, const struct xp_usage *usage, uint64_t ns)
{
	char label[XP_REAL_SIZE];

	snprintf(label, sizeof(label), "%.1f%%", xp_percent(ns, usage->duration));
	xp_grid_add_number(grid, ns);
	xp_grid_set_label(grid, label);
}

static void add_vcpu(struct xp_grid *grid, const struct xp_wait_analysis *analysis, const struct xp_vcpu_usage *vcpu)
{
	const struct xp_usage *usage = &analysis->usage;
	const struct xp_vcpu_waits *waits = xp_waits_of(analysis, vcpu);
	const uint64_t lengths[] = {waits->p50, waits->p99, waits->max};
	uint64_t unknown = usage->duration;

	add_domain(grid, usage, vcpu->domain);
	xp_grid_add_number(grid, vcpu->id);
	for (size_t state = 0; state < XP_NR_STATES; state++) {
		add_time(grid, usage, vcpu->times[state]);
		unknown -= MIN(vcpu->times[state], unknown);
	}
	add_time(grid, usage, unknown);
	xp_grid_add_number(grid, waits->count);
	for (size_t i = 0; i < XP_COUNT(lengths); i++) {
		xp_grid_add_number(grid, lengths[i]);
		if (!waits->count)
			xp_grid_set_label(grid, "-");
	}
}

static void fill_vcpus(struct xp_grid *grid, const struct xp_wait_analysis *analysis)
{
	/* To Linux's scheduler a paused vCPU is blocked, and one that has used up its quota is runnable. */
	const bool is_kvm = analysis->usage.is_kvm;

	xp_grid_add_column(grid, "domain", "Domain", XP_COLUMN_ID);
	xp_grid_add_column(grid, "vcpu", "vCPU", XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "running_ns", "Running", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "runnable_ns", "Runnable", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "capped_ns", is_kvm ? NULL : "Capped", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "paused_ns", is_kvm ? NULL : "Paused", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "blocked_ns", "Blocked", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "unknown_ns", "Unknown", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "waits", "Waits", XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "p50_ns", "p50", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "p99_ns", "p99", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, "max_ns", "Longest", XP_COLUMN_DURATION);
	xp_each (domain, &analysis->usage.domains)
		for (size_t i = 0; domain->is_chosen && i < domain->nr_vcpus; i++)
			add_vcpu(grid, analysis, &domain->vcpus[i]);
}

static void fill_displaced(struct xp_grid *grid, const struct xp_usage *usage)
{
	xp_grid_add_column(grid, "domain", "Domain", XP_COLUMN_ID);
	xp_grid_add_column(grid, "by", "Behind", XP_COLUMN_ID);
	xp_grid_add_column(grid, "ns", "Time", XP_COLUMN_DURATION);
	xp_grid_add_column(grid, NULL, "Of its waits", XP_COLUMN_PERCENT);
	xp_each (displacement, &usage->displacements) {
		const struct xp_domain_usage *domain = xp_usage_domain(usage, displacement->domain);

		if (!domain || !domain->is_chosen)
			continue;
		add_domain(grid, usage, displacement->domain);
		add_domain(grid, usage, displacement->by);
		xp_grid_add_number(grid, displacement->ns);
		xp_grid_add_real(grid, xp_percent(displacement->ns, domain->times[XP_STATE_RUNNABLE]));
	}
}

/* A table has a dash for one that is 0. */
static void add_setting(struct xp_grid *grid, const struct xp_domain_usage *domain, uint32_t value, const char *unit)
{
	char label[XP_REAL_SIZE];

	snprintf(label, sizeof(label), "%u%s", value, unit);
	xp_grid_add_number(grid, domain->has_settings ? value : XP_UNKNOWN_NUMBER);
	xp_grid_set_label(grid, value ? label : "-");
}

/* Those that were waited for matter too, so it has every domain. */
static void fill_domains(struct xp_grid *grid, const struct xp_usage *usage)
{
	xp_grid_add_column(grid, "domain", "Domain", XP_COLUMN_ID);
	xp_grid_add_column(grid, "name", NULL, XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "weight", "Weight", XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "cap", "Cap", XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "pinning", "Pinned to", XP_COLUMN_TEXT);
	xp_each (domain, &usage->domains) {
		add_domain(grid, usage, domain->id);
		xp_grid_add_text(grid, xp_usage_string(usage, domain->name));
		add_setting(grid, domain, domain->weight, "");
		add_setting(grid, domain, domain->cap, "%");
		xp_grid_add_text(grid, xp_usage_string(usage, domain->pinning));
		if (!domain->pinning)
			xp_grid_set_label(grid, "-");
	}
}

static void fill_grids(struct xp_grid grids[NR_TABLES], const struct xp_wait_analysis *analysis)
{
	fill_vcpus(&grids[VCPUS], analysis);
	fill_displaced(&grids[DISPLACED], &analysis->usage);
	fill_domains(&grids[DOMAINS], &analysis->usage);
}

static void write_summary(const struct xp_wait_analysis *analysis, FILE *out)
{
	const struct xp_usage *usage = &analysis->usage;

	fprintf(out, "Trace: %.3f s", (double)usage->duration / XP_NS_PER_SECOND);
	if (usage->xen.version)
		fprintf(out, " of Xen %s, with %s on %u CPUs", xp_usage_string(usage, usage->xen.version),
			usage->xen.scheduler ? xp_usage_string(usage, usage->xen.scheduler) : "its scheduler",
			(unsigned int)usage->xen.nr_cpus);
	fputc('\n', out);
	xp_write_provenance("Host:  ", &analysis->provenance, "\n", out);
}

void xp_waits_write_tables(const struct xp_wait_analysis *analysis, const struct xp_note_list *notes,
			   const struct xp_layout *layout, FILE *out)
{
	struct xp_grid grids[NR_TABLES] = {0};
	struct xp_buffer findings = {0};

	fill_grids(grids, analysis);
	xp_put_findings(&findings, &analysis->findings, &analysis->usage, true);

	const size_t other_lines =
		OTHER_LINES + xp_layout_lines(layout, xp_buffer_text(&findings)) + xp_layout_note_lines(layout, notes);
	const size_t max_rows = xp_layout_rows(layout, NR_TABLES, other_lines);

	fputs(xp_buffer_text(&findings), out);
	write_summary(analysis, out);
	xp_grid_write_section(&grids[VCPUS], "The time of each vCPU, and its waits for a CPU:", max_rows, out);
	if (analysis->mixes_caps)
		fputs("This input cannot tell a cap from a pause, so Paused has both.\n", out);
	xp_grid_write_section(&grids[DISPLACED], "Who held the CPUs that each domain waited for:", max_rows, out);
	if (analysis->usage.xen.version)
		xp_grid_write_section(&grids[DOMAINS], "The scheduler's settings:", max_rows, out);
	xp_write_notes(notes, out);
	xp_buffer_free(&findings);
	xp_grids_free(grids, NR_TABLES);
}

void xp_waits_write_json(const struct xp_wait_analysis *analysis, const struct xp_note_list *notes, FILE *out)
{
	json_object *top = json_object_new_object();
	struct xp_grid grids[NR_TABLES] = {0};

	fill_grids(grids, analysis);
	xp_json_add_number(top, "duration_ns", analysis->usage.duration);
	for (size_t i = 0; i < NR_TABLES; i++)
		xp_json_add_grid(top, table_names[i], &grids[i]);
	xp_json_add(top, "paused_includes_capped", json_object_new_boolean(analysis->mixes_caps));
	xp_json_add_number(top, "lost_records", analysis->lost_records);
	xp_json_add_usage(top, &analysis->findings, &analysis->usage, true);
	xp_json_add_provenance(top, &analysis->provenance);
	xp_json_add_notices(top, notes);
	xp_grids_free(grids, NR_TABLES);
	xp_json_write(top, out);
}

void xp_waits_write_csv(const struct xp_wait_analysis *analysis, FILE *out)
{
	struct xp_grid grids[NR_TABLES] = {0};

	fill_grids(grids, analysis);
	xp_grids_write_csv(grids, table_names, NR_TABLES, out);
	xp_grids_free(grids, NR_TABLES);
}
