// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Folded stacks, for flame-graph tools: the keys, then the frames from the outermost in, and then the samples.
 *
 * A line is put together from texts that are made once: one for its keys, and one for each location.
 */
#include "output/blocks.h"
#include "output/formats.h"
#include "output/labels.h"

/* Texts are copied in pieces of this size, which need no call. */
enum { PIECE_SIZE = 32 };
enum { LINES_PER_JOB = 16384 };

/* A text, which ends in a semicolon unless it is empty. */
struct text {
	size_t offset; /* among the folder's */
	uint32_t size;
	uint32_t number; /* that equal texts share */
};

/* The line of a row. */
struct line {
	uint64_t samples; /* 0 if it is an earlier row's too */
	uint32_t prefix;  /* the number of its keys' text */
	uint32_t hash;
};

/* The state of one conversion. */
struct folder {
	const struct xp_report_view *view;
	struct xp_interner texts;
	struct xp_buffer text, part;
	XP_VECTOR(struct text) locations;
	struct xp_interner prefixes; /* a context and a code; the values are the numbers of their texts */
	struct line *lines;	     /* by the id of the row */
};

/* Move the part to the text. */
static void end_part(struct folder *folder)
{
	xp_put_safe(&folder->text, xp_buffer_text(&folder->part), ";");
	xp_put_text(&folder->text, ";");
	folder->part.size = 0;
}

static struct text text_of(const struct folder *folder, uint32_t number)
{
	const struct xp_interned *entry = &folder->texts.entries.items[number];

	return (struct text){.offset = entry->offset, .size = entry->size, .number = number};
}

static struct text end_text(struct folder *folder)
{
	const uint32_t number = xp_intern(&folder->texts, xp_buffer_text(&folder->text), folder->text.size);

	folder->text.size = 0;
	return number == XP_NONE ? (struct text){0} : text_of(folder, number);
}

static void add_key(struct folder *folder, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key)
{
	/* The frames have these. */
	if (key == XP_KEY_IMAGE || key == XP_KEY_SYMBOL)
		return;
	if ((key == XP_KEY_PROCESS && !row->key.of[key]) || xp_is_unknown_id(row, key))
		return;
	if (key == XP_KEY_HYPERCALL && !*xp_row_hypercall(profile, row))
		return;
	if (key == XP_KEY_DOMAIN || key == XP_KEY_HYPERCALL || key == XP_KEY_CPU || key == XP_KEY_VCPU ||
	    xp_is_task_id(key))
		xp_put_format(&folder->part, "%s ", xp_key_names[key]);
	xp_put_key(&folder->part, profile, row, key);
	end_part(folder);
}

static uint32_t prefix_of(struct folder *folder, uint32_t id)
{
	const struct xp_report_view *view = folder->view;
	const struct xp_row_parts parts = view->profile->rows.by_id.items[id].parts;
	const uint32_t key[] = {parts.context, parts.code};
	const size_t nr_known = folder->prefixes.entries.count;
	const uint32_t index = xp_intern(&folder->prefixes, key, sizeof(key));

	if (index == nr_known) {
		const struct xp_row row = xp_row_by_id(&view->profile->rows, id);

		for (unsigned int i = 0; i < view->keys.count; i++)
			add_key(folder, view->profile, &row, view->keys.items[i]);
		folder->prefixes.entries.items[index].value = end_text(folder).number;
	}
	return index == XP_NONE ? 0 : (uint32_t)folder->prefixes.entries.items[index].value;
}

static struct text fold_location(struct folder *folder, uint32_t location)
{
	const struct xp_profile *profile = folder->view->profile;
	size_t count;
	const struct xp_frame *frames = xp_location_frames(&profile->stacks, location, &count);

	while (count--) {
		xp_put_frame(&folder->part, profile, &frames[count]);
		end_part(folder);
	}
	return end_text(folder);
}

static void make_texts(struct folder *folder)
{
	const struct xp_rows *rows = &folder->view->profile->rows;

	for (uint32_t location = 0; location < folder->locations.count; location++)
		folder->locations.items[location] = fold_location(folder, location);
	for (uint32_t id = 0; id < rows->by_id.count; id++) {
		const struct xp_row_parts parts = rows->by_id.items[id].parts;
		const bool is_as_last = id && parts.context == rows->by_id.items[id - 1].parts.context &&
					parts.code == rows->by_id.items[id - 1].parts.code;

		folder->lines[id].prefix = is_as_last ? folder->lines[id - 1].prefix : prefix_of(folder, id);
		folder->lines[id].samples = rows->by_id.items[id].samples;
	}
	/* For the last piece of the last text. */
	xp_buffer_reserve(&folder->texts.keys, PIECE_SIZE);
}

static const uint32_t *locations_of(const struct folder *folder, uint32_t id, size_t *count)
{
	const struct xp_profile *profile = folder->view->profile;

	return xp_stack_locations(&profile->stacks, profile->rows.by_id.items[id].parts.stack, count);
}

/* The numbers of its texts. Returns their size. */
static size_t list_texts(const struct folder *folder, uint32_t id, uint32_t texts[XP_MAX_STACK_LOCATIONS + 1])
{
	size_t count;
	const uint32_t *locations = locations_of(folder, id, &count);

	for (size_t i = 0; i < count; i++)
		texts[i] = folder->locations.items[locations[i]].number;
	texts[count] = folder->lines[id].prefix;
	return (count + 1) * sizeof(*texts);
}

static void hash_lines(void *context, size_t job, unsigned int slot)
{
	const struct folder *folder = context;
	const size_t end = MIN((job + 1) * LINES_PER_JOB, folder->view->profile->rows.by_id.count);
	uint32_t texts[XP_MAX_STACK_LOCATIONS + 1];

	(void)slot;
	for (size_t id = job * LINES_PER_JOB; id < end; id++)
		folder->lines[id].hash = xp_hash(texts, list_texts(folder, (uint32_t)id, texts));
}

/* The values are the ids of rows that have one hash, in their order. */
static void merge_run(struct folder *folder, const struct xp_pair *run, size_t count, struct xp_interner *seen)
{
	uint32_t texts[XP_MAX_STACK_LOCATIONS + 1];

	xp_interner_clear(seen);
	for (const struct xp_pair *row = run; row < run + count; row++) {
		const size_t nr_seen = seen->entries.count;
		const uint32_t index = xp_intern(seen, texts, list_texts(folder, row->value, texts));

		if (index < nr_seen) {
			folder->lines[seen->entries.items[index].value].samples += folder->lines[row->value].samples;
			folder->lines[row->value].samples = 0;
		} else if (index != XP_NONE) {
			seen->entries.items[index].value = row->value;
		}
	}
}

/* Functions of one name in different images fold into one line, which is that of the first row. */
static void merge_lines(struct folder *folder)
{
	const struct xp_rows *rows = &folder->view->profile->rows;
	struct xp_pair *sorted = xp_alloc_array(2 * rows->count, sizeof(*sorted));
	struct xp_interner seen = {0};

	if (!sorted)
		return;
	xp_run_jobs(&(struct xp_jobs){
		.count = howmany(rows->by_id.count, LINES_PER_JOB), .prepare = hash_lines, .context = folder});
	for (size_t i = 0; i < rows->count; i++)
		sorted[i] = (struct xp_pair){.key = folder->lines[rows->ids[i]].hash, .value = rows->ids[i]};
	xp_sort_pairs(sorted, rows->count, sorted + rows->count);
	for (size_t first = 0, end = 0; first < rows->count; first = end) {
		end = first + xp_count_same_keys(sorted + first, rows->count - first);
		if (end - first > 1)
			merge_run(folder, sorted + first, end - first, &seen);
	}
	xp_interner_free(&seen);
	free(sorted);
}

/* Returns its end. There must be room for a piece more. */
static uint8_t *copy_text(uint8_t *to, const uint8_t *texts, struct text text)
{
	for (size_t at = 0; at < text.size; at += PIECE_SIZE)
		memcpy(to + at, texts + text.offset + at, PIECE_SIZE);
	return to + text.size;
}

static void put_line(const struct folder *folder, uint32_t id, struct xp_buffer *out)
{
	const uint8_t *texts = folder->texts.keys.data;
	const struct text *of_locations = folder->locations.items;
	const struct text prefix = text_of(folder, folder->lines[id].prefix);
	size_t size = prefix.size;
	size_t count;
	const uint32_t *locations = locations_of(folder, id, &count);

	for (size_t i = 0; i < count; i++)
		size += of_locations[locations[i]].size;
	if (!xp_buffer_reserve(out, size + PIECE_SIZE))
		return;

	uint8_t *at = copy_text(out->data + out->size, texts, prefix);

	while (count--)
		at = copy_text(at, texts, of_locations[locations[count]]);
	at[-1] = ' ';
	out->size += size;
	xp_put_number(out, folder->lines[id].samples);
	xp_put(out, "\n", 1);
}

static void put_lines(const void *context, size_t first, size_t count, struct xp_buffer *out)
{
	const struct folder *folder = context;
	const struct xp_profile *profile = folder->view->profile;

	for (size_t index = first; index < first + count; index++) {
		const uint32_t id = profile->rows.ids[index];

		xp_prefetch_stack_at(profile, index);
		if (folder->lines[id].samples)
			put_line(folder, id, out);
	}
}

void xp_write_folded(const struct xp_report_view *view, FILE *out)
{
	const struct xp_profile *profile = view->profile;
	struct folder folder = {.view = view, .lines = xp_alloc_array(profile->rows.by_id.count, sizeof(struct line))};

	if (folder.lines && xp_resize(&folder.locations, xp_location_count(&profile->stacks)))
		make_texts(&folder);
	if (!xp_out_of_memory()) {
		merge_lines(&folder);
		xp_write_blocks(put_lines, &folder, 0, profile->rows.count, out);
	}
	xp_interner_free(&folder.texts);
	xp_interner_free(&folder.prefixes);
	xp_buffer_free(&folder.text);
	xp_buffer_free(&folder.part);
	free(folder.locations.items);
	free(folder.lines);
}
