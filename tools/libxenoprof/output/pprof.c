// SPDX-License-Identifier: GPL-2.0-or-later
/* pprof's profile.proto, gzipped. It needs only two of protobuf's encodings: numbers, and sized bytes. */
#include <ctype.h>

#include "output/gzip.h"
#include "output/labels.h"
#include "output/pprof.h"
#include "output/pprof_overlaps.h"
#include "output/provenance.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_TYPE_BITS = 3 };

/* Code that is overlapped gets this bit of its address flipped, where no image is, and a file that is not there. */
#define OVERLAPPED_BIT (UINT64_C(1) << 56)
#define OVERLAPPED_NAME " (at the address of a hotter function)"

/* The numbers of the fields that are used, each named for its message. */
enum field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,
	PAIR_FIRST = 1,	 /* a value type's type, or a label's key */
	PAIR_SECOND = 2, /* its unit, or its text */
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES = 8,
	MAPPING_HAS_LINES = 9,
	MAPPING_HAS_INLINES = 10,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
	FUNCTION_FIRST_LINE = 5,
};

/* The key of a mapping. */
struct mapping {
	uint32_t path, build_id, is_overlapped;
};

/* The key of a function. It has no padding. */
struct function {
	struct xp_frame frame; /* with no place */
	uint32_t source_path, first_line;
};

/* A profile.proto in the making. */
struct encoder {
	const struct xp_report_view *view;
	const struct xp_pprof_piece *piece;
	bool *overlapped;	   /* by place */
	struct xp_strings strings; /* the string table */
	/* Those that have been written. An id is the index + 1. */
	struct xp_interner functions, mappings;
	XP_VECTOR(uint32_t) location_ids; /* by the profile's number; 0 until it has been written */
	uint32_t nr_locations;
	struct xp_interner label_keys;	    /* a row's context and code */
	XP_VECTOR(struct xp_buffer) labels; /* of the rows that have each */
	struct xp_buffer out;
	struct xp_buffer sample, ids, part, text; /* scratch */
};

static void put_number(struct xp_buffer *out, enum field field, uint64_t number)
{
	xp_put_varint(out, field << WIRE_TYPE_BITS | WIRE_VARINT);
	xp_put_varint(out, number);
}

static void put_bytes(struct xp_buffer *out, enum field field, const void *data, size_t size)
{
	xp_put_varint(out, field << WIRE_TYPE_BITS | WIRE_BYTES);
	xp_put_varint(out, size);
	xp_put(out, data, size);
}

/* The part is left empty. */
static void put_part(struct xp_buffer *out, enum field field, struct xp_buffer *part)
{
	put_bytes(out, field, part->data, part->size);
	part->size = 0;
}

static void put_string(struct encoder *encoder, struct xp_buffer *out, enum field field, const char *text)
{
	put_number(out, field, xp_strings_add(&encoder->strings, text));
}

static void put_pair(struct encoder *encoder, struct xp_buffer *out, enum field field, const char *first,
		     const char *second)
{
	put_string(encoder, &encoder->part, PAIR_FIRST, first);
	put_string(encoder, &encoder->part, PAIR_SECOND, second);
	put_part(out, field, &encoder->part);
}

/* All zero if the profile has no files. */
static struct xp_place place_of(const struct encoder *encoder, const struct xp_frame *frame)
{
	return frame->place ? *xp_profile_place(encoder->view->profile, frame->place) : (struct xp_place){0};
}

static bool is_overlapped(const struct encoder *encoder, const struct xp_frame *frame)
{
	return encoder->overlapped && encoder->overlapped[frame->place];
}

static struct mapping find_mapping(const struct encoder *encoder, const struct xp_frame *frame)
{
	const uint32_t number = place_of(encoder, frame).mapping;

	if (!number || is_overlapped(encoder, frame))
		return (struct mapping){.path = frame->image, .is_overlapped = is_overlapped(encoder, frame)};

	const struct xp_profile_mapping *known = xp_profile_mapping(encoder->view->profile, number);

	return (struct mapping){.path = known->path, .build_id = known->build_id};
}

/*
 * Returns its id, and writes it if it is new. It has the whole address space, which tells pprof that addresses are as
 * linked. It claims all kinds of names, so that pprof looks for no others.
 */
static uint32_t mapping_of(struct encoder *encoder, const struct xp_frame *frame)
{
	const struct xp_profile *profile = encoder->view->profile;
	const struct mapping mapping = find_mapping(encoder, frame);
	const size_t nr_written = encoder->mappings.entries.count;
	const uint32_t id = xp_intern(&encoder->mappings, &mapping, sizeof(mapping)) + 1;

	if (id <= nr_written)
		return id;
	encoder->text.size = 0;
	xp_put_format(&encoder->text, "%s%s", xp_profile_string(profile, mapping.path),
		      mapping.is_overlapped ? OVERLAPPED_NAME : "");
	put_number(&encoder->part, MAPPING_ID, id);
	put_number(&encoder->part, MAPPING_LIMIT, UINT64_MAX);
	put_string(encoder, &encoder->part, MAPPING_FILE, xp_buffer_text(&encoder->text));
	put_string(encoder, &encoder->part, MAPPING_BUILD_ID, xp_profile_string(profile, mapping.build_id));
	for (enum field claim = MAPPING_HAS_FUNCTIONS; claim <= MAPPING_HAS_INLINES; claim++)
		put_number(&encoder->part, claim, 1);
	put_part(&encoder->out, PROFILE_MAPPING, &encoder->part);
	return id;
}

/* Likewise. A function is the same wherever it is inlined. */
static uint32_t function_of(struct encoder *encoder, const struct xp_frame *frame)
{
	const struct xp_profile *profile = encoder->view->profile;
	const struct xp_place place = place_of(encoder, frame);
	const struct function function = {
		.frame = {.image = frame->image,
			  .symbol = frame->symbol,
			  .layer = frame->layer,
			  .is_gap = frame->is_gap},
		.source_path = place.source_path,
		.first_line = place.first_line,
	};
	const size_t nr_written = encoder->functions.entries.count;
	const uint32_t id = xp_intern(&encoder->functions, &function, sizeof(function)) + 1;

	if (id <= nr_written)
		return id;
	encoder->text.size = 0;
	xp_put_frame(&encoder->text, profile, &function.frame);
	put_number(&encoder->part, FUNCTION_ID, id);
	put_string(encoder, &encoder->part, FUNCTION_NAME, xp_buffer_text(&encoder->text));
	put_string(encoder, &encoder->part, FUNCTION_FILE, xp_profile_string(profile, function.source_path));
	put_number(&encoder->part, FUNCTION_FIRST_LINE, function.first_line);
	put_part(&encoder->out, PROFILE_FUNCTION, &encoder->part);
	return id;
}

/* Likewise. It has a line for each frame of one address, and pprof takes all but the last to be inlined. */
static uint32_t location_of(struct encoder *encoder, uint32_t number)
{
	if (encoder->location_ids.items[number])
		return encoder->location_ids.items[number];

	size_t count;
	const struct xp_frame *frames = xp_location_frames(&encoder->view->profile->stacks, number, &count);
	const uint32_t id = ++encoder->nr_locations;
	struct xp_buffer location = {0};
	const uint64_t address = place_of(encoder, frames).address;

	encoder->location_ids.items[number] = id;
	put_number(&location, LOCATION_ID, id);
	put_number(&location, LOCATION_MAPPING, mapping_of(encoder, frames));
	put_number(&location, LOCATION_ADDRESS, is_overlapped(encoder, frames) ? address ^ OVERLAPPED_BIT : address);
	for (size_t i = 0; i < count; i++) {
		const uint32_t function = function_of(encoder, &frames[i]);

		put_number(&encoder->part, LINE_FUNCTION, function);
		put_number(&encoder->part, LINE_NUMBER, place_of(encoder, &frames[i]).source_line);
		put_part(&location, LOCATION_LINE, &encoder->part);
	}
	put_part(&encoder->out, PROFILE_LOCATION, &location);
	xp_buffer_free(&location);
	return id;
}

/* As text, since pprof drops a numeric label of 0. */
static void put_label(struct encoder *encoder, struct xp_buffer *out, const struct xp_row *row, enum xp_key key)
{
	const struct xp_profile *profile = encoder->view->profile;
	const uint32_t value = row->key.of[key];
	const bool is_name = key == XP_KEY_PROCESS || key == XP_KEY_IMAGE || key == XP_KEY_SYMBOL || key == XP_KEY_LINE;

	/* Each event has values of its own instead. */
	if (key == XP_KEY_EVENT || (is_name && !value) || xp_is_unknown_id(row, key))
		return;
	if (key == XP_KEY_HYPERCALL && !*xp_row_hypercall(profile, row))
		return;

	encoder->text.size = 0;
	if (key == XP_KEY_DOMAIN)
		xp_put_format(&encoder->text, "%u", value);
	else
		xp_put_key(&encoder->text, profile, row, key);
	put_pair(encoder, out, SAMPLE_LABEL, xp_key_names[key], xp_buffer_text(&encoder->text));
	if (key == XP_KEY_DOMAIN && *xp_profile_domain_name(profile, value))
		put_pair(encoder, out, SAMPLE_LABEL, "domain_name", xp_profile_domain_name(profile, value));
}

static void put_labels(struct encoder *encoder, const struct xp_row *row)
{
	const struct xp_report_view *view = encoder->view;
	const struct xp_row_parts parts = view->profile->rows.by_id.items[row->id].parts;
	const uint32_t key[] = {parts.context, parts.code};
	const uint32_t index = xp_intern(&encoder->label_keys, key, sizeof(key));

	if (index == encoder->labels.count && xp_push(&encoder->labels)) {
		struct xp_buffer *out = &encoder->labels.items[index];

		for (unsigned int i = 0; i < view->keys.count; i++)
			put_label(encoder, out, row, view->keys.items[i]);
		if (encoder->piece->host)
			put_pair(encoder, out, SAMPLE_LABEL, "host", encoder->piece->host);
	}
	if (index < encoder->labels.count)
		xp_put(&encoder->sample, encoder->labels.items[index].data, encoder->labels.items[index].size);
}

static void put_sample(struct encoder *encoder, const struct xp_row *row)
{
	const struct xp_report_view *view = encoder->view;
	size_t count;
	const uint32_t *locations = xp_stack_locations(&view->profile->stacks, row->key.of[XP_KEY_STACK], &count);

	for (size_t i = 0; i < count; i++)
		xp_put_varint(&encoder->ids, location_of(encoder, locations[i]));
	put_part(&encoder->sample, SAMPLE_LOCATIONS, &encoder->ids);

	xp_each (item, &view->profile->events) {
		const uint64_t samples = item == xp_row_event(view->profile, row) ? row->samples : 0;

		xp_put_varint(&encoder->part, samples);
		if (item->event.period)
			xp_put_varint(&encoder->part, samples * item->event.period);
	}
	put_part(&encoder->sample, SAMPLE_VALUES, &encoder->part);

	put_labels(encoder, row);
	put_part(&encoder->out, PROFILE_SAMPLE, &encoder->sample);
}

/* What the event's period counts. */
static void put_unit(struct encoder *encoder, enum field field, const struct xp_host_event *event)
{
	if (event->source == XENOPROF_SOURCE_TIMER)
		put_pair(encoder, &encoder->out, field, "cpu", "nanoseconds");
	else
		put_pair(encoder, &encoder->out, field, event->name, "count");
}

/* An event has its samples and, if its period is known, the time or the events that they stand for. */
static void put_event(struct encoder *encoder, const struct xp_host_event *event, bool is_first)
{
	char name[sizeof("samples_") + sizeof(event->name)] = "samples";

	if (!is_first)
		snprintf(name, sizeof(name), "samples_%s", event->name);
	put_pair(encoder, &encoder->out, PROFILE_SAMPLE_TYPE, name, "count");
	if (event->period)
		put_unit(encoder, PROFILE_SAMPLE_TYPE, event);
	if (!is_first)
		return;
	if (event->period)
		put_unit(encoder, PROFILE_PERIOD_TYPE, event);
	put_number(&encoder->out, PROFILE_PERIOD, event->period);
}

/* A store joins these names with colons, and refuses a dash. */
static struct xp_host_event named_for_store(struct xp_host_event event)
{
	for (char *at = event.name; *at; at++)
		if (!isalnum((unsigned char)*at))
			*at = '_';
	return event;
}

static void put_events(struct encoder *encoder)
{
	const struct xp_profile *profile = encoder->view->profile;

	if (!profile->events.count)
		put_pair(encoder, &encoder->out, PROFILE_SAMPLE_TYPE, "samples", "count");
	xp_each (item, &profile->events) {
		const struct xp_host_event event = encoder->piece->host ? named_for_store(item->event) : item->event;

		put_event(encoder, &event, item == profile->events.items);
	}
	put_string(encoder, &encoder->out, PROFILE_DEFAULT_TYPE, "samples");
}

static void put_comments(struct encoder *encoder)
{
	const struct xp_note_list *notes = encoder->view->notes;

	encoder->text.size = 0;
	xp_put_text(&encoder->text, "Host: ");
	xp_put_provenance(&encoder->text, &encoder->view->profile->provenance);
	if (encoder->text.size > strlen("Host: "))
		put_string(encoder, &encoder->out, PROFILE_COMMENT, xp_buffer_text(&encoder->text));
	/* pprof prints them all above each report, and says by itself where it has no lines. */
	for (uint32_t i = 0; i < notes->kinds.count; i++)
		if (notes->kinds.items[i] != XP_NOTICE_LINES_MISSING)
			put_string(encoder, &encoder->out, PROFILE_COMMENT, xp_string(&notes->all, i + 1));
}

static bool has_room(const struct encoder *encoder, size_t row)
{
	const struct xp_pprof_piece *piece = encoder->piece;

	return row - piece->first_row < piece->max_rows &&
	       encoder->out.size + encoder->strings.texts.keys.size < piece->max_size;
}

/* Returns the first row that it lacks. */
static size_t put_profile(struct encoder *encoder)
{
	const struct xp_profile *profile = encoder->view->profile;
	size_t row = encoder->piece->first_row;

	put_events(encoder);
	if (!xp_resize(&encoder->location_ids, xp_location_count(&profile->stacks)))
		return row;
	for (; row < profile->rows.count && has_room(encoder, row); row++) {
		const struct xp_row copy = xp_row_at(&profile->rows, row);

		xp_prefetch_stack_at(profile, row);
		put_sample(encoder, &copy);
	}
	put_number(&encoder->out, PROFILE_TIME, profile->provenance.from + encoder->piece->delay_ns);
	put_number(&encoder->out, PROFILE_DURATION, profile->duration_ns);
	put_comments(encoder);

	for (uint32_t i = 0; i < xp_strings_count(&encoder->strings); i++) {
		const char *text = xp_string(&encoder->strings, i);

		put_bytes(&encoder->out, PROFILE_STRING, text, strlen(text));
	}
	return row;
}

size_t xp_put_pprof(struct xp_buffer *out, const struct xp_report_view *view, const struct xp_pprof_piece *piece)
{
	struct encoder encoder = {.view = view, .piece = piece, .overlapped = xp_find_overlapped(view->profile)};
	const size_t next_row = put_profile(&encoder);

	if (!xp_out_of_memory())
		xp_put_gzipped(out, &encoder.out);
	free(encoder.overlapped);
	xp_strings_free(&encoder.strings);
	free(encoder.location_ids.items);
	xp_each (labels, &encoder.labels)
		xp_buffer_free(labels);
	free(encoder.labels.items);
	xp_interner_free(&encoder.label_keys);
	xp_interner_free(&encoder.functions);
	xp_interner_free(&encoder.mappings);
	xp_buffer_free(&encoder.out);
	xp_buffer_free(&encoder.sample);
	xp_buffer_free(&encoder.ids);
	xp_buffer_free(&encoder.part);
	xp_buffer_free(&encoder.text);
	return next_row;
}

void xp_write_pprof(const struct xp_report_view *view, FILE *out)
{
	const struct xp_pprof_piece whole = {.max_rows = SIZE_MAX, .max_size = SIZE_MAX};
	struct xp_buffer gzipped = {0};

	xp_put_pprof(&gzipped, view, &whole);
	if (!xp_out_of_memory())
		fwrite(gzipped.data, 1, gzipped.size, out);
	xp_buffer_free(&gzipped);
}
