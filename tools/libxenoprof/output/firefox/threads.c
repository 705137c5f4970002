// SPDX-License-Identifier: GPL-2.0-or-later
/* Each domain is a process, and each vCPU a thread, with its run states as markers. */
#include <inttypes.h>

#include "output/firefox/firefox.h"
#include "output/labels.h"

#define PHASE_INTERVAL "1"

/* What the cells of one thread are made from. */
struct track {
	const struct xp_firefox *firefox;
	const struct xp_timeline *timeline;
	const struct xp_firefox_thread *thread;
};

/* NULL if out of memory. */
static struct xp_firefox_thread *find_thread(struct xp_firefox *firefox, struct xp_interner *ids, uint16_t domain,
					     uint16_t vcpu)
{
	const uint16_t key[] = {domain, vcpu};
	const uint32_t index = xp_intern(ids, key, sizeof(key));

	if (index == XP_NONE || !xp_resize(&firefox->threads, ids->entries.count))
		return NULL;
	firefox->threads.items[index].domain = domain;
	firefox->threads.items[index].vcpu = vcpu;
	return &firefox->threads.items[index];
}

static void add_samples(struct xp_firefox *firefox, struct xp_interner *ids)
{
	const struct xp_profile *profile = firefox->view->profile;

	xp_each (sample, &firefox->view->timeline->samples) {
		const uint32_t domain = xp_context_of(&profile->rows, sample->row)->of[XP_KEY_DOMAIN];
		struct xp_firefox_thread *thread = find_thread(firefox, ids, (uint16_t)domain, sample->vcpu);
		const struct xp_timed_sample **slot = thread ? xp_push(&thread->samples) : NULL;

		if (slot)
			*slot = sample;
	}
}

static int compare_times(const void *left, const void *right)
{
	const struct xp_timed_sample *a = *(const struct xp_timed_sample *const *)left;
	const struct xp_timed_sample *b = *(const struct xp_timed_sample *const *)right;

	return a->time != b->time ? XP_ORDER(a->time, b->time) : XP_ORDER(a, b);
}

static int compare_threads(const void *left, const void *right)
{
	const struct xp_firefox_thread *a = left;
	const struct xp_firefox_thread *b = right;

	return a->domain != b->domain ? XP_ORDER(a->domain, b->domain) : XP_ORDER(a->vcpu, b->vcpu);
}

void xp_find_threads(struct xp_firefox *firefox)
{
	struct xp_interner ids = {0};

	add_samples(firefox, &ids);
	xp_each (stretch, &firefox->view->timeline->stretches) {
		struct xp_firefox_thread *thread = find_thread(firefox, &ids, stretch->domain, stretch->vcpu);

		if (thread && !thread->nr_stretches++)
			thread->stretches = stretch;
	}
	/* The viewer refuses a profile that has no thread. */
	if (!firefox->threads.count)
		find_thread(firefox, &ids, 0, 0);
	xp_each (thread, &firefox->threads)
		xp_sort(&thread->samples, compare_times);
	xp_sort(&firefox->threads, compare_threads);
	xp_interner_free(&ids);
}

static void write_stack(const void *context, size_t row, FILE *out)
{
	const struct track *track = context;

	fprintf(out, "%u", track->firefox->row_nodes.items[track->thread->samples.items[row]->row]);
}

static void write_time(const void *context, size_t row, FILE *out)
{
	const struct track *track = context;

	xp_write_milliseconds(xp_timeline_elapsed(track->timeline, track->thread->samples.items[row]->time), out);
}

/* Without this, the viewer would draw a vCPU as busy from each sample to the next. */
static void write_cpu_time(const void *context, size_t row, FILE *out)
{
	const struct track *track = context;
	const struct xp_timed_sample *const *samples = track->thread->samples.items;
	const uint64_t since_last = row ? samples[row]->time - samples[row - 1]->time : 0;
	const uint64_t sample_ns = track->timeline->sample_ns;

	/* Two ticks of one busy stretch may be nearly two periods apart. */
	fprintf(out, "%" PRIu64, (since_last < 2 * sample_ns ? since_last : sample_ns) / 1000);
}

static void write_samples(const struct track *track, FILE *out)
{
	const size_t count = track->thread->samples.count;

	fputs("\"samples\":{\"weightType\":\"samples\",\"weight\":null,\n", out);
	xp_write_column("stack", count, write_stack, track, out);
	xp_write_column("time", count, write_time, track, out);
	xp_write_column("threadCPUDelta", count, write_cpu_time, track, out);
	xp_end_table(count, out);
}

static void write_state(const void *context, size_t row, FILE *out)
{
	const struct track *track = context;

	fprintf(out, "%u", track->firefox->state_names[track->thread->stretches[row].state]);
}

static void write_since(const void *context, size_t row, FILE *out)
{
	const struct track *track = context;

	xp_write_milliseconds(xp_timeline_elapsed(track->timeline, track->thread->stretches[row].since), out);
}

static void write_until(const void *context, size_t row, FILE *out)
{
	const struct track *track = context;

	xp_write_milliseconds(xp_timeline_elapsed(track->timeline, track->thread->stretches[row].until), out);
}

/* Only stolen time has a type, which has it drawn on the track too. */
static void write_payload(const void *context, size_t row, FILE *out)
{
	const struct track *track = context;
	const enum xp_state state = track->thread->stretches[row].state;

	fputs(state == XP_STATE_RUNNABLE || state == XP_STATE_CAPPED ? "{\"type\":\"Steal\"}" : "null", out);
}

static void write_markers(const struct track *track, FILE *out)
{
	const size_t count = track->thread->nr_stretches;

	fputs("\"markers\":{", out);
	xp_write_column("name", count, write_state, track, out);
	xp_write_column("startTime", count, write_since, track, out);
	xp_write_column("endTime", count, write_until, track, out);
	xp_write_column("data", count, write_payload, track, out);
	xp_write_constant_column("phase", count, PHASE_INTERVAL, out);
	xp_write_constant_column("category", count, "0", out);
	xp_end_table(count, out);
}

void xp_write_thread(const struct xp_firefox *firefox, const struct xp_firefox_thread *thread)
{
	const struct track track = {.firefox = firefox, .timeline = firefox->view->timeline, .thread = thread};
	struct xp_buffer domain = {0};
	FILE *out = firefox->out;

	xp_put_domain_frame(&domain, firefox->view->profile, thread->domain);
	fprintf(out, "{\"name\":\"vCPU %u\",\"pid\":\"%u\",\"tid\":\"d%uv%u\",\"processName\":", thread->vcpu,
		thread->domain, thread->domain, thread->vcpu);
	xp_json_write_string(xp_buffer_text(&domain), out);
	fputs(",\"processType\":\"default\",\"isMainThread\":false,\"showMarkersInTimeline\":true,\"pausedRanges\":[],",
	      out);
	fputs("\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,\n",
	      out);
	write_samples(&track, out);
	fputs(",\n", out);
	write_markers(&track, out);
	fputc('}', out);
	xp_buffer_free(&domain);
}
