// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's strings, notices and order. */
#include "analysis/profile.h"

void xp_profile_init(struct xp_profile *profile)
{
	*profile = (struct xp_profile){.is_complete = true};
	xp_profile_intern(profile, "");
}

uint32_t xp_profile_intern(struct xp_profile *profile, const char *text)
{
	struct xp_buffer safe = {0};

	xp_put_safe(&safe, text ? text : "", "");

	const uint32_t index = safe.failed ? XP_NONE : xp_intern(&profile->strings, xp_buffer_text(&safe), safe.size);

	xp_buffer_free(&safe);
	profile->out_of_memory |= index == XP_NONE;
	return index == XP_NONE ? 0 : index;
}

static void add_notice(void *context, const char *text)
{
	struct xp_profile *profile = context;

	profile->out_of_memory |= xp_intern(&profile->notices, text, strlen(text)) == XP_NONE;
}

static void take_notice(void *context, const struct xp_raw_notice *notice)
{
	add_notice(context, notice->text);
}

struct xp_notifier xp_profile_notifier(struct xp_profile *profile)
{
	return (struct xp_notifier){take_notice, profile};
}

void xp_profile_notice(struct xp_profile *profile, const char *format, ...)
{
	struct xp_error line;
	va_list arguments;

	va_start(arguments, format);
	xp_format_message(line.message, format, arguments);
	va_end(arguments);
	add_notice(profile, line.message);
}

void xp_profile_tell(const struct xp_profile *profile, const struct xp_listener *listener)
{
	for (uint32_t i = 0; listener->notice && i < profile->notices.entries.count; i++)
		listener->notice(listener->context, xp_interned_key(&profile->notices, i));
}

static int compare_domains(const void *a, const void *b)
{
	return XP_ORDER(((const struct xp_profile_domain *)a)->id, ((const struct xp_profile_domain *)b)->id);
}

const struct xp_profile_domain *xp_profile_domain(const struct xp_profile *profile, uint32_t id)
{
	const struct xp_profile_domain key = {.id = (uint16_t)id};

	return profile->domains.count
		       ? bsearch(&key, profile->domains.items, profile->domains.count, sizeof(key), compare_domains)
		       : NULL;
}

uint32_t xp_profile_place(struct xp_profile *profile, struct xp_place place)
{
	const uint32_t index = xp_intern(&profile->places, &place, sizeof(place));

	profile->out_of_memory |= index == XP_NONE;
	return index + 1;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	static const enum xp_key names[] = {XP_KEY_IMAGE, XP_KEY_SYMBOL, XP_KEY_LINE, XP_KEY_PROCESS};
	const struct xp_row *a = left, *b = right;
	int order = XP_ORDER(a->key.of[XP_KEY_EVENT], b->key.of[XP_KEY_EVENT]);

	if (!order)
		order = XP_ORDER(b->samples, a->samples);
	for (size_t i = 0; !order && i <= XP_KEY_MODE; i++)
		order = XP_ORDER(a->key.of[i], b->key.of[i]);
	for (size_t i = 0; !order && i < XP_COUNT(names); i++)
		order = strcmp(xp_profile_string(context, a->key.of[names[i]]),
			       xp_profile_string(context, b->key.of[names[i]]));
	return order ? order : memcmp(&a->key, &b->key, sizeof(a->key));
}

void xp_profile_sort(struct xp_profile *profile)
{
	xp_sort(&profile->domains, compare_domains);
	if (profile->rows.count)
		qsort_r(profile->rows.items, profile->rows.count, sizeof(struct xp_row), compare_rows, profile);
}

bool xp_profile_take_rows(struct xp_profile *profile, const struct xp_interner *rows)
{
	if (!xp_resize(&profile->rows, rows->entries.count))
		return false;
	for (uint32_t i = 0; i < rows->entries.count; i++)
		profile->rows.items[i] = (struct xp_row){*(const struct xp_row_key *)xp_interned_key(rows, i),
							 rows->entries.items[i].value, i};
	xp_profile_sort(profile);
	return true;
}

void xp_profile_free(struct xp_profile *profile)
{
	xp_interner_free(&profile->strings);
	xp_interner_free(&profile->stacks);
	xp_interner_free(&profile->places);
	xp_interner_free(&profile->notices);
	free(profile->rows.items);
	free(profile->events.items);
	free(profile->domains.items);
	free(profile->cpus.items);
}
