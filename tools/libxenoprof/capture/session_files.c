// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The life of a session's files.
 *
 * A rotation has one moment, the cut. Samples and trace records from before it are in the old file, and later ones in
 * the new. The old file then stays open as the outgoing one, until the names for its last samples have come.
 */
#include <malloc.h>
#include <unistd.h>

#include "capture/kept/kept.h"
#include "capture/session_state.h"

/* The wall clock is noted again when it is off by this much; and a reading that took longer is not trusted. */
#define CLOCK_TOLERANCE_NS (20 * XP_NS_PER_MS)
/* By then, the samples of a time have left the rings. */
#define DRAIN_TIME_NS XP_NS_PER_SECOND
/* The least time between two accounts; in a series, where a quiet file is to be small, it is longer. */
#define ACCOUNT_INTERVAL_NS (200 * XP_NS_PER_MS)
#define FRUGAL_ACCOUNT_INTERVAL_NS (5 * XP_NS_PER_SECOND)

uint64_t xp_files_time(const struct xp_session *session)
{
	xp_each (source, &session->sources)
		if (source->ops->get_time)
			return source->ops->get_time(source->state);
	return xp_monotonic_ns();
}

static struct xp_writer *open_next_of_series(struct xp_session *session, char path[PATH_MAX], struct xp_error *error)
{
	struct xp_keeper *keeper = &session->keeper;

	if (!keeper->base && !xp_keeper_open(keeper, session->output, session->bounds, error)) {
		xp_keeper_close(keeper);
		return NULL;
	}
	if (!xp_keeper_next(keeper, path, error))
		return NULL;

	const struct xp_fact mark = {
		.kind = XP_FACT_SERIES,
		.series = {.number = keeper->last_number},
		.texts = {xp_basename(session->output)},
	};
	struct xp_writer *writer = xp_writer_open_new(path, error);

	if (writer)
		xp_write_fact(writer, &mark);
	return writer;
}

/* It becomes the session's path. NULL is the next of the series. */
static struct xp_writer *open_file(struct xp_session *session, const char *path, struct xp_error *error)
{
	char opened[PATH_MAX];
	struct xp_writer *writer = path ? xp_writer_open(path, error) : open_next_of_series(session, opened, error);

	if (!writer)
		return NULL;
	/* path may be the one that xp_session_path() gave. */
	if (path != session->path)
		snprintf(session->path, sizeof(session->path), "%s", path ? path : opened);
	session->outgoing_number = session->number;
	session->number = path ? 0 : session->keeper.last_number;
	return writer;
}

bool xp_files_open_first(struct xp_session *session, struct xp_error *error)
{
	session->sink.writer = open_file(session, session->rotate_ns ? NULL : session->output, error);
	return session->sink.writer;
}

static void write_clock(struct xp_session *session, bool only_if_off)
{
	char name[HOST_NAME_MAX + 1] = "";
	struct xp_fact fact = {.kind = XP_FACT_CLOCK, .texts = {name}};

	do {
		fact.clock.time = xp_files_time(session);
		fact.clock.unix_ns = xp_unix_ns();
	} while (xp_files_time(session) - fact.clock.time > CLOCK_TOLERANCE_NS / 2);

	const uint64_t offset = fact.clock.unix_ns - fact.clock.time;

	if (only_if_off && MIN(offset - session->clock_offset, session->clock_offset - offset) < CLOCK_TOLERANCE_NS)
		return;
	session->clock_offset = offset;
	gethostname(name, sizeof(name) - 1);
	xp_write_fact(session->sink.writer, &fact);
}

void xp_files_note_clock(struct xp_session *session)
{
	write_clock(session, true);
}

static void emit_host(struct xp_session *session, const struct xp_source *source)
{
	struct xp_host_info host = {0};

	source->ops->describe_host(source->state, &host);
	if (!xp_is_root())
		host.flags |= XP_HOST_NOT_ROOT;
	if (session->sink.lacks_kallsyms)
		host.flags |= XP_HOST_NO_KALLSYMS;
	if (!xp_follows_all(&session->sink.followed))
		host.flags |= XP_HOST_NO_IDLE;
	host.flags |= session->host_flags | xp_cpu_host_flag(&host.cpu);

	const struct xp_fact fact = {
		.kind = XP_FACT_HOST,
		.host = {.domain = host.domain,
			 .cpu_khz = host.cpu_khz,
			 .depth = host.depth,
			 .flags = host.flags,
			 .separate = session->separate,
			 .unix_time = xp_unix_ns() / XP_NS_PER_SECOND},
		.texts = {source->ops->name, host.cpu.model, host.cpu.vendor, host.xen_build_id},
	};

	xp_emit_fact(&session->sink, &fact);
}

void xp_files_describe(struct xp_session *session)
{
	write_clock(session, false);
	if (session->image_filter)
		xp_write_fact(session->sink.writer,
			      &(struct xp_fact){.kind = XP_FACT_IMAGE_FILTER, .texts = {session->image_filter}});
	xp_each (source, &session->sources) {
		if (source->ops->describe_host)
			emit_host(session, source);
		if (source->ops->describe)
			source->ops->describe(source->state);
	}
	/* Until sampling begins, its counts of nothing are final. */
	if (!session->sampling)
		xp_write_fact(session->sink.writer, &(struct xp_fact){.kind = XP_FACT_COMPLETE});
}

static void count_only_written(struct xp_counts *counts, const struct xp_sink *sink, unsigned int cpu)
{
	counts->stored = xp_sink_written(sink, cpu);
	counts->taken = counts->stored + counts->lost;
}

static void read_counts(struct xp_session *session)
{
	struct xp_counts counts;

	session->counts.latest.count = 0;
	xp_each (source, &session->sources) {
		if (!source->ops->read_counts)
			continue;
		for (unsigned int cpu = 0; source->ops->read_counts(source->state, cpu, &counts); cpu++) {
			if (!xp_resize(&session->counts.latest, cpu + 1))
				return;
			if (!xp_follows_all(&session->sink.followed))
				count_only_written(&counts, &session->sink, cpu);
			session->counts.latest.items[cpu] = counts;
		}
	}
}

/* Those that were read last. If the file ends here, the counts of the next one start from them. */
static void write_counts(struct xp_session *session, struct xp_writer *writer, bool ends_file)
{
	/* Counts bring out the samples, whose symbols go first. */
	xp_emit_needed_symbols(&session->sink);
	session->counts.totals = (struct xp_totals){0};
	for (unsigned int cpu = 0; cpu < session->counts.latest.count; cpu++) {
		struct xp_counts counts = session->counts.latest.items[cpu];

		/* What is still in the rings is left for the next file to count. */
		if (ends_file && session->sampling)
			count_only_written(&counts, &session->sink, cpu);
		xp_write_counts(writer, &session->counts, cpu, &counts, ends_file);
	}
}

void xp_files_note_counts(struct xp_session *session)
{
	read_counts(session);
	write_counts(session, session->sink.writer, false);
}

static struct xp_cost read_cost(struct xp_session *session)
{
	/* Tracing costs nothing unless a source says otherwise. */
	struct xp_cost cost = {
		.measured = 1U << XP_COST_RECORDER | 1U << XP_COST_TRACING,
		.ns[XP_COST_RECORDER] = xp_own_cpu_ns(),
	};

	xp_each (source, &session->sources)
		if (source->ops->get_cost)
			source->ops->get_cost(source->state, &cost);
	return cost;
}

/* Each fact has the cost since the one before, so that the times between two runs are left out. */
static void note_cost(struct xp_session *session, enum xp_account_step step)
{
	const struct xp_cost now = read_cost(session);
	struct xp_fact fact = {.kind = XP_FACT_COST, .cost = now};

	for (size_t part = 0; part < XP_NR_COSTS; part++)
		fact.cost.ns[part] -= MIN(session->cost_before.ns[part], now.ns[part]);
	session->cost_before = now;
	if (step != XP_ACCOUNT_BEGIN)
		xp_emit_measurement(&session->sink, &fact);
}

void xp_files_account(struct xp_session *session, enum xp_account_step step)
{
	const uint64_t interval = session->sink.is_frugal ? FRUGAL_ACCOUNT_INTERVAL_NS : ACCOUNT_INTERVAL_NS;
	const uint64_t now = xp_monotonic_ns();

	if (step == XP_ACCOUNT_GO_ON && now - session->accounted_at < interval)
		return;
	session->accounted_at = now;
	/* A domain's times would be shared out among the samples of only some of its processes. */
	xp_each (source, &session->sources)
		if (source->ops->account && xp_follows_all(&session->sink.followed))
			source->ops->account(source->state, step, xp_files_time(session));
	note_cost(session, step);
}

void xp_files_note_end(struct xp_session *session, uint64_t time)
{
	const struct xp_fact end = {.kind = XP_FACT_COMPLETE, .complete = {.time = time}};

	xp_files_note_counts(session);
	xp_write_fact(session->sink.writer, &end);
}

static uint64_t size_of(struct xp_writer *writer)
{
	struct stat status;

	if (!writer || fstat(xp_writer_file(writer)->fd, &status))
		return 0;
	return (uint64_t)status.st_size;
}

bool xp_files_publish(struct xp_session *session, struct xp_error *error)
{
	const struct xp_sink *sink = &session->sink;

	if (!xp_writer_publish(sink->writer, error))
		return false;
	if (!session->keeper.files.count)
		return true;
	return xp_keeper_prune(&session->keeper, sink->outgoing ? 2 : 1,
			       size_of(sink->writer) + size_of(sink->outgoing), error);
}

/* With half, the last finished file has room beside it. */
bool xp_files_is_full(struct xp_session *session)
{
	return session->bounds.bytes && size_of(session->sink.writer) > session->bounds.bytes / 2;
}

/* The current file gets its symbols first, since some of their tables may be about to go. */
static void forget_the_past(struct xp_session *session)
{
	const uint64_t now = xp_files_time(session);

	xp_each (source, &session->sources)
		source->ops->collect(source->state);
	xp_emit_needed_symbols(&session->sink);
	xp_host_forget_before(&session->sink.host, now - MIN(now, DRAIN_TIME_NS));
	xp_each (source, &session->sources)
		if (source->ops->forget)
			source->ops->forget(source->state);
	malloc_trim(0);
}

/* The time, the marks and the counts are taken together, before any of the work that takes a while. */
static void cut(struct xp_session *session)
{
	struct xp_sink *sink = &session->sink;
	const uint64_t time = session->sampling ? xp_files_time(session) : 0;

	xp_each (source, &session->sources)
		if (source->ops->mark)
			source->ops->mark(source->state);
	read_counts(session);

	if (session->sampling)
		xp_write_fact(sink->writer, &(struct xp_fact){.kind = XP_FACT_STARTED, .started = {.time = time}});
	sink->is_before_cut = true;
	if (session->sampling)
		xp_files_account(session, XP_ACCOUNT_END);
	xp_each (source, &session->sources)
		if (source->ops->cut)
			source->ops->cut(source->state);
	sink->is_before_cut = false;
	xp_own_code_clear(&sink->own_code);

	write_counts(session, sink->outgoing, true);
	xp_write_fact(sink->outgoing, &(struct xp_fact){.kind = XP_FACT_COMPLETE, .complete = {.time = time}});
	session->counts.totals = (struct xp_totals){0};
}

/* The new file learns of the host before the old one takes its last samples, so none falls between. */
bool xp_files_switch(struct xp_session *session, const char *path, struct xp_error *error)
{
	struct xp_sink *sink = &session->sink;
	struct xp_writer *old = sink->writer;

	if (!xp_files_finish_outgoing(session, error))
		return false;
	if (!xp_writer_publish(old, error))
		return false;

	/* The old file may be about to become FILE.old. */
	if (path && !strcmp(path, session->path))
		xp_outfile_unlock(xp_writer_file(old));

	struct xp_writer *next = open_file(session, path, error);

	if (!next)
		return false;
	xp_outfile_check_inputs(xp_writer_file(next), NULL);
	forget_the_past(session);

	sink->writer = next;
	xp_emit_again(sink);
	xp_files_describe(session);
	xp_sink_set_outgoing(sink, old);
	cut(session);

	if (!xp_writer_flush(old, error)) {
		xp_writer_publish(next, NULL);
		xp_files_finish_outgoing(session, NULL);
		return false;
	}
	return xp_files_publish(session, error);
}

bool xp_files_is_catching_up(const struct xp_session *session)
{
	if (!session->sink.outgoing || !session->sampling)
		return false;
	xp_each (source, &session->sources)
		if (source->ops->is_catching_up && source->ops->is_catching_up(source->state))
			return true;
	return false;
}

bool xp_files_finish_outgoing(struct xp_session *session, struct xp_error *error)
{
	struct xp_sink *sink = &session->sink;

	if (!sink->outgoing)
		return true;
	if (xp_files_is_catching_up(session)) {
		const struct xp_fact note = xp_notice_fact(
			&XP_NOTICE(INTROSPECTION_BEHIND, .text = "Some guests were still being read when a file ended, "
								 "so it lacks some of their names."));

		xp_write_fact(sink->outgoing, &note);
	}
	xp_emit_needed_symbols(sink);
	xp_kept_serve(sink->kept);

	const bool is_written = xp_writer_flush(sink->outgoing, error);

	xp_sink_close_outgoing(sink);
	if (session->outgoing_number)
		xp_keeper_add_finished(&session->keeper, session->outgoing_number);
	return is_written && xp_files_publish(session, error);
}

uint64_t xp_session_last_number(const struct xp_session *session)
{
	if (!session->number || xp_writer_file(session->sink.writer)->is_staged)
		return XP_FOREVER;
	return session->number;
}

uint64_t xp_session_finished(const struct xp_session *session)
{
	if (xp_session_last_number(session) == XP_FOREVER)
		return XP_FOREVER;
	return (session->sink.outgoing && session->outgoing_number ? session->outgoing_number : session->number) - 1;
}

bool xp_session_has_lost_file(struct xp_session *session)
{
	struct stat own, named;

	if (fstat(xp_writer_file(session->sink.writer)->fd, &own))
		return false;
	return stat(session->path, &named) || !xp_is_same_file(&own, &named);
}
