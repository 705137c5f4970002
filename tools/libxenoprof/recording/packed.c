// SPDX-License-Identifier: GPL-2.0-or-later
/* Unpacks an input. It may be hostile, so nothing but regular files is made, and none outside the target. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/dynamic.h"
#include "base/scratch.h"
#include "recording/packed.h"

#ifndef ARCHIVE_LIBRARY
#define ARCHIVE_LIBRARY "libarchive.so.13"
#endif

enum { BLOCK_SIZE = 16384, TAR_MAGIC_AT = 257 };

/* clang-format off */
#define FUNCTIONS(each) \
	each(archive_, read_new) \
	each(archive_, read_support_filter_all) \
	each(archive_, read_support_format_tar) \
	each(archive_, read_support_format_zip) \
	each(archive_, read_support_format_raw) \
	each(archive_, read_support_format_empty) \
	each(archive_, read_open_fd) \
	each(archive_, read_next_header) \
	each(archive_, read_data) \
	each(archive_, read_free) \
	each(archive_, format) \
	each(archive_, error_string) \
	each(archive_, entry_pathname) \
	each(archive_, entry_hardlink) \
	each(archive_, entry_filetype) \
	each(archive_, entry_mtime)
/* clang-format on */

/* libarchive's. */
struct functions {
	FUNCTIONS(XP_IMPORT_FIELD)
};

/* One file that is being unpacked. */
struct unpacker {
	struct functions call;
	struct archive *archive;
	const char *name, *target;
	uint64_t size, limit; /* of all that comes out */
	bool is_damaged;
	struct xp_error *error;
};

const char *xp_packing_of(int fd)
{
	static const struct {
		const char *name, *magic;
		size_t offset;
	} kinds[] = {
		{.name = "gzip", .magic = "\x1f\x8b\x08"},
		{.name = "xz", .magic = "\3757zXZ"},
		{.name = "zstd", .magic = "\x28\xb5\x2f\xfd"},
		{.name = "bzip2", .magic = "BZh"},
		{.name = "lz4", .magic = "\x04\x22\x4d\x18"},
		{.name = "zip", .magic = "PK\3\4"},
		{.name = "tar", .magic = "ustar", .offset = TAR_MAGIC_AT},
	};
	char head[TAR_MAGIC_AT + sizeof("ustar")] = "";

	if (pread(fd, head, sizeof(head), 0) < 0)
		return NULL;
	for (size_t i = 0; i < XP_COUNT(kinds); i++)
		if (!memcmp(head + kinds[i].offset, kinds[i].magic, strlen(kinds[i].magic)))
			return kinds[i].name;
	return NULL;
}

static const char *load_libarchive(struct functions *functions)
{
	const struct xp_import imports[] = {FUNCTIONS(XP_IMPORT)};

	return xp_load_library(ARCHIVE_LIBRARY, imports, XP_COUNT(imports));
}

static bool fail_to_write(const struct unpacker *unpacker)
{
	if (unpacker->size > unpacker->limit)
		return xp_fail(
			unpacker->error, XP_ERROR_LIMIT,
			"%s is too large: the limit for what a packed input holds is half of the free space in %s. "
			"Set TMPDIR to another disk, or unpack it yourself.",
			unpacker->name, xp_temporary_directory());
	return xp_fail_errno(unpacker->error,
			     "cannot unpack %s: %s. Set TMPDIR to another disk, or unpack it yourself.", unpacker->name,
			     strerror(errno));
}

/* Sets errno. */
static bool copy_data(struct unpacker *unpacker, int to)
{
	char block[BLOCK_SIZE];

	for (;;) {
		const ssize_t size = unpacker->call.read_data(unpacker->archive, block, sizeof(block));

		if (size < 0)
			unpacker->is_damaged = true;
		if (size <= 0)
			return true;
		unpacker->size += (size_t)size;
		errno = ENOSPC;
		if (unpacker->size > unpacker->limit || write(to, block, (size_t)size) != size)
			return false;
	}
}

/* With its time, by which a file that has no build-id is known. */
static bool write_file(struct unpacker *unpacker, const char *path, time_t mtime)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (fd < 0)
		return fail_to_write(unpacker);

	const bool ok = copy_data(unpacker, fd) || fail_to_write(unpacker);

	futimens(fd, (struct timespec[]){{.tv_sec = mtime}, {.tv_sec = mtime}});
	close(fd);
	return ok;
}

static bool write_entry(struct unpacker *unpacker, struct archive_entry *entry)
{
	const struct functions *call = &unpacker->call;
	const char *name = call->entry_pathname(entry);
	const char *same_as = call->entry_hardlink(entry);
	char place[PATH_MAX];
	char first_place[PATH_MAX];

	if (call->format(unpacker->archive) == ARCHIVE_FORMAT_RAW)
		return write_file(unpacker, unpacker->target, 0);
	if (!name || (!same_as && call->entry_filetype(entry) != AE_IFREG))
		return true;
	if (!xp_make_place(unpacker->target, name, place, unpacker->error))
		return false;
	if (!same_as)
		return write_file(unpacker, place, call->entry_mtime(entry));
	if (!xp_make_place(unpacker->target, same_as, first_place, unpacker->error))
		return false;
	return !link(first_place, place) || errno == EEXIST || errno == ENOENT || fail_to_write(unpacker);
}

static bool write_entries(struct unpacker *unpacker, int fd)
{
	const struct functions *call = &unpacker->call;

	call->read_support_filter_all(unpacker->archive);
	call->read_support_format_tar(unpacker->archive);
	call->read_support_format_zip(unpacker->archive);
	call->read_support_format_raw(unpacker->archive);
	call->read_support_format_empty(unpacker->archive);
	unpacker->is_damaged = call->read_open_fd(unpacker->archive, fd, BLOCK_SIZE) != ARCHIVE_OK;

	while (!unpacker->is_damaged) {
		struct archive_entry *entry;
		const int result = call->read_next_header(unpacker->archive, &entry);

		if (result == ARCHIVE_EOF)
			break;
		if (result < ARCHIVE_WARN)
			unpacker->is_damaged = true;
		else if (!write_entry(unpacker, entry))
			return false;
	}
	return true;
}

static bool check_outcome(const struct unpacker *unpacker, const char *packing, const struct xp_notifier *notifier)
{
	const char *reason = unpacker->call.error_string(unpacker->archive);

	if (!reason)
		reason = "it makes no sense";
	if (!unpacker->is_damaged && !unpacker->size)
		return xp_fail(unpacker->error, XP_ERROR_BAD_DATA, "%s is packed with %s, and what it holds is empty",
			       unpacker->name, packing);
	if (!unpacker->size)
		return xp_fail(unpacker->error, XP_ERROR_BAD_DATA,
			       "%s is packed with %s, and is cut short or corrupt: %s. Copy it again.", unpacker->name,
			       packing, reason);
	if (unpacker->is_damaged)
		xp_notifyf(notifier, XP_NOTICE(DAMAGED, .subject = unpacker->name),
			   "%s is packed with %s, and is cut short or corrupt: %s. Only its first part was read.",
			   unpacker->name, packing, reason);
	return true;
}

/* A small file can unpack to any size, and must not fill the host's disk. */
static uint64_t half_of_free_space(const char *target)
{
	char directory[PATH_MAX];
	struct statvfs disk;

	xp_dirname(directory, target);
	if (statvfs(directory, &disk) || !disk.f_blocks)
		return UINT64_MAX;
	return (uint64_t)disk.f_bavail * disk.f_frsize / 2;
}

bool xp_unpack_input(int fd, const char *name, const char *target, const struct xp_notifier *notifier,
		     struct xp_error *error)
{
	struct unpacker unpacker = {
		.name = name, .target = target, .limit = half_of_free_space(target), .error = error};
	const char *packing = xp_packing_of(fd);
	const char *unloadable = load_libarchive(&unpacker.call);

	if (unloadable)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "%s is packed with %s, which needs libarchive: %s. Install that, or unpack it yourself.",
			       name, packing, unloadable);
	unpacker.archive = unpacker.call.read_new();
	if (!unpacker.archive) {
		xp_mark_out_of_memory();
		return xp_no_memory(error);
	}

	bool ok = write_entries(&unpacker, fd);

	if (ok)
		ok = check_outcome(&unpacker, packing, notifier);
	unpacker.call.read_free(unpacker.archive);
	return ok;
}
