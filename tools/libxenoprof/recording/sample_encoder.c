// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes samples into the columns of a chunk. Every sample passes through here. batch.c is its counterpart. */
#include "recording/sample_encoder.h"

/* A chunk ends early once its distinct stacks take this much memory. */
enum { MAX_STACK_BYTES = 4 << 20 };

/* The number of the first site that had this key. If none had, it returns 0, and gives the key to the next site. */
static uint64_t find_or_claim(const struct xp_sample_encoder *encoder, struct xp_interner *known, const void *key,
			      size_t size)
{
	const uint32_t index = xp_intern(known, key, size);

	if (index == XP_NONE)
		return 0;

	uint64_t *number = &known->entries.items[index].value;

	if (*number)
		return *number;
	*number = encoder->nr_sites + 1;
	return 0;
}

static bool has_current_head(const struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	if (encoder->head >= encoder->heads.entries.count)
		return false;
	return !memcmp(xp_interned_key(&encoder->heads, encoder->head), site, XP_SITE_HEAD);
}

/* The same as find_or_claim(), for a site with no callers. */
static uint64_t find_or_claim_cached(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	if (!has_current_head(encoder, site)) {
		encoder->head = xp_intern(&encoder->heads, site, XP_SITE_HEAD);
		if (encoder->head == XP_NONE)
			return 0;
	}

	const uint64_t pc = site->frames[0];
	const uint64_t hash = (pc ^ (uint64_t)encoder->head << 32) * XP_HASH_FACTOR;
	struct xp_cached_site *cached = &encoder->cache[hash >> (64 - XP_SITE_CACHE_BITS)];

	if (cached->number && cached->pc == pc && cached->head == encoder->head)
		return cached->number;
	*cached = (struct xp_cached_site){.pc = pc, .head = encoder->head, .number = encoder->nr_sites + 1};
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

static void put_callers(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	struct xp_buffer *out = &encoder->columns[XP_COLUMN_SITES];
	const uint64_t earlier = find_or_claim(encoder, &encoder->callers, site->frames + 1, xp_callers_size(site));

	xp_put_varint(out, earlier);
	if (earlier)
		return;
	for (unsigned int i = 1; i < site->nr_frames; i++)
		xp_put_delta(out, site->frames[i], site->frames[i - 1]);
}

static void put_site(struct xp_sample_encoder *encoder, const struct xp_site *site)
{
	struct xp_buffer *out = &encoder->columns[XP_COLUMN_SITES];
	const bool has_new_head = memcmp(encoder->last_head, site, XP_SITE_HEAD) != 0;

	xp_put_varint(out, has_new_head);
	if (has_new_head)
		put_head(encoder, site);
	xp_put_delta(out, site->frames[0], encoder->last_pc);
	encoder->last_pc = site->frames[0];
	if (site->nr_frames > 1)
		put_callers(encoder, site);
	encoder->nr_sites++;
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
	uint64_t site_number;

	if (site->nr_frames == 1)
		site_number = find_or_claim_cached(encoder, site);
	else
		site_number = find_or_claim(encoder, &encoder->stacks, site, xp_site_size(site));
	if (!site_number)
		put_site(encoder, site);
	xp_put_varint(&encoder->columns[XP_COLUMN_INDEXES], site_number);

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
	return header->nr_samples == XP_MAX_CHUNK_SAMPLES || encoder->stacks.keys.size > MAX_STACK_BYTES;
}

/* Each chunk must be readable alone, so it refers to nothing in the one before. */
static void begin_chunk(struct xp_sample_encoder *encoder)
{
	encoder->header = (struct xp_chunk_header){0};
	for (size_t i = 0; i < XP_NR_COLUMNS; i++)
		encoder->columns[i].size = 0;
	encoder->nr_sites = 0;
	encoder->last_sample.time = 0;
	memset(encoder->last_head, 0, sizeof(encoder->last_head));
	encoder->last_pc = 0;
	xp_interner_clear(&encoder->stacks);
	xp_interner_clear(&encoder->callers);
	xp_interner_clear(&encoder->heads);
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
	xp_interner_free(&encoder->stacks);
	xp_interner_free(&encoder->callers);
	xp_interner_free(&encoder->heads);
}
