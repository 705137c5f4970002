// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens images. Within a sysroot no "..", link or mount of /proc leads out. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/confined.h"
#include "symbols/enomem.h"
#include "symbols/identity.h"
#include "symbols/sysroot.h"

/* An open sysroot. */
struct xp_sysroot {
	int fd;
	char *path;	 /* as the user gave it */
	char *real_path; /* or NULL, inside another sysroot */
	bool is_indexed;
	struct xp_buffer index; /* of the files at its top: "BUILD-ID\0/NAME\0"... */
};

/* The rest of a path that lies below the directory, or else NULL. */
static const char *path_below(const char *path, const char *directory)
{
	size_t length = directory ? strlen(directory) : 0;

	while (length && directory[length - 1] == '/')
		length--;
	if (!length || strncmp(path, directory, length) != 0 || path[length] != '/')
		return NULL;
	return path + length;
}

static int open_in(const struct xp_sysroot *sysroot, const char *path, int flags)
{
	if (!sysroot)
		return open(path, flags | O_CLOEXEC);

	const int fd = xp_open_confined(sysroot->fd, path, flags);

	if (fd >= 0 || errno != ENOENT)
		return fd;

	/* A path may also be given as it is seen from outside the sysroot. */
	const char *inner = path_below(path, sysroot->path);

	if (!inner)
		inner = path_below(path, sysroot->real_path);
	return inner ? xp_open_confined(sysroot->fd, inner, flags) : -1;
}

/* Another mount of the same directory, such as a service's /proc/PID/root, has other mounts below it. */
static bool is_whole_file_system(int fd)
{
	struct stat directory, top;

	if (fstat(fd, &directory) || stat("/", &top) || !xp_is_same_file(&directory, &top))
		return false;

	const int root = open("/", O_PATH | O_CLOEXEC);
	const bool is_same_mount = xp_descriptor_info(fd, "mnt_id") == xp_descriptor_info(root, "mnt_id");

	if (root >= 0)
		close(root);
	return is_same_mount;
}

static bool set_up(struct xp_sysroot *sysroot, const char *directory, bool is_nested, struct xp_error *error)
{
	sysroot->path = xp_strdup(directory);
	if (!sysroot->path)
		return xp_no_memory(error);
	if (!is_nested) {
		sysroot->real_path = realpath(directory, NULL);
		if (!sysroot->real_path && errno == ENOMEM)
			return xp_fail_errno(error, "out of memory");
	}
	return true;
}

bool xp_sysroot_open(const struct xp_sysroot *outer, const char *directory, struct xp_sysroot **sysroot,
		     struct xp_error *error)
{
	*sysroot = NULL;
	if (!directory)
		return true;

	const int fd = open_in(outer, directory, O_PATH | O_DIRECTORY);

	if (fd < 0)
		return xp_fail_errno(error, "cannot use the directory %s%s%s: %s", directory, outer ? " within " : "",
				     outer ? outer->path : "", strerror(errno));
	if (!outer && is_whole_file_system(fd)) {
		close(fd);
		return true;
	}

	struct xp_sysroot *opened = xp_alloc(sizeof(*opened));

	if (!opened) {
		close(fd);
		return xp_no_memory(error);
	}
	opened->fd = fd;
	if (!set_up(opened, directory, outer != NULL, error)) {
		xp_sysroot_close(opened);
		return false;
	}
	*sysroot = opened;
	return true;
}

struct xp_sysroot *xp_sysroot_adopt(int fd)
{
	struct xp_sysroot *sysroot = xp_alloc(sizeof(*sysroot));

	if (!sysroot) {
		close(fd);
		return NULL;
	}
	sysroot->fd = fd;
	if (!set_up(sysroot, "", true, NULL)) {
		xp_sysroot_close(sysroot);
		return NULL;
	}
	return sysroot;
}

void xp_sysroot_close(struct xp_sysroot *sysroot)
{
	if (!sysroot)
		return;
	close(sysroot->fd);
	xp_buffer_free(&sysroot->index);
	free(sysroot->path);
	free(sysroot->real_path);
	free(sysroot);
}

char *xp_image_real_path(const struct xp_sysroot *sysroot, const char *path)
{
	char real[PATH_MAX];
	const int fd = open_in(sysroot, path, O_PATH);

	if (fd < 0)
		return NULL;

	const bool is_known = xp_path_of_descriptor(fd, real);

	close(fd);
	return is_known ? xp_asprintf("%s", real) : NULL;
}

/* A recording can name any path, so a device is never opened and nothing may block. */
int xp_image_open(const struct xp_sysroot *sysroot, const char *path, struct xp_error *error)
{
	int fd = open_in(sysroot, path, O_PATH);

	if (fd >= 0) {
		struct stat status;
		const bool is_regular = !fstat(fd, &status) && S_ISREG(status.st_mode);

		close(fd);
		if (!is_regular) {
			xp_set_error(error, XP_ERROR_INVALID, "%s is not a regular file; give the symbol file itself",
				     path);
			return -1;
		}
		fd = open_in(sysroot, path, O_RDONLY | O_NONBLOCK);
		xp_guard_note_input(fd);
	}
	if (fd < 0)
		xp_set_error(error, xp_errno_code(errno), "cannot read %s%s%s: %s; check the path", path,
			     sysroot ? " within " : "", sysroot ? sysroot->path : "", strerror(errno));
	return fd;
}

static DIR *open_directory(const struct xp_sysroot *sysroot, const char *path)
{
	const int fd = open_in(sysroot, path, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return NULL;

	DIR *directory = XP_MARK_ENOMEM(fdopendir(fd));

	if (!directory)
		close(fd);
	return directory;
}

void xp_sysroot_list(const struct xp_sysroot *sysroot, const char *directory, struct xp_paths *names)
{
	DIR *list = open_directory(sysroot, directory);

	if (!list)
		return;
	for (const struct dirent *entry = readdir(list); entry; entry = readdir(list))
		xp_paths_add(names, entry->d_name, NULL);
	closedir(list);
}

static void make_index(struct xp_sysroot *sysroot)
{
	DIR *directory = open_directory(sysroot, "/");

	sysroot->is_indexed = true;
	if (!directory)
		return;
	for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
		char identity[XP_IDENTITY_SIZE];
		char path[sizeof("/") + NAME_MAX];

		snprintf(path, sizeof(path), "/%s", entry->d_name);

		const int fd = xp_image_open(sysroot, path, NULL);

		if (fd < 0)
			continue;
		xp_image_identity(fd, identity);
		close(fd);
		xp_put_string(&sysroot->index, identity);
		xp_put_string(&sysroot->index, path);
	}
	closedir(directory);
}

const char *xp_sysroot_find(struct xp_sysroot *sysroot, const char *build_id, size_t skip)
{
	if (!sysroot)
		return NULL;
	if (!sysroot->is_indexed)
		make_index(sysroot);
	if (!sysroot->index.size || sysroot->index.failed)
		return NULL;

	struct xp_cursor in = {.at = sysroot->index.data, .end = sysroot->index.data + sysroot->index.size};

	while (in.at < in.end) {
		const char *identity = xp_get_string(&in);
		const char *path = xp_get_string(&in);

		if (strcmp(identity, build_id) != 0)
			continue;
		if (!skip)
			return path;
		skip--;
	}
	return NULL;
}

bool xp_is_module_file(const char *path, const char *module)
{
	const char *name = xp_basename(path);

	for (; *module; module++, name++) {
		/* In a file's name a dash may stand for the module's underscore. */
		const bool is_dash_for_underscore = *name == '-' && *module == '_';

		if (*name != *module && !is_dash_for_underscore)
			return false;
	}
	return !strncmp(name, ".ko", strlen(".ko"));
}

bool xp_search_tree(const struct xp_sysroot *sysroot, const char *directory, const char *name, char found[PATH_MAX])
{
	DIR *list = open_directory(sysroot, directory);
	bool is_found = false;

	if (!list)
		return false;
	for (const struct dirent *entry = readdir(list); entry && !is_found; entry = readdir(list)) {
		if (entry->d_name[0] == '.')
			continue;

		char *path = xp_asprintf("%s/%s", directory, entry->d_name);

		if (!path)
			break;
		if (entry->d_type == DT_DIR)
			is_found = xp_search_tree(sysroot, path, name, found);
		else if (!strcmp(entry->d_name, name) || xp_is_module_file(entry->d_name, name))
			is_found = snprintf(found, PATH_MAX, "%s", path) < PATH_MAX;
		free(path);
	}
	closedir(list);
	return is_found;
}
