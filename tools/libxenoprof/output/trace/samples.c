// SPDX-License-Identifier: GPL-2.0-or-later
/* A CPU's samples as V8 puts a CPU profile into a trace: a tree of nodes, and the node and the time of each sample. */
#include <inttypes.h>

#include "output/trace/trace.h"

/* A sample lasts until the next, so one of these ends each busy stretch. */
#define IDLE "(idle)"
#define ROOT "(root)"

/* One CPU's profile in the making. */
struct cpu_profile {
	struct xp_trace *trace;
	struct xp_trace_nodes *all;
	struct xp_interner nodes;
	uint32_t root; /* its frame */
	struct xp_buffer samples, deltas;
	uint64_t time; /* of the last sample */
};

static uint32_t id_of(const struct cpu_profile *profile, uint32_t node)
{
	return profile->all->nr_written + 1 + node;
}

static uint32_t id_of_row(struct cpu_profile *profile, uint32_t row)
{
	uint32_t *id = &profile->all->of_rows.items[row];
	uint32_t path[1 + XP_MAX_PATH_DEPTH];

	if (*id <= profile->all->nr_written) {
		path[0] = profile->root;

		const size_t depth = 1 + xp_trace_path(profile->trace, row, path + 1);

		*id = id_of(profile, xp_add_path(&profile->nodes, path, depth));
	}
	return *id;
}

static void add_sample(struct cpu_profile *profile, uint32_t id, uint64_t time)
{
	const char *comma = profile->samples.size ? "," : "";

	xp_put_format(&profile->samples, "%s%u", comma, id);
	xp_put_format(&profile->deltas, "%s%" PRIu64, comma, time - profile->time);
	profile->time = time;
}

static void add_samples(struct cpu_profile *profile, const struct xp_cpu_track *track)
{
	struct xp_trace *trace = profile->trace;
	const uint32_t path[] = {profile->root, xp_frame_table_add(&trace->frames, IDLE, XP_LAYER_GAP)};
	const uint32_t idle = id_of(profile, xp_add_path(&profile->nodes, path, XP_COUNT(path)));
	uint64_t end = 0;

	for (const struct xp_timed_sample *sample = track->samples; sample < track->samples + track->count; sample++) {
		const uint64_t start = xp_trace_place(trace, sample, end);

		if (end && start != end)
			add_sample(profile, idle, end);
		add_sample(profile, id_of_row(profile, sample->row), start);
		end = start + trace->sample_us;
	}
	add_sample(profile, idle, end);
}

/* Viewers hide a frame of one of these names, or move it. */
static bool is_reserved(const char *name)
{
	static const char *const names[] = {ROOT, IDLE, "(program)", "(garbage collector)"};

	return xp_find_name(names, XP_COUNT(names), name) < XP_COUNT(names);
}

static void write_nodes(const struct cpu_profile *profile, FILE *out)
{
	const struct xp_frame_table *frames = &profile->trace->frames;

	for (uint32_t i = 0; i < profile->nodes.entries.count; i++) {
		const struct xp_stack_node *node = xp_interned_key(&profile->nodes, i);
		const struct xp_labelled_frame *frame = xp_frame_at(frames, node->frame);
		const char *name = xp_string(&frames->strings, frame->label);

		fputs(i ? ",\n{\"callFrame\":{\"functionName\":" : "{\"callFrame\":{\"functionName\":", out);
		if (frame->layer != XP_LAYER_GAP && is_reserved(name))
			fprintf(out, "\"%s()\"", name);
		else
			xp_json_write_string(name, out);
		fprintf(out, "},\"id\":%u", id_of(profile, i));
		if (node->parent != XP_NONE)
			fprintf(out, ",\"parent\":%u", id_of(profile, node->parent));
		fputc('}', out);
	}
}

static void begin_event(const char *name, unsigned int tid, uint64_t time, FILE *out)
{
	fprintf(out, ",\n{\"ph\":\"P\",\"cat\":\"disabled-by-default-v8.cpu_profiler\",\"name\":\"%s\"", name);
	fprintf(out, ",\"id\":\"%#x\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ",\"args\":{\"data\":{", tid, XP_TRACE_PID,
		tid, time);
}

static void write_events(const struct cpu_profile *profile, unsigned int tid, FILE *out)
{
	begin_event("Profile", tid, 0, out);
	fputs("\"startTime\":0}}}", out);
	begin_event("ProfileChunk", tid, profile->time, out);
	fputs("\"cpuProfile\":{\"nodes\":[\n", out);
	write_nodes(profile, out);
	fprintf(out, "],\n\"samples\":[%s]},\n", xp_buffer_text(&profile->samples));
	fprintf(out, "\"timeDeltas\":[%s]}}}", xp_buffer_text(&profile->deltas));
}

void xp_write_cpu_profile(struct xp_trace *trace, const struct xp_cpu_track *track, struct xp_trace_nodes *nodes)
{
	struct cpu_profile profile = {
		.trace = trace,
		.all = nodes,
		.root = xp_frame_table_add(&trace->frames, ROOT, XP_LAYER_GAP),
	};

	if (xp_resize(&nodes->of_rows, trace->profile->rows.count))
		add_samples(&profile, track);
	if (!xp_out_of_memory())
		write_events(&profile, track->tid, trace->out);
	nodes->nr_written += (uint32_t)profile.nodes.entries.count;
	xp_interner_free(&profile.nodes);
	xp_buffer_free(&profile.samples);
	xp_buffer_free(&profile.deltas);
}
