/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds the frames that a walk finds to a site. */
#ifndef XP_UNWIND_FRAMES_H
#define XP_UNWIND_FRAMES_H

#include "arch/arch.h"
#include "recording/site.h"

/* These two are false, with the site cut short, if it has that many callers already. */
static inline bool xp_add_caller(unsigned int depth, unsigned int layer, uint64_t address, struct xp_site *site)
{
	if (site->nr_frames > depth) {
		xp_site_cut(site, XP_CUT_TOO_DEEP);
		return false;
	}
	xp_site_add(site, layer, address);
	return true;
}

/* Readers take every caller for a return address, so an interrupted PC is stored as if it were one. */
static inline bool xp_add_frame(const struct xp_arch *arch, unsigned int depth, unsigned int layer,
				const struct xp_registers *registers, struct xp_site *site)
{
	return xp_add_caller(depth, layer, xp_call_site(arch, registers) + arch->call_site_offset, site);
}

#endif
