// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes to an output file, in such a way that a reader who has stopped cannot hold up an interruption. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/base.h"
#include "base/outfile.h"

/* After an interruption, how long a reader may take nothing. */
enum { GRACE_MS = 1000 };
enum { COPY_BLOCK_SIZE = 65536 };

static bool wait_for_reader(int fd)
{
	struct pollfd room = {.fd = fd, .events = POLLOUT};

	for (int waited_ms = 0; waited_ms < GRACE_MS;) {
		if (poll(&room, 1, XP_OUTFILE_WAIT_MS) > 0)
			return true;
		if (xp_is_interrupted())
			waited_ms += XP_OUTFILE_WAIT_MS;
	}
	errno = EINTR;
	return false;
}

/* A descriptor that others share must not be made non-blocking. With room in a pipe, this much never blocks. */
static ssize_t write_some(const struct xp_outfile *out, const void *data, size_t size)
{
	if (!out->is_stream)
		return TEMP_FAILURE_RETRY(write(out->fd, data, size));
	while (wait_for_reader(out->fd)) {
		const ssize_t written = write(out->fd, data, MIN(size, PIPE_BUF));

		if (written >= 0 || (errno != EAGAIN && errno != EINTR))
			return written;
	}
	return -1;
}

bool xp_outfile_write(struct xp_outfile *out, const void *data, size_t size)
{
	/* Publishing will fail, and say why. */
	if (out->is_overwritten && !xp_outfile_check_inputs(out, NULL))
		return true;
	for (const uint8_t *rest = data; size;) {
		const ssize_t written = write_some(out, rest, size);

		if (!written)
			errno = ENOSPC;
		if (written <= 0)
			return false;
		rest += written;
		size -= (size_t)written;
	}
	return true;
}

bool xp_outfile_copy(struct xp_outfile *out, int from)
{
	uint8_t block[COPY_BLOCK_SIZE];

	for (;;) {
		const ssize_t size = TEMP_FAILURE_RETRY(read(from, block, sizeof(block)));

		if (size <= 0)
			return size == 0;
		if (!xp_outfile_write(out, block, (size_t)size))
			return false;
	}
}
