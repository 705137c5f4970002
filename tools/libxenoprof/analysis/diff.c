// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches the rows of two profiles by their names. */
#include <math.h>

#include "analysis/diff.h"

/* Beyond this ratio, two durations are not the same. */
#define DURATION_TOLERANCE 1.2
/* With fewer, even a change of 30 points is noise. */
enum { MIN_BUSY_SAMPLES = 50 };

/* The state of one comparison. */
struct matcher {
	struct xp_diff *diff;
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

uint64_t xp_change_ns(const struct xp_change *change, enum xp_side side)
{
	return (uint64_t)MIN((double)change->samples[side] * change->sample_ns[side], (double)(INT64_MAX / 2));
}

/* Each count of samples is taken to vary as a Poisson count does. */
bool xp_change_of_time_is_noise(const struct xp_change *change)
{
	const double before = (double)xp_change_ns(change, XP_BEFORE);
	const double after = (double)xp_change_ns(change, XP_AFTER);
	const double variance = (before + after) / 2 * (change->sample_ns[XP_BEFORE] + change->sample_ns[XP_AFTER]);

	return fabs(after - before) <= XP_NOISE_LIMIT * sqrt(variance);
}

uint32_t xp_event_to_compare(const struct xp_profile *profile, const char *name)
{
	for (uint32_t i = 0; i < profile->events.count; i++)
		if (profile->events.count == 1 || !strcmp(profile->events.items[i].event.name, name))
			return i;
	return XP_NONE;
}

/* Append the value of a key in a form that means the same in both profiles: a name, or else a number. */
static void put_identity(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row *row,
			 enum xp_key key)
{
	const uint32_t *of = row->key.of;
	const char *name = "";
	uint64_t number = 0;

	switch (key) {
	case XP_KEY_SERVED:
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
	case XP_KEY_ADDRESS:
		number = xp_row_address(profile, row);
		break;
	case XP_KEY_HYPERCALL:
		name = xp_row_hypercall(profile, row);
		number = of[key];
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

/* What all rows of one event have in common. */
static struct xp_change totals_of(const struct xp_diff *diff, const char *event)
{
	struct xp_change totals = {0};

	for (enum xp_side side = XP_BEFORE; side < XP_NR_SIDES; side++) {
		const struct xp_profile *profile = diff->profiles[side];
		const uint32_t index = xp_event_to_compare(profile, event);

		if (index == XP_NONE)
			continue;
		totals.busy[side] = profile->events.items[index].busy;
		totals.sample_ns[side] = xp_sample_ns(profile, index);
	}
	return totals;
}

static bool add_event(struct matcher *matcher, enum xp_side side, size_t first, size_t count)
{
	const struct xp_profile *profile = matcher->diff->profiles[side];
	const struct xp_change totals =
		totals_of(matcher->diff, profile->events.items[xp_event_at(profile, first)].event.name);
	size_t index = first;

	if (xp_change_has_times(&totals))
		matcher->diff->has_times = true;
	xp_each_row_in (row, &profile->rows, first, count) {
		struct xp_change *change = change_of(matcher, profile, row);

		if (!change)
			return false;
		change->profile = profile;
		change->row = index++;
		change->samples[side] += row->samples;
		memcpy(change->busy, totals.busy, sizeof(totals.busy));
		memcpy(change->sample_ns, totals.sample_ns, sizeof(totals.sample_ns));
	}
	return true;
}

static bool add_side(struct matcher *matcher, enum xp_side side)
{
	const struct xp_profile *profile = matcher->diff->profiles[side];

	for (size_t event = 0; event < profile->events.count; event++)
		matcher->diff->busy[side] += profile->events.items[event].busy;
	for (size_t first = 0; first < profile->rows.count;) {
		const size_t count = xp_profile_event_rows(profile, first);

		if (!add_event(matcher, side, first, count))
			return false;
		first += count;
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

/* A text that one side lacks is no difference. */
static void check_same(const struct xp_notifier *notifier, enum xp_notice_kind kind, const char *before,
		       const char *after)
{
	if (*before && *after && strcmp(before, after) != 0)
		xp_notify(notifier, (struct xp_raw_notice){.kind = kind, .expected = before, .found = after});
}

static void check_comparable(const struct xp_diff *diff, const struct xp_notifier *notifier)
{
	const struct xp_profile *before = diff->profiles[XP_BEFORE];
	const struct xp_profile *after = diff->profiles[XP_AFTER];
	const double shorter = (double)MIN(before->shown_ns, after->shown_ns);
	const double longer = (double)MAX(before->shown_ns, after->shown_ns);

	check_same(notifier, XP_NOTICE_EVENTS_DIFFER, first_event(before), first_event(after));
	check_same(notifier, XP_NOTICE_SOURCES_DIFFER, xp_profile_string(before, before->source_name),
		   xp_profile_string(after, after->source_name));
	for (enum xp_side side = XP_BEFORE; side < XP_NR_SIDES; side++)
		if (diff->busy[side] && diff->busy[side] < MIN_BUSY_SAMPLES)
			xp_notify(notifier,
				  XP_NOTICE(TOO_FEW_TO_COMPARE, .count = diff->busy[side], .input = diff->names[side]));
	if (!diff->has_times)
		return;
	check_same(notifier, XP_NOTICE_CPUS_DIFFER, xp_profile_string(before, before->cpu_model),
		   xp_profile_string(after, after->cpu_model));
	if (longer > DURATION_TOLERANCE * shorter)
		xp_notify(notifier, XP_NOTICE(DURATIONS_DIFFER, .total = before->shown_ns, .count = after->shown_ns));
}

bool xp_diff_profiles(struct xp_diff *diff, const struct xp_notifier *notifier)
{
	struct matcher matcher = {.diff = diff};
	bool ok = true;

	for (enum xp_side side = XP_BEFORE; ok && side < XP_NR_SIDES; side++)
		ok = add_side(&matcher, side);
	xp_interner_free(&matcher.identities);
	xp_buffer_free(&matcher.identity);
	if (!ok)
		return false;

	xp_sort(&diff->changes, compare_changes);
	xp_compare_settings(&diff->settings, diff->profiles[XP_BEFORE], diff->profiles[XP_AFTER]);
	check_comparable(diff, notifier);
	return true;
}

void xp_diff_free(struct xp_diff *diff)
{
	free(diff->changes.items);
	xp_setting_changes_free(&diff->settings);
}
