// SPDX-License-Identifier: GPL-2.0-or-later
/* daemonrc: lines of KEY=value, with OProfile's keys. Keys that mean nothing to us are passed over. */
#include <errno.h>
#include <unistd.h>

#include "oprofile/daemon/daemon.h"
#include "symbols/symbols.h"

enum { MAX_FILE_SIZE = 1 << 20 };

static const char *const keys[XP_NR_STORED] = {"SESSION_DIR", "VMLINUX",      "XENIMAGE",    "CALLGRAPH",
					       "BUF_SIZE",    "CPU_BUF_SIZE", "IMAGE_FILTER"};

static const struct separation {
	const char *name, *key;
	unsigned int bits;
} separations[] = {
	{"library", "SEPARATE_LIB", XP_SEPARATE_LIB},
	{"kernel", "SEPARATE_KERNEL", XP_SEPARATE_KERNEL},
	{"thread", "SEPARATE_THREAD", XP_SEPARATE_THREAD},
	{"cpu", "SEPARATE_CPU", XP_SEPARATE_CPU},
	{"domain", "SEPARATE_DOMAIN", XP_SEPARATE_DOMAIN},
	{"lib", NULL, XP_SEPARATE_LIB},
	{"none", NULL, 0},
	{"all", NULL, XP_SEPARATE_KERNEL | XP_SEPARATE_THREAD | XP_SEPARATE_CPU},
};

bool xp_parse_separation(const char *text, unsigned int *separate, struct xp_error *error)
{
	struct xp_list list;
	bool ok = xp_list_split(&list, text) || xp_no_memory(error);

	*separate = 0;
	xp_each (word, &list.words) {
		size_t i = 0;

		while (i < XP_COUNT(separations) && strcmp(*word, separations[i].name) != 0)
			i++;
		if (i < XP_COUNT(separations))
			*separate |= separations[i].bits;
		else
			ok = xp_fail(
				error, XP_ERROR_TODO,
				"cannot separate by '%s'; choose from none, lib, kernel, thread, cpu, domain and all",
				*word);
	}
	if (*separate & XP_SEPARATE_KERNEL)
		*separate |= XP_SEPARATE_LIB;
	xp_list_free(&list);
	return ok;
}

void xp_format_separation(char text[XP_SEPARATION_SIZE], unsigned int separate, char between)
{
	char *end = text;

	for (size_t i = 0; separations[i].key; i++)
		if (separate & separations[i].bits) {
			end = stpcpy(end, separations[i].name);
			*end++ = between;
		}
	if (end == text)
		stpcpy(text, "none");
	else
		end[-1] = 0;
}

static void put_absolute(struct xp_buffer *text, const char *path)
{
	char here[PATH_MAX];

	if (path[0] != '/' && getcwd(here, sizeof(here)))
		xp_put_format(text, "%s/", here);
	xp_put_format(text, "%s", path);
}

/* Each is FILE or DOMAIN=FILE. */
static void put_images(struct xp_buffer *text, const char *value)
{
	struct xp_list images;

	text->failed |= !xp_list_split(&images, value);
	xp_each (image, &images.words) {
		const size_t at = strcspn(*image, "=/"), prefix = (*image)[at] == '=' ? at + 1 : 0;

		xp_put(text, *image, prefix);
		put_absolute(text, *image + prefix);
		xp_put_format(text, ",");
	}
	xp_list_free(&images);
}

/* "all" leaves the text empty, and so the setting unset. */
static void put_real_paths(struct xp_buffer *text, const char *value)
{
	struct xp_list paths;
	char real[PATH_MAX];

	text->failed |= !xp_list_split(&paths, strcmp(value, "all") != 0 ? value : NULL);
	xp_each (path, &paths.words)
		xp_put_format(text, "%s%s", text->size ? "," : "", realpath(*path, real) ? real : *path);
	xp_list_free(&paths);
}

bool xp_settings_set(struct xp_settings *settings, enum xp_setting which, const char *value, struct xp_error *error)
{
	const bool is_path = which <= XP_SET_XEN && (which == XP_SET_SESSION_DIR || strcmp(value, "none") != 0);
	const uint64_t most = which == XP_SET_CALLGRAPH ? XP_MAX_DEPTH : which == XP_SET_RATE ? XP_MAX_HZ : UINT32_MAX;
	struct xp_buffer text = {0};
	uint64_t number;

	if (!*value || strpbrk(value, "\r\n"))
		return xp_fail(error, XP_ERROR_TODO, "a setting cannot be empty, or hold a line break");
	if (which >= XP_SET_CALLGRAPH && which <= XP_SET_RATE && which != XP_SET_IMAGE_FILTER &&
	    (!xp_parse_number(value, 0, most, &number) || (which == XP_SET_RATE && !number)))
		return xp_fail(error, XP_ERROR_TODO, "'%s' is not a %s from %d to %u", value,
			       which == XP_SET_CALLGRAPH ? "call depth"
			       : which == XP_SET_RATE	 ? "rate"
							 : "buffer size",
			       which == XP_SET_RATE, (unsigned int)most);

	if (is_path)
		put_absolute(&text, value);
	else if (which == XP_SET_PASSIVE_IMAGES)
		put_images(&text, value);
	else if (which == XP_SET_IMAGE_FILTER)
		put_real_paths(&text, value);
	else
		xp_put_format(&text, "%s", value);
	if (text.failed) {
		xp_buffer_free(&text);
		return xp_no_memory(error);
	}
	free(settings->values[which]);
	settings->values[which] = (char *)text.data;
	return true;
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

bool xp_settings_check_images(const struct xp_settings *settings, const struct xp_settings *before,
			      struct xp_error *error)
{
	for (size_t i = XP_SET_VMLINUX; i <= XP_SET_XEN; i++) {
		if (same_text(settings->values[i], before->values[i]) || same_text(settings->values[i], "none"))
			continue;

		struct xp_symtab *table = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, NULL, settings->values[i], error);

		if (!table)
			return false;
		xp_symtab_free(table);
	}
	return true;
}

bool xp_settings_add_event(struct xp_settings *settings, const char *event, struct xp_error *error)
{
	size_t count = 0;

	for (; settings->events[count]; count++)
		if (!event) {
			free(settings->events[count]);
			settings->events[count] = NULL;
		}
	if (!event || !strcmp(event, "default"))
		return true;
	if (strpbrk(event, "\r\n"))
		return xp_fail(error, XP_ERROR_TODO, "an event cannot hold a line break");
	if (count == XENOPROF_MAX_EVENTS)
		return xp_fail(error, XP_ERROR_TODO, "there are more than %d events; ask for fewer",
			       XENOPROF_MAX_EVENTS);
	settings->events[count] = strdup(event);
	return settings->events[count] || xp_no_memory(error);
}

static bool find_file(char directory[PATH_MAX], char path[PATH_MAX], struct xp_error *error)
{
	const char *home = getenv("HOME");

	return xp_join_path(directory, home && *home ? home : "/root", ".oprofile", error) &&
	       xp_join_path(path, directory, "daemonrc", error);
}

static char *trim(char *text)
{
	text += strspn(text, " \t\"'");
	for (char *end = strchr(text, 0); end > text && strchr(" \t\"'", end[-1]);)
		*--end = 0;
	return text;
}

static bool load_line(struct xp_settings *settings, char *line, struct xp_error *error)
{
	const char *key = trim(strsep(&line, "=")), *value = line ? trim(line) : "";

	if (!*value)
		return true;
	if (!strncmp(key, "CHOSEN_EVENTS_", 14))
		return xp_settings_add_event(settings, value, error);
	for (size_t i = 0; i < XP_NR_STORED; i++)
		if (!strcmp(key, keys[i]))
			return xp_settings_set(settings, i, value, error);
	for (size_t i = 0; separations[i].key; i++)
		if (!strcmp(key, separations[i].key) && strcmp(value, "0") != 0)
			settings->separate |= separations[i].bits;
	return true;
}

bool xp_settings_parse(struct xp_settings *settings, struct xp_buffer *text, const char *path, struct xp_error *error)
{
	struct xp_error cause;
	bool ok = xp_decode_text(text) || xp_fail(error, XP_ERROR_TODO, "%s is not text; remove it", path);

	for (char *rest = (char *)text->data, *line; ok && (line = xp_next_line(&rest));)
		ok = load_line(settings, line, &cause) ||
		     xp_fail(error, XP_ERROR_TODO, "%s: %s. Mend or remove the file.", path, cause.message);
	return ok;
}

bool xp_settings_load(struct xp_settings *settings, struct xp_error *error)
{
	char directory[PATH_MAX], path[PATH_MAX];
	struct xp_buffer text = {0};
	const bool ok = find_file(directory, path, error) &&
			(xp_put_path(&text, path, MAX_FILE_SIZE)
				 ? xp_settings_parse(settings, &text, path, error)
				 : errno == ENOENT ||
					   xp_fail(error, XP_ERROR_TODO, "cannot read %s: %s", path, strerror(errno)));

	xp_buffer_free(&text);
	return ok;
}

bool xp_settings_save(const struct xp_settings *settings, struct xp_error *error)
{
	char directory[PATH_MAX], path[PATH_MAX], temporary[PATH_MAX];
	size_t nr_events = 0;

	if (!find_file(directory, path, error) || !xp_make_directories(directory, error) ||
	    !xp_join_path(temporary, directory, "daemonrc.tmp", error))
		return false;

	FILE *out = fopen(temporary, "we");

	if (!out)
		return xp_fail(error, XP_ERROR_TODO, "cannot write %s: %s", path, strerror(errno));
	for (size_t i = 0; i < XP_NR_STORED; i++)
		if (settings->values[i])
			fprintf(out, "%s=%s\n", keys[i], settings->values[i]);
	for (; settings->events[nr_events]; nr_events++)
		fprintf(out, "CHOSEN_EVENTS_%zu=%s\n", nr_events, settings->events[nr_events]);
	fprintf(out, "NR_CHOSEN=%zu\n", nr_events);
	for (size_t i = 0; separations[i].key; i++)
		fprintf(out, "%s=%d\n", separations[i].key, !!(settings->separate & separations[i].bits));
	return (!fclose(out) && !rename(temporary, path)) ||
	       xp_fail(error, XP_ERROR_TODO, "cannot write %s: %s", path, strerror(errno));
}

bool xp_settings_agree(const struct xp_settings *a, const struct xp_settings *b, enum xp_setting first)
{
	bool same = a->separate == b->separate;

	for (size_t i = first; i < XP_NR_STORED; i++)
		same &= same_text(a->values[i], b->values[i]);
	for (size_t i = 0; i < XP_COUNT(a->events); i++)
		same &= same_text(a->events[i], b->events[i]);
	return same;
}

bool xp_settings_has_run_values(const struct xp_settings *settings)
{
	for (size_t i = XP_NR_STORED; i < XP_NR_SETTINGS; i++)
		if (settings->values[i])
			return true;
	return false;
}

const char *xp_settings_session_dir(const struct xp_settings *settings)
{
	return settings->values[XP_SET_SESSION_DIR] ? settings->values[XP_SET_SESSION_DIR] : XP_DEFAULT_SESSION_DIR;
}

void xp_settings_write(const struct xp_settings *settings, FILE *out)
{
	char *const *values = settings->values;
	char separate[XP_SEPARATION_SIZE];

	fprintf(out, "Session-dir: %s\n", xp_settings_session_dir(settings));
	for (size_t i = 0; settings->events[i]; i++)
		fprintf(out, "Event %zu: %s\n", i, settings->events[i]);
	xp_format_separation(separate, settings->separate, ' ');
	fprintf(out, "Separate options: %s\nvmlinux file: %s\nImage filter: %s\nCall-graph depth: %s\n", separate,
		values[XP_SET_VMLINUX] ? values[XP_SET_VMLINUX] : "none",
		values[XP_SET_IMAGE_FILTER] ? values[XP_SET_IMAGE_FILTER] : "none",
		values[XP_SET_CALLGRAPH] ? values[XP_SET_CALLGRAPH] : "0");
	if (values[XP_SET_BUFFER_SIZE])
		fprintf(out, "Buffer size: %s\n", values[XP_SET_BUFFER_SIZE]);
	if (values[XP_SET_CPU_BUFFER_SIZE])
		fprintf(out, "CPU buffer size: %s\n", values[XP_SET_CPU_BUFFER_SIZE]);
}

void xp_settings_free(struct xp_settings *settings)
{
	for (size_t i = 0; i < XP_NR_SETTINGS; i++)
		free(settings->values[i]);
	for (size_t i = 0; settings->events[i]; i++)
		free(settings->events[i]);
	*settings = (struct xp_settings){0};
}
