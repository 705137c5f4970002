/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events: from their names to Xen's configuration. */
#ifndef XP_EVENTS_H
#define XP_EVENTS_H

#include "capture/sink.h"
#include "source/xen/device.h"

/* cpu.c */
struct xp_cpu {
	char vendor[13], model[49];
	unsigned int family;
	bool is_ia64;
};

struct xp_cpu xp_this_cpu(void);
/* The same, with what Xen says of it. */
struct xp_cpu xp_cpu_of(const struct xenoprof_info *info);
/* Its clock as Linux knows it, or 0. */
uint64_t xp_cpu_khz(void);

/* events.c */
enum xp_event_kind { XP_EVENT_TIMER, XP_EVENT_CYCLES, XP_EVENT_OTHER };

bool xp_wants_default_event(const struct xp_capture_config *options);
/* The period is left 0 if the text gives none. */
bool xp_parse_event(const char *text, const struct xp_cpu *cpu, struct xenoprof_event *event, enum xp_event_kind *kind,
		    struct xp_error *error);
/* For an event that came through perfmon, which has no names. */
void xp_name_ia64_event(struct xenoprof_event *event);

/* perfmon.c */
bool xp_perfmon_load(int device, const struct xenoprof_event *events, uint32_t count, struct xp_error *error);
bool xp_perfmon_switch(int device, bool on, struct xp_error *error);

/* configure.c: choose the source and the periods, and give them to Xen. */
bool xp_configure(int device, const struct xp_cpu *cpu, const struct xp_capture_config *options, struct xp_sink *output,
		  struct xp_error *error);

#endif
