// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the payload of a chunk of samples, which may be hostile. sample_encoder.c is its counterpart. */
#include "recording/batch.h"

/* Cut the next column off the payload. */
static struct xp_cursor take_column(struct xp_cursor *payload)
{
	const uint64_t size = xp_get_varint(payload);
	const uint8_t *start = payload->at;

	if (payload->failed || size > (uint64_t)(payload->end - start))
		return (struct xp_cursor){.at = start, .end = start, .failed = true};
	payload->at += size;
	return (struct xp_cursor){.at = start, .end = payload->at};
}

static void read_head(struct xp_cursor *in, struct xp_site *site)
{
	site->domain = (uint16_t)xp_get_bounded(in, XP_MAX_DOMAIN);
	site->mode = xp_get_bounded(in, XENOPROF_MODE_IDLE);
	site->event = (uint8_t)xp_get_bounded(in, XP_MAX_EVENTS - 1);

	const uint64_t flags = xp_get_varint(in);

	site->flags = (uint8_t)flags;
	site->cut = flags >> XP_CUT_SHIFT < XP_NR_CUTS ? flags >> XP_CUT_SHIFT : XP_CUT_UNEXPLAINED;
	site->pid = (uint32_t)xp_get_bounded(in, UINT32_MAX);
	site->tid = (uint32_t)xp_get_bounded(in, UINT32_MAX);
	site->page_table = xp_get_varint(in);
	site->nr_frames = (uint8_t)xp_get_bounded(in, XP_MAX_FRAMES);
	site->nr_xen = (uint8_t)xp_get_bounded(in, site->nr_frames);
	site->nr_kernel = (uint8_t)xp_get_bounded(in, site->nr_frames - site->nr_xen);
}

static void read_callers(struct xp_cursor *in, const struct xp_batch *batch, uint32_t index, struct xp_site *site)
{
	const uint32_t earlier_number = (uint32_t)xp_get_bounded(in, index);

	if (!earlier_number) {
		if (batch->skips_callers)
			xp_skip_varints(in, site->nr_frames - 1U);
		else
			xp_get_deltas(in, site->frames[0], site->frames + 1, site->nr_frames - 1U);
		return;
	}

	const struct xp_site *earlier = xp_batch_site(batch, earlier_number - 1);

	if (earlier->nr_frames != site->nr_frames)
		in->failed = true;
	else if (!batch->skips_callers)
		memcpy(site->frames + 1, earlier->frames + 1, xp_callers_size(site));
}

static bool read_sites(struct xp_cursor in, struct xp_batch *batch)
{
	/* A site takes its head from the one before unless it has its own, and its PC is a delta. */
	struct xp_site last = {0};
	struct xp_buffer *sites = &batch->sites;

	sites->size = 0;
	for (uint32_t index = 0; index < batch->offsets.count; index++) {
		const bool has_head = xp_get_bounded(&in, 1);

		if (has_head)
			read_head(&in, &last);
		if (in.failed || !last.nr_frames)
			return false;
		last.frames[0] = xp_get_delta(&in, last.frames[0]);

		/* Room for the most frames, so that even the last site lies in memory as large as its type. */
		if (sites->capacity - sites->size <= sizeof(last) && !xp_buffer_reserve(sites, sizeof(last)))
			return false;

		struct xp_site *site = (void *)(sites->data + sites->size);

		memcpy(site, &last, XP_SITE_HEAD);
		site->frames[0] = last.frames[0];
		if (last.nr_frames > 1)
			read_callers(&in, batch, index, site);
		batch->offsets.items[index] = (uint32_t)sites->size;
		sites->size += batch->skips_callers ? XP_SITE_HEAD + sizeof(*site->frames) : xp_site_size(&last);
	}
	return !in.failed;
}

/* A cursor that has failed gives zeros, so the columns need checking only at the end. */
static bool read_samples(struct xp_cursor indexes, struct xp_cursor runs, struct xp_cursor times,
			 struct xp_batch *batch)
{
	const struct xp_sample *end = batch->samples.items + batch->samples.count;
	struct xp_sample next = {0};
	uint64_t nr_sites_used = 0;
	uint64_t left_in_run = 0;
	uint64_t first_time = XP_FOREVER;
	uint64_t last_time = 0;

	for (struct xp_sample *sample = batch->samples.items; sample < end; sample++) {
		/* Sites are numbered from 1, and 0 means the first that no sample has used yet. */
		const uint64_t site_number = xp_get_bounded(&indexes, nr_sites_used);
		const uint64_t is_new = !site_number;

		/* With no branch, since none could be predicted. */
		nr_sites_used += is_new;
		next.site = (uint32_t)((site_number | (nr_sites_used & -is_new)) - 1);

		if (!left_in_run) {
			left_in_run = xp_get_varint(&runs);
			next.cpu = (uint16_t)xp_get_bounded(&runs, UINT16_MAX);
			next.vcpu = (uint16_t)xp_get_bounded(&runs, UINT16_MAX);
		}
		left_in_run--;

		next.time = xp_get_delta(&times, next.time);
		first_time = MIN(first_time, next.time);
		last_time = MAX(last_time, next.time);
		*sample = next;
	}
	batch->first_time = first_time;
	batch->last_time = last_time;

	if (indexes.failed || runs.failed || times.failed)
		return false;
	return nr_sites_used == batch->offsets.count && !left_in_run;
}

bool xp_batch_decode(struct xp_batch *batch, struct xp_cursor payload, uint32_t nr_samples)
{
	const uint64_t nr_sites = xp_get_bounded(&payload, nr_samples);
	const struct xp_cursor sites = take_column(&payload);
	const struct xp_cursor indexes = take_column(&payload);
	const struct xp_cursor runs = take_column(&payload);
	const struct xp_cursor times = take_column(&payload);

	if (!nr_sites)
		return false;
	if (!xp_resize(&batch->offsets, nr_sites))
		return false;
	if (!xp_resize(&batch->samples, nr_samples))
		return false;
	if (!read_sites(sites, batch))
		return false;
	return read_samples(indexes, runs, times, batch);
}

void xp_batch_free(struct xp_batch *batch)
{
	free(batch->samples.items);
	free(batch->offsets.items);
	xp_buffer_free(&batch->sites);
}
