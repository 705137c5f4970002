/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of a sample's record in a ring of Xen's. Its head, with Xen's frames, is known to be whole. */
#ifndef XP_UNWIND_RECORD_H
#define XP_UNWIND_RECORD_H

#include "base/base.h"
#include "xenoprof_abi.h"

static inline size_t xp_findings_size(const struct xenoprof_findings *findings)
{
	return sizeof(*findings) + findings->nr_words * sizeof(uint64_t) +
	       findings->nr_pages * sizeof(struct xenoprof_code_page);
}

static inline const struct xenoprof_code_page *xp_code_pages(const struct xenoprof_findings *findings)
{
	return (const void *)((const uint64_t *)(findings + 1) + findings->nr_words);
}

static inline size_t xp_record_head_size(const struct xenoprof_sample *raw)
{
	return sizeof(*raw) + raw->nr_frames * sizeof(uint64_t);
}

/* These two give NULL if the record does not hold that part. */
static inline const struct xenoprof_findings *xp_record_findings(const struct xenoprof_sample *raw)
{
	const size_t left = raw->record.size - xp_record_head_size(raw);
	const struct xenoprof_findings *findings = (const void *)((const uint8_t *)raw + xp_record_head_size(raw));

	if (!(raw->flags & XENOPROF_SAMPLE_FINDINGS) || left < sizeof(*findings))
		return NULL;
	return xp_findings_size(findings) <= left ? findings : NULL;
}

static inline const struct xenoprof_guest_state *xp_record_guest_state(const struct xenoprof_sample *raw)
{
	const struct xenoprof_findings *findings = xp_record_findings(raw);
	const size_t at = xp_record_head_size(raw) + (findings ? xp_findings_size(findings) : 0);

	if (!(raw->flags & XENOPROF_SAMPLE_GUEST) || at + sizeof(struct xenoprof_guest_state) > raw->record.size)
		return NULL;
	return (const void *)((const uint8_t *)raw + at);
}

#endif
