// SPDX-License-Identifier: GPL-2.0-or-later
/* Drives a source, and keeps the file fresh and its counts right. */
#include <poll.h>

#include "recorder/output.h"

enum { COLLECT_INTERVAL_MS = 250 };
#define FLUSH_INTERVAL_NS XP_NS_PER_SECOND

struct xp_recorder {
	const struct xp_source_ops *ops;
	struct xp_source *source;
	struct xp_output output;
	XP_VECTOR(struct xp_counts) baseline; /* by CPU: what went into earlier files */
	struct xp_totals totals;
	uint64_t flushed_at;
	bool sampling;
};

static bool check_options(const struct xp_record_options *options, struct xp_error *error)
{
	if (options->hz > XP_MAX_HZ)
		return xp_fail(error, "a rate of %u Hz is beyond the limit; choose one from 1 to %d", options->hz,
			       XP_MAX_HZ);
	if (options->depth > XP_MAX_DEPTH)
		return xp_fail(error, "a call depth of %u is beyond the limit; choose one up to %d", options->depth,
			       XP_MAX_DEPTH);
	return true;
}

static bool write_out(struct xp_recorder *recorder, struct xp_error *error)
{
	return recorder->output.out_of_memory ? xp_no_memory(error) : xp_writer_flush(recorder->output.writer, error);
}

static bool begin_file(struct xp_recorder *recorder, struct xp_error *error)
{
	recorder->ops->describe(recorder->source);
	xp_emit_fact(&recorder->output, &(struct xp_fact){.kind = XP_FACT_SETTLED});
	return write_out(recorder, error);
}

struct xp_recorder *xp_recorder_open(const struct xp_record_options *options, struct xp_error *error)
{
	struct xp_recorder *recorder = calloc(1, sizeof(*recorder));

	if (!recorder) {
		(void)xp_no_memory(error);
		return NULL;
	}
	recorder->ops = &xp_xen_source;
	recorder->output.listener = options->listener;
	if (check_options(options, error) && (recorder->output.writer = xp_writer_open(options->output, error)) &&
	    (recorder->source = recorder->ops->open(options, &recorder->output, error)) && begin_file(recorder, error))
		return recorder;
	xp_recorder_close(recorder);
	return NULL;
}

static void emit_counts(struct xp_recorder *recorder)
{
	struct xp_fact fact = {.kind = XP_FACT_COUNTS};
	struct xp_counts *counts = &fact.counts;

	recorder->totals = (struct xp_totals){0};
	for (unsigned int cpu = 0; recorder->ops->counts(recorder->source, cpu, counts); cpu++) {
		const struct xp_counts before =
			cpu < recorder->baseline.count ? recorder->baseline.items[cpu] : (struct xp_counts){0};

		recorder->totals.taken += counts->taken -= before.taken;
		recorder->totals.stored += counts->stored -= before.stored;
		recorder->totals.lost += counts->lost -= before.lost;
		recorder->totals.missed += counts->missed -= before.missed;
		counts->filtered -= before.filtered;
		counts->sampling_ns -= before.sampling_ns;
		counts->throttled_ns -= before.throttled_ns;
		xp_emit_fact(&recorder->output, &fact);
	}
}

bool xp_recorder_flush(struct xp_recorder *recorder, struct xp_error *error)
{
	recorder->ops->collect(recorder->source);
	if (recorder->sampling)
		emit_counts(recorder);
	recorder->flushed_at = xp_monotonic_ns();
	return write_out(recorder, error) && xp_writer_publish(recorder->output.writer, error);
}

bool xp_recorder_start(struct xp_recorder *recorder, struct xp_error *error)
{
	if (recorder->sampling)
		return true;
	if (!recorder->ops->start(recorder->source, error))
		return false;
	recorder->sampling = true;
	return write_out(recorder, error);
}

bool xp_recorder_stop(struct xp_recorder *recorder, struct xp_error *error)
{
	if (recorder->sampling) {
		if (!recorder->ops->stop(recorder->source, error))
			return false;
		recorder->sampling = false;
		emit_counts(recorder);
		xp_emit_fact(&recorder->output, &(struct xp_fact){.kind = XP_FACT_SETTLED});
	}
	return xp_recorder_flush(recorder, error);
}

bool xp_recorder_add_domains(struct xp_recorder *recorder, const struct xp_record_options *options,
			     struct xp_error *error)
{
	return recorder->ops->add_domains(recorder->source, options, error) && write_out(recorder, error);
}

bool xp_recorder_is_sampling(const struct xp_recorder *recorder)
{
	return recorder->sampling;
}

bool xp_recorder_step(struct xp_recorder *recorder, int fd, int timeout_ms, struct xp_error *error)
{
	struct pollfd events[] = {{.fd = recorder->ops->descriptor(recorder->source), .events = POLLIN},
				  {.fd = fd, .events = POLLIN}};

	if (!xp_writer_publish(recorder->output.writer, error))
		return false;
	poll(events, XP_COUNT(events), timeout_ms < 0 ? COLLECT_INTERVAL_MS : MIN(timeout_ms, COLLECT_INTERVAL_MS));
	if (xp_monotonic_ns() - recorder->flushed_at >= FLUSH_INTERVAL_NS)
		return xp_recorder_flush(recorder, error);
	recorder->ops->collect(recorder->source);
	return true;
}

static bool take_baseline(struct xp_recorder *recorder)
{
	struct xp_counts counts;

	recorder->baseline.count = 0;
	for (unsigned int cpu = 0; recorder->ops->counts(recorder->source, cpu, &counts); cpu++) {
		struct xp_counts *slot = xp_push(&recorder->baseline);

		if (!slot)
			return false;
		*slot = counts;
	}
	return true;
}

/* Sampling pauses for the change, so that the counts of both files add up. */
bool xp_recorder_rotate(struct xp_recorder *recorder, const char *output, struct xp_error *error)
{
	const bool was_sampling = recorder->sampling;
	struct xp_writer *next = xp_writer_open(output, error);

	if (!next || !xp_recorder_stop(recorder, error)) {
		xp_writer_close(next);
		return false;
	}
	xp_writer_close(recorder->output.writer);
	recorder->output.writer = next;
	recorder->output.out_of_memory |= !take_baseline(recorder);
	recorder->totals = (struct xp_totals){0};
	xp_emit_again(&recorder->output);
	return begin_file(recorder, error) && xp_writer_publish(next, error) &&
	       (!was_sampling || xp_recorder_start(recorder, error));
}

struct xp_totals xp_recorder_totals(const struct xp_recorder *recorder)
{
	return recorder->totals;
}

void xp_recorder_write_status(struct xp_recorder *recorder, FILE *out)
{
	recorder->ops->write_status(recorder->source, out);
}

void xp_recorder_close(struct xp_recorder *recorder)
{
	if (!recorder)
		return;
	if (recorder->source)
		recorder->ops->close(recorder->source);
	xp_writer_close(recorder->output.writer);
	xp_host_free(&recorder->output.host);
	free(recorder->baseline.items);
	free(recorder);
}
