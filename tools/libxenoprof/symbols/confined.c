// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks a path one name at a time. The kernel is never given a link or ".." to follow. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/base.h"
#include "symbols/confined.h"

/* As Linux. */
enum { MAX_LINKS = 40 };

/* A walk down from the root. */
struct walk {
	int root, directory;
	char behind[PATH_MAX]; /* the directory's path, with no link in it */
	char storage[PATH_MAX];
	char *ahead; /* in the storage; NULL after the last name */
	unsigned int nr_links;
};

/* Every step that fails sets errno. */
static bool fail(int cause)
{
	errno = cause;
	return false;
}

static void move_to(struct walk *walk, int directory)
{
	const int cause = errno;

	if (walk->directory != walk->root)
		close(walk->directory);
	walk->directory = directory;
	errno = cause;
}

/* Go back to the root, with these two paths before what lies ahead. */
static bool restart(struct walk *walk, const char *first, const char *second)
{
	char path[PATH_MAX];
	const int length = snprintf(path, sizeof(path), "%s/%s%s%s", first, second, walk->ahead ? "/" : "",
				    walk->ahead ? walk->ahead : "");

	if (length >= PATH_MAX)
		return fail(ENAMETOOLONG);
	walk->ahead = memcpy(walk->storage, path, (size_t)length + 1);
	*walk->behind = 0;
	move_to(walk, walk->root);
	return true;
}

static bool go_up(struct walk *walk)
{
	char *last = strrchr(walk->behind, '/');

	if (last)
		*last = 0;
	return restart(walk, walk->behind, "");
}

static bool go_down(struct walk *walk, const char *name)
{
	const size_t length = strlen(walk->behind);

	if (snprintf(walk->behind + length, PATH_MAX - length, "/%s", name) >= (int)(PATH_MAX - length))
		return fail(ENAMETOOLONG);

	const int directory = openat(walk->directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (directory < 0)
		return false;
	move_to(walk, directory);
	return true;
}

static bool follow(struct walk *walk, const char *target)
{
	if (++walk->nr_links > MAX_LINKS)
		return fail(ELOOP);
	return restart(walk, *target == '/' ? "" : walk->behind, target);
}

/* Returns the name to open in the directory that it has reached, or NULL. */
static const char *walk_to_last_name(struct walk *walk)
{
	while (walk->ahead) {
		const char *name = strsep(&walk->ahead, "/");
		char target[PATH_MAX] = "";
		bool ok;

		if (!*name || !strcmp(name, "."))
			continue;
		if (!strcmp(name, ".."))
			ok = go_up(walk);
		else if (readlinkat(walk->directory, name, target, sizeof(target) - 1) > 0)
			ok = follow(walk, target);
		else if (walk->ahead)
			ok = go_down(walk, name);
		else
			return name;
		if (!ok)
			return NULL;
	}
	return ".";
}

int xp_open_confined(int root, const char *path, int flags)
{
	struct walk walk = {.root = root, .directory = root};
	const char *name = restart(&walk, "", path) ? walk_to_last_name(&walk) : NULL;
	const int fd = name ? openat(walk.directory, name, flags | O_NOFOLLOW | O_CLOEXEC) : -1;

	move_to(&walk, root);
	return fd;
}
