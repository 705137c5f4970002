// SPDX-License-Identifier: GPL-2.0-or-later
/* The paths of a guest's files, built from their ends as d_path() does. */
#include "capture/introspection/linux.h"

enum { MAX_PATH_STEPS = 128, MAX_MOUNTS = 1024 };

/* A mount of 0 stands for the root of the dentry's own file system. */
static const char *build_path(struct xp_guest *guest, uint64_t dentry, uint64_t mount, char storage[PATH_MAX])
{
	char *start = storage + PATH_MAX - 1;

	*start = 0;
	for (int i = 0; dentry && i < MAX_PATH_STEPS; i++) {
		const uint64_t parent = xp_guest_member(guest, dentry, XP_DENTRY_PARENT);
		char name[NAME_MAX + 1];

		if (mount && dentry == xp_guest_member(guest, mount, XP_MOUNT_ROOT)) {
			const uint64_t parent_mount = xp_guest_member(guest, mount, XP_MOUNT_PARENT);

			if (parent_mount == mount)
				return *start ? start : NULL;
			dentry = xp_guest_member(guest, mount, XP_MOUNT_POINT);
			mount = parent_mount;
			continue;
		}
		if (parent == dentry && *start)
			return start;
		xp_guest_string(guest, xp_guest_member(guest, dentry, XP_DENTRY_NAME), name, sizeof(name));

		const size_t length = strlen(name);

		if (length >= (size_t)(start - storage))
			return NULL;
		start = memcpy(start - length, name, length);
		*--start = '/';

		/* A file that is in no directory, such as a memfd. */
		if (parent == dentry)
			return start;
		dentry = parent;
	}
	return NULL;
}

/* The struct mount around a struct vfsmount. */
static uint64_t mount_of(const struct xp_guest *guest, uint64_t vfsmount)
{
	return vfsmount - guest->members[XP_MOUNT_VFSMOUNT].offset;
}

const char *xp_guest_file_path(struct xp_guest *guest, uint64_t file, char storage[PATH_MAX])
{
	const uint64_t mount = mount_of(guest, xp_guest_member(guest, file, XP_FILE_MOUNT));

	return build_path(guest, xp_guest_member(guest, file, XP_FILE_DENTRY), mount, storage);
}

static bool is_below(struct xp_guest *guest, uint64_t dentry, uint64_t ancestor)
{
	for (int i = 0; i < MAX_PATH_STEPS && dentry != ancestor; i++) {
		const uint64_t parent = xp_guest_member(guest, dentry, XP_DENTRY_PARENT);

		if (parent == dentry)
			break;
		dentry = parent;
	}
	return dentry == ancestor;
}

/* Of the mounts that the kernel itself sees, the nearest to its root that shows the dentry; or 0. */
static uint64_t find_mount(struct xp_guest *guest, uint64_t dentry)
{
	const uint64_t fs = xp_guest_member(guest, guest->addresses[XP_AT_INIT_TASK], XP_TASK_FS);
	uint64_t mounts[MAX_MOUNTS] = {mount_of(guest, xp_guest_member(guest, fs, XP_FS_ROOT_MOUNT))};
	size_t count = 1;

	for (size_t i = 0; i < count; i++) {
		const uint64_t children = mounts[i] + guest->members[XP_MOUNT_CHILDREN].offset;

		if (is_below(guest, dentry, xp_guest_member(guest, mounts[i], XP_MOUNT_ROOT)))
			return mounts[i];
		for (uint64_t child = 0; count < MAX_MOUNTS; mounts[count++] = child) {
			child = xp_guest_next(guest, children, child, XP_MOUNT_SIBLINGS);
			if (!child)
				break;
		}
	}
	return 0;
}

/* A container's file gets the path that it has outside, which is where a guest's root has it. */
const char *xp_guest_inode_path(struct xp_guest *guest, uint64_t inode, char storage[PATH_MAX])
{
	const uint64_t alias = xp_guest_member(guest, inode, XP_INODE_NAMES);
	const uint64_t dentry = alias - guest->members[XP_DENTRY_ALIAS].offset;

	if (!alias)
		return NULL;
	return build_path(guest, dentry, find_mount(guest, dentry), storage);
}
