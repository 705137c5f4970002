// SPDX-License-Identifier: GPL-2.0-or-later
/* Errors. Their messages quote file, domain and process names, so all are made safe here. */
#include <errno.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

enum { CODE_AT = XP_MESSAGE_SIZE, OPTION_AT };

enum xp_error_code xp_error_code(const struct xp_error *error)
{
	return (uint8_t)error->message[CODE_AT];
}

enum xp_option xp_error_option(const struct xp_error *error)
{
	return (uint8_t)error->message[OPTION_AT];
}

const char *xp_option_name(enum xp_option option)
{
	static const char *const names[] = {
		[XP_OPTION_KEYS] = "`keys`",
		[XP_OPTION_TIME] = "`time`",
		[XP_OPTION_KERNELS] = "`images.kernels`",
		[XP_OPTION_GUEST_ROOTS] = "`images.guest_roots`",
		[XP_OPTION_INTROSPECT] = "`introspect`",
		[XP_OPTION_EXITS] = "`exits`",
		[XP_OPTION_KEEP] = "`keep`",
		[XP_OPTION_ACTIVE] = "`active`",
		[XP_OPTION_PASSIVE] = "`passive`",
		[XP_OPTION_LIVE_PATCH] = "`live_patch`",
		[XP_OPTION_RING_MEMORY] = "`ring_mib`",
		[XP_OPTION_KEEP_SIZE] = "`keep_bytes`",
		[XP_OPTION_PUSH] = "`push_url`",
		[XP_OPTION_LABELS] = "`labels`",
		[XP_OPTION_WAITS] = "`waits`",
		[XP_OPTION_SYMBOLS] = "`symbols`",
		[XP_OPTION_PROCESSES] = "`processes`",
		[XP_OPTION_PIDS] = "`pids`",
		[XP_OPTION_MODES] = "`modes`",
		[XP_OPTION_CALLERS] = "`callers`",
		[XP_OPTION_CALLEES] = "`callees`",
	};

	return option < XP_COUNT(names) ? names[option] : NULL;
}

enum xp_error_code xp_errno_code(int cause)
{
	switch (cause) {
	case ENOMEM:
		xp_mark_out_of_memory();
		return XP_ERROR_NO_MEMORY;
	case ENOENT:
	case ENOTDIR:
		return XP_ERROR_NOT_FOUND;
	case EACCES:
	case EPERM:
	case EROFS:
		return XP_ERROR_PERMISSION;
	case EBUSY:
	case EEXIST:
	case ENOTEMPTY:
		return XP_ERROR_BUSY;
	case ENOSYS:
	case ENODEV:
	case EOPNOTSUPP:
		return XP_ERROR_UNSUPPORTED;
	case EFBIG:
	case EMFILE:
	case ENAMETOOLONG:
		return XP_ERROR_LIMIT;
	default:
		return XP_ERROR_SYSTEM;
	}
}

void xp_format_message(char message[XP_MESSAGE_SIZE], const char *format, va_list arguments)
{
	const int cause = errno;
	char raw[XP_MESSAGE_SIZE];

	vsnprintf(raw, sizeof(raw), format, arguments);
	xp_copy_safe(message, XP_MESSAGE_SIZE, raw);
	errno = cause;
}

void xp_error_vset(struct xp_error *error, enum xp_error_code code, const char *format, va_list arguments)
{
	if (!error)
		return;
	xp_format_message(error->message, format, arguments);
	error->message[CODE_AT] = (char)code;
	error->message[OPTION_AT] = XP_OPTION_NONE;
}

void xp_set_error(struct xp_error *error, enum xp_error_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	xp_error_vset(error, code, format, arguments);
	va_end(arguments);
}

void xp_set_option_error(struct xp_error *error, enum xp_option option, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return;
	va_start(arguments, format);
	xp_error_vset(error, XP_ERROR_INVALID, format, arguments);
	va_end(arguments);
	error->message[OPTION_AT] = (char)option;
}
