// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses a sample file. OProfile wrote its structs as they lay in memory, so they differ by version and by machine. */
#include "oprofile/legacy/sample_file.h"

#define MAGIC "DAE\n"
#define MAX_MHZ 1e6

/* Versions of the format. The last came with OProfile 0.9.8, and gave the time 64 bits on every machine. */
enum { FIRST_VERSION = 0x10, LAST_VERSION = 0x12 };

/* The header. The speed, a double, is followed by the binary's time and then by whether the callee is a kernel. */
enum {
	VERSION_OFFSET = 4,
	EVENT_CODE_OFFSET = 12,
	IS_KERNEL_OFFSET = 24,
	I386_SPEED_OFFSET = 28,
	SPEED_OFFSET = 32,	    /* on a 64-bit machine, which pads before it */
	TIME_HIGH_HALF_OFFSET = 44, /* likewise */
	MIN_HEADER_SIZE = 56,
	MAX_HEADER_SIZE = 96,
	I386_LAST_HEADER_SIZE = 80,
};

/* The hash table: its head, its nodes, and as many buckets. Node 0 is not used, but counts among the used ones. */
enum {
	CAPACITY_OFFSET = 0,
	NR_USED_OFFSET = 4,
	TABLE_HEAD_SIZE = 32,
	NODE_KEY_OFFSET = 0,
	NODE_COUNT_OFFSET = 8,
	NODE_SIZE = 16,
	BUCKET_SIZE = 4,
};

static uint32_t load_u32(const uint8_t *bytes)
{
	return (uint32_t)xp_load(bytes, sizeof(uint32_t));
}

/* The one size of header after which a hash table fills the file exactly, or 0. */
static size_t find_header_size(const uint8_t *bytes, size_t size)
{
	for (size_t header = MIN_HEADER_SIZE; header <= MAX_HEADER_SIZE; header += sizeof(uint32_t)) {
		if (header + TABLE_HEAD_SIZE > size)
			break;

		const uint64_t capacity = load_u32(bytes + header + CAPACITY_OFFSET);
		const uint64_t nr_used = load_u32(bytes + header + NR_USED_OFFSET);
		const uint64_t table_size = TABLE_HEAD_SIZE + capacity * (NODE_SIZE + BUCKET_SIZE);

		if (capacity && nr_used <= capacity && header + table_size == size)
			return header;
	}
	return 0;
}

static bool is_from_i386(const uint8_t *bytes, size_t header_size, uint32_t version)
{
	if (version == LAST_VERSION)
		return header_size == I386_LAST_HEADER_SIZE;
	if (header_size % sizeof(uint64_t) != 0)
		return true;
	/* A 64-bit machine has zeros in its padding, and in the high half of its time. */
	return load_u32(bytes + I386_SPEED_OFFSET) || load_u32(bytes + TIME_HIGH_HALF_OFFSET);
}

static void parse_header(const uint8_t *bytes, size_t header_size, uint32_t version, struct xp_legacy_file *file)
{
	const bool is_i386 = is_from_i386(bytes, header_size, version);
	const uint8_t *speed = bytes + (is_i386 ? I386_SPEED_OFFSET : SPEED_OFFSET);
	const uint8_t *mtime = speed + sizeof(double);
	const size_t mtime_size = is_i386 && version < LAST_VERSION ? sizeof(uint32_t) : sizeof(uint64_t);
	double mhz;

	memcpy(&mhz, speed, sizeof(mhz));
	file->khz = mhz > 0 && mhz < MAX_MHZ ? (uint64_t)(mhz * 1000) : 0;
	file->mtime = xp_load(mtime, mtime_size);
	file->callee_is_kernel = load_u32(mtime + mtime_size) != 0;
	file->event_code = load_u32(bytes + EVENT_CODE_OFFSET);
	file->is_kernel = load_u32(bytes + IS_KERNEL_OFFSET) != 0;
}

static int compare_counts(const void *left, const void *right)
{
	const struct xp_legacy_count *a = left;
	const struct xp_legacy_count *b = right;

	return XP_ORDER(a->key, b->key);
}

/* The nodes lie in an array, so the buckets are not needed. False if out of memory. */
static bool parse_table(const uint8_t *table, struct xp_legacy_file *file)
{
	const uint32_t nr_used = load_u32(table + NR_USED_OFFSET);

	if (!xp_resize(&file->counts, nr_used ? nr_used - 1 : 0))
		return false;
	for (size_t i = 1; i < nr_used; i++) {
		const uint8_t *node = table + TABLE_HEAD_SIZE + i * NODE_SIZE;

		file->counts.items[i - 1] = (struct xp_legacy_count){
			.key = xp_load(node + NODE_KEY_OFFSET, sizeof(uint64_t)),
			.samples = load_u32(node + NODE_COUNT_OFFSET),
		};
	}
	xp_sort(&file->counts, compare_counts);
	return true;
}

bool xp_parse_legacy_file(const uint8_t *bytes, size_t size, struct xp_legacy_file *file, struct xp_error *error)
{
	if (size < MIN_HEADER_SIZE || memcmp(bytes, MAGIC, strlen(MAGIC)) != 0)
		return xp_fail(error, XP_ERROR_BAD_DATA, "it is not a sample file of OProfile's");

	const uint32_t version = load_u32(bytes + VERSION_OFFSET);
	const size_t header_size = find_header_size(bytes, size);

	if (version < FIRST_VERSION || version > LAST_VERSION)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "it is not of OProfile 0.9, or is from a big-endian machine (convert it with opimport)");
	if (!header_size)
		return xp_fail(error, XP_ERROR_BAD_DATA, "it is cut or corrupt");

	parse_header(bytes, header_size, version, file);
	if (!parse_table(bytes + header_size, file))
		return xp_no_memory(error);
	return true;
}
