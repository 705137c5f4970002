// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The trace JSON of Chrome and Perfetto: a track for each CPU, on which the domain's slice holds those of its stack.
 * A sample lasts until the next, or for one period if none follows soon. It is too large to build, and so is printed.
 */
#include <inttypes.h>

#include "output/formats.h"
#include "output/labels.h"
#include "output/provenance.h"

enum { NS_PER_US = 1000 };

/* A frame that has been on the stack since some time. */
struct slice {
	struct xp_frame frame; /* at level 0, it has the domain as its image and the vCPU as its symbol */
	uint64_t start, samples;
};

/* The track that is being written. */
struct track {
	const struct xp_profile *profile;
	FILE *out;
	uint64_t origin; /* the time of the first sample on any track */
	unsigned int id;
	size_t depth;
	struct slice open[XP_MAX_STACK_DEPTH + 1]; /* outermost first */
	struct xp_buffer name;
};

/* Safe text has no control character, so only two need an escape. */
static void write_string(const char *text, FILE *out)
{
	fputc('"', out);
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

static void write_microseconds(const char *key, uint64_t ns, FILE *out)
{
	fprintf(out, ",\"%s\":%" PRIu64 ".%03u", key, ns / NS_PER_US, (unsigned int)(ns % NS_PER_US));
}

static void write_slice(struct track *track, size_t level, uint64_t end)
{
	const struct slice *slice = &track->open[level];
	const bool is_domain = level == 0;
	FILE *out = track->out;

	track->name.size = 0;
	if (is_domain)
		xp_put_domain_frame(&track->name, track->profile, slice->frame.image);
	else
		xp_put_frame(&track->name, track->profile, &slice->frame);

	fprintf(out, ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u", track->id);
	write_microseconds("ts", slice->start - track->origin, out);
	write_microseconds("dur", end - slice->start, out);
	fprintf(out, ",\"cat\":\"%s\",\"name\":", is_domain ? "domain" : xp_mode_names[slice->frame.layer]);
	write_string(xp_buffer_text(&track->name), out);
	fprintf(out, ",\"args\":{\"samples\":%" PRIu64, slice->samples);
	if (is_domain)
		fprintf(out, ",\"vcpu\":%u", slice->frame.symbol);
	fputs("}}", out);
}

/* End all but the outermost nr_kept. */
static void close_slices(struct track *track, size_t nr_kept, uint64_t time)
{
	for (size_t level = nr_kept; level < track->depth; level++)
		write_slice(track, level, time);
	track->depth = MIN(track->depth, nr_kept);
}

static void add_frame(struct track *track, size_t level, struct xp_frame frame, uint64_t time)
{
	if (level < track->depth && memcmp(&track->open[level].frame, &frame, sizeof(frame)) != 0)
		close_slices(track, level, time);
	if (level == track->depth)
		track->open[track->depth++] = (struct slice){.frame = frame, .start = time};
	track->open[level].samples++;
}

static void add_sample(struct track *track, const struct xp_timed_sample *sample, const struct xp_row *row)
{
	const struct xp_frame domain = {.image = row->key.of[XP_KEY_DOMAIN], .symbol = sample->vcpu};
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(track->profile, row->key.of[XP_KEY_STACK], &depth);

	add_frame(track, 0, domain, sample->time);
	for (size_t level = 1; level <= depth; level++)
		add_frame(track, level, frames[depth - level], sample->time);
	close_slices(track, depth + 1, sample->time);
}

static void begin_track(struct track *track, unsigned int cpu)
{
	track->id = cpu + 1;
	fprintf(track->out, ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\",", track->id);
	fprintf(track->out, "\"args\":{\"name\":\"CPU %u\"}}", cpu);
}

/* A counter's period is not a time, so its samples are taken to last a millisecond. */
static uint64_t period_of(const struct xp_profile *profile)
{
	const struct xp_host_event *event = profile->events.count ? &profile->events.items[0].event : NULL;

	return event && event->source == XENOPROF_SOURCE_TIMER && event->period ? event->period : XP_NS_PER_MS;
}

/* indexes has the index of each row, by its id. */
static void write_tracks(struct track *track, const struct xp_timeline *timeline, const uint32_t *indexes)
{
	const uint64_t period = period_of(track->profile);
	const struct xp_timed_sample *last = NULL;

	xp_each (sample, &timeline->samples) {
		const bool is_new_cpu = !last || last->cpu != sample->cpu;

		if (last && (is_new_cpu || sample->time - last->time > 2 * period))
			close_slices(track, 0, last->time + period);
		if (is_new_cpu)
			begin_track(track, sample->cpu);
		if (sample->row == XP_NONE)
			close_slices(track, 0, sample->time);
		else
			add_sample(track, sample, &track->profile->rows.items[indexes[sample->row]]);
		last = sample;
	}
	if (last)
		close_slices(track, 0, last->time + period);
}

void xp_write_trace(const struct xp_report_view *view, FILE *out)
{
	const struct xp_profile *profile = view->profile;
	struct track track = {.profile = profile, .out = out, .origin = XP_FOREVER};
	uint32_t *indexes = xp_profile_index_rows(profile);

	if (!indexes)
		return;
	xp_each (sample, &view->timeline->samples)
		track.origin = MIN(track.origin, sample->time);

	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", out);
	fputs("{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"xenoprof\"}}", out);
	write_tracks(&track, view->timeline, indexes);
	track.name.size = 0;
	xp_put_provenance(&track.name, &profile->provenance);
	fputs("\n],\"otherData\":{\"recorded\":", out);
	write_string(xp_buffer_text(&track.name), out);
	fputs("}}\n", out);
	xp_buffer_free(&track.name);
	free(indexes);
}
