// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts the stacks that are not whole, and finds the main causes. */
#include "analysis/cuts.h"
#include "host/domain_choice.h"

/* A cause has a notice if it is among the largest few, and has this much of all that is cut. */
enum { MAX_CAUSES_SHOWN = 5, MIN_SHOWN_PERCENT = 2, MAX_DOMAINS_SHOWN = 3 };
/* In place of an enum xp_cut. */
enum { REASON_GAP = XP_NR_CUTS };

/* The key of a count. It has no padding. */
struct place {
	uint16_t domain;
	uint8_t part;
	uint8_t why; /* a reason while it is pending, and then a cause */
};

/* One cause in one part, in all domains. */
struct group {
	uint64_t samples;
	uint32_t nr_domains;
	uint8_t part, cause;
	struct {
		uint16_t id;
		uint64_t samples;
	} largest[MAX_DOMAINS_SHOWN];
};

bool xp_lacks_frame_pointers(const struct xp_host *host)
{
	const bool wants_xen_stacks = host->depth && host->source == XP_SOURCE_XEN && !(host->flags & XP_HOST_GUEST);

	return wants_xen_stacks && !(host->flags & XP_HOST_FRAME_POINTERS);
}

struct xp_stack_flaws xp_find_stack_flaws(const struct xp_host *host, const struct xp_site *site)
{
	struct xp_stack_flaws flaws = {
		.is_cut = site->flags & XP_STACK_CUT,
		.cut_part = xp_frame_layer(site, site->nr_frames - 1U),
		.reason = site->cut,
	};

	for (unsigned int i = 1; i < site->nr_frames && !flaws.has_gap; i++) {
		if (site->frames[i])
			continue;
		flaws.gap_part = xp_frame_layer(site, i);
		flaws.has_gap = flaws.gap_part != XENOPROF_MODE_XEN || !xp_lacks_frame_pointers(host);
	}
	return flaws;
}

static void count(struct xp_interner *counts, struct place place, uint64_t samples)
{
	const uint32_t index = xp_intern(counts, &place, sizeof(place));

	if (index != XP_NONE)
		counts->entries.items[index].value += samples;
}

void xp_cuts_add(struct xp_cuts *cuts, uint16_t domain, struct xp_stack_flaws flaws, uint64_t samples)
{
	if (flaws.is_cut)
		count(&cuts->pending, (struct place){.domain = domain, .part = flaws.cut_part, .why = flaws.reason},
		      samples);
	if (flaws.has_gap)
		count(&cuts->pending, (struct place){.domain = domain, .part = flaws.gap_part, .why = REASON_GAP},
		      samples);
	if (flaws.is_cut || flaws.has_gap)
		cuts->total += samples;
}

static enum xp_cut_cause why_not_read(const struct xp_host *host, uint16_t id)
{
	const struct xp_host_domain *domain = xp_host_domain(host, id);

	if (!domain || id == host->domain || domain->role == XENOPROF_ROLE_ACTIVE)
		return XP_CAUSE_NOT_READ;
	return domain->role == XENOPROF_ROLE_UNLISTED ? XP_CAUSE_UNLISTED : XP_CAUSE_PASSIVE;
}

/* For a reason of no tables or of unknown code. */
static enum xp_cut_cause why_no_rule(const struct xp_host *host, struct place place, bool introspects)
{
	const enum xp_cut_cause plain = place.why == XP_CUT_NO_TABLES ? XP_CAUSE_NO_TABLES : XP_CAUSE_UNKNOWN_CODE;

	if (place.domain == host->domain || place.part == XENOPROF_MODE_XEN)
		return plain;
	if (!introspects && place.part == XENOPROF_MODE_KERNEL && !xp_host_kernel(host, place.domain))
		return XP_CAUSE_NO_IMAGE;
	if (!introspects)
		return XP_CAUSE_NO_INTROSPECTION;
	if (place.part == XENOPROF_MODE_KERNEL || place.why != XP_CUT_NO_TABLES)
		return plain;
	/* Files help only where it is known what is mapped. */
	if (!xp_was_introspected(&host->snapshots, place.domain))
		return plain;

	enum xp_choice choice;

	return xp_guest_root_of(host, place.domain, &choice) ? plain : XP_CAUSE_NO_GUEST_ROOT;
}

static enum xp_cut_cause cause_of(const struct xp_host *host, struct place place, bool introspects)
{
	switch (place.why) {
	case XP_CUT_TOO_DEEP:
		return host->depth < XP_MAX_DEPTH ? XP_CAUSE_DEPTH : XP_CAUSE_DEPTH_LIMIT;
	case XP_CUT_NOT_READ:
		return why_not_read(host, place.domain);
	case XP_CUT_NO_TABLES:
	case XP_CUT_UNKNOWN_CODE:
		return why_no_rule(host, place, introspects);
	case XP_CUT_UNREADABLE:
		return XP_CAUSE_UNREADABLE;
	case XP_CUT_BAD_RULE:
		return XP_CAUSE_BAD_RULE;
	case XP_CUT_32BIT:
		return XP_CAUSE_32BIT;
	case XP_CUT_NO_REGISTERS:
		return XP_CAUSE_NO_REGISTERS;
	case REASON_GAP:
		if (place.part != XENOPROF_MODE_XEN)
			return XP_CAUSE_UNEXPLAINED;
		return host->flags & XP_HOST_GUEST ? XP_CAUSE_XEN_HIDDEN : XP_CAUSE_XEN_GAP;
	default:
		return XP_CAUSE_UNEXPLAINED;
	}
}

void xp_cuts_end_recording(struct xp_cuts *cuts, const struct xp_host *host)
{
	const bool introspects = cuts->pending.entries.count && xp_host_introspects(host);

	for (uint32_t i = 0; i < cuts->pending.entries.count; i++) {
		struct place place = *(const struct place *)xp_interned_key(&cuts->pending, i);

		place.why = (uint8_t)cause_of(host, place, introspects);
		count(&cuts->causes, place, cuts->pending.entries.items[i].value);
	}
	xp_interner_clear(&cuts->pending);
}

/* Among equals the lower id comes first, so that the order does not depend on that of the samples. */
static void add_to_group(struct group *group, uint16_t id, uint64_t samples)
{
	size_t at = MIN(group->nr_domains, MAX_DOMAINS_SHOWN);

	group->samples += samples;
	group->nr_domains++;
	for (; at; at--) {
		const __auto_type before = group->largest[at - 1];

		if (before.samples > samples || (before.samples == samples && before.id < id))
			break;
		if (at < MAX_DOMAINS_SHOWN)
			group->largest[at] = before;
	}
	if (at < MAX_DOMAINS_SHOWN) {
		group->largest[at].id = id;
		group->largest[at].samples = samples;
	}
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left;
	const struct group *b = right;

	if (a->samples != b->samples)
		return XP_ORDER(b->samples, a->samples);
	return a->cause != b->cause ? XP_ORDER(a->cause, b->cause) : XP_ORDER(a->part, b->part);
}

static void notify_group(const struct group *group, uint64_t nr_stacks, const struct xp_notifier *notifier)
{
	const uint32_t nr_shown = MIN(group->nr_domains, MAX_DOMAINS_SHOWN);
	struct xp_buffer domains = {0};

	for (uint32_t i = 0; i < nr_shown; i++)
		xp_put_format(&domains, "%s%u", i ? ", " : "", group->largest[i].id);
	if (group->nr_domains > nr_shown)
		xp_put_format(&domains, " and %u more", group->nr_domains - nr_shown);
	xp_notify(notifier,
		  XP_NOTICE(STACKS_CUT, .subject = xp_buffer_text(&domains), .has_domain = group->nr_domains == 1,
			    .domain = group->largest[0].id, .count = group->samples, .total = nr_stacks,
			    .cause = group->cause, .mode = group->part));
	xp_buffer_free(&domains);
}

void xp_cuts_notify(const struct xp_cuts *cuts, uint64_t nr_stacks, const struct xp_notifier *notifier)
{
	struct group groups[XP_NR_CAUSES * XENOPROF_MODE_IDLE] = {0};

	if (!cuts->total)
		return;
	for (uint32_t i = 0; i < cuts->causes.entries.count; i++) {
		const struct place *place = xp_interned_key(&cuts->causes, i);
		struct group *group = &groups[place->why * XENOPROF_MODE_IDLE + place->part];

		group->part = place->part;
		group->cause = place->why;
		add_to_group(group, place->domain, cuts->causes.entries.items[i].value);
	}
	qsort(groups, XP_COUNT(groups), sizeof(*groups), compare_groups);

	xp_notify(notifier, XP_NOTICE(STACKS_CUT, .count = cuts->total, .total = nr_stacks));
	for (size_t i = 0; i < MAX_CAUSES_SHOWN; i++)
		if (xp_percent(groups[i].samples, cuts->total) >= MIN_SHOWN_PERCENT)
			notify_group(&groups[i], nr_stacks, notifier);
}

void xp_cuts_free(struct xp_cuts *cuts)
{
	xp_interner_free(&cuts->pending);
	xp_interner_free(&cuts->causes);
}
