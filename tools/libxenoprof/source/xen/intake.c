// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns each of Xen's records into a sample, with its callers. */
#include "source/xen/intake.h"

enum { MAX_BACKLOG_SIZE = 128 << 20 };

/* The drain of one ring. It remembers the last sample's domain, since most rings hold only one domain's. */
struct drain {
	const struct xp_intake *intake;
	uint32_t domid;
	struct xp_listed_domain *domain;
};

static void emit_at_once(const struct xp_intake *intake, const struct xenoprof_sample *raw,
			 const struct xp_sample *sample, struct xp_site *site)
{
	if (intake->unwinder)
		xp_unwind(intake->unwinder, raw, site);
	xp_name_patch_frames(intake->patch_names, site, intake->sink);
	xp_emit_sample(intake->sink, sample, site);
}

/* The guest's reader finds its task, and the callers in its program. */
static void emit_guests(const struct xp_intake *intake, const struct xenoprof_sample *raw,
			const struct xp_sample *sample, struct xp_site *site)
{
	struct xp_sample_clues clues = {.findings = xp_record_findings(raw)};

	if (intake->unwinder)
		clues.rest = xp_unwind_kernel(intake->unwinder, raw, site);
	xp_name_patch_frames(intake->patch_names, site, intake->sink);
	xp_introspector_take(intake->domains->introspector, sample, site, &clues);
}

static void emit_sample(struct drain *drain, const struct xenoprof_sample *raw)
{
	const struct xp_intake *intake = drain->intake;
	const struct xp_sample sample = {.time = raw->time, .cpu = raw->cpu, .vcpu = raw->record.vcpu};
	const bool introspects = intake->domains && intake->domains->introspector;
	struct xp_site site;

	memset(&site, 0, XP_SITE_HEAD);
	site.domain = intake->domains ? raw->record.domid : intake->self;
	site.mode = raw->record.mode;
	site.event = intake->event_ids[raw->event % XENOPROF_MAX_EVENTS];
	site.page_table = raw->root;
	if (raw->flags & XENOPROF_SAMPLE_NO_ADDRESS)
		site.flags |= XP_NO_ADDRESS;
	if (raw->flags & XENOPROF_SAMPLE_TAGGED) {
		site.flags |= XP_HAS_TASK;
		site.pid = (uint32_t)(raw->tag >> 32);
		site.tid = (uint32_t)raw->tag;
	}
	xp_site_add(&site, site.mode, raw->pc);
	if (intake->late_ticks && site.mode != XENOPROF_MODE_IDLE && !(site.flags & XP_NO_ADDRESS) &&
	    xp_tick_is_late(intake->late_ticks, &site, raw->delay))
		site.flags |= XP_TICK_LATE;
	if (introspects && site.domain != intake->self && site.mode != XENOPROF_MODE_IDLE)
		emit_guests(intake, raw, &sample, &site);
	else
		emit_at_once(intake, raw, &sample, &site);

	if (intake->domains && drain->domid != raw->record.domid) {
		drain->domid = raw->record.domid;
		drain->domain = xp_domain_list_find(intake->domains, raw->record.domid);
	}
	if (drain->domain)
		drain->domain->samples++;
}

static bool lacks_tables(const struct xp_intake *intake, const struct xenoprof_sample *raw)
{
	return intake->unwinder && (raw->flags & XENOPROF_SAMPLE_GUEST) &&
	       xp_unwinder_expects_guest_orc(intake->unwinder, raw->record.domid);
}

static void take_sample(void *context, const struct xenoprof_sample *raw)
{
	struct drain *drain = context;
	const struct xp_intake *intake = drain->intake;

	if (lacks_tables(intake, raw) && intake->backlog->size < MAX_BACKLOG_SIZE)
		xp_put(intake->backlog, raw, raw->record.size);
	else
		emit_sample(drain, raw);
}

void xp_take_backlog(const struct xp_intake *intake, bool all)
{
	struct xp_buffer *backlog = intake->backlog;
	struct drain drain = {.intake = intake, .domid = XP_NONE};
	size_t kept = 0;

	for (size_t at = 0; at < backlog->size;) {
		const struct xenoprof_sample *raw = (const void *)(backlog->data + at);
		const size_t size = raw->record.size;

		if (all || !lacks_tables(intake, raw)) {
			emit_sample(&drain, raw);
		} else {
			memmove(backlog->data + kept, raw, size);
			kept += size;
		}
		at += size;
	}
	backlog->size = kept;
	if (!kept)
		xp_buffer_free(backlog);
}

void xp_take_records(struct xp_ring *ring, const struct xp_intake *intake)
{
	struct drain drain = {.intake = intake, .domid = XP_NONE};

	if (!xp_ring_drain(ring, take_sample, &drain))
		xp_emit_notice(
			intake->sink, XP_NOTICE(RING_CORRUPT, .count = 1),
			"A ring held records that made no sense, and they were dropped: the counts will not add up.");
}
