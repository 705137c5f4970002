// SPDX-License-Identifier: GPL-2.0-or-later
/* Drives a source, and keeps the file fresh and its counts right. */
#include <poll.h>

#include "api/options.h"
#include "source/xentrace/tracer.h"

enum { COLLECT_INTERVAL_MS = 250, TRACE_INTERVAL_MS = 20 };
#define FLUSH_INTERVAL_NS XP_NS_PER_SECOND

struct xp_recorder {
	const struct xp_source_ops *ops;
	struct xp_source *source;
	struct xp_tracer *tracer;
	struct xp_listeners listeners;
	struct xp_sink output;
	XP_VECTOR(struct xp_counts) baseline; /* by CPU: what went into earlier files */
	struct xp_totals totals;
	uint64_t flushed_at;
	bool sampling;
};

static bool check_options(const struct xp_record_options *options, struct xp_error *error)
{
	if (options->hz > XP_MAX_HZ)
		return xp_fail(error, XP_ERROR_TODO, "a rate of %u Hz is beyond the limit; choose one from 1 to %d",
			       options->hz, XP_MAX_HZ);
	if (options->depth > XP_MAX_DEPTH)
		return xp_fail(error, XP_ERROR_TODO, "a call depth of %u is beyond the limit; choose one up to %d",
			       options->depth, XP_MAX_DEPTH);
	return true;
}

static bool write_out(struct xp_recorder *recorder, struct xp_error *error)
{
	return recorder->output.out_of_memory ? xp_no_memory(error) : xp_writer_flush(recorder->output.writer, error);
}

/* Reports may be made from any directory. */
static bool emit_guest_roots(struct xp_sink *output, const char *const *options, struct xp_error *error)
{
	for (; options && *options; options++) {
		char domain[256], real[PATH_MAX], text[sizeof(domain) + sizeof(real)];
		const char *directory;
		struct xp_sysroot *root;

		if (!xp_split_image_option(XP_OPTION_GUEST_ROOTS, *options, domain, &directory, error) ||
		    !xp_sysroot_open(NULL, directory, &root, error))
			return false;
		xp_sysroot_close(root);
		snprintf(text, sizeof(text), "%s=%s", domain, realpath(directory, real) ? real : directory);
		xp_emit_fact(output, &(struct xp_fact){.kind = XP_FACT_GUEST_ROOT, .texts = {text}});
	}
	return true;
}

static bool begin(struct xp_recorder *recorder, const struct xp_record_options *options, struct xp_error *error)
{
	struct xp_sink *output = &recorder->output;

	if (!check_options(options, error) || !(output->writer = xp_writer_open(options->output, error)) ||
	    !emit_guest_roots(output, options->images.guest_roots, error) ||
	    !(recorder->ops = xp_choose_source(options, output, error)) ||
	    !(recorder->source = recorder->ops->open(options, output, error)) ||
	    (options->exits && !(recorder->tracer = xp_tracer_open(output, error))))
		return false;
	if (options->image_filter)
		xp_emit_fact(output, &(struct xp_fact){.kind = XP_FACT_IMAGE_FILTER, .texts = {options->image_filter}});
	recorder->ops->describe(recorder->source);
	xp_emit_fact(&recorder->output, &(struct xp_fact){.kind = XP_FACT_COMPLETE});
	return write_out(recorder, error);
}

struct xp_recorder *xp_recorder_open_sized(const struct xp_record_options *given, struct xp_error *error, size_t size)
{
	struct xp_record_options own;
	const struct xp_record_options *options = &own;

	if (!xp_take_record_options(&own, given, size, error))
		return NULL;

	struct xp_recorder *recorder = calloc(1, sizeof(*recorder));

	if (!recorder) {
		(void)xp_no_memory(error);
		return NULL;
	}
	recorder->listeners = (struct xp_listeners){.text = options->listener, .whole = options->notices};
	recorder->output.notifier = xp_user_notifier(&recorder->listeners);
	if (begin(recorder, options, error))
		return recorder;
	xp_recorder_close(recorder);
	return NULL;
}

/* At a rotation, what is still in the rings is left for the next file to count. */
static void emit_counts(struct xp_recorder *recorder, bool rotating)
{
	const struct xp_sink *output = &recorder->output;
	struct xp_counts now;

	recorder->totals = (struct xp_totals){0};
	for (unsigned int cpu = 0; recorder->ops->counts(recorder->source, cpu, &now); cpu++) {
		if (cpu >= recorder->baseline.count && !xp_resize(&recorder->baseline, cpu + 1)) {
			recorder->output.out_of_memory = true;
			return;
		}
		if (rotating && recorder->sampling) {
			now.stored = cpu < output->written.count ? output->written.items[cpu] : 0;
			now.taken = now.stored + now.lost;
		}

		struct xp_counts *before = &recorder->baseline.items[cpu];
		const struct xp_fact fact = {
			.kind = XP_FACT_COUNTS,
			.counts = {cpu, now.taken - before->taken, now.stored - before->stored, now.lost - before->lost,
				   now.missed - before->missed, now.filtered - before->filtered,
				   now.sampling_ns - before->sampling_ns, now.throttled_ns - before->throttled_ns,
				   now.error, now.held_ns - before->held_ns},
		};

		xp_emit_fact(&recorder->output, &fact);
		recorder->totals.taken += fact.counts.taken;
		recorder->totals.stored += fact.counts.stored;
		recorder->totals.lost += fact.counts.lost;
		recorder->totals.missed += fact.counts.missed;
		if (rotating)
			*before = now;
	}
}

static void collect(struct xp_recorder *recorder)
{
	recorder->ops->collect(recorder->source);
	if (recorder->tracer)
		xp_tracer_collect(recorder->tracer);
}

bool xp_recorder_flush(struct xp_recorder *recorder, struct xp_error *error)
{
	collect(recorder);
	if (recorder->sampling)
		emit_counts(recorder, false);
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
	return (!recorder->tracer || xp_tracer_start(recorder->tracer, error)) && write_out(recorder, error);
}

bool xp_recorder_stop(struct xp_recorder *recorder, struct xp_error *error)
{
	if (recorder->sampling) {
		if (recorder->tracer)
			xp_tracer_stop(recorder->tracer);
		if (!recorder->ops->stop(recorder->source, error))
			return false;
		recorder->ops->settle(recorder->source);
		recorder->sampling = false;
		emit_counts(recorder, false);
		xp_emit_fact(&recorder->output, &(struct xp_fact){.kind = XP_FACT_COMPLETE});
	}
	return xp_recorder_flush(recorder, error);
}

bool xp_recorder_add_domains_sized(struct xp_recorder *recorder, const struct xp_record_options *given,
				   struct xp_error *error, size_t size)
{
	struct xp_record_options own;
	const struct xp_record_options *options = &own;

	if (!xp_take_record_options(&own, given, size, error))
		return false;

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

	const int interval = recorder->tracer ? TRACE_INTERVAL_MS : COLLECT_INTERVAL_MS;

	poll(events, XP_COUNT(events), timeout_ms < 0 ? interval : MIN(timeout_ms, interval));
	if (xp_monotonic_ns() - recorder->flushed_at >= FLUSH_INTERVAL_NS)
		return xp_recorder_flush(recorder, error);
	collect(recorder);
	return true;
}

/* The new file learns of the host before the old one takes its last samples, so none falls between. */
bool xp_recorder_rotate(struct xp_recorder *recorder, const char *path, struct xp_error *error)
{
	struct xp_sink *output = &recorder->output;
	struct xp_writer *next = xp_writer_open(path, error), *old = output->writer;

	if (!next)
		return false;
	output->outgoing = old;
	output->writer = next;
	xp_emit_again(output);
	recorder->ops->describe(recorder->source);
	if (recorder->sampling)
		recorder->ops->settle(recorder->source);
	recorder->ops->collect(recorder->source);

	output->outgoing = NULL;
	output->writer = old;
	emit_counts(recorder, true);
	xp_emit_fact(output, &(struct xp_fact){.kind = XP_FACT_COMPLETE});

	const bool finished = write_out(recorder, error) && xp_writer_publish(old, error);
	struct xp_error later;

	xp_writer_close(old);
	output->writer = next;
	recorder->totals = (struct xp_totals){0};
	xp_emit_fact(output, &(struct xp_fact){.kind = XP_FACT_COMPLETE});
	return xp_writer_publish(next, finished ? error : &later) && finished;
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
	xp_tracer_close(recorder->tracer);
	if (recorder->source)
		recorder->ops->close(recorder->source);
	xp_writer_close(recorder->output.writer);
	xp_host_free(&recorder->output.host);
	free(recorder->output.written.items);
	free(recorder->baseline.items);
	free(recorder);
}
