// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs commands in a guest, through xenstore, so that it needs no device.
 *
 *   rig-agent serve                  in the guest
 *   rig-agent wait NAME              in dom0: until the guest serves
 *   rig-agent run NAME COMMAND...    in dom0
 *
 * Under the guest's data/rig, dom0 writes call/ID, the words of the command.
 * The guest answers in reply/ID, a piece at a time, and dom0 removes each
 * piece to ask for the next. The last one is the status.
 */
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xenstore.h>

#include "execute.h"

enum { PIECE = 2000, PATH_SIZE = 128 };

static struct xs_handle *store;

static void connect_store(void)
{
	store = xs_open(0);
	if (!store)
		err(FAILED, "xenstore");
}

static void put(const char *path, const void *data, size_t size)
{
	if (!xs_write(store, XBT_NULL, path, data, (unsigned int)size))
		err(FAILED, "writing %s", path);
}

static bool exists(const char *path)
{
	char *value = xs_read(store, XBT_NULL, path, NULL);
	bool found = value;

	free(value);
	return found;
}

static void await_watch(int timeout_ms)
{
	struct pollfd event = {.fd = xs_fileno(store), .events = POLLIN};

	poll(&event, 1, timeout_ms);
	for (char **fired; (fired = xs_check_watch(store));)
		free(fired);
}

static void answer(const char *id, char *words, unsigned int size)
{
	char path[PATH_SIZE], piece[1 + PIECE] = "o";
	int output = memfd_create("output", MFD_CLOEXEC);
	int status = execute(words, size, output);
	ssize_t got;

	connect_store();
	snprintf(path, sizeof(path), "data/rig/reply/%s", id);
	xs_watch(store, path, "");
	for (off_t at = 0; (got = pread(output, piece + 1, PIECE, at)) > 0; at += got) {
		put(path, piece, 1 + (size_t)got);
		while (exists(path))
			await_watch(1000);
	}
	put(path, piece, (size_t)sprintf(piece, "s%d", status));
}

static _Noreturn void serve(void)
{
	signal(SIGCHLD, SIG_IGN);
	signal(SIGINT, SIG_DFL);
	xs_watch(store, "data/rig/call", "");
	for (;; await_watch(-1)) {
		unsigned int count = 0, size;

		/* A restored guest has a new, empty directory, and its watches fire. */
		put("data/rig/ready", "", 0);

		char **ids = xs_directory(store, XBT_NULL, "data/rig/call", &count);

		for (unsigned int i = 0; ids && i < count; i++) {
			char path[PATH_SIZE];

			snprintf(path, sizeof(path), "data/rig/call/%s", ids[i]);
			char *words = xs_read(store, XBT_NULL, path, &size);
			xs_rm(store, XBT_NULL, path);
			if (words && !fork()) {
				close_range(3, ~0U, 0);
				signal(SIGCHLD, SIG_DFL);
				answer(ids[i], words, size);
				_exit(0);
			}
			free(words);
		}
		free(ids);
	}
}

/* Write the path of a node in the named guest's data, if there is such a guest. */
static bool guest_path(const char *name, const char *node, char *path)
{
	unsigned int count = 0;
	char **ids = xs_directory(store, XBT_NULL, "/local/domain", &count);
	bool found = false;

	for (unsigned int i = 0; ids && i < count && !found; i++) {
		snprintf(path, PATH_SIZE, "/local/domain/%s/name", ids[i]);
		char *value = xs_read(store, XBT_NULL, path, NULL);
		found = value && !strcmp(value, name);
		snprintf(path, PATH_SIZE, "/local/domain/%s/data%s", ids[i], node);
		free(value);
	}
	free(ids);
	return found;
}

static int await_guest(const char *name)
{
	char path[PATH_SIZE];

	for (int i = 0; i < BOOT_SECONDS * 5; i++, usleep(200000))
		if (guest_path(name, "/rig/ready", path) && exists(path))
			return 0;
	errx(FAILED, "guest '%s' did not come up", name);
}

static int run(const char *name, char *const *argv)
{
	char data[PATH_SIZE], path[2 * PATH_SIZE], words[MAX_COMMAND_SIZE];
	const size_t size = pack_words(argv, words);

	if (!guest_path(name, "", data))
		errx(FAILED, "no guest is named '%s'", name);

	snprintf(path, sizeof(path), "%s/rig/call/%d", data, getpid());
	put(path, words, size);
	snprintf(path, sizeof(path), "%s/rig/reply/%d", data, getpid());
	xs_watch(store, path, "");
	for (;;) {
		unsigned int got;
		char *piece = xs_read(store, XBT_NULL, path, &got);

		if (!piece) {
			if (!exists(data))
				errx(FAILED, "guest '%s' has gone", name);
			await_watch(1000);
			continue;
		}
		xs_rm(store, XBT_NULL, path);
		if (piece[0] == 's')
			return (int)strtol(piece + 1, NULL, 10);
		fwrite(piece + 1, 1, got - 1, stdout);
		free(piece);
	}
}

int main(int argc, char **argv)
{
	connect_store();
	if (argc == 2 && !strcmp(argv[1], "serve"))
		serve();
	if (argc == 3 && !strcmp(argv[1], "wait"))
		return await_guest(argv[2]);
	if (argc > 3 && !strcmp(argv[1], "run"))
		return run(argv[2], argv + 3);
	errx(FAILED, "usage: rig-agent serve | wait NAME | run NAME COMMAND...");
}
