// SPDX-License-Identifier: GPL-2.0-or-later
/* Gets the bytes of a trace into memory, and gives them to their decoder. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/whole_file.h"
#include "recording/chunk_file.h"
#include "recording/trace_file.h"
#include "recording/vcpu_trace.h"
#include "recording/xentrace_decoder.h"
#include "recording/xentrace_merge.h"

/* Gathers the trace chunks of a recording, and passes all else on. */
struct unpacker {
	const struct xp_reader_visitor *visitor;
	struct xp_buffer *trace, *vcpu_events;
	bool has_trace, has_vcpu_events;
};

static bool pass_fact(void *context, const struct xp_fact *fact)
{
	const struct unpacker *unpacker = context;

	return unpacker->visitor->fact(unpacker->visitor->context, fact);
}

static bool pass_symbols(void *context, struct xp_cursor *encoded)
{
	const struct unpacker *unpacker = context;

	return unpacker->visitor->symbols(unpacker->visitor->context, encoded);
}

static void pass_end(void *context)
{
	const struct unpacker *unpacker = context;

	unpacker->visitor->end(unpacker->visitor->context);
}

static bool append_trace(void *context, struct xp_cursor *records)
{
	struct unpacker *unpacker = context;

	if (records->failed) {
		xp_trace_put_gap(unpacker->trace);
	} else {
		xp_put(unpacker->trace, records->at, (size_t)(records->end - records->at));
		unpacker->has_trace = true;
	}
	return !unpacker->trace->failed;
}

static bool append_vcpu_events(void *context, struct xp_cursor *payload)
{
	struct unpacker *unpacker = context;

	xp_vcpu_trace_gather(unpacker->vcpu_events, payload);
	unpacker->has_vcpu_events |= !payload->failed;
	return !unpacker->vcpu_events->failed;
}

/* By the chunks' headers, which the reader holds them to. */
static uint64_t unpacked_size(const struct xp_recording *recording)
{
	struct xp_chunk_file file = {.fd = open(recording->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
	struct xp_chunk chunk;
	struct stat status;
	uint64_t size = 0;

	if (file.fd < 0)
		return 0;
	if (!fstat(file.fd, &status))
		file.end = recording->end ? MIN(recording->end, (uint64_t)status.st_size) : (uint64_t)status.st_size;
	for (uint64_t at = recording->start + sizeof(struct xp_file_header); xp_find_chunk(&file, at, &chunk);
	     at = xp_chunk_end(&chunk))
		if (chunk.header.kind == XP_CHUNK_TRACE || chunk.header.kind == XP_CHUNK_VCPU_EVENTS)
			size += chunk.header.raw_size;
	close(file.fd);
	return size;
}

static bool unpack_recording(struct xp_trace_file *file, const struct xp_recording *recording,
			     const struct xp_reader_visitor *visitor, const struct xp_notifier *notifier,
			     struct xp_error *error)
{
	struct unpacker unpacker = {.visitor = visitor, .trace = &file->unpacked, .vcpu_events = &file->vcpu_events};
	const struct xp_reader_visitor unpacking = {
		.fact = pass_fact,
		.symbols = visitor->symbols ? pass_symbols : NULL,
		.trace = append_trace,
		.vcpu_events = append_vcpu_events,
		.end = visitor->end ? pass_end : NULL,
		.context = &unpacker,
	};
	/* It is held in memory, and a small file can unpack to any size. */
	const struct xp_size_limit limit = {
		.size = UINT64_C(16) << 30,
		.what = "the trace in one recording",
		.advice = "Record for less time, or with --rotate, since the files of a series are read one by one.",
	};

	if (unpacked_size(recording) > limit.size)
		return xp_fail_too_large(error, recording->name, limit);
	file->reader = xp_reader_open_part(recording, &unpacking, notifier, error);
	if (!file->reader)
		return false;
	if (!unpacker.has_trace && !unpacker.has_vcpu_events)
		return xp_fail(error, XP_ERROR_NOT_FOUND,
			       "%s has no trace of exits or waits. Make one with 'xenoprof record --waits', or with "
			       "--exits for both.",
			       recording->name);
	if (unpacker.has_trace)
		file->events = xp_xentrace_decode(file->unpacked.data, file->unpacked.size);
	else
		file->events = xp_vcpu_trace_decode(&file->vcpu_events);
	return true;
}

static bool map_descriptor(struct xp_trace_file *file, int fd, const char *name, struct xp_error *error)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "cannot read %s: it is not a regular file", name);
	if (!status.st_size)
		return xp_fail(error, XP_ERROR_BAD_DATA, "%s is empty; trace again", name);

	void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

	if (mapping == MAP_FAILED)
		return xp_fail_errno(error, "cannot read %s: %s", name, strerror(errno));
	file->mapping = mapping;
	file->mapping_size = (size_t)status.st_size;
	return true;
}

static bool map_xentrace_file(struct xp_trace_file *file, const struct xp_recording *recording, struct xp_error *error)
{
	const char *name = recording->name;
	const int fd = open(recording->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return xp_fail_errno(
			error,
			"cannot read %s: %s. Make it with 'xenoprof record --exits' or '--waits', or with xentrace.",
			name, strerror(errno));

	const bool is_mapped = map_descriptor(file, fd, name, error);

	close(fd);
	if (!is_mapped)
		return false;
	if (!xp_looks_like_trace(file->mapping, file->mapping_size))
		return xp_fail(error, XP_ERROR_BAD_DATA, "%s is neither a recording nor a file of xentrace's", name);
	return true;
}

bool xp_trace_file_open(struct xp_trace_file *file, const struct xp_recording *recording,
			const struct xp_reader_visitor *visitor, const struct xp_notifier *notifier,
			struct xp_error *error)
{
	*file = (struct xp_trace_file){0};
	if (xp_file_is_recording(recording->path)) {
		if (!unpack_recording(file, recording, visitor, notifier, error))
			return false;
	} else {
		if (!map_xentrace_file(file, recording, error))
			return false;
		file->events = xp_xentrace_decode(file->mapping, file->mapping_size);
	}
	if (!file->events)
		return xp_no_memory(error);
	return true;
}

const struct xp_reader_summary *xp_trace_file_summary(const struct xp_trace_file *file)
{
	static const struct xp_reader_summary endless = {.end_time = XP_FOREVER};

	return file->reader ? xp_reader_summary(file->reader) : &endless;
}

void xp_trace_file_close(struct xp_trace_file *file)
{
	if (file->events)
		file->events->close(file->events);
	xp_reader_close(file->reader);
	xp_buffer_free(&file->unpacked);
	xp_buffer_free(&file->vcpu_events);
	if (file->mapping)
		munmap(file->mapping, file->mapping_size);
	*file = (struct xp_trace_file){0};
}
