/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options for the daemon's settings, which opcontrol and oprofiled both take. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "cli.h"
#include "oprofile/control.h"

/* The codes of these options are below this one, and a command's own are from it on. */
enum { FIRST_COMMAND_CODE = 100 };

extern struct poptOption setting_options[];

/* It exits if the value is bad. */
void apply_setting_option(struct xp_settings *settings, int code, const char *value);

#endif
