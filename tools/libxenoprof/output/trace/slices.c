// SPDX-License-Identifier: GPL-2.0-or-later
/* A CPU's samples as slices: a domain's holds those of its stack. Each is written before those that it holds. */
#include <inttypes.h>

#include "output/trace/trace.h"

/* A frame that is on the stack for a run of samples. */
struct slice {
	uint64_t start;
	uint32_t frame, samples;
};

/* The state of one walk along a track. */
struct walk {
	struct xp_trace *trace;
	const struct xp_cpu_track *track;
	uint64_t count;
	uint16_t vcpu;

	XP_VECTOR(struct slice) pending; /* the domain's that is open, and all within it, as they began */
	size_t depth;
	size_t open[XP_MAX_PATH_DEPTH]; /* among those, from the outermost */
};

/* Viewers take an event of one of these names for something else, whatever its kind. */
static bool is_reserved(const char *name)
{
	static const char *const names[] = {
		"Profile",	 "ProfileChunk",   "CpuProfile",	 "Screenshot",
		"ScriptCatchup", "thread_name",	   "thread_sort_index",	 "TracingStartedInBrowser",
		"process_name",	 "process_labels", "process_sort_index",
	};

	return xp_find_name(names, XP_COUNT(names), name) < XP_COUNT(names);
}

/* It is 1 µs short, since a reader may take a slice to begin before one of the same name that ends at that time. */
static void write_slice(const struct walk *walk, const struct slice *slice)
{
	const struct xp_trace *trace = walk->trace;
	const struct xp_labelled_frame *frame = xp_frame_at(&trace->frames, slice->frame);
	const char *name = xp_string(&trace->frames.strings, frame->label);
	const bool is_domain = frame->layer == XP_LAYER_DOMAIN;
	const unsigned int mode = frame->layer < XP_LAYER_GAP ? frame->layer : XENOPROF_MODE_USER;
	FILE *out = trace->out;

	fprintf(out, ",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ",\"dur\":%" PRIu64, XP_TRACE_PID,
		walk->track->tid, slice->start, slice->samples * trace->sample_us - 1);
	fprintf(out, ",\"cat\":\"%s\",\"name\":", is_domain ? "domain" : xp_mode_names[mode]);
	if (is_reserved(name))
		fprintf(out, "\"%s()\"", name);
	else
		xp_json_write_string(name, out);
	fprintf(out, ",\"args\":{\"samples\":%u", slice->samples);
	if (is_domain)
		fprintf(out, ",\"vcpu\":%u", walk->vcpu);
	fputs("}}", out);
}

static void close_all(struct walk *walk)
{
	if (walk->trace->out && !xp_out_of_memory())
		xp_each (slice, &walk->pending)
			write_slice(walk, slice);
	walk->count += walk->pending.count;
	walk->pending.count = 0;
	walk->depth = 0;
}

static void add_sample(struct walk *walk, const uint32_t *path, size_t depth, uint64_t start)
{
	size_t level = 0;

	while (level < MIN(walk->depth, depth) && walk->pending.items[walk->open[level]].frame == path[level])
		walk->pending.items[walk->open[level++]].samples++;
	if (!level)
		close_all(walk);
	for (; level < depth; level++) {
		struct slice *slice = xp_push(&walk->pending);

		if (!slice)
			break;
		*slice = (struct slice){.start = start, .frame = path[level], .samples = 1};
		walk->open[level] = walk->pending.count - 1;
	}
	walk->depth = level;
}

uint64_t xp_write_slices(struct xp_trace *trace, const struct xp_cpu_track *track, size_t max_depth)
{
	struct walk walk = {.trace = trace, .track = track};
	uint32_t path[XP_MAX_PATH_DEPTH];
	uint64_t end = 0;

	for (const struct xp_timed_sample *sample = track->samples; sample < track->samples + track->count; sample++) {
		const uint64_t start = xp_trace_place(trace, sample, end);
		const size_t depth = xp_trace_path(trace, sample->row, path);

		if (start != end || sample->vcpu != walk.vcpu)
			close_all(&walk);
		add_sample(&walk, path, MIN(depth, max_depth), start);
		walk.vcpu = sample->vcpu;
		end = start + trace->sample_us;
	}
	close_all(&walk);
	free(walk.pending.items);
	return walk.count;
}
