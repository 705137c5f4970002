// SPDX-License-Identifier: GPL-2.0-or-later
/* The trace records of a recording, or of a file that xentrace wrote. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/exits/input.h"

#define MAX_RECORDS_SIZE ((size_t)16 << 30)

static bool take_fact(void *context, const struct xp_fact *fact)
{
	return xp_host_apply(&((struct xp_trace_input *)context)->host, fact);
}

static bool take_symbols(void *context, struct xp_cursor *encoded)
{
	struct xp_host *host = &((struct xp_trace_input *)context)->host;

	return xp_host_visitor(host).symbols(host, encoded);
}

static bool take_records(void *context, struct xp_cursor *records)
{
	struct xp_trace_input *input = context;
	const uint32_t gap[] = {htole32(XP_TRC_CPU_CHANGE | 2U << 28), XP_TRACE_GAP, 0};

	input->is_traced |= !records->failed;
	if (records->failed)
		xp_put(&input->copy, gap, sizeof(gap));
	else
		xp_put(&input->copy, records->at, (size_t)(records->end - records->at));
	return !input->copy.failed && input->copy.size <= MAX_RECORDS_SIZE;
}

static bool read_recording(struct xp_trace_input *input, const char *path, bool with_symbols,
			   const struct xp_notifier *notifier, struct xp_error *error)
{
	const struct xp_reader_visitor visitor = {take_fact, with_symbols ? take_symbols : NULL, input, take_records};
	struct xp_reader *reader = xp_reader_open(path, &visitor, notifier, error);

	xp_reader_close(reader);
	input->bytes = input->copy.data;
	input->size = input->copy.size;
	return reader && (input->is_traced ||
			  xp_fail(error, XP_ERROR_TODO,
				  "%s has no trace of exits. Record one with: xenoprof record --exits", path));
}

static bool map_file(struct xp_trace_input *input, const char *path, struct xp_error *error)
{
	struct stat status;
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	void *bytes = NULL;

	if (fd < 0)
		return xp_fail(error, XP_ERROR_TODO,
			       "cannot read %s: %s. Make it with 'xenoprof record --exits', or with xentrace.", path,
			       strerror(errno));

	const bool regular = !fstat(fd, &status) && S_ISREG(status.st_mode);

	if (regular && status.st_size)
		bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	close(fd);
	if (!regular || bytes == MAP_FAILED)
		return xp_fail(error, XP_ERROR_TODO, "cannot read %s: %s", path,
			       regular ? strerror(errno) : "it is not a regular file");
	input->bytes = input->mapped = bytes;
	input->size = (size_t)status.st_size;
	return xp_looks_like_trace(bytes, input->size) ||
	       xp_fail(error, XP_ERROR_TODO, "%s is neither a recording nor a file of xentrace's", path);
}

bool xp_trace_input_open(struct xp_trace_input *input, const char *path, bool with_symbols,
			 const struct xp_notifier *notifier, struct xp_error *error)
{
	return xp_is_recording(path) ? read_recording(input, path, with_symbols, notifier, error)
				     : map_file(input, path, error);
}

void xp_trace_input_close(struct xp_trace_input *input)
{
	if (input->mapped)
		munmap(input->mapped, input->size);
	xp_buffer_free(&input->copy);
	xp_host_free(&input->host);
}
