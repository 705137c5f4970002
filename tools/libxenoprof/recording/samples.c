// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/samples.h"

enum { MOST_STACK_BYTES = 4 << 20 };

static void put_head(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	const uint64_t fields[] = {site->domain, site->mode,	   site->event,	    site->flags,  site->pid,
				   site->tid,	 site->page_table, site->nr_frames, site->nr_xen, site->nr_kernel};

	for (size_t i = 0; i < XP_COUNT(fields); i++)
		xp_put_varint(&encoder->columns[XP_COLUMN_SITES], fields[i]);
	if (site->mode != XENOPROF_MODE_IDLE)
		encoder->header.domains |= XP_DOMAIN_BIT(site->domain);
}

/* The index + 1 of the site that first had this key; or 0, and then the next site has it. */
static uint64_t find_first(const struct xp_sample_encoder *encoder, struct xp_interner *known, const void *key,
			   size_t size)
{
	const uint32_t index = xp_intern(known, key, size);

	if (index == XP_NONE)
		return 0;

	const uint64_t first = known->entries.items[index].value;

	known->entries.items[index].value = first ? first : encoder->nr_sites + 1;
	return first;
}

static void put_callers(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	struct xp_buffer *out = &encoder->columns[XP_COLUMN_SITES];
	const uint64_t first = find_first(encoder, &encoder->callers, site->frames + 1, xp_callers_size(site));

	xp_put_varint(out, first);
	for (unsigned int i = 1; !first && i < site->nr_frames; i++)
		xp_put_delta(out, site->frames[i], site->frames[i - 1]);
}

static void put_site(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	struct xp_buffer *out = &encoder->columns[XP_COLUMN_SITES];
	const bool has_head = memcmp(encoder->last_site, site, XP_SITE_HEAD) != 0;

	xp_put_varint(out, has_head);
	if (has_head)
		put_head(encoder, site);
	xp_put_delta(out, site->frames[0], encoder->last_site[XP_FLAT_SITE_WORDS - 1]);
	if (site->nr_frames > 1)
		put_callers(encoder, site);
	memcpy(encoder->last_site, site, sizeof(encoder->last_site));
	encoder->nr_sites++;
}

/* Returns its index + 1, or 0 for a site that is new. */
static uint64_t find_flat_site(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	if (encoder->head >= encoder->heads.entries.count ||
	    memcmp(xp_interned_key(&encoder->heads, encoder->head), site, XP_SITE_HEAD) != 0)
		encoder->head = xp_intern(&encoder->heads, site, XP_SITE_HEAD);

	const uint64_t pc = site->frames[0];
	struct xp_recent_site *recent =
		&encoder->recent[(pc ^ (uint64_t)encoder->head << 32) * XP_HASH_FACTOR >> (64 - XP_RECENT_BITS)];

	if (recent->number && recent->pc == pc && recent->head == encoder->head && encoder->head != XP_NONE)
		return recent->number;
	*recent = (struct xp_recent_site){pc, encoder->head, encoder->nr_sites + 1};
	return 0;
}

static void end_run(struct xp_sample_encoder *encoder)
{
	struct xp_buffer *out = &encoder->columns[XP_COLUMN_RUNS];

	if (!encoder->run_length)
		return;
	xp_put_varint(out, encoder->run_length);
	xp_put_varint(out, encoder->last.cpu);
	xp_put_varint(out, encoder->last.vcpu);
	encoder->run_length = 0;
}

bool xp_encode_sample(struct xp_sample_encoder *encoder, const struct xp_sample *sample, const struct xp_site *site)
{
	struct xp_chunk_header *header = &encoder->header;
	const uint64_t known = site->nr_frames == 1 ? find_flat_site(encoder, site)
						    : find_first(encoder, &encoder->stacks, site, xp_site_size(site));

	if (!known)
		put_site(encoder, site);
	xp_put_varint(&encoder->columns[XP_COLUMN_INDEXES], known);
	xp_put_delta(&encoder->columns[XP_COLUMN_TIMES], sample->time, encoder->last.time);
	if (sample->cpu != encoder->last.cpu || sample->vcpu != encoder->last.vcpu)
		end_run(encoder);
	encoder->run_length++;
	encoder->last.time = sample->time;
	encoder->last.cpu = sample->cpu;
	encoder->last.vcpu = sample->vcpu;

	header->first_time = header->nr_samples ? MIN(header->first_time, sample->time) : sample->time;
	header->last_time = MAX(header->last_time, sample->time);
	header->nr_idle += site->mode == XENOPROF_MODE_IDLE;
	return ++header->nr_samples == XP_MAX_CHUNK_SAMPLES || encoder->stacks.keys.size > MOST_STACK_BYTES;
}

struct xp_chunk_header xp_end_samples(struct xp_sample_encoder *encoder, struct xp_buffer *payload)
{
	struct xp_chunk_header header = encoder->header;

	header.kind = XP_CHUNK_SAMPLES;
	end_run(encoder);
	xp_put_varint(payload, encoder->nr_sites);
	for (struct xp_buffer *column = encoder->columns; column < encoder->columns + XP_NR_COLUMNS; column++) {
		xp_put_varint(payload, column->size);
		xp_put(payload, column->data, column->size);
		payload->failed |= column->failed;
		column->size = 0;
	}
	xp_interner_clear(&encoder->heads);
	xp_interner_clear(&encoder->stacks);
	xp_interner_clear(&encoder->callers);
	memset(encoder->last_site, 0, sizeof(encoder->last_site));
	memset(encoder->recent, 0, sizeof(encoder->recent));
	encoder->header = (struct xp_chunk_header){0};
	encoder->last.time = encoder->nr_sites = 0;
	return header;
}

void xp_sample_encoder_free(struct xp_sample_encoder *encoder)
{
	for (size_t i = 0; i < XP_NR_COLUMNS; i++)
		xp_buffer_free(&encoder->columns[i]);
	xp_interner_free(&encoder->heads);
	xp_interner_free(&encoder->stacks);
	xp_interner_free(&encoder->callers);
}

static struct xp_cursor take_column(struct xp_cursor *cursor)
{
	const uint64_t size = xp_get_varint(cursor);
	struct xp_cursor column = {.at = cursor->at, .end = cursor->at};

	column.failed = cursor->failed || size > (uint64_t)(cursor->end - cursor->at);
	if (!column.failed)
		column.end = cursor->at += size;
	return column;
}

static void read_head(struct xp_cursor *in, struct xp_site *site)
{
	site->domain = (uint16_t)xp_get_bounded(in, XP_MAX_DOMAIN);
	site->mode = (uint8_t)xp_get_bounded(in, XENOPROF_MODE_IDLE);
	site->event = (uint8_t)xp_get_bounded(in, XP_MAX_EVENTS - 1);
	site->flags = (uint8_t)xp_get_varint(in);
	site->pid = (uint32_t)xp_get_bounded(in, UINT32_MAX);
	site->tid = (uint32_t)xp_get_bounded(in, UINT32_MAX);
	site->page_table = xp_get_varint(in);
	site->nr_frames = (uint8_t)xp_get_bounded(in, XP_MAX_FRAMES);
	site->nr_xen = (uint8_t)xp_get_bounded(in, site->nr_frames);
	site->nr_kernel = (uint8_t)xp_get_bounded(in, site->nr_frames - site->nr_xen);
}

/* Returns the index of the site that first had them. */
static uint32_t read_callers(struct xp_cursor *in, const struct xp_batch *batch, uint32_t index, struct xp_site *site)
{
	const uint32_t first = site->nr_frames > 1 ? (uint32_t)xp_get_bounded(in, index) : 0;

	if (!first) {
		for (unsigned int i = 1; i < site->nr_frames; i++)
			site->frames[i] = xp_get_delta(in, site->frames[i - 1]);
		return index;
	}

	const struct xp_site *earlier = xp_batch_site(batch, first - 1);

	in->failed |= earlier->nr_frames != site->nr_frames;
	if (!in->failed)
		memcpy(site->frames + 1, earlier->frames + 1, xp_callers_size(site));
	return first - 1;
}

static bool read_sites(struct xp_cursor in, struct xp_batch *batch)
{
	struct xp_site head = {0};

	batch->sites.size = 0;
	for (uint32_t index = 0; index < batch->entries.count; index++) {
		if (xp_get_bounded(&in, 1))
			read_head(&in, &head);
		/* With room for the most frames, the last site too is a whole object. */
		if (in.failed || !head.nr_frames || !xp_buffer_reserve(&batch->sites, sizeof(head)))
			return false;
		head.frames[0] = xp_get_delta(&in, head.frames[0]);

		struct xp_site *site = memcpy(batch->sites.data + batch->sites.size, &head, XP_SITE_HEAD);

		site->frames[0] = head.frames[0];
		batch->entries.items[index] =
			(struct xp_batch_entry){batch->sites.size, read_callers(&in, batch, index, site)};
		batch->sites.size += xp_site_size(site);
	}
	return !in.failed;
}

bool xp_decode_samples(struct xp_cursor payload, uint32_t nr_samples, struct xp_batch *batch)
{
	const uint64_t nr_sites = xp_get_bounded(&payload, nr_samples);
	const struct xp_cursor sites = take_column(&payload);
	struct xp_cursor indexes = take_column(&payload);
	struct xp_cursor runs = take_column(&payload);
	struct xp_cursor times = take_column(&payload);
	struct xp_sample next = {0};
	uint64_t met = 0, run_left = 0, first = XP_FOREVER, last = 0;

	batch->sites.failed |= !xp_resize(&batch->entries, nr_sites) || !xp_resize(&batch->samples, nr_samples);
	if (!nr_sites || batch->sites.failed || !read_sites(sites, batch))
		return false;

	for (struct xp_sample *sample = batch->samples.items, *end = sample + nr_samples; sample < end; sample++) {
		const uint64_t known = xp_get_bounded(&indexes, met);

		if (!run_left--) {
			run_left = xp_get_varint(&runs) - 1;
			next.cpu = (uint16_t)xp_get_bounded(&runs, UINT16_MAX);
			next.vcpu = (uint16_t)xp_get_bounded(&runs, UINT16_MAX);
		}
		next.site = (uint32_t)(known ? known - 1 : met);
		met += !known;
		next.time = xp_get_delta(&times, next.time);
		first = MIN(first, next.time);
		last = MAX(last, next.time);
		*sample = next;
	}
	batch->first_time = first;
	batch->last_time = last;
	return met == nr_sites && !run_left && !indexes.failed && !runs.failed && !times.failed;
}
