/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors: a code and a sentence. A sentence may suggest a whole command, but names no flag of its caller. */
#ifndef XP_BASE_ERROR_H
#define XP_BASE_ERROR_H

#include "base/common.h"

/* With its NUL. Callers allocate struct xp_error, so it cannot grow, and its code and option take two bytes of it. */
#define XP_MESSAGE_SIZE (sizeof(struct xp_error) - 2)

/* error may be NULL, where the cause is of no use. The text is made safe for a terminal. Neither changes errno. */
void xp_set_error(struct xp_error *error, enum xp_error_code code, const char *format, ...) XP_PRINTF(3);
/* For an option that is wrong. If the sentence names the option, it does so with xp_option_name(). */
void xp_set_option_error(struct xp_error *error, enum xp_option option, const char *format, ...) XP_PRINTF(3);
/* The code for an errno. ENOMEM marks the thread too. */
enum xp_error_code xp_errno_code(int cause);
/* printf() into one line that is safe for a terminal. It allocates nothing. */
void xp_format_message(char message[XP_MESSAGE_SIZE], const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));

/* These are false, for "return xp_fail(...)". */
#define xp_fail(...) (xp_set_error(__VA_ARGS__), false)
#define xp_fail_option(...) (xp_set_option_error(__VA_ARGS__), false)
#define xp_fail_errno(error, ...) xp_fail(error, xp_errno_code(errno), __VA_ARGS__)
#define xp_no_memory(error) xp_fail(error, XP_ERROR_NO_MEMORY, "out of memory")

#endif
