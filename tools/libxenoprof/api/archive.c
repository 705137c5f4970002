// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An archive is a small root file system: the recordings, with the symbols of every sampled image added to
 * them; the programs, at their own paths; and, by build-id, the files that have source lines.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/options.h"
#include "oprofile/legacy/legacy.h"
#include "resolve/resolver.h"

#define MARK "xenoprof-archive"
#define SINGLE "xenoprof.data"
#define SESSIONS "var/lib/oprofile"

struct packer {
	char top[PATH_MAX];
	char profile[PATH_MAX]; /* where recordings go; "" for a single one */
};

static bool has(const char *directory, const char *name, char path[PATH_MAX])
{
	struct xp_error unused;

	return xp_join_path(path, directory, name, &unused) && !access(path, F_OK);
}

bool xp_find_in_archive(const char *directory, char input[PATH_MAX])
{
	return has(directory, SESSIONS "/samples", input)
		       ? has(directory, SESSIONS, input)
		       : has(directory, MARK, input) && has(directory, SINGLE, input);
}

/* A path may come from a guest: ".." never leaves the archive. Its directories are made. */
static bool place_for(const struct packer *packer, const char *prefix, const char *path, char place[PATH_MAX],
		      struct xp_error *error)
{
	char joined[PATH_MAX], *end = stpcpy(place, packer->top);
	const char *floor = end;

	if (!xp_join_path(joined, prefix, path, error))
		return false;
	for (char *rest = joined, *part; (part = strsep(&rest, "/"));) {
		if (!strcmp(part, ".."))
			end = end > floor ? strrchr(place, '/') : end;
		else if (strlen(part) + 2 > (size_t)(place + PATH_MAX - end))
			return xp_fail(error, XP_ERROR_TODO, "the path %.200s... is too long", path);
		else if (*part && strcmp(part, ".") != 0)
			end = stpcpy(stpcpy(end, "/"), part);
		*end = 0;
	}

	char *last = strrchr(place, '/');

	*last = 0;

	const bool ok = xp_make_directories(place, error);

	*last = '/';
	return ok;
}

/* One that cannot be read is left out, as it is left out of reports. */
static bool copy_file(const struct packer *packer, const struct xp_sysroot *root, const char *path, const char *prefix,
		      const char *as, struct xp_error *error)
{
	char place[PATH_MAX];
	struct stat status;
	const int from = xp_image_open(root, path, error);

	if (from < 0)
		return true;

	bool ok = place_for(packer, prefix, as, place, error);
	const int to = ok ? open(place, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644) : -1;
	ssize_t moved = -1;

	while (to >= 0 && (moved = sendfile(to, from, NULL, INT_MAX)) > 0)
		continue;
	if (ok && (to >= 0 || errno != EEXIST))
		ok = (!moved && !fstat(from, &status) &&
		      !futimens(to, (struct timespec[]){status.st_atim, status.st_mtim})) ||
		     xp_fail(error, XP_ERROR_TODO, "cannot write %s: %s", place, strerror(errno));
	if (to >= 0)
		close(to);
	close(from);
	return ok;
}

static bool copy_debug_file(const struct packer *packer, const struct xp_sysroot *root, const char *prefix,
			    const char *path, const struct xp_symtab *table, struct xp_error *error)
{
	char name[PATH_MAX];

	snprintf(name, sizeof(name), "/usr/lib/debug/.build-id/%.2s/%s.debug", table->identity,
		 table->identity + strnlen(table->identity, 2));
	return !path || copy_file(packer, root, path, prefix, xp_is_build_id(table->identity) ? name : path, error);
}

static void add_table(struct xp_writer *writer, const struct xp_symtab *table, const char *path, uint16_t domain,
		      bool with_symbols)
{
	struct xp_symtab copy = *table;
	struct xp_buffer encoded = {0};

	copy.path = (char *)path;
	copy.domain = domain;
	copy.flags |= XP_SYMTAB_ARCHIVED;
	copy.symbols.count = with_symbols ? table->symbols.count : 0;
	xp_symtab_encode(&copy, &encoded);
	xp_write_chunk(writer, XP_CHUNK_SYMBOLS, &encoded);
	xp_buffer_free(&encoded);
}

static bool pack_kernel(const struct packer *packer, struct xp_writer *writer, struct xp_image *image,
			struct xp_error *error)
{
	if (!image->table)
		return true;
	if (image->table == image->given)
		add_table(writer, image->table, image->table->path, image->domain, true);
	xp_look_up_lines(image);
	return copy_debug_file(packer, image->root, "", image->lines_path, image->table, error);
}

static bool pack_program(const struct packer *packer, struct xp_writer *writer, struct xp_resolver *resolver,
			 uint32_t file, struct xp_error *error)
{
	struct xp_image *image = &resolver->programs[file];
	const char *path = xp_file_path(&resolver->host->processes, file);
	const struct xp_resolved_domain *domain = image->owned ? xp_resolved_domain(resolver, image->domain) : NULL;
	const char *prefix = domain && domain->root_path ? domain->root_path : "";

	if (!image->owned)
		return true;
	add_table(writer, image->owned, path, image->domain, image->table);
	xp_look_up_lines(image);
	return !image->table ||
	       (copy_file(packer, image->root, image->owned->path, prefix, path, error) &&
		(!image->lines_path || !strcmp(image->lines_path, image->owned->path) ||
		 copy_debug_file(packer, image->root, prefix, image->lines_path, image->table, error)));
}

static bool pack_recording(void *context, const char *path, struct xp_resolver *resolver, struct xp_error *error)
{
	const struct packer *packer = context;
	char place[PATH_MAX], text[PATH_MAX + 256];
	struct xp_writer *writer =
		place_for(packer, packer->profile, *packer->profile ? xp_basename(path) : SINGLE, place, error)
			? xp_writer_open(place, error)
			: NULL;

	if (!writer)
		return false;
	xp_write_copy(writer, path);
	xp_each (guest, &resolver->overrides->guest_roots) {
		snprintf(text, sizeof(text), "%s=%s", guest->domain, guest->directory);
		xp_write_fact(writer, &(struct xp_fact){.kind = XP_FACT_GUEST_ROOT, .texts = {text}});
	}

	bool ok = pack_kernel(packer, writer, &resolver->xen, error);

	xp_each (domain, &resolver->domains)
		ok = ok && (!*domain || pack_kernel(packer, writer, &(*domain)->kernel, error));
	for (uint32_t file = 0; ok && file < resolver->host->processes.files.entries.count; file++)
		ok = pack_program(packer, writer, resolver, file, error);
	ok = ok && xp_writer_publish(writer, error);
	xp_writer_close(writer);
	return ok;
}

static bool pack_legacy_image(void *context, const char *path, const struct xp_sysroot *root,
			      const struct xp_symtab *table, struct xp_error *error)
{
	return copy_file(context, root, table->path, "", path, error) &&
	       copy_debug_file(context, root, "", table->debug_path, table, error);
}

static bool pack_sample_files(const struct packer *packer, const char *input, struct xp_error *error)
{
	struct xp_paths paths = {0};
	char top[PATH_MAX], abi[PATH_MAX];
	bool ok = xp_list_legacy_files(input, top, &paths, error) && xp_join_path(abi, top, "../../abi", error) &&
		  copy_file(packer, NULL, abi, SESSIONS, "abi", error);

	xp_each (path, &paths.names)
		ok = ok && copy_file(packer, NULL, *path, packer->profile, *path + strlen(top), error);
	xp_paths_free(&paths);
	return ok;
}

static bool fill(struct packer *packer, const struct xp_report_options *options, const char *image_paths,
		 struct xp_error *error)
{
	const struct xp_query query = {
		.input = options->input,
		.keys = XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_STACK),
		.until = XP_FOREVER,
		.images = options->images,
		.image_paths = image_paths,
		.oprofile_names = true,
		.hooks = {.recording = pack_recording,
			  .legacy_image = pack_legacy_image,
			  .progress = options->progress,
			  .context = packer},
	};
	struct xp_profile profile;
	char mark[PATH_MAX];
	bool ok = xp_profile_load(&profile, &query, error) &&
		  (!profile.is_legacy || pack_sample_files(packer, options->input, error)) &&
		  xp_join_path(mark, packer->top, MARK, error);
	FILE *out = ok ? fopen(mark, "we") : NULL;

	if (out)
		fputs("To read this archive: xenoprof report -i THIS_DIRECTORY\n", out);
	ok = ok &&
	     ((out && !fclose(out)) || xp_fail(error, XP_ERROR_TODO, "cannot write %s: %s", mark, strerror(errno)));
	xp_profile_free(&profile);
	return ok;
}

static bool names_tar_file(const char *output)
{
	const char *name = xp_basename(output), *suffix = strrchr(name, '.');

	return strstr(name, ".tar.") || (suffix && (!strcmp(suffix, ".tar") || !strcmp(suffix, ".tgz")));
}

/* It holds kernel addresses, so it is for its owner alone. */
static bool run_tar(const char *directory, const char *output, struct xp_error *error)
{
	char file[PATH_MAX];
	const char *const argv[] = {"tar", "-c", "-a", "-f", file, "-C", directory, ".", NULL};
	const int fd = open(output, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int status = 1;
	pid_t pid;

	if (fd < 0)
		return xp_fail(error, XP_ERROR_TODO, "cannot create %s: %s", output, strerror(errno));
	close(fd);
	/* To tar, a colon before the first slash names another machine. */
	snprintf(file, sizeof(file), "%s%s", output[0] == '/' ? "" : "./", output);
	if (!posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ))
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (status)
		unlink(output);
	return !status || xp_fail(error, XP_ERROR_TODO,
				  "tar could not write %s. Check that it is installed and the disk has room, or name a "
				  "directory instead.",
				  output);
}

bool xp_pack_archive(const struct xp_report_options *options, const char *profile, const char *image_paths,
		     const char *output, struct xp_error *error)
{
	struct packer packer = {0};
	struct xp_error unused;
	int length = (int)strlen(output);

	while (length > 1 && output[length - 1] == '/')
		length--;
	if (profile)
		snprintf(packer.profile, sizeof(packer.profile), SESSIONS "/samples/%s", profile);
	if (snprintf(packer.top, sizeof(packer.top), "%.*s.new-XXXXXX", length, output) >= PATH_MAX ||
	    !mkdtemp(packer.top))
		return xp_fail(error, XP_ERROR_TODO, "cannot create %s: %s", output, strerror(errno));

	const bool ok =
		fill(&packer, options, image_paths, error) &&
		(names_tar_file(output)
			 ? run_tar(packer.top, output, error)
			 : !rename(packer.top, output) ||
				   xp_fail(error, XP_ERROR_TODO, "cannot create %s: %s. Name a new or empty directory.",
					   output, strerror(errno)));

	xp_remove_tree(packer.top, &unused);
	return ok;
}

bool xp_write_archive_sized(const struct xp_report_options *given, const char *output, struct xp_error *error,
			    size_t size)
{
	struct xp_report_options own;
	const struct xp_report_options *options = &own;

	if (!xp_take_report_options(&own, given, size, error))
		return false;

	return xp_pack_archive(options, xp_is_recording(options->input) ? NULL : "current", NULL, output, error);
}
