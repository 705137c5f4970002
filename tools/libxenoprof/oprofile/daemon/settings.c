// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks, stores and compares the daemon's settings. */
#include <errno.h>
#include <unistd.h>

#include "oprofile/daemon/separation.h"
#include "oprofile/daemon/settings.h"

/* The settings that are numbers: what a message calls each, and its range. */
static const struct number_range {
	const char *what;
	unsigned int min, max;
} number_ranges[XP_NR_TEXT_SETTINGS] = {
	[XP_SET_CALLGRAPH] = {.what = "call depth", .max = XP_MAX_DEPTH},
	[XP_SET_BUFFER_SIZE] = {.what = "buffer size", .max = UINT32_MAX},
	[XP_SET_CPU_BUFFER_SIZE] = {.what = "buffer size", .max = UINT32_MAX},
	[XP_SET_RATE] = {.what = "rate", .min = 1, .max = XP_MAX_HZ},
};

static bool check_value(enum xp_setting which, const char *value, struct xp_error *error)
{
	const struct number_range *range = &number_ranges[which];
	uint64_t number;

	/* Both daemonrc and the daemon's protocol have a line for each value. */
	if (!*value || strpbrk(value, "\r\n"))
		return xp_fail(error, XP_ERROR_INVALID, "a setting cannot be empty, or hold a line break");
	if (!range->what)
		return true;
	if (!xp_parse_number(value, 0, range->max, &number) || number < range->min)
		return xp_fail(error, XP_ERROR_INVALID, "'%s' is not a %s from %u to %u", value, range->what,
			       range->min, range->max);
	return true;
}

static void put_absolute_path(struct xp_buffer *text, const char *path)
{
	char directory[PATH_MAX];

	if (path[0] != '/' && getcwd(directory, sizeof(directory)))
		xp_put_format(text, "%s/", directory);
	xp_put_text(text, path);
}

/* Whether an item of the list is no file, and so may be one of the domains in "1,2=FILE". */
static bool may_be_domain(const char *item)
{
	return !strpbrk(item, "=/") && access(item, F_OK) != 0;
}

/* The FILE of the DOMAIN=FILE that ends a run of domains, or NULL. */
static const char *shared_image(const struct xp_list *images, size_t first)
{
	for (size_t i = first; i < images->words.count; i++) {
		const char *item = images->words.items[i];
		const size_t prefix_length = xp_image_prefix_length(item);

		if (prefix_length)
			return item + prefix_length;
		if (!may_be_domain(item))
			break;
	}
	return NULL;
}

/* Each image is FILE or DOMAINS=FILE. Commas part the images too, so each of those domains gets an item. */
static void put_absolute_images(struct xp_buffer *text, const char *list)
{
	struct xp_list images;

	xp_list_split(&images, list);
	for (size_t i = 0; i < images.words.count; i++) {
		const char *item = images.words.items[i];
		const char *shared = shared_image(&images, i);

		if (shared)
			xp_put_format(text, "%.*s=", (int)strcspn(item, "="), item);
		put_absolute_path(text, shared ? shared : item);
		xp_put_text(text, ",");
	}
	xp_list_free(&images);
}

/* A path that cannot be resolved stays as it is. */
static void put_real_paths(struct xp_buffer *text, const char *list)
{
	struct xp_list paths;

	xp_list_split(&paths, list);
	xp_each (path, &paths.words) {
		char buffer[PATH_MAX];
		const char *real = realpath(*path, buffer);

		if (!real)
			xp_mark_if_enomem();
		if (text->size)
			xp_put_text(text, ",");
		xp_put_text(text, real ? real : *path);
	}
	xp_list_free(&paths);
}

/* The value as it is stored. The daemon runs in another directory, so it needs absolute paths. */
static void put_value(struct xp_buffer *text, enum xp_setting which, const char *value)
{
	switch (which) {
	case XP_SET_SESSION_DIR:
	case XP_SET_LIVE_PATCH_FILE:
		put_absolute_path(text, value);
		break;
	case XP_SET_VMLINUX:
	case XP_SET_XEN:
		if (!strcmp(value, "none"))
			xp_put_text(text, value);
		else
			put_absolute_path(text, value);
		break;
	case XP_SET_PASSIVE_IMAGES:
		put_absolute_images(text, value);
		break;
	case XP_SET_IMAGE_FILTER:
		/* "all" leaves the text empty, and so the setting unset. */
		if (strcmp(value, "all") != 0)
			put_real_paths(text, value);
		break;
	default:
		xp_put_text(text, value);
	}
}

static bool set_text(struct xp_settings *settings, enum xp_setting which, const char *value, struct xp_error *error)
{
	struct xp_buffer text = {0};

	if (!check_value(which, value, error))
		return false;
	put_value(&text, which, value);
	if (xp_out_of_memory()) {
		xp_buffer_free(&text);
		return xp_no_memory(error);
	}
	free(settings->values[which]);
	settings->values[which] = (char *)text.data;
	return true;
}

bool xp_settings_add_event(struct xp_settings *settings, const char *event, struct xp_error *error)
{
	size_t count = 0;

	if (!strcmp(event, "default"))
		return true;
	if (strpbrk(event, "\r\n"))
		return xp_fail(error, XP_ERROR_INVALID, "an event cannot hold a line break");
	while (settings->events[count])
		count++;
	if (count == XENOPROF_MAX_EVENTS)
		return xp_fail(error, XP_ERROR_LIMIT, "there are more than %d events; ask for fewer",
			       XENOPROF_MAX_EVENTS);
	settings->events[count] = xp_strdup(event);
	if (!settings->events[count])
		return xp_no_memory(error);
	return true;
}

static void clear_events(struct xp_settings *settings)
{
	for (char **event = settings->events; *event; event++) {
		free(*event);
		*event = NULL;
	}
}

/* OProfile's daemon took NAME:CODE:COUNTER:COUNT:UM:KERNEL:USER. Of that form, CODE and COUNTER are dropped. */
static bool add_event_of_any_form(struct xp_settings *settings, const char *text, struct xp_error *error)
{
	char name[64];
	char event[128];
	int count_at = 0;
	int end = 0;

	if (sscanf(text, "%63[^:]:%*[0-9]:%*[0-9]:%n%*[0-9]:%*[0-9]:%*[01]:%*[01]%n", name, &count_at, &end) != 1 ||
	    !end)
		return xp_settings_add_event(settings, text, error);
	snprintf(event, sizeof(event), "%s:%s", name, text + count_at);
	return xp_settings_add_event(settings, event, error);
}

static bool add_events(struct xp_settings *settings, const char *list, struct xp_error *error)
{
	struct xp_list events;
	bool ok = true;

	if (!settings->has_new_events)
		clear_events(settings);
	settings->has_new_events = true;

	if (!xp_list_split(&events, list))
		ok = xp_no_memory(error);
	for (size_t i = 0; ok && i < events.words.count; i++)
		ok = add_event_of_any_form(settings, events.words.items[i], error);
	xp_list_free(&events);
	return ok;
}

static bool set_separation_bit(struct xp_settings *settings, unsigned int bit, const char *value,
			       struct xp_error *error)
{
	uint64_t is_on;

	if (!xp_parse_number(value, 10, 1, &is_on))
		return xp_fail(error, XP_ERROR_INVALID, "'%s' cannot be the setting; choose a whole number from 0 to 1",
			       value);
	if (is_on)
		settings->separate |= bit;
	else
		settings->separate &= ~bit;
	return true;
}

bool xp_settings_assign(struct xp_settings *settings, enum xp_setting which, const char *value, struct xp_error *error)
{
	switch (which) {
	case XP_SET_EVENTS:
		return add_events(settings, value, error);
	case XP_SET_SEPARATE:
		return xp_parse_separation(value, &settings->separate, error);
	case XP_SET_SEPARATE_LIB:
		return set_separation_bit(settings, XP_SEPARATE_LIB, value, error);
	case XP_SET_SEPARATE_KERNEL:
		return set_separation_bit(settings, XP_SEPARATE_KERNEL, value, error);
	case XP_SET_SEPARATE_THREAD:
		return set_separation_bit(settings, XP_SEPARATE_THREAD, value, error);
	case XP_SET_SEPARATE_CPU:
		return set_separation_bit(settings, XP_SEPARATE_CPU, value, error);
	default:
		return set_text(settings, which, value, error);
	}
}

bool xp_settings_set(struct xp_settings *settings, enum xp_setting which, const char *value, struct xp_error *error)
{
	if (which == XP_SET_SESSION_DIR)
		settings->has_given_session_dir = true;
	return xp_check_memory(xp_settings_assign(settings, which, value, error), error);
}

void xp_settings_free(struct xp_settings *settings)
{
	for (size_t i = 0; i < XP_NR_TEXT_SETTINGS; i++)
		free(settings->values[i]);
	clear_events(settings);
	*settings = (struct xp_settings){0};
}

void xp_settings_close(struct xp_settings *settings)
{
	if (!settings)
		return;
	if (settings->has_turn)
		close(settings->turn);
	xp_settings_free(settings);
	free(settings);
}

const char *xp_settings_session_dir(const struct xp_settings *settings)
{
	const char *directory = settings->values[XP_SET_SESSION_DIR];

	return directory ? directory : XP_DEFAULT_SESSION_DIR;
}

const char *xp_settings_image(const struct xp_settings *settings, enum xp_setting which)
{
	const char *path = settings->values[which];

	if (!path || !strcmp(path, "none"))
		return NULL;
	return path;
}

unsigned int xp_settings_number(const struct xp_settings *settings, enum xp_setting which)
{
	const char *text = settings->values[which];

	return text ? (unsigned int)strtoul(text, NULL, 0) : 0;
}

size_t xp_image_prefix_length(const char *image)
{
	/* An "=" after a "/" is part of a path. */
	const size_t length = strcspn(image, "=/");

	return image[length] == '=' ? length + 1 : 0;
}

bool xp_settings_has_run_values(const struct xp_settings *settings)
{
	for (size_t i = XP_FIRST_RUN_SETTING; i < XP_NR_TEXT_SETTINGS; i++)
		if (settings->values[i])
			return true;
	return false;
}

/* Either may be NULL. */
static bool same_text(const char *a, const char *b)
{
	if (!a || !b)
		return a == b;
	return !strcmp(a, b);
}

bool xp_settings_same_value(const struct xp_settings *a, const struct xp_settings *b, enum xp_setting which)
{
	return same_text(a->values[which], b->values[which]);
}

bool xp_settings_same_sampling(const struct xp_settings *a, const struct xp_settings *b)
{
	for (size_t i = 0; i < XP_FIRST_RUN_SETTING; i++)
		if (i != XP_SET_SESSION_DIR && !same_text(a->values[i], b->values[i]))
			return false;
	for (size_t i = 0; i < XP_COUNT(a->events); i++)
		if (!same_text(a->events[i], b->events[i]))
			return false;
	return a->separate == b->separate;
}
