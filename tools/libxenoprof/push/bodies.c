// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the samples of a recording, and encodes them for a store. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/query.h"
#include "output/pprof.h"
#include "push/bodies.h"

/* Pyroscope's defaults are 16,000 samples, and 4 MiB before compression. */
enum { MAX_ROWS = 16000, MAX_SIZE = 3 << 20 };
enum { MAX_PACKED_SIZE = 1 << 30 };

/* A store takes two profiles of one series and one millisecond for copies, so each piece is a millisecond later. */
static void put_bodies(const struct xp_report_view *view, const char *host, struct xp_buffer *packed)
{
	const struct xp_provenance *span = &view->profile->provenance;
	struct xp_pprof_piece piece = {.max_rows = MAX_ROWS, .max_size = MAX_SIZE, .host = host};
	struct xp_buffer body = {0};

	do {
		body.size = 0;
		piece.first_row = xp_put_pprof(&body, view, &piece);
		piece.delay_ns += XP_NS_PER_MS;
		xp_put_varint(packed, span->from);
		xp_put_varint(packed, span->until);
		xp_put_varint(packed, body.size);
		xp_put(packed, body.data, body.size);
	} while (piece.first_row < view->profile->rows.count && !xp_out_of_memory());
	xp_buffer_free(&body);
}

static bool convert(const char *path, const char *host, struct xp_buffer *packed, struct xp_error *error)
{
	struct xp_inputs inputs = {0};
	struct xp_profile profile = {0};
	const struct xp_note_list no_notes = {0};
	struct xp_report_view view = {.profile = &profile, .notes = &no_notes};
	struct xp_query query = {.inputs = &inputs};
	bool ok = false;

	if (!xp_key_list_parse(&view.keys, "domain,mode", error))
		goto out;
	query.keys = view.keys.bits | XP_KEY_BIT(XP_KEY_STACK);
	if (!xp_inputs_add(&inputs, path, error))
		goto out;
	if (!xp_profile_load(&profile, &query, error))
		goto out;
	if (profile.provenance.until)
		put_bodies(&view, host, packed);
	ok = true;
out:
	xp_profile_free(&profile);
	xp_inputs_close(&inputs);
	return xp_check_memory(ok, error);
}

/* It writes the bodies, or else the error. */
static _Noreturn void run_child(const char *path, const char *host, int fd)
{
	struct xp_buffer packed = {0};
	struct xp_error error;
	const bool ok = convert(path, host, &packed, &error);
	FILE *out = fdopen(fd, "w");

	if (!out)
		_exit(EXIT_FAILURE);
	if (!ok)
		fputs(error.message, out);
	else if (packed.size)
		fwrite(packed.data, 1, packed.size, out);
	_exit(!fclose(out) && ok ? EXIT_SUCCESS : EXIT_FAILURE);
}

bool xp_make_bodies(const char *path, const char *host, struct xp_buffer *packed, struct xp_error *error)
{
	int socket;
	int status = 0;
	const pid_t child = xp_fork_helper(SOCK_STREAM, &socket);

	if (!child)
		run_child(path, host, STDIN_FILENO);
	if (child < 0)
		return xp_fail_errno(error, "%s", strerror(errno));

	const bool is_read = xp_put_file(packed, socket, MAX_PACKED_SIZE);
	const int cause = errno;

	close(socket);
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (!is_read)
		return xp_fail(error, XP_ERROR_SYSTEM, "%s", strerror(cause));
	if (WIFSIGNALED(status))
		return xp_fail(error, XP_ERROR_SYSTEM, "%s", strsignal(WTERMSIG(status)));
	if (status)
		return xp_fail(error, XP_ERROR_BAD_DATA, "%s", xp_buffer_text(packed));
	return true;
}

bool xp_next_body(struct xp_cursor *packed, struct xp_body *body)
{
	body->from = xp_get_varint(packed);
	body->until = xp_get_varint(packed);
	body->size = xp_get_varint(packed);
	body->data = packed->at;
	if (packed->failed || body->size > (size_t)(packed->end - packed->at))
		return false;
	packed->at += body->size;
	return true;
}
