// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's rows: as words, as JSON and as CSV. */
#include <inttypes.h>

#include "output/formats.h"

const char *const xp_key_names[] = {"domain", "vcpu", "cpu", "mode", "process", "image", "symbol", "line", "event"};

void xp_put_key(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key)
{
	const uint32_t value = row->key.of[key];

	if (key == XP_KEY_DOMAIN)
		xp_put_domain(out, profile, value);
	else if (key == XP_KEY_CPU || key == XP_KEY_VCPU)
		xp_put_format(out, "%u", value);
	else if (key == XP_KEY_IMAGE && !value)
		xp_put_format(out, "[%s]", xp_mode_names[row->key.of[XP_KEY_MODE]]);
	else if (key == XP_KEY_SYMBOL && !value && row->key.of[XP_KEY_PLACE])
		xp_put_format(out, "%#" PRIx64, xp_place_at(profile, row->key.of[XP_KEY_PLACE])->address);
	else
		xp_put_text(out, key == XP_KEY_MODE    ? xp_mode_names[value]
				 : key == XP_KEY_EVENT ? profile->events.items[value].event.name
				 : value	       ? xp_profile_string(profile, value)
						       : "[unknown]");
}

void xp_put_frame(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_frame *frame)
{
	const char *image = xp_profile_string(profile, frame->image);

	if (frame->is_gap || frame->symbol)
		xp_put_text(out, frame->is_gap ? "[cut short]" : xp_profile_string(profile, frame->symbol));
	else
		xp_put_format(out, image[0] == '[' ? "%s" : "[%s]", frame->image ? image : xp_mode_names[frame->layer]);
}

void xp_grid_key_column(struct xp_grid *grid, enum xp_key key)
{
	static const char *const titles[] = {"Domain", "vCPU",	 "CPU",	 "Mode", "Process",
					     "Image",  "Symbol", "Line", "Event"};

	xp_grid_column(grid, xp_key_names[key], titles[key],
		       key == XP_KEY_DOMAIN ? XP_DOMAIN
		       : key <= XP_KEY_CPU  ? XP_NUMBER
					    : XP_TEXT);
}

void xp_grid_key(struct xp_grid *grid, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key)
{
	const uint32_t value = row->key.of[key];

	if (key == XP_KEY_MODE || key == XP_KEY_EVENT)
		xp_grid_text(grid, key == XP_KEY_MODE ? xp_mode_names[value] : profile->events.items[value].event.name);
	else if (key <= XP_KEY_CPU || profile == grid->profile)
		xp_grid_number(grid, value);
	else
		xp_grid_text(grid, xp_profile_string(profile, value));
}

uint32_t *xp_rows_by_id(struct xp_profile *profile)
{
	uint32_t *indexes = calloc(profile->rows.count + 1, sizeof(*indexes));

	for (uint32_t i = 0; indexes && i < profile->rows.count; i++)
		indexes[profile->rows.items[i].id] = i;
	profile->out_of_memory |= !indexes;
	return indexes;
}

static struct xp_grid grid_of(struct xp_report *report)
{
	struct xp_profile *profile = &report->profile;
	struct xp_grid grid = {.profile = profile};
	char address[24];

	for (unsigned int i = 0; i < report->nr_keys; i++)
		xp_grid_key_column(&grid, report->keys[i]);
	if (profile->places.entries.count)
		xp_grid_column(&grid, "address", NULL, XP_TEXT);
	xp_grid_column(&grid, "samples", NULL, XP_NUMBER);
	xp_grid_column(&grid, "percent", NULL, XP_PERCENT);

	xp_each (row, &profile->rows) {
		const uint32_t place = row->key.of[XP_KEY_PLACE];

		for (unsigned int i = 0; i < report->nr_keys; i++)
			xp_grid_key(&grid, profile, row, report->keys[i]);
		if (place)
			snprintf(address, sizeof(address), "%#" PRIx64, xp_place_at(profile, place)->address);
		if (profile->places.entries.count)
			xp_grid_text(&grid, place ? address : "");
		xp_grid_number(&grid, row->samples);
		xp_grid_real(&grid, xp_percent(row->samples, profile->events.items[row->key.of[XP_KEY_EVENT]].busy));
	}
	return grid;
}

void xp_write_json(struct xp_report *report, FILE *out)
{
	const struct xp_grid grid = grid_of(report);
	json_object *top = xp_json_summary(&report->profile);

	xp_json_grid(&grid, top, "rows");
	xp_json_write(&report->profile, top, out);
	free(grid.values.items);
}

void xp_write_csv(struct xp_report *report, FILE *out)
{
	const struct xp_grid grid = grid_of(report);

	xp_grid_write_csv(&grid, out);
	free(grid.values.items);
}
