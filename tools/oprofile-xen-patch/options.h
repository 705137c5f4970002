/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings that opcontrol and oprofiled both take. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "cli.h"
#include "oprofile/daemon/daemon.h"

/* Their option codes are below this. */
enum { FIRST_ACTION = 100 };

extern struct poptOption setting_options[];

/* Exits if the value is bad. */
void take_setting(struct xp_settings *settings, int code, const char *value);
/* Run oprofiled with these settings. It tells its own errors. */
bool launch_daemon(const struct xp_settings *settings);

#endif
