// SPDX-License-Identifier: GPL-2.0-or-later
/* pprof's profile.proto, gzipped. It needs only two of protobuf's encodings: numbers, and sized bytes. */
#define ZLIB_CONST
#include <zlib.h>

#include "output/formats.h"

enum profile_field {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING,
	TIME = 9,
	DURATION,
	PERIOD_TYPE,
	PERIOD,
	COMMENT,
	DEFAULT_TYPE
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_LINE = 4,
	GZIP_WINDOW = 16 + MAX_WBITS
};

struct encoder {
	struct xp_profile *profile;
	struct xp_buffer out, message, part, text;
	struct xp_interner frames, images;
};

static void put_number(struct xp_buffer *out, unsigned int field, uint64_t number)
{
	xp_put_varint(out, field << 3);
	xp_put_varint(out, number);
}

static void put_bytes(struct xp_buffer *out, unsigned int field, const void *data, size_t size)
{
	xp_put_varint(out, field << 3 | 2);
	xp_put_varint(out, size);
	xp_put(out, data, size);
}

/* The part is left empty. */
static void put_part(struct xp_buffer *out, unsigned int field, struct xp_buffer *part)
{
	put_bytes(out, field, part->data, part->size);
	out->failed |= part->failed;
	part->size = 0;
}

/* A value type or a label. The profile's strings serve as the string table. */
static void put_pair(struct encoder *encoder, struct xp_buffer *out, unsigned int field, const char *first,
		     const char *second)
{
	put_number(&encoder->part, 1, xp_profile_intern(encoder->profile, first));
	put_number(&encoder->part, 2, xp_profile_intern(encoder->profile, second));
	put_part(out, field, &encoder->part);
}

/* Ids count from 1; *is_new says whether it has yet to be written. */
static uint32_t id_of(struct encoder *encoder, struct xp_interner *known, const void *key, size_t size, bool *is_new)
{
	const size_t count = known->entries.count;
	const uint32_t index = xp_intern(known, key, size);

	encoder->profile->out_of_memory |= index == XP_NONE;
	*is_new = index == count;
	return index + 1;
}

static uint32_t location_of(struct encoder *encoder, const struct xp_frame *frame)
{
	struct xp_buffer *part = &encoder->part, line = {0};
	bool is_new, is_new_image;
	const uint32_t id = id_of(encoder, &encoder->frames, frame, sizeof(*frame), &is_new);

	if (!is_new)
		return id;

	const uint32_t mapping = id_of(encoder, &encoder->images, &frame->image, sizeof(frame->image), &is_new_image);

	if (is_new_image) {
		put_number(part, 1, mapping);
		put_number(part, MAPPING_FILE, frame->image);
		put_number(part, MAPPING_HAS_FUNCTIONS, 1);
		put_part(&encoder->out, MAPPING, part);
	}
	encoder->text.size = 0;
	xp_put_frame(&encoder->text, encoder->profile, frame);
	put_number(part, 1, id);
	put_number(part, 2, xp_profile_intern(encoder->profile, xp_buffer_text(&encoder->text)));
	put_part(&encoder->out, FUNCTION, part);

	put_number(&line, 1, id);
	put_number(part, 1, id);
	put_number(part, 2, mapping);
	put_part(part, LOCATION_LINE, &line);
	put_part(&encoder->out, LOCATION, part);
	xp_buffer_free(&line);
	return id;
}

/* As text, since pprof drops a numeric label of 0. */
static void put_labels(struct encoder *encoder, const struct xp_report *report, const struct xp_row *row)
{
	const struct xp_profile_domain *domain = xp_profile_domain(encoder->profile, row->key.of[XP_KEY_DOMAIN]);
	struct xp_buffer *text = &encoder->text;

	for (const enum xp_key *key = report->keys; key < report->keys + report->nr_keys; key++) {
		text->size = 0;
		if (*key == XP_KEY_DOMAIN)
			xp_put_format(text, "%u", row->key.of[*key]);
		else if (*key <= XP_KEY_MODE || (*key != XP_KEY_EVENT && row->key.of[*key]))
			xp_put_key(text, encoder->profile, row, *key);
		if (text->size)
			put_pair(encoder, &encoder->message, SAMPLE_LABEL, xp_key_names[*key], xp_buffer_text(text));
		if (*key == XP_KEY_DOMAIN && domain && domain->name) {
			put_number(&encoder->part, 1, xp_profile_intern(encoder->profile, "domain_name"));
			put_number(&encoder->part, 2, domain->name);
			put_part(&encoder->message, SAMPLE_LABEL, &encoder->part);
		}
	}
}

static void put_sample(struct encoder *encoder, const struct xp_report *report, const struct xp_row *row)
{
	const struct xp_profile *profile = encoder->profile;
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(profile, row->key.of[XP_KEY_STACK], &depth);
	uint32_t locations[XP_MAX_FRAMES + 1];

	for (size_t i = 0; i < depth; i++)
		locations[i] = location_of(encoder, &frames[i]);
	for (size_t i = 0; i < depth; i++)
		xp_put_varint(&encoder->part, locations[i]);
	put_part(&encoder->message, SAMPLE_LOCATIONS, &encoder->part);

	for (size_t event = 0; event < profile->events.count; event++) {
		const uint64_t samples = event == row->key.of[XP_KEY_EVENT] ? row->samples : 0,
			       period = profile->events.items[event].event.period;

		xp_put_varint(&encoder->part, samples);
		if (period)
			xp_put_varint(&encoder->part, samples * period);
	}
	put_part(&encoder->message, SAMPLE_VALUES, &encoder->part);
	put_labels(encoder, report, row);
	put_part(&encoder->out, SAMPLE, &encoder->message);
}

/* Each event has its samples and, if its period is known, the time or the events that they stand for. */
static void put_types(struct encoder *encoder)
{
	struct xp_profile *profile = encoder->profile;

	if (!profile->events.count)
		put_pair(encoder, &encoder->out, SAMPLE_TYPE, "samples", "count");
	xp_each (item, &profile->events) {
		const struct xp_host_event *event = &item->event;
		const bool is_time = event->source == XENOPROF_SOURCE_TIMER, is_first = item == profile->events.items;
		char name[sizeof(event->name) + 16];

		snprintf(name, sizeof(name), "samples%s%s", is_first ? "" : "_", is_first ? "" : event->name);
		put_pair(encoder, &encoder->out, SAMPLE_TYPE, name, "count");
		for (int as_period = 0; event->period && as_period <= is_first; as_period++)
			put_pair(encoder, &encoder->out, as_period ? PERIOD_TYPE : SAMPLE_TYPE,
				 is_time ? "cpu" : event->name, is_time ? "nanoseconds" : "count");
		if (is_first)
			put_number(&encoder->out, PERIOD, event->period);
	}
	put_number(&encoder->out, DEFAULT_TYPE, xp_profile_intern(profile, "samples"));
}

static bool write_gzipped(const struct xp_buffer *content, FILE *out)
{
	z_stream stream = {.next_in = content->data, .avail_in = (uInt)content->size};
	int result =
		content->failed || content->size > UINT_MAX
			? Z_MEM_ERROR
			: deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
	uint8_t block[BUFSIZ];

	while (result == Z_OK) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		result = deflate(&stream, Z_FINISH);
		fwrite(block, 1, sizeof(block) - stream.avail_out, out);
	}
	deflateEnd(&stream);
	return result == Z_STREAM_END;
}

void xp_write_pprof(struct xp_report *report, FILE *out)
{
	struct xp_profile *profile = &report->profile;
	struct encoder encoder = {.profile = profile};

	put_types(&encoder);
	xp_each (row, &profile->rows)
		put_sample(&encoder, report, row);
	put_number(&encoder.out, TIME, profile->unix_time * XP_NS_PER_SECOND);
	put_number(&encoder.out, DURATION, profile->duration_ns);
	for (uint32_t i = 0; i < profile->notices.entries.count; i++)
		put_number(&encoder.out, COMMENT, xp_profile_intern(profile, xp_interned_key(&profile->notices, i)));
	for (uint32_t i = 0; i < profile->strings.entries.count; i++)
		put_bytes(&encoder.out, STRING, xp_profile_string(profile, i), profile->strings.entries.items[i].size);

	profile->out_of_memory |= encoder.text.failed || !write_gzipped(&encoder.out, out);
	xp_buffer_free(&encoder.out);
	xp_buffer_free(&encoder.message);
	xp_buffer_free(&encoder.part);
	xp_buffer_free(&encoder.text);
	xp_interner_free(&encoder.frames);
	xp_interner_free(&encoder.images);
}
