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

/* Outermost first, behind their count. NULL if out of memory. */
static const uint32_t *numbers_of_location(struct xp_frame_table *table, uint32_t location)
{
	uint32_t *place = &table->location_places.items[location];

	if (*place)
		return &table->location_numbers.items[*place - 1];

	size_t count;
	const struct xp_frame *frames = xp_location_frames(&table->profile->stacks, location, &count);
	const size_t first = table->location_numbers.count;

	if (!xp_resize(&table->location_numbers, first + 1 + count))
		return NULL;

	uint32_t *numbers = &table->location_numbers.items[first];

	numbers[0] = (uint32_t)count;
	for (size_t i = 0; i < count; i++)
		numbers[1 + i] = number_of(table, &frames[count - 1 - i]);
	*place = (uint32_t)first + 1;
	return numbers;
}

/* False if out of memory. */
static bool turn_to(struct xp_frame_table *table, const struct xp_profile *profile)
{
	if (table->profile != profile) {
		xp_interner_clear(&table->known);
		table->location_places.count = 0;
		table->location_numbers.count = 0;
		table->profile = profile;
	}
	return xp_resize(&table->location_places, xp_location_count(&profile->stacks));
}

size_t xp_frame_table_path(struct xp_frame_table *table, const struct xp_profile *profile, const struct xp_row *row,
			   uint32_t *path)
{
	const struct xp_frame process = {.symbol = row->key.of[XP_KEY_PROCESS], .layer = XP_LAYER_PROCESS};
	size_t left;
	const uint32_t *locations = xp_stack_locations(&profile->stacks, row->key.of[XP_KEY_STACK], &left);
	size_t count = 0;

	if (!turn_to(table, profile))
		return 0;
	if (process.symbol)
		path[count++] = number_of(table, &process);
	while (left--) {
		const uint32_t *numbers = numbers_of_location(table, locations[left]);

		for (uint32_t i = 1; numbers && i <= numbers[0]; i++)
			path[count++] = numbers[i];
	}
	return count;
}

void xp_frame_table_free(struct xp_frame_table *table)
{
	xp_strings_free(&table->strings);
	xp_interner_free(&table->frames);
	xp_interner_free(&table->known);
	free(table->location_places.items);
	free(table->location_numbers.items);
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
