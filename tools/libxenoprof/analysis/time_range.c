// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses a range of time, and finds the day of a time that has none. */
#include <ctype.h>
#include <time.h>

#include "analysis/time_range.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MAX_BOUND_SIZE = 64 };
/* In struct tm's years. Later ones overflow a count of nanoseconds. */
enum { FIRST_YEAR = 70, LAST_YEAR = 300 };

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t");
}

/* "HH:MM[:SS[.FRACTION]]". These three return what follows, or NULL. */
static const char *parse_time_of_day(const char *text, uint64_t *ns)
{
	struct tm fields = {0};
	const char *rest = strptime(text, "%H:%M", &fields);

	if (rest && *rest == ':')
		rest = strptime(rest, ":%S", &fields);
	if (!rest)
		return NULL;
	*ns = (uint64_t)(fields.tm_hour * HOUR + fields.tm_min * MINUTE + fields.tm_sec) * XP_NS_PER_SECOND;
	if (*rest != '.')
		return rest;

	uint64_t unit = XP_NS_PER_SECOND;

	for (rest++; isdigit((unsigned char)*rest); rest++) {
		unit /= 10;
		*ns += (uint64_t)(*rest - '0') * unit;
	}
	return rest;
}

/* "", "Z", "UTC", "+02", "+0200" or "+02:00". */
static const char *parse_zone(const char *text, struct xp_bound *bound)
{
	struct tm fields = {0};

	text = skip_spaces(text);
	if (!*text)
		return text;
	bound->has_zone = true;
	if (!strncasecmp(text, "UTC", strlen("UTC")))
		return text + strlen("UTC");
	if (toupper((unsigned char)*text) == 'Z')
		return text + 1;
	text = strptime(text, "%z", &fields);
	bound->zone = fields.tm_gmtoff;
	return text;
}

/* "YYYY-MM-DD", if there is such a day. */
static const char *parse_day(const char *text, struct tm *day)
{
	const char *rest = strptime(text, "%Y-%m-%d", day);
	struct tm checked = *day;

	if (!rest || day->tm_year < FIRST_YEAR || day->tm_year > LAST_YEAR)
		return NULL;
	timegm(&checked);
	return checked.tm_mday == day->tm_mday ? rest : NULL;
}

/* The Unix time of a time of day on that day. */
static uint64_t on_day(const struct xp_bound *bound, const struct tm *day)
{
	const int seconds = (int)(bound->ns / XP_NS_PER_SECOND);
	struct tm fields = {
		.tm_year = day->tm_year,
		.tm_mon = day->tm_mon,
		.tm_mday = day->tm_mday,
		.tm_hour = seconds / HOUR,
		.tm_min = seconds % HOUR / MINUTE,
		.tm_sec = seconds % MINUTE,
		.tm_isdst = -1,
	};
	const time_t time = bound->has_zone ? timegm(&fields) - bound->zone : mktime(&fields);

	return (uint64_t)MAX(time, 0) * XP_NS_PER_SECOND + bound->ns % XP_NS_PER_SECOND;
}

static bool parse_bound(const char *text, struct xp_bound *bound)
{
	struct tm day = {0};

	*bound = (struct xp_bound){.kind = *text ? XP_BOUND_ELAPSED : XP_BOUND_OPEN};
	if (!*text || xp_parse_seconds(text, &bound->ns))
		return true;

	const char *after_day = parse_day(text, &day);
	const char *rest = after_day ? after_day : text;

	if (after_day && (toupper((unsigned char)*rest) == 'T' || *rest == ' '))
		rest++;
	if (!after_day || *rest)
		rest = parse_time_of_day(rest, &bound->ns);
	if (rest)
		rest = parse_zone(rest, bound);
	if (!rest || *rest)
		return false;

	bound->kind = after_day ? XP_BOUND_DATE : XP_BOUND_TIME_OF_DAY;
	if (after_day)
		bound->ns = on_day(bound, &day);
	return true;
}

static bool parse_trimmed(const char *text, size_t length, struct xp_bound *bound)
{
	char copy[MAX_BOUND_SIZE];

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	if (length >= sizeof(copy))
		return false;
	snprintf(copy, sizeof(copy), "%.*s", (int)length, text);
	return parse_bound(skip_spaces(copy), bound);
}

/* The Unix time of a time of day, so many days after the one that has this moment. */
static uint64_t near(const struct xp_bound *bound, uint64_t unix_ns, int days)
{
	const time_t seconds = (time_t)(unix_ns / XP_NS_PER_SECOND) + bound->zone;
	struct tm day = {0};

	if (bound->has_zone)
		gmtime_r(&seconds, &day);
	else
		localtime_r(&seconds, &day);
	day.tm_mday += days;
	return on_day(bound, &day);
}

static uint64_t first_after(const struct xp_bound *bound, uint64_t unix_ns)
{
	const uint64_t same_day = near(bound, unix_ns, 0);

	return same_day > unix_ns ? same_day : near(bound, unix_ns, 1);
}

static uint64_t last_before(const struct xp_bound *bound, uint64_t unix_ns)
{
	const uint64_t same_day = near(bound, unix_ns, 0);

	return same_day < unix_ns ? same_day : near(bound, unix_ns, -1);
}

static void set_date(struct xp_bound *bound, uint64_t unix_ns)
{
	bound->kind = XP_BOUND_DATE;
	bound->ns = unix_ns;
}

/* "23:50,00:10" passes midnight. "10:05,10:02" is a slip, and not most of a day. */
static bool is_backwards(const struct xp_bound *from, const struct xp_bound *until)
{
	if (from->kind == XP_BOUND_OPEN && until->kind == XP_BOUND_ELAPSED)
		return until->ns == 0;
	if (from->kind != until->kind || from->kind == XP_BOUND_OPEN || from->ns < until->ns)
		return false;
	return from->kind != XP_BOUND_TIME_OF_DAY || from->ns - until->ns < DAY / 2 * XP_NS_PER_SECOND;
}

/* A zone that only one time of day lacks is the other end's. */
static void share_zone(struct xp_bound *bound, const struct xp_bound *other)
{
	if (bound->kind != XP_BOUND_TIME_OF_DAY || bound->has_zone)
		return;
	bound->has_zone = other->has_zone;
	bound->zone = other->zone;
}

bool xp_time_range_parse(struct xp_time_range *range, const char *text, struct xp_error *error)
{
	struct xp_bound *from = &range->from;
	struct xp_bound *until = &range->until;
	const char *comma = strchr(text, ',');

	if (!comma || !parse_trimmed(text, (size_t)(comma - text), from) ||
	    !parse_trimmed(comma + 1, strlen(comma + 1), until))
		return xp_fail_option(error, XP_OPTION_TIME,
				      "'%s' is not FROM,TO in seconds from the start, clock times or ISO dates; for "
				      "example, %s 1.5,3 or 10:02,10:05 or 2026-03-01T10:02,10:05",
				      text, xp_option_name(XP_OPTION_TIME));
	share_zone(from, until);
	share_zone(until, from);
	if (from->kind == XP_BOUND_DATE && until->kind == XP_BOUND_TIME_OF_DAY)
		set_date(until, first_after(until, from->ns));
	if (from->kind == XP_BOUND_TIME_OF_DAY && until->kind == XP_BOUND_DATE)
		set_date(from, last_before(from, until->ns));
	if (is_backwards(from, until))
		return xp_fail_option(error, XP_OPTION_TIME, "the range '%s' ends before it begins", text);
	return true;
}

/* Of a time that stands alone: the last that is not after the span, unless the next one is nearer to it. */
static uint64_t nearest(const struct xp_bound *bound, uint64_t first, uint64_t last)
{
	const uint64_t before = last_before(bound, last);
	const uint64_t after = first_after(bound, before);

	return before >= first || first - before <= after - last ? before : after;
}

bool xp_time_range_settle(struct xp_time_range *range, uint64_t first, uint64_t last)
{
	struct xp_bound *from = &range->from;
	struct xp_bound *until = &range->until;

	if (from->kind != until->kind) {
		struct xp_bound *bound = from->kind == XP_BOUND_TIME_OF_DAY ? from : until;
		const uint64_t chosen = nearest(bound, first, last);
		const bool is_repeated = last_before(bound, chosen) >= first;

		set_date(bound, chosen);
		return is_repeated;
	}

	const uint64_t start = last_before(from, last);
	const uint64_t end = first_after(until, start);
	const bool is_repeated = last_before(until, end) > first;

	set_date(from, start);
	set_date(until, end);
	return is_repeated;
}
