// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes samples into the columns of a chunk. Every sample passes through here. batch.c is its counterpart. */
#include "recording/sample_encoder.h"

/* A chunk ends early once its distinct stacks take this much memory. */
enum { MAX_STACK_BYTES = 4 << 20 };
enum { MAX_VARINT_SIZE = 10 };

_Static_assert(XP_MAX_CHUNK_SAMPLES - 1 <= UINT16_MAX, "the cache has room for the index of any head and any callers");

static bool has_current_head(const struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	if (encoder->head >= encoder->heads.entries.count)
		return false;
	return !memcmp(xp_interned_key(&encoder->heads, encoder->head), site, XP_SITE_HEAD);
}

/* The number of a site that has the current head, that PC and those callers. Or 0, and the next site gets them. */
static uint32_t find_or_claim(struct xp_sample_encoder *encoder, uint64_t pc, uint16_t callers)
{
	const uint16_t head = (uint16_t)encoder->head;
	const uint64_t hash = (pc ^ (uint64_t)head << 32 ^ (uint64_t)callers << 48) * XP_HASH_FACTOR;
	struct xp_cached_site *cached = &encoder->cache[hash >> (64 - XP_SITE_CACHE_BITS)];
	const uint32_t earlier = encoder->nr_earlier_sites;

	if (cached->serial > earlier && cached->pc == pc && cached->head == head && cached->callers == callers)
		return cached->serial - earlier;
	*cached = (struct xp_cached_site){
		.pc = pc, .head = head, .callers = callers, .serial = earlier + encoder->nr_sites + 1};
	return 0;
}

static void put_head(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	const unsigned int flags = site->flags | (unsigned int)site->cut << XP_CUT_SHIFT;
	const uint64_t fields[] = {
		site->domain, site->mode,	site->event,	 flags,	       site->pid,
		site->tid,    site->page_table, site->nr_frames, site->nr_xen, site->nr_kernel,
	};

	for (size_t i = 0; i < XP_COUNT(fields); i++)
		xp_put_varint(&encoder->columns[XP_COLUMN_SITES], fields[i]);
	memcpy(encoder->last_head, site, XP_SITE_HEAD);
	if (site->mode != XENOPROF_MODE_IDLE)
		encoder->header.domains |= XP_DOMAIN_BIT(site->domain);
}

/* All of it but its callers. */
static void put_site(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	struct xp_buffer *out = &encoder->columns[XP_COLUMN_SITES];
	const bool has_new_head = memcmp(encoder->last_head, site, XP_SITE_HEAD) != 0;

	xp_put_varint(out, has_new_head);
	if (has_new_head)
		put_head(encoder, site);
	xp_put_delta(out, site->frames[0], encoder->last_pc);
	encoder->last_pc = site->frames[0];
	encoder->nr_sites++;
}

/* The deltas of the callers after the first. Returns their size. Most are within one file, and need no loop. */
static size_t encode_outer_callers(const struct xp_site *site, uint8_t *bytes)
{
	const unsigned int nr_frames = site->nr_frames;
	uint8_t *at = bytes;

	for (unsigned int i = 2; i < nr_frames; i++) {
		uint64_t value = xp_to_zigzag(site->frames[i] - site->frames[i - 1]);

		for (; value >> 28; value >>= 7)
			*at++ = (uint8_t)(value | 0x80);

		const uint32_t halves = (uint32_t)((value & 0x3fff) | (value << 2 & 0x3fff0000));
		const uint32_t groups = halves + (halves & 0x3f803f80);
		const unsigned int more = (unsigned int)(31 ^ __builtin_clz(groups | 1)) / CHAR_BIT;
		const uint32_t word = htole32(groups | 0x808080U >> (24 - CHAR_BIT * more));

		memcpy(at, &word, sizeof(word));
		at += more + 1;
	}
	return (size_t)(at - bytes);
}

/* These two give the site's number if the chunk has it. Otherwise they write it, and give 0. */
static uint32_t take_stack(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	struct xp_buffer *out = &encoder->columns[XP_COLUMN_SITES];
	uint8_t bytes[XP_MAX_FRAMES * MAX_VARINT_SIZE];
	const size_t size = encode_outer_callers(site, bytes);
	struct xp_caller_list *list = xp_find_callers(&encoder->callers, out, site->frames[1], bytes, size);

	if (!list) {
		out->failed = true;
		return 0;
	}
	if (list->site && list->pc == site->frames[0] && list->head == encoder->head)
		return list->site;

	const uint16_t index = (uint16_t)(list - encoder->callers.lists.items);
	const uint32_t number = list->site ? find_or_claim(encoder, site->frames[0], index) : 0;

	if (number)
		return number;
	put_site(encoder, site);
	encoder->stack_bytes += xp_site_size(site);
	xp_put_varint(out, list->site);
	if (list->site)
		return 0;
	xp_put_delta(out, site->frames[1], site->frames[0]);
	list->offset = (uint32_t)out->size;
	list->site = encoder->nr_sites;
	list->head = encoder->head;
	list->pc = site->frames[0];
	xp_put(out, bytes, size);
	return 0;
}

static uint32_t take_site(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	if (!has_current_head(encoder, site))
		encoder->head = xp_intern(&encoder->heads, site, XP_SITE_HEAD);
	if (encoder->head == XP_NONE) {
		encoder->columns[XP_COLUMN_SITES].failed = true;
		return 0;
	}
	if (site->nr_frames > 1)
		return take_stack(encoder, site);

	const uint32_t number = find_or_claim(encoder, site->frames[0], 0);

	if (!number)
		put_site(encoder, site);
	return number;
}

static void end_run(struct xp_sample_encoder *encoder)
{
	struct xp_buffer *out = &encoder->columns[XP_COLUMN_RUNS];

	if (!encoder->run_length)
		return;
	xp_put_varint(out, encoder->run_length);
	xp_put_varint(out, encoder->last_sample.cpu);
	xp_put_varint(out, encoder->last_sample.vcpu);
	encoder->run_length = 0;
}

bool xp_sample_encoder_add(struct xp_sample_encoder *encoder, const struct xp_sample *sample,
			   const struct xp_site *site)
{
	struct xp_chunk_header *header = &encoder->header;
	struct xp_sample *last = &encoder->last_sample;

	xp_put_varint(&encoder->columns[XP_COLUMN_INDEXES], take_site(encoder, site));

	xp_put_delta(&encoder->columns[XP_COLUMN_TIMES], sample->time, last->time);
	last->time = sample->time;

	if (sample->cpu != last->cpu || sample->vcpu != last->vcpu) {
		end_run(encoder);
		last->cpu = sample->cpu;
		last->vcpu = sample->vcpu;
	}
	encoder->run_length++;

	header->first_time = header->nr_samples ? MIN(header->first_time, sample->time) : sample->time;
	header->last_time = MAX(header->last_time, sample->time);
	header->nr_samples++;
	if (site->mode == XENOPROF_MODE_IDLE)
		header->nr_idle++;
	return header->nr_samples == XP_MAX_CHUNK_SAMPLES || encoder->stack_bytes > MAX_STACK_BYTES;
}

/* Each chunk must be readable alone, so it refers to nothing in the one before. */
static void begin_chunk(struct xp_sample_encoder *encoder)
{
	encoder->header = (struct xp_chunk_header){0};
	for (size_t i = 0; i < XP_NR_COLUMNS; i++)
		encoder->columns[i].size = 0;
	encoder->nr_earlier_sites += encoder->nr_sites;
	encoder->nr_sites = 0;
	encoder->last_sample.time = 0;
	memset(encoder->last_head, 0, sizeof(encoder->last_head));
	encoder->last_pc = 0;
	encoder->stack_bytes = 0;
	xp_written_callers_clear(&encoder->callers);
	xp_interner_clear(&encoder->heads);
	if (encoder->nr_earlier_sites <= UINT32_MAX - XP_MAX_CHUNK_SAMPLES)
		return;
	encoder->nr_earlier_sites = 0;
	memset(encoder->cache, 0, sizeof(encoder->cache));
}

struct xp_chunk_header xp_sample_encoder_finish(struct xp_sample_encoder *encoder, struct xp_buffer *payload)
{
	struct xp_chunk_header header = encoder->header;

	header.kind = XP_CHUNK_SAMPLES;
	end_run(encoder);
	xp_put_varint(payload, encoder->nr_sites);
	for (size_t i = 0; i < XP_NR_COLUMNS; i++) {
		const struct xp_buffer *column = &encoder->columns[i];

		xp_put_varint(payload, column->size);
		xp_put(payload, column->data, column->size);
		if (column->failed)
			payload->failed = true;
	}
	begin_chunk(encoder);
	return header;
}

void xp_sample_encoder_free(struct xp_sample_encoder *encoder)
{
	for (size_t i = 0; i < XP_NR_COLUMNS; i++)
		xp_buffer_free(&encoder->columns[i]);
	xp_written_callers_free(&encoder->callers);
	xp_interner_free(&encoder->heads);
}
