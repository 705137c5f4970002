/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file that a command writes its result to. These exit on any failure. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* Standard output for NULL or "-". Open it before the work, so that it is refused if the work reads it. */
FILE *cli_open_output(const char *path);
/* Returns the exit status. */
int cli_close_output(FILE *out);
/* True on a terminal, unless NO_COLOR is set. */
bool cli_wants_colour(FILE *out);

#endif
