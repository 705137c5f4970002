/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples as text, one a line: TIME_NS CPU DOMAIN VCPU MODE ADDRESS... */
#ifndef XP_RECORDING_SCRIPT_H
#define XP_RECORDING_SCRIPT_H

#include "base/base.h"

/* Make a recording of all the text that is left in a stream. name stands for that text in messages. */
bool xp_script_import(FILE *stream, const char *name, const char *output, struct xp_error *error);

#endif
