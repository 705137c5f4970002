// SPDX-License-Identifier: GPL-2.0-or-later
/* The way of a notice to the user. */
#include "base/error.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"

#define NAME_OF(constant, name, severity) [XP_NOTICE_##constant] = (name),
#define SEVERITY_OF(constant, name, severity) [XP_NOTICE_##constant] = XP_SEVERITY_##severity,

static const char *const names[] = {XP_NOTICE_KINDS(NAME_OF)};
static const enum xp_severity severities[] = {XP_NOTICE_KINDS(SEVERITY_OF)};

const char *xp_notice_name(enum xp_notice_kind kind)
{
	return names[kind];
}

enum xp_severity xp_notice_severity(enum xp_notice_kind kind)
{
	return severities[kind];
}

enum xp_notice_kind xp_notice_kind_named(const char *name)
{
	const size_t kind = xp_find_name(names, XP_COUNT(names), name);

	return kind < XP_COUNT(names) ? (enum xp_notice_kind)kind : XP_NOTICE_OTHER;
}

void xp_notify(const struct xp_notifier *notifier, struct xp_raw_notice notice)
{
	if (notifier && notifier->take)
		notifier->take(notifier->context, &notice);
}

void xp_vnotifyf(const struct xp_notifier *notifier, struct xp_raw_notice notice, const char *format, va_list arguments)
{
	char text[XP_MESSAGE_SIZE];

	xp_format_message(text, format, arguments);
	notice.text = text;
	xp_notify(notifier, notice);
}

void xp_notifyf(const struct xp_notifier *notifier, struct xp_raw_notice notice, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	xp_vnotifyf(notifier, notice, format, arguments);
	va_end(arguments);
}

static void tell_user(void *context, const struct xp_raw_notice *raw)
{
	const struct xp_listeners *listeners = context;
	char subject[XP_MESSAGE_SIZE] = "";
	char text[XP_MESSAGE_SIZE];
	const struct xp_notice notice = {
		.kind = names[raw->kind],
		.severity = severities[raw->kind],
		.subject = subject,
		.count = raw->count,
		.text = text,
	};

	/* It may blame a file for what the failed allocation caused. */
	if (xp_out_of_memory())
		return;

	xp_copy_safe(text, sizeof(text), raw->text ? raw->text : notice.kind);
	if (raw->subject)
		xp_copy_safe(subject, sizeof(subject), raw->subject);
	else if (raw->has_domain)
		snprintf(subject, sizeof(subject), "%u", raw->domain);

	if (listeners->text.notice)
		listeners->text.notice(listeners->text.context, text);
	if (listeners->whole.notice)
		listeners->whole.notice(listeners->whole.context, &notice);
}

struct xp_notifier xp_user_notifier(const struct xp_listeners *listeners)
{
	return (struct xp_notifier){.take = tell_user, .context = (void *)listeners};
}
