// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers the files of a series, and removes the oldest. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "capture/series.h"
#include "recording/recording.h"

enum { MIN_DIGITS = 6 };

/* The numbers that a series' files have, in rising order. */
struct listing {
	XP_VECTOR(uint64_t) numbers;
};

static int compare_numbers(const void *a, const void *b)
{
	return XP_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool format_path(const char *name, uint64_t number, char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%s.%0*" PRIu64, name, MIN_DIGITS, number) < PATH_MAX;
}

/* Whether a file is called BASE.NUMBER. */
static bool parse_file_name(const char *file, const char *base, uint64_t *number)
{
	const size_t length = strlen(base);

	if (strncmp(file, base, length) != 0 || file[length] != '.')
		return false;

	const char *digits = file + length + 1;

	return strlen(digits) >= MIN_DIGITS && xp_parse_number(digits, 10, INT64_MAX, number);
}

/* After a failure there is nothing to free. */
static bool list_series(const char *name, struct listing *listing, struct xp_error *error)
{
	const char *base = xp_basename(name);
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s.", (int)(base - name), name);

	DIR *directory = opendir(path);

	if (!directory)
		return xp_fail_errno(error, "cannot read %s: %s", path, strerror(errno));
	for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
		uint64_t number;

		if (!parse_file_name(entry->d_name, base, &number))
			continue;

		uint64_t *slot = xp_push(&listing->numbers);

		if (!slot) {
			closedir(directory);
			free(listing->numbers.items);
			return xp_no_memory(error);
		}
		*slot = number;
	}
	closedir(directory);
	xp_sort(&listing->numbers, compare_numbers);
	return true;
}

bool xp_series_next(const char *name, char path[PATH_MAX], struct xp_error *error)
{
	struct listing listing = {0};

	if (!list_series(name, &listing, error))
		return false;

	const uint64_t last = listing.numbers.count ? listing.numbers.items[listing.numbers.count - 1] : 0;

	free(listing.numbers.items);
	if (!format_path(name, last + 1, path))
		return xp_fail(error, XP_ERROR_LIMIT, "the path %.200s... is too long", name);
	return true;
}

static bool remove_recording(const char *name, uint64_t number, struct xp_error *error)
{
	char path[PATH_MAX];

	if (!format_path(name, number, path) || !xp_file_is_recording(path))
		return true;
	if (unlink(path))
		return xp_fail_errno(error, "cannot remove %s: %s", path, strerror(errno));
	return true;
}

bool xp_series_prune(const char *name, uint64_t keep, struct xp_error *error)
{
	struct listing listing = {0};
	bool ok = true;

	if (!keep)
		return true;
	if (!list_series(name, &listing, error))
		return false;
	for (size_t i = 0; ok && listing.numbers.count - i > keep; i++)
		ok = remove_recording(name, listing.numbers.items[i], error);
	free(listing.numbers.items);
	return ok;
}
