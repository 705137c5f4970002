/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of --help. tools/manual.awk and tools/completion/ read it too, and rely on its layout. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include "arguments.h"

/* The whole help of the command of that name. */
void cli_write_help(FILE *out, const char *name, const struct cli_syntax *syntax);

/* Its two halves, for a command that has something to put between them. */
void cli_write_usage(FILE *out, const char *name, const struct cli_syntax *syntax);
void cli_write_options_and_examples(FILE *out, const struct cli_syntax *syntax);

#endif
