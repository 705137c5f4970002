// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording session: the loop that drives the sources. */
#include <errno.h>
#include <poll.h>

#include "capture/kept/kept.h"
#include "capture/poll_set.h"
#include "capture/session_state.h"

enum { MAX_SOURCES = 4 };
#define FLUSH_INTERVAL_NS XP_NS_PER_SECOND

static bool check_config(const struct xp_session_config *config, struct xp_error *error)
{
	if (config->capture.hz > XP_MAX_HZ)
		return xp_fail(error, XP_ERROR_INVALID, "a rate of %u Hz is beyond the limit; choose one from 1 to %d",
			       config->capture.hz, XP_MAX_HZ);
	if (config->capture.depth > XP_MAX_DEPTH)
		return xp_fail(error, XP_ERROR_INVALID, "a call depth of %u is beyond the limit; choose one up to %d",
			       config->capture.depth, XP_MAX_DEPTH);

	const enum xp_option bound = config->bounds.files ? XP_OPTION_KEEP : XP_OPTION_KEEP_SIZE;

	if ((config->bounds.files || config->bounds.bytes) && !config->rotate_ns)
		return xp_fail_option(error, bound, "%s is about the files of a series; give `rotate_ns` too",
				      xp_option_name(bound));
	return true;
}

static bool copy_config(struct xp_session *session, const struct xp_session_config *config, struct xp_error *error)
{
	session->rotate_ns = config->rotate_ns;
	session->bounds = config->bounds;
	/* The PCs in a trace are not looked at until a report is made, so that needs whole tables. */
	xp_sink_set_frugal(&session->sink, config->rotate_ns && !config->capture.exits);
	session->separate = config->separate;
	session->output = xp_strdup(config->output);
	if (!session->output)
		return xp_no_memory(error);
	if (config->image_filter) {
		session->image_filter = xp_strdup(config->image_filter);
		if (!session->image_filter)
			return xp_no_memory(error);
	}
	return true;
}

/* Each directory is recorded by its absolute path, since reports may be made from anywhere. */
static bool emit_guest_roots(struct xp_sink *sink, const char *const *roots, struct xp_error *error)
{
	for (; roots && *roots; roots++) {
		char domain[XP_DOMAIN_NAME_SIZE];
		char absolute[PATH_MAX];
		char text[sizeof(domain) + sizeof(absolute)];
		const char *directory;
		struct xp_sysroot *sysroot;

		if (!xp_split_image_option(XP_OPTION_GUEST_ROOTS, *roots, domain, &directory, error))
			return false;
		if (!xp_sysroot_open(NULL, directory, &sysroot, error))
			return false;
		xp_sysroot_close(sysroot);
		if (realpath(directory, absolute))
			directory = absolute;
		else
			xp_mark_if_enomem();
		snprintf(text, sizeof(text), "%s=%s", domain, directory);
		xp_emit_fact(sink, &(struct xp_fact){.kind = XP_FACT_GUEST_ROOT, .texts = {text}});
	}
	return true;
}

/* Have the timer fire when the next collection or rotation is due. This also makes it unreadable until then. */
static void arm_timer(const struct xp_session *session)
{
	const uint64_t now = xp_monotonic_ns();
	const uint64_t until_rotation = session->rotate_at > now ? session->rotate_at - now : 0;

	xp_timer_arm(session->timer, MIN(session->collect_interval_ns, until_rotation));
}

static bool set_up(struct xp_session *session, const struct xp_session_config *config, struct xp_error *error)
{
	if (!copy_config(session, config, error))
		return false;
	if (!xp_followed_open(&session->sink.followed, config->capture.pids, error))
		return false;
	if (!xp_files_open_first(session, error))
		return false;
	if (!emit_guest_roots(&session->sink, config->capture.domains.guest_roots, error))
		return false;
	session->epoll = xp_epoll_open(error);
	if (session->epoll < 0)
		return false;
	session->timer = xp_timer_open(session->epoll, error);
	return session->timer >= 0;
}

struct xp_session *xp_session_create(const struct xp_session_config *config, const struct xp_notifier *notifier,
				     struct xp_error *error)
{
	if (!check_config(config, error))
		return NULL;

	struct xp_session *session = xp_alloc(sizeof(*session));

	if (!session) {
		(void)xp_no_memory(error);
		return NULL;
	}
	/* The sources need the machine as they open, and so before they have described the host. */
	session->sink.host.flags = xp_cpu_host_flag(&(struct xp_cpu){.machine = XP_THIS_MACHINE});
	session->epoll = -1;
	session->timer = -1;
	session->collect_interval_ns = FLUSH_INTERVAL_NS;
	session->rotate_at = XP_FOREVER;
	if (notifier)
		session->sink.notifier = *notifier;
	if (!set_up(session, config, error)) {
		xp_session_close(session);
		return NULL;
	}
	return session;
}

bool xp_session_add_source(struct xp_session *session, const struct xp_source_ops *ops,
			   const struct xp_capture_config *config, struct xp_error *error)
{
	if (config->introspect)
		session->host_flags |= XP_HOST_INTROSPECTS;
	if (config->waits && !config->exits)
		session->host_flags |= XP_HOST_WAITS_ONLY;
	if (session->sources.count == MAX_SOURCES)
		return xp_fail(error, XP_ERROR_LIMIT, "a session has room for %d sources", MAX_SOURCES);

	void *state = xp_alloc(ops->state_size);

	if (!state)
		return xp_no_memory(error);

	struct xp_source *source = xp_push(&session->sources);

	if (!source) {
		free(state);
		return xp_no_memory(error);
	}
	*source = (struct xp_source){.ops = ops, .state = state, .fd = -1};
	if (!ops->open(state, config, &session->sink, error))
		return false;
	if (ops->get_fd)
		source->fd = ops->get_fd(state);
	session->collect_interval_ns = MIN(session->collect_interval_ns, ops->collect_interval_ms * XP_NS_PER_MS);
	if (source->fd >= 0 && !xp_epoll_add(session->epoll, source->fd))
		return xp_fail_errno(error, "cannot wait for the source %s: %s", ops->name, strerror(errno));
	return true;
}

struct xp_sink *xp_session_sink(struct xp_session *session)
{
	return &session->sink;
}

/* After a failed allocation a fact may be missing, so the writer then fails, now and at every later call. */
static bool write_out(struct xp_session *session, struct xp_error *error)
{
	return xp_writer_flush(session->sink.writer, error);
}

bool xp_session_write_header(struct xp_session *session, struct xp_error *error)
{
	if (!xp_outfile_check_inputs(xp_writer_file(session->sink.writer), error))
		return false;
	xp_files_describe(session);
	arm_timer(session);
	return write_out(session, error);
}

static void collect(struct xp_session *session)
{
	xp_each (source, &session->sources)
		source->ops->collect(source->state);
	xp_kept_serve(session->sink.kept);
}

static void sync_sources(struct xp_session *session)
{
	xp_each (source, &session->sources)
		if (source->ops->sync)
			source->ops->sync(source->state);
}

bool xp_session_flush(struct xp_session *session, struct xp_error *error)
{
	collect(session);
	if (session->sampling) {
		xp_files_note_clock(session);
		xp_files_note_counts(session);
		xp_files_account(session, XP_ACCOUNT_GO_ON);
	}
	session->flushed_at = xp_monotonic_ns();
	if (!write_out(session, error))
		return false;
	return xp_files_publish(session, error);
}

/* Stop the first count sources, the last of them first. */
static bool stop_sources(struct xp_session *session, size_t count, struct xp_error *error)
{
	while (count--) {
		const struct xp_source *source = &session->sources.items[count];

		if (!source->ops->stop(source->state, error))
			return false;
	}
	return true;
}

bool xp_session_start(struct xp_session *session, struct xp_error *error)
{
	if (session->sampling)
		return true;
	xp_files_note_clock(session);
	for (size_t i = 0; i < session->sources.count; i++) {
		const struct xp_source *source = &session->sources.items[i];

		if (!source->ops->start(source->state, error)) {
			stop_sources(session, i, NULL);
			return false;
		}
	}
	session->sampling = true;
	xp_files_account(session, XP_ACCOUNT_BEGIN);

	const bool written = write_out(session, error);

	/* A step is due at once: it gives the file its name, and sets the timer for the rotation. */
	xp_timer_arm(session->timer, 0);
	if (session->rotate_ns)
		session->rotate_at = xp_saturating_sum(xp_monotonic_ns(), session->rotate_ns);
	return written;
}

bool xp_session_stop(struct xp_session *session, struct xp_error *error)
{
	if (session->sampling) {
		xp_files_account(session, XP_ACCOUNT_END);
		if (!stop_sources(session, session->sources.count, error))
			return false;
		session->sampling = false;
		session->rotate_at = XP_FOREVER;

		const uint64_t stopped_at = xp_files_time(session);

		/* The samples are safe before any wait for their names. */
		xp_files_note_counts(session);
		if (!xp_session_flush(session, error))
			return false;
		sync_sources(session);
		xp_kept_finish(session->sink.kept);
		xp_files_note_end(session, stopped_at);
	}
	if (!xp_files_finish_outgoing(session, error))
		return false;
	return xp_session_flush(session, error);
}

bool xp_session_is_sampling(const struct xp_session *session)
{
	return session->sampling;
}

bool xp_session_add_domains(struct xp_session *session, const struct xp_domain_config *domains, struct xp_error *error)
{
	xp_each (source, &session->sources)
		if (source->ops->add_domains && !source->ops->add_domains(source->state, domains, error)) {
			xp_writer_check_memory(session->sink.writer);
			return false;
		}
	return write_out(session, error);
}

/* Whether the outgoing file waits for names: of guests, or of this domain's programs. */
static bool awaits_names(const struct xp_session *session)
{
	return xp_files_is_catching_up(session) || xp_kept_awaited_fd(session->sink.kept) >= 0;
}

/* Wait for the timer, a source, those names or fd. Returns whether the timer has fired. */
static bool wait_for_work(const struct xp_session *session, int fd, int timeout_ms)
{
	struct pollfd fds[3 + MAX_SOURCES] = {
		{.fd = session->timer, .events = POLLIN},
		{.fd = fd, .events = POLLIN},
		{.fd = xp_kept_awaited_fd(session->sink.kept), .events = POLLIN},
	};
	nfds_t count = 3;

	xp_each (source, &session->sources)
		fds[count++] = (struct pollfd){.fd = source->fd, .events = POLLIN};
	poll(fds, count, timeout_ms);
	return fds[0].revents;
}

bool xp_session_rotate(struct xp_session *session, const char *path, struct xp_error *error)
{
	if (!xp_files_switch(session, path, error))
		return false;
	while (awaits_names(session) && !xp_out_of_memory()) {
		if (wait_for_work(session, -1, -1))
			arm_timer(session);
		collect(session);
	}
	return xp_files_finish_outgoing(session, error);
}

/* Rotations keep to multiples of their period, and those that were missed are skipped. */
static void plan_next_rotation(struct xp_session *session)
{
	const uint64_t now = xp_monotonic_ns();
	const uint64_t into_period = (now - session->rotate_at) % session->rotate_ns;

	session->rotate_at = xp_saturating_sum(now - into_period, session->rotate_ns);
}

static bool rotate_or_collect(struct xp_session *session, int fd, int timeout_ms, struct xp_error *error)
{
	/* Before the wait, and not after: a caller whose run ends with a period stops first, and gets no empty file. */
	if (session->rotate_ns && xp_monotonic_ns() >= session->rotate_at) {
		const bool is_switched = xp_files_switch(session, NULL, error);

		plan_next_rotation(session);
		return is_switched;
	}

	if (wait_for_work(session, fd, timeout_ms))
		arm_timer(session);
	if (xp_monotonic_ns() - session->flushed_at < FLUSH_INTERVAL_NS) {
		collect(session);
		xp_writer_check_memory(session->sink.writer);
		return true;
	}
	if (!xp_session_flush(session, error))
		return false;
	if (session->sampling && xp_files_is_full(session))
		return xp_files_switch(session, NULL, error);
	return true;
}

bool xp_session_step(struct xp_session *session, int fd, int timeout_ms, struct xp_error *error)
{
	if (xp_writer_file(session->sink.writer)->is_staged && !xp_files_publish(session, error))
		return false;
	if (!rotate_or_collect(session, fd, timeout_ms, error))
		return false;
	if (awaits_names(session))
		return true;
	return xp_files_finish_outgoing(session, error);
}

int xp_session_fd(const struct xp_session *session)
{
	return session->epoll;
}

const char *xp_session_path(const struct xp_session *session)
{
	return session->path;
}

struct xp_totals xp_session_totals(const struct xp_session *session)
{
	return session->counts.totals;
}

void xp_session_write_status(struct xp_session *session, FILE *out)
{
	xp_each (source, &session->sources)
		if (source->ops->write_status)
			source->ops->write_status(source->state, out);
}

void xp_session_close(struct xp_session *session)
{
	if (!session)
		return;
	for (size_t i = session->sources.count; i--;) {
		const struct xp_source *source = &session->sources.items[i];

		source->ops->close(source->state);
		free(source->state);
	}
	free(session->sources.items);
	xp_close_fd(session->timer);
	xp_close_fd(session->epoll);
	xp_sink_close(&session->sink);
	xp_file_counts_free(&session->counts);
	xp_keeper_close(&session->keeper);
	free(session->output);
	free(session->image_filter);
	free(session);
}
