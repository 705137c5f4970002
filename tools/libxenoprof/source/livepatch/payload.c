// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a payload, and checks it before Xen sees it. */
#include <unistd.h>

#include "base/whole_file.h"
#include "source/livepatch/payload.h"
#include "symbols/elf.h"

/* In the section .modinfo, as xen/livepatch/hooks.c has it. */
#define MARK "name=xenoprof"

enum { MAX_BUILD_ID_SIZE = (XP_IDENTITY_SIZE - 1) / 2 };

/* Linux's copy in /sys/hypervisor ends at the first zero byte. */
bool xp_running_xen_build_id(const struct xp_xenctrl *xc, char build_id[XP_IDENTITY_SIZE], struct xp_error *error)
{
	union {
		xen_build_id_t id;
		uint8_t room[sizeof(xen_build_id_t) + MAX_BUILD_ID_SIZE];
	} answer = {.id.len = MAX_BUILD_ID_SIZE};
	const int size = xc->version(xc->handle, XENVER_build_id, &answer.id);

	if (size <= 0)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "this Xen has no build-id, or hides it, and so takes no live patch. Use --source poll.");
	xp_format_hex(build_id, answer.id.buf, (size_t)size);
	return true;
}

bool xp_payload_find(const char *build_id, char path[PATH_MAX], struct xp_error *error)
{
	/* What was built here comes before what a package brought. */
	static const char *const stores[] = {"/var/lib/xenoprof/livepatch", "/usr/lib/xenoprof/livepatch"};

	for (size_t i = 0; i < XP_COUNT(stores); i++) {
		snprintf(path, PATH_MAX, "%s/%s.livepatch", stores[i], build_id);
		if (!access(path, F_OK))
			return true;
	}
	return xp_fail(error, XP_ERROR_NOT_FOUND,
		       "there is no live patch for this build of Xen (%s). Make one with: xenoprof livepatch build",
		       build_id);
}

/* It is applied on top of any other, so another's patch must never be taken for it. */
static bool is_ours(int fd)
{
	struct xp_buffer information = {0};
	uint64_t address;
	const bool found = xp_read_elf_section(fd, ".modinfo", &information, &address) &&
			   !strcmp(xp_buffer_text(&information), MARK);

	xp_buffer_free(&information);
	return found;
}

static void read_target(int fd, char build_id[XP_IDENTITY_SIZE])
{
	struct xp_buffer note = {0};
	uint64_t address;

	*build_id = '\0';
	if (xp_read_elf_section(fd, ".livepatch.xen_depends", &note, &address))
		xp_identity_in_notes(note.data, note.size, build_id);
	xp_buffer_free(&note);
}

static bool read_checked(int fd, const char *path, const char *build_id, struct xp_buffer *content,
			 struct xp_error *error)
{
	const struct xp_size_limit limit = {.size = 2 << 20, .what = "a live patch that Xen takes"};
	char target[XP_IDENTITY_SIZE];

	if (!xp_read_whole_file(content, fd, path, limit, error))
		return false;
	if (!is_ours(fd))
		return xp_fail(error, XP_ERROR_BAD_DATA,
			       "%s is not a live patch of xenoprof's, or is damaged. Make one with: xenoprof livepatch "
			       "build",
			       path);
	read_target(fd, target);
	if (strcmp(target, build_id) != 0)
		return xp_fail(error, XP_ERROR_BAD_DATA,
			       "%s is for another build of Xen (%s, and this is %s). Make one for this Xen with: "
			       "xenoprof livepatch build",
			       path, target, build_id);
	return true;
}

bool xp_payload_read(const char *path, const char *build_id, struct xp_buffer *content, struct xp_error *error)
{
	const int fd = xp_image_open(NULL, path, error);

	if (fd < 0)
		return false;

	const bool ok = read_checked(fd, path, build_id, content, error);

	close(fd);
	return ok;
}
