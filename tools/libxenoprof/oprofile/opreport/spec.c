// SPDX-License-Identifier: GPL-2.0-or-later
/* Profile specifications: TAG:VALUE,... words that choose the samples. */
#include <fnmatch.h>

#include "oprofile/opreport/opreport.h"

static const char *const tags[XP_SPEC_BINARY] = {
	"archive", "session", "session-exclude", "domain", "image", "lib-image", "image-exclude",
	"event",   "count",   "unit-mask",	 "cpu",	   "tid",   "tgid",
};

static bool add_word(struct xp_specs *specs, const char *word, struct xp_error *error)
{
	const size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyz-");
	size_t tag = 0;

	if (word[length] != ':') {
		xp_put_format(&specs->text[XP_SPEC_BINARY], "%s,", word);
		return true;
	}
	while (tag < XP_COUNT(tags) && (strlen(tags[tag]) != length || strncmp(word, tags[tag], length) != 0))
		tag++;
	if (tag == XP_COUNT(tags) || !word[length + 1])
		return xp_fail(error, XP_ERROR_TODO,
			       "cannot use the specification '%s'. Give a value to one of archive:, session:, "
			       "session-exclude:, domain:, image:, "
			       "lib-image:, image-exclude:, event:, count:, unit-mask:, cpu:, tid: or tgid:.",
			       word);
	xp_put_format(&specs->text[tag], "%s,", word + length + 1);
	return true;
}

bool xp_specs_parse(struct xp_specs *specs, const char *const *words, struct xp_error *error)
{
	uint64_t number;

	for (; words && *words; words++)
		if (!add_word(specs, *words, error))
			return false;
	for (size_t tag = 0; tag < XP_NR_SPECS; tag++) {
		if (specs->text[tag].failed || !xp_list_split(&specs->values[tag], xp_buffer_text(&specs->text[tag])))
			return xp_no_memory(error);
		xp_each (value, &specs->values[tag].words)
			if (tag >= XP_SPEC_COUNT && tag <= XP_SPEC_TGID &&
			    !xp_parse_number(*value, 0, UINT64_MAX, &number))
				return xp_fail(error, XP_ERROR_TODO, "%s: takes numbers, and '%s' is not one",
					       tags[tag], *value);
	}
	return specs->values[XP_SPEC_ARCHIVE].words.count <= 1 ||
	       xp_fail(error, XP_ERROR_TODO, "archive: takes one directory");
}

bool xp_names_path(const struct xp_list *patterns, const char *path)
{
	xp_each (pattern, &patterns->words)
		if (!fnmatch(*pattern, path, 0) || !fnmatch(*pattern, xp_basename(path), 0) || !strcmp(*pattern, path))
			return true;
	return false;
}

static bool allows_path(const struct xp_list *patterns, const char *path)
{
	return !patterns->words.count || xp_names_path(patterns, path);
}

static bool allows_number(const struct xp_list *numbers, uint64_t value)
{
	xp_each (number, &numbers->words)
		if (strtoull(*number, NULL, 0) == value)
			return true;
	return !numbers->words.count;
}

static bool allows_event(const struct xp_specs *specs, const struct xp_host_event *event)
{
	return allows_path(&specs->values[XP_SPEC_EVENT], event->name) &&
	       allows_number(&specs->values[XP_SPEC_COUNT], event->period) &&
	       allows_number(&specs->values[XP_SPEC_UNIT_MASK], event->code >> 8 & 0xff);
}

bool xp_specs_match(const struct xp_specs *specs, const struct xp_profile *profile, const struct xp_row *row,
		    uint32_t app)
{
	const struct xp_list *values = specs->values;
	const uint32_t *of = row->key.of;
	const char *app_path = xp_profile_string(profile, app), *image = xp_profile_string(profile, of[XP_KEY_IMAGE]);

	/* OProfile's files do not say where a sample was taken unless they are separated by it. */
	if (profile->is_legacy && ((values[XP_SPEC_CPU].words.count && !(profile->separate & XP_SEPARATE_CPU)) ||
				   (values[XP_SPEC_TID].words.count + values[XP_SPEC_TGID].words.count &&
				    !(profile->separate & XP_SEPARATE_THREAD))))
		return false;
	return allows_event(specs, &profile->events.items[of[XP_KEY_EVENT]].event) &&
	       allows_path(&values[XP_SPEC_IMAGE], app_path) && allows_path(&values[XP_SPEC_LIB_IMAGE], image) &&
	       (allows_path(&values[XP_SPEC_BINARY], app_path) || allows_path(&values[XP_SPEC_BINARY], image)) &&
	       !xp_names_path(&values[XP_SPEC_IMAGE_EXCLUDE], app_path) &&
	       allows_number(&values[XP_SPEC_CPU], of[XP_KEY_CPU]) &&
	       allows_number(&values[XP_SPEC_TID], of[XP_KEY_TID]) &&
	       allows_number(&values[XP_SPEC_TGID], of[XP_KEY_PID]);
}

void xp_specs_free(struct xp_specs *specs)
{
	for (size_t tag = 0; tag < XP_NR_SPECS; tag++) {
		xp_buffer_free(&specs->text[tag]);
		xp_list_free(&specs->values[tag]);
	}
}
