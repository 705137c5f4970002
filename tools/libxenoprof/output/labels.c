// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's keys and frames as words. */
#include <inttypes.h>

#include "output/labels.h"

#define INLINED " (inlined)"

const char *xp_format_address(char text[XP_ADDRESS_SIZE], uint64_t address)
{
	snprintf(text, XP_ADDRESS_SIZE, "%#" PRIx64, address);
	return address ? text : "";
}

static bool is_number(enum xp_key key)
{
	return xp_is_domain_key(key) || key == XP_KEY_VCPU || key == XP_KEY_CPU || xp_is_task_id(key);
}

/* Of a key that is no number; "" if it is not known. The result may lie in text. */
static const char *name_of(const struct xp_profile *profile, const struct xp_row *row, enum xp_key key,
			   char text[XP_ADDRESS_SIZE])
{
	if (key == XP_KEY_ADDRESS)
		return xp_format_address(text, xp_row_address(profile, row));
	if (key == XP_KEY_HYPERCALL)
		return xp_row_hypercall(profile, row);
	if (key == XP_KEY_MODE)
		return xp_mode_names[row->key.of[key]];
	if (key == XP_KEY_EVENT)
		return xp_row_event(profile, row)->event.name;
	return xp_profile_string(profile, row->key.of[key]);
}

void xp_put_key(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key)
{
	const uint32_t *of = row->key.of;
	char text[XP_ADDRESS_SIZE];

	if (xp_is_domain_key(key))
		xp_put_domain(out, of[key], xp_profile_domain_name(profile, of[key]));
	else if (is_number(key) && !xp_is_unknown_id(row, key))
		xp_put_number(out, of[key]);
	else if (!is_number(key) && *name_of(profile, row, key, text))
		xp_put_text(out, name_of(profile, row, key, text));
	else if (key == XP_KEY_HYPERCALL && of[key] == XP_NONE)
		xp_put_text(out, "[none]");
	else if (key == XP_KEY_IMAGE)
		xp_put_format(out, "[%s]", xp_mode_names[of[XP_KEY_MODE]]);
	else if (key == XP_KEY_SYMBOL && of[XP_KEY_PLACE])
		xp_put_format(out, "%#" PRIx64, xp_profile_place(profile, of[XP_KEY_PLACE])->address);
	else
		xp_put_text(out, "[unknown]");

	if (key == XP_KEY_TID && of[XP_KEY_THREAD_NAME])
		xp_put_format(out, " %s", xp_profile_string(profile, of[XP_KEY_THREAD_NAME]));
	if (key == XP_KEY_SYMBOL && of[XP_KEY_INLINED])
		xp_put_text(out, INLINED);
}

void xp_put_frame(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_frame *frame)
{
	const char *image = xp_profile_string(profile, frame->image);

	if (frame->is_gap)
		xp_put_text(out, "[cut short]");
	else if (frame->symbol)
		xp_put_text(out, xp_profile_string(profile, frame->symbol));
	else if (image[0] == '[')
		xp_put_text(out, image);
	else
		xp_put_format(out, "[%s]", frame->image ? image : xp_mode_names[frame->layer]);
	if (frame->is_inlined)
		xp_put_text(out, INLINED);
}

void xp_put_domain_frame(struct xp_buffer *out, const struct xp_profile *profile, uint32_t id)
{
	xp_put_text(out, "domain ");
	xp_put_domain(out, id, xp_profile_domain_name(profile, id));
}

void xp_grid_add_key_columns(struct xp_grid *grid, const struct xp_key_list *keys)
{
	static const char *const titles[XP_NR_NAMED_KEYS] = {
		[XP_KEY_DOMAIN] = "Domain",   [XP_KEY_VCPU] = "vCPU",		[XP_KEY_CPU] = "CPU",
		[XP_KEY_MODE] = "Mode",	      [XP_KEY_PROCESS] = "Process",	[XP_KEY_IMAGE] = "Image",
		[XP_KEY_SYMBOL] = "Symbol",   [XP_KEY_LINE] = "Line",		[XP_KEY_EVENT] = "Event",
		[XP_KEY_PID] = "PID",	      [XP_KEY_TID] = "Thread",		[XP_KEY_SERVED] = "Served",
		[XP_KEY_ADDRESS] = "Address", [XP_KEY_HYPERCALL] = "Hypercall",
	};

	for (unsigned int i = 0; i < keys->count; i++) {
		const enum xp_key key = keys->items[i];
		const enum xp_column_type type = is_number(key) ? XP_COLUMN_ID : XP_COLUMN_TEXT;

		xp_grid_add_column(grid, xp_key_names[key], titles[key], type)->may_shorten = key == XP_KEY_SYMBOL;
	}
}

void xp_grid_add_key_values(struct xp_grid *grid, const struct xp_profile *profile, const struct xp_row *row,
			    const struct xp_key_list *keys)
{
	char text[XP_ADDRESS_SIZE];

	for (unsigned int i = 0; i < keys->count; i++) {
		const enum xp_key key = keys->items[i];

		if (xp_is_unknown_id(row, key))
			xp_grid_add_number(grid, XP_UNKNOWN_NUMBER);
		else if (is_number(key))
			xp_grid_add_number(grid, row->key.of[key]);
		else
			xp_grid_add_text(grid, name_of(profile, row, key, text));
	}
}

/* Whether all that xp_put_key() may show of the key is the same in both. */
static bool have_same_label(const struct xp_row *a, const struct xp_row *b, enum xp_key key)
{
	static const enum xp_key others[] = {XP_KEY_MODE, XP_KEY_PLACE, XP_KEY_THREAD_NAME, XP_KEY_INLINED};
	bool is_same = a->key.of[key] == b->key.of[key];

	for (size_t i = 0; i < XP_COUNT(others); i++)
		is_same &= a->key.of[others[i]] == b->key.of[others[i]];
	return is_same;
}

void xp_grid_add_key_labels(struct xp_grid *grid, const struct xp_profile *profile, const struct xp_row *row,
			    const struct xp_row *above, const struct xp_key_list *keys)
{
	for (unsigned int i = 0; i < keys->count; i++) {
		if (above && have_same_label(row, above, keys->items[i])) {
			xp_grid_repeat_cell(grid);
			continue;
		}
		xp_grid_add_number(grid, 0);
		xp_grid_begin_label(grid);
		xp_put_key(&grid->texts, profile, row, keys->items[i]);
		xp_grid_end_label(grid);
	}
}
