// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the sound chunks of a recording, and hands out what they hold. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/reader.h"

enum { MAX_DAMAGE_NOTICES = 5 };

/* An open recording, and how far its samples have been read. */
struct xp_reader {
	struct xp_chunk_file file;
	const char *name;
	uint64_t start;
	bool stops_at_start; /* only its head is wanted */
	struct xp_notifier notifier;
	unsigned int nr_damaged;
	struct xp_reader_summary summary;
	uint64_t unix_seconds; /* of the host fact */

	XP_VECTOR(struct xp_chunk) sample_chunks;
	size_t next_chunk;
	struct xp_fetch fetch; /* its payload serves the other kinds of chunk too */
};

static void report_damage(struct xp_reader *reader, uint64_t start, uint64_t end, const char *what)
{
	/* A sound chunk cannot be read without memory either. */
	if (xp_out_of_memory())
		return;

	reader->summary.damaged = true;
	if (reader->nr_damaged == MAX_DAMAGE_NOTICES)
		return;
	reader->nr_damaged++;
	xp_notifyf(&reader->notifier, XP_NOTICE(DAMAGED, .subject = reader->name, .count = end - start),
		   "%s is damaged: skipped bytes %" PRIu64 " to %" PRIu64 " (%s).%s", reader->name, start, end, what,
		   reader->nr_damaged == MAX_DAMAGE_NOTICES ? " Further damage is not listed." : "");
}

static struct xp_cursor read_payload(struct xp_reader *reader, const struct xp_chunk *chunk)
{
	return xp_read_payload(&reader->file, chunk, &reader->fetch.payload);
}

static void visit_fact(const struct xp_reader_visitor *visitor, const struct xp_fact *fact)
{
	if (visitor->fact && !visitor->fact(visitor->context, fact))
		xp_mark_out_of_memory();
}

typedef bool trace_taker(void *context, struct xp_cursor *payload);

static void visit_trace(trace_taker *take, void *context, struct xp_cursor payload)
{
	if (take && !take(context, &payload))
		xp_mark_out_of_memory();
}

/*
 * These bytes held facts, or may have. Without a mapping's fact, an address could get the name of what was mapped
 * there before. So the visitor is told that processes are unknown from this time on.
 */
static void skip_lost_facts(struct xp_reader *reader, uint64_t start, uint64_t end, uint64_t time,
			    const struct xp_reader_visitor *visitor)
{
	const struct xp_fact lost = {.kind = XP_FACT_TASKS_LOST, .tasks_lost = {.from = time, .until = XP_FOREVER}};

	report_damage(reader, start, end, "programs go unnamed from there on");
	visit_fact(visitor, &lost);
	visit_trace(visitor->trace, visitor->context, (struct xp_cursor){.failed = true});
	visit_trace(visitor->vcpu_events, visitor->context, (struct xp_cursor){.failed = true});
}

static void summarize_fact(struct xp_reader *reader, const struct xp_fact *fact)
{
	struct xp_reader_summary *summary = &reader->summary;
	const char *text = xp_fact_text(fact, XP_FACT_TEXT);

	switch (fact->kind) {
	case XP_FACT_HOST:
		reader->unix_seconds = MIN(fact->host.unix_time, UINT64_MAX / XP_NS_PER_SECOND);
		break;
	case XP_FACT_STARTED:
		summary->is_complete = false;
		summary->first_time = MIN(summary->first_time, fact->started.time);
		summary->end_time = MAX(summary->end_time, fact->started.time);
		break;
	case XP_FACT_COMPLETE:
		summary->is_complete = true;
		summary->end_time = MAX(summary->end_time, fact->complete.time);
		break;
	case XP_FACT_COUNTS:
		summary->sampling_ns = MAX(summary->sampling_ns, fact->counts.sampling_ns);
		break;
	case XP_FACT_CLOCK:
		xp_wall_clock_add(&summary->clock,
				  (struct xp_clock_reading){.time = fact->clock.time, .unix_ns = fact->clock.unix_ns});
		summary->clock.is_exact = true;
		snprintf(summary->host_name, sizeof(summary->host_name), "%s", text);
		break;
	case XP_FACT_SERIES:
		summary->series_number = fact->series.number;
		snprintf(summary->series_base, sizeof(summary->series_base), "%s", text);
		break;
	default:
		break;
	}
}

static void read_facts(struct xp_reader *reader, const struct xp_chunk *chunk, uint64_t time,
		       const struct xp_reader_visitor *visitor)
{
	struct xp_cursor payload = read_payload(reader, chunk);

	while (payload.at != payload.end && !xp_out_of_memory()) {
		struct xp_fact fact;

		if (!xp_fact_decode(&payload, &fact))
			break;
		summarize_fact(reader, &fact);
		visit_fact(visitor, &fact);
	}
	if (payload.failed)
		skip_lost_facts(reader, chunk->offset, xp_chunk_end(chunk), time, visitor);
}

static void read_symbols(struct xp_reader *reader, const struct xp_chunk *chunk,
			 const struct xp_reader_visitor *visitor)
{
	if (!visitor->symbols)
		return;

	struct xp_cursor payload = read_payload(reader, chunk);

	if (!payload.failed && !visitor->symbols(visitor->context, &payload))
		xp_mark_out_of_memory();
	if (payload.failed)
		report_damage(reader, chunk->offset, xp_chunk_end(chunk), "a symbol table");
}

static void read_trace(struct xp_reader *reader, const struct xp_chunk *chunk, trace_taker *take, void *context)
{
	if (!take)
		return;

	const struct xp_cursor payload = read_payload(reader, chunk);

	if (payload.failed)
		report_damage(reader, chunk->offset, xp_chunk_end(chunk), "trace records");
	visit_trace(take, context, payload);
}

static void list_samples(struct xp_reader *reader, const struct xp_chunk *chunk)
{
	struct xp_reader_summary *summary = &reader->summary;
	struct xp_chunk *listed = xp_push(&reader->sample_chunks);

	if (!listed)
		return;
	*listed = *chunk;
	summary->is_complete = false;
	summary->indexed += chunk->header.nr_samples;
	summary->first_time = MIN(summary->first_time, chunk->header.first_time);
	summary->last_time = MAX(summary->last_time, chunk->header.last_time);
	summary->end_time = MAX(summary->end_time, summary->last_time);
}

/* time is about when the chunk was written, as far as the chunks before it tell. */
static void scan_chunk(struct xp_reader *reader, const struct xp_chunk *chunk, uint64_t time,
		       const struct xp_reader_visitor *visitor)
{
	switch (chunk->header.kind) {
	case XP_CHUNK_FACTS:
		read_facts(reader, chunk, time, visitor);
		break;
	case XP_CHUNK_SYMBOLS:
		read_symbols(reader, chunk, visitor);
		break;
	case XP_CHUNK_SAMPLES:
		list_samples(reader, chunk);
		break;
	case XP_CHUNK_TRACE:
		read_trace(reader, chunk, visitor->trace, visitor->context);
		break;
	case XP_CHUNK_VCPU_EVENTS:
		read_trace(reader, chunk, visitor->vcpu_events, visitor->context);
		break;
	default: /* a kind of a later release */
		break;
	}
}

static void skip_tail(struct xp_reader *reader, uint64_t offset)
{
	report_damage(reader, offset, reader->file.end, "it is cut short, or its end is corrupt");
	reader->summary.is_complete = false;
	reader->summary.tail = offset;
}

/* The first pass. */
static void scan_file(struct xp_reader *reader, const struct xp_reader_visitor *visitor)
{
	uint64_t offset = reader->start + sizeof(struct xp_file_header);
	uint64_t time = 0;

	reader->summary.tail = reader->file.end;
	reader->summary.end = reader->file.end;
	while (offset < reader->file.end && !xp_out_of_memory()) {
		struct xp_chunk chunk;

		if (reader->stops_at_start && reader->summary.first_time != XP_FOREVER)
			return;
		if (!xp_find_chunk(&reader->file, offset, &chunk)) {
			skip_tail(reader, offset);
			return;
		}
		if (chunk.offset != offset)
			skip_lost_facts(reader, offset, chunk.offset, time, visitor);
		if (xp_chunk_end(&chunk) > reader->file.end) {
			skip_tail(reader, chunk.offset);
			return;
		}
		scan_chunk(reader, &chunk, time, visitor);
		time = MAX(time, chunk.header.first_time);
		offset = xp_chunk_end(&chunk);
	}
}

/* Release 0.1 noted only the second in which it opened the file. */
static void guess_wall_clock(struct xp_reader *reader)
{
	struct xp_reader_summary *summary = &reader->summary;
	const struct xp_clock_reading guess = {
		.time = summary->first_time,
		.unix_ns = reader->unix_seconds * XP_NS_PER_SECOND,
	};

	if (!summary->clock.is_exact && guess.unix_ns)
		xp_wall_clock_add(&summary->clock, guess);
}

static bool open_file(struct xp_reader *reader, const struct xp_recording *recording, struct xp_error *error)
{
	struct stat status;

	/* Without O_NONBLOCK, opening a FIFO would wait for its writer. */
	reader->file.fd = open(recording->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (reader->file.fd < 0 || fstat(reader->file.fd, &status))
		return xp_fail_errno(error, "cannot read %s: %s", reader->name, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "%s is not a regular file; save the recording to one first",
			       reader->name);
	xp_guard_note_input(reader->file.fd);
	reader->file.end = recording->end ? MIN(recording->end, (uint64_t)status.st_size) : (uint64_t)status.st_size;
	reader->start = MIN(recording->start, reader->file.end);
	return true;
}

static bool check_file_header(const struct xp_reader *reader, struct xp_error *error)
{
	struct xp_file_header header = {0};
	const size_t size = MIN(reader->file.end - reader->start, sizeof(header));

	if (!xp_read_at(&reader->file, reader->start, &header, size) ||
	    memcmp(header.magic, XP_FILE_MAGIC, MIN(size, sizeof(header.magic))) != 0)
		return xp_fail(
			error, XP_ERROR_BAD_DATA,
			"%s is not a xenoprof recording. If it is text from 'xenoprof script', use 'xenoprof import'.",
			reader->name);
	if (size < sizeof(header))
		return xp_fail(error, XP_ERROR_BAD_DATA,
			       "%s is empty, or cut short before its first chunk; record again", reader->name);
	if (le32toh(header.version) != XP_FORMAT_VERSION)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "%s has format version %u, and this xenoprof reads version %u; use a newer xenoprof",
			       reader->name, le32toh(header.version), XP_FORMAT_VERSION);
	return true;
}

bool xp_begins_as_recording(int fd)
{
	struct xp_file_header header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       !memcmp(header.magic, XP_FILE_MAGIC, sizeof(header.magic));
}

bool xp_file_is_recording(const char *path)
{
	struct stat status;

	/* Merely opening a device or a FIFO can have effects. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	const bool is_recording = xp_begins_as_recording(fd);

	close(fd);
	return is_recording;
}

static bool init_reader(struct xp_reader *reader, const struct xp_recording *recording,
			const struct xp_reader_visitor *visitor, struct xp_error *error)
{
	reader->name = recording->name ? recording->name : recording->path;
	reader->summary.first_time = XP_FOREVER;
	if (!open_file(reader, recording, error))
		return false;
	if (!check_file_header(reader, error))
		return false;
	scan_file(reader, visitor ? visitor : &(struct xp_reader_visitor){0});
	if (visitor && visitor->end)
		visitor->end(visitor->context);
	guess_wall_clock(reader);
	if (xp_out_of_memory())
		return xp_no_memory(error);
	return true;
}

struct xp_reader *xp_reader_open_part(const struct xp_recording *recording, const struct xp_reader_visitor *visitor,
				      const struct xp_notifier *notifier, struct xp_error *error)
{
	struct xp_reader *reader = xp_alloc(sizeof(*reader));

	if (!reader) {
		(void)xp_no_memory(error);
		return NULL;
	}
	if (notifier)
		reader->notifier = *notifier;
	if (!init_reader(reader, recording, visitor, error)) {
		xp_reader_close(reader);
		return NULL;
	}
	return reader;
}

struct xp_reader *xp_reader_open(const char *path, const struct xp_reader_visitor *visitor,
				 const struct xp_notifier *notifier, struct xp_error *error)
{
	return xp_reader_open_part(&(struct xp_recording){.path = path}, visitor, notifier, error);
}

bool xp_peek_recording(const struct xp_recording *recording, struct xp_recording_head *head)
{
	struct xp_reader *reader = xp_alloc(sizeof(*reader));

	if (!reader)
		return false;
	reader->stops_at_start = true;

	const bool ok = init_reader(reader, recording, NULL, NULL);
	const struct xp_reader_summary *summary = &reader->summary;

	*head = (struct xp_recording_head){
		.time = summary->first_time,
		.is_exact = summary->clock.is_exact,
		.series_number = summary->series_number,
	};
	if (head->time != XP_FOREVER)
		head->unix_ns = xp_unix_time_at(&summary->clock, head->time);
	memcpy(head->series_base, summary->series_base, sizeof(head->series_base));
	xp_reader_close(reader);
	return ok;
}

static bool is_before_end(uint64_t time, const struct xp_chunk_filter *filter)
{
	return time < filter->until || filter->until == XP_FOREVER;
}

static bool overlaps_in_time(const struct xp_chunk_header *header, const struct xp_chunk_filter *filter)
{
	return header->last_time >= filter->from && is_before_end(header->first_time, filter);
}

/* Its header's counts can stand in for such a chunk, but only if all of it lies within the filter's time. */
static bool has_only_other_domains(const struct xp_chunk_header *header, const struct xp_chunk_filter *filter)
{
	if (filter->domains == UINT64_MAX || (header->domains & filter->domains))
		return false;
	return header->first_time >= filter->from && is_before_end(header->last_time, filter);
}

size_t xp_reader_nr_chunks(const struct xp_reader *reader)
{
	return reader->sample_chunks.count;
}

void xp_reader_fetch(const struct xp_reader *reader, size_t index, struct xp_chunk_filter filter,
		     struct xp_fetch *fetch)
{
	const struct xp_chunk *chunk = &reader->sample_chunks.items[index];

	if (has_only_other_domains(&chunk->header, &filter)) {
		fetch->result = XP_OF_OTHER_DOMAINS;
	} else if (!overlaps_in_time(&chunk->header, &filter)) {
		fetch->result = XP_OF_OTHER_TIMES;
	} else {
		const struct xp_cursor payload = xp_read_payload(&reader->file, chunk, &fetch->payload);
		const bool is_sound =
			!payload.failed && xp_batch_decode(&fetch->batch, payload, chunk->header.nr_samples);

		fetch->result = is_sound ? XP_FETCHED : XP_FETCH_FAILED;
	}
}

void xp_reader_pass(struct xp_reader *reader, size_t index, const struct xp_fetch *fetch)
{
	const struct xp_chunk *chunk = &reader->sample_chunks.items[index];
	const struct xp_chunk_header *header = &chunk->header;
	struct xp_reader_summary *summary = &reader->summary;
	char what[32];

	if (fetch->result == XP_FETCH_FAILED) {
		snprintf(what, sizeof(what), "%u samples", header->nr_samples);
		report_damage(reader, chunk->offset, xp_chunk_end(chunk), what);
		return;
	}
	summary->stored += header->nr_samples;
	if (fetch->result == XP_OF_OTHER_DOMAINS) {
		summary->skipped += header->nr_samples;
		summary->idle_skipped += MIN(header->nr_idle, header->nr_samples);
	}
}

void xp_fetch_free(struct xp_fetch *fetch)
{
	xp_batch_free(&fetch->batch);
	xp_payload_free(&fetch->payload);
}

bool xp_reader_next(struct xp_reader *reader, struct xp_chunk_filter filter, const struct xp_batch **batch,
		    struct xp_error *error)
{
	*batch = NULL;
	for (; !*batch && reader->next_chunk < reader->sample_chunks.count; reader->next_chunk++) {
		xp_reader_fetch(reader, reader->next_chunk, filter, &reader->fetch);
		xp_reader_pass(reader, reader->next_chunk, &reader->fetch);
		if (reader->fetch.result == XP_FETCHED)
			*batch = &reader->fetch.batch;
		else if (xp_out_of_memory())
			return xp_no_memory(error);
	}
	return true;
}

const struct xp_reader_summary *xp_reader_summary(const struct xp_reader *reader)
{
	return &reader->summary;
}

void xp_reader_close(struct xp_reader *reader)
{
	if (!reader)
		return;
	if (reader->file.fd >= 0)
		close(reader->file.fd);
	free(reader->summary.clock.readings.items);
	free(reader->sample_chunks.items);
	xp_fetch_free(&reader->fetch);
	free(reader);
}
