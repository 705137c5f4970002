// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses profile specifications, and matches rows against them. */
#include "oprofile/legacy/event_code.h"
#include "oprofile/opreport/spec.h"

static const char *const tag_names[XP_SPEC_BINARY] = {
	[XP_SPEC_ARCHIVE] = "archive",
	[XP_SPEC_SESSION] = "session",
	[XP_SPEC_SESSION_EXCLUDE] = "session-exclude",
	[XP_SPEC_DOMAIN] = "domain",
	[XP_SPEC_IMAGE] = "image",
	[XP_SPEC_LIB_IMAGE] = "lib-image",
	[XP_SPEC_IMAGE_EXCLUDE] = "image-exclude",
	[XP_SPEC_EVENT] = "event",
	[XP_SPEC_COUNT] = "count",
	[XP_SPEC_UNIT_MASK] = "unit-mask",
	[XP_SPEC_CPU] = "cpu",
	[XP_SPEC_TID] = "tid",
	[XP_SPEC_TGID] = "tgid",
};

/* The tag that the word's first length bytes spell, or XP_NR_SPECS. */
static enum xp_op_tag find_tag(const char *word, size_t length)
{
	for (enum xp_op_tag tag = 0; tag < XP_COUNT(tag_names); tag++)
		if (strlen(tag_names[tag]) == length && !strncmp(word, tag_names[tag], length))
			return tag;
	return XP_NR_SPECS;
}

static bool add_word(struct xp_op_specs *specs, const char *word, struct xp_error *error)
{
	const size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz-");

	if (word[length] != ':') {
		xp_put_format(&specs->text[XP_SPEC_BINARY], "%s,", word);
		return true;
	}

	const enum xp_op_tag tag = find_tag(word, length);
	const char *values = word + length + 1;

	if (tag == XP_NR_SPECS || !*values)
		return xp_fail(error, XP_ERROR_INVALID,
			       "cannot use the specification '%s'. Give a value to one of archive:, session:, "
			       "session-exclude:, domain:, image:, lib-image:, image-exclude:, event:, count:, "
			       "unit-mask:, cpu:, tid: or tgid:.",
			       word);
	xp_put_format(&specs->text[tag], "%s,", values);
	return true;
}

static bool add_numbers(struct xp_op_specs *specs, enum xp_op_tag tag, struct xp_error *error)
{
	xp_each (value, &specs->values[tag].words) {
		uint64_t number;

		if (!xp_parse_number(*value, 0, UINT64_MAX, &number))
			return xp_fail(error, XP_ERROR_INVALID, "%s: takes numbers, and '%s' is not one",
				       tag_names[tag], *value);
		if (xp_intern(&specs->numbers[tag], &number, sizeof(number)) == XP_NONE)
			return xp_no_memory(error);
	}
	return true;
}

bool xp_op_specs_parse(struct xp_op_specs *specs, const char *const *words, struct xp_error *error)
{
	for (const char *const *word = words; word && *word; word++)
		if (!add_word(specs, *word, error))
			return false;
	for (enum xp_op_tag tag = 0; tag < XP_NR_SPECS; tag++)
		if (!xp_list_split(&specs->values[tag], xp_buffer_text(&specs->text[tag])))
			return xp_no_memory(error);
	for (enum xp_op_tag tag = 0; tag < XP_NR_SPECS; tag++)
		xp_each (value, &specs->values[tag].words)
			xp_patterns_add(&specs->names[tag], *value);
	/* If a value was lost, the wrong profile might be read or packed. */
	if (xp_out_of_memory())
		return xp_no_memory(error);
	for (enum xp_op_tag tag = XP_SPEC_COUNT; tag <= XP_SPEC_TGID; tag++)
		if (!add_numbers(specs, tag, error))
			return false;
	if (specs->values[XP_SPEC_ARCHIVE].words.count > 1)
		return xp_fail(error, XP_ERROR_INVALID, "archive: takes one directory");
	return true;
}

static bool is_given(const struct xp_op_specs *specs, enum xp_op_tag tag)
{
	return specs->values[tag].words.count > 0;
}

bool xp_op_specs_name(const struct xp_op_specs *specs, enum xp_op_tag tag, const char *path)
{
	return xp_patterns_match(&specs->names[tag], path) || xp_patterns_match(&specs->names[tag], xp_basename(path));
}

static bool allows_name(const struct xp_op_specs *specs, enum xp_op_tag tag, const char *name)
{
	return !is_given(specs, tag) || xp_op_specs_name(specs, tag, name);
}

static bool allows_number(const struct xp_op_specs *specs, enum xp_op_tag tag, uint64_t number)
{
	return !is_given(specs, tag) || xp_intern_find(&specs->numbers[tag], &number, sizeof(number)) != XP_NONE;
}

static bool allows_event(const struct xp_op_specs *specs, const struct xp_host_event *event)
{
	return allows_name(specs, XP_SPEC_EVENT, event->name) && allows_number(specs, XP_SPEC_COUNT, event->period) &&
	       allows_number(specs, XP_SPEC_UNIT_MASK, xp_op_unit_mask(event->code));
}

static bool allows_binaries(const struct xp_op_specs *specs, const char *app, const char *image)
{
	if (xp_op_specs_name(specs, XP_SPEC_IMAGE_EXCLUDE, app))
		return false;
	if (!allows_name(specs, XP_SPEC_IMAGE, app) || !allows_name(specs, XP_SPEC_LIB_IMAGE, image))
		return false;
	return allows_name(specs, XP_SPEC_BINARY, app) || allows_name(specs, XP_SPEC_BINARY, image);
}

static bool allows_cpu_and_task(const struct xp_op_specs *specs, const struct xp_profile *profile,
				const struct xp_row_key *key)
{
	/* OProfile's files do not say which CPU or task a sample is of, unless they are separated by it. */
	const bool knows_cpu = !profile->is_legacy || (profile->separate & XP_SEPARATE_CPU);
	const bool knows_task = !profile->is_legacy || (profile->separate & XP_SEPARATE_THREAD);

	if (!knows_cpu && is_given(specs, XP_SPEC_CPU))
		return false;
	if (!knows_task && (is_given(specs, XP_SPEC_TID) || is_given(specs, XP_SPEC_TGID)))
		return false;
	return allows_number(specs, XP_SPEC_CPU, key->of[XP_KEY_CPU]) &&
	       allows_number(specs, XP_SPEC_TID, key->of[XP_KEY_TID]) &&
	       allows_number(specs, XP_SPEC_TGID, key->of[XP_KEY_PID]);
}

bool xp_op_specs_match(const struct xp_op_specs *specs, const struct xp_profile *profile, const struct xp_row *row,
		       uint32_t app)
{
	const char *app_path = xp_profile_string(profile, app);
	const char *image_path = xp_profile_string(profile, row->key.of[XP_KEY_IMAGE]);

	return allows_event(specs, &xp_row_event(profile, row)->event) &&
	       allows_binaries(specs, app_path, image_path) && allows_cpu_and_task(specs, profile, &row->key);
}

void xp_op_specs_free(struct xp_op_specs *specs)
{
	for (enum xp_op_tag tag = 0; tag < XP_NR_SPECS; tag++) {
		xp_buffer_free(&specs->text[tag]);
		xp_list_free(&specs->values[tag]);
		xp_patterns_free(&specs->names[tag]);
		xp_interner_free(&specs->numbers[tag]);
	}
}
