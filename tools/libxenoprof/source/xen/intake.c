// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/xen/intake.h"

struct taking {
	const struct xp_intake *intake;
	uint32_t domid; /* of the last sample, since most rings hold only one domain's */
	struct xp_member *member;
};

static void take_sample(void *context, const struct xenoprof_sample *raw)
{
	struct taking *taking = context;
	const struct xp_intake *intake = taking->intake;
	const struct xp_sample sample = {.time = raw->time, .cpu = raw->cpu, .vcpu = raw->record.vcpu};
	struct xp_site site;

	memset(&site, 0, XP_SITE_HEAD);
	site.domain = intake->roster ? raw->record.domid : intake->self;
	site.mode = raw->record.mode;
	site.event = intake->events[raw->event % XENOPROF_MAX_EVENTS];
	site.page_table = raw->root;
	if (raw->flags & XENOPROF_SAMPLE_NO_ADDRESS)
		site.flags |= XP_NO_ADDRESS;
	if (raw->flags & XENOPROF_SAMPLE_TAGGED) {
		site.flags |= XP_HAS_TASK;
		site.pid = (uint32_t)(raw->tag >> 32);
		site.tid = (uint32_t)raw->tag;
	}
	xp_site_add(&site, site.mode, raw->pc);
	if (intake->unwinder)
		xp_unwind(intake->unwinder, raw, &site);
	xp_emit_sample(intake->output, &sample, &site);

	if (intake->roster && taking->domid != raw->record.domid) {
		taking->domid = raw->record.domid;
		taking->member = xp_roster_member(intake->roster, raw->record.domid);
	}
	if (taking->member)
		taking->member->samples++;
}

void xp_take_records(struct xp_ring *ring, const struct xp_intake *intake)
{
	if (!xp_ring_drain(ring, take_sample, &(struct taking){intake, XP_NONE, NULL}))
		xp_emit_notice(
			intake->output, XP_NOTICE(OTHER),
			"A ring held records that made no sense, and they were dropped: the counts will not add up.");
}
