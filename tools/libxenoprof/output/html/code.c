// SPDX-License-Identifier: GPL-2.0-or-later
/* The listings of a page's hottest functions, and the samples of their instructions. */
#include "analysis/annotation_counts.h"
#include "output/code_notices.h"
#include "output/html/page.h"
#include "output/labels.h"

/* Of a longer function, only so many instructions on each side of those that have samples are kept. */
enum { LONGEST_WHOLE_LISTING = 1000, CONTEXT = 4 };

/* An instruction, and where the page has it. */
struct shown {
	bool is_sampled;
	uint32_t index; /* within its listing */
};

/* The state of one conversion. */
struct lister {
	const struct xp_hot_code *code;
	XP_VECTOR(struct shown) instructions; /* by their numbers */
	struct xp_buffer heat;
	size_t nr_heats;
};

static bool is_kept(const struct lister *lister, const struct xp_listing *listing, size_t index)
{
	const size_t count = listing->instructions.count;

	if (count <= LONGEST_WHOLE_LISTING)
		return true;
	for (size_t near = index - MIN(index, CONTEXT); near <= index + CONTEXT && near < count; near++)
		if (lister->instructions.items[listing->instructions.items[near]].is_sampled)
			return true;
	return false;
}

/* As an array, since there are many: its index, address, text, file, line, source, and what is inlined there. */
static void add_instruction(json_object *row, const struct xp_annotation *annotation, const struct xp_listing *listing,
			    size_t index)
{
	const struct xp_annotated_instruction *instruction = xp_listed_instruction(annotation, listing, index);
	const struct xp_annotated_line *source = &instruction->source;
	const char *text = xp_sources_line(&annotation->sources, source->file, source->line);
	char address[XP_ADDRESS_SIZE];

	xp_json_add_number(row, NULL, index);
	xp_json_add_text(row, NULL, xp_format_address(address, instruction->address));
	xp_json_add_text(row, NULL, xp_profile_string(annotation->profile, instruction->text));
	xp_json_add_text(row, NULL, xp_basename(xp_profile_string(annotation->profile, source->path)));
	xp_json_add_number(row, NULL, source->line);
	xp_json_add_text(row, NULL, text ? text : "");
	xp_json_add_text(row, NULL, xp_profile_string(annotation->profile, instruction->inlined));
}

static void add_why_missing(json_object *object, const struct xp_annotation *annotation,
			    const struct xp_listing *listing)
{
	const struct xp_raw_notice notice = xp_missing_code_notice(annotation, listing);
	struct xp_buffer text = {0};

	if (!listing->has_code && annotation->has_failed)
		xp_put_safe(&text, annotation->failure.message, "");
	else if (!listing->has_code)
		xp_put_about_code(&text, &notice);
	xp_json_add_text(object, "missing", xp_buffer_text(&text));
	xp_buffer_free(&text);
}

static void add_listing(json_object *object, struct lister *lister, const struct xp_listing *listing)
{
	const struct xp_annotation *annotation = &lister->code->annotation;
	json_object *rows = xp_json_add_array(object, "rows");
	uint32_t nr_kept = 0;

	xp_json_add_text(object, "symbol", xp_profile_string(annotation->profile, listing->symbol));
	xp_json_add_text(object, "image", xp_profile_string(annotation->profile, listing->image));
	xp_json_add_number(object, "length", listing->instructions.count);
	add_why_missing(object, annotation, listing);
	for (size_t index = 0; index < listing->instructions.count; index++) {
		if (!is_kept(lister, listing, index))
			continue;
		lister->instructions.items[listing->instructions.items[index]].index = nr_kept++;
		add_instruction(xp_json_add_array(rows, NULL), annotation, listing, index);
	}
}

static void put_heat(struct lister *lister, const struct xp_row *row, uint32_t slice, uint64_t samples)
{
	const uint32_t code = row->key.of[XP_KEY_CODE];

	if (!code)
		return;
	xp_put_varint(&lister->heat, lister->code->annotation.instructions.items[code - 1].listing);
	xp_put_varint(&lister->heat, lister->instructions.items[code - 1].index);
	xp_put_varint(&lister->heat, row->key.of[XP_KEY_DOMAIN]);
	xp_put_varint(&lister->heat, row->key.of[XP_KEY_EVENT]);
	xp_put_varint(&lister->heat, slice);
	xp_put_varint(&lister->heat, samples);
	lister->nr_heats++;
}

static void put_heats(struct lister *lister)
{
	const struct xp_profile *profile = &lister->code->profile;
	const struct xp_slices *slices = &lister->code->slices;

	for (uint32_t slice = 0; slice < slices->samples.count; slice++) {
		xp_each (count, &slices->samples.items[slice].rows.pairs) {
			const struct xp_row row = xp_row_by_id(&profile->rows, count->key);

			put_heat(lister, &row, slice, count->value);
		}
	}
	if (!slices->recorded.count)
		xp_each_row (row, &profile->rows)
			put_heat(lister, row, 0, row->samples);
}

void xp_page_put_code(struct xp_page *page, const struct xp_hot_code *code)
{
	struct lister lister = {.code = code};
	json_object *listings = xp_json_add_array(page->data, "code");

	xp_resize(&lister.instructions, code->annotation.instructions.count);
	if (!xp_out_of_memory()) {
		xp_each_row (row, &code->profile.rows)
			if (row->key.of[XP_KEY_CODE])
				lister.instructions.items[row->key.of[XP_KEY_CODE] - 1].is_sampled = true;
		xp_each (listing, &code->annotation.listings)
			add_listing(xp_json_add_object(listings, NULL), &lister, listing);
		put_heats(&lister);
	}
	xp_put_varint(&page->numbers, lister.nr_heats);
	xp_put(&page->numbers, lister.heat.data, lister.heat.size);
	xp_buffer_free(&lister.heat);
	free(lister.instructions.items);
}
