/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The caller's options, which may be of an earlier or a later release, as this release has them. */
#ifndef XP_API_OPTIONS_H
#define XP_API_OPTIONS_H

#include "base/base.h"

/* Each copies the options, which may be NULL, fills in the default file, and refuses fields that it does not know. */
bool xp_take_record_options(struct xp_record_options *own, const struct xp_record_options *given, size_t size,
			    struct xp_error *error);
bool xp_take_report_options(struct xp_report_options *own, const struct xp_report_options *given, size_t size,
			    struct xp_error *error);
bool xp_take_exits_options(struct xp_exits_options *own, const struct xp_exits_options *given, size_t size,
			   size_t report_size, struct xp_error *error);
bool xp_take_waits_options(struct xp_waits_options *own, const struct xp_waits_options *given, size_t size,
			   size_t report_size, struct xp_error *error);
bool xp_take_opreport_options(struct xp_opreport_options *own, const struct xp_opreport_options *given, size_t size,
			      struct xp_error *error);

#endif
