// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits an event's text into its parts. */
#include <ctype.h>

#include "capture/event_spec.h"

#define PERIOD_PREFIX "period="

static bool parse_period(const char *text, struct xp_event_spec *spec, struct xp_error *error)
{
	if (!xp_parse_number(text, 0, UINT64_MAX, &spec->period) || !spec->period)
		return xp_fail(error, XP_ERROR_INVALID, "'%s' is not a period; give a number of events, at least %d",
			       text, XENOPROF_MIN_PERIOD);
	return true;
}

/* A name is left for libpfm4 to look up. */
static bool parse_unit_mask(const char *text, struct xp_event_spec *spec, struct xp_error *error)
{
	if (!text || !*text)
		return true;
	if (!isdigit((unsigned char)*text)) {
		xp_put_format(&spec->name, ":%s", text);
		return true;
	}
	if (!xp_parse_number(text, 0, UINT8_MAX, &spec->unit_mask))
		return xp_fail(error, XP_ERROR_INVALID, "the unit mask '%s' is not a name, or a number up to 0xff",
			       text);
	return true;
}

/* OProfile's KERNEL or USER field, which adds these modes unless it is 0. */
static bool parse_switch(const char *text, unsigned int modes, struct xp_event_spec *spec)
{
	uint64_t is_on = 1;

	if (text && !xp_parse_number(text, 10, 1, &is_on))
		return false;
	if (is_on)
		spec->modes |= modes;
	return true;
}

static bool parse_oprofile_fields(char *rest, struct xp_event_spec *spec, struct xp_error *error)
{
	const char *count = strsep(&rest, ":");
	const char *unit_mask = strsep(&rest, ":");
	const char *kernel = strsep(&rest, ":");
	const char *user = strsep(&rest, ":");

	if (!parse_period(count, spec, error))
		return false;
	if (!parse_unit_mask(unit_mask, spec, error))
		return false;

	const bool kernel_is_valid = parse_switch(kernel, XP_COUNT_KERNEL | XP_COUNT_XEN, spec);
	const bool user_is_valid = parse_switch(user, XP_COUNT_USER, spec);

	if (rest || !kernel_is_valid || !user_is_valid || !spec->modes)
		return xp_fail(error, XP_ERROR_INVALID,
			       "in NAME:COUNT:UM:KERNEL:USER, KERNEL and USER are 0 or 1, and not both 0");

	xp_put_text(&spec->label, xp_buffer_text(&spec->name));
	if (spec->unit_mask)
		xp_put_format(&spec->label, ":0x%02x", (unsigned int)spec->unit_mask);
	if (spec->modes != XP_COUNT_ALL)
		xp_put_text(&spec->label, spec->modes == XP_COUNT_USER ? ":u" : ":kx");
	return true;
}

/* The modes that letters stand for; 0 if the text is something else. h is perf's letter for the hypervisor. */
static unsigned int parse_modes(const char *text)
{
	unsigned int modes = 0;

	for (; *text; text++) {
		if (*text == 'u')
			modes |= XP_COUNT_USER;
		else if (*text == 'k')
			modes |= XP_COUNT_KERNEL;
		else if (*text == 'x' || *text == 'h')
			modes |= XP_COUNT_XEN;
		else
			return 0;
	}
	return modes;
}

static bool parse_modifiers(char *rest, struct xp_event_spec *spec, struct xp_error *error)
{
	xp_put_text(&spec->label, xp_buffer_text(&spec->name));
	while (rest) {
		const char *part = strsep(&rest, ":");
		const unsigned int modes = parse_modes(part);

		if (!strncmp(part, PERIOD_PREFIX, strlen(PERIOD_PREFIX))) {
			if (!parse_period(part + strlen(PERIOD_PREFIX), spec, error))
				return false;
			continue;
		}
		xp_put_format(&spec->label, ":%s", part);
		if (modes)
			spec->modes |= modes;
		else
			xp_put_format(&spec->name, ":%s", part);
	}
	return true;
}

/* OProfile's form is told by the number that follows the name. */
static bool begins_with_count(const char *fields)
{
	return isdigit((unsigned char)*fields) && strspn(fields, "0123456789abcdefABCDEFxX") == strcspn(fields, ":");
}

static bool split(char *text, struct xp_event_spec *spec, struct xp_error *error)
{
	/* libpfm4's names may begin with "PMU::". */
	char *pmu_end = strstr(text, "::");
	char *rest = pmu_end ? pmu_end + 2 : text;

	strsep(&rest, ":");
	xp_put_text(&spec->name, text);
	if (rest && begins_with_count(rest))
		return parse_oprofile_fields(rest, spec, error);
	return parse_modifiers(rest, spec, error);
}

bool xp_event_spec_parse(struct xp_event_spec *spec, const char *text, struct xp_error *error)
{
	char *copy = xp_strdup(text);

	*spec = (struct xp_event_spec){0};
	if (!copy)
		return xp_no_memory(error);

	const bool ok = split(copy, spec, error);

	free(copy);
	return ok;
}

void xp_event_spec_free(struct xp_event_spec *spec)
{
	xp_buffer_free(&spec->name);
	xp_buffer_free(&spec->label);
}
