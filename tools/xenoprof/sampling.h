/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say what to sample, which record and top share. */
#ifndef SAMPLING_H
#define SAMPLING_H

#include "cli.h"

extern struct poptOption sampling_options[];
/* For the syntax of a command that has them. */
void handle_sampling_option(int code, const char *value);

/* What the command line has asked for. It exits if a value is bad. */
struct xp_record_options sampling_settings(void);

#endif
