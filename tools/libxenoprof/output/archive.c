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
#include "base/destination.h"
#include "output/archive.h"

/* A recording that is being added. */
struct packer {
	const struct xp_archive *archive;
	struct xp_writer *writer;
	struct xp_error *error;
};

static bool names_tar_file(const char *output)
{
	const char *name = xp_basename(output);
	const char *suffix = strrchr(name, '.');

	return strstr(name, ".tar.") || (suffix && (!strcmp(suffix, ".tar") || !strcmp(suffix, ".tgz")));
}

/* Beside the output, since that disk must have room anyway, and a directory can be renamed only within it. */
static bool make_top(struct xp_archive *archive, const struct xp_destination *destination, struct xp_error *error)
{
	char elsewhere[PATH_MAX];
	const char *prefix = destination->path;

	if (archive->is_tar && xp_is_written_through(destination)) {
		if (!xp_join_path(elsewhere, xp_temporary_directory(), "xenoprof", error))
			return false;
		prefix = elsewhere;
	}
	if (!xp_scratch_directory(&archive->scratch, prefix))
		return xp_fail_errno(error, "cannot create %s: %s", prefix, strerror(errno));
	if (!xp_join_path(archive->top, archive->scratch.path, "top", error))
		return false;
	if (mkdir(archive->top, S_IRWXU))
		return xp_fail_errno(error, "cannot create %s: %s", archive->top, strerror(errno));
	return true;
}

bool xp_archive_begin(struct xp_archive *archive, const char *output, const char *profile, struct xp_error *error)
{
	struct xp_destination destination;
	int length = (int)strlen(output);

	*archive = (struct xp_archive){.name = output};
	if (profile)
		snprintf(archive->profile, sizeof(archive->profile), XP_ARCHIVE_SESSION_DIR "/samples/%s", profile);
	while (length > 1 && output[length - 1] == '/')
		length--;
	snprintf(archive->place, sizeof(archive->place), "%.*s", length, output);
	if (!xp_find_destination(archive->place, &destination, error))
		return false;
	memcpy(archive->place, destination.path, sizeof(archive->place));

	if (!xp_is_directory(archive->place))
		archive->is_tar = names_tar_file(output) || xp_is_written_through(&destination);
	/* It holds kernel addresses, so it is for its owner alone. */
	if (archive->is_tar && !xp_outfile_open(&archive->tar, output, XP_EARLIER_REFUSED, S_IRUSR | S_IWUSR, error))
		return false;
	if (archive->is_tar && isatty(archive->tar.fd))
		return xp_fail(error, XP_ERROR_INVALID, "an archive is binary, and %s is a terminal; name a file",
			       archive->tar.name);
	return make_top(archive, &destination, error);
}

/* The path of DIRECTORY/NAME in the archive, with its parents made. */
static bool make_place(const struct xp_archive *archive, const char *directory, const char *name, char place[PATH_MAX],
		       struct xp_error *error)
{
	char joined[PATH_MAX];

	if (!xp_join_path(joined, directory, name, error))
		return false;
	return xp_make_place(archive->top, joined, place, error);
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
	const int from = xp_image_open(xp_sysroot_of(sysroot, path), path, NULL);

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

	/* One that was found by its build-id goes under that, since another build may have its path. */
	if (image->is_program && strcmp(file, image->path) != 0)
		return xp_archive_add_debug_file(packer->archive, image->sysroot,
						 image->lines_path ? image->lines_path : file, image->guest_root,
						 image->symtab, packer->error);
	if (image->is_program) {
		if (!xp_archive_add_file(packer->archive, image->sysroot, file, image->guest_root, image->path,
					 packer->error))
			return false;
		if (image->lines_path && !strcmp(image->lines_path, file))
			return true;
	}
	return xp_archive_add_debug_file(packer->archive, image->sysroot,
					 image->lines_path ? image->lines_path : image->code_path, image->guest_root,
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

/* What is added goes before a tail that is cut, which would otherwise seem to go on into it. */
static bool add_recording(void *context, const struct xp_input *input, struct xp_error *error)
{
	struct xp_archive *archive = context;
	const struct xp_recording *recording = &input->part->recording;
	const struct xp_reader_summary *summary = xp_reader_summary(input->reader);
	struct packer packer = {.archive = archive, .error = error};
	char name[32] = XP_ARCHIVE_RECORDING;
	char place[PATH_MAX];

	if (*archive->profile)
		snprintf(name, sizeof(name), "%06u.data", ++archive->nr_recordings);
	if (!make_place(archive, archive->profile, name, place, error))
		return false;
	packer.writer = xp_writer_open_new(place, error);
	if (!packer.writer)
		return false;

	xp_write_copy(packer.writer, recording->path, recording->start + sizeof(struct xp_file_header), summary->tail);
	write_guest_roots(packer.writer, &input->overrides);
	xp_write_fact(packer.writer,
		      &(struct xp_fact){.kind = XP_FACT_ARCHIVED,
					.archived = {.had_sysroot = xp_resolver_was_given_sysroot(input->resolver)}});

	bool ok = xp_resolver_visit_images(input->resolver, add_image, &packer);

	xp_write_copy(packer.writer, recording->path, summary->tail, summary->end);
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

/* tar chooses its compression by the file's name. */
static bool run_tar(const struct xp_archive *archive, char file[PATH_MAX], struct xp_error *error)
{
	const char *const argv[] = {"tar", "-c", "-a", "-f", file, "-C", archive->top, ".", NULL};
	const char *name = names_tar_file(archive->name) ? xp_basename(archive->name) : "archive.tar";
	int status = 1;
	pid_t pid;

	/* To tar, a colon before the first slash names another machine. */
	if (snprintf(file, PATH_MAX, "%s%s/%s", *archive->top == '/' ? "" : "./", archive->scratch.path, name) >=
	    PATH_MAX)
		return xp_fail(error, XP_ERROR_LIMIT, "the path %.200s... is too long", archive->name);
	if (!posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ))
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (!status)
		return true;
	return xp_fail(error, XP_ERROR_SYSTEM,
		       "tar could not write %s. Check that it is installed and the disk has room, or name a directory "
		       "instead.",
		       archive->name);
}

static bool publish_tar(struct xp_archive *archive, struct xp_error *error)
{
	char file[PATH_MAX];

	if (!xp_outfile_check_inputs(&archive->tar, error))
		return false;
	if (!run_tar(archive, file, error))
		return false;
	/* So that the disk never has to hold all three. */
	xp_remove_tree(archive->top, NULL);

	const int fd = open(file, O_RDONLY | O_CLOEXEC);
	const bool is_copied = fd >= 0 && xp_outfile_copy(&archive->tar, fd);

	if (!is_copied)
		xp_set_error(error, xp_errno_code(errno), "cannot write %s: %s", archive->tar.name, strerror(errno));
	if (fd >= 0)
		close(fd);
	return is_copied && xp_outfile_publish(&archive->tar, error);
}

bool xp_archive_publish(struct xp_archive *archive, struct xp_error *error)
{
	/* An image may have been left out for that reason. */
	if (xp_out_of_memory())
		return xp_no_memory(error);
	if (!write_mark(archive, error))
		return false;
	if (archive->is_tar)
		return publish_tar(archive, error);
	if (rename(archive->top, archive->place))
		return xp_fail_errno(error, "cannot create %s: %s. Name a new or empty directory.", archive->name,
				     strerror(errno));
	return true;
}

void xp_archive_end(struct xp_archive *archive)
{
	xp_outfile_close(&archive->tar);
	xp_scratch_close(&archive->scratch);
}
