// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares each input with the files that an output would destroy. */
#include "base/guard.h"
#include "base/path.h"

/* An output has at most two such files: FILE and FILE.old. */
static _Thread_local struct {
	struct stat files[2];
	size_t count;
	bool was_read;
} guard;

void xp_guard_file(const struct stat *file)
{
	if (guard.count < XP_COUNT(guard.files))
		guard.files[guard.count++] = *file;
}

void xp_guard_note_input(int fd)
{
	struct stat input;

	if (!guard.count || fd < 0 || fstat(fd, &input))
		return;
	for (size_t i = 0; i < guard.count; i++)
		if (xp_is_same_file(&input, &guard.files[i]))
			guard.was_read = true;
}

bool xp_guard_end(void)
{
	const bool was_read = guard.was_read;

	guard.count = 0;
	guard.was_read = false;
	return was_read;
}
