// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the domains to show, and writes their table. */
#include <math.h>

#include "output/domain_table.h"
#include "output/grid.h"

/* The columns of figures have the same widths in every report. */
enum { SAMPLES_WIDTH = 9, SHORT_PERCENT_WIDTH = 6 };

/* Less rounds to 0.00. */
#define LEAST_CPUS 0.005

/* With one decimal. */
static void add_short_percent(struct xp_grid *grid, uint64_t part, uint64_t whole)
{
	const double percent = xp_percent(part, whole);
	char label[XP_REAL_SIZE];

	snprintf(label, sizeof(label), "%.1f%%", percent);
	xp_grid_add_real(grid, percent);
	xp_grid_set_label(grid, label);
}

/* Of every domain, shown or not, so that a filter does not move the columns. */
static size_t domain_width(const struct xp_profile *profile)
{
	size_t width = 0;

	xp_each (domain, &profile->domains) {
		const size_t id_width = domain->id > 9 ? strlen("65535 ") : strlen("9 ");

		width = MAX(width, id_width + xp_text_width(xp_profile_string(profile, domain->name)));
	}
	return width;
}

static void add_idle_row(struct xp_grid *grid, uint64_t samples)
{
	xp_grid_add_number(grid, XENOPROF_DOMID_IDLE);
	xp_grid_set_label(grid, "idle");
	xp_grid_add_number(grid, samples);
	for (unsigned int column = 2; column < grid->nr_columns; column++) {
		xp_grid_add_real(grid, 0);
		xp_grid_set_label(grid, "");
	}
}

/* A domain that is starved has few samples, and is the one to see. */
static double weight_of(const struct xp_profile_domain *domain)
{
	const struct xp_domain_load *load = &domain->load;

	return fmax(load->use, 0) + fmax(load->steal, 0) + fmax(load->backends, 0);
}

static int compare_weights(const void *left, const void *right)
{
	const struct xp_profile_domain *a = *(const struct xp_profile_domain *const *)left;
	const struct xp_profile_domain *b = *(const struct xp_profile_domain *const *)right;
	int order = XP_ORDER(weight_of(b), weight_of(a));

	if (!order)
		order = XP_ORDER(xp_sum_of_modes(b->samples), xp_sum_of_modes(a->samples));
	return order ? order : XP_ORDER(a->id, b->id);
}

static int compare_ids(const void *left, const void *right)
{
	const struct xp_profile_domain *a = *(const struct xp_profile_domain *const *)left;
	const struct xp_profile_domain *b = *(const struct xp_profile_domain *const *)right;

	return XP_ORDER(a->id, b->id);
}

struct xp_shown_domains xp_choose_domains(const struct xp_profile *profile, size_t most)
{
	struct xp_shown_domains shown = {0};

	xp_each (domain, &profile->domains) {
		const struct xp_domain_usage *usage = xp_usage_domain(&profile->usage, domain->id);
		const bool has_load = usage && usage->is_chosen && weight_of(domain) >= LEAST_CPUS;

		if (!xp_sum_of_modes(domain->samples) && !has_load)
			continue;

		const struct xp_profile_domain **slot = xp_push(&shown);

		if (slot)
			*slot = domain;
	}
	if (!most || shown.count <= most)
		return shown;
	xp_sort(&shown, compare_weights);
	shown.nr_left_out = shown.count - most;
	shown.count = most;
	xp_sort(&shown, compare_ids);
	return shown;
}

static bool has_backends(const struct xp_profile *profile)
{
	xp_each (domain, &profile->domains)
		if (domain->load.backends >= LEAST_CPUS)
			return true;
	return false;
}

static void add_columns(struct xp_grid *grid, const struct xp_profile *profile)
{
	const bool has_load = xp_profile_has_load(profile);
	const bool has_costs = has_load && has_backends(profile);
	const bool is_kvm = profile->has_kvm_guests;
	const char *served = is_kvm ? "+Host" : "+Dom0";

	xp_grid_add_column(grid, NULL, "Domain", XP_COLUMN_ID)->min_width = domain_width(profile);
	xp_grid_add_column(grid, NULL, "Samples", XP_COLUMN_NUMBER)->min_width = SAMPLES_WIDTH;
	xp_grid_add_column(grid, NULL, "Share", XP_COLUMN_PERCENT)->min_width = SHORT_PERCENT_WIDTH;
	xp_grid_add_column(grid, NULL, "User", XP_COLUMN_PERCENT)->min_width = SHORT_PERCENT_WIDTH + 1;
	xp_grid_add_column(grid, NULL, "Kernel", XP_COLUMN_PERCENT)->min_width = SHORT_PERCENT_WIDTH;
	xp_grid_add_column(grid, NULL, is_kvm ? NULL : "Xen", XP_COLUMN_PERCENT)->min_width = SHORT_PERCENT_WIDTH;
	xp_grid_add_column(grid, NULL, has_load ? "Use" : NULL, XP_COLUMN_CPUS);
	xp_grid_add_column(grid, NULL, has_load ? "Steal" : NULL, XP_COLUMN_CPUS);
	xp_grid_add_column(grid, NULL, has_costs ? "Own" : NULL, XP_COLUMN_CPUS);
	xp_grid_add_column(grid, NULL, has_costs && !is_kvm ? "+Xen" : NULL, XP_COLUMN_CPUS);
	xp_grid_add_column(grid, NULL, has_costs ? served : NULL, XP_COLUMN_CPUS);
	xp_grid_add_column(grid, NULL, has_costs ? "=Full" : NULL, XP_COLUMN_CPUS);
}

static void add_row(struct xp_grid *grid, const struct xp_profile *profile, const struct xp_profile_domain *domain)
{
	const uint64_t samples = xp_sum_of_modes(domain->samples);
	const struct xp_domain_load *load = &domain->load;
	const double cpus[] = {load->use, load->steal, load->own, load->xen, load->backends, load->full};

	xp_grid_add_domain(grid, domain->id, xp_profile_string(profile, domain->name));
	xp_grid_add_number(grid, samples);
	add_short_percent(grid, samples, profile->events.items[0].busy);
	for (size_t mode = 0; mode < XP_COUNT(domain->samples); mode++)
		add_short_percent(grid, domain->samples[mode], samples);
	for (size_t i = 0; i < XP_COUNT(cpus); i++)
		xp_grid_add_real(grid, cpus[i]);
}

void xp_write_domain_table(const struct xp_profile *profile, const struct xp_shown_domains *shown, FILE *out)
{
	const struct xp_profile_event *event = &profile->events.items[0];
	struct xp_grid grid = {0};

	add_columns(&grid, profile);
	xp_each (domain, shown)
		add_row(&grid, profile, *domain);
	if (profile->has_idle)
		add_idle_row(&grid, event->idle);

	fputs("\nBusy samples by domain", out);
	if (profile->events.count > 1)
		fprintf(out, " for %s", event->event.name);
	fputs(", and how each domain's divide", out);
	fputs(xp_profile_has_load(profile) ? "; from Use on, in CPUs:\n" : ":\n", out);
	xp_grid_write_table(&grid, (struct xp_table_style){0}, out);
	if (shown->nr_left_out)
		fprintf(out, "and %zu more domain%s\n", shown->nr_left_out, xp_plural(shown->nr_left_out));
	xp_grid_free(&grid);
}
