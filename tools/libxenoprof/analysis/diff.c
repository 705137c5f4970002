// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches the rows of two profiles by their names. */
#include <math.h>

#include "analysis/diff.h"

/* The state of one comparison. */
struct matcher {
	struct xp_diff *diff;
	const struct xp_profile *profiles[XP_NR_SIDES];
	struct xp_interner identities; /* numbered as the changes are */
	struct xp_buffer identity;
};

double xp_change_percent(const struct xp_change *change, enum xp_side side)
{
	return xp_percent(change->samples[side], change->busy[side]);
}

double xp_change_points(const struct xp_change *change)
{
	return xp_change_percent(change, XP_AFTER) - xp_change_percent(change, XP_BEFORE);
}

/* By the z-test of two proportions. */
bool xp_change_is_noise(const struct xp_change *change)
{
	if (!change->busy[XP_BEFORE] || !change->busy[XP_AFTER])
		return true;

	const double before = (double)change->busy[XP_BEFORE];
	const double after = (double)change->busy[XP_AFTER];
	const double pooled = (double)(change->samples[XP_BEFORE] + change->samples[XP_AFTER]) / (before + after);
	const double standard_error = sqrt(pooled * (1 - pooled) * (1 / before + 1 / after));

	return fabs(xp_change_points(change)) / 100 <= XP_NOISE_LIMIT * standard_error;
}

/* A profile's only event is compared with whichever the other has. */
static uint64_t busy_of(const struct xp_profile *profile, const char *event)
{
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct xp_profile_event *item = &profile->events.items[i];

		if (profile->events.count == 1 || !strcmp(item->event.name, event))
			return item->busy;
	}
	return 0;
}

/* Append the value of a key in a form that means the same in both profiles: a name, or else a number. */
static void put_identity(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row *row,
			 enum xp_key key)
{
	const uint32_t *of = row->key.of;
	const char *name = "";
	uint64_t number = 0;

	switch (key) {
	case XP_KEY_DOMAIN: /* by its name, since a reboot changes its id */
		name = xp_profile_domain_name(profile, of[key]);
		number = of[key];
		break;
	case XP_KEY_VCPU:
	case XP_KEY_CPU:
	case XP_KEY_MODE:
	case XP_KEY_PID:
	case XP_KEY_TID:
		number = of[key];
		break;
	case XP_KEY_EVENT:
		name = xp_row_event(profile, row)->event.name;
		break;
	case XP_KEY_IMAGE:
		name = xp_profile_string(profile, of[key]);
		number = of[XP_KEY_MODE];
		break;
	case XP_KEY_SYMBOL:
		name = xp_profile_string(profile, of[key]);
		number = of[XP_KEY_PLACE] ? xp_profile_place(profile, of[XP_KEY_PLACE])->address : 0;
		break;
	default:
		name = xp_profile_string(profile, of[key]);
	}
	xp_put_string(out, name);
	if (!*name)
		xp_put(out, &number, sizeof(number));
}

/* NULL if out of memory. */
static struct xp_change *change_of(struct matcher *matcher, const struct xp_profile *profile, const struct xp_row *row)
{
	struct xp_diff *diff = matcher->diff;

	matcher->identity.size = 0;
	for (unsigned int i = 0; i < diff->keys.count; i++)
		put_identity(&matcher->identity, profile, row, diff->keys.items[i]);
	if (matcher->identity.failed)
		return NULL;

	const uint32_t index = xp_intern(&matcher->identities, matcher->identity.data, matcher->identity.size);

	if (index == XP_NONE)
		return NULL;
	return index < diff->changes.count ? &diff->changes.items[index] : xp_push(&diff->changes);
}

static bool add_side(struct matcher *matcher, enum xp_side side)
{
	const struct xp_profile *profile = matcher->profiles[side];

	for (size_t i = 0; i < profile->events.count; i++)
		matcher->diff->busy[side] += profile->events.items[i].busy;
	xp_each (row, &profile->rows) {
		const char *event = xp_row_event(profile, row)->event.name;
		struct xp_change *change = change_of(matcher, profile, row);

		if (!change)
			return false;
		change->profile = profile;
		change->row = row;
		change->samples[side] += row->samples;
		change->busy[XP_BEFORE] = busy_of(matcher->profiles[XP_BEFORE], event);
		change->busy[XP_AFTER] = busy_of(matcher->profiles[XP_AFTER], event);
	}
	return true;
}

/* Among equal changes, rows that are gone come first, and then each profile's own order holds. */
static int compare_changes(const void *left, const void *right)
{
	const struct xp_change *a = left;
	const struct xp_change *b = right;
	const int order = XP_ORDER(fabs(xp_change_points(b)), fabs(xp_change_points(a)));

	if (order)
		return order;
	if (a->profile != b->profile)
		return XP_ORDER(a->samples[XP_AFTER], b->samples[XP_AFTER]);
	return XP_ORDER(a->row, b->row);
}

static const char *first_event(const struct xp_profile *profile)
{
	return profile->events.count ? profile->events.items[0].event.name : "";
}

bool xp_diff_profiles(struct xp_diff *diff, const struct xp_profile *before, const struct xp_profile *after,
		      const struct xp_notifier *notifier)
{
	struct matcher matcher = {.diff = diff, .profiles = {[XP_BEFORE] = before, [XP_AFTER] = after}};
	bool ok = true;

	for (enum xp_side side = XP_BEFORE; ok && side < XP_NR_SIDES; side++)
		ok = add_side(&matcher, side);
	xp_interner_free(&matcher.identities);
	xp_buffer_free(&matcher.identity);
	if (!ok)
		return false;

	xp_sort(&diff->changes, compare_changes);
	if (strcmp(first_event(before), first_event(after)) != 0)
		xp_notify(notifier,
			  XP_NOTICE(EVENTS_DIFFER, .expected = first_event(before), .found = first_event(after)));
	return true;
}

void xp_diff_free(struct xp_diff *diff)
{
	free(diff->changes.items);
}
