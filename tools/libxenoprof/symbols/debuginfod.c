// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks debuginfod's servers, and stops asking those that waste time. */
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#include "base/dynamic.h"
#include "symbols/debuginfod.h"

#define LIBRARY "libdebuginfod.so.1"

/* A server must send so much in each such time. The library's rule is the same, but with three tries of 90 s. */
enum { MIN_PROGRESS_BYTES = 100 << 10, DEFAULT_PATIENCE_SECONDS = 10 };
/* A refusal is quick, and the cache or another server may have the next file. So it takes several to give up. */
#define MAX_WASTED_NS (2 * XP_NS_PER_SECOND)

/* clang-format off */
#define FUNCTIONS(each) \
	each(debuginfod_, begin) \
	each(debuginfod_, end) \
	each(debuginfod_, find_debuginfo) \
	each(debuginfod_, find_executable) \
	each(debuginfod_, set_progressfn)
/* clang-format on */

/* The library, and a connection of its. */
struct xp_debuginfod_client {
	FUNCTIONS(XP_IMPORT_FIELD)
	debuginfod_client *handle;
};

/* The request that this thread is waiting for. */
static __thread struct {
	uint64_t patience_ns, progress_time;
	long progress_bytes;
	bool has_stalled;
} request;

static bool has_urls(void)
{
	const char *urls = secure_getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")];
}

static uint64_t patience_ns(void)
{
	const char *text = secure_getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
	const long seconds = text ? strtol(text, NULL, 10) : DEFAULT_PATIENCE_SECONDS;

	return seconds > 0 && seconds < INT_MAX ? (uint64_t)seconds * XP_NS_PER_SECOND : XP_FOREVER;
}

/* The library calls it at least once a second, and gives the request up unless it returns 0. */
static int watch_progress(debuginfod_client *handle, long bytes, long total)
{
	const uint64_t now = xp_monotonic_ns();

	(void)handle;
	(void)total;
	if (bytes - request.progress_bytes >= MIN_PROGRESS_BYTES) {
		request.progress_bytes = bytes;
		request.progress_time = now;
	}
	if (now - request.progress_time >= request.patience_ns)
		request.has_stalled = true;
	return request.has_stalled || xp_is_interrupted();
}

static void tell_once(struct xp_debuginfod *servers, const struct xp_notifier *notifier, const char *cause)
{
	if (!servers->has_told)
		xp_notify(notifier, XP_NOTICE(DEBUGINFOD_FAILED, .found = cause));
	servers->has_told = true;
}

static bool open_client(struct xp_debuginfod *servers, const struct xp_notifier *notifier)
{
	struct xp_debuginfod_client *functions = xp_alloc(sizeof(*functions));

	if (!functions)
		return false;

	const struct xp_import imports[] = {FUNCTIONS(XP_IMPORT)};

	servers->client = functions;
	if (xp_load_library(LIBRARY, imports, XP_COUNT(imports))) {
		tell_once(servers, notifier, LIBRARY " cannot be loaded; install libdebuginfod1");
		return false;
	}
	functions->handle = functions->begin();
	if (!functions->handle) {
		xp_mark_out_of_memory();
		return false;
	}
	functions->set_progressfn(functions->handle, watch_progress);
	return true;
}

/* As debuginfod-client-config(7) has it. False if there is none. */
static bool find_cache(char cache[PATH_MAX])
{
	const char *chosen = secure_getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR);
	const char *caches = secure_getenv("XDG_CACHE_HOME");
	const char *home = secure_getenv("HOME");

	if (chosen)
		return xp_join_path(cache, chosen, ".", NULL);
	if (home && xp_has_entry(home, ".debuginfod_client_cache"))
		return xp_join_path(cache, home, ".debuginfod_client_cache", NULL);
	if (caches)
		return xp_join_path(cache, caches, "debuginfod_client", NULL);
	return home && xp_join_path(cache, home, ".cache/debuginfod_client", NULL);
}

/*
 * In elfutils 0.188, a request that is given up leaves an empty file in the cache, which says that the servers lack it.
 * For ten minutes no tool would ask again, however long it was told to wait.
 */
static void forget_miss(const char *build_id, enum xp_download what)
{
	char cache[PATH_MAX];
	struct stat status;

	if (!find_cache(cache))
		return;

	char *path =
		xp_asprintf("%s/%s/%s", cache, build_id, what == XP_DOWNLOAD_DEBUG_FILE ? "debuginfo" : "executable");

	if (path && !lstat(path, &status) && S_ISREG(status.st_mode) && !status.st_size)
		unlink(path);
	free(path);
}

static void note_failure(struct xp_debuginfod *servers, int cause, uint64_t began, const struct xp_notifier *notifier)
{
	const bool is_slow = request.has_stalled || cause == ETIME;

	if (cause == ENOMEM)
		xp_mark_out_of_memory();
	/* The servers have answered that they lack it, or that it is beyond the user's DEBUGINFOD_MAXSIZE. */
	if (!is_slow && (cause == ENOENT || cause == EFBIG))
		return;
	servers->wasted_ns += xp_monotonic_ns() - began;
	servers->has_given_up = is_slow || servers->wasted_ns > MAX_WASTED_NS;
	tell_once(servers, notifier,
		  is_slow ? "the server is too slow; to wait longer, set DEBUGINFOD_TIMEOUT=SECONDS" : strerror(cause));
}

char *xp_debuginfod_fetch(struct xp_debuginfod *servers, const char *build_id, enum xp_download what,
			  const struct xp_notifier *notifier)
{
	if (servers->has_given_up || !has_urls() || xp_is_interrupted())
		return NULL;
	if (!servers->client && !open_client(servers, notifier)) {
		servers->has_given_up = true;
		return NULL;
	}

	const struct xp_debuginfod_client *client = servers->client;
	const __auto_type find = what == XP_DOWNLOAD_DEBUG_FILE ? client->find_debuginfo : client->find_executable;
	const uint64_t began = xp_monotonic_ns();
	char *path = NULL;

	request = (__typeof__(request)){.patience_ns = patience_ns(), .progress_time = began};

	/* A length of 0 says that the build-id is text. */
	const int fd = find(client->handle, (const unsigned char *)build_id, 0, &path);

	if (fd < 0) {
		if (request.has_stalled || xp_is_interrupted())
			forget_miss(build_id, what);
		note_failure(servers, -fd, began, notifier);
		return NULL;
	}
	close(fd);
	return path;
}

void xp_debuginfod_close(struct xp_debuginfod *servers)
{
	if (servers->client && servers->client->handle)
		servers->client->end(servers->client->handle);
	free(servers->client);
	*servers = (struct xp_debuginfod){0};
}
