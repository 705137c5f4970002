// SPDX-License-Identifier: GPL-2.0-or-later
/* The public face of a recording session. */
#include "api/options.h"
#include "capture/sink.h"
#include "push/pusher.h"
#include "source/session.h"

/* A session, and the callbacks that its notices go to. */
struct xp_recorder {
	struct xp_session *session;
	struct xp_pusher *pusher; /* or NULL */
	struct xp_listeners listeners;
};

static bool follows(const struct xp_record_options *options)
{
	return options->pids && *options->pids;
}

static struct xp_domain_config domain_config(const struct xp_record_options *options)
{
	return (struct xp_domain_config){
		.active = options->active,
		.passive = follows(options) && !xp_names_guests(options->passive) ? NULL : options->passive,
		.kernels = options->images.kernels,
		.guest_roots = options->images.guest_roots,
		.omit_self = options->omit_self && !follows(options),
		.guest_stacks = options->guest_stacks,
		.hide_xen = options->hide_xen,
	};
}

static struct xp_session_config session_config(const struct xp_record_options *options)
{
	const struct xp_capture_config capture = {
		.source = options->source,
		.hz = options->hz,
		.events = options->events,
		.depth = options->depth,
		.cpu_ring_samples = options->cpu_ring_samples,
		.vcpu_ring_samples = options->vcpu_ring_samples,
		.ring_mib = options->ring_mib,
		.domains = domain_config(options),
		.xen_image = options->images.xen,
		.own_kernel = options->own_kernel,
		.children_only = options->children_only,
		.pids = follows(options) ? options->pids : NULL,
		.introspect = options->introspect,
		.exits = options->exits,
		.waits = options->waits != 0,
		.live_patch = options->live_patch,
		.live_patch_file = options->live_patch_file,
	};

	return (struct xp_session_config){
		.output = options->output,
		.rotate_ns = options->rotate_ns,
		.bounds = {.files = options->keep, .bytes = options->keep_bytes},
		.capture = capture,
		.separate = options->separate,
		.image_filter = options->image_filter,
	};
}

struct xp_recorder *xp_recorder_open_sized(const struct xp_record_options *given, struct xp_error *error, size_t size)
{
	struct xp_record_options options;

	if (!xp_take_record_options(&options, given, size, error))
		return NULL;

	struct xp_recorder *recorder = xp_alloc(sizeof(*recorder));

	if (recorder) {
		const struct xp_session_config config = session_config(&options);
		const struct xp_notifier notifier = xp_user_notifier(&recorder->listeners);

		recorder->listeners = (struct xp_listeners){.text = options.listener, .whole = options.notices};
		if (xp_pusher_open(&recorder->pusher, &options, &notifier, error))
			recorder->session = xp_session_open(&config, &notifier, error);
	}
	if (!xp_check_memory(recorder && recorder->session, error)) {
		xp_recorder_close(recorder);
		return NULL;
	}
	return recorder;
}

/* The end of each call that may have finished a file. */
static bool push_and_check(struct xp_recorder *recorder, bool ok, struct xp_error *error)
{
	ok = xp_check_memory(ok, error);
	xp_pusher_update(recorder->pusher, xp_session_finished(recorder->session));
	return ok;
}

bool xp_recorder_start(struct xp_recorder *recorder, struct xp_error *error)
{
	return xp_check_memory(xp_session_start(recorder->session, error), error);
}

bool xp_recorder_stop(struct xp_recorder *recorder, struct xp_error *error)
{
	return push_and_check(recorder, xp_session_stop(recorder->session, error), error);
}

bool xp_recorder_add_domains_sized(struct xp_recorder *recorder, const struct xp_record_options *given,
				   struct xp_error *error, size_t size)
{
	struct xp_record_options options;

	if (!xp_take_record_options(&options, given, size, error))
		return false;

	const struct xp_domain_config domains = domain_config(&options);

	return xp_check_memory(xp_session_add_domains(recorder->session, &domains, error), error);
}

bool xp_recorder_is_sampling(const struct xp_recorder *recorder)
{
	return xp_session_is_sampling(recorder->session);
}

bool xp_recorder_is_following(struct xp_recorder *recorder)
{
	return xp_followed_are_running(&xp_session_sink(recorder->session)->followed);
}

bool xp_recorder_step(struct xp_recorder *recorder, int fd, int timeout_ms, struct xp_error *error)
{
	return push_and_check(recorder, xp_session_step(recorder->session, fd, timeout_ms, error), error);
}

int xp_recorder_fd(const struct xp_recorder *recorder)
{
	return xp_session_fd(recorder->session);
}

bool xp_recorder_flush(struct xp_recorder *recorder, struct xp_error *error)
{
	return xp_check_memory(xp_session_flush(recorder->session, error), error);
}

bool xp_recorder_rotate(struct xp_recorder *recorder, const char *output, struct xp_error *error)
{
	return push_and_check(recorder, xp_session_rotate(recorder->session, output, error), error);
}

const char *xp_recorder_path(const struct xp_recorder *recorder)
{
	return xp_session_path(recorder->session);
}

struct xp_totals xp_recorder_totals(const struct xp_recorder *recorder)
{
	return xp_session_totals(recorder->session);
}

void xp_recorder_write_status(struct xp_recorder *recorder, FILE *out)
{
	xp_session_write_status(recorder->session, out);
	/* It has no way to fail, so it says in the status that something may be missing. */
	if (xp_take_out_of_memory())
		fputs("out of memory\n", out);
}

void xp_recorder_close(struct xp_recorder *recorder)
{
	if (!recorder)
		return;

	const uint64_t last = recorder->session ? xp_session_last_number(recorder->session) : XP_FOREVER;

	xp_session_close(recorder->session);
	xp_pusher_close(recorder->pusher, last);
	free(recorder);
}
