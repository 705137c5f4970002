/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notices: things to know that are not failures. Code tells them apart by kind, and never by their text. */
#ifndef XP_BASE_NOTICE_H
#define XP_BASE_NOTICE_H

#include "base/common.h"
#include "base/notice_kinds.h"

#define XP_NOTICE_CONSTANT(constant, name, severity) XP_NOTICE_##constant,
/* A constant for each kind, such as XP_NOTICE_SAMPLES_LOST. */
enum xp_notice_kind { XP_NOTICE_KINDS(XP_NOTICE_CONSTANT) XP_NR_NOTICE_KINDS };

/*
 * A notice as the code that found it gives it. Texts may be NULL, and are not yet safe.
 *
 * What is found while reading has no text: output/notices.c words it. The recorder words its own, since they go
 * to the user at once, and into a file that earlier releases read too.
 */
struct xp_raw_notice {
	enum xp_notice_kind kind;
	const char *subject; /* a file or an event */
	bool has_domain;
	uint16_t domain;
	uint64_t count, total;	      /* how many it is about, and out of how many */
	const char *found, *expected; /* what was there, and what should have been */
	uint8_t cause, mode;	      /* by its kind: an enum xp_unnamed or xp_cut_cause, and a XENOPROF_MODE_* */
	const char *text;
	const char *input; /* in a diff: the one that it is about */
};

/* For example, XP_NOTICE(KERNEL_UNVERIFIED, .subject = path, XP_OF_DOMAIN(id)). */
#define XP_NOTICE(constant, ...) ((struct xp_raw_notice){.kind = XP_NOTICE_##constant, __VA_ARGS__})
#define XP_OF_DOMAIN(id) .has_domain = true, .domain = (id)

/* Where notices go. One that is NULL, or all zero, drops them. */
struct xp_notifier {
	void (*take)(void *context, const struct xp_raw_notice *notice);
	void *context;
};

/* The two callbacks that a user of the library may give. */
struct xp_listeners {
	struct xp_listener text;
	struct xp_notice_listener whole;
};

const char *xp_notice_name(enum xp_notice_kind kind);
enum xp_severity xp_notice_severity(enum xp_notice_kind kind);
/* XP_NOTICE_OTHER for a name that this release does not know. */
enum xp_notice_kind xp_notice_kind_named(const char *name);

/* Pass on a notice that an output will word. */
void xp_notify(const struct xp_notifier *notifier, struct xp_raw_notice notice);
/* Word a notice, and pass it on. */
void xp_notifyf(const struct xp_notifier *notifier, struct xp_raw_notice notice, const char *format, ...) XP_PRINTF(3);
void xp_vnotifyf(const struct xp_notifier *notifier, struct xp_raw_notice notice, const char *format, va_list arguments)
	__attribute__((format(printf, 3, 0)));
/* Takes notices that have their text to the user. The listeners must outlive it. */
struct xp_notifier xp_user_notifier(const struct xp_listeners *listeners);

#endif
