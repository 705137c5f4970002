// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds a profile's rows up by instruction. */
#include "analysis/annotation_counts.h"

static int compare_listings(const void *left, const void *right, void *context)
{
	const struct xp_annotation_counts *counts = context;
	const uint32_t a = *(const uint32_t *)left;
	const uint32_t b = *(const uint32_t *)right;
	const int order = XP_ORDER(counts->of_listings.items[b], counts->of_listings.items[a]);

	return order ? order : XP_ORDER(a, b);
}

bool xp_count_annotation(struct xp_annotation_counts *counts, const struct xp_annotation *annotation, uint32_t event)
{
	const size_t nr_instructions = annotation->instructions.count;

	if (!xp_resize(&counts->samples, nr_instructions) || !xp_resize(&counts->late, nr_instructions))
		return false;
	if (!xp_resize(&counts->of_listings, annotation->listings.count))
		return false;
	xp_each_row (row, &annotation->profile->rows) {
		const uint32_t code = row->key.of[XP_KEY_CODE];

		if (!code || row->key.of[XP_KEY_EVENT] != event)
			continue;
		counts->samples.items[code - 1] += row->samples;
		counts->late.items[code - 1] += row->late;
		counts->of_listings.items[annotation->instructions.items[code - 1].listing] += row->samples;
	}
	for (uint32_t listing = 0; listing < annotation->listings.count; listing++) {
		uint32_t *slot = counts->of_listings.items[listing] ? xp_push(&counts->order) : NULL;

		if (slot)
			*slot = listing;
	}
	if (counts->order.count)
		qsort_r(counts->order.items, counts->order.count, sizeof(uint32_t), compare_listings, counts);
	return !xp_out_of_memory();
}

struct xp_raw_notice xp_missing_code_notice(const struct xp_annotation *annotation, const struct xp_listing *listing)
{
	return XP_NOTICE(CODE_MISSING, .subject = xp_profile_string(annotation->profile, listing->image),
			 .mode = listing->layer, .cause = listing->is_in_module,
			 .has_domain = listing->layer != XENOPROF_MODE_XEN,
			 .domain = listing->layer != XENOPROF_MODE_XEN ? listing->domain : 0);
}

void xp_check_sources(const struct xp_annotation *annotation, const struct xp_annotation_counts *counts,
		      const struct xp_listing *listing, const struct xp_notifier *notifier)
{
	xp_each (number, &listing->instructions) {
		const struct xp_annotated_line *source = &annotation->instructions.items[*number].source;

		if (!source->path || !counts->samples.items[*number] ||
		    xp_sources_line(&annotation->sources, source->file, source->line))
			continue;

		const char *path = xp_profile_string(annotation->profile, source->path);

		xp_notify(notifier, xp_missing_source_notice(&annotation->sources, source->file, path));
	}
}

void xp_annotation_counts_free(struct xp_annotation_counts *counts)
{
	free(counts->samples.items);
	free(counts->late.items);
	free(counts->of_listings.items);
	free(counts->order.items);
}
