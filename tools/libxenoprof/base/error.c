// SPDX-License-Identifier: GPL-2.0-or-later
/* Messages quote file, domain and process names, so all are made safe here. */
#include "base/base.h"

void xp_set_error_v(struct xp_error *error, const char *format, va_list arguments)
{
	char raw[sizeof(error->message)];
	struct xp_buffer safe = {0};

	vsnprintf(raw, sizeof(raw), format, arguments);
	xp_put_safe(&safe, raw, "");
	snprintf(error->message, sizeof(error->message), "%s", safe.failed ? "out of memory" : xp_buffer_text(&safe));
	xp_buffer_free(&safe);
}

void xp_set_error(struct xp_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	xp_set_error_v(error, format, arguments);
	va_end(arguments);
}

void xp_notify(const struct xp_listener *listener, const char *format, ...)
{
	struct xp_error line;
	va_list arguments;

	if (!listener || !listener->notice)
		return;
	va_start(arguments, format);
	xp_set_error_v(&line, format, arguments);
	va_end(arguments);
	listener->notice(listener->context, line.message);
}
