// SPDX-License-Identifier: GPL-2.0-or-later
/* A list of notices. Each is one key of an interner, which so finds those that come twice. */
#include "analysis/notices.h"

/* A key is this, and then the subject, what was found, what was expected, the text and the input. */
struct key_head {
	uint64_t count, total;
	uint16_t kind;
	uint8_t cause, mode;
	uint16_t has_domain, domain;
};

static void put_text(struct xp_buffer *key, const char *text)
{
	xp_put_string(key, text ? text : "");
}

static struct xp_buffer key_of(struct xp_raw_notice notice)
{
	const struct key_head head = {
		.count = notice.count,
		.total = notice.total,
		.kind = (uint16_t)notice.kind,
		.cause = notice.cause,
		.mode = notice.mode,
		.has_domain = notice.has_domain,
		.domain = notice.domain,
	};
	struct xp_buffer key = {0};

	xp_put(&key, &head, sizeof(head));
	put_text(&key, notice.subject);
	put_text(&key, notice.found);
	put_text(&key, notice.expected);
	put_text(&key, notice.text);
	put_text(&key, notice.input);
	return key;
}

void xp_notices_add(struct xp_notices *notices, struct xp_raw_notice notice)
{
	struct xp_buffer key = key_of(notice);

	if (!key.failed)
		xp_intern(&notices->entries, key.data, key.size);
	xp_buffer_free(&key);
}

bool xp_notices_have(const struct xp_notices *notices, struct xp_raw_notice notice)
{
	struct xp_buffer key = key_of(notice);
	const bool is_there = !key.failed && xp_intern_find(&notices->entries, key.data, key.size) != XP_NONE;

	xp_buffer_free(&key);
	return is_there;
}

static void take_notice(void *notices, const struct xp_raw_notice *notice)
{
	xp_notices_add(notices, *notice);
}

struct xp_notifier xp_notices_notifier(struct xp_notices *notices)
{
	return (struct xp_notifier){.take = take_notice, .context = notices};
}

/* NULL for an empty one. */
static const char *next_text(const char **rest)
{
	const char *text = *rest;

	*rest += strlen(text) + 1;
	return *text ? text : NULL;
}

struct xp_raw_notice xp_notices_get(const struct xp_notices *notices, uint32_t index)
{
	const struct key_head *head = xp_interned_key(&notices->entries, index);
	const char *rest = (const char *)(head + 1);
	struct xp_raw_notice notice = {
		.kind = head->kind,
		.cause = head->cause,
		.mode = head->mode,
		.has_domain = head->has_domain,
		.domain = head->domain,
		.count = head->count,
		.total = head->total,
	};

	notice.subject = next_text(&rest);
	notice.found = next_text(&rest);
	notice.expected = next_text(&rest);
	notice.text = next_text(&rest);
	notice.input = next_text(&rest);
	return notice;
}

void xp_notices_free(struct xp_notices *notices)
{
	xp_interner_free(&notices->entries);
}
