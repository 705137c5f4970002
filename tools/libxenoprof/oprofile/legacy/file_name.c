// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses the path of a sample file. */
#include <inttypes.h>

#include "oprofile/legacy/file_name.h"

#define CALLEE_MARK "/{cg}/"

/* What follows the prefix, or NULL if the text does not begin with it. */
static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Read a number, and move past it and past the dot that may follow. */
static uint64_t take_number(const char **text, int base)
{
	char *end;
	const uint64_t number = strtoull(*text, &end, base);

	*text = *end == '.' ? end + 1 : end;
	return number;
}

/* "{anon}/TGID.0xSTART.0xEND", or the same with "{anon:NAME}". brace is where "}/" is. */
static bool parse_anonymous(const char *part, const char *brace, char image[PATH_MAX], uint64_t *start)
{
	const char *name = after_prefix(part, "{anon:");
	const char *numbers = brace + strlen("}/");
	const uint64_t tgid = take_number(&numbers, 10);

	*start = take_number(&numbers, 16);

	const uint64_t end = take_number(&numbers, 16);
	const int name_length = name ? (int)(brace - name) : (int)strlen("anon");
	const int length = snprintf(image, PATH_MAX, "%.*s (tgid:%" PRIu64 " range:0x%" PRIx64 "-0x%" PRIx64 ")",
				    name_length, name ? name : "anon", tgid, *start, end);

	return length < PATH_MAX;
}

/* "{root}/PATH" for a file, "{kern}/NAME" for kernel code that has only a name, or anonymous memory. */
static bool parse_image(const char *part, char image[PATH_MAX], uint64_t *anon_start)
{
	const char *brace = strstr(part, "}/");

	if (!brace)
		return false;
	if (after_prefix(part, "{root}/") || after_prefix(part, "{kern}/"))
		return snprintf(image, PATH_MAX, "%s", brace + 1) < PATH_MAX;
	if (after_prefix(part, "{anon"))
		return parse_anonymous(part, brace, image, anon_start);
	return false;
}

/* Cut ".NUMBER" or ".all" off the end of the text. */
static bool take_last_field(char *text, uint64_t *value)
{
	char *dot = strrchr(text, '.');

	if (!dot)
		return false;
	*dot = '\0';
	if (strcmp(dot + 1, "all") != 0)
		return xp_parse_number(dot + 1, 10, UINT32_MAX, value);
	*value = XP_LEGACY_ALL;
	return true;
}

/* EVENT.COUNT.UNIT_MASK.TGID.TID.CPU is read from its end, since an event's name may have dots. */
static bool parse_file_name(char *text, struct xp_legacy_name *name)
{
	uint64_t *const fields[] = {&name->cpu, &name->tid, &name->tgid, &name->unit_mask, &name->count};

	for (size_t i = 0; i < XP_COUNT(fields); i++)
		if (!take_last_field(text, fields[i]))
			return false;
	snprintf(name->event, sizeof(name->event), "%s", text);
	return text[0] != '\0';
}

/* End the text at the mark, and return what followed it; or NULL if it has none. */
static char *split_at(char *text, const char *mark)
{
	char *found = strstr(text, mark);

	if (!found)
		return NULL;
	*found = '\0';
	return found + strlen(mark);
}

bool xp_parse_legacy_name(const char *path, struct xp_legacy_name *name)
{
	char app[PATH_MAX];
	uint64_t other_start;

	snprintf(app, sizeof(app), "%s", path);

	char *last_slash = strrchr(app, '/');

	if (!last_slash)
		return false;
	*last_slash = '\0';
	if (!parse_file_name(last_slash + 1, name))
		return false;

	char *image = split_at(app, XP_LEGACY_IMAGE_MARK);

	if (!image)
		return false;

	const char *callee = split_at(image, CALLEE_MARK);

	name->anon_start = 0;
	name->callee[0] = '\0';
	if (!parse_image(app, name->app, &other_start))
		return false;
	if (!parse_image(image, name->image, &name->anon_start))
		return false;
	return !callee || parse_image(callee, name->callee, &other_start);
}
