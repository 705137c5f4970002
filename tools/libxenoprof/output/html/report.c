// SPDX-License-Identifier: GPL-2.0-or-later
/* The page of a report. */
#include "output/domain_table.h"
#include "output/html/page.h"
#include "output/provenance.h"

/* The domains that have rows. */
struct roots {
	struct xp_interner ids; /* the values are 1 + their frames */
	json_object *array;
};

static uint32_t frame_of_domain(struct xp_page *page, const struct xp_profile *profile, struct roots *roots,
				uint32_t id)
{
	const uint32_t index = xp_intern(&roots->ids, &id, sizeof(id));

	if (index == XP_NONE)
		return 0;

	uint64_t *frame = &roots->ids.entries.items[index].value;

	if (!*frame) {
		json_object *root = xp_json_add_object(roots->array, NULL);

		*frame = 1 + xp_frame_table_domain(&page->frames, profile, id);
		xp_json_add_number(root, "domain", id);
		xp_json_add_number(root, "frame", *frame - 1);
	}
	return (uint32_t)*frame - 1;
}

/* Where a row's samples go. */
struct destination {
	uint32_t series, stack;
};

static void count_in_slice(struct xp_page *page, uint32_t slice, const struct xp_key_counts *counts, bool are_late,
			   const struct destination *of_rows)
{
	xp_each (pair, &counts->pairs) {
		const struct xp_page_count count = {
			.series = of_rows[pair->key].series + are_late,
			.slice = slice,
			.stack = of_rows[pair->key].stack,
			.samples = pair->value,
		};

		xp_page_count(page, count);
	}
}

/* A profile with no times, such as OProfile's, is all in one slice. */
static void count_samples(struct xp_page *page, const struct xp_report_view *view, const struct destination *of_rows)
{
	const struct xp_slices *slices = view->slices;

	for (uint32_t slice = 0; slice < slices->samples.count; slice++) {
		count_in_slice(page, slice, &slices->samples.items[slice].rows, false, of_rows);
		count_in_slice(page, slice, &slices->samples.items[slice].late_rows, true, of_rows);
	}
	if (slices->samples.count)
		return;
	xp_each_row (row, &view->profile->rows) {
		const struct destination to = of_rows[row->id];

		xp_page_count(page,
			      (struct xp_page_count){.series = to.series, .stack = to.stack, .samples = row->samples});
	}
}

static void put_stacks(struct xp_page *page, const struct xp_report_view *view)
{
	const struct xp_profile *profile = view->profile;
	struct destination *of_rows = xp_alloc_array(profile->rows.count, sizeof(*of_rows));
	struct roots roots = {.array = xp_json_add_array(page->data, "roots")};
	size_t index = 0;

	xp_page_expect_stacks(page, profile);
	xp_each_row (row, &profile->rows) {
		if (!of_rows || xp_out_of_memory())
			break;

		const uint32_t frame = frame_of_domain(page, profile, &roots, row->key.of[XP_KEY_DOMAIN]);

		xp_prefetch_stack_at(profile, index++);
		of_rows[row->id] = (struct destination){
			.series = 2 * row->key.of[XP_KEY_EVENT],
			.stack = xp_page_add_stack(page, frame, profile, row),
		};
	}
	xp_page_put_stacks(page);
	if (of_rows && !xp_out_of_memory())
		count_samples(page, view, of_rows);
	xp_page_put_series(page, 2 * MAX(profile->events.count, 1), MAX(view->slices->recorded.count, 1));
	xp_interner_free(&roots.ids);
	free(of_rows);
}

/* What the summary lacks. */
static void add_details(json_object *data, const struct xp_report_view *view)
{
	const struct xp_profile *profile = view->profile;
	const struct xp_shown_domains shown = xp_choose_domains(profile, 0);
	json_object *listed = xp_json_add_array(data, "listed");
	json_object *ticks = xp_json_add_array(data, "tick_ns");
	struct xp_buffer provenance = {0};

	xp_put_provenance(&provenance, &profile->provenance);
	xp_json_add_text(data, "provenance", xp_buffer_text(&provenance));
	xp_json_add_text(data, "cpu_model", xp_profile_string(profile, profile->cpu_model));
	xp_json_add(data, "has_idle", json_object_new_boolean(profile->has_idle));
	xp_json_add_number(data, "hot_functions", XP_HOT_FUNCTIONS);
	xp_each (domain, &shown)
		xp_json_add_number(listed, NULL, (*domain)->id);
	for (uint32_t event = 0; event < profile->events.count; event++)
		xp_json_add_number(ticks, NULL, xp_timer_period(profile, event));
	if (view->exits)
		xp_json_add(data, "exits", json_object_get(view->exits));
	xp_buffer_free(&provenance);
	free((void *)shown.items);
}

void xp_write_html(const struct xp_report_view *view, FILE *out)
{
	struct xp_page page = {.data = xp_json_summary(view)};

	add_details(page.data, view);
	xp_page_add_context(&page, view->filters, view->notes);
	put_stacks(&page, view);
	xp_page_put_tracks(&page, view->profile, view->slices);
	xp_page_put_code(&page, view->code);
	xp_page_finish(&page, out);
}
