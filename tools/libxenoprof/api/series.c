// SPDX-License-Identifier: GPL-2.0-or-later
/* The files of a recording that rotates: NAME.000001, NAME.000002 and so on. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "recording/recording.h"

enum { LEAST_DIGITS = 6 };

static int compare_numbers(const void *a, const void *b)
{
	return XP_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool name_file(const char *name, uint64_t number, char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%s.%0*" PRIu64, name, LEAST_DIGITS, number) < PATH_MAX;
}

/* Only what is a recording is ever removed. */
bool xp_series_advance(const char *name, unsigned int keep, char next[PATH_MAX], struct xp_error *error)
{
	const char *base = xp_basename(name);
	XP_VECTOR(uint64_t) numbers = {0};
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s.", (int)(base - name), name);

	DIR *directory = opendir(path);
	bool ok = directory || xp_fail(error, XP_ERROR_TODO, "cannot read %s: %s", path, strerror(errno));
	uint64_t number;

	for (const struct dirent *entry; ok && (entry = readdir(directory));) {
		const char *suffix =
			strncmp(entry->d_name, base, strlen(base)) != 0 ? "" : entry->d_name + strlen(base);

		if (*suffix != '.' || strlen(suffix + 1) < LEAST_DIGITS ||
		    !xp_parse_number(suffix + 1, 10, INT64_MAX, &number))
			continue;
		ok = xp_push(&numbers) || xp_no_memory(error);
		if (ok)
			numbers.items[numbers.count - 1] = number;
	}
	if (directory)
		closedir(directory);
	xp_sort(&numbers, compare_numbers);
	for (size_t i = 0; ok && keep && i + keep < numbers.count; i++)
		ok = !name_file(name, numbers.items[i], path) || !xp_is_recording(path) || !unlink(path) ||
		     xp_fail(error, XP_ERROR_TODO, "cannot remove %s: %s", path, strerror(errno));
	ok = ok && (name_file(name, numbers.count ? numbers.items[numbers.count - 1] + 1 : 1, next) ||
		    xp_fail(error, XP_ERROR_TODO, "the path %.200s... is too long", name));
	free(numbers.items);
	return ok;
}
