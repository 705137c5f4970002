// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the parts for a range of time. A series may have many thousands of files, so it looks into few. */
#include <errno.h>
#include <unistd.h>

#include "analysis/selection.h"

/* When the part starts by the wall clock; 0 if that is not known. */
static uint64_t start_of(const struct xp_part *part)
{
	struct xp_recording_head head;

	return xp_peek_recording(&part->recording, &head) ? head.unix_ns : 0;
}

static uint64_t end_of(const struct xp_part *part)
{
	struct xp_reader *reader = xp_reader_open_part(&part->recording, NULL, NULL, NULL);

	if (!reader)
		return 0;

	const struct xp_reader_summary *summary = xp_reader_summary(reader);
	const uint64_t end = xp_unix_time_at(&summary->clock, summary->end_time);

	xp_reader_close(reader);
	return end;
}

/* How many parts from this one on are of the same run. */
static size_t run_length(const struct xp_inputs *inputs, size_t first)
{
	size_t end = first;

	while (end < inputs->parts.count && inputs->parts.items[end].run == inputs->parts.items[first].run)
		end++;
	return end - first;
}

/* Of the first part of a run that has a start. */
static bool peek_run(const struct xp_part *parts, size_t count, struct xp_recording_head *head)
{
	for (size_t i = 0; i < count; i++)
		if (xp_peek_recording(&parts[i].recording, head) && head->time != XP_FOREVER)
			return true;
	return false;
}

void xp_selection_find_origin(struct xp_selection *selection)
{
	const struct xp_inputs *inputs = selection->inputs;
	struct xp_recording_head *origin = &selection->origin;

	for (size_t first = 0; first < inputs->parts.count; first += run_length(inputs, first)) {
		struct xp_recording_head head;

		if (!peek_run(&inputs->parts.items[first], run_length(inputs, first), &head))
			continue;

		const bool is_earlier =
			head.unix_ns && origin->unix_ns ? head.unix_ns < origin->unix_ns : head.time < origin->time;

		if (!selection->has_origin || is_earlier)
			*origin = head;
		selection->has_origin = true;
	}
}

/* Of all the inputs. until is 0 if none has a wall clock. */
static struct xp_interval whole_span(const struct xp_inputs *inputs)
{
	struct xp_interval span = {.from = XP_FOREVER};

	for (size_t first = 0; first < inputs->parts.count; first += run_length(inputs, first)) {
		const struct xp_part *parts = &inputs->parts.items[first];
		size_t count = run_length(inputs, first);
		struct xp_recording_head head;
		uint64_t end = 0;

		if (!peek_run(parts, count, &head) || !head.unix_ns)
			continue;
		while (count && !end)
			end = end_of(&parts[--count]);
		span.from = MIN(span.from, head.unix_ns);
		span.until = MAX(span.until, end);
	}
	return span;
}

static bool fail_without_clock(const char *name, struct xp_error *error)
{
	return xp_fail_option(error, XP_OPTION_TIME,
			      "%s does not say when it was made, so give %s in seconds from the start", name,
			      xp_option_name(XP_OPTION_TIME));
}

/* The files of a series have not been opened yet, and may be closed to this user. */
static bool fail_without_span(const struct xp_recording *first, struct xp_error *error)
{
	if (access(first->path, R_OK))
		return xp_fail_errno(error, "cannot read %s: %s", first->name, strerror(errno));
	return fail_without_clock(first->name, error);
}

static void notify_of_span(const struct xp_selection *selection, enum xp_notice_kind kind, struct xp_interval span)
{
	char text[XP_SPAN_SIZE];

	xp_format_span(text, span.from, span.until);
	xp_notify(&selection->notifier, (struct xp_raw_notice){.kind = kind, .found = text});
}

static bool settle_range(struct xp_selection *selection, struct xp_error *error)
{
	if (!xp_time_range_has(&selection->range, XP_BOUND_TIME_OF_DAY))
		return true;

	const struct xp_interval span = whole_span(selection->inputs);

	if (!span.until)
		return fail_without_span(&selection->inputs->parts.items[0].recording, error);
	if (xp_time_range_settle(&selection->range, span.from, span.until))
		notify_of_span(selection, XP_NOTICE_DAY_ASSUMED, span);
	return true;
}

/* By the wall clock, or else the fallback. */
static uint64_t unix_bound(const struct xp_selection *selection, const struct xp_bound *bound, uint64_t fallback)
{
	if (bound->kind == XP_BOUND_DATE)
		return bound->ns;
	if (bound->kind == XP_BOUND_ELAPSED && selection->origin.is_exact)
		return xp_saturating_sum(selection->origin.unix_ns, bound->ns);
	return fallback;
}

static bool were_written_in_order(const struct xp_part *parts, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (parts[i].mtime_ns < parts[i - 1].mtime_ns)
			return false;
	return true;
}

static bool starts_by(const struct xp_part *part, uint64_t unix_ns)
{
	const uint64_t start = start_of(part);

	return start && start <= unix_ns;
}

/* The last part to start by that time, or the first. A file's date is a guess at its end, which its head confirms. */
static size_t find_first_needed(const struct xp_part *parts, size_t count, uint64_t from)
{
	size_t at = 0;

	while (at + 1 < count && parts[at].mtime_ns < from)
		at++;
	while (at && !starts_by(&parts[at], from))
		at--;
	while (at + 1 < count && starts_by(&parts[at + 1], from))
		at++;
	return at;
}

/* If a run's dates are out of order, the clock may have been set back, and any of its parts may be needed. */
static void select_from_run(struct xp_selection *selection, const struct xp_part *parts, size_t count,
			    struct xp_interval wanted)
{
	const bool is_in_order = were_written_in_order(parts, count);
	const size_t first = is_in_order && wanted.from ? find_first_needed(parts, count, wanted.from) : 0;

	for (size_t i = first; i < count; i++) {
		if (is_in_order && i > first && wanted.until != XP_FOREVER && start_of(&parts[i]) >= wanted.until)
			break;

		const struct xp_part **slot = xp_push(&selection->parts);

		if (slot)
			*slot = &parts[i];
	}
}

bool xp_select_parts(struct xp_selection *selection, const struct xp_inputs *inputs, const struct xp_time_range *range,
		     const struct xp_notifier *notifier, struct xp_error *error)
{
	selection->inputs = inputs;
	selection->range = *range;
	if (notifier)
		selection->notifier = *notifier;
	if (!settle_range(selection, error))
		return false;
	if (inputs->parts.count > 1 && (xp_time_range_has(range, XP_BOUND_ELAPSED) || xp_is_all_time(range)))
		xp_selection_find_origin(selection);

	const struct xp_interval wanted = {
		.from = unix_bound(selection, &selection->range.from, 0),
		.until = unix_bound(selection, &selection->range.until, XP_FOREVER),
	};

	for (size_t first = 0; first < inputs->parts.count; first += run_length(inputs, first))
		select_from_run(selection, &inputs->parts.items[first], run_length(inputs, first), wanted);
	return !xp_out_of_memory() || xp_no_memory(error);
}

const struct xp_part *xp_selection_next(struct xp_selection *selection)
{
	if (selection->nr_passed == selection->parts.count)
		return NULL;
	return selection->parts.items[selection->nr_passed++];
}

/* By the part's own clock, or else the fallback. */
static uint64_t own_bound(const struct xp_selection *selection, const struct xp_reader_summary *summary,
			  const struct xp_placing *placing, const struct xp_bound *bound, uint64_t fallback)
{
	const uint64_t origin = selection->has_origin ? selection->origin.time : placing->start;

	if (bound->kind == XP_BOUND_DATE)
		return xp_source_time_at(&summary->clock, bound->ns);
	if (bound->kind == XP_BOUND_ELAPSED && bound->ns)
		return xp_rebase(xp_saturating_sum(origin, bound->ns), placing->start_in_run, placing->start);
	return fallback;
}

bool xp_selection_place(const struct xp_selection *selection, const struct xp_part *part,
			const struct xp_reader_summary *summary, struct xp_placing *placing, struct xp_error *error)
{
	const struct xp_recording_head *origin = &selection->origin;

	if (xp_time_range_has(&selection->range, XP_BOUND_DATE) && !summary->clock.readings.count)
		return fail_without_clock(part->recording.name, error);

	/* Each boot and each host has a clock of its own. Without wall clocks, all are taken to have one. */
	placing->start = summary->first_time;
	placing->start_in_run = summary->first_time;
	if (origin->is_exact && summary->clock.is_exact)
		placing->start_in_run =
			xp_rebase(xp_unix_time_at(&summary->clock, placing->start), origin->unix_ns, origin->time);

	placing->filter = (struct xp_chunk_filter){
		.from = own_bound(selection, summary, placing, &selection->range.from, 0),
		.until = own_bound(selection, summary, placing, &selection->range.until, XP_FOREVER),
		.domains = UINT64_MAX,
	};
	return true;
}

bool xp_selection_take(struct xp_selection *selection, const struct xp_reader_summary *summary,
		       const struct xp_placing *placing)
{
	const uint64_t from = MAX(summary->first_time, placing->filter.from);
	const uint64_t until = MIN(summary->end_time, placing->filter.until);
	const bool overlaps = from <= until && from < placing->filter.until;

	if (!overlaps && !xp_is_all_time(&selection->range)) {
		if (selection->nr_taken || selection->nr_passed < selection->parts.count)
			return false;

		const struct xp_interval span = whole_span(selection->inputs);

		if (span.until)
			notify_of_span(selection, XP_NOTICE_TIME_OUTSIDE, span);
	}
	selection->nr_taken++;
	xp_provenance_add_host(&selection->provenance, summary->host_name);
	if (overlaps && summary->clock.readings.count)
		xp_provenance_add_span(&selection->provenance, xp_unix_time_at(&summary->clock, from),
				       xp_unix_time_at(&summary->clock, until));
	return true;
}

bool xp_selection_skip(struct xp_selection *selection, const struct xp_part *part, const struct xp_error *cause,
		       struct xp_error *error)
{
	const bool is_last_hope = !selection->nr_taken && selection->nr_passed == selection->parts.count;

	selection->nr_failed++;
	if (xp_out_of_memory() || is_last_hope) {
		if (error)
			*error = *cause;
		return false;
	}
	xp_notify(&selection->notifier,
		  XP_NOTICE(INPUT_SKIPPED, .subject = part->recording.name, .found = cause->message));
	return true;
}

void xp_selection_free(struct xp_selection *selection)
{
	free(selection->parts.items);
	xp_provenance_free(&selection->provenance);
}
