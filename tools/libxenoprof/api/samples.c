// SPDX-License-Identifier: GPL-2.0-or-later
/* The iterators over an input's samples, and over each sample's frames. Nothing is added up, so memory stays small. */
#include "analysis/caveats.h"
#include "analysis/input.h"
#include "api/options.h"
#include "api/report.h"

_Static_assert(XP_MODE_USER == XENOPROF_MODE_USER && XP_MODE_KERNEL == XENOPROF_MODE_KERNEL &&
		       XP_MODE_XEN == XENOPROF_MODE_XEN && XP_MODE_IDLE == XENOPROF_MODE_IDLE,
	       "the public modes are the ABI's");

/* Where the iterator over one sample's frames stands. */
struct frame_cursor {
	struct xp_resolve_request request; /* for the next address; site is NULL if there is no stack */
	struct xp_resolved_frames frames;  /* of the address before that */
	unsigned int next_frame;
	bool owes_gap; /* the stack is cut, and has not yet ended in a gap */
};

/* An open input, and the place in it. */
struct xp_samples {
	struct xp_report_options options;
	struct xp_reading reading; /* its notices are those that were found since the last call returned */
	struct xp_input input;
	struct xp_search search;      /* each call enters it */
	const struct xp_batch *batch; /* or NULL */
	size_t next_sample;
	struct frame_cursor cursor;

	struct xp_strings strings;
	struct xp_frame_names names;

	/* What the caller is given. */
	struct xp_sample_info sample;
	struct xp_frame_info frame;
	struct xp_buffer event, domain_name, process, file;
};

/* NULL stays NULL, and "" becomes it. */
static const char *make_safe(struct xp_buffer *safe, const char *text)
{
	if (!text || !*text)
		return NULL;
	safe->size = 0;
	xp_put_safe(safe, text, "");
	return xp_buffer_text(safe);
}

/* The end of each call: leave the search, and pass on the notices that it has found. */
static bool finish_call(struct xp_samples *samples, bool ok, struct xp_error *error)
{
	xp_search_leave(&samples->search);
	if (xp_notices_count(&samples->reading.notices)) {
		xp_tell_report_notices(&samples->options, &samples->reading.notices, false);
		xp_notices_free(&samples->reading.notices);
	}
	return xp_check_memory(ok, error);
}

/* Leaves input.reader NULL if none of those that remain can be read. */
static bool open_next_recording(struct xp_samples *samples, struct xp_error *error)
{
	struct xp_input *input = &samples->input;

	xp_frame_names_reset(&samples->names);
	if (!xp_input_next(input, &samples->reading.query, error))
		return false;
	if (input->reader)
		xp_check_recording(&samples->reading.query.notifier, &input->host, xp_reader_summary(input->reader),
				   input->part->recording.name);
	return true;
}

static bool open_input(struct xp_samples *samples, struct xp_error *error)
{
	const struct xp_report_options *options = &samples->options;
	struct xp_key_list keys = {0};

	if (options->keys && !xp_key_list_parse(&keys, options->keys, error))
		return false;
	if (!xp_reading_open(&samples->reading, options, error))
		return false;
	samples->reading.query.keys = keys.bits;
	if (!xp_input_open(&samples->input, &samples->reading.query, error))
		return false;
	if (!open_next_recording(samples, error))
		return false;

	/* A later recording of a session may have a domain that the first lacks. */
	const char *unknown = xp_domain_filter_unknown_name(&samples->input.domains, &samples->input.host);

	if (unknown && samples->input.selection.parts.count == 1)
		return xp_fail(error, XP_ERROR_NOT_FOUND, "the recording has no domain '%s'", unknown);
	return true;
}

struct xp_samples *xp_samples_open_sized(const struct xp_report_options *given, struct xp_error *error, size_t size)
{
	struct xp_report_options options;

	if (!xp_take_report_options(&options, given, size, error))
		return NULL;

	struct xp_samples *samples = xp_alloc(sizeof(*samples));

	if (!samples) {
		xp_check_memory(false, error);
		return NULL;
	}
	samples->options = options;
	samples->names.strings = &samples->strings;
	samples->names.naming = &samples->reading.query.naming;
	samples->search = xp_search_for(&options.images, xp_notices_notifier(&samples->reading.notices));
	xp_search_enter(&samples->search);
	if (!finish_call(samples, open_input(samples, error), error)) {
		xp_samples_close(samples);
		return NULL;
	}
	return samples;
}

static bool is_chosen(const struct xp_input *input, const struct xp_sample *sample, const struct xp_site *site)
{
	if (!xp_is_in_time(input->placing.filter, sample->time))
		return false;
	if (site->mode == XENOPROF_MODE_IDLE)
		return xp_domain_filter_is_all(&input->domains);
	return xp_domain_filter_accepts_on(&input->domains, &input->host, site->domain);
}

/* *found is NULL at the end. */
static bool find_sample(struct xp_samples *samples, const struct xp_sample **found, struct xp_error *error)
{
	struct xp_input *input = &samples->input;

	*found = NULL;
	while (input->reader) {
		while (samples->batch && samples->next_sample < samples->batch->samples.count) {
			const struct xp_sample *sample = &samples->batch->samples.items[samples->next_sample++];

			if (is_chosen(input, sample, xp_batch_site(samples->batch, sample->site))) {
				*found = sample;
				return true;
			}
		}
		samples->batch = NULL;
		samples->next_sample = 0;
		if (!xp_reader_next(input->reader, input->placing.filter, &samples->batch, error))
			return false;
		if (!samples->batch && !open_next_recording(samples, error))
			return false;
	}
	return true;
}

static void describe_sample(struct xp_samples *samples, const struct xp_sample *sample)
{
	const struct xp_host *host = &samples->input.host;
	const struct xp_site *site = xp_batch_site(samples->batch, sample->site);
	const char *event = host->events[site->event].name;
	const uint64_t time = xp_time_in_run(&samples->input.placing, sample->time);
	struct xp_sample_info *info = &samples->sample;

	*info = (struct xp_sample_info){
		.time_ns = time - MIN(time, samples->input.origin),
		.cpu = sample->cpu,
		.mode = (enum xp_mode)site->mode,
		.event = make_safe(&samples->event, *event ? event : "samples"),
	};
	if (site->mode == XENOPROF_MODE_IDLE)
		return;

	const struct xp_host_domain *domain = xp_host_domain(host, site->domain);
	const struct xp_resolved_task task = xp_resolve_task(host, site, sample->time, &XP_ALWAYS);

	info->domain = site->domain;
	info->vcpu = sample->vcpu;
	info->pid = task.pid;
	info->tid = task.tid;
	info->domain_name = make_safe(&samples->domain_name, domain ? domain->name : NULL);
	info->process = make_safe(&samples->process, task.name);

	samples->cursor.request = (struct xp_resolve_request){
		.site = site,
		.time = sample->time,
		.with_lines = xp_query_has(&samples->reading.query, XP_KEY_LINE),
		.with_inlines = true,
	};
	samples->cursor.owes_gap = site->flags & (XP_STACK_CUT | XP_STACK_UNJOINED);
}

bool xp_samples_next(struct xp_samples *samples, const struct xp_sample_info **info, struct xp_error *error)
{
	const struct xp_sample *sample;

	*info = NULL;
	samples->cursor.request.site = NULL;
	samples->cursor.frames.count = 0;
	samples->cursor.owes_gap = false;
	xp_search_enter(&samples->search);

	const bool ok = find_sample(samples, &sample, error);

	if (sample)
		describe_sample(samples, sample);
	if (!finish_call(samples, ok, error))
		return false;
	if (sample)
		*info = &samples->sample;
	return true;
}

/* NULL at the end of the stack. */
static const struct xp_resolved_frame *find_frame(struct frame_cursor *cursor, struct xp_resolver *resolver)
{
	static const struct xp_resolved_frame gap = {.is_gap = true};
	const struct xp_site *site = cursor->request.site;

	if (cursor->next_frame < cursor->frames.count)
		return &cursor->frames.items[cursor->next_frame++];
	if (site && cursor->request.index < site->nr_frames) {
		xp_resolve(resolver, &cursor->request, &cursor->frames, &XP_ALWAYS);
		cursor->request.index++;
		cursor->next_frame = 1;
		return &cursor->frames.items[0];
	}

	const bool needs_gap = cursor->owes_gap && !cursor->frames.items[0].is_gap;

	cursor->owes_gap = false;
	return needs_gap ? &gap : NULL;
}

static const char *name_or_null(const struct xp_samples *samples, uint32_t name)
{
	return name ? xp_string(&samples->strings, name) : NULL;
}

static void describe_frame(struct xp_samples *samples, const struct xp_resolved_frame *frame)
{
	const struct xp_resolve_request *request = &samples->cursor.request;

	if (frame->is_gap) {
		samples->frame = (struct xp_frame_info){.is_gap = true};
		return;
	}

	const struct xp_frame named =
		xp_name_frame(&samples->names, &samples->input.host, request->site->domain, frame);

	samples->frame = (struct xp_frame_info){
		.mode = (enum xp_mode)frame->layer,
		.address = request->site->frames[request->index - 1],
		.linked_address = frame->address,
		.image = name_or_null(samples, named.image),
		.symbol = name_or_null(samples, named.symbol),
		.file = make_safe(&samples->file, frame->source.file),
		.line = frame->source.line,
		.inline_depth = frame->inline_depth,
	};
}

bool xp_samples_next_frame(struct xp_samples *samples, const struct xp_frame_info **info, struct xp_error *error)
{
	xp_search_enter(&samples->search);

	const struct xp_resolved_frame *frame = find_frame(&samples->cursor, samples->input.resolver);

	*info = NULL;
	if (frame)
		describe_frame(samples, frame);
	if (!finish_call(samples, true, error))
		return false;
	if (frame)
		*info = &samples->frame;
	return true;
}

void xp_samples_close(struct xp_samples *samples)
{
	if (!samples)
		return;
	xp_frame_names_reset(&samples->names);
	xp_input_close(&samples->input);
	xp_search_end(&samples->search);
	xp_reading_close(&samples->reading);
	xp_strings_free(&samples->strings);
	xp_buffer_free(&samples->event);
	xp_buffer_free(&samples->domain_name);
	xp_buffer_free(&samples->process);
	xp_buffer_free(&samples->file);
	free(samples);
}
