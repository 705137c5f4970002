// SPDX-License-Identifier: GPL-2.0-or-later
/* Labels each of a profile's frames once. */
#include "output/frame_table.h"
#include "output/labels.h"

static uint32_t add_frame(struct xp_frame_table *table, struct xp_labelled_frame frame)
{
	const uint32_t number = xp_intern(&table->frames, &frame, sizeof(frame));

	return number == XP_NONE ? 0 : number;
}

uint32_t xp_frame_table_add(struct xp_frame_table *table, const char *label, unsigned int layer)
{
	const struct xp_labelled_frame frame = {
		.label = xp_strings_add(&table->strings, label),
		.layer = (uint16_t)layer,
	};

	return add_frame(table, frame);
}

uint32_t xp_frame_table_domain(struct xp_frame_table *table, const struct xp_profile *profile, uint32_t id)
{
	table->text.size = 0;
	xp_put_domain_frame(&table->text, profile, id);
	return xp_frame_table_add(table, xp_buffer_text(&table->text), XP_LAYER_DOMAIN);
}

static uint32_t label_frame(struct xp_frame_table *table, const struct xp_frame *frame)
{
	table->text.size = 0;
	xp_put_frame(&table->text, table->profile, frame);

	const struct xp_labelled_frame labelled = {
		.label = xp_strings_add(&table->strings, xp_buffer_text(&table->text)),
		.image = xp_strings_add(&table->strings, xp_profile_string(table->profile, frame->image)),
		.layer = frame->is_gap ? XP_LAYER_GAP : frame->layer,
		.is_inlined = frame->is_inlined,
		.is_unnamed = !frame->symbol,
	};

	return add_frame(table, labelled);
}

static uint32_t number_of(struct xp_frame_table *table, const struct xp_frame *frame)
{
	const uint32_t index = xp_intern(&table->known, frame, sizeof(*frame));

	if (index == XP_NONE)
		return 0;

	uint64_t *number = &table->known.entries.items[index].value;

	if (!*number)
		*number = 1 + label_frame(table, frame);
	return (uint32_t)*number - 1;
}

size_t xp_frame_table_path(struct xp_frame_table *table, const struct xp_profile *profile, const struct xp_row *row,
			   uint32_t *path)
{
	const struct xp_frame process = {.symbol = row->key.of[XP_KEY_PROCESS], .layer = XP_LAYER_PROCESS};
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(profile, row->key.of[XP_KEY_STACK], &depth);
	size_t count = 0;

	if (table->profile != profile)
		xp_interner_clear(&table->known);
	table->profile = profile;
	if (process.symbol)
		path[count++] = number_of(table, &process);
	while (depth--)
		path[count++] = number_of(table, &frames[depth]);
	return count;
}

void xp_frame_table_free(struct xp_frame_table *table)
{
	xp_strings_free(&table->strings);
	xp_interner_free(&table->frames);
	xp_interner_free(&table->known);
	xp_buffer_free(&table->text);
}

uint32_t xp_add_path(struct xp_interner *nodes, const uint32_t *path, size_t depth)
{
	uint32_t number = XP_NONE;

	for (size_t i = 0; i < depth; i++) {
		const struct xp_stack_node node = {.parent = number, .frame = path[i]};

		number = xp_intern(nodes, &node, sizeof(node));
		if (number == XP_NONE)
			break;
	}
	return number;
}
