// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the files of a series, and tells them from others of such names. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>

#include "recording/reader.h"
#include "recording/series.h"

enum { MIN_DIGITS = 6, FIRST_UNPADDED = 100000 };

bool xp_is_padded_number(uint64_t number)
{
	return number < FIRST_UNPADDED;
}

bool xp_series_path(const char *base, struct xp_series_name name, char path[PATH_MAX], struct xp_error *error)
{
	const char *suffix = name.suffix ? name.suffix : "";

	if (snprintf(path, PATH_MAX, "%s.%0*" PRIu64 "%s", base, MIN_DIGITS, name.number, suffix) >= PATH_MAX)
		return xp_fail(error, XP_ERROR_LIMIT, "the path %.200s... is too long", base);
	return true;
}

/* The length of the base name from which xp_series_path() could have given the file its name; or -1. */
static ptrdiff_t parse_name(const char *file, struct xp_series_name *name)
{
	static const char *const suffixes[] = {"", ".gz", ".xz", ".zst", ".bz2", ".lz4"};
	const char *dot = strrchr(file, '.');

	if (dot && xp_find_name(suffixes, XP_COUNT(suffixes), dot) < XP_COUNT(suffixes))
		dot = memrchr(file, '.', (size_t)(dot - file));
	if (!dot)
		return -1;

	const char *digits = dot + 1;
	const size_t nr_digits = strspn(digits, "0123456789");
	const size_t suffix = xp_find_name(suffixes, XP_COUNT(suffixes), digits + nr_digits);

	if (suffix == XP_COUNT(suffixes) || nr_digits < MIN_DIGITS || (nr_digits > MIN_DIGITS && *digits == '0'))
		return -1;
	*name = (struct xp_series_name){.number = strtoull(digits, NULL, 10), .suffix = suffixes[suffix]};
	return name->number < INT64_MAX ? dot - file : -1;
}

static void add_name(struct xp_series_names *names, struct xp_series_name name)
{
	struct xp_series_name *slot = xp_push(&names->all);

	if (slot)
		*slot = name;
}

static int compare_names(const void *left, const void *right)
{
	const struct xp_series_name *a = left;
	const struct xp_series_name *b = right;

	return a->number != b->number ? XP_ORDER(a->number, b->number) : strcmp(a->suffix, b->suffix);
}

bool xp_series_list(const char *base, struct xp_series_names *names, struct xp_error *error)
{
	const size_t length = strlen(xp_basename(base));
	char path[PATH_MAX];

	xp_dirname(path, base);

	DIR *directory = opendir(path);

	if (!directory)
		return xp_fail_errno(error, "cannot read %s: %s", path, strerror(errno));
	for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
		struct xp_series_name name;

		if (parse_name(entry->d_name, &name) == (ptrdiff_t)length &&
		    !strncmp(entry->d_name, xp_basename(base), length))
			add_name(names, name);
	}
	closedir(directory);
	xp_sort(&names->all, compare_names);
	return !xp_out_of_memory() || xp_no_memory(error);
}

/* The names of that base so far. NULL if out of memory. */
static struct xp_series_names *series_in(struct xp_series_index *index, const char *directory, const char *base,
					 size_t length)
{
	struct xp_buffer key = {0};

	xp_put_string(&key, directory);
	xp_put(&key, base, length);

	const uint32_t number = key.failed ? XP_NONE : xp_intern(&index->bases, key.data, key.size);

	xp_buffer_free(&key);
	if (number == XP_NONE || !xp_resize(&index->series, index->bases.entries.count))
		return NULL;
	return &index->series.items[number];
}

static void index_directory(struct xp_series_index *index, const char *path)
{
	const size_t nr_before = index->series.count;
	DIR *directory = opendir(path);

	if (!directory)
		return;
	for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
		struct xp_series_name name;
		const ptrdiff_t length = parse_name(entry->d_name, &name);
		struct xp_series_names *names =
			length < 0 ? NULL : series_in(index, path, entry->d_name, (size_t)length);

		if (names)
			add_name(names, name);
	}
	closedir(directory);
	for (size_t i = nr_before; index->series.items && i < index->series.count; i++)
		xp_sort(&index->series.items[i].all, compare_names);
}

const struct xp_series_names *xp_series_find(struct xp_series_index *index, const char *base)
{
	static const struct xp_series_names none;
	const size_t nr_directories = index->directories.entries.count;
	char path[PATH_MAX];

	xp_dirname(path, base);
	if (xp_intern(&index->directories, path, strlen(path)) == nr_directories)
		index_directory(index, path);

	const struct xp_series_names *names = series_in(index, path, xp_basename(base), strlen(xp_basename(base)));

	return names ? names : &none;
}

void xp_series_index_free(struct xp_series_index *index)
{
	xp_each (names, &index->series)
		free(names->all.items);
	free(index->series.items);
	xp_interner_free(&index->bases);
	xp_interner_free(&index->directories);
}

size_t xp_series_run_length(const struct xp_series_names *names, size_t first)
{
	size_t end = first + 1;

	while (end < names->all.count && names->all.items[end].number - names->all.items[end - 1].number <= 1)
		end++;
	return end - first;
}

enum xp_kinship xp_series_kinship(const char *base, uint64_t number)
{
	const enum xp_kinship stranger = xp_is_padded_number(number) ? XP_ADOPTED_FILE : XP_FOREIGN_FILE;
	struct xp_recording_head head;
	char path[PATH_MAX];

	if (!xp_series_path(base, (struct xp_series_name){.number = number}, path, NULL))
		return XP_FOREIGN_FILE;
	if (!xp_peek_recording(&(struct xp_recording){.path = path}, &head))
		return stranger;

	/* Release 0.1 left no mark, and no exact clock. */
	if (!head.series_number)
		return head.unix_ns && !head.is_exact && xp_is_padded_number(number) ? XP_OWN_FILE : stranger;

	const bool has_same_base = !strcmp(head.series_base, xp_basename(base));

	if (head.series_number == number)
		return has_same_base ? XP_OWN_FILE : XP_ADOPTED_FILE;
	return has_same_base ? XP_FOREIGN_FILE : stranger;
}
