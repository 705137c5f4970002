// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The trace JSON of Chrome and Perfetto: a track for each CPU, on which the domain's slice holds those of its
 * stack. A sample lasts until the next, or for one period if none follows soon. It is written as it is made.
 */
#include <inttypes.h>

#include "output/formats.h"

struct slice {
	struct xp_frame frame; /* the first has the domain as its image, and the vCPU as its symbol */
	uint64_t start, samples;
};

struct track {
	const struct xp_profile *profile;
	FILE *out;
	uint64_t origin;
	uint16_t cpu;
	size_t depth;
	struct slice open[XP_MAX_FRAMES + 2];
	struct xp_buffer name;
};

static bool add_moment(void *context, const struct xp_sample *sample, uint16_t domain, uint32_t row)
{
	struct xp_moment *moment = xp_push(&((struct xp_timeline *)context)->moments);

	(void)domain;
	if (moment)
		*moment = (struct xp_moment){sample->time, row, sample->cpu, sample->vcpu};
	return moment;
}

struct xp_query_hooks xp_trace_hooks(struct xp_timeline *timeline)
{
	return (struct xp_query_hooks){.sample = add_moment, .context = timeline};
}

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

static void close_slices(struct track *track, size_t kept, uint64_t time)
{
	for (size_t level = kept; level < track->depth; level++) {
		const struct slice *slice = &track->open[level];
		const uint64_t start = slice->start - track->origin, length = time - slice->start;

		track->name.size = 0;
		if (level) {
			xp_put_frame(&track->name, track->profile, &slice->frame);
		} else {
			xp_put_text(&track->name, "domain ");
			xp_put_domain(&track->name, track->profile, slice->frame.image);
		}
		fprintf(track->out,
			",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%" PRIu64 ".%03u,\"dur\":%" PRIu64
			".%03u,\"cat\":\"%s\",\"name\":",
			track->cpu + 1U, start / 1000, (unsigned int)(start % 1000), length / 1000,
			(unsigned int)(length % 1000), level ? xp_mode_names[slice->frame.layer] : "domain");
		write_string(xp_buffer_text(&track->name), track->out);
		fprintf(track->out, ",\"args\":{\"samples\":%" PRIu64, slice->samples);
		fprintf(track->out, level ? "}}" : ",\"vcpu\":%u}}", slice->frame.symbol);
	}
	track->depth = MIN(track->depth, kept);
}

static void add_sample(struct track *track, const struct xp_moment *moment, const struct xp_row *row)
{
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(track->profile, row->key.of[XP_KEY_STACK], &depth);

	for (size_t level = 0; level <= depth; level++) {
		const struct xp_frame frame =
			level ? frames[depth - level]
			      : (struct xp_frame){.image = row->key.of[XP_KEY_DOMAIN], .symbol = moment->vcpu};

		if (level < track->depth && memcmp(&track->open[level].frame, &frame, sizeof(frame)) != 0)
			close_slices(track, level, moment->time);
		if (level == track->depth)
			track->open[track->depth++] = (struct slice){frame, moment->time, 0};
		track->open[level].samples++;
	}
	close_slices(track, depth + 1, moment->time);
}

static int compare_moments(const void *left, const void *right)
{
	const struct xp_moment *a = left, *b = right;

	return a->cpu != b->cpu ? XP_ORDER(a->cpu, b->cpu) : XP_ORDER(a->time, b->time);
}

void xp_write_trace(struct xp_report *report, FILE *out)
{
	struct xp_profile *profile = &report->profile;
	const struct xp_host_event *event = profile->events.count ? &profile->events.items[0].event : NULL;
	const uint64_t period =
		event && event->source == XENOPROF_SOURCE_TIMER && event->period ? event->period : XP_NS_PER_MS;
	struct track track = {.profile = profile, .out = out, .origin = XP_FOREVER};
	uint32_t *rows = xp_rows_by_id(profile);
	const struct xp_moment *last = NULL;

	if (!rows)
		return;
	xp_sort(&report->timeline.moments, compare_moments);
	xp_each (moment, &report->timeline.moments)
		track.origin = MIN(track.origin, moment->time);

	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\","
	      "\"args\":{\"name\":\"xenoprof\"}}",
	      out);
	xp_each (moment, &report->timeline.moments) {
		if (last && (last->cpu != moment->cpu || moment->time - last->time > 2 * period))
			close_slices(&track, 0, last->time + period);
		track.cpu = moment->cpu;
		if (!last || last->cpu != moment->cpu)
			fprintf(out,
				",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":"
				"\"CPU %u\"}}",
				moment->cpu + 1U, moment->cpu);
		if (moment->row == XP_NONE)
			close_slices(&track, 0, moment->time);
		else
			add_sample(&track, moment, &profile->rows.items[rows[moment->row]]);
		last = moment;
	}
	if (last)
		close_slices(&track, 0, last->time + period);
	fputs("\n]}\n", out);
	profile->out_of_memory |= track.name.failed;
	xp_buffer_free(&track.name);
	free(rows);
}
