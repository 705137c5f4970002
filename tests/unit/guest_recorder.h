/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The real introspector and its sandboxed reader, at work on the made-up guest, and the recording that they write. */
#ifndef GUEST_RECORDER_H
#define GUEST_RECORDER_H

#include <sys/epoll.h>
#include <unistd.h>

#include "capture/introspection/introspector.h"
#include "guest_linux.h"

/* The recorder's side, and the host as a reader of its recording sees it. */
static struct xp_sink sink;
static struct xp_unwinder *unwinder;
static struct xp_introspector *introspector;
static int epoll, recording;
static char path[PATH_MAX];
static struct xp_host recorded;

static inline int open_recorder(struct xp_read_setter setter)
{
	make_guest(ITS_REAL_BTF);
	epoll = epoll_create1(EPOLL_CLOEXEC);
	recording = memfd_create("recording", MFD_CLOEXEC);
	snprintf(path, sizeof(path), XP_DESCRIPTOR_PATH "%d", recording);
	sink = (struct xp_sink){.writer = xp_writer_open(path, NULL), .host.depth = XP_DEFAULT_DEPTH};
	unwinder = xp_unwinder_new(&sink.host, xp_sink_notifier(&sink), 0, NULL, NULL);
	introspector = xp_introspector_open(&sink, unwinder, setter, (struct xp_guest_access){0}, epoll, NULL);
	return introspector ? 0 : -1;
}

static inline int tear_down(void **state)
{
	(void)state;
	xp_introspector_close(introspector);
	xp_unwinder_free(unwinder);
	xp_sink_close(&sink);
	xp_host_free(&recorded);
	recorded = (struct xp_host){0};
	close(recording);
	close(epoll);
	return 0;
}

static inline void watch(uint64_t syscall_entry, uint64_t page_table)
{
	const struct xenoprof_domain domain = {
		.domid = GUEST,
		.type = XENOPROF_TYPE_HVM,
		.syscall_entry = syscall_entry,
		.root = page_table,
	};

	xp_introspector_watch(introspector, &domain);
}

static inline void read_recording(void)
{
	const struct xp_reader_visitor visitor = xp_host_visitor(&recorded);

	assert_true(xp_writer_flush(sink.writer, NULL));

	struct xp_reader *reader = xp_reader_open(path, &visitor, NULL, NULL);

	assert_non_null(reader);
	xp_reader_close(reader);
}

/* For a program that has its own set_up(). */
#define WITH_GUEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

#endif
