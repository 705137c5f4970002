/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether Xen has the extension, found out with no driver. */
#ifndef XP_SOURCE_XEN_FORM_H
#define XP_SOURCE_XEN_FORM_H

/* The form in which it has it. Only root in dom0 can ask. */
enum xp_form { XP_FORM_UNKNOWN, XP_FORM_ABSENT, XP_FORM_BUILT_IN, XP_FORM_LIVE_PATCH };

enum xp_form xp_extension_form(void);

#endif
