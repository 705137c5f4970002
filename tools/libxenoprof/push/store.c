// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends one profile through libcurl, and says what the answer means. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <inttypes.h>

#include "base/dynamic.h"
#include "push/settings.h"
#include "push/store.h"

#define CURL_LIBRARY "libcurl.so.4"

enum { CONNECT_SECONDS = 10, REQUEST_SECONDS = 60, MAX_REPLY_SIZE = 400 };

/* HTTP's. */
enum {
	OK = 200,
	FIRST_REDIRECTION = 300,
	BAD_REQUEST = 400,
	UNAUTHORIZED = 401,
	FORBIDDEN = 403,
	NOT_FOUND = 404,
	METHOD_NOT_ALLOWED = 405,
	PROXY_UNAUTHORIZED = 407,
	REQUEST_TIMEOUT = 408,
	UNPROCESSABLE = 422,
	TOO_MANY_REQUESTS = 429,
	INTERNAL_ERROR = 500,
	BAD_GATEWAY = 502,
	UNAVAILABLE = 503,
	GATEWAY_TIMEOUT = 504,
};

/* clang-format off */
#define FUNCTIONS(each) \
	each(curl_, easy_init) \
	each(curl_, easy_setopt) \
	each(curl_, easy_escape) \
	each(curl_, easy_perform) \
	each(curl_, easy_getinfo) \
	each(curl_, easy_strerror) \
	each(curl_, easy_cleanup) \
	each(curl_, slist_append) \
	each(curl_, slist_free_all) \
	each(curl_, free)
/* clang-format on */

/* libcurl's. */
struct functions {
	FUNCTIONS(XP_IMPORT_FIELD)
};

/* The settings, and a connection that lasts from one request to the next. */
struct xp_store {
	struct functions call;
	struct xp_push_settings settings;
	CURL *curl; /* or NULL */
	struct xp_buffer token, reply;
	char failure[CURL_ERROR_SIZE];
};

static bool load_libcurl(struct functions *functions, struct xp_error *error)
{
	const struct xp_import imports[] = {FUNCTIONS(XP_IMPORT)};
	const char *unloadable = xp_load_library(CURL_LIBRARY, imports, XP_COUNT(imports));

	if (unloadable)
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "pushing needs libcurl: %s. Install that.", unloadable);
	return true;
}

struct xp_store *xp_store_open(const struct xp_record_options *options, struct xp_error *error)
{
	struct xp_store *store = xp_alloc(sizeof(*store));

	if (!store) {
		(void)xp_no_memory(error);
		return NULL;
	}
	if (!xp_push_settings_fill(&store->settings, options, error) || !load_libcurl(&store->call, error)) {
		xp_store_close(store);
		return NULL;
	}
	return store;
}

static size_t take_reply(const char *data, size_t size, size_t count, void *context)
{
	struct xp_buffer *reply = context;

	xp_put(reply, data, MIN(size * count, MAX_REPLY_SIZE - reply->size));
	return size * count;
}

/* It follows no redirection, which could take the token elsewhere. */
static bool connect_handle(struct xp_store *store)
{
	const struct functions *call = &store->call;

	store->curl = call->easy_init();
	if (!store->curl)
		return false;
	call->easy_setopt(store->curl, CURLOPT_NOSIGNAL, 1L);
	call->easy_setopt(store->curl, CURLOPT_USERAGENT, "xenoprof/" XP_VERSION);
	call->easy_setopt(store->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	call->easy_setopt(store->curl, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
	call->easy_setopt(store->curl, CURLOPT_ERRORBUFFER, store->failure);
	call->easy_setopt(store->curl, CURLOPT_WRITEFUNCTION, take_reply);
	call->easy_setopt(store->curl, CURLOPT_WRITEDATA, &store->reply);
	if (store->settings.ca_file.size) {
		call->easy_setopt(store->curl, CURLOPT_CAINFO, xp_buffer_text(&store->settings.ca_file));
		call->easy_setopt(store->curl, CURLOPT_CAPATH, NULL);
	}
	return true;
}

/* A token that is a password goes in beside the user, as libcurl then takes both from there. */
static void put_url(const struct xp_store *store, const struct xp_body *body, struct xp_buffer *url)
{
	const struct functions *call = &store->call;
	const char *given = xp_buffer_text(&store->settings.url);
	char *series = call->easy_escape(store->curl, xp_buffer_text(&store->settings.series), 0);
	char *password = call->easy_escape(store->curl, xp_buffer_text(&store->token), 0);

	if (!series || !password)
		xp_mark_out_of_memory();
	if (password && store->settings.has_user && store->token.size) {
		const char *user = strstr(given, "//") + strlen("//");

		xp_put_format(url, "%.*s:%s", (int)(user + strcspn(user, ":@") - given), given, password);
		given = memrchr(user, '@', strcspn(user, "/"));
	}
	xp_put_format(url, "%s?name=%s&from=%" PRIu64 "&until=%" PRIu64 "&format=pprof&spyName=xenoprof", given,
		      series ? series : "", body->from / XP_NS_PER_SECOND, howmany(body->until, XP_NS_PER_SECOND));
	call->free(series);
	call->free(password);
}

static struct curl_slist *add_header(const struct xp_store *store, struct curl_slist *headers, const char *name,
				     const char *value)
{
	char *line = xp_asprintf("%s%s", name, value);
	struct curl_slist *longer = line ? store->call.slist_append(headers, line) : NULL;

	free(line);
	if (!longer)
		xp_mark_out_of_memory();
	return longer ? longer : headers;
}

static struct curl_slist *make_headers(const struct xp_store *store)
{
	struct curl_slist *headers = add_header(store, NULL, "Content-Type: ", "application/octet-stream");

	/* An empty one takes libcurl's own away, which costs a round trip. */
	headers = add_header(store, headers, "Expect:", "");
	if (store->token.size && !store->settings.has_user)
		headers = add_header(store, headers, "Authorization: Bearer ", xp_buffer_text(&store->token));
	if (store->settings.tenant.size)
		headers = add_header(store, headers, "X-Scope-OrgID: ", xp_buffer_text(&store->settings.tenant));
	return headers;
}

static CURLcode post(struct xp_store *store, const struct xp_body *body)
{
	const struct functions *call = &store->call;
	struct curl_slist *headers = make_headers(store);
	struct xp_buffer url = {0};

	put_url(store, body, &url);
	call->easy_setopt(store->curl, CURLOPT_URL, xp_buffer_text(&url));
	call->easy_setopt(store->curl, CURLOPT_HTTPHEADER, headers);
	call->easy_setopt(store->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->size);
	call->easy_setopt(store->curl, CURLOPT_POSTFIELDS, body->data);

	const CURLcode result = xp_take_out_of_memory() ? CURLE_OUT_OF_MEMORY : call->easy_perform(store->curl);

	call->easy_setopt(store->curl, CURLOPT_HTTPHEADER, NULL);
	call->slist_free_all(headers);
	xp_buffer_free(&url);
	return result;
}

static enum xp_answer judge_failure(CURLcode result)
{
	switch (result) {
	case CURLE_UNSUPPORTED_PROTOCOL:
	case CURLE_URL_MALFORMAT:
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		return XP_ANSWER_MISCONFIGURED;
	default:
		return XP_ANSWER_DOWN;
	}
}

/* Pyroscope answers 422 both to a profile that breaks its rules, and when it cannot reach its own ingesters. */
static enum xp_answer judge_status(long status, const char *reply)
{
	switch (status) {
	case UNAUTHORIZED:
	case FORBIDDEN:
	case NOT_FOUND:
	case METHOD_NOT_ALLOWED:
	case PROXY_UNAUTHORIZED:
		return XP_ANSWER_MISCONFIGURED;
	case REQUEST_TIMEOUT:
	case TOO_MANY_REQUESTS:
	case BAD_GATEWAY:
	case UNAVAILABLE:
	case GATEWAY_TIMEOUT:
		return XP_ANSWER_DOWN;
	case UNPROCESSABLE:
		if (strstr(reply, "pushing IngestInput") && !strstr(reply, "invalid_argument"))
			return XP_ANSWER_FAILED;
		return XP_ANSWER_REFUSED;
	default:
		break;
	}
	if (status >= OK && status < FIRST_REDIRECTION)
		return XP_ANSWER_STORED;
	if (status < BAD_REQUEST)
		return XP_ANSWER_MISCONFIGURED;
	return status < INTERNAL_ERROR ? XP_ANSWER_REFUSED : XP_ANSWER_FAILED;
}

enum xp_answer xp_store_send(struct xp_store *store, const struct xp_body *body, struct xp_error *why)
{
	long status = 0;

	if (!xp_read_token(&store->settings, &store->token, why))
		return XP_ANSWER_MISCONFIGURED;
	xp_buffer_free(&store->reply);
	*store->failure = 0;

	const CURLcode result = store->curl || connect_handle(store) ? post(store, body) : CURLE_FAILED_INIT;

	if (result != CURLE_OK) {
		xp_set_error(why, XP_ERROR_SYSTEM, "%s",
			     *store->failure ? store->failure : store->call.easy_strerror(result));
		return judge_failure(result);
	}

	const char *reply = xp_buffer_text(&store->reply);

	store->call.easy_getinfo(store->curl, CURLINFO_RESPONSE_CODE, &status);
	xp_set_error(why, XP_ERROR_SYSTEM, "HTTP %ld%s%.*s", status, *reply ? ", " : "", (int)strcspn(reply, "\r\n"),
		     reply);
	return judge_status(status, reply);
}

bool xp_store_has_new_token(const struct xp_store *store)
{
	struct xp_buffer token = {0};
	const bool is_new = xp_read_token(&store->settings, &token, NULL) &&
			    strcmp(xp_buffer_text(&token), xp_buffer_text(&store->token)) != 0;

	xp_buffer_free(&token);
	return is_new;
}

const char *xp_store_name(const struct xp_store *store)
{
	return xp_buffer_text(&store->settings.name);
}

const char *xp_store_host(const struct xp_store *store)
{
	return xp_buffer_text(&store->settings.host);
}

void xp_store_close(struct xp_store *store)
{
	if (!store)
		return;
	if (store->curl)
		store->call.easy_cleanup(store->curl);
	xp_push_settings_free(&store->settings);
	xp_buffer_free(&store->token);
	xp_buffer_free(&store->reply);
	free(store);
}
