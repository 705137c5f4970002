// SPDX-License-Identifier: GPL-2.0-or-later
/* An annotation for programs: as JSON, or its rows alone as CSV. */
#include "output/annotation.h"
#include "output/json.h"
#include "output/labels.h"

static void fill_grid(struct xp_grid *grid, const struct xp_annotation_view *view, uint32_t number)
{
	const struct xp_annotation *annotation = view->annotation;
	const struct xp_profile *profile = annotation->profile;
	char address[XP_ADDRESS_SIZE];

	xp_grid_add_column(grid, "address", NULL, XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "instruction", NULL, XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "file", NULL, XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "line", NULL, XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "inlined", NULL, XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "source", NULL, XP_COLUMN_TEXT);
	xp_grid_add_column(grid, "samples", NULL, XP_COLUMN_NUMBER);
	xp_grid_add_column(grid, "percent", NULL, XP_COLUMN_PERCENT);
	xp_grid_add_column(grid, "late", NULL, XP_COLUMN_NUMBER);

	xp_each (each, &annotation->listings.items[number].instructions) {
		const struct xp_annotated_instruction *instruction = &annotation->instructions.items[*each];
		const struct xp_annotated_line *source = &instruction->source;
		const char *text = xp_sources_line(&annotation->sources, source->file, source->line);
		const uint64_t samples = view->counts->samples.items[*each];

		xp_grid_add_text(grid, xp_format_address(address, instruction->address));
		xp_grid_add_text(grid, xp_profile_string(profile, instruction->text));
		xp_grid_add_text(grid, xp_profile_string(profile, source->path));
		xp_grid_add_number(grid, source->path ? source->line : XP_UNKNOWN_NUMBER);
		xp_grid_add_text(grid, xp_profile_string(profile, instruction->inlined));
		xp_grid_add_text(grid, text ? text : "");
		xp_grid_add_number(grid, samples);
		xp_grid_add_real(grid, xp_percent(samples, view->counts->of_listings.items[number]));
		xp_grid_add_number(grid, view->counts->late.items[*each]);
	}
}

static void add_listing(json_object *object, const struct xp_annotation_view *view, uint32_t number)
{
	const struct xp_profile *profile = view->annotation->profile;
	const struct xp_listing *listing = &view->annotation->listings.items[number];
	const uint64_t samples = view->counts->of_listings.items[number];
	struct xp_grid grid = {0};

	xp_json_add_text(object, "symbol", xp_profile_string(profile, listing->symbol));
	xp_json_add_text(object, "image", xp_profile_string(profile, listing->image));
	xp_json_add_text(object, "mode", xp_mode_names[listing->layer]);
	if (!listing->is_shared)
		xp_json_add_number(object, "domain", listing->domain);
	xp_json_add_text(object, "code_file", xp_profile_string(profile, listing->code_path));
	xp_json_add_number(object, "samples", samples);
	xp_json_add_real(object, "percent", xp_percent(samples, profile->events.items[0].busy));
	fill_grid(&grid, view, number);
	xp_json_add_grid(object, "rows", &grid);
	xp_grid_free(&grid);
}

void xp_annotation_write_json(const struct xp_annotation_view *view, FILE *out)
{
	const struct xp_annotation_counts *counts = view->counts;
	json_object *top = json_object_new_object();

	add_listing(top, view, counts->order.items[0]);

	json_object *others = xp_json_add_array(top, "others");

	for (size_t i = 1; i < counts->order.count; i++)
		add_listing(xp_json_add_object(others, NULL), view, counts->order.items[i]);
	xp_json_add_notices(top, view->notes);
	xp_json_write(top, out);
}

void xp_annotation_write_csv(const struct xp_annotation_view *view, FILE *out)
{
	struct xp_grid grid = {0};

	fill_grid(&grid, view, view->counts->order.items[0]);
	xp_grid_write_csv(&grid, out);
	xp_grid_free(&grid);
}
