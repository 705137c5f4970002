// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes an archive. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/input.h"
#include "output/archive.h"

/* A recording that is being added. */
struct packer {
	const struct xp_archive *archive;
	struct xp_writer *writer;
	struct xp_error *error;
};

bool xp_archive_begin(struct xp_archive *archive, const char *output, const char *profile, struct xp_error *error)
{
	int length = (int)strlen(output);

	*archive = (struct xp_archive){.output = output};
	if (profile)
		snprintf(archive->profile, sizeof(archive->profile), XP_ARCHIVE_SESSION_DIR "/samples/%s", profile);
	while (length > 1 && output[length - 1] == '/')
		length--;
	if (snprintf(archive->top, sizeof(archive->top), "%.*s.new-XXXXXX", length, output) >= PATH_MAX)
		return xp_fail(error, XP_ERROR_LIMIT, "the path %.200s... is too long", output);
	if (!mkdtemp(archive->top))
		return xp_fail_errno(error, "cannot create %s: %s", output, strerror(errno));
	return true;
}

static bool make_parent(char *path, struct xp_error *error)
{
	char *slash = strrchr(path, '/');

	*slash = 0;

	const bool ok = xp_make_directories(path, error);

	*slash = '/';
	return ok;
}

/* The path of DIRECTORY/NAME in the archive, with its parents made. The name may be a guest's: ".." never leaves. */
static bool make_place(const struct xp_archive *archive, const char *directory, const char *name, char place[PATH_MAX],
		       struct xp_error *error)
{
	char joined[PATH_MAX];
	char *rest = joined;
	char *end = stpcpy(place, archive->top);
	const char *top_end = end;

	if (!xp_join_path(joined, directory, name, error))
		return false;
	while (rest) {
		const char *part = strsep(&rest, "/");

		if (!strcmp(part, "..")) {
			if (end > top_end)
				end = strrchr(place, '/');
			*end = 0;
		} else if (*part && strcmp(part, ".") != 0) {
			if (strlen(part) + sizeof("/") > (size_t)(place + PATH_MAX - end))
				return xp_fail(error, XP_ERROR_LIMIT, "the path %.200s... is too long", name);
			end = stpcpy(end, "/");
			end = stpcpy(end, part);
		}
	}
	return make_parent(place, error);
}

/* With its times, by which a file that has no build-id is known. Sets errno. */
static bool copy_content(int from, int to)
{
	struct stat status;
	ssize_t moved;

	do
		moved = sendfile(to, from, NULL, INT_MAX);
	while (moved > 0);
	if (moved < 0 || fstat(from, &status))
		return false;
	return futimens(to, (struct timespec[]){status.st_atim, status.st_mtim}) == 0;
}

/* A file that is there already has come with an earlier recording. */
static bool copy_to(int from, const char *place, struct xp_error *error)
{
	const int to = open(place, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (to < 0 && errno == EEXIST)
		return true;

	const bool ok = to >= 0 && copy_content(from, to);

	if (!ok)
		xp_set_error(error, xp_errno_code(errno), "cannot write %s: %s", place, strerror(errno));
	if (to >= 0)
		close(to);
	return ok;
}

bool xp_archive_add_file(const struct xp_archive *archive, const struct xp_sysroot *sysroot, const char *path,
			 const char *directory, const char *name, struct xp_error *error)
{
	char place[PATH_MAX];
	const int from = xp_image_open(sysroot, path, NULL);

	if (from < 0)
		return true;

	bool ok = make_place(archive, directory, name, place, error);

	if (ok)
		ok = copy_to(from, place, error);
	close(from);
	return ok;
}

bool xp_archive_add_debug_file(const struct xp_archive *archive, const struct xp_sysroot *sysroot, const char *path,
			       const char *directory, const struct xp_symtab *symtab, struct xp_error *error)
{
	const char *id = symtab->identity;
	char name[PATH_MAX];

	if (!path)
		return true;
	if (!xp_is_build_id(id))
		return xp_archive_add_file(archive, sysroot, path, directory, path, error);
	snprintf(name, sizeof(name), "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + strnlen(id, 2));
	return xp_archive_add_file(archive, sysroot, path, directory, name, error);
}

/* Of the wrong build only the identity is kept, so that reports say the same as they do here. */
static void write_symtab(struct xp_writer *writer, const struct xp_used_image *image)
{
	struct xp_symtab copy = *image->symtab;
	struct xp_buffer encoded = {0};

	copy.path = (char *)image->path;
	copy.domain = image->domain;
	copy.flags |= XP_SYMTAB_ARCHIVED;
	if (!image->is_usable)
		copy.symbols.count = 0;
	xp_symtab_encode(&copy, &encoded);
	xp_write_chunk(writer, XP_CHUNK_SYMBOLS, &encoded);
	xp_buffer_free(&encoded);
}

static bool add_image(void *context, const struct xp_used_image *image)
{
	const struct packer *packer = context;
	const char *file = image->symtab->path;

	/* Any other is in the recording already. */
	if (image->is_program || image->is_given)
		write_symtab(packer->writer, image);
	if (!image->is_usable)
		return true;

	if (image->is_program) {
		if (!xp_archive_add_file(packer->archive, image->sysroot, file, image->guest_root, image->path,
					 packer->error))
			return false;
		if (image->lines_path && !strcmp(image->lines_path, file))
			return true;
	}
	return xp_archive_add_debug_file(packer->archive, image->sysroot, image->lines_path, image->guest_root,
					 image->symtab, packer->error);
}

static void write_guest_roots(struct xp_writer *writer, const struct xp_overrides *overrides)
{
	xp_each (guest, &overrides->guest_roots) {
		char text[sizeof(guest->domain) + PATH_MAX];

		snprintf(text, sizeof(text), "%s=%s", guest->domain, guest->directory);
		xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_GUEST_ROOT, .texts = {text}});
	}
}

static bool add_recording(void *context, const char *path, struct xp_resolver *resolver,
			  const struct xp_overrides *overrides, struct xp_error *error)
{
	const struct xp_archive *archive = context;
	const char *name = *archive->profile ? xp_basename(path) : XP_ARCHIVE_RECORDING;
	struct packer packer = {.archive = archive, .error = error};
	char place[PATH_MAX];

	if (!make_place(archive, archive->profile, name, place, error))
		return false;
	packer.writer = xp_writer_open(place, error);
	if (!packer.writer)
		return false;

	xp_write_copy(packer.writer, path);
	write_guest_roots(packer.writer, overrides);

	bool ok = xp_resolver_visit_images(resolver, add_image, &packer);

	if (ok)
		ok = xp_writer_publish(packer.writer, error);
	xp_writer_close(packer.writer);
	return ok;
}

struct xp_query_hooks xp_archive_hooks(struct xp_archive *archive)
{
	return (struct xp_query_hooks){.recording = add_recording, .context = archive};
}

static bool write_mark(const struct xp_archive *archive, struct xp_error *error)
{
	char path[PATH_MAX];

	if (!xp_join_path(path, archive->top, XP_ARCHIVE_MARK, error))
		return false;

	FILE *out = fopen(path, "we");

	if (!out)
		return xp_fail_errno(error, "cannot write %s: %s", path, strerror(errno));
	fputs("To read this archive: xenoprof report -i THIS_DIRECTORY\n", out);
	if (fclose(out))
		return xp_fail_errno(error, "cannot write %s: %s", path, strerror(errno));
	return true;
}

static bool names_tar_file(const char *output)
{
	const char *name = xp_basename(output);
	const char *suffix = strrchr(name, '.');

	return strstr(name, ".tar.") || (suffix && (!strcmp(suffix, ".tar") || !strcmp(suffix, ".tgz")));
}

static bool run_tar(const char *directory, const char *output, struct xp_error *error)
{
	char file[PATH_MAX];
	const char *const argv[] = {"tar", "-c", "-a", "-f", file, "-C", directory, ".", NULL};
	int status = 1;
	pid_t pid;

	/* It holds kernel addresses, so it is made here, for its owner alone. */
	const int fd = open(output, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return xp_fail_errno(error, "cannot create %s: %s", output, strerror(errno));
	close(fd);

	/* To tar, a colon before the first slash names another machine. */
	snprintf(file, sizeof(file), "%s%s", output[0] == '/' ? "" : "./", output);
	if (!posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ))
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (!status)
		return true;
	unlink(output);
	return xp_fail(error, XP_ERROR_SYSTEM,
		       "tar could not write %s. Check that it is installed and the disk has room, or name a directory "
		       "instead.",
		       output);
}

bool xp_archive_publish(const struct xp_archive *archive, struct xp_error *error)
{
	/* An image may have been left out for that reason. */
	if (xp_out_of_memory())
		return xp_no_memory(error);
	if (!write_mark(archive, error))
		return false;
	if (names_tar_file(archive->output))
		return run_tar(archive->top, archive->output, error);
	if (rename(archive->top, archive->output))
		return xp_fail_errno(error, "cannot create %s: %s. Name a new or empty directory.", archive->output,
				     strerror(errno));
	return true;
}

void xp_archive_end(const struct xp_archive *archive)
{
	if (!access(archive->top, F_OK))
		xp_remove_tree(archive->top, NULL);
}
