// SPDX-License-Identifier: GPL-2.0-or-later
/* One sample file: what its path says, and its hash table of counts. */
#include <ctype.h>
#include <inttypes.h>

#include "oprofile/legacy/legacy.h"

enum {
	VERSION = 4,
	EVENT_CODE = 12,
	IS_KERNEL = 24,
	SPEED = 32,
	FIRST_VERSION = 0x10,
	LAST_VERSION = 0x12,
	WIDE_TIME_VERSION = 0x12
};
enum { LEAST_HEADER = 56, MOST_HEADER = 96, TABLE_HEAD = 32, NODE_SIZE = 16, BUCKET_SIZE = 4, I386_HEADER = 80 };

/* "{root}/PATH", "{kern}/NAME" or "{anon:NAME}/TGID.0xSTART.0xEND". */
static bool parse_image(const char *part, char out[PATH_MAX], uint64_t *anon_start)
{
	const char *rest = strstr(part, "}/");
	char *end;

	if (!rest)
		return false;
	if (!strncmp(part, "{root}/", 7) || !strncmp(part, "{kern}/", 7))
		return snprintf(out, PATH_MAX, "%s", rest + 1) < PATH_MAX;
	if (strncmp(part, "{anon", 5) != 0)
		return false;

	const uint64_t tgid = strtoull(rest + 2, &end, 10), start = strtoull(end + (*end == '.'), &end, 16),
		       last = strtoull(end + (*end == '.'), &end, 16);
	const bool named = part[5] == ':';

	*anon_start = start;
	return snprintf(out, PATH_MAX, "%.*s (tgid:%" PRIu64 " range:0x%" PRIx64 "-0x%" PRIx64 ")",
			named ? (int)(rest - part - 6) : 4, named ? part + 6 : "anon", tgid, start, last) < PATH_MAX;
}

/* EVENT.COUNT.UM.TGID.TID.CPU */
static bool parse_leaf(char *leaf, struct xp_legacy_name *name)
{
	uint64_t *const fields[] = {&name->cpu, &name->tid, &name->tgid, &name->unit_mask, &name->count};

	for (size_t i = 0; i < XP_COUNT(fields); i++) {
		char *dot = strrchr(leaf, '.');

		if (!dot || (strcmp(dot + 1, "all") != 0 && !xp_parse_number(dot + 1, 10, UINT32_MAX, fields[i])))
			return false;
		*fields[i] = isdigit((unsigned char)dot[1]) ? *fields[i] : XP_LEGACY_ALL;
		*dot = 0;
	}
	snprintf(name->event, sizeof(name->event), "%s", leaf);
	return *leaf;
}

bool xp_parse_legacy_name(const char *path, struct xp_legacy_name *name)
{
	char copy[PATH_MAX];
	uint64_t unused;

	snprintf(copy, sizeof(copy), "%s", path);

	char *leaf = strrchr(copy, '/');

	if (!leaf)
		return false;
	*leaf++ = 0;

	char *image = strstr(copy, "/{dep}/"), *callee = image ? strstr(image + 6, "/{cg}/") : NULL;

	if (!image)
		return false;
	*image = *name->callee = 0;
	name->anon_start = 0;
	if (callee)
		*callee = 0;
	return parse_leaf(leaf, name) && parse_image(copy, name->app, &unused) &&
	       parse_image(image + 7, name->image, &name->anon_start) &&
	       (!callee || parse_image(callee + 6, name->callee, &unused));
}

static int compare_counts(const void *a, const void *b)
{
	return XP_ORDER(((const struct xp_legacy_count *)a)->key, ((const struct xp_legacy_count *)b)->key);
}

/* The header's size depends on the version and the machine; only one fits the size of the file. */
static size_t find_table(const uint8_t *bytes, size_t size)
{
	for (size_t at = LEAST_HEADER; at <= MOST_HEADER && at + TABLE_HEAD <= size; at += 4) {
		const uint64_t capacity = xp_load(bytes + at, 4);

		if (capacity && size == at + TABLE_HEAD + capacity * (NODE_SIZE + BUCKET_SIZE) &&
		    xp_load(bytes + at + 4, 4) <= capacity)
			return at;
	}
	return 0;
}

bool xp_parse_legacy_file(const uint8_t *bytes, size_t size, struct xp_legacy_file *file, struct xp_error *error)
{
	if (size < LEAST_HEADER || memcmp(bytes, "DAE\n", 4) != 0)
		return xp_fail(error, XP_ERROR_TODO, "it is not a sample file of OProfile's");

	const uint64_t version = xp_load(bytes + VERSION, 4);
	const size_t table = find_table(bytes, size);

	if (version < FIRST_VERSION || version > LAST_VERSION)
		return xp_fail(error, XP_ERROR_TODO,
			       "it is not of OProfile 0.9, or is from a big-endian machine (convert it with opimport)");
	if (!table)
		return xp_fail(error, XP_ERROR_TODO, "it is cut or corrupt");

	/* i386 puts no padding before the speed, and had a narrow time. */
	const bool is_i386 = version == WIDE_TIME_VERSION
				     ? table == I386_HEADER
				     : table % 8 || xp_load(bytes + SPEED - 4, 4) || xp_load(bytes + SPEED + 12, 4);
	const size_t speed = is_i386 ? SPEED - 4 : SPEED, time_size = is_i386 && version < WIDE_TIME_VERSION ? 4 : 8;
	double mhz;

	memcpy(&mhz, bytes + speed, sizeof(mhz));
	file->khz = mhz > 0 && mhz < 1e6 ? (uint64_t)(mhz * 1000) : 0;
	file->mtime = xp_load(bytes + speed + 8, time_size);
	file->callee_is_kernel = xp_load(bytes + speed + 8 + time_size, 4);
	file->event_code = (uint32_t)xp_load(bytes + EVENT_CODE, 4);
	file->is_kernel = xp_load(bytes + IS_KERNEL, 4);

	if (!xp_resize(&file->counts, MAX(xp_load(bytes + table + 4, 4), 1) - 1))
		return xp_no_memory(error);
	for (size_t i = 0; i < file->counts.count; i++) {
		const uint8_t *node = bytes + table + TABLE_HEAD + (i + 1) * NODE_SIZE;

		file->counts.items[i] = (struct xp_legacy_count){xp_load(node, 8), xp_load(node + 8, 4)};
	}
	xp_sort(&file->counts, compare_counts);
	return true;
}
