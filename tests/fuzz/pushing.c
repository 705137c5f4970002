// SPDX-License-Identifier: GPL-2.0-or-later
/* Targets for the options of --push, and for a store's replies. The only store is a thread of ours, on loopback. */
#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <unistd.h>

#include "push/settings.h"
#include "push/store.h"
#include "targets.h"

/* The lines are an address, a tenant and labels. The whole is the token's file. Nothing is sent. */
void fuzz_push(const uint8_t *data, size_t size)
{
	enum { URL, TENANT, FIRST_LABEL, MAX_LINES = 32 };
	struct xp_buffer text = as_text(data, size);
	const char *lines[MAX_LINES + 1] = {""};
	struct xp_push_settings settings = {0};
	struct xp_buffer token = {0};
	char *rest = (char *)text.data;

	for (size_t i = 0; i < MAX_LINES; i++) {
		const char *line = xp_next_line(&rest);

		if (!line)
			break;
		lines[i] = line;
	}

	const struct xp_record_options options = {
		.push_url = lines[URL], .push_tenant = lines[TENANT], .labels = &lines[FIRST_LABEL]};

	xp_push_settings_fill(&settings, &options, &error);
	xp_put_text(&settings.token_file, as_file(data, size));
	/* It goes into a header. */
	if (xp_read_token(&settings, &token, &error) && strpbrk(xp_buffer_text(&token), " \r\n"))
		abort();
	xp_push_settings_free(&settings);
	xp_buffer_free(&token);
	xp_buffer_free(&text);
}

/* The other end of one request. */
struct server {
	int listener;
	const uint8_t *reply;
	size_t size;
};

static void *answer(void *context)
{
	const struct server *server = context;
	const int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
	char request[1024];

	if (read(connection, request, sizeof(request)) > 0)
		send(connection, server->reply, server->size, MSG_NOSIGNAL);
	shutdown(connection, SHUT_WR);
	while (read(connection, request, sizeof(request)) > 0)
		;
	close(connection);
	return NULL;
}

static int listen_on_loopback(char *url, size_t size)
{
	const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t length = sizeof(address);

	if (bind(listener, (struct sockaddr *)&address, length) || listen(listener, 1))
		err(1, "loopback");
	getsockname(listener, (struct sockaddr *)&address, &length);
	snprintf(url, size, "http://127.0.0.1:%u", ntohs(address.sin_port));
	setenv("no_proxy", "*", true);
	return listener;
}

void fuzz_reply(const uint8_t *data, size_t size)
{
	static char url[32];
	static int listener = -1;
	pthread_t thread;

	if (listener < 0)
		listener = listen_on_loopback(url, sizeof(url));

	struct server server = {.listener = listener, .reply = data, .size = size};
	struct xp_store *store = xp_store_open(&(struct xp_record_options){.push_url = url}, &error);

	if (!store || pthread_create(&thread, NULL, answer, &server))
		errx(1, "no store: %s", error.message);
	xp_store_send(store, &(struct xp_body){.data = (const uint8_t *)"body", .size = strlen("body")}, &error);
	xp_store_close(store);
	pthread_join(thread, NULL);
	/* The reason goes to a terminal. */
	if (strpbrk(error.message, "\033\r\n"))
		abort();
}
