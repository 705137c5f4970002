// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens images. Within a jail the kernel resolves each path, so no "..", link or mount of /proc leads out. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "symbols/symbols.h"

enum { RACE_RETRIES = 16 };

struct xp_sysroot {
	int fd;
	char *path;	 /* as the user gave it */
	char *real_path; /* or NULL, inside another jail */
	bool indexed;
	struct xp_buffer index; /* of the files at its top: "BUILD-ID\0/NAME\0"... */
};

static const char *after_prefix(const char *path, const char *prefix)
{
	size_t length = prefix ? strlen(prefix) : 0;

	while (length && prefix[length - 1] == '/')
		length--;
	return length && !strncmp(path, prefix, length) && path[length] == '/' ? path + length : NULL;
}

static int open_within(const struct xp_sysroot *root, const char *path, int flags)
{
	struct open_how how = {.flags = (unsigned int)(flags | O_CLOEXEC),
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	int fd = -1;

	errno = EAGAIN;
	for (int i = 0; fd < 0 && errno == EAGAIN && i < RACE_RETRIES; i++)
		fd = (int)syscall(SYS_openat2, root->fd, path, &how, sizeof(how));
	return fd;
}

/* A path may also be given as it is seen from outside the jail. */
static int open_in(const struct xp_sysroot *root, const char *path, int flags)
{
	if (!root)
		return open(path, flags | O_CLOEXEC);

	const int fd = open_within(root, path, flags);
	const char *inner = after_prefix(path, root->path);

	if (!inner)
		inner = after_prefix(path, root->real_path);
	return fd < 0 && errno == ENOENT && inner ? open_within(root, inner, flags) : fd;
}

bool xp_sysroot_open(const struct xp_sysroot *outer, const char *directory, struct xp_sysroot **root,
		     struct xp_error *error)
{
	struct stat status, top;

	*root = NULL;
	if (!directory)
		return true;

	const int fd = open_in(outer, directory, O_PATH | O_DIRECTORY);

	if (fd < 0)
		return xp_fail(error, XP_ERROR_TODO, "cannot use the directory %s%s%s: %s", directory,
			       outer ? " within " : "", outer ? outer->path : "", strerror(errno));
	if (!outer && !fstat(fd, &status) && !stat("/", &top) && status.st_dev == top.st_dev &&
	    status.st_ino == top.st_ino) {
		close(fd);
		return true;
	}

	*root = calloc(1, sizeof(**root));
	if (!*root) {
		close(fd);
		return xp_no_memory(error);
	}
	**root = (struct xp_sysroot){
		.fd = fd, .path = strdup(directory), .real_path = outer ? NULL : realpath(directory, NULL)};

	const int trial = open_within(*root, "/", O_PATH);

	if (trial >= 0)
		close(trial);
	if (trial >= 0 && (*root)->path)
		return true;
	xp_set_error(error, XP_ERROR_TODO, "cannot confine the search to %s: %s. That needs Linux 5.6 or later.",
		     directory, strerror(errno));
	xp_sysroot_close(*root);
	*root = NULL;
	return false;
}

void xp_sysroot_close(struct xp_sysroot *root)
{
	if (!root)
		return;
	close(root->fd);
	xp_buffer_free(&root->index);
	free(root->path);
	free(root->real_path);
	free(root);
}

/* A recording can name any path, so a device is never opened and nothing may block. */
int xp_image_open(const struct xp_sysroot *root, const char *path, struct xp_error *error)
{
	struct stat status;
	int fd = open_in(root, path, O_PATH);

	if (fd >= 0) {
		const bool regular = !fstat(fd, &status) && S_ISREG(status.st_mode);

		close(fd);
		if (!regular) {
			xp_set_error(error, XP_ERROR_TODO, "%s is not a regular file; give the symbol file itself",
				     path);
			return -1;
		}
		fd = open_in(root, path, O_RDONLY | O_NONBLOCK);
	}
	if (fd < 0)
		xp_set_error(error, XP_ERROR_TODO, "cannot read %s%s%s: %s; check the path", path,
			     root ? " within " : "", root ? root->path : "", strerror(errno));
	return fd;
}

static DIR *open_directory(const struct xp_sysroot *root, const char *path)
{
	const int fd = open_in(root, path, O_RDONLY | O_DIRECTORY);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);

	if (!directory && fd >= 0)
		close(fd);
	return directory;
}

static void make_index(struct xp_sysroot *root)
{
	DIR *directory = open_directory(root, "/");

	root->indexed = true;
	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		char identity[XP_IDENTITY_SIZE], name[NAME_MAX + 2];
		struct xp_error unused;

		snprintf(name, sizeof(name), "/%s", entry->d_name);

		const int fd = xp_image_open(root, name, &unused);

		if (fd < 0)
			continue;
		xp_image_identity(fd, identity);
		close(fd);
		xp_put_string(&root->index, identity);
		xp_put_string(&root->index, name);
	}
	closedir(directory);
}

const char *xp_sysroot_find(struct xp_sysroot *root, const char *build_id, size_t skip)
{
	if (root && !root->indexed)
		make_index(root);
	if (!root || !root->index.size)
		return NULL;
	for (struct xp_cursor in = {root->index.data, root->index.data + root->index.size, false};
	     in.at < in.end && !in.failed;) {
		const char *identity = xp_get_string(&in), *name = xp_get_string(&in);

		if (!strcmp(identity, build_id) && !skip--)
			return name;
	}
	return NULL;
}

/* In a file's name a dash may stand for the module's underscore. */
bool xp_is_module_file(const char *path, const char *module)
{
	const char *name = xp_basename(path);

	for (; *module && (*name == *module || (*name == '-' && *module == '_')); name++)
		module++;
	return !*module && !strncmp(name, ".ko", 3);
}

bool xp_search_tree(const struct xp_sysroot *root, const char *directory, const char *name, char found[PATH_MAX])
{
	DIR *list = open_directory(root, directory);
	bool is_found = false;

	for (const struct dirent *entry; list && !is_found && (entry = readdir(list));) {
		char *path;

		if (entry->d_name[0] == '.' || asprintf(&path, "%s/%s", directory, entry->d_name) < 0)
			continue;
		if (entry->d_type == DT_DIR)
			is_found = xp_search_tree(root, path, name, found);
		else if (!strcmp(entry->d_name, name) || xp_is_module_file(entry->d_name, name))
			is_found = snprintf(found, PATH_MAX, "%s", path) < PATH_MAX;
		free(path);
	}
	if (list)
		closedir(list);
	return is_found;
}
