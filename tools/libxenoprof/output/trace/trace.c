// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The trace JSON of Chrome. Each CPU has its samples twice: as slices, which Perfetto draws, and as a CPU profile,
 * which speedscope and the Firefox Profiler read. Each vCPU has its run states. It is printed as it is made.
 */
#include <inttypes.h>

#include "output/labels.h"
#include "output/provenance.h"
#include "output/trace/trace.h"

enum { NS_PER_US = 1000 };
/* The Firefox Profiler drops a sample that is nearer than this to the last, or to 0. */
enum { FIREFOX_INTERVAL_US = 500 };
/* At about 110 bytes each. With more than this, those of functions are left out. */
enum { MOST_SLICES = 500000 };
/* Above those of the CPUs. */
enum { FIRST_VCPU_TID = 100000 };

/*
 * Viewers weigh a sample by its length, so all have the same one, and none overlap. A gap that is shorter than a sample
 * is closed: it is only the timer's jitter.
 */
uint64_t xp_trace_place(const struct xp_trace *trace, const struct xp_timed_sample *sample, uint64_t last_end)
{
	const uint64_t time = xp_timeline_elapsed(trace->timeline, sample->time) / NS_PER_US;

	if (!last_end)
		return MAX(time, FIREFOX_INTERVAL_US);
	return time < last_end + trace->sample_us ? last_end : time;
}

size_t xp_trace_path(struct xp_trace *trace, uint32_t row_id, uint32_t *path)
{
	const struct xp_row row = xp_row_by_id(&trace->profile->rows, row_id);

	path[0] = xp_frame_table_domain(&trace->frames, trace->profile, row.key.of[XP_KEY_DOMAIN]);
	return 1 + xp_frame_table_path(&trace->frames, trace->profile, &row, path + 1);
}

static struct xp_trace trace_of(const struct xp_report_view *view)
{
	return (struct xp_trace){
		.profile = view->profile,
		.timeline = view->timeline,
		.sample_us = view->timeline->sample_ns / NS_PER_US,
	};
}

/* Step to the next CPU's samples, from a track that is all zero at first. False after the last. */
static bool next_track(const struct xp_trace *trace, struct xp_cpu_track *track)
{
	const struct xp_timed_sample *all = trace->timeline->samples.items;
	const size_t first = track->samples ? (size_t)(track->samples - all) + track->count : 0;
	size_t end = first;

	while (end < trace->timeline->samples.count && all[end].cpu == all[first].cpu)
		end++;
	if (end == first)
		return false;
	*track = (struct xp_cpu_track){.samples = all + first, .count = end - first, .tid = all[first].cpu + 1U};
	return true;
}

/* Before it has a file. */
static uint64_t count_slices(struct xp_trace *trace)
{
	uint64_t count = 0;

	for (struct xp_cpu_track track = {0}; next_track(trace, &track);)
		count += xp_write_slices(trace, &track, XP_MAX_PATH_DEPTH);
	return count;
}

void xp_check_trace(const struct xp_report_view *view, const struct xp_notifier *notifier)
{
	struct xp_trace trace = trace_of(view);
	const uint64_t on_cpus = count_slices(&trace);
	const uint64_t all = on_cpus + view->timeline->stretches.count;

	if (all > MOST_SLICES)
		xp_notify(notifier, XP_NOTICE(EXPORT_LARGE, .count = all, .cause = on_cpus > MOST_SLICES));
	if (trace.sample_us <= FIREFOX_INTERVAL_US)
		xp_notify(notifier, XP_NOTICE(EXPORT_DENSE));
	xp_frame_table_free(&trace.frames);
}

/* speedscope wants all of these keys in the first event. */
static void write_name(const char *kind, unsigned int pid, unsigned int tid, const char *name, FILE *out)
{
	fprintf(out, "{\"ph\":\"M\",\"cat\":\"__metadata\",\"pid\":%u,\"tid\":%u,\"ts\":0,", pid, tid);
	fprintf(out, "\"name\":\"%s_name\",\"args\":{\"name\":", kind);
	xp_json_write_string(name, out);
	fputs("}}", out);
}

static void write_cpus(struct xp_trace *trace, size_t max_depth)
{
	struct xp_trace_nodes nodes = {0};
	char name[sizeof("CPU 65535")];

	for (struct xp_cpu_track track = {0}; next_track(trace, &track);) {
		snprintf(name, sizeof(name), "CPU %u", track.samples->cpu);
		fputs(",\n", trace->out);
		write_name("thread", XP_TRACE_PID, track.tid, name, trace->out);
		xp_write_slices(trace, &track, max_depth);
		xp_write_cpu_profile(trace, &track, &nodes);
	}
	free(nodes.of_rows.items);
}

static unsigned int pid_of(uint16_t domain)
{
	return XP_TRACE_PID + 1 + domain;
}

static void begin_vcpu(const struct xp_trace *trace, const struct xp_state_time *first, bool is_new_domain,
		       unsigned int tid)
{
	struct xp_buffer name = {0};

	if (is_new_domain) {
		xp_put_domain_frame(&name, trace->profile, first->domain);
		fputs(",\n", trace->out);
		write_name("process", pid_of(first->domain), tid, xp_buffer_text(&name), trace->out);
		name.size = 0;
	}
	xp_put_format(&name, "vCPU %u", first->vcpu);
	fputs(",\n", trace->out);
	write_name("thread", pid_of(first->domain), tid, xp_buffer_text(&name), trace->out);
	xp_buffer_free(&name);
}

/* Each domain is a process, and its vCPUs are its threads. */
static void write_vcpus(const struct xp_trace *trace)
{
	const struct xp_state_time *last = NULL;
	unsigned int tid = FIRST_VCPU_TID;

	xp_each (stretch, &trace->timeline->stretches) {
		const uint64_t since = xp_timeline_elapsed(trace->timeline, stretch->since) / NS_PER_US;
		const uint64_t until = xp_timeline_elapsed(trace->timeline, stretch->until) / NS_PER_US;
		const bool is_new_domain = !last || last->domain != stretch->domain;

		if (is_new_domain || last->vcpu != stretch->vcpu)
			begin_vcpu(trace, stretch, is_new_domain, ++tid);
		last = stretch;
		if (until == since)
			continue;
		fprintf(trace->out, ",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ",\"dur\":%" PRIu64,
			pid_of(stretch->domain), tid, since, until - since);
		fprintf(trace->out, ",\"cat\":\"state\",\"name\":\"%s\"}", xp_state_names[stretch->state]);
	}
}

void xp_write_trace(const struct xp_report_view *view, FILE *out)
{
	struct xp_buffer provenance = {0};
	struct xp_trace trace = trace_of(view);
	const size_t max_depth = count_slices(&trace) > MOST_SLICES ? 1 : XP_MAX_PATH_DEPTH;

	trace.out = out;
	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", out);
	write_name("process", XP_TRACE_PID, 0, "xenoprof", out);
	write_cpus(&trace, max_depth);
	write_vcpus(&trace);
	xp_put_provenance(&provenance, &view->profile->provenance);
	fputs("\n],\"otherData\":{\"recorded\":", out);
	xp_json_write_string(xp_buffer_text(&provenance), out);
	fputs("}}\n", out);
	xp_buffer_free(&provenance);
	xp_frame_table_free(&trace.frames);
}
