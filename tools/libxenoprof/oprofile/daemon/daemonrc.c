// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads and writes daemonrc: lines of KEY=value, with OProfile's keys. Keys that mean nothing here are ignored. */
#include <errno.h>

#include "base/outfile.h"
#include "base/whole_file.h"
#include "oprofile/daemon/daemonrc.h"
#include "oprofile/daemon/protocol.h"
#include "oprofile/daemon/separation.h"

/* The event's index follows it. */
#define EVENT_KEY "CHOSEN_EVENTS_"
#define BLANKS " \t"

static const struct xp_size_limit file_limit = {.size = 1 << 20, .what = "a daemonrc"};

static const char *const keys[XP_FIRST_RUN_SETTING] = {
	[XP_SET_SESSION_DIR] = "SESSION_DIR",
	[XP_SET_VMLINUX] = "VMLINUX",
	[XP_SET_XEN] = "XENIMAGE",
	[XP_SET_CALLGRAPH] = "CALLGRAPH",
	[XP_SET_BUFFER_SIZE] = "BUF_SIZE",
	[XP_SET_CPU_BUFFER_SIZE] = "CPU_BUF_SIZE",
	[XP_SET_IMAGE_FILTER] = "IMAGE_FILTER",
};

static bool locate_file(char directory[PATH_MAX], char path[PATH_MAX], struct xp_error *error)
{
	const char *home = getenv("HOME");

	if (!home || !*home)
		home = "/root";
	if (!xp_join_path(directory, home, ".oprofile", error))
		return false;
	return xp_join_path(path, directory, "daemonrc", error);
}

static char *trim(char *text)
{
	text += strspn(text, BLANKS);
	for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]); end--)
		end[-1] = 0;
	return text;
}

/*
 * OProfile's opcontrol read the file as shell code, so a value may be in quotes, and a comment may follow it.
 * One with no quotes may have spaces all the same, as release 0.1 wrote it.
 */
static char *parse_value(char *text)
{
	char *value = text + strspn(text, BLANKS);
	char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;

	if (closing) {
		*closing = 0;
		return value + 1;
	}
	for (char *hash = strchr(text, '#'); hash; hash = strchr(hash + 1, '#')) {
		if (hash > text && strchr(BLANKS, hash[-1])) {
			*hash = 0;
			break;
		}
	}
	return trim(text);
}

static bool parse_line(struct xp_settings *settings, char *line, struct xp_error *error)
{
	const char *key = trim(strsep(&line, "="));
	const char *value = line ? parse_value(line) : "";

	if (!strncmp(key, "export ", strlen("export ")))
		key += strlen("export ");
	if (!*value)
		return true;
	if (!strncmp(key, EVENT_KEY, strlen(EVENT_KEY)))
		return xp_settings_add_event(settings, value, error);

	const size_t setting = xp_find_name(keys, XP_COUNT(keys), key);

	if (setting < XP_COUNT(keys))
		return xp_settings_assign(settings, (enum xp_setting)setting, value, error);
	for (size_t i = 0; i < XP_NR_SEPARATIONS; i++)
		if (!strcmp(key, xp_separations[i].key) && strcmp(value, "0") != 0)
			settings->separate |= xp_separations[i].bit;
	return true;
}

bool xp_settings_parse(struct xp_settings *settings, struct xp_buffer *text, const char *path, struct xp_error *error)
{
	struct xp_error cause;

	if (!xp_decode_text(text))
		return xp_fail(error, XP_ERROR_BAD_DATA, "%s is not text; remove it", path);

	char *rest = (char *)text->data;

	for (char *line = xp_next_line(&rest); line; line = xp_next_line(&rest))
		if (!parse_line(settings, line, &cause))
			return xp_fail(error, XP_ERROR_BAD_DATA, "%s: %s. Mend or remove the file.", path,
				       cause.message);
	return true;
}

bool xp_settings_load(struct xp_settings *settings, struct xp_error *error)
{
	char directory[PATH_MAX];
	char path[PATH_MAX];
	struct xp_buffer text = {0};
	bool ok = true;

	if (!locate_file(directory, path, error))
		return false;
	if (xp_put_path(&text, path, file_limit.size))
		ok = xp_settings_parse(settings, &text, path, error);
	else if (errno != ENOENT)
		ok = xp_fail_to_read(error, path, file_limit);
	xp_buffer_free(&text);
	return ok;
}

static void take_turn(struct xp_settings *settings)
{
	char directory[PATH_MAX];
	char path[PATH_MAX];

	if (!locate_file(directory, path, NULL) || !xp_make_directories(directory, NULL))
		return;
	settings->turn = xp_take_turn(directory);
	settings->has_turn = settings->turn >= 0;
}

/* What is wrong with the file is told by xp_opcontrol(), which may be able to do without it. */
struct xp_settings *xp_settings_open(bool use_daemonrc, struct xp_error *error)
{
	struct xp_settings *settings = xp_alloc(sizeof(*settings));

	if (settings && use_daemonrc) {
		take_turn(settings);
		xp_settings_load(settings, NULL);
	}
	if (!xp_check_memory(settings != NULL, error)) {
		xp_settings_close(settings);
		return NULL;
	}
	return settings;
}

/* In quotes, if it would not be read back without them. */
static void put_setting(struct xp_buffer *out, const char *key, const char *value)
{
	const bool is_plain =
		!strchr(value, '#') && !strchr(BLANKS "\"'", *value) && !strchr(BLANKS, strchr(value, 0)[-1]);
	const char *quote = strchr(value, '\'') ? "\"" : "'";

	xp_put_format(out, "%s=%s%s%s\n", key, is_plain ? "" : quote, value, is_plain ? "" : quote);
}

static void put_settings(struct xp_buffer *out, const struct xp_settings *settings)
{
	size_t nr_events = 0;

	for (size_t i = 0; i < XP_COUNT(keys); i++)
		if (settings->values[i])
			put_setting(out, keys[i], settings->values[i]);
	for (; settings->events[nr_events]; nr_events++)
		xp_put_format(out, EVENT_KEY "%zu=%s\n", nr_events, settings->events[nr_events]);
	xp_put_format(out, "NR_CHOSEN=%zu\n", nr_events);
	for (size_t i = 0; i < XP_NR_SEPARATIONS; i++)
		xp_put_format(out, "%s=%s\n", xp_separations[i].key,
			      settings->separate & xp_separations[i].bit ? "1" : "0");
}

static bool save_text(const char *path, const struct xp_buffer *text, struct xp_error *error)
{
	struct xp_outfile out;
	bool ok = xp_outfile_open(&out, path, XP_EARLIER_REPLACED, DEFFILEMODE, error);

	if (ok && !xp_outfile_write(&out, text->data, text->size))
		ok = xp_fail_errno(error, "cannot write %s: %s", path, strerror(errno));
	if (ok)
		ok = xp_outfile_publish(&out, error);
	xp_outfile_close(&out);
	return ok;
}

bool xp_settings_save(const struct xp_settings *settings, struct xp_error *error)
{
	char directory[PATH_MAX];
	char path[PATH_MAX];
	struct xp_buffer text = {0};

	if (!locate_file(directory, path, error))
		return false;
	if (!xp_make_directories(directory, error))
		return false;
	put_settings(&text, settings);

	const bool ok = text.failed ? xp_no_memory(error) : save_text(path, &text, error);

	xp_buffer_free(&text);
	return ok;
}
