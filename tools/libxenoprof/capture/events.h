/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events: from the names that users give to the codes that counters take. */
#ifndef XP_CAPTURE_EVENTS_H
#define XP_CAPTURE_EVENTS_H

#include "capture/cpu.h"
#include "capture/event_spec.h"

/* What an event counts, as far as the choice of its period depends on it. */
enum xp_event_kind { XP_EVENT_TIMER, XP_EVENT_CYCLES, XP_EVENT_OTHER };

/* The period is left 0 if the text gives none. */
bool xp_parse_event(const char *text, const struct xp_cpu *cpu, struct xenoprof_event *event, enum xp_event_kind *kind,
		    struct xp_error *error);
/* Linux's id for a portable event's code, which serves on every kind of core. False for any other code. */
bool xp_find_generic_event(const struct xp_cpu *cpu, uint64_t code, uint64_t *id);
/* Refuse an event that one of Xen's counters would miscount. An older extension does not. */
bool xp_check_for_one_counter(const struct xenoprof_event *event, const struct xp_cpu *cpu, struct xp_error *error);
/* Name an event that came through perfmon, which has no names. */
void xp_name_ia64_event(struct xenoprof_event *event);
/* List a CPU's events, and say how to ask for them. */
void xp_write_events(const struct xp_cpu *cpu, FILE *out);

#endif
